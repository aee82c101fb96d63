//! Edits, fixes and renames after the variants were written.

use super::*;

pub const LOG: &str = "\
pub struct Log(Vec<u64>);

impl Log {
    pub fn last(&self) -> u64 {
        self.0.last().copied().unwrap_or(0)
    }

    pub fn is_ahead(&self, other: &Log) -> bool {
        self.newest() > other.newest()
    }

    fn newest(&self) -> u64 {
        half(self.0[0])
    }
}

impl Default for Log {
    fn default() -> Self {
        Log(vec![1])
    }
}

pub fn half(term: u64) -> u64 {
    term / 2
}
";

pub fn sample(variants: usize) -> Sample {
    Sample::new([("src/lib.rs", "pub mod log;\n"), ("src/log.rs", LOG)]).diversified(variants)
}

/// Checks the drift, then that writing the plan back leaves only what needs a judgement.
#[track_caller]
fn check(sample: &Sample, expected: &[&str]) {
    let drift = |installed: &InstalledPackage| -> Vec<String> {
        let drifts = installed.drift.iter().map(|(slot, drift)| {
            let stale = if drift.stale { " stale" } else { "" };
            let edited = if drift.edited { " edited" } else { "" };
            let from = drift.renamed_from.as_ref().map(|id| format!(" from {id}"));
            format!("{}{stale}{edited}{}", slot.item, from.unwrap_or_default())
        });
        drifts.collect()
    };
    assert_eq!(sample.with(drift), expected);
    sample.apply(|installed| installed.plan.clone());
    let lasting = expected
        .iter()
        .map(|line| line.split(" from ").next().unwrap());
    let lasting: Vec<_> = lasting
        .filter(|line| line.ends_with(" stale") || line.ends_with(" edited"))
        .collect();
    assert_eq!(sample.with(drift), lasting);
    assert_eq!(sample.defects(), [""; 0]);
}

#[test]
fn comments_and_formatting_are_no_drift_and_their_bytes_stay() {
    let sample = sample(1);
    sample.replace("src/log.rs", "term / 2", "// Rounds down.\n  term/2");
    sample.replace(
        "src/variant_a/log.rs",
        "pub fn half",
        "// Reviewed.\npub  fn half",
    );
    sample.replace(
        "src/variant_a/log.rs",
        "term / 2\n}",
        "term /* even */ /2\n} // Done.\n// The end.",
    );
    sample.replace(
        "src/variant_a/log.rs",
        "impl Log {",
        "// Above.\nimpl Log { // Inside.",
    );
    let before = sample.files();
    check(&sample, &[]);
    assert_eq!(sample.files(), before);

    sample.apply(|installed| {
        let mut plan = installed.plan.clone();
        plan.bodies.remove(&slot("log::Log::newest"));
        plan
    });
    let text = sample.read("src/variant_a/log.rs");
    for kept in [
        "// Reviewed.\npub  fn half",
        "term /* even */ /2\n} // Done.\n",
        "// The end.",
        "// Above.\nimpl Log { // Inside.",
    ] {
        assert!(text.contains(kept), "{text}");
    }
    assert!(!text.contains("fn newest"), "{text}");
}

#[test]
fn an_edit_shows_until_it_is_judged() {
    let sample = sample(1);
    sample.replace("src/variant_a/log.rs", "term / 2", "term >> 1");
    sample.replace("src/variant_a/log.rs", "vec![1]", "[1].to_vec()");
    check(
        &sample,
        &["log::<Log as Default>::default edited", "log::half edited"],
    );
    sample.apply(|installed| Plan {
        unjudged: [slot("log::half")].into(),
        ..installed.plan.clone()
    });
    check(&sample, &["log::half edited"]);
}

#[test]
fn a_changed_signature_is_an_edit() {
    let sample = sample(1);
    sample.replace("src/variant_a/log.rs", "half(term: u64)", "half(term: u32)");
    check(&sample, &["log::half edited"]);
}

#[test]
fn a_changed_reference_is_stale() {
    let sample = sample(1);
    sample.replace("src/log.rs", "term / 2", "term / 3");
    check(&sample, &["log::half stale"]);
}

#[test]
fn a_renamed_method_is_followed_into_its_callers() {
    let sample = sample(1);
    sample.replace("src/log.rs", "newest", "head");
    check(
        &sample,
        &[
            "log::Log::head from log::Log::newest",
            "log::Log::is_ahead from log::Log::is_ahead",
        ],
    );
    assert!(!sample.read("src/variant_a/log.rs").contains("newest"));
}

