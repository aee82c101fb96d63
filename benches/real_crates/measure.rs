//! Runs a command, and takes its time and memory.

use std::fmt;
use std::process::Command;
use std::time::Instant;

use anyhow::{Result, ensure};

pub struct Measured {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
    pub seconds: f64,
    /// Of the command and all that it waited for.
    pub cpu_seconds: f64,
    /// Of the largest process among them.
    peak_megabytes: i64,
}

impl Measured {
    pub fn of(command: &mut Command) -> Result<Self> {
        let (stdout, stderr) = (
            tempfile::NamedTempFile::new()?,
            tempfile::NamedTempFile::new()?,
        );
        let start = Instant::now();
        let child = command
            .stdout(stdout.reopen()?)
            .stderr(stderr.reopen()?)
            .spawn()?
            .id();
        let mut status = 0;
        // SAFETY: all zeroes is a valid `rusage`, and both pointers outlive the call.
        let (waited, usage) = unsafe {
            let mut usage: libc::rusage = std::mem::zeroed();
            (
                libc::wait4(child.try_into()?, &mut status, 0, &mut usage),
                usage,
            )
        };
        ensure!(waited > 0, std::io::Error::last_os_error());
        let seconds = |time: libc::timeval| time.tv_sec as f64 + time.tv_usec as f64 / 1e6;
        let per_megabyte = if cfg!(target_os = "macos") {
            1 << 20
        } else {
            1 << 10
        };
        Ok(Self {
            code: libc::WIFEXITED(status).then(|| libc::WEXITSTATUS(status)),
            seconds: start.elapsed().as_secs_f64(),
            stdout: fs_err::read_to_string(stdout.path())?,
            stderr: fs_err::read_to_string(stderr.path())?,
            cpu_seconds: seconds(usage.ru_utime) + seconds(usage.ru_stime),
            peak_megabytes: usage.ru_maxrss / per_megabyte,
        })
    }

    pub fn succeeded(self) -> Result<Self> {
        ensure!(self.code == Some(0), "a command failed:\n{}", self.stderr);
        Ok(self)
    }
}

impl fmt::Display for Measured {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{:.2} s ({:.1} CPU s), largest process {} MB",
            self.seconds, self.cpu_seconds, self.peak_megabytes
        )
    }
}
