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
    fixture.run("list").exits(101).errors(expect![[r#"
        error: syntax error: expected pattern
          --> src/log.rs:3
          help: the crate must build as it is: see what `cargo check` says"#]]);
    fixture
        .write("src/log.rs", "// Old Mac.\rfn f() {}\r")
        .run("list")
        .exits(101)
        .errors(expect![[r#"
            error: cannot read src/log.rs: its lines end in a bare carriage return
              --> src/log.rs
              help: save it with LF or CRLF line endings"#]]);
    fixture
        .write("src/log.rs", b"// \xe9\n")
        .run("list")
        .exits(101)
        .errors(expect![[r#"
            error: cannot read src/log.rs: it is not UTF-8
              --> src/log.rs
              help: save it as UTF-8, as rustc demands"#]]);
    fixture
        .write("src/lib.rs", "#[cfg(windows)]\nmod log;\n")
        .run("list")
        .exits(0)
        .stdout_is(expect![[r#"
            src/log.rs:1  skipped: cannot read src/log.rs: it is not UTF-8

            demo: 0 items can be replaced, with 0 of 2 code lines; 0 skipped
        "#]]);
}

#[test]
fn a_file_past_the_limits_is_refused_and_a_function_past_them_is_skipped() {
    let nested = |depth| format!("fn f() {{ {}1{} }}", "(".repeat(depth), ")".repeat(depth));
    let chained = |length| format!("fn f() {{ 1{} }}", ".abs()".repeat(length));
    let list = |source: &str| Fixture::library(source).run("list");
    list(&nested(100_000)).exits(1).errors(expect![[r#"
        error: src/lib.rs is past the limits of this tool: it nests more than 256 brackets
          --> src/lib.rs:1
          help: split it up, or bring generated code in with `include!`"#]]);
    list(&chained(100_000)).exits(1).errors(expect![[r#"
        error: src/lib.rs is past the limits of this tool: it chains more than 4096 operations
          --> src/lib.rs:1
          help: split it up, or bring generated code in with `include!`"#]]);
    list(&" ".repeat(17 << 20)).exits(1).errors(expect![[r#"
        error: src/lib.rs is past the limits of this tool: it is larger than 16 MiB
          --> src/lib.rs
          help: split it up, or bring generated code in with `include!`"#]]);

    list(&nested(250)).exits(0).stdout_line(
        "f ",
        expect![[r#"
        f   1 line   src/lib.rs:1  skipped: it nests more than 64 brackets"#]],
    );
    list(&chained(2000)).exits(0).stdout_line(
        "f ",
        expect![[r#"
            f   1 line   src/lib.rs:1  skipped: it chains more than 512 operations"#]],
    );
    list(&format!("fn f() {{ {}1 }}", "!".repeat(1000)))
        .exits(0)
        .stdout_line(
            "f ",
            expect![[r#"
            f   1 line   src/lib.rs:1  skipped: it chains more than 512 operations"#]],
        );

    let long_type = Fixture::library(&format!("impl {}A {{ fn f() {{}} }}", "& ".repeat(600)));
    let name = Listed::of(&long_type, "").names().concat();
    assert!(name.ends_with("::f"), "{name}");
    long_type.run("list").exits(0).stdout_quotes(&name);
}
