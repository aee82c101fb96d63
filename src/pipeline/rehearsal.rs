//! Runs the user's own commands on the binaries of a release: a replay on each, and a cluster test on
//! a mix. The reference runs before and after a failure, so that no noise is blamed on a variant.

use std::io::{BufRead, BufReader, Read};
use std::time::Duration;

use anyhow::Result;
use camino::{Utf8Path, Utf8PathBuf};
use itertools::Itertools;
use serde::Serialize;

use super::JudgeOptions;
use super::judge::Judge;
use crate::domain::{Exit, Problem, wording};
use crate::lab::{Script, ScriptOutcome};
use crate::layout::InstalledPackage;

const LONGEST_LINE: u64 = 1 << 16;
const SHOWN_WIDTH: usize = 200;

pub struct Rehearsal<'a> {
    /// The name that cargo gives the binary.
    pub binary: &'a str,
    /// The name and the file of each build. The reference comes first.
    pub builds: &'a [(String, Utf8PathBuf)],
    pub replay: Option<&'a str>,
    pub cluster: Option<&'a str>,
    pub replicas: usize,
    pub limit: Duration,
}

#[derive(Default, Serialize)]
pub struct Rehearsed {
    pub replays: Vec<ReplayRow>,
    pub clusters: Vec<ClusterRow>,
    /// Each has the exit code that it calls for.
    #[serde(skip)]
    pub problems: Vec<Problem>,
}

#[derive(Serialize)]
pub struct ReplayRow {
    pub build: String,
    pub agrees: bool,
}

#[derive(Serialize)]
pub struct ClusterRow {
    pub builds: Vec<String>,
    pub passed: bool,
}

impl Rehearsal<'_> {
    /// The commands run in the lab of `installed`.
    pub fn run(&self, installed: &InstalledPackage, options: &JudgeOptions) -> Result<Rehearsed> {
        let (judge, mut done) = (Judge::open(installed, options)?, Rehearsed::default());
        if let Some(command) = self.replay {
            self.replay_each(&judge, command, &mut done)?;
        }
        if let Some(command) = self.cluster {
            self.test_mixes(&judge, command, &mut done)?;
        }
        Ok(done)
    }

    fn replay_each(&self, judge: &Judge, command: &str, done: &mut Rehearsed) -> Result<()> {
        let outputs = judge.lab.exchange_dir("outputs")?;
        let (expected, found) = (outputs.join("expected"), outputs.join("found"));
        let replay = |build: usize, stdout: &Utf8Path| {
            let args = self.install(judge, &[build])?;
            judge
                .events
                .status("Replaying", format!("on {}", self.builds[build].0));
            judge.lab.run_script(&Script {
                command,
                env: ("DIVERSIFY_BINARY", &args[0]),
                args: &args,
                stdout: Some(stdout),
                limit: self.limit,
            })
        };
        let first = replay(0, &expected)?;
        if !first.succeeded() {
            done.problems
                .push(fails_on_the_reference("replay command", &first));
            return Ok(());
        }
        if fs_err::metadata(&expected)?.len() == 0 {
            let problem = Problem::new(
                "the replay command prints nothing, so only its exit code is compared",
            );
            judge
                .events
                .warning(&problem.help("have it print a digest of the state on stdout"));
        }
        let difference = |build: usize, names: [&str; 2]| {
            let outcome = replay(build, &found)?;
            if outcome.succeeded() {
                first_difference(&expected, &found, names)
            } else {
                Ok(Some(failure(names[1], &outcome)))
            }
        };
        let unsteadiness = || {
            let problem = |note| {
                Problem::new("the reference disagrees with itself under the replay command")
                    .note(note)
                    .help("keep times, addresses and whatever else varies off its stdout")
            };
            anyhow::Ok(difference(0, ["the first run", "a later run"])?.map(problem))
        };
        if let Some(problem) = unsteadiness()? {
            done.problems.push(problem);
            return Ok(());
        }
        for (index, (build, _)) in self.builds.iter().enumerate().skip(1) {
            let note = difference(index, ["reference", build])?;
            if note.is_some()
                && let Some(problem) = unsteadiness()?
            {
                done.problems.push(problem);
                return Ok(());
            }
            done.replays.push(ReplayRow {
                build: build.clone(),
                agrees: note.is_none(),
            });
            done.problems.extend(note.map(|note| {
                let message =
                    format!("{build} differs from the reference under the replay command");
                differs(message, note)
            }));
        }
        Ok(())
    }

    fn test_mixes(&self, judge: &Judge, command: &str, done: &mut Rehearsed) -> Result<()> {
        let names = |mix: &[usize]| Vec::from_iter(mix.iter().map(|it| self.builds[*it].0.clone()));
        let test = |mix: &[usize]| {
            let args = self.install(judge, mix)?;
            judge
                .events
                .status("Testing", format!("a cluster of {}", names(mix).join(", ")));
            judge.lab.run_script(&Script {
                command,
                env: ("DIVERSIFY_BINARIES", &args.join(":")),
                args: &args,
                stdout: None,
                limit: self.limit,
            })
        };
        let control = || {
            let outcome = test(&vec![0; self.replicas])?;
            let problem = || fails_on_the_reference("cluster test", &outcome);
            anyhow::Ok((!outcome.succeeded()).then(problem))
        };
        if let Some(problem) = control()? {
            done.problems.push(problem);
            return Ok(());
        }
        for mix in mixes(self.builds.len(), self.replicas) {
            let outcome = test(&mix)?;
            if !outcome.succeeded() {
                if let Some(problem) = control()? {
                    let problem = problem.note("it passed there before, so it is flaky");
                    done.problems.push(problem.exit(Exit::Error));
                    return Ok(());
                }
                let message = format!("the cluster test fails on {}", names(&mix).join(", "));
                let problem = differs(message, failure("it", &outcome));
                (done.problems)
                    .push(problem.note("it passes, before and after, on the reference alone"));
            }
            done.clusters.push(ClusterRow {
                builds: names(&mix),
                passed: outcome.succeeded(),
            });
        }
        Ok(())
    }

    /// Copies the builds to paths that depend only on their places, as a program may print its own.
    fn install(&self, judge: &Judge, builds: &[usize]) -> Result<Vec<String>> {
        let folder = judge.lab.exchange_dir("replicas")?;
        let copy = |(place, build): (usize, &usize)| {
            let dir = folder.join((place + 1).to_string());
            fs_err::create_dir(&dir)?;
            let path = dir.join(self.binary);
            fs_err::copy(&self.builds[*build].1, &path)?;
            // An artifact store may have dropped the mode.
            fs_err::set_permissions(&path, std::os::unix::fs::PermissionsExt::from_mode(0o755))?;
            Ok(path.into_string())
        };
        builds.iter().enumerate().map(copy).collect()
    }
}

