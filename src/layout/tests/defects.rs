//! Damage to what we wrote, and refusals to write.

use super::drift::{LOG, sample};
use super::*;
use crate::items::addition;

const A: &str = "src/variant_a/log.rs";

/// Some defect says `expected`, and writing the plan back mends them all.
#[track_caller]
pub fn mends(damage: impl FnOnce(&Sample) -> &Sample, expected: &str) {
    let sample = sample(2);
    let defects = damage(&sample).defects();
    assert!(
        defects.iter().any(|defect| defect.contains(expected)),
        "{defects:#?}"
    );
    sample.apply(|installed| installed.plan.clone());
    sample.with(assert_sound);
}

/// The damage is the user's own work, so nothing is written over it.
#[track_caller]
fn blocks(damage: impl FnOnce(&Sample) -> &Sample, expected: &str) {
    let sample = sample(1);
    let before = damage(&sample).files();
    let refusal = refusal(sample.try_with("demo", |installed| apply(installed, &Plan::default())));
    assert!(refusal.contains(expected), "{refusal}");
    assert_eq!(sample.files(), before);
}

/// Deletes the first addition to `file` that holds `text`.
fn lose<'s>(sample: &'s Sample, file: &str, text: &str) -> &'s Sample {
    let source = sample.read(file);
    let found = addition::find(&source)
        .into_iter()
        .find(|it| source[it.range.clone()].contains(text));
    sample.write(file, &addition::without(&source, [&found.unwrap()]))
}

#[test]
fn every_lost_line_is_a_defect() {
    mends(
        |it| lose(it, "src/log.rs", "cfg_attr"),
        "src/log.rs:5: variant_a of `log::Log::last` has lost its cfg line; run `cargo diversify sync`",
    );
    mends(
        |it| lose(it, "src/log.rs", "mod variant_b"),
        "variant_b has lost its `mod` line",
    );
    mends(
        |it| lose(it, "src/log.rs", "use self"),
        "`log::half` has lost its `use` line",
    );
    mends(
        |it| lose(it, "src/log.rs", "log_default!"),
        "::default` has lost its macro call",
    );
    mends(
        |it| lose(it, "src/lib.rs", "compile_error"),
        "variant_b has lost its `compile_error!` guard",
    );
    mends(
        |it| it.replace("Cargo.toml", "variant_b = []\n", ""),
        "`demo` has lost its feature `variant_b`",
    );
    mends(
        |it| it.replace("Cargo.toml", "reference = []\n", ""),
        "has lost its feature `reference`",
    );
    mends(
        |it| it.replace(A, "pub(super) use log_default;", ""),
        "lost the line `pub(super) use log_default;`",
    );
}

#[test]
fn a_line_that_brings_in_something_else_is_a_defect() {
    mends(
        |it| it.replace("src/log.rs", "variant_a/log.rs", "variant_b/log.rs"),
        "variant_a has lost its `mod` line",
    );
    mends(
        |it| it.replace(A, "pub fn last", "fn last"),
        "`log::Log::last` is not declared as its reference is",
    );
    mends(
        |it| it.replace("src/log.rs", "pub fn last", "#[inline]\n    pub fn last"),
        "is not declared as its reference is",
    );
}

#[test]
fn a_mod_line_moves_below_a_macro_that_a_body_may_call() {
    let appended = "macro_rules! one { () => { 1 } }\npub fn one() -> u8 { one!() }\n";
    let sample = sample(1);
    sample.write("src/log.rs", &(sample.read("src/log.rs") + appended));
    sample.with(assert_sound);
    let source = sample.diversified(1).read("src/log.rs");
    assert!(source.ends_with("mod variant_a;\n"), "{source}");
}

#[test]
fn a_missing_body_and_a_cfg_line_without_one_are_defects() {
    mends(|it| it.delete(A), "variant_a of `log::half` is missing");
    let switched = format!(
        "{}\npub fn new() {{}}\n\npub struct Log",
        addition::switch(slot("").variant)
    );
    mends(
        |it| it.replace("src/log.rs", "pub struct Log", &switched),
        "src/log.rs:1: a cfg line of variant_a on `log::new` has no body",
    );
}

#[test]
fn a_deleted_function_leaves_an_orphan() {
    let half = "pub fn half(term: u64) -> u64 {\n    term / 2\n}\n";
    mends(
        |it| it.replace("src/log.rs", half, ""),
        "variant_a of `log::half` is orphaned",
    );
    mends(
        |it| it.write("src/lib.rs", "pub struct Log;\n"),
        "`log::Log::last` is orphaned",
    );
    blocks(
        |it| {
            it.replace("src/log.rs", half, "")
                .replace(A, "term / 2", "term >> 1")
        },
        "is orphaned; move or delete it",
    );
}

