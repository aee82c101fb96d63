//! Every skip has its true reason.

use super::*;

#[test]
fn what_the_selected_build_leaves_out_is_skipped() {
    let fixture = Fixture::library(
        r#"#[cfg(feature = "implied")] fn implied() {}
        #[cfg(feature = "extra")] impl A { fn extra() {} }
        #[cfg(target_os = "windows")] mod windows { fn f() {} }
        #[cfg(all(unix, loom))] fn unknown() {}
        #[cfg(any(test, feature = "extra"))] fn testing() {}
        #[cfg(not(test))] fn shipped() {}"#,
    );
    let features =
        "[features]\ndefault = [\"base\"]\nbase = [\"implied\"]\nimplied = []\nextra = []\n";
    let binary = "[[bin]]\nname = \"tool\"\npath = \"tool.rs\"\nrequired-features = [\"extra\"]\n";
    fixture
        .write("Cargo.toml", [MANIFEST, features, binary].concat())
        .write("tool.rs", "fn main() {}");
    Listed::of(&fixture, "").skips(&[
        ("implied", ""),
        ("A::extra", r#"leaves out `cfg(feature="extra")`"#),
        ("windows::f", r#"leaves out `cfg(target_os="windows")`"#),
        ("unknown", ""),
        ("testing", "leaves out"),
        ("shipped", ""),
        ("bin/tool::main", "needs the feature `extra`"),
    ]);
    Listed::of(
        &fixture,
        "--no-default-features -F demo/extra --target x86_64-pc-windows-msvc",
    )
    .skips(&[
        ("implied", "leaves out"),
        ("A::extra", ""),
        ("windows::f", ""),
        ("unknown", "leaves out"),
        ("bin/tool::main", ""),
    ]);
}

#[test]
fn attributes_that_a_variant_cannot_carry_are_named() {
    let fixture = Fixture::library(
        r#"#[unsafe(export_name = "x")] fn exported() {}
        #[no_mangle] fn unmangled() {}
        pub extern "C" fn foreign() {}
        #[tokio::main] async fn run() {}
        #[pymethods] impl A { fn bound() {} }
        #[cfg_attr(test, mockall::automock)] trait Mocked { fn f() {} }
        #[cfg_attr(windows, unknown_macro)] fn dormant() {}
        #[tracing::instrument(skip_all)] fn traced() {}
        #[async_trait::async_trait] impl B for A { async fn f() {} }
        #[inline] #[track_caller] #[rustfmt::skip] #[expect(unused)] fn plain() {}"#,
    );
    Listed::of(&fixture, "").skips(&[
        ("exported", "`#[export_name]` fixes its symbol"),
        ("unmangled", "`#[no_mangle]` fixes its symbol"),
        ("foreign", "`extern`"),
        ("run", "`#[tokio::main]` is an attribute macro"),
        ("A::bound", "`#[pymethods]`"),
        ("Mocked::f", "`#[mockall::automock]`"),
        ("dormant", ""),
        ("traced", ""),
        ("<A as B>::f", ""),
        ("plain", ""),
    ]);
}

#[test]
fn macros_that_would_change_their_meaning_are_named() {
    let fixture = Fixture::library(
        r#"macro_rules! limit { () => { 1 } }
        macro_rules! outer { () => { limit!() } }
        macro_rules! parent { () => { super::f() } }
        fn early() { println!("{}", limit!()); }
        fn indirect() { outer!(); }
        fn shadowed() { assert!(true); }
        fn taken() { todo!() }
        fn by_path() { exported!(); }
        macro_rules! limit { () => { 2 } }
        macro_rules! assert { ($e:expr) => {} }
        #[macro_export] macro_rules! exported { () => {} }
        #[macro_use] mod lender { macro_rules! todo { () => {} } }
        fn late() { limit!(); }
        fn named() { module_path!(); }
        mod child;"#,
    );
    fixture.write(
        "src/child.rs",
        "fn up() { parent!(); }\nfn direct() { super::late(); }",
    );
    Listed::of(&fixture, "").skips(&[
        ("early", "`limit!` is redefined later"),
        (
            "indirect",
            "`outer!` calls `limit!`, which is redefined later",
        ),
        ("shadowed", "`assert!` is redefined later"),
        ("taken", "`todo!` is redefined later"),
        ("by_path", ""),
        ("late", ""),
        ("named", "`module_path!` would name the variant's module"),
        ("child::up", "`parent!` expands to `super::`"),
        ("child::direct", ""),
    ]);
}

#[test]
fn functions_in_macros_are_mentioned_and_their_lines_are_counted() {
    let fixture = Fixture::library(
        "macro_rules! getter { ($name:ident) => { fn $name() {} } }\n\
         impl A { getter!(term); }\n\
         include!(\"table.rs\");\n\
         cfg_if! { if #[cfg(unix)] { mod hidden; } }\n",
    );
    fixture.write("src/table.rs", "// Generated.\nfn one() {}\nfn two() {}\n");
    fixture.write("src/hidden.rs", "fn f() {}\n");
    let listed = Listed::of(&fixture, "");
    listed.skips(&[("hidden::f", "declared inside a macro")]);
    assert_eq!((listed.items().len(), listed.code_lines()), (1, 7));
    (fixture.run("list").exits(0)).stdout_line(
        "src/lib.rs:",
        expect![[r#"
        src/lib.rs:2  skipped: functions from the macro `getter!` are not replaced
        src/lib.rs:3  skipped: functions from `include!` are not replaced"#]],
    );
}
