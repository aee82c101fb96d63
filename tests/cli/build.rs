//! `cargo diversify build`.

use std::process::Command;

use expect_test::expect;

use crate::fixture::{Fixture, Ran};
use crate::lab::{RUN, with_test};

const MAIN: &str = r#"
fn main() {
    let key = option_env!("OPENAI_API_KEY").unwrap_or("no key");
    println!("{} {key}", protocol::bits(std::env::args().count() as u32 + 6));
}
"#;

#[test]
fn replicas_are_built_only_while_they_are_sound_and_differ() {
    let fixture = Fixture::empty();
    let package = |name: &str| format!("[package]\nname = \"{name}\"\nedition = \"2021\"\n");
    fixture
        .write(
            "Cargo.toml",
            "[workspace]\nresolver = \"2\"\nmembers = [\"protocol\", \"node\"]\n\
             [profile.release]\nstrip = true\n\
             [profile.whole]\ninherits = \"release\"\nlto = true\npanic = \"abort\"\n",
        )
        .write(
            "protocol/Cargo.toml",
            package("protocol") + "[lib]\ndoctest = false\n",
        )
        .write(
            "protocol/src/lib.rs",
            "pub fn bits(n: u32) -> u32 { n.count_ones() }\n\
             #[test]\nfn runs() { assert_eq!(bits(7), 3); }\n",
        )
        .write(
            "node/Cargo.toml",
            package("node") + "[dependencies]\nprotocol.path = \"../protocol\"\n",
        )
        .write("node/src/main.rs", MAIN)
        .candidates(
            "real",
            "pub fn bits(n: u32) -> u32 { (0..32).map(|bit| (n >> bit) & 1).sum() }",
        );
    fixture.run("build").exits(100).errors(expect![[r#"
        error: there are no variants of `node` to build
          help: run `cargo diversify` to make some"#]]);
    fixture
        .run("-p protocol --variants 1 --from ../real")
        .exits(0);

    let mut build = fixture.command("build --json --out-dir out");
    let ran = Ran::of(build.env("OPENAI_API_KEY", "made-up")).exits(0);
    let manifest: serde_json::Value =
        serde_json::from_str(&fixture.read("out/manifest.json")).unwrap();
    assert_eq!(manifest["builds"], ran.json()["builds"]);
    assert_eq!(ran.json()["variants"][0]["package"], "protocol");
    assert!(
        manifest["toolchain"]
            .as_str()
            .unwrap()
            .starts_with("rustc ")
    );
    let differing = manifest["pairs"][0]["differing_functions"]
        .as_u64()
        .unwrap();
    assert!((1..=3).contains(&differing), "{manifest}");
    for (build, name) in manifest["builds"]
        .as_array()
        .unwrap()
        .iter()
        .zip(["reference", "variant_a"])
    {
        assert_eq!(build["features"], serde_json::json!([name]));
        assert!(build["functions"].as_u64().unwrap() > 100, "{build}");
        let path = fixture.path("out").join(build["file"].as_str().unwrap());
        let hash = <sha2::Sha256 as sha2::Digest>::digest(std::fs::read(&path).unwrap());
        assert_eq!(
            build["sha256"],
            hash.iter()
                .map(|it| format!("{it:02x}"))
                .collect::<String>()
        );
        assert_eq!(Ran::of(&mut Command::new(path)).stdout, "3 no key\n");
    }
    (fixture.run("build -p protocol --profile whole").exits(0)).stdout_is(expect![[r#"
        [HASH]  [TEMP]/crate/target/diversify/replicas/node-reference
        [HASH]  [TEMP]/crate/target/diversify/replicas/node-variant_a
    "#]]);

    // The hashes differ, and the instructions do not.
    let named = r#"fn main() { println!("{}", if cfg!(feature = "variant_a") { "variant_a" } else { "reference" }); }"#;
    fixture.write("node/src/main.rs", named);
    let ran = fixture
        .run("build --json --out-dir out")
        .exits(100)
        .errors(expect![[r#"
            error: reference and variant_a of `node` have the same instructions
              note: the binary uses none of the items in which they differ, or those compile alike
              help: run `cargo diversify list` to see what each replaces"#]]);
    assert_ne!(
        ran.json()["builds"][0]["sha256"],
        ran.json()["builds"][1]["sha256"]
    );
    assert!(
        fixture
            .read("out/manifest.json")
            .contains(manifest["builds"][1]["sha256"].as_str().unwrap())
    );

    fixture.write("node/src/main.rs", "fn main() { missing() }");
    fixture.run("build").exits(101).errors(expect![[r#"
        error: `node` does not build as reference
          note: [OUTPUT]
          help: mend what `cargo build --package=node --bin=node --profile=release --features=reference` reports"#]]);
    fixture.write("node/src/main.rs", MAIN);

    let dependency = "protocol.path = \"../protocol\"\n";
    let pinned = format!("{dependency}protocol.features = [\"reference\"]\n");
    fixture.replace("node/Cargo.toml", dependency, &pinned);
    fixture.run("build").exits(100).errors(expect![[r#"
        error: variant_a never reached `node`
          --> node/Cargo.toml
          note: `protocol` has `reference` on, which overrides every variant
          help: take `reference` out of the default features and dependencies that name it"#]]);
    fixture.replace("node/Cargo.toml", &pinned, dependency);

    fixture.replace("protocol/src/variant_a/lib.rs", "0..32", "0..31");
    fixture.run("build").exits(100).errors(expect![[r#"
        error: variant_a of `bits` was edited after it was judged
          --> protocol/src/variant_a/lib.rs:14
          help: run `cargo diversify sync` to judge the edit"#]]);
    fixture.replace("protocol/src/variant_a/lib.rs", "0..31", "0..32");
    fixture.replace(
        "protocol/src/lib.rs",
        "n.count_ones()",
        "(n & 255).count_ones()",
    );
    fixture.run("build").exits(100).errors(expect![[r#"
        error: variant_a of `bits` is stale
          --> protocol/src/lib.rs:2
          note: the reference changed after this variant was accepted
          note: the variant is at protocol/src/variant_a/lib.rs:14
          help: run `cargo diversify sync` to fall back to the reference, or `sync --port --model NAME` to port the change"#]]);
}

#[test]
fn an_unclear_or_missing_binary_is_named() {
    let fixture = Fixture::library("pub fn one() -> u8 { 1 }\n");
    fixture.run("build").exits(1).errors(expect![[r#"
        error: there is no binary to build
          note: the selected packages are libraries, and no member's binary uses them
          help: build the program that does with `--features PACKAGE/variant_a`, and so on"#]]);
    fixture
        .write("src/bin/client.rs", "fn main() {}")
        .write("src/bin/replica.rs", "fn main() {}");
    fixture.run("build").exits(2).errors(expect![[r#"
        error: several binaries could be the replica
          note: the binaries are `client` in `demo`, `replica` in `demo`
          help: choose one with `--bin` or `--package`"#]]);
    fixture
        .run("build --bin server")
        .exits(2)
        .errors(expect![[r#"
            error: there is no binary named `server`
              note: the binaries are `client` in `demo`, `replica` in `demo`
              help: choose one with `--bin` or `--package`"#]]);
    fixture
        .run("build --bin replica")
        .exits(100)
        .errors(expect![[r#"
            error: there are no variants of `replica` to build
              help: run `cargo diversify` to make some"#]]);
}

#[test]
fn only_features_that_were_judged_are_shipped() {
    let fixture = with_test("");
    let features = "[features]\ndefault = [\"fast\"]\nfast = []\nwide = []\n[workspace]";
    let main = "fn main() { println!(\"{}\", demo::highest(&Vec::from_iter(0..std::process::id() as u64))); }";
    fixture
        .replace("Cargo.toml", "[workspace]", features)
        .write("src/main.rs", main);
    fixture.run(RUN).exits(0);
    fixture
        .run("build --profile dev -F wide")
        .exits(100)
        .errors(expect![[r#"
            error: `demo` would ship with the features `fast,wide`, a selection that was not judged
              note: variant_a of `highest` was judged under the features `fast`
              help: run `cargo diversify sync -p demo --also-features fast,wide`"#]]);
    fixture
        .run("build --profile dev --no-default-features")
        .exits(100)
        .errors(expect![[r#"
            error: `demo` would ship with no features, a selection that was not judged
              note: variant_a of `highest` was judged under the features `fast`
              help: run `cargo diversify sync -p demo --also-features ''`"#]]);
    assert!(!fixture.path("target/diversify/replicas").exists());

    // These are the default features by another name. Other checkouts may use this target folder.
    let mut build = fixture.command("build --profile dev --no-default-features -F fast");
    Ran::of(build.env("CARGO_TARGET_DIR", fixture.path("../common"))).exits(0);
    assert!(!fixture.path("../common/debug").exists());

    fixture
        .run("sync -p demo --also-features fast,wide")
        .exits(0);
    fixture.run("build --profile dev -F wide").exits(0);
}
