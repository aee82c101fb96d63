//! Sources in unusual places, and the user's own files in places like ours.

use super::odd::assert_clean;
use super::*;
use crate::lab::{Diagnostic, Span};
use crate::layout::Blame;

const ONE: &str = "pub fn one() -> u8 {\n    1\n}\n";

/// The variants are read back and build, and removing them restores every byte.
#[track_caller]
fn check(files: &[(&str, &str)]) {
    let sample = Sample::new(files.iter().copied());
    let untouched = sample.files();
    let sample = sample.diversified(2);
    sample.with(|installed| {
        assert_sound(installed);
        assert_eq!(
            installed.plan.bodies.len(),
            2 * installed.inventory.items.len()
        );
    });
    assert_clean(&sample, "check --features variant_b");
    sample.remove("demo", KeepFeatures::No);
    assert_eq!(sample.files(), untouched);
}

#[test]
fn a_crate_root_may_lie_in_another_folders_src() {
    let manifest = format!("{MANIFEST}[lib]\npath = \"rust é/src/root.rs\"\n");
    check(&[
        ("Cargo.toml", &manifest),
        ("rust é/src/root.rs", &format!("pub mod r#type;\n{ONE}")),
        ("rust é/src/type.rs", ONE),
        ("src/main.rs", "fn main() {}\n"),
    ]);
}

#[test]
fn a_module_may_lie_in_a_folder_that_looks_like_another_package() {
    let root = "#[path = \"../common/src/log.rs\"]\npub mod log;\n\
                #[path = \"../.hidden/net.rs\"]\npub mod net;\n";
    check(&[
        ("src/lib.rs", root),
        ("common/src/log.rs", ONE),
        (".hidden/net.rs", ONE),
    ]);
}

#[test]
fn a_module_may_have_the_name_of_a_variant_that_is_not_made() {
    check(&[
        ("src/lib.rs", "pub mod variant_c;\n"),
        ("src/variant_c/mod.rs", ONE),
    ]);
}

#[test]
fn a_folder_of_candidates_may_have_a_variants_name() {
    check(&[("src/lib.rs", ONE), ("variant_a/src/lib.rs", ONE)]);
}

#[test]
fn a_linked_file_takes_neither_a_guard_nor_an_allow() {
    let sample = Sample::new([("common/lib.rs", ONE), ("src/main.rs", "fn main() {}\n")]);
    std::os::unix::fs::symlink("../common/lib.rs", sample.root.join("src/lib.rs")).unwrap();
    let sample = sample.diversified(2);
    assert_eq!(sample.read("common/lib.rs"), ONE);
    assert!(sample.read("src/main.rs").contains("compile_error!"));

    let unused = Diagnostic {
        is_error: false,
        code: Some("dead_code".to_owned()),
        message: "function `one` is never used".to_owned(),
        rendered: String::new(),
        spans: vec![Span {
            file: "src/lib.rs".into(),
            bytes: 7..10,
            is_primary: true,
        }],
    };
    let rendered = sample.with(|installed| installed.render(&installed.plan).unwrap());
    assert_eq!(
        rendered.blame(slot("").variant, &unused),
        [Blame::Elsewhere]
    );
}