#[test]
fn a_renamed_method_leaves_other_types_methods_alone() {
    let sample = sample(1);
    sample.replace("src/log.rs", "fn last", "fn term");
    check(&sample, &["log::Log::term from log::Log::last"]);
    assert!(
        sample
            .read("src/variant_a/log.rs")
            .contains("self.0.last()")
    );
}

#[test]
fn a_rename_across_all_files_is_no_edit() {
    let sample = sample(1);
    sample
        .replace("src/log.rs", "half", "halve")
        .replace("src/variant_a/log.rs", "half", "halve");
    check(
        &sample,
        &[
            "log::Log::newest from log::Log::newest",
            "log::halve from log::half",
        ],
    );
}

#[test]
fn a_rename_with_a_fix_is_stale() {
    let sample = sample(1);
    sample.replace("src/log.rs", "fn last", "fn term").replace(
        "src/log.rs",
        "unwrap_or(0)",
        "unwrap_or(1)",
    );
    check(&sample, &["log::Log::term stale from log::Log::last"]);
}

#[test]
fn a_renamed_type_is_followed() {
    let sample = sample(1);
    sample.replace("src/log.rs", "Log", "Journal");
    check(
        &sample,
        &[
            "log::<Journal as Default>::default from log::<Log as Default>::default",
            "log::Journal::is_ahead from log::Log::is_ahead",
            "log::Journal::last from log::Log::last",
            "log::Journal::newest from log::Log::newest",
        ],
    );
    assert!(!sample.read("src/variant_a/log.rs").contains("Log"));
}

#[test]
fn a_moved_file_takes_its_bodies_along() {
    let sample = sample(1);
    sample.replace("src/variant_a/log.rs", "term / 2", "term >> 1 // Mine.");
    sample
        .write("src/store/mod.rs", &sample.read("src/log.rs"))
        .delete("src/log.rs");
    sample.write("src/lib.rs", "pub mod store;\n");
    check(
        &sample,
        &[
            "store::<Log as Default>::default from log::<Log as Default>::default",
            "store::Log::is_ahead from log::Log::is_ahead",
            "store::Log::last from log::Log::last",
            "store::Log::newest from log::Log::newest",
            "store::half edited from log::half",
        ],
    );
    assert!(
        sample
            .read("src/variant_a/store/mod.rs")
            .contains("term >> 1 // Mine.")
    );
    assert!(!sample.root.join("src/variant_a/log.rs").exists());
}

#[test]
fn a_new_impl_does_not_take_the_macro_of_another() {
    let from = |source: &str| {
        format!(
            "impl From<{source}> for N {{\n    fn from(n: {source}) -> N {{\n        N(n.into())\n    }}\n}}\n"
        )
    };
    let sample =
        Sample::new([("src/lib.rs", format!("pub struct N(u64);\n{}", from("u8")))]).diversified(1);
    sample.replace(
        "src/lib.rs",
        "(u64);\n",
        &format!("(u64);\n{}", from("u16")),
    );
    sample.with(assert_sound);
    sample.apply(|installed| copies(installed, 1));
    sample.with(|installed| {
        assert_sound(installed);
        assert_eq!(
            essence(installed, &installed.plan),
            essence(installed, &copies(installed, 1))
        );
    });
}

#[test]
fn bodies_without_a_lock_are_adopted_as_edited_and_stale() {
    let sample = sample(1);
    sample.delete("diversify.lock");
    assert!(sample.defects()[0].contains("has variant_a, but no `diversify.lock`"));
    let items = [
        "<Log as Default>::default",
        "Log::is_ahead",
        "Log::last",
        "Log::newest",
        "half",
    ];
    let expected = items.map(|item| format!("log::{item} stale edited"));
    check(&sample, &expected.each_ref().map(String::as_str));
}

#[test]
fn any_number_of_renames_is_followed_even_through_calls() {
    // The new names sort in another order, and there are too many to try every pair.
    let source = (0..70).map(|n| format!("pub fn f{n}_() -> u8 {{\n    f{}_() + {n}\n}}\n", n / 2));
    let sample = Sample::new([("src/lib.rs", source.collect::<String>())]).diversified(1);
    for file in ["src/lib.rs", "src/variant_a/lib.rs"] {
        let rename =
            |text: String, n| text.replace(&format!("f{n}_"), &format!("g{}", n * 37 % 70));
        sample.write(file, &(0..70).fold(sample.read(file), rename));
    }
    sample.apply(|installed| {
        assert_eq!(installed.drift.len(), 70);
        installed.plan.clone()
    });
    sample.with(|installed| {
        assert_sound(installed);
        assert_eq!(installed.plan.bodies.len(), 70);
    });
}
