//! Takes private values out of text that came from running or compiling the user's code.

use std::collections::HashMap;
use std::sync::{LazyLock, Mutex, PoisonError};

use itertools::Itertools;
use regex::{Captures, Regex};

use super::knowledge::{Public, WORD};
use super::values::Values;
use crate::domain::{Counterexample, Gate, Rejection};
use crate::workspace::Workspace;

/// In the detail of a rejection, what follows this is an arbiter's prose.
pub const GROUND: &str = "\nground: ";

/// A list of small numbers or characters, a character, a string or a word. A list or a string may
/// be cut short.
static VALUE: LazyLock<Regex> = LazyLock::new(|| {
    let list = format!(r"[\[{{(]\s*(?P<list>(?:(?:{ELEMENT}),\s*){{3,}}(?:(?:{ELEMENT}))?)");
    let string = r#""(?P<string>(?:[^"\\\n]|\\.)*)(?P<end>"|\\?$)"#;
    let pattern = format!(r#"(?m){list}|'\\?"'|{string}|(?P<word>{})"#, WORD.as_str());
    Regex::new(&pattern).expect("the pattern is valid")
});
const ELEMENT: &str =
    r"(?:0x[0-9a-fA-F]{1,2}|[0-9]{1,5}|[0-9a-fA-F]{2}|[a-f])(?-u:\b)|'(?:[^'\\]|\\[^']*|\\')'";
static ELEMENTS: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(ELEMENT).expect("the pattern is valid"));

/// It gives equal values equal marks, so that a counterexample still shows what differs.
pub struct Redactor<'a> {
    workspace: &'a Workspace,
    written: Public,
    marks: Mutex<HashMap<String, usize>>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Output,
    Prose,
}

impl<'a> Redactor<'a> {
    pub(super) fn new(workspace: &'a Workspace, written: &[&str]) -> Self {
        let mut redactor = Self {
            workspace,
            written: Public::default(),
            marks: Mutex::default(),
        };
        written.iter().for_each(|code| redactor.written.add(code));
        redactor
    }

    /// For whatever running code printed. Only what public text explains is kept.
    pub fn output(&self, text: &str) -> String {
        self.redact(text, Kind::Output)
    }

    /// For a compiler's message or a model's prose, whose ordinary words are kept too.
    pub fn message(&self, text: &str) -> String {
        // The compiler quotes source lines, which may be those of an ignored file.
        let is_quotation = |line: &&str| {
            let gutter = line.split_once('|').map(|(gutter, _)| gutter.trim());
            gutter.is_some_and(|it| it.parse::<usize>().is_ok())
        };
        let runs = text.split_inclusive('\n').chunk_by(is_quotation);
        let redact = |(is_quotation, lines): (bool, itertools::Group<_, _, _>)| {
            let kind = if is_quotation {
                Kind::Output
            } else {
                Kind::Prose
            };
            self.redact(&String::from_iter(lines), kind)
        };
        runs.into_iter().map(redact).collect()
    }

    pub fn counterexample(&self, example: &Counterexample) -> Counterexample {
        example.map(|text| self.output(text))
    }

    pub fn rejection(&self, rejection: &Rejection) -> Rejection {
        let Rejection { gate, detail, .. } = rejection;
        let runs_nothing = [
            Gate::Shape,
            Gate::Guard,
            Gate::Source,
            Gate::Compile,
            Gate::Binary,
        ];
        let detail = match detail.rsplit_once(GROUND) {
            _ if runs_nothing.contains(gate) => self.message(detail),
            Some((example, ground)) => self.output(example) + GROUND + &self.message(ground),
            None => self.output(detail),
        };
        Rejection {
            reason: self.message(&rejection.reason),
            detail,
            ..rejection.clone()
        }
    }

    fn redact(&self, text: &str, kind: Kind) -> String {
        let values = Values {
            knowledge: self.workspace.knowledge(),
            written: &self.written,
        };
        let replace = |found: &Captures| {
            let whole = &found[0];
            if let Some(list) = found.name("list") {
                let opening = &whole[..whole.len() - list.len()];
                // A list in hexadecimal need not have a letter.
                let [likely, as_hex] = [10, 16].map(|radix| elements(list.as_str(), radix));
                if !values.allows_list(&likely) || values.spells_secret(&as_hex) {
                    return opening.to_owned() + &self.mark(list.as_str());
                }
                let word = |it: &Captures| self.word(&it[0], values.allows_word(&it[0]));
                WORD.replace_all(whole, word).into_owned()
            } else if let Some(string) = found.name("string") {
                if values.allows_string(string.as_str()) {
                    return whole.to_owned();
                }
                format!("\"{}{}", self.mark(string.as_str()), &found["end"])
            } else if let Some(word) = found.name("word") {
                let (before, after) = (&text[..word.start()], &text[word.end()..]);
                let is_allowed = match kind {
                    Kind::Output if is_in_phrase(before, whole, after, &values) => false,
                    Kind::Output if !is_structure(before, after) => values.allows_word(whole),
                    _ => values.allows_name(whole),
                };
                self.word(whole, is_allowed)
            } else {
                whole.to_owned()
            }
        };
        VALUE.replace_all(text, replace).into_owned()
    }

    fn word(&self, word: &str, is_allowed: bool) -> String {
        if is_allowed {
            word.to_owned()
        } else {
            self.mark(word)
        }
    }

    fn mark(&self, value: &str) -> String {
        let mut marks = self.marks.lock().unwrap_or_else(PoisonError::into_inner);
        let next = marks.len() + 1;
        format!(
            "<withheld {}>",
            marks.entry(value.to_owned()).or_insert(next)
        )
    }
}

/// Whether the word is the name of a type or of a field in `Debug` output.
fn is_structure(before: &str, after: &str) -> bool {
    let in_name = |c: char| c.is_alphabetic() || c == '_';
    let (before, after) = (
        before.trim_end_matches(in_name),
        after.trim_start_matches(in_name),
    );
    let starts_field = before.ends_with("{ ") || before.ends_with(", ");
    after.starts_with(" {") || after.starts_with('(') || (starts_field && after.starts_with(": "))
}

/// Whether the word is the middle one of three that follow each other only in a private text. Two
/// may well do so by chance.
fn is_in_phrase(before: &str, word: &str, after: &str, values: &Values) -> bool {
    let is_gap = |c: char| matches!(c, ' ' | '-' | '_' | '.' | '/' | ':' | '@' | '=');
    let is_outside = |c: char| !c.is_alphanumeric();
    let previous = before
        .strip_suffix(is_gap)
        .and_then(|it| it.rsplit(is_outside).next());
    let next = after
        .strip_prefix(is_gap)
        .and_then(|it| it.split(is_outside).next());
    previous.zip(next).is_some_and(|(previous, next)| {
        let pairs = [format!("{previous} {word}"), format!("{word} {next}")];
        word.parse::<u8>().is_err() && pairs.iter().all(|it| values.has_secret_phrase(it))
    })
}

/// The radix is 16 if any element shows that it is.
fn elements(list: &str, radix: u32) -> Vec<u32> {
    let all = Vec::from_iter(ELEMENTS.find_iter(list).map(|it| it.as_str()));
    let is_hex = |it: &&str| !it.starts_with('\'') && it.contains(char::is_alphabetic);
    let radix = if all.iter().any(is_hex) { 16 } else { radix };
    let value = |element: &&str| match element.strip_prefix('\'') {
        Some(character) => character.chars().next().map(u32::from),
        None => u32::from_str_radix(element.trim_start_matches("0x"), radix).ok(),
    };
    all.iter().filter_map(value).collect()
}