/// Each build comes first once, since the first replica often leads.
fn mixes(builds: usize, replicas: usize) -> impl Iterator<Item = Vec<usize>> {
    (0..builds).map(move |first| {
        (0..replicas)
            .map(|place| (first + place) % builds)
            .collect()
    })
}

fn differs(message: String, note: String) -> Problem {
    Problem::new(message)
        .note(note)
        .help("do not deploy it; find the body by taking some out with `cargo diversify remove --variant --item`")
        .exit(Exit::CheckFailed)
}

fn failure(subject: &str, outcome: &ScriptOutcome) -> String {
    let ending = format!("{subject} {}", outcome.ending());
    match outcome.log.as_str() {
        "" => ending,
        log => format!("{ending}, and its output ends with:\n{log}"),
    }
}

fn fails_on_the_reference(what: &str, outcome: &ScriptOutcome) -> Problem {
    let problem =
        Problem::new(format!("the {what} fails on the reference")).note(failure("it", outcome));
    let help = match outcome.status {
        None => "give it longer with `--command-timeout`",
        Some(_) => {
            "mend it; if it works by itself, the sandbox is in the way: see `--allow-read` and `--pass-env`, or pass `--sandbox off`"
        }
    };
    problem.help(help).exit(Exit::ReferenceBroken)
}

/// Compares bytes, and reads no more than a line of each file at a time.
fn first_difference(one: &Utf8Path, other: &Utf8Path, names: [&str; 2]) -> Result<Option<String>> {
    let open = |file| fs_err::File::open(file).map(BufReader::new);
    let (mut readers, mut number) = ([open(one)?, open(other)?], 1);
    loop {
        let mut lines = [Vec::new(), Vec::new()];
        for (reader, line) in readers.iter_mut().zip(&mut lines) {
            reader.take(LONGEST_LINE).read_until(b'\n', line)?;
        }
        if lines[0] != lines[1] {
            let shared = lines[0].iter().zip(&lines[1]).take_while(|(a, b)| a == b);
            let start = shared.count().saturating_sub(SHOWN_WIDTH / 2);
            let show = |(name, line): (&&str, &Vec<u8>)| match &line[start..] {
                [] if start == 0 => format!("{name}: (no more output)"),
                rest => {
                    let shown = String::from_utf8_lossy(&rest[..rest.len().min(SHOWN_WIDTH)]);
                    format!(
                        "{name}: {}",
                        wording::printable(shown.trim_end_matches('\n'))
                    )
                }
            };
            let sides = names.iter().zip(&lines).map(show).join("\n");
            return Ok(Some(format!("stdout differs from line {number}\n{sides}")));
        }
        match lines[0].last() {
            None => return Ok(None),
            Some(last) => number += u64::from(*last == b'\n'),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_build_leads_a_mix_however_small_the_cluster_is() {
        assert_eq!(
            mixes(3, 4).collect_vec(),
            [[0, 1, 2, 0], [1, 2, 0, 1], [2, 0, 1, 2]]
        );
        assert_eq!(mixes(3, 2).collect_vec(), [[0, 1], [1, 2], [2, 0]]);
    }

    #[test]
    fn outputs_are_compared_by_their_bytes() {
        let check = |one: &[u8], other: &[u8]| {
            let dir = tempfile::tempdir().unwrap();
            let path = |name| Utf8PathBuf::try_from(dir.path().join(name)).unwrap();
            fs_err::write(path("a"), one).unwrap();
            fs_err::write(path("b"), other).unwrap();
            first_difference(&path("a"), &path("b"), ["a", "b"]).unwrap()
        };
        let long = [b"x\n".as_slice(), &[b'y'; 200_000]].concat();
        assert_eq!(check(&long, &long), None);
        let cut = check(&long, &long[..long.len() - 1]).unwrap();
        assert!(cut.starts_with("stdout differs from line 2\n") && cut.len() < 500);
        assert!(check(b"\xfe", b"\xff").is_some());
        let expected = "stdout differs from line 2\na: (no more output)\nb: 2";
        assert_eq!(check(b"1\n", b"1\n2\n").unwrap(), expected);
    }
}
