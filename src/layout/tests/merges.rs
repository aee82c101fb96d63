//! Two branches that each add bodies, merged by git.

use std::process::Command;

use itertools::Itertools;

use super::drift::LOG;
use super::*;

const ITEMS: [&str; 5] = ["last", "is_ahead", "newest", "default", "half"];

fn git(sample: &Sample, arguments: &str) -> bool {
    let mut git = Command::new("git");
    git.args(["-c", "user.name=test", "-c", "user.email=test@example.com"]);
    git.env("GIT_CONFIG_GLOBAL", "/dev/null")
        .current_dir(&sample.root);
    git.args(arguments.split(' '))
        .output()
        .unwrap()
        .status
        .success()
}

/// Commits, on a new branch from `base`, a body for each of these functions.
fn branch(sample: &Sample, name: &str, base: &str, items: &[&str]) {
    assert!(git(sample, format!("checkout -f -B {name} {base}").trim()));
    sample.apply(|installed| {
        let mut plan = copies(installed, 1);
        plan.bodies.retain(|slot, _| {
            installed.plan.bodies.contains_key(slot)
                || items.iter().any(|it| slot.item.0.ends_with(it))
        });
        plan
    });
    assert!(git(sample, "add -A") && git(sample, "commit -m bodies"));
}

fn repository(base: &[&str]) -> Sample {
    let source = format!("pub fn first() {{}}\n\n{LOG}");
    let sample = Sample::new([("src/lib.rs", "pub mod log;\n"), ("src/log.rs", &source)]);
    assert!(git(&sample, "init"));
    branch(&sample, "base", "", base);
    sample
}

#[track_caller]
fn assert_bodies(sample: &Sample, count: usize) {
    sample.with(|installed| {
        assert_sound(installed);
        let origins = installed.plan.bodies.values().map(|it| it.author.origin);
        assert_eq!(origins.collect_vec(), vec![Origin::Imported; count]);
    });
}

fn keep_both_sides(sample: &Sample) {
    for (file, text) in sample
        .files()
        .iter()
        .filter(|(it, _)| !it.starts_with(".git"))
    {
        let is_marker = |line: &&str| {
            ["<<<<<<<", "=======", ">>>>>>>"]
                .iter()
                .any(|it| line.starts_with(it))
        };
        if text.lines().any(|line| is_marker(&line)) {
            sample.write(
                file,
                &(text.lines().filter(|it| !is_marker(it)).join("\n") + "\n"),
            );
        }
    }
}

#[test]
fn bodies_for_neighbours_in_one_file_merge_cleanly() {
    let sample = repository(&["first"]);
    for (one, other) in ITEMS.into_iter().tuple_windows() {
        branch(&sample, "one", "base", &[one]);
        branch(&sample, "other", "base", &[other]);
        assert!(git(&sample, "merge one -m merge"), "{one} and {other}");
        assert_bodies(&sample, 3);
    }
}

#[test]
fn keeping_both_sides_works_where_each_branch_creates_the_variant_file() {
    let sample = repository(&[]);
    for (one, other) in ITEMS.into_iter().tuple_windows() {
        branch(&sample, "one", "base", &[one]);
        branch(&sample, "other", "base", &[other]);
        assert!(!git(&sample, "merge one -m merge"));
        keep_both_sides(&sample);
        assert_bodies(&sample, 2);
    }
}

#[test]
fn a_conflict_in_the_lock_is_settled_by_the_body_that_is_filed() {
    let sample = repository(&ITEMS);
    let lock = sample.read("diversify.lock");
    let record = lock.lines().last().unwrap();
    let other = record
        .replace("body = \"", "body = \"0")
        .replace("imported", "rules");
    let conflict = format!("<<<<<<< ours\n{other}\n=======\n{record}\n>>>>>>> theirs");
    sample.replace("diversify.lock", record, &conflict);
    let defects = sample.defects();
    assert!(
        matches!(&defects[..], [only] if only.contains("holds both sides of a merge")),
        "{defects:?}"
    );
    sample.apply(|installed| installed.plan.clone());
    assert_eq!(sample.read("diversify.lock"), lock);

    sample.replace("diversify.lock", record, &conflict);
    keep_both_sides(&sample);
    assert_bodies(&sample, ITEMS.len());
}