#[test]
fn what_the_user_adds_to_a_variant_file_is_neither_lost_nor_overlooked() {
    blocks(
        |it| it.replace(A, "pub fn half", "fn helper() {}\npub fn half"),
        "`helper` in variant_a replaces no item; move it into the body",
    );
    blocks(
        |it| it.replace(A, "impl Log {", "impl Log {\nconst N: u8 = 1;"),
        "holds code outside its bodies",
    );
    blocks(
        |it| it.replace(A, "impl Log {", "use std::process::exit;\nimpl Log {"),
        "holds code outside its bodies",
    );
    blocks(
        |it| it.replace(A, "impl Log {", "use super::half as other;\nimpl Log {"),
        "holds code outside its bodies",
    );
    blocks(
        |it| it.replace(A, "    () => {", "    () => {\nconst N: u8 = 1;"),
        "holds code outside its bodies",
    );
    blocks(
        |it| it.replace(A, "pub fn half", "#[track_caller]\npub fn half"),
        "has attributes that the reference lacks",
    );
    blocks(
        |it| it.replace(A, "impl Log {", "#[cfg(test)]\nimpl Log {"),
        "has attributes that the reference lacks",
    );
    blocks(|it| it.replace(A, "term / 2", "term /"), "does not parse");
    blocks(|it| it.replace(A, "\n", "\r"), "bare carriage return");
}

#[test]
fn the_lines_of_a_file_that_does_not_parse_are_not_called_spare() {
    let defects = sample(1).replace(A, "term / 2", "term /").defects();
    assert!(defects.len() > 1);
    assert!(
        defects.iter().all(|it| it.contains("; mend ")),
        "{defects:#?}"
    );
}

#[test]
fn a_feature_that_turns_on_another_build_is_a_defect() {
    blocks(
        |it| {
            it.replace(
                "Cargo.toml",
                "[features]\n",
                "[features]\ndefault = [\"reference\"]\n",
            )
        },
        "`default` turns on `reference`",
    );
    blocks(
        |it| {
            it.replace(
                "Cargo.toml",
                "variant_a = []",
                "variant_a = [\"reference\"]",
            )
        },
        "`variant_a` turns on `reference`",
    );
}

#[test]
fn the_remedy_for_an_unreadable_lock_keeps_its_records() {
    for (old, new, expected) in [
        ("version = 2", "version = 3", "from a newer version"),
        ("version = 2", "", "is damaged"),
        ("\"compared\"", "\"proved\"", "is damaged"),
        ("[items", "[[[items", "is damaged"),
    ] {
        let refusal = refusal(
            sample(1)
                .replace("diversify.lock", old, new)
                .try_with("demo", |_| Ok(())),
        );
        assert!(
            refusal.contains(expected) && !refusal.contains("delete"),
            "{refusal}"
        );
    }
}

#[test]
fn a_lock_saved_on_windows_reads_the_same() {
    let sample = sample(1);
    sample.write(
        "diversify.lock",
        &format!(
            "\u{feff}{}",
            sample.read("diversify.lock").replace('\n', "\r\n")
        ),
    );
    sample.with(assert_sound);
    assert!(sample.apply(|installed| installed.plan.clone()).is_empty());
}

#[test]
fn a_file_that_changed_since_it_was_read_stops_the_write() {
    for file in [
        "src/lib.rs",
        "src/log.rs",
        A,
        "diversify.lock",
        "Cargo.toml",
        "src/variant_b/log.rs",
    ] {
        let sample = sample(1);
        let mut edited = Files::new();
        let refusal = refusal(sample.try_with("demo", |installed| {
            let rendered = installed.render(&copies(installed, 2))?;
            let old = fs::read_to_string(sample.root.join(file)).unwrap_or_default();
            edited = sample.write(file, &format!("\n{old}")).files();
            installed.write(&rendered, &Default::default())
        }));
        assert!(
            refusal.contains(&format!("`{file}` changed while this command ran")),
            "{refusal}"
        );
        assert_eq!(sample.files(), edited);
    }
}

#[test]
fn the_crates_own_names_are_refused() {
    let manifest = |feature: &str| format!("{MANIFEST}[features]\n{feature} = []\n");
    for (file, text, expected) in [
        (
            "Cargo.toml",
            manifest("variant_a"),
            "Cargo.toml:8: `demo` has its own feature `variant_a`",
        ),
        (
            "Cargo.toml",
            manifest("reference"),
            "its own feature `reference`",
        ),
        (
            "src/lib.rs",
            "mod variant_b {}\n".to_owned(),
            "src/lib.rs:1: `demo` has its own module `variant_b`",
        ),
        (
            "src/variant_a/data.rs",
            String::new(),
            "its own folder `variant_a`",
        ),
        (
            "variant_b/notes.rs",
            "// Mine.\n".to_owned(),
            "its own folder `variant_b`",
        ),
        (
            "Cargo.toml",
            format!(
                "{MANIFEST}[dependencies]\nreference = {{ version = \"1\", optional = true }}\n"
            ),
            "its own feature `reference`",
        ),
    ] {
        let sample = Sample::new([("src/lib.rs", LOG), (file, &text)]);
        let refusal =
            refusal(sample.try_with("demo", |installed| apply(installed, &copies(installed, 2))));
        assert!(refusal.contains(expected), "{refusal}");
        assert!(
            crate::layout::reference_tree(&sample.workspace())
                .unwrap()
                .is_empty()
        );
    }
}
