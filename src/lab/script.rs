//! A shell command of the user's that needs no build.

use std::process::ExitStatus;
use std::time::Duration;

use anyhow::Result;
use camino::Utf8Path;

use super::sandbox::Work;
use super::{Lab, Session, tail};

pub struct Script<'a> {
    pub command: &'a str,
    /// The command has them as `"$@"`.
    pub args: &'a [String],
    pub env: (&'a str, &'a str),
    /// A file in an exchange folder. Without one, stdout goes to the log.
    pub stdout: Option<&'a Utf8Path>,
    pub limit: Duration,
}

pub struct ScriptOutcome {
    /// This is `None` when it ran out of time.
    pub status: Option<ExitStatus>,
    /// The end of what it printed.
    pub log: String,
}

impl Lab<'_> {
    /// Runs it in the sandbox, in a copy of the workspace that holds nothing of an earlier run.
    pub fn run_script(&self, script: &Script) -> Result<ScriptOutcome> {
        let session = Session::open(self)?;
        session.reset()?;
        let mut call = self.cargo.invocation(&self.scratch.root);
        if let Some(file) = script.stdout {
            call.args(["/bin/sh", "-c", r#"exec "$@" >"$0""#, file.as_str()]);
        }
        call.args(["/bin/sh", "-c", script.command, "sh"])
            .args(script.args)
            .set(script.env.0, script.env.1);
        self.events().detail("Running", call.pasteable());
        let finished = self.sandbox()?.run(&call, Work::Test, script.limit)?;
        if let Some(fault) = self.full_disk() {
            return Err(fault.problem(script.command, &finished.output).into());
        }
        Ok(ScriptOutcome {
            status: finished.status,
            log: tail(&finished.output),
        })
    }
}

impl ScriptOutcome {
    pub fn succeeded(&self) -> bool {
        self.status.is_some_and(|it| it.success())
    }

    /// How it ended, to follow "it".
    pub fn ending(&self) -> String {
        match self.status.map(|it| it.code()) {
            None => "ran out of time".to_owned(),
            Some(None) => "was killed by a signal".to_owned(),
            Some(Some(code)) => format!("exited with {code}"),
        }
    }
}
