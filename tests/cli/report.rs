//! `list`, `diff` and `report` on a crate that has variants.

use expect_test::expect;
use serde_json::{Value, json};

use crate::fixture::Fixture;
use crate::quorum::{self, diversified};

const HOSTILE: &str = "</code><script>alert(1)</script> | `[x](y)` @all";

#[test]
fn list_gives_each_state_and_counts_only_settled_bodies() {
    let fixture = diversified();
    fixture
        .run("list")
        .exits(0)
        .stdout_line("variant_b: ", expect![[r#"
            variant_b: imported from second, compared
            variant_b: imported from second, compared"#]])
        .stdout_line("demo variant_b", expect![[r#"
            demo variant_b: share 100.0% (69.7% weighted by distance), 18 of 18 code lines in 2 items"#]]);
    quorum::fix_the_reference(&fixture);
    fixture.replace("src/variant_a/lib.rs", "[] => 0", "[] => 1");
    let document = fixture.run("list --json").exits(0).json();
    let states = |index: usize| {
        ["variant_a", "variant_b"]
            .map(|it| document["items"][index]["variants"][it]["state"].clone())
    };
    assert_eq!(states(0), ["stale", "stale"]);
    assert_eq!(states(1), ["edited", "replaced"]);
    assert_eq!(document["items"][0]["line"], 3);
    assert_eq!(
        [0, 1].map(|it| document["variants"][it]["share"].clone()),
        [0.0, 0.5]
    );
    fixture
        .run("report")
        .exits(0)
        .stdout_line("The shares", expect![[r#"
            The shares leave out 3 stale, edited or broken replacements: run `cargo diversify sync`."#]]);
}

#[test]
fn a_variant_that_would_not_be_built_as_recorded_has_no_share() {
    for (file, old, new) in [
        (
            "Cargo.toml",
            "variant_a = []",
            "variant_a = [\"reference\"]",
        ),
        ("src/lib.rs", "variant_a/lib.rs", "variant_b/lib.rs"),
    ] {
        let fixture = diversified();
        fixture.replace(file, old, new);
        let document = fixture.run("report --json").exits(0).json();
        let shares = [0, 1].map(|it| document["variants"][it]["share"].clone());
        assert_eq!(shares, [0.0, 1.0]);
        assert_eq!(
            document["items"][0]["variants"]["variant_a"]["state"],
            "broken"
        );
    }
}

#[test]
fn diff_shows_the_weakest_first_and_colours_on_request() {
    let fixture = diversified();
    fixture.replace("src/variant_b/lib.rs", "unwrap_or(0)", "unwrap_or(1)");
    let ran = fixture
        .run("diff")
        .exits(0)
        .stdout_line(
            "-    let mut best",
            expect![[r#"
            -    let mut best = 0;
            -    let mut best = 0;"#]],
        )
        .stdout_line("+    match terms", expect!["+    match terms {"]);
    assert!(
        ran.stdout.starts_with("highest in variant_b\n"),
        "{}",
        ran.stdout
    );
    assert!(!ran.stdout.contains('\x1b'));
    let ran = fixture
        .run("diff ^is_ --variant variant_a --color always")
        .exits(0)
        .stdout_quotes("\x1b[32m+");
    assert!(!ran.stdout.contains("highest") && !ran.stdout.contains("partition"));
    fixture.run("diff nothing").exits(1).errors(expect![[r#"
        error: no replaced item matches
          help: `cargo diversify list` shows the names"#]]);
    fixture.run("diff (").exits(2);
    quorum::untouched().run("diff").exits(1).errors(expect![[r#"
            error: there are no variants to show
              help: run `cargo diversify` to make some"#]]);
}

#[test]
fn machine_code_and_counts_are_shown_once_check_has_measured_them() {
    let fixture = diversified();
    fixture.run("diff --asm").exits(1).errors(expect![[r#"
        error: no machine code is stored for 4 replacements
          help: run `cargo diversify check`, which measures it"#]]);
    assert_eq!(
        fixture.run("report --json").json()["distances"][0]["machine_distance"],
        Value::Null
    );
    fixture.run("check").exits(0);
    fixture
        .run("diff --asm")
        .exits(0)
        .stdout_quotes("ret")
        .stdout_quotes("\n+");
    let document = fixture.run("report --format json").exits(0).json();
    assert!(
        document["distances"][0]["machine_distance"]
            .as_f64()
            .unwrap()
            > 0.0
    );
    assert!(document["items"][0]["variants"]["variant_a"]["inputs"].is_u64());
}

#[test]
fn a_report_gives_each_package_and_the_total() {
    let fixture = diversified();
    fixture.replace(
        "Cargo.toml",
        "[workspace]\n",
        "[workspace]\nmembers = [\"node\"]\n",
    );
    fixture.write(
        "node/Cargo.toml",
        "[package]\nname = \"node\"\nedition = \"2024\"\n",
    );
    fixture.write(
        "node/src/main.rs",
        format!("fn main() {{\n{}}}\n", "work();\n".repeat(16)),
    );
    let document = fixture.run("report --workspace --json").exits(0).json();
    assert_eq!(
        (&document["schema"], &document["variants"][0]["share"]),
        (&json!(1), &json!(1.0))
    );
    assert_eq!(document["total"]["variants"][0]["share"], 0.5);
    assert_eq!(document["total"]["protection"]["share"], 0.5);
    assert_eq!(document["distances"].as_array().unwrap().len(), 3);
    (fixture.run("report --workspace --replicas 4").exits(0))
        .stdout_line("total variant_b", expect![[r#"
            total variant_b: share 50.0% (34.8% weighted by distance), 18 of 36 code lines in 2 items"#]])
        .stdout_line("by origin", expect![[r#"
            by origin: imported 100.0%
            by origin: imported 100.0%
            by origin: imported 50.0%
            by origin: imported 50.0%"#]])
        .stdout_line("demo: protected", expect![[r#"
            demo: protected share 0.0% (0.0% weighted by distance) at 4 replicas and 1 fault"#]])
        .stdout_line("too few builds", expect![[r#"
            too few builds: 4 replicas with 1 fault need the reference and 3 variants, not 2
            too few builds: 4 replicas with 1 fault need the reference and 3 variants, not 2"#]])
        .stdout_line("node: ", expect!["node: no variants"]);
    fixture
        .run("report --workspace --format markdown")
        .exits(0)
        .stdout_line(
            "| `variant_a` | 50",
            expect!["| `variant_a` | 50.0% | 32.4% | 2 | imported 50.0% | compared 50.0% |"],
        );
    fixture
        .run("report --workspace --output out/page.html")
        .exits(0);
    assert!(fixture.read("out/page.html").contains("id=\"total\""));
    fixture.run("report --json --format html").exits(2);
}

#[test]
fn hostile_text_stays_text_in_every_format() {
    let fixture = diversified();
    let source = format!("{:?}", format!("{HOSTILE}\n# ")).replace("# ", "# \\u001b[2J");
    fixture.replace("diversify.lock", "\"first\"", &source);
    fixture.replace(
        "src/variant_a/lib.rs",
        "[] => 0,",
        &format!("[] => 0, // {HOSTILE}\u{202e}"),
    );

    let page = fixture
        .run("report --format html")
        .exits(0)
        .stdout_quotes("&lt;script&gt;")
        .stdout;
    for forbidden in ["<script", "src=", "url(", "http:", "https:", "\u{202e}"] {
        assert!(!page.contains(forbidden), "{forbidden}");
    }
    let markdown = fixture
        .run("report --format markdown")
        .exits(0)
        .stdout_quotes("alert(1)")
        .stdout;
    for line in markdown.lines().filter(|line| line.contains("alert(1)")) {
        let outside_code: String = line.split('`').step_by(2).collect();
        assert_eq!(outside_code, "|  |  |  |", "{line}");
        assert_eq!(line.matches('|').count(), 4, "{line}");
    }
    for command in ["list", "diff"] {
        let ran = fixture
            .run(&format!("{command} --color always"))
            .exits(0)
            .stdout_quotes("alert(1)");
        assert!(!ran.stdout.contains("\x1b[2J"));
    }
}

#[test]
fn a_crate_without_code_still_gets_a_report() {
    let fixture = Fixture::library("");
    let report = |format| fixture.run(&format!("report --format {format}")).exits(0);
    report("text").stdout_line("demo", expect!["demo: no variants"]);
    report("markdown").stdout_line("No ", expect!["No variants."]);
    report("html").stdout_line(
        "<h2>demo",
        expect![[r#"
        <h2>demo <small>0 code lines, 0 items</small></h2><p>No variants.</p>"#]],
    );
}
