//! Writing is all or nothing. `CARGO_DIVERSIFY_FAULT` stops a debug build at each step of it.

use std::fs;
use std::io::{BufRead, BufReader};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::process::Stdio;

use crate::fixture::{Fixture, Ran};
use crate::layout::{Snapshot, diversified, odd};

fn with_fault(fixture: &Fixture, args: &str, fault: &str, step: usize) -> Ran {
    Ran::of(
        fixture
            .command(args)
            .env("CARGO_DIVERSIFY_FAULT", format!("{fault}:{step}")),
    )
}

/// Any command completes or rolls back an interrupted write before it starts.
fn recovered(fixture: &Fixture) -> Snapshot {
    let _ = fs::remove_dir_all(fixture.path("target"));
    fixture.run("remove --dry-run").exits(0);
    fixture.snapshot()
}

/// A tree, and a command that both creates and deletes files in it as it follows a moved file.
fn moved() -> (Fixture, &'static str) {
    let fixture = diversified();
    fs::rename(fixture.path("src/net"), fixture.path("src/wire")).unwrap();
    fixture.replace("src/lib.rs", "net/peer.rs", "wire/peer.rs");
    (fixture, "remove --item nested")
}

#[test]
#[cfg(debug_assertions)]
fn a_kill_or_a_full_disk_at_any_step_leaves_the_old_tree_or_the_new() {
    let (fixture, args) = moved();
    let old = fixture.snapshot();
    fixture.run(args).exits(0);
    let new = fixture.snapshot();
    for (fault, stride) in [("kill", 1), ("full", 5)] {
        let mut outcomes = Vec::new();
        for step in (1..).step_by(stride) {
            let (fixture, _) = moved();
            let ran = with_fault(&fixture, args, fault, step);
            match (ran.code, fault) {
                (Some(0), _) => break,
                (code, "kill") => assert_eq!(code, None, "{}", ran.stderr),
                _ if ran.stderr.contains("no file was changed") => {
                    assert_eq!(fixture.snapshot(), old)
                }
                _ => drop(ran.exits(1).says("completes the write")),
            }
            let tree = recovered(&fixture);
            assert!(tree == old || tree == new, "{fault}:{step} left {tree:#?}");
            assert_eq!(fixture.path("src/variant_a/wire").exists(), tree == new);
            outcomes.push(tree == new);
        }
        assert!(outcomes.is_sorted() && outcomes.contains(&true) && outcomes.contains(&false));
    }
}

#[test]
#[cfg(debug_assertions)]
fn completing_a_write_spares_a_later_edit() {
    let is_committed = |step: &usize| {
        let fixture = diversified();
        with_fault(&fixture, "remove", "kill", *step);
        fixture.path(".diversify-journal").exists()
    };
    let fixture = diversified();
    with_fault(
        &fixture,
        "remove",
        "kill",
        (1..50).step_by(2).find(is_committed).unwrap(),
    );
    fixture.replace("src/net/peer.rs", "BASE: u32 = 1", "BASE: u32 = 2");
    fixture
        .run("remove")
        .exits(0)
        .says("`src/net/peer.rs` changed during a write");
    let expected = odd();
    expected.replace("src/net/peer.rs", "BASE: u32 = 1", "BASE: u32 = 2");
    assert_eq!(fixture.snapshot(), expected.snapshot());
}

#[test]
fn a_journal_cannot_name_a_file_outside_the_workspace() {
    let fixture = odd();
    fixture.write(
        ".diversify-journal",
        r#"[{"file":"../a/src/lib.rs","before":null,"after":null}]"#,
    );
    fixture
        .run("remove")
        .exits(1)
        .says("journal of an interrupted write is damaged");
}

#[test]
fn permissions_and_symlinks_are_kept_and_a_read_only_file_stops_everything() {
    let fixture = diversified();
    let mode = |mode| {
        fs::set_permissions(fixture.path("src/lib.rs"), fs::Permissions::from_mode(mode)).unwrap()
    };
    fs::rename(fixture.path("Cargo.toml"), fixture.path("real.toml")).unwrap();
    symlink("real.toml", fixture.path("Cargo.toml")).unwrap();
    let before = fixture.snapshot();
    mode(0o444);
    fixture
        .run("remove")
        .exits(1)
        .says("`src/lib.rs` is read-only");
    assert_eq!(fixture.snapshot(), before);

    mode(0o750);
    fixture.run("remove").exits(0);
    assert_eq!(
        fixture
            .path("src/lib.rs")
            .metadata()
            .unwrap()
            .permissions()
            .mode()
            & 0o777,
        0o750
    );
    assert!(fixture.path("Cargo.toml").is_symlink());
    assert_eq!(fixture.read("real.toml"), odd().read("Cargo.toml"));
}

#[test]
fn a_second_run_waits_for_the_first() {
    let fixture = diversified();
    let first = fs::File::open(fixture.path("")).unwrap();
    first.lock().unwrap();
    let mut second = fixture
        .command("remove")
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    let mut lines = BufReader::new(second.stderr.take().unwrap()).lines();
    assert!(lines.next().unwrap().unwrap().contains("Blocking"));
    assert!(fixture.path("diversify.lock").exists());
    first.unlock().unwrap();
    assert!(second.wait().unwrap().success());
    assert!(!fixture.path("diversify.lock").exists());
}
