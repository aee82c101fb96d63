//! Files as people save them, and files that are broken or past the limits.

use super::*;

const SOURCE: &str = "/// Größe\npub fn text() -> &'static str {\n\t\"é\n\tb\\\n\tc\"\n}\n";

#[test]
fn line_endings_marks_and_shebangs_change_nothing() {
    let clean = Listed::of(&Fixture::library(&format!("\n{SOURCE}")), "").0;
    assert_eq!(clean["items"][0]["code_lines"], 5);
    for saved in [
        format!("\n{SOURCE}").replace('\n', "\r\n"),
        format!("\u{feff}\n{SOURCE}"),
        format!("#!/usr/bin/env run\n{}", SOURCE.trim_end()),
        format!("\u{feff}#!/usr/bin/env run\r\n{SOURCE}"),
    ] {
        assert_eq!(
            Listed::of(&Fixture::library(&saved), "").0,
            clean,
            "{saved:?}"
        );
    }
}

#[test]
fn a_manifest_in_any_toml_spelling_is_read() {
    let fixture = Fixture::library(
        r#"#[cfg(feature = "fast")] fn f(async: u8) { try!(dyn) } trait T { fn g(&self, Vec<[u8; 2]>, (u8, u8)) -> u8; }"#,
    );
    fixture.write(
        "Cargo.toml",
        "\u{feff}# Ours.\r\nfeatures = {\r\n  default = [\"fast\"], # on\r\n  fast = [],\r\n}\r\n\
         package.name = \"demo\"\r\npackage.edition = \"2015\"\r\n[workspace]",
    );
    Listed::of(&fixture, "").skips(&[("f", "")]);
}

#[test]
fn a_syntax_error_is_a_broken_reference() {
    let fixture = Fixture::library("mod log;\n");
    fixture.write("src/log.rs", "fn good() {}\n\nfn bad() { let = ; }\n");
    fixture
        .run("list")
        .exits(101)
        .says("syntax error")
        .says("src/log.rs:3");
    fixture
        .write("src/log.rs", "// Old Mac.\rfn f() {}\r")
        .run("list")
        .exits(101)
        .says("carriage return");
    fixture
        .write("src/log.rs", b"// \xe9\n")
        .run("list")
        .exits(101)
        .says("not UTF-8");
    fixture
        .write("src/lib.rs", "#[cfg(windows)]\nmod log;\n")
        .run("list")
        .exits(0)
        .says("not UTF-8");
}

#[test]
fn a_file_past_the_limits_is_refused_and_a_function_past_them_is_skipped() {
    let nested = |depth| format!("fn f() {{ {}1{} }}", "(".repeat(depth), ")".repeat(depth));
    let chained = |length| format!("fn f() {{ 1{} }}", ".abs()".repeat(length));
    for (source, code, words) in [
        (nested(100_000), 1, "more than 256 brackets"),
        (chained(100_000), 1, "more than 4096 operations"),
        (" ".repeat(17 << 20), 1, "larger than 16 MiB"),
        (nested(250), 0, "skipped: it nests more than 64 brackets"),
        (
            chained(2000),
            0,
            "skipped: it chains more than 512 operations",
        ),
        (
            format!("fn f() {{ {}1 }}", "!".repeat(1000)),
            0,
            "skipped: it chains",
        ),
        (
            format!("impl {}A {{ fn f() {{}} }}", "& ".repeat(600)),
            0,
            "::f",
        ),
    ] {
        Fixture::library(&source)
            .run("list")
            .exits(code)
            .says(words);
    }
}
