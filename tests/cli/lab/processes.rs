//! Nothing that we start outlives its time, or us.

use std::fs::File;
use std::os::unix::process::ExitStatusExt;
use std::process::Stdio;
use std::time::Duration;

use expect_test::expect;

use super::{OTHER_HIGHEST, RUN, with_test};
use crate::fixture::Fixture;

const BUILD: &str = "target/diversify/lab/build";

/// Starts a child that shares a lock, and that would leave a mark if it lived for a minute.
const LINGER: &str = r#"
    let lock = std::fs::File::create("target/lock").unwrap();
    lock.lock().unwrap();
    let script = "trap '' TERM INT; : > target/started; sleep 60; : > target/survived";
    std::process::Command::new("sh").args(["-c", script]).stdin(lock).status().unwrap();
"#;

#[track_caller]
fn assert_child_is_killed(fixture: &Fixture) {
    let build = fixture.path(BUILD);
    File::open(build.join("lock")).unwrap().lock().unwrap();
    assert!(!build.join("survived").exists());
}

#[test]
fn a_test_that_hangs_is_killed_with_its_children() {
    let fixture = with_test(LINGER);
    fixture
        .run(&format!("{RUN} --timeout 3"))
        .exits(101)
        .errors(expect![[r#"
            error: the reference does not pass its tests: demo src/lib.rs timed out after 3 s
              note: the command was: cd [COMMAND]
              note: its output ends with: [OUTPUT]
              help: raise `--timeout`, or leave some out with `-- --skip NAME` or `--test-package`"#]]);
    assert_child_is_killed(&fixture);
}

#[test]
fn a_build_that_never_ends_is_stopped() {
    let fixture = with_test("");
    fixture.write("build.rs", "fn main() { loop { std::thread::park(); } }");
    fixture
        .run(&format!("{RUN} --build-timeout 1"))
        .exits(1)
        .errors(expect![[r#"
            error: a build could not finish: it timed out after 1 s
              note: this says nothing about any candidate or body, so no verdict was stored
              note: its output ends with: [OUTPUT]
              help: raise `--build-timeout`"#]]);
}

#[test]
fn no_child_survives_us_whichever_signal_we_get() {
    let fixture = with_test(LINGER);
    let started = fixture.path(BUILD).join("started");
    for signal in [libc::SIGINT, libc::SIGTERM, libc::SIGKILL] {
        let mut tool = fixture.command(RUN).stderr(Stdio::null()).spawn().unwrap();
        while std::fs::remove_file(&started).is_err() {
            assert_eq!(tool.try_wait().unwrap(), None);
            std::thread::sleep(Duration::from_millis(50));
        }
        // SAFETY: `kill` takes no pointer.
        unsafe { libc::kill(tool.id() as libc::pid_t, signal) };
        assert_eq!(tool.wait().unwrap().signal(), Some(signal));
        assert_child_is_killed(&fixture);
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_test_cannot_allocate_past_the_memory_limit() {
    let fixture =
        with_test("panic!(\"got {}\", std::hint::black_box(vec![0_u8; 300 << 20]).len());");
    fixture
        .run(&format!("{RUN} --memory-limit 200"))
        .exits(101)
        .errors(expect![[r#"
            error: the reference does not pass its tests: demo src/lib.rs crashed
              note: the command was: cd [COMMAND]
              note: its output ends with: [OUTPUT]
              help: fix the tests, or leave some out with `-- --skip NAME` or `--test-package`"#]])
        .stderr_quotes("memory allocation of");
    fixture
        .run(&format!("{RUN} --memory-limit 0"))
        .exits(101)
        .stderr_quotes("got 314572800");
}

#[test]
fn a_candidate_that_never_returns_costs_only_itself() {
    let runaways = [
        (
            "waits",
            "let (_sender, receiver) = std::sync::mpsc::channel(); receiver.recv().unwrap_or(n)",
        ),
        (
            "recurses",
            "if n == 0 { 0 } else { recurses(n) ^ recurses(n - 1) }",
        ),
        (
            "allocates",
            "let mut all = vec![n]; while all[0] > 0 { all.extend_from_within(..); } all[0]",
        ),
    ];
    let mut reference = String::new();
    let mut candidates = OTHER_HIGHEST.to_owned();
    let mut calls = String::new();
    for (name, body) in runaways {
        reference += &format!("pub fn {name}(n: u64) -> u64 {{\n    n / 2\n}}\n");
        candidates += &format!("pub fn {name}(n: u64) -> u64 {{ {body} }}\n");
        calls += &format!("assert_eq!({name}(4), 2);");
    }
    let fixture = with_test(&calls);
    fixture
        .replace("src/lib.rs", "#[test]", &format!("{reference}#[test]"))
        .candidates("other", &candidates);
    let ran = fixture
        .run(&format!("{RUN} --memory-limit 300 --json"))
        .exits(0);
    assert_eq!(ran.gate("highest"), "accepted");
    for (name, _) in runaways {
        let gate = ran.gate(name);
        assert!(gate == "agreement" || gate == "tests", "{name}: {gate}");
    }
}

/// `#[track_caller]` keeps it from being compared, so it hangs in the tests themselves.
#[test]
fn a_candidate_that_hangs_a_test_is_timed_out() {
    let fixture = with_test("assert_eq!(half(4), 2);");
    let reference = "#[track_caller]\npub fn half(n: u64) -> u64 { n / 2 }\n#[test]";
    let waits = "pub fn half(n: u64) -> u64 { let (_sender, receiver) = std::sync::mpsc::channel(); receiver.recv().unwrap_or(n) }";
    fixture
        .replace("src/lib.rs", "#[test]", reference)
        .candidates("other", &format!("{OTHER_HIGHEST}{waits}"));
    let ran = fixture.run(&format!("{RUN} --timeout 2 --json")).exits(0);
    assert_eq!(ran.gate("highest"), "accepted");
    assert_eq!(ran.gate("half"), "tests");
    ran.reason("half", expect!["test `only` timed out with it"]);
}
