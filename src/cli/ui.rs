//! Terminal output in cargo's style: status on stderr, results on stdout.

use std::fmt::Display;
use std::io::{IsTerminal, Write};
use std::sync::{LazyLock, OnceLock};
use std::time::Duration;

use anstyle::{AnsiColor, Style};
use indicatif::{MultiProgress, ProgressBar, ProgressStyle};

use crate::domain::wording::printable;
use crate::domain::{Event, Observer, Problem, Progress};

const GREEN: Style = AnsiColor::Green.on_default().bold();
const YELLOW: Style = AnsiColor::Yellow.on_default().bold();
const RED: Style = AnsiColor::Red.on_default().bold();
const CYAN: Style = AnsiColor::Cyan.on_default().bold();

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Verbosity {
    Quiet,
    Normal,
    Verbose,
}

static VERBOSITY: OnceLock<Verbosity> = OnceLock::new();
static BARS: LazyLock<MultiProgress> = LazyLock::new(MultiProgress::new);

pub fn set_verbosity(verbosity: Verbosity) {
    VERBOSITY.get_or_init(|| verbosity);
}

pub fn status(verb: &str, message: impl Display) {
    let message = printable(message);
    emit(
        Verbosity::Normal,
        &format!("{GREEN}{verb:>12}{GREEN:#} {message}"),
    );
}

/// A status line that only `-v` shows.
pub fn detail(verb: &str, message: impl Display) {
    let message = printable(message);
    emit(
        Verbosity::Verbose,
        &format!("{CYAN}{verb:>12}{CYAN:#} {message}"),
    );
}

pub fn note(message: impl Display) {
    let message = printable(message);
    emit(Verbosity::Normal, &format!("{CYAN}note{CYAN:#}: {message}"));
}

pub fn warn(message: impl Display) {
    warning(&Problem::new(message.to_string()));
}

pub fn warning(problem: &Problem) {
    emit(Verbosity::Normal, &describe("warning", YELLOW, problem));
}

pub fn error(problem: &Problem) {
    emit(Verbosity::Quiet, &describe("error", RED, problem));
}

/// Writes a result to stdout as it is. Pass untrusted parts through [`printable`] first.
pub fn print(text: impl Display) -> std::io::Result<()> {
    match BARS.suspend(|| write!(anstream::stdout().lock(), "{text}")) {
        // A reader that has seen enough changes neither our work nor our exit code.
        Err(error) if error.kind() == std::io::ErrorKind::BrokenPipe => Ok(()),
        result => result,
    }
}

/// Reads one line from the user.
pub fn ask(question: &str) -> std::io::Result<String> {
    write!(anstream::stderr(), "{CYAN}{question}{CYAN:#}: ")?;
    let mut answer = String::new();
    std::io::stdin().read_line(&mut answer)?;
    Ok(answer.trim().to_owned())
}

/// A progress bar with its stage and the time left, shown only on a terminal.
struct Bar(ProgressBar);

impl Bar {
    fn new(stage: &str, steps: usize) -> Self {
        if !shows(Verbosity::Normal) || !std::io::stderr().is_terminal() {
            return Self(ProgressBar::hidden());
        }
        let template = "{prefix:>12.cyan.bold} [{bar:25}] {pos}/{len}, {eta} left {wide_msg}";
        let style = ProgressStyle::with_template(template).expect("the template is valid");
        let bar = ProgressBar::new(steps as u64)
            .with_style(style.progress_chars("=> "))
            .with_prefix(stage.to_owned());
        let bar = BARS.add(bar);
        bar.enable_steady_tick(Duration::from_millis(250));
        Self(bar)
    }
}

impl Drop for Bar {
    fn drop(&mut self) {
        self.0.finish_and_clear();
        BARS.remove(&self.0);
    }
}

fn describe(level: &str, style: Style, problem: &Problem) -> String {
    let mut text = format!("{style}{level}{style:#}: {}", printable(&problem.message));
    if let Some(file) = &problem.file {
        let line = problem
            .line
            .map(|line| format!(":{line}"))
            .unwrap_or_default();
        text += &format!("\n  {CYAN}-->{CYAN:#} {}{line}", printable(file));
    }
    let notes = problem.notes.iter().map(|note| ("note", note));
    for (label, body) in notes.chain(problem.help.iter().map(|help| ("help", help))) {
        let body = printable(body.trim_end()).replace('\n', "\n        ");
        text += &format!("\n  {CYAN}{label}{CYAN:#}: {body}");
    }
    text
}

fn shows(level: Verbosity) -> bool {
    level <= VERBOSITY.get().copied().unwrap_or(Verbosity::Normal)
}

fn emit(level: Verbosity, line: &str) {
    if shows(level) {
        // With stderr closed there is nobody left to tell.
        let _ = BARS.suspend(|| writeln!(anstream::stderr(), "{line}"));
    }
}

#[derive(Debug)]
pub struct Console;

impl Observer for Console {
    fn observe(&self, event: Event) {
        match event {
            Event::Status(verb, message) => status(verb, message),
            Event::Detail(verb, message) => detail(verb, message),
            Event::Note(message) => note(message),
            Event::Warning(problem) => warning(problem),
            Event::Caution(problem) => {
                emit(Verbosity::Quiet, &describe("warning", YELLOW, problem))
            }
        }
    }

    fn begin(&self, stage: &str, steps: usize) -> Box<dyn Progress> {
        Box::new(Bar::new(stage, steps))
    }
}

impl Progress for Bar {
    fn working_on(&self, what: &str) {
        self.0.set_message(printable(what));
    }

    fn step(&self) {
        self.0.inc(1);
    }
}
