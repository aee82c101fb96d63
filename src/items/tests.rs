use super::Reference;
use super::sample::library;

#[test]
fn a_fingerprint_covers_the_header_and_the_attributes_that_matter() {
    let (_, inventory) = library(
        "impl<T: A> B<T> { fn f() {} }
        #[allow(unused)] impl<T: A,> B<T,> { /** Docs. */ #[inline] pub fn f() {} }
        impl<T: A + C> B<T> { fn f() {} }
        impl<T: A> B<T> where T: C { fn f() {} }
        #[cfg(unix)] impl<T: A> B<T> { fn f() {} }
        impl<T: A> B<T> { #[cfg(unix)] fn f() {} }
        impl<T: A> B<T> { #[track_caller] fn f() {} }",
    );
    let first = &inventory.items[0].fingerprint;
    let same: Vec<_> = inventory
        .items
        .iter()
        .map(|it| it.fingerprint == *first)
        .collect();
    assert_eq!(same, [true, true, false, false, false, false, false]);
}

#[test]
fn a_comment_at_the_end_of_a_line_does_not_give_that_line_to_the_next_item() {
    let (_, inventory) = library("const A: u8 = 1; // One.\nfn f() {}\n");
    assert_eq!(
        (inventory.items[0].code_lines, inventory.code_lines),
        (1, 2)
    );
}

#[test]
fn lines_are_those_of_the_file_on_disk() {
    let reference = Reference {
        text: String::new(),
        inserted_lines: vec![1, 3, 4, 7],
    };
    assert_eq!(
        [1, 2, 3, 4].map(|line| reference.line_on_disk(line)),
        [2, 5, 6, 8]
    );
}

#[test]
fn the_walk_for_tests_enters_test_code_and_leaves_out_what_is_past_the_limits() {
    let deep = format!("const A: u8 = {}1{};", "(".repeat(5000), ")".repeat(5000));
    let files = [
        ("src/lib.rs", "#[cfg(test)] mod unit;"),
        ("src/unit.rs", "#![cfg(test)]"),
        (
            "tests/all/main.rs",
            "mod deep; mod missing; mod variant_a; mod last;",
        ),
        ("tests/all/deep.rs", &deep),
        ("tests/all/variant_a.rs", ""),
        ("tests/all/last.rs", ""),
    ];
    let (_folder, workspace, inventory) = super::sample::package(&files, 2021);
    assert_eq!(Vec::from_iter(inventory.files.keys()), ["src/lib.rs"]);
    let sources = super::tested_sources(&workspace, &[&workspace.members[0]], &inventory);
    assert_eq!(
        Vec::from_iter(sources.keys()),
        [
            "src/lib.rs",
            "src/unit.rs",
            "tests/all/last.rs",
            "tests/all/main.rs"
        ]
    );
}
