//! The arguments and the output of Rust's own test harness.

use std::collections::BTreeSet;

use itertools::{Itertools, chain};

const OPTIONS_WITH_VALUE: [&str; 6] = [
    "--test-threads",
    "--color",
    "--format",
    "--logfile",
    "--shuffle-seed",
    "-Z",
];
/// This is well below what a command line holds on any system.
const MOST_NAME_BYTES: usize = 100_000;

/// What a test executable or rustdoc printed.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Report {
    /// It got as far as its summary.
    pub is_complete: bool,
    pub passed: usize,
    pub failed: Vec<String>,
}

impl Report {
    pub fn parse(output: &str) -> Self {
        let mut report = Self::default();
        let mut failed = BTreeSet::new();
        let mut listed = None;
        for line in output.lines() {
            if let Some(summary) = line.strip_prefix("test result: ") {
                report.is_complete = true;
                report.passed += number_before(" passed", summary).unwrap_or(0);
                failed.extend(listed.take().into_iter().flatten());
            } else if line == "failures:" {
                // The first heading is followed by output, and the last by names.
                listed = Some(Vec::new());
            } else if let Some(test) = line
                .strip_prefix("test ")
                .and_then(|it| it.strip_suffix(" ... FAILED"))
            {
                failed.insert(test.trim_end_matches(" - should panic"));
            } else if let (Some(names), Some(name)) = (&mut listed, line.strip_prefix("    ")) {
                names.push(name);
            }
        }
        report.failed = failed.into_iter().map(str::to_owned).collect();
        report
    }
}

/// The arguments that run those of `only` that the user's `args` select, or `None` if none is left.
pub fn narrow(args: &[String], only: &BTreeSet<String>) -> Option<Vec<String>> {
    let (mut kept, mut filters, mut skips) = (Vec::new(), Vec::new(), Vec::new());
    let mut is_exact = false;
    let mut rest = args.iter().map(String::as_str);
    while let Some(arg) = rest.next() {
        match arg {
            "--exact" => is_exact = true,
            "--skip" => skips.extend(rest.next()),
            "--" => filters.extend(&mut rest),
            _ if arg.starts_with("--skip=") => skips.push(&arg["--skip=".len()..]),
            _ if OPTIONS_WITH_VALUE.contains(&arg) => {
                kept.extend([arg].into_iter().chain(rest.next()))
            }
            _ if arg.starts_with('-') => kept.push(arg),
            _ => filters.push(arg),
        }
    }
    let matches = |name: &str, patterns: &[&str]| {
        (patterns.iter()).any(|it| name == *it || (!is_exact && name.contains(it)))
    };
    let names: Vec<_> = (only.iter().map(String::as_str))
        .filter(|name| (filters.is_empty() || matches(name, &filters)) && !matches(name, &skips))
        .collect();
    if names.is_empty() {
        return None;
    }
    if names.iter().map(|name| name.len()).sum::<usize>() > MOST_NAME_BYTES {
        return Some(args.to_vec());
    }
    Some(chain!(kept, ["--exact"], names).map_into().collect())
}

/// The same `args` for nextest: its own options, then `--` and those that it emulates. What only
/// shapes libtest's output is left out.
pub fn for_nextest(args: &[String]) -> Vec<String> {
    let (mut own, mut emulated) = (Vec::new(), Vec::new());
    let mut rest = args.iter().map(String::as_str);
    while let Some(arg) = rest.next() {
        let (name, joined) = match arg.split_once('=') {
            Some((name, value)) if name.starts_with("--") => (name, Some(value)),
            _ => (arg, None),
        };
        let mut value = || joined.or_else(|| rest.next());
        match name {
            "--test-threads" => own.extend(chain([name], value())),
            "--skip" => emulated.extend(chain([name], value())),
            "--color" | "--format" => _ = value(),
            "-q" | "--quiet" | "--show-output" => {}
            _ => emulated.push(arg),
        }
    }
    chain!(own, ["--"], emulated).map_into().collect()
}

pub fn number_before(word: &str, line: &str) -> Option<usize> {
    line.split_once(word)?.0.rsplit(' ').next()?.parse().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_are_narrowed_by_the_users_filters() {
        let check = |args: &str, expected: Option<&str>| {
            let args: Vec<_> = args.split_whitespace().map(str::to_owned).collect();
            let only = ["log::a", "log::ab", "net::b"].map(str::to_owned).into();
            let narrowed = narrow(&args, &only).map(|args| args.join(" "));
            assert_eq!(narrowed.as_deref(), expected, "{args:?}");
        };
        check("", Some("--exact log::a log::ab net::b"));
        check("log", Some("--exact log::a log::ab"));
        check("--exact log::a", Some("--exact log::a"));
        check("--skip ab --skip=net", Some("--exact log::a"));
        check(
            "--test-threads 1 --ignored net",
            Some("--test-threads 1 --ignored --exact net::b"),
        );
        check("vote", None);
    }

    #[test]
    fn nextest_takes_the_number_of_threads_as_its_own_option() {
        let check = |args: &str, expected: &str| {
            let args: Vec<_> = args.split_whitespace().map(str::to_owned).collect();
            assert_eq!(for_nextest(&args).join(" "), expected);
        };
        check("", "--");
        check("log --test-threads 1", "--test-threads 1 -- log");
        check("--skip=a --test-threads=2", "--test-threads 2 -- --skip a");
        check("--color never -q --ignored", "-- --ignored");
    }

    #[test]
    fn a_report_names_the_failures_and_not_their_output() {
        let check = |output: &str, is_complete, passed, failed: &[&str]| {
            let failed = failed.iter().map(|name| name.to_string()).collect();
            assert_eq!(
                Report::parse(output),
                Report {
                    is_complete,
                    passed,
                    failed
                }
            );
        };
        let summary = "test result: FAILED. 3 passed; 1 failed; 0 ignored";
        let output = "failures:\n\n---- a stdout ----\n    indented\n\nfailures:\n    a\n\n";
        check(&format!("{output}{summary}"), true, 3, &["a"]);
        check(&format!("{summary}\n{summary}"), true, 6, &[]);
        check(
            "test a - should panic ... FAILED\ntest b ... ",
            false,
            0,
            &["a"],
        );
        check("running 2 tests\n", false, 0, &[]);
    }
}
