//! Module trees, found as rustc finds them.

use super::*;

#[test]
fn every_way_to_place_a_module_is_followed() {
    let fixture = Fixture::empty();
    let manifest = MANIFEST.replace("[lib]\n", "[lib]\npath = \"code é/root.rs\"\n");
    fixture.write("Cargo.toml", manifest).write(
        "code é/root.rs",
        r#"mod a; mod r#type; mod folder;
        mod inline { mod file; #[path = "other.rs"] mod named; }
        #[path = "elsewhere"] mod moved { #[path = "far.rs"] mod both; }
        #[path = "odd/name.rs"] mod odd;"#,
    );
    let files = [
        (
            "a.rs",
            r#"mod b; #[path = "beside.rs"] mod c; mod d { #[path = "e.rs"] mod e; }"#,
            "a",
        ),
        ("a/b.rs", "", "a::b"),
        ("beside.rs", "", "a::c"),
        ("a/d/e.rs", "", "a::d::e"),
        ("type.rs", "", "r#type"),
        ("folder/mod.rs", "mod child;", "folder"),
        ("folder/child.rs", "", "folder::child"),
        ("inline/file.rs", "", "inline::file"),
        ("inline/other.rs", "", "inline::named"),
        ("elsewhere/far.rs", "", "moved::both"),
        ("odd/name.rs", "mod sibling;", "odd"),
        ("odd/sibling.rs", "", "odd::sibling"),
    ];
    for (file, declarations, _) in files {
        fixture.write(
            &format!("code é/{file}"),
            format!("{declarations} fn f() {{}}"),
        );
    }
    fixture.cargo("check").exits(0);
    let listed = Listed::of(&fixture, "");
    assert_eq!(listed.items().len(), files.len());
    for (file, _, module) in files {
        let item = listed.item(&format!("{module}::f"));
        assert_eq!(
            (&item["file"], &item["skip"]),
            (&format!("code é/{file}").into(), &Value::Null)
        );
    }
}

#[test]
fn a_conditional_path_is_followed_where_it_is_known_to_apply() {
    let fixture = Fixture::library(
        r#"#[cfg_attr(windows, path = "windows.rs")]
        #[cfg_attr(unix, path = "unix.rs")]
        mod system;
        #[cfg_attr(loom, path = "loom.rs")]
        mod sync;
        #[cfg(windows)]
        mod absent;"#,
    );
    for name in ["windows", "unix", "loom", "sync"] {
        fixture.write(&format!("src/{name}.rs"), format!("fn in_{name}() {{}}\n"));
    }
    Listed::of(&fixture, "").skips(&[
        ("system::in_unix", ""),
        ("system::in_windows", "leaves out `cfg(windows)`"),
        ("sync::in_loom", "only the build knows whether `cfg(loom)`"),
        ("sync::in_sync", "only the build knows whether `cfg(loom)`"),
    ]);
}

#[test]
fn a_file_of_two_module_trees_is_skipped_and_counted_once() {
    let fixture = Fixture::library("mod util;\npub fn own() {}\n");
    fixture.write("src/main.rs", "mod util;\nfn main() {}\n");
    fixture
        .write("src/util.rs", "mod deep;\nfn shared() {}\n")
        .write("src/util/deep.rs", "fn f() {}\n");
    let listed = Listed::of(&fixture, "");
    let why = "src/util.rs is compiled as more than one module";
    listed.skips(&[
        ("own", ""),
        ("bin/demo::main", ""),
        ("util::shared", why),
        ("util::deep::f", why),
    ]);
    assert_eq!(listed.code_lines(), 7);
}

#[test]
fn files_that_are_not_the_packages_alone_are_skipped() {
    let fixture = Fixture::library(
        r#"mod lent; mod linked; mod own;
        #[path = "../../outside.rs"] mod outside;"#,
    );
    fixture.write("Cargo.toml", format!("{MANIFEST}members = [\"other\"]\n"));
    fixture.write(
        "other/Cargo.toml",
        "[package]\nname = \"other\"\nedition = \"2021\"\n",
    );
    fixture.write(
        "other/src/lib.rs",
        r#"#[path = "../../src/lent.rs"] mod lent;"#,
    );
    for file in ["src/lent.rs", "src/own.rs", "../outside.rs", "../target.rs"] {
        fixture.write(file, "fn f() {}\n");
    }
    std::os::unix::fs::symlink("../../target.rs", fixture.path("src/linked.rs")).unwrap();
    Listed::of(&fixture, "").skips(&[
        ("own::f", ""),
        ("lent::f", "also compiled by the package `other`"),
        ("linked::f", "symbolic link that leaves the package"),
        ("outside::f", "outside the workspace"),
    ]);
    Listed::of(&fixture, "-p other").skips(&[("lent::f", "outside the package")]);
}

#[test]
fn a_missing_module_file_is_a_broken_reference() {
    let fixture = Fixture::library("\nmod gone;\n");
    fixture.run("list").exits(101).errors(expect![[r#"
        error: cannot read the module file src/gone.rs: No such file or directory (os error 2)
          --> src/lib.rs:2
          help: the crate must build as it is: see what `cargo check` says"#]]);
}

#[test]
fn a_module_that_holds_itself_ends_the_walk() {
    let fixture = Fixture::library("#[path = \"lib.rs\"]\nmod again;\nfn f() {}\n");
    Listed::of(&fixture, "").skips(&[("f", "more than one module")]);
}
