//! Failures of the machine. One is never a verdict on the code that was being built or tested.

use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::process::ExitStatus;
use std::time::Duration;

use anyhow::Result;
use camino::Utf8Path;

use super::process::{Finished, tail};
use super::{Built, Lab};
use crate::domain::{Events, Problem};

/// A disk that cannot take this much more counts as full.
const LEAST_ROOM: usize = 256 << 10;

const FULL_DISK: [&str; 2] = ["No space left on device", "Disk quota exceeded"];
const NO_MEMORY: [&str; 5] = [
    "signal: 9",
    "signal 9",
    "memory allocation of",
    "out of memory",
    "Cannot allocate memory",
];
const CRASH: [&str; 4] = [
    "internal compiler error",
    "the compiler unexpectedly panicked",
    "rustc interrupted by SIG",
    "terminated with signal",
];

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Fault {
    /// The folder is known if it is still full.
    FullDisk(Option<PathBuf>),
    Killed,
    Crash,
    Timeout(Duration),
    /// No error points into the code, and the reference fails too.
    Unexplained,
}

/// What one try of a build shows.
pub(super) struct Attempt {
    pub built: Built,
    pub fault: Option<Fault>,
}

impl Fault {
    /// Finds a folder among `folders` that has no room.
    pub fn of_disks(folders: &[&Path]) -> Option<Self> {
        let is_full = |folder: &&&Path| {
            let file = tempfile::tempfile_in(folder);
            let written = file.and_then(|mut file| file.write_all(&vec![1; LEAST_ROOM]));
            let kinds = [ErrorKind::StorageFull, ErrorKind::QuotaExceeded];
            written.is_err_and(|error| kinds.contains(&error.kind()))
        };
        let folder = folders.iter().find(is_full)?;
        Some(Self::FullDisk(Some(folder.to_path_buf())))
    }

    /// A program that met a full disk often removes what it wrote, so its word has to do.
    pub fn of_test_output(output: &str) -> Option<Self> {
        let says = |sign: &&str| output.contains(sign);
        FULL_DISK.iter().any(says).then_some(Self::FullDisk(None))
    }

    /// Reads what a build tool that failed has said of itself, and not of the code.
    fn of_tool(status: ExitStatus, said: &str) -> Option<Self> {
        let says = |signs: &[&str]| signs.iter().any(|sign| said.contains(sign));
        let is_signalled = |line: &str| line.contains("rustc") && line.contains("(signal: ");
        if says(&FULL_DISK) {
            Some(Self::FullDisk(None))
        } else if says(&NO_MEMORY) || status.code().is_none() {
            Some(Self::Killed)
        } else {
            (says(&CRASH) || said.lines().any(is_signalled)).then_some(Self::Crash)
        }
    }

    /// `work` is what was stopped, such as "a build".
    pub fn problem(&self, work: &str, output: &str) -> Problem {
        let (cause, help) = match self {
            Self::FullDisk(folder) => (
                match folder {
                    Some(folder) => format!("the disk of {} is full", folder.display()),
                    None => "it ran out of disk space".to_owned(),
                },
                "make room in the target folder and in `$TMPDIR`, and run this again",
            ),
            Self::Killed => (
                "it was killed, or ran out of memory".to_owned(),
                "free some memory or pass a lower `--jobs`, and run this again",
            ),
            Self::Crash => (
                "the compiler or the linker crashed".to_owned(),
                "try another toolchain, or leave out the item that it mentions with `--skip`",
            ),
            Self::Timeout(limit) => (
                format!("it timed out after {} s", limit.as_secs()),
                "raise `--build-timeout`",
            ),
            Self::Unexplained => (
                "the reference fails to build in the same setting".to_owned(),
                "mend what the output reports, and run this again",
            ),
        };
        Problem::new(format!("{work} could not finish: {cause}"))
            .note("this says nothing about any candidate or body, so no verdict was stored")
            .note(format!("its output ends with:\n{}", tail(output)))
            .help(help)
    }
}

impl Attempt {
    /// Reads a cargo call that printed JSON about the workspace at `root`, and wrote to `folders`.
    pub fn read(finished: &Finished, command: &str, root: &Utf8Path, folders: &[&Path]) -> Self {
        let mut built = Built::read(&finished.stdout, root);
        let errors: String = built.errors().map(|it| it.rendered.as_str()).collect();
        built.log = format!("{command}\n{}{errors}", finished.output);
        built.success = finished.succeeded();
        let fault = match finished.status {
            _ if built.success => None,
            None => Some(Fault::Timeout(finished.limit)),
            // An error in the code quotes that code, which may say anything.
            Some(_) if built.points_into_code() => Fault::of_disks(folders),
            Some(status) => Fault::of_disks(folders).or_else(|| Fault::of_tool(status, &built.log)),
        };
        Self { built, fault }
    }

    /// Whether the code alone explains how the build ended.
    pub fn is_conclusive(&self) -> bool {
        self.fault.is_none() && (self.built.success || self.built.points_into_code())
    }

    /// Runs `build`, and once more unless it was conclusive.
    pub fn twice(events: &Events, mut build: impl FnMut() -> Result<Self>) -> Result<Self> {
        let first = build()?;
        if first.is_conclusive() {
            return Ok(first);
        }
        let log = tail(&first.built.log);
        events.detail("Retrying", format!("a build that ended with:\n{log}"));
        build()
    }

    pub fn into_built(self) -> Result<Built> {
        match self.fault {
            Some(fault) => Err(fault.problem("a build", &self.built.log).into()),
            None => Ok(self.built),
        }
    }
}

impl Lab<'_> {
    /// Fails if a [`Lab::tool`] failed because of the machine.
    pub fn refuse_fault(&self, tool: &std::process::Output) -> Result<()> {
        if tool.status.success() {
            return Ok(());
        }
        let said = String::from_utf8_lossy(&tool.stderr);
        match self
            .full_disk()
            .or_else(|| Fault::of_tool(tool.status, &said))
        {
            Some(fault) => Err(fault.problem("a build", &said).into()),
            None => Ok(()),
        }
    }

    pub(super) fn full_disk(&self) -> Option<Fault> {
        Fault::of_disks(&[self.scratch.home.as_std_path(), &std::env::temp_dir()])
    }
}

#[cfg(test)]
mod tests {
    use std::os::unix::process::ExitStatusExt;

    use super::*;

    #[test]
    fn a_tool_that_blames_the_machine_is_believed() {
        let check = |said, expected| {
            let failed = ExitStatus::from_raw(101 << 8);
            assert_eq!(Fault::of_tool(failed, said), expected, "{said}");
        };
        let full = Some(Fault::FullDisk(None));
        check("ld: final link failed: No space left on device", full);
        check("ld terminated with signal 9 [Killed]", Some(Fault::Killed));
        check(
            "ld terminated with signal 7 [Bus error]",
            Some(Fault::Crash),
        );
        check("`rustc` (signal: 9, SIGKILL: kill)", Some(Fault::Killed));
        check("`rustc` (signal: 11, SIGSEGV)", Some(Fault::Crash));
        check(
            "error: internal compiler error: no type",
            Some(Fault::Crash),
        );
        check("rust-lld: error: undefined symbol: fmod", None);
        check("`build-script-build` (signal: 6, SIGABRT)", None);
        let killed = ExitStatus::from_raw(libc::SIGKILL);
        assert_eq!(Fault::of_tool(killed, ""), Some(Fault::Killed));
    }
}
