//! Compares what a run printed with snapshots, one stream at a time and in whole messages.
//!
//! `UPDATE_EXPECT=1 cargo test --test cli NAME` rewrites the snapshots of a test. It garbles one
//! that is reached twice, as in a loop, so copy that one from the failure's diff.

use std::borrow::Borrow;
use std::sync::LazyLock;

use expect_test::{Expect, expect};
use itertools::Itertools;
use regex::Regex;

use crate::fixture::Ran;

/// Only some machines get this warning.
const WEAK_SANDBOX: &str = "warning: this system offers no ";

/// The width to which a status line aligns its verb.
const VERB_WIDTH: usize = 12;

/// What precedes the later lines of a note.
const QUOTE_INDENT: &str = "        ";

impl Ran {
    /// The whole of stdout.
    #[track_caller]
    pub fn stdout_is(self, expected: impl Borrow<Expect>) -> Self {
        expected.borrow().assert_eq(&redact(&self.stdout));
        self
    }

    /// Each line of stdout that begins with `start`, without its indent.
    #[track_caller]
    pub fn stdout_line(self, start: &str, expected: impl Borrow<Expect>) -> Self {
        let lines = self.stdout.lines().map(str::trim_start);
        self.compare(lines.filter(|line| line.starts_with(start)), expected);
        self
    }

    /// Each message on stderr that begins with `start`, such as `note: ` or `Dropping`.
    #[track_caller]
    pub fn message(self, start: &str, expected: impl Borrow<Expect>) -> Self {
        let messages = messages(&self.stderr).into_iter();
        self.compare(messages.filter(|it| it.starts_with(start)), expected);
        self
    }

    /// The first status line that begins with `start`, as a step may run more than once.
    #[track_caller]
    pub fn status(self, start: &str, expected: impl Borrow<Expect>) -> Self {
        let first = messages(&self.stderr)
            .into_iter()
            .find(|it| it.starts_with(start));
        self.compare(first.into_iter(), expected);
        self
    }

    /// Every error on stderr, with its place, notes and help.
    #[track_caller]
    pub fn errors(self, expected: impl Borrow<Expect>) -> Self {
        self.message("error: ", expected)
    }

    /// Every warning on stderr, but for the one about what this machine's sandbox lacks.
    #[track_caller]
    pub fn warnings(self, expected: impl Borrow<Expect>) -> Self {
        let warnings = messages(&self.stderr)
            .into_iter()
            .filter(|it| it.starts_with("warning: ") && !it.starts_with(WEAK_SANDBOX));
        self.compare(warnings, expected);
        self
    }

    /// The reason that the JSON gives for the first candidate for `item`.
    #[track_caller]
    pub fn reason(self, item: &str, expected: impl Borrow<Expect>) -> Self {
        self.compare(
            self.candidate(item)["reason"].as_str().into_iter(),
            expected,
        );
        self
    }

    /// Replaces each match on stderr, for a part of a message that varies within one test.
    pub fn masking(mut self, regex: &str, mask: &str) -> Self {
        self.stderr = pattern(regex).replace_all(&self.stderr, mask).into_owned();
        self
    }

    /// For text that is not ours: cargo's, rustc's, a test's or the user's code.
    #[track_caller]
    pub fn stdout_quotes(self, text: &str) -> Self {
        let Self { stdout, stderr, .. } = &self;
        assert!(
            stdout.contains(text),
            "no {text:?} in:\n{stdout}\nstderr:\n{stderr}"
        );
        self
    }

    /// For text that is not ours, which the snapshots of messages leave out.
    #[track_caller]
    pub fn stderr_quotes(self, text: &str) -> Self {
        let Self { stdout, stderr, .. } = &self;
        assert!(
            stderr.contains(text),
            "no {text:?} in:\n{stderr}\nstdout:\n{stdout}"
        );
        self
    }

    /// An empty choice fails, so that no update can turn a snapshot into one of nothing.
    #[track_caller]
    fn compare(
        &self,
        chosen: impl Iterator<Item = impl AsRef<str>>,
        expected: impl Borrow<Expect>,
    ) {
        let Self { stdout, stderr, .. } = self;
        let text = chosen.map(|it| redact(it.as_ref())).join("\n");
        assert!(
            !text.is_empty(),
            "no such output.\nstdout:\n{stdout}\nstderr:\n{stderr}"
        );
        expected.borrow().assert_eq(&text);
    }
}

