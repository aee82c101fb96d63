//! Running a child process, with bounds on its time and its output.

use std::collections::{BTreeMap, VecDeque};
use std::ffi::{OsStr, OsString};
use std::io::{self, PipeReader, Read};
use std::path::PathBuf;
use std::process::{Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use itertools::Itertools;
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::retry_on_intr;
use serde::{Deserialize, Serialize};

use super::reaper::Group;

/// This much is kept of the start of a stream, and again of its end.
const KEPT_TEXT: usize = 1 << 20;
const KEPT_JSON: usize = 128 << 20;
const SHOWN_LINES: usize = 40;
const SHOWN_WIDTH: usize = 500;
/// A process has this long between SIGTERM and SIGKILL.
const GRACE: Duration = Duration::from_millis(500);

/// A command, as data.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Invocation {
    /// The program comes first, and then its arguments.
    pub words: Vec<String>,
    pub dir: PathBuf,
    /// These are set on top of the lab's environment.
    pub env: BTreeMap<String, String>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Stdout {
    WithStderr,
    Apart,
}

pub struct Finished {
    /// This is `None` when it ran out of time.
    pub status: Option<ExitStatus>,
    /// This is empty unless it was kept apart.
    pub stdout: String,
    pub output: String,
    pub duration: Duration,
    pub limit: Duration,
}

impl Invocation {
    pub fn args(&mut self, args: impl IntoIterator<Item = impl ToString>) -> &mut Self {
        self.words
            .extend(args.into_iter().map(|arg| arg.to_string()));
        self
    }

    pub fn set(&mut self, name: impl ToString, value: impl ToString) -> &mut Self {
        self.env.insert(name.to_string(), value.to_string());
        self
    }

    pub fn command(&self, environment: &BTreeMap<OsString, OsString>) -> Command {
        let mut command = Command::new(&self.words[0]);
        command.args(&self.words[1..]).current_dir(&self.dir);
        command.env_clear().envs(environment).envs(&self.env);
        command
    }

    /// Spells the command for a shell.
    pub fn pasteable(&self) -> String {
        let words = self.words.iter().map(quote).join(" ");
        format!("cd {} && {words}", quote(&self.dir))
    }
}

impl Finished {
    pub fn succeeded(&self) -> bool {
        self.status.is_some_and(|status| status.success())
    }
}

pub fn run(mut command: Command, stdout: Stdout, timeout: Duration) -> Result<Finished> {
    let (reader, writer) = io::pipe()?;
    let mut streams = vec![Stream::new(reader, KEPT_TEXT)];
    command
        .stdin(Stdio::null())
        .stderr(writer.try_clone()?)
        .stdout(writer);
    if stdout == Stdout::Apart {
        let (reader, writer) = io::pipe()?;
        streams.push(Stream::new(reader, KEPT_JSON));
        command.stdout(writer);
    }
    let program = command.get_program().to_owned();
    let mut group =
        Group::spawn(&mut command).with_context(|| format!("could not run {program:?}"))?;
    // It holds the writing ends, which would keep the streams open.
    drop(command);

    let start = Instant::now();
    let status = follow(&mut group, &mut streams, timeout)?;
    let duration = start.elapsed();
    if status.is_none() {
        group.terminate();
        follow(&mut group, &mut streams, GRACE)?;
    }
    drop(group);
    // A process that left the group may hold a stream open, and even go on writing.
    let end = Instant::now();
    while end.elapsed() < GRACE && read_some(&mut streams, 0)? {}

    let mut texts = streams.into_iter().map(Stream::into_text);
    Ok(Finished {
        status,
        output: texts.next().unwrap_or_default(),
        stdout: texts.next().unwrap_or_default(),
        duration,
        limit: timeout,
    })
}

/// The end of some output, short enough for a message.
pub fn tail(output: &str) -> String {
    let lines: Vec<_> = output.trim_end().lines().collect();
    let shown = lines[lines.len().saturating_sub(SHOWN_LINES)..].iter();
    shown
        .map(|line| String::from_iter(line.chars().take(SHOWN_WIDTH)))
        .join("\n")
}

/// Spells `word` as one word for a shell.
pub fn quote(word: impl AsRef<OsStr>) -> String {
    let word = word.as_ref().to_string_lossy();
    // Shlex would also quote `=` and `,`, and with them nearly every flag of cargo's.
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "-_=/.,:+@".contains(c);
    if !word.is_empty() && word.chars().all(is_plain) {
        return word.into_owned();
    }
    let quoted = shlex::Quoter::new().allow_nul(true).quote(&word);
    quoted.expect("only a NUL can be refused").into_owned()
}

/// Reads the streams until the group's leader exits or the time is up.
fn follow(group: &mut Group, streams: &mut [Stream], time: Duration) -> Result<Option<ExitStatus>> {
    let start = Instant::now();
    loop {
        let status = group.leader.try_wait()?;
        if status.is_some() || start.elapsed() >= time {
            return Ok(status);
        }
        let is_exiting = streams.iter().all(|stream| stream.closed);
        read_some(streams, if is_exiting { 1 } else { 50 })?;
    }
}

/// Waits for output, and tells whether there was any.
fn read_some(streams: &mut [Stream], milliseconds: u64) -> io::Result<bool> {
    let open = streams.iter_mut().filter(|it| !it.closed).collect_vec();
    let mut polled = open
        .iter()
        .map(|it| PollFd::new(&it.pipe, PollFlags::IN))
        .collect_vec();
    let timeout =
        Timespec::try_from(Duration::from_millis(milliseconds)).map_err(io::Error::other)?;
    let count = retry_on_intr(|| poll(&mut polled, Some(&timeout)))?;
    let ready = polled
        .iter()
        .map(|it| !it.revents().is_empty())
        .collect_vec();
    for (stream, _) in open
        .into_iter()
        .zip(ready)
        .filter(|(_, is_ready)| *is_ready)
    {
        stream.read()?;
    }
    Ok(count != 0)
}

struct Stream {
    pipe: PipeReader,
    closed: bool,
    kept: usize,
    head: Vec<u8>,
    tail: VecDeque<u8>,
    dropped: usize,
}

impl Stream {
    fn new(pipe: PipeReader, kept: usize) -> Self {
        Self {
            pipe,
            closed: false,
            kept,
            head: Vec::new(),
            tail: VecDeque::new(),
            dropped: 0,
        }
    }

    fn read(&mut self) -> io::Result<()> {
        let mut buffer = [0; 1 << 16];
        let length = self.pipe.read(&mut buffer)?;
        self.closed = length == 0;
        let (head, tail) = buffer[..length].split_at(length.min(self.kept - self.head.len()));
        self.head.extend_from_slice(head);
        self.tail.extend(tail);
        let excess = self.tail.len().saturating_sub(self.kept);
        self.tail.drain(..excess);
        self.dropped += excess;
        Ok(())
    }

    fn into_text(mut self) -> String {
        if self.dropped > 0 {
            self.head
                .extend(format!("\n[{} bytes left out]\n", self.dropped).bytes());
        }
        self.head.extend_from_slice(self.tail.make_contiguous());
        String::from_utf8_lossy(&self.head).into_owned()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shell(script: &str) -> Finished {
        let mut command = Command::new("/bin/sh");
        command.args(["-c", script]);
        run(command, Stdout::WithStderr, Duration::from_secs(600)).unwrap()
    }

    #[test]
    fn long_output_keeps_its_start_and_its_end() {
        let output = shell("echo first; head -c 5000000 /dev/zero; echo last >&2").output;
        assert!(output.starts_with("first\n") && output.ends_with("last\n"));
        assert!(output.len() < 2 * KEPT_TEXT + 100);
    }

    #[test]
    fn a_child_that_holds_the_output_open_is_not_waited_for() {
        let finished = shell("(sleep 60; echo late) & echo early");
        assert!(finished.succeeded());
        assert_eq!(finished.output, "early\n");
    }
}
