//! Writing is all or nothing. `CARGO_DIVERSIFY_FAULT` stops a debug build at each step of it.

use std::fs;
use std::io::{BufRead, BufReader};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::process::Stdio;

use expect_test::expect;

use crate::fixture::{Fixture, Ran};
use crate::layout::{Snapshot, diversified, odd};

fn with_fault(fixture: &Fixture, args: &str, fault: &str, step: usize) -> Ran {
    Ran::of(
        fixture
            .command(args)
            .env("CARGO_DIVERSIFY_FAULT", format!("{fault}:{step}")),
    )
}

/// A command that may write completes or rolls back an interrupted write before it starts.
fn recovered(fixture: &Fixture) -> Snapshot {
    let _ = fs::remove_dir_all(fixture.path("target"));
    fixture.run("remove --dry-run").exits(0);
    fixture.snapshot()
}

/// A tree in which `remove --item` both creates and deletes files, as it follows a moved one.
fn moved() -> Fixture {
    let fixture = diversified();
    fs::rename(fixture.path("src/net"), fixture.path("src/wire")).unwrap();
    fixture.replace("src/lib.rs", "net/peer.rs", "wire/peer.rs");
    fixture
}

/// Stops `args` at each of its steps in turn.
#[track_caller]
fn assert_all_or_nothing(tree: fn() -> Fixture, args: &str, fault: &str) {
    let fixture = tree();
    let old = fixture.snapshot();
    fixture.run(args).exits(0);
    let new = fixture.snapshot();
    let mut outcomes = Vec::new();
    for step in 1.. {
        let fixture = tree();
        let ran = with_fault(&fixture, args, fault, step);
        match (ran.code, fault) {
            (Some(0), _) => break,
            (code, "kill") => assert_eq!(code, None, "{}", ran.stderr),
            _ if ran.stderr.contains("no file was changed") => assert_eq!(fixture.snapshot(), old),
            _ => {
                drop(ran.exits(1).errors(expect![[r#"
                error: could not finish writing the changes
                  note: no storage space
                  help: mend the cause: the next `cargo diversify` command completes the write"#]]))
            }
        }
        let left = recovered(&fixture);
        assert!(left == old || left == new, "{fault}:{step} left {left:#?}");
        for folder in ["src/variant_a", "src/variant_a/wire"] {
            let is_used = left.keys().any(|file| file.starts_with(folder));
            assert_eq!(fixture.path(folder).exists(), is_used, "{fault}:{step}");
        }
        outcomes.push(left == new);
    }
    assert!(outcomes.is_sorted() && outcomes.contains(&true) && outcomes.contains(&false));
}

#[test]
#[cfg(debug_assertions)]
fn a_kill_at_any_step_leaves_the_old_tree_or_the_new() {
    assert_all_or_nothing(moved, "remove --item nested", "kill");
    assert_all_or_nothing(diversified, "remove", "kill");
}

#[test]
#[cfg(debug_assertions)]
fn a_full_disk_at_any_step_leaves_the_old_tree_or_the_new() {
    assert_all_or_nothing(moved, "remove --item nested", "full");
}

/// In one folder, so that only the first run builds anything.
#[test]
#[cfg(debug_assertions)]
fn a_first_run_that_is_killed_at_any_step_leaves_the_old_tree_or_the_new() {
    let (fixture, old) = (odd(), odd().snapshot());
    let args = "--variants 1 --from ../a --min-distance 0 --item weight";
    fixture.run(args).exits(0);
    let new = fixture.snapshot();
    let mut outcomes = Vec::new();
    for step in 1.. {
        fixture.run("remove").exits(0);
        assert_eq!(fixture.snapshot(), old);
        let ran = with_fault(&fixture, args, "kill", step);
        if ran.code.is_some() {
            ran.exits(0);
            break;
        }
        fixture.run("remove --dry-run").exits(0);
        let left = fixture.snapshot();
        assert!(left == old || left == new, "step {step} left {left:#?}");
        outcomes.push(left == new);
    }
    assert!(outcomes.is_sorted() && outcomes.contains(&true) && outcomes.contains(&false));
}

#[test]
#[cfg(debug_assertions)]
fn a_write_is_completed_even_if_its_completion_is_killed_too() {
    let fixture = odd();
    let args = "--variants 1 --from ../a --min-distance 0 --item weight";
    // The manifest moves before the lock does.
    let has_moved_the_manifest = |step| {
        fixture.run("remove").exits(0);
        assert_eq!(with_fault(&fixture, args, "kill", step).code, None);
        fixture.read("Cargo.toml").contains("variant_a")
    };
    assert!((16..30).any(has_moved_the_manifest));
    assert!(!fixture.path("diversify.lock").exists());
    assert_eq!(with_fault(&fixture, "check --quick", "kill", 3).code, None);
    fixture.run("check --quick").exits(0).status(
        "Completing",
        expect!["Completing a write that was interrupted"],
    );
    fixture.run("remove").exits(0);
    assert_eq!(fixture.snapshot(), odd().snapshot());
}

#[test]
fn a_file_that_is_edited_during_a_run_is_not_overwritten() {
    let (fixture, expected) = (odd(), odd());
    let mut command = fixture.command("--variants 1 --from ../a --min-distance 0 --item weight");
    // rustfmt runs after the sources are read and before they are written.
    let editor = fixture.path("../editor");
    let script = format!(
        "#!/bin/sh\nprintf '// Meanwhile.' > '{}'\nexit 1\n",
        fixture.path("src/net/peer.rs").display()
    );
    fs::write(&editor, script).unwrap();
    fs::set_permissions(&editor, fs::Permissions::from_mode(0o755)).unwrap();
    Ran::of(command.env("RUSTFMT", editor))
        .exits(1)
        .errors(expect![[r#"
            error: `src/net/peer.rs` changed while this command ran
              --> src/net/peer.rs
              help: run the command again: it keeps your edit, and reuses what it has judged"#]]);
    expected.write("src/net/peer.rs", "// Meanwhile.");
    assert_eq!(fixture.snapshot(), expected.snapshot());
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
    fixture.run("remove").exits(0).warnings(expect![[r#"
        warning: `src/net/peer.rs` changed during a write, and is left as it is
          help: run `cargo diversify sync` or `cargo diversify remove` to bring it in line"#]]);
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
    fixture.run("remove").exits(1).errors(expect![[r#"
        error: the journal of an interrupted write is damaged
          --> .diversify-journal
          help: delete it, then run `cargo diversify sync` to mend what was half written"#]]);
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
    fixture.run("remove").exits(1).errors(expect![[r#"
        error: `src/lib.rs` is read-only
          --> src/lib.rs
          note: no file was changed
          help: make it writable, then run the command again"#]]);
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
    expect!["    Blocking waiting for another `cargo diversify` in this workspace"]
        .assert_eq(&lines.next().unwrap().unwrap());
    assert!(fixture.path("diversify.lock").exists());
    first.unlock().unwrap();
    assert!(second.wait().unwrap().success());
    assert!(!fixture.path("diversify.lock").exists());
}