/// Splits stderr into status lines, notes, warnings and errors.
fn messages(stderr: &str) -> Vec<String> {
    static LEVEL: LazyLock<Regex> = LazyLock::new(|| pattern("^(error|warning|note): "));
    static VERB: LazyLock<Regex> = LazyLock::new(|| pattern("^ *[A-Z][a-z]+( [a-z]+)?$"));
    let mut messages = Vec::<String>::new();
    let mut is_quoting = false;
    for line in stderr.lines() {
        // Quoted output may hold a line that looks like a status.
        let is_quoted = is_quoting && (line.is_empty() || line.starts_with(QUOTE_INDENT));
        is_quoting = is_quoted || (line.starts_with("  note: ") && line.ends_with(':'));
        let is_status = !is_quoted
            && (line.split_at_checked(VERB_WIDTH))
                .is_some_and(|(verb, rest)| VERB.is_match(verb) && rest.starts_with(' '));
        match messages.last_mut() {
            Some(last) if !is_status && !LEVEL.is_match(line) => {
                last.push('\n');
                last.push_str(line.trim_end());
            }
            _ => messages.push(line.trim().to_owned()),
        }
    }
    messages
}

/// Replaces what differs between runs, machines and toolchains.
fn redact(text: &str) -> String {
    static RULES: LazyLock<Vec<(Regex, &str)>> = LazyLock::new(|| {
        let rules = [
            // The later lines of a note are empty, or indented by eight spaces.
            (
                r"(?m)(ends with:|failed too:)(\n( {8}.*)?$)*",
                "$1 [OUTPUT]",
            ),
            (
                r"(?m)^  note: \s*(error\b|warning\b|running \d|Compiling |cd /).*(\n( {8}.*)?$)*",
                "  note: [OUTPUT]",
            ),
            (
                r"(?m)(read the workspace\n  note:) .*(\n( {8}.*)?$)*",
                "$1 [OUTPUT]",
            ),
            (r"(does not compile:) .*", "$1 [OUTPUT]"),
            // Which of many differing inputs comes first is up to the search.
            (r"(?m)(note: input:).*(\n {8}.*$)+", "$1 [COUNTEREXAMPLE]"),
            (r"(the command was: cd) .*", "$1 [COMMAND]"),
            (r"\n  note: .*`--sandbox off`.*", ""),
            (r"(?s)\n\n(Usage: |For more information).*", ""),
            (r"/[^\s`'(]*\.tmp[[:alnum:]]{6}", "[TEMP]"),
            (r"127\.0\.0\.1:\d+", "127.0.0.1:[PORT]"),
            (r"\b\d+\.\d+ s\b", "[TIME]"),
            (r"\b[0-9a-f]{16,}\b", "[HASH]"),
            (r"\b[\d,]+ inputs?\b", "[N] inputs"),
            (r"(?m); \d+ steps to the reference's .*$", "; [COST]"),
            (r"about [\d,]+ tokens", "about [N] tokens"),
        ];
        rules.map(|(from, to)| (pattern(from), to)).into()
    });
    RULES.iter().fold(text.to_owned(), |text, (from, to)| {
        from.replace_all(&text, *to).into_owned()
    })
}

fn pattern(text: &str) -> Regex {
    Regex::new(text).unwrap()
}

fn sample() -> Ran {
    let stderr = "     Testing the reference
warning: this system offers no sandbox
warning: `one` is flaky
Would remove 2 bodies in 0.25 s
error: the reference does not build
  --> /var/tmp/.tmpAb12Cd/crate/src/lib.rs:3
  note: its output ends with:
        error[E0425]: cannot find it

        Test executable failed
  help: mend it
       Wrote 1 file
";
    Ran {
        code: Some(1),
        stdout: "demo\n  compared on 1,281 inputs\n".to_owned(),
        stderr: stderr.to_owned(),
    }
}

#[test]
fn messages_are_told_apart_and_lose_only_what_varies() {
    sample()
        .errors(expect![[r#"
            error: the reference does not build
              --> [TEMP]/crate/src/lib.rs:3
              note: its output ends with: [OUTPUT]
              help: mend it"#]])
        .warnings(expect!["warning: `one` is flaky"])
        .message("Would", expect!["Would remove 2 bodies in [TIME]"])
        .stderr_quotes("E0425")
        .stdout_quotes("demo")
        .stdout_line("compared", expect!["compared on [N] inputs"])
        .stdout_is(expect![[r#"
            demo
              compared on [N] inputs
        "#]]);
}

#[test]
#[should_panic = "no such output"]
fn a_line_on_the_other_stream_does_not_count() {
    sample().stdout_line("Wrote", expect!["Wrote 1 file"]);
}
