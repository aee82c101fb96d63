//! A reviewer's comment is in the files or in the archived text, whatever is written.

use expect_test::expect;
use itertools::Itertools;

use super::drift::sample;
use super::*;
use crate::syntax::text;

const A: &str = "src/variant_a/log.rs";

fn without(installed: &InstalledPackage, item: &str) -> Plan {
    let mut plan = installed.plan.clone();
    plan.bodies.retain(|slot, _| !slot.item.0.contains(item));
    plan
}

/// Puts a numbered comment before each token and at the end of each line of the variant file.
fn comment_everywhere(sample: &Sample) -> Vec<String> {
    let file = sample.read(A);
    let tokens = text::tokens(&file)
        .into_iter()
        .filter(|it| file[..it.start].ends_with(' '));
    let spaces = tokens.map(|it| (it.start, format!("/* note{}. */ ", it.start)));
    let ends = file
        .match_indices('\n')
        .filter(|(at, _)| !file[text::line_start(&file, *at)..].starts_with("//"));
    let comments = spaces
        .chain(ends.map(|(at, _)| (at, format!(" // note{at}."))))
        .collect_vec();
    let marks = comments
        .iter()
        .map(|(at, _)| format!("note{at}."))
        .collect();
    let edits = comments.into_iter().map(|(at, comment)| (at..at, comment));
    sample.write(A, &text::splice(&file, edits.collect()));
    marks
}

fn removal_warnings(sample: &Sample) -> Vec<String> {
    let workspace = sample.workspace();
    let mut removal = Removal::new(&workspace).unwrap();
    removal
        .add_variants(
            &workspace.members[0],
            &Variant::all().collect(),
            KeepFeatures::No,
        )
        .unwrap();
    removal.edits.iter().map(|it| it.message.clone()).collect()
}

#[test]
fn no_comment_is_lost_or_repeated_by_any_write() {
    let sample = sample(1);
    let lock = sample.read("diversify.lock");
    let marks = comment_everywhere(&sample);
    sample.with(assert_sound);
    assert!(sample.apply(|installed| installed.plan.clone()).is_empty());
    assert_eq!(sample.read("diversify.lock"), lock);
    let mut archive = String::new();
    let assert_kept = |archive: &str| {
        let all = sample.files().into_values().join("") + archive;
        let wrong = marks
            .iter()
            .filter(|it| all.matches(*it).count() != 1)
            .collect_vec();
        assert!(wrong.is_empty(), "{wrong:?}\n{}\n{archive}", sample.read(A));
        assert_eq!(sample.defects(), [""; 0]);
    };

    // The frames and the names change, and one body is replaced by another.
    sample
        .replace("src/log.rs", "    fn ", "    #[inline]\n    fn ")
        .replace("src/log.rs", "Log", "Journal");
    sample.apply(|installed| {
        let mut plan = installed.plan.clone();
        let other = Function::parse(
            "fn half(term: u64) -> u64 { term >> 1 }",
            installed.inventory.edition,
        );
        plan.bodies.get_mut(&slot("log::half")).unwrap().function = other.unwrap();
        plan
    });
    assert_kept(&archive);
    for item in ["default", "last", ""] {
        sample.apply(|installed| {
            let plan = without(installed, item);
            let dropped = installed
                .plan
                .bodies
                .keys()
                .filter(|it| !plan.bodies.contains_key(it));
            archive.extend(dropped.map(|slot| installed.written_text(slot).unwrap()));
            plan
        });
        assert_kept(&archive);
    }
    assert!(text::tokens(&sample.read(A)).is_empty());
    sample.apply(|installed| copies(installed, 1));
    assert_kept(&archive);
}

#[test]
fn a_body_that_is_filed_again_keeps_its_comments() {
    let sample = sample(1);
    sample.replace(
        A,
        "    pub fn last",
        "    /// Checked against the paper.\n    pub fn last",
    );
    sample.replace(
        A,
        "unwrap_or(0)",
        "unwrap_or(0) // An empty log has term 0.",
    );
    let last = slot("log::Log::last");
    let text = sample.with(|it| it.written_text(&last)).unwrap();
    expect![[r#"
        /// Checked against the paper.
        fn last(&self) -> u64 {
            self.0.last().copied().unwrap_or(0) // An empty log has term 0.
        }
    "#]]
    .assert_eq(&text);
    let before = sample.read(A);
    sample.apply(|installed| without(installed, "last"));
    assert_eq!(removal_warnings(&sample), [""; 0]);
    sample.apply(|installed| {
        let mut plan = copies(installed, 1);
        plan.bodies.get_mut(&last).unwrap().function =
            Function::parse(&text, installed.inventory.edition).unwrap();
        plan.comments.insert(last.clone(), text.clone());
        plan
    });
    assert_eq!(sample.read(A), before);
}

#[test]
fn an_orphan_is_offered_with_its_comments() {
    let sample = sample(1);
    sample.replace(A, "pub fn half", "// Reviewed.\npub fn half");
    sample.replace(
        "src/log.rs",
        "pub fn half(term: u64) -> u64 {\n    term / 2\n}\n",
        "",
    );
    let orphans = sample.with(|it| {
        it.orphans()
            .map(|it| (it.slot.clone(), it.text.clone()))
            .collect_vec()
    });
    let text = "// Reviewed.\nfn half(term: u64) -> u64 {\n    term / 2\n}\n";
    assert_eq!(orphans, [(slot("log::half"), text.to_owned())]);
}

#[test]
fn a_removal_tells_a_reviewers_comments_from_the_authors() {
    let source = "pub fn half(term: u64) -> u64 {\n    // It rounds down.\n    term / 2\n}\n";
    let sample =
        Sample::new([("src/lib.rs", "pub mod log;\n"), ("src/log.rs", source)]).diversified(1);
    assert_eq!(removal_warnings(&sample), [""; 0]);
    let filed = sample.read(A);
    for (old, new) in [
        ("term / 2", "term / 2 // Why?"),
        ("pub fn", "// Why?\npub fn"),
        ("sync`.\n", "sync`.\n// Why?\n"),
        ("use super::*;", "use super::*; // Why?"),
    ] {
        sample.write(A, &filed).replace(A, old, new);
        assert_eq!(
            removal_warnings(&sample),
            ["variant_a holds a comment that may be yours"],
            "{new}"
        );
    }
}
