//! A failure of the machine is no verdict.

use expect_test::expect;

use super::{RUN, with_test};
use crate::fixture::{Fixture, Ran};

/// It stands between cargo and rustc. When it builds tests it runs `fault`, if that file exists.
const WRAPPER: &str = r#"#!/bin/sh
fault="$CARGO_TARGET_DIR/fault"
case "$*" in *--test*) [ ! -e "$fault" ] || . "$fault" ;; esac
exec "$@"
"#;

const IN_VARIANT: &str = r#"case "$*" in *feature=\"variant_a\"*) ;; *) return ;; esac"#;

fn diversified() -> Fixture {
    let fixture = with_test("");
    fixture.program("wrapper", WRAPPER);
    let config = "build.rustc-workspace-wrapper = \"./wrapper\"\n";
    fixture.write(".cargo/config.toml", config);
    fixture.run(RUN).exits(0);
    fixture
}

#[test]
fn a_build_that_the_machine_stops_drops_no_body_and_is_not_remembered() {
    let fixture = diversified();
    fixture.replace("src/lib.rs", "#[test]", "// An edit.\n#[test]");
    let before = fixture.snapshot();
    let sync_with = |fault: &str| -> Ran {
        fixture.write(
            "target/diversify/lab/build/fault",
            format!("{IN_VARIANT}\n{fault}\n"),
        );
        let ran = fixture.run("sync");
        assert!(
            fixture.path("src/variant_a/lib.rs").exists(),
            "{}",
            ran.stderr
        );
        ran
    };
    sync_with("echo 'ld: No space left on device' >&2; exit 1")
        .exits(1)
        .errors(expect![[r#"
            error: a build could not finish: it ran out of disk space
              note: this says nothing about any candidate or body, so no verdict was stored
              note: its output ends with: [OUTPUT]
              help: make room in the target folder and in `$TMPDIR`, and run this again"#]]);
    sync_with("kill -9 $$").exits(1).errors(expect![[r#"
        error: a build could not finish: it was killed, or ran out of memory
          note: this says nothing about any candidate or body, so no verdict was stored
          note: its output ends with: [OUTPUT]
          help: free some memory or pass a lower `--jobs`, and run this again"#]]);

    // This one says nothing that we know, and lasts from the variant's build on.
    sync_with(r#"echo 'exit 1' > "$fault"; exit 1"#)
        .exits(1)
        .errors(expect![[r#"
            error: a build could not finish: the reference fails to build in the same setting
              note: this says nothing about any candidate or body, so no verdict was stored
              note: its output ends with: [OUTPUT]
              help: mend what the output reports, and run this again"#]]);
    assert_eq!(fixture.snapshot(), before);

    sync_with(r#"rm "$fault"; exit 1"#).exits(0);
}

#[test]
fn tests_that_meet_a_full_disk_are_run_again_and_then_stop_the_run() {
    let full = "Err::<(), _>(std::io::Error::from_raw_os_error(28)).unwrap();";
    with_test(full).run(RUN).exits(1).errors(expect![[r#"
        error: demo src/lib.rs could not finish: it ran out of disk space
          note: this says nothing about any candidate or body, so no verdict was stored
          note: its output ends with: [OUTPUT]
          help: make room in the target folder and in `$TMPDIR`, and run this again"#]]);

    let once = format!("if std::fs::File::create_new(\"target/seen\").is_ok() {{ {full} }}");
    let ran = with_test(&once).run(RUN).exits(0);
    assert!(!ran.stderr.contains("flaky"), "{}", ran.stderr);
}
