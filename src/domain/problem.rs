//! Errors that say what failed, where, and what to do next.

use std::fmt;

use camino::Utf8PathBuf;
use serde::Serialize;

/// The documented exit codes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    Done = 0,
    Error = 1,
    Usage = 2,
    CheckFailed = 100,
    ReferenceBroken = 101,
}

/// An error for the user. Return it through `anyhow`; `main` finds it again.
#[derive(Clone, Debug, Serialize)]
pub struct Problem {
    pub message: String,
    pub file: Option<Utf8PathBuf>,
    pub line: Option<usize>,
    pub notes: Vec<String>,
    pub help: Option<String>,
    #[serde(skip)]
    pub exit: Exit,
}

impl Problem {
    pub fn new(message: impl Into<String>) -> Self {
        Self {
            message: message.into(),
            file: None,
            line: None,
            notes: Vec::new(),
            help: None,
            exit: Exit::Error,
        }
    }

    pub fn in_file(mut self, file: impl Into<Utf8PathBuf>) -> Self {
        self.file = Some(file.into());
        self
    }

    pub fn at(mut self, file: impl Into<Utf8PathBuf>, line: usize) -> Self {
        self.line = Some(line);
        self.in_file(file)
    }

    pub fn note(mut self, note: impl Into<String>) -> Self {
        self.notes.push(note.into());
        self
    }

    pub fn help(mut self, help: impl Into<String>) -> Self {
        self.help = Some(help.into());
        self
    }

    pub fn exit(mut self, exit: Exit) -> Self {
        self.exit = exit;
        self
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Problem {}
