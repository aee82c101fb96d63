use super::*;
use crate::domain::{Author, Origin};
use crate::items::sample::library;

/// The proposals of a folder `team` with these files: each item's name, its code and its author.
fn proposals(reference: &str, files: &[(&str, &str)]) -> Result<Vec<(String, String, Author)>> {
    let (workspace, inventory) = library(reference);
    let temp = tempfile::tempdir()?;
    let dir = Utf8Path::from_path(temp.path()).unwrap().join("team");
    fs_err::create_dir_all(dir.join("src"))?;
    for (file, text) in files {
        fs_err::write(dir.join(file), text)?;
    }
    let proposals = read(&dir, &workspace, &workspace.members[0], &inventory)?.into_iter();
    Ok(proposals
        .map(|it| (it.item.id.to_string(), it.code.unwrap(), it.author))
        .collect())
}

#[track_caller]
fn check(reference: &str, candidates: &str, expected: &[(&str, &str)]) {
    let found = proposals(reference, &[("src/lib.rs", candidates)]).unwrap();
    let squeeze = |code: &str| code.split_whitespace().collect::<Vec<_>>().join(" ");
    let found: Vec<_> = found
        .iter()
        .map(|(id, code, _)| (id.as_str(), squeeze(code)))
        .collect();
    let expected: Vec<_> = expected
        .iter()
        .map(|(id, code)| (*id, squeeze(code)))
        .collect();
    assert_eq!(found, expected);
}

#[test]
fn the_reference_blanks_and_tests_are_no_candidates() {
    check(
        "fn same() { g(1) } fn blank() { 1 } fn changed() { 1 }",
        "fn same() { g(1,) /* Same. */ } fn blank() { todo!() } pub fn changed() { 2 }
         #[cfg(test)] mod tests { fn changed() { 3 } }",
        &[("changed", "fn changed() { 2 }")],
    );
}

#[test]
fn headers_match_by_meaning() {
    check(
        "impl<T: Ord> Log<T> where T: Send { fn f() {} } impl fmt::Debug for A { fn f() {} }
         impl From<u8> for A { fn f() {} } impl From<u16> for A { fn f() {} } impl B<u8> { fn f() {} }
         #[cfg(windows)] fn gated() {} #[cfg(unix)] fn gated() {} mod inner { fn f() {} }",
        "impl<K> crate::Log<K> { fn f() { 1 } } impl core::fmt::Debug for A { fn f() { 2 } }
         impl From<u16> for A { fn f() { 3 } } impl From<u32> for A { fn f() { 0 } }
         impl B<u16> { fn f() { 0 } } impl A { fn f() { 0 } } fn f() { 0 }
         #[cfg(unix)] fn gated() { 4 } mod inner { fn f() { 5 } }",
        &[
            ("Log::f", "fn f() { 1 }"),
            ("<A as Debug>::f", "fn f() { 2 }"),
            ("<A as From<u16>>::f", "fn f() { 3 }"),
            ("gated@unix", "fn gated() { 4 }"),
            ("inner::f", "fn f() { 5 }"),
        ],
    );
}

#[test]
fn each_candidate_takes_only_the_new_definitions_that_it_needs() {
    check(
        "use std::mem; const OLD: u8 = 1; fn one() {} fn two() {} fn three() {}",
        r#"use std::{cmp::min, fmt::Write, mem}; const OLD: u8 = 1; const NEW: u8 = 2;
           pub fn helper() { min(NEW, OLD) }
           fn one() { helper() } fn two() { write!(s, "{NEW}") } fn three() { mem::take(s.trim()) }"#,
        &[
            (
                "one",
                "fn one() { use std::cmp::min; const NEW: u8 = 2; fn helper() { min(NEW, OLD) } helper() }",
            ),
            (
                "two",
                r#"fn two() { use std::fmt::Write; const NEW: u8 = 2; write!(s, "{NEW}") }"#,
            ),
            ("three", "fn three() { mem::take(s.trim()) }"),
        ],
    );
}

#[test]
fn a_comment_above_or_in_a_function_declares_a_departure() {
    let (workspace, inventory) = library("fn above() {} fn inside() {} fn plain() {}");
    let temp = tempfile::tempdir().unwrap();
    let dir = Utf8Path::from_path(temp.path()).unwrap();
    let file = "// Departure:\r\n// Rule: A\r\n\r\n#[inline]\r\npub fn above() { 1 }
        fn inside() { /* Departure: B */ 1 }\n// It is shorter.\nfn plain() { 1 }";
    fs_err::create_dir(dir.join("src")).unwrap();
    fs_err::write(dir.join("src/lib.rs"), file).unwrap();
    let proposals = read(dir, &workspace, &workspace.members[0], &inventory).unwrap();
    let rules = |it: &Proposal| String::from_iter(it.departures.iter().map(|it| &*it.rule));
    assert_eq!(Vec::from_iter(proposals.iter().map(rules)), ["A", "B", ""]);
}

#[test]
fn a_folder_may_declare_its_author() {
    let authors = |declaration: &str| {
        let files = [
            ("src/lib.rs", "fn f() { 1 } fn g() { 1 }"),
            (declaration::FILE, declaration),
        ];
        let found = proposals("fn f() {} fn g() {}", &files)?.into_iter();
        anyhow::Ok(Vec::from_iter(found.map(|(.., it)| (it.origin, it.source))))
    };
    assert_eq!(authors("").unwrap()[0], (Origin::Imported, "team".into()));
    assert_eq!(
        authors("\u{feff}blind = true\r\nauthor = 'Kim'\r\nshown = ['g']").unwrap(),
        [
            (Origin::Blind, "Kim".into()),
            (Origin::Imported, "Kim".into())
        ]
    );
    for bad in ["blnd = true", "blind = 'yes'", "author = \"a\\nb\""] {
        assert!(authors(bad).is_err(), "{bad}");
    }
}

#[test]
fn a_mirror_of_the_workspace_is_not_read_as_that_of_a_member_that_it_lacks() {
    let temp = tempfile::tempdir().unwrap();
    let root = Utf8Path::from_path(temp.path()).unwrap();
    for (file, text) in [
        (
            "ws/Cargo.toml",
            "[package]\nname = 'top'\n[workspace]\nmembers = ['a', 'b']",
        ),
        ("ws/a/Cargo.toml", "[package]\nname = 'a'"),
        ("ws/b/Cargo.toml", "[package]\nname = 'b'"),
        ("ws/src/lib.rs", "fn f() {}"),
        ("ws/a/src/lib.rs", "fn f() {}"),
        ("ws/b/src/lib.rs", "fn f() {}"),
        ("team/src/lib.rs", "fn f() { 1 }"),
        ("team/a/src/lib.rs", "fn f() { 2 }"),
        ("team/c/src/lib.rs", "fn f() { 3 }"),
    ] {
        fs_err::create_dir_all(root.join(file).parent().unwrap()).unwrap();
        fs_err::write(root.join(file), text).unwrap();
    }
    let workspace = Workspace::load(Some(&root.join("ws/Cargo.toml")), Events::default()).unwrap();
    let package = workspace.members.iter().find(|it| it.name == "b").unwrap();
    let inventory = Inventory::read(&workspace, package, &Default::default()).unwrap();
    let dir = root.join("team");
    assert!(
        read(&dir, &workspace, package, &inventory)
            .unwrap()
            .is_empty()
    );
    assert_eq!(
        unclaimed(&dir, &workspace, package),
        [dir.join("c/src/lib.rs")]
    );
}
