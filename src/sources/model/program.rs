//! `--command`: a program as the model.

use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::process::Command;
use std::time::{Duration, Instant};

use tempfile::tempfile;

use super::environment::Environment;
use super::exchange::{Ending, Fault, MOST_BYTES, Prompt, Reply};
use crate::domain::Problem;
use crate::lab::Group;

const POLL: Duration = Duration::from_millis(20);
/// The shell's exit codes for a program that it cannot run, or cannot find.
const CANNOT_RUN: [i32; 2] = [126, 127];

/// It is the user's own program, so it runs in their folder with their environment.
pub struct Program {
    pub line: String,
    pub timeout: Duration,
    pub environment: Environment,
}

impl Program {
    /// The program's file name. Its folder, arguments and variables may be private.
    pub fn name(&self) -> String {
        let is_plain = |c: char| c.is_ascii_alphanumeric() || "-_./~=+".contains(c);
        let words = self.line.split_whitespace();
        let mut plain = words.take_while(|word| word.chars().all(is_plain));
        let program = plain.find(|word| !word.contains('='));
        match program.and_then(|path| path.rsplit('/').next()) {
            Some(name) => format!("command:{name}"),
            None => "command".to_owned(),
        }
    }

    pub fn send(&self, prompt: &Prompt) -> Result<Reply, Fault> {
        let fatal = |error| Fault::Fatal(Problem::new(format!("cannot run `--command`: {error}")));
        self.run(prompt).map_err(fatal)?
    }

    /// The streams are unnamed files, so nothing blocks on a program that reads no input, or that
    /// leaves a child holding its output open.
    fn run(&self, prompt: &Prompt) -> io::Result<Result<Reply, Fault>> {
        let failed = |message: &str| Ok(Err(Fault::Failed(message.to_owned())));
        let (mut input, output, errors) = (tempfile()?, tempfile()?, tempfile()?);
        input.write_all(prompt.to_string().as_bytes())?;
        input.rewind()?;
        let mut command = Command::new("/bin/sh");
        command.args(["-c", &self.line]).stdin(input);
        command
            .stdout(output.try_clone()?)
            .stderr(errors.try_clone()?);

        let mut group = Group::spawn(&mut command)?;
        let start = Instant::now();
        let status = loop {
            let status = group.leader.try_wait()?;
            // Agents log their whole work on stderr.
            if output.metadata()?.len() > MOST_BYTES || errors.metadata()?.len() > 16 * MOST_BYTES {
                return failed("the command printed too much");
            }
            match status {
                Some(status) => break status,
                None if start.elapsed() < self.timeout => std::thread::sleep(POLL),
                None => return failed("the command timed out (see `--request-timeout`)"),
            }
        };
        drop(group);

        if status.success() {
            return Ok(Ok(Reply::new(self.read(output)?, Ending::Finished)));
        }
        let said = self.read(errors)? + &self.read(output)?;
        let said = said[said.ceil_char_boundary(said.len().saturating_sub(600))..].trim();
        let message = format!("the command ended with {status}\n{said}");
        if !status.code().is_some_and(|code| CANNOT_RUN.contains(&code)) {
            return failed(&message);
        }
        let problem = Problem::new("cannot run `--command`").note(message);
        let help = "it runs through `sh -c`, in the current folder";
        Ok(Err(Fault::Fatal(problem.help(help))))
    }

    fn read(&self, mut file: File) -> io::Result<String> {
        let start = file.metadata()?.len().saturating_sub(MOST_BYTES);
        file.seek(io::SeekFrom::Start(start))?;
        let mut bytes = Vec::new();
        file.take(MOST_BYTES).read_to_end(&mut bytes)?;
        Ok(self.environment.redact(&String::from_utf8_lossy(&bytes)))
    }
}
