//! Keeps hidden bodies out of a blind prompt, whatever text would carry them in.

use std::collections::HashSet;

use itertools::Itertools;

use crate::syntax;
use crate::workspace::Edition;

/// Shorter runs of equal tokens are the language's idioms, and no quotation.
const RUN: usize = 6;

/// Admits texts until together they quote half of some hidden body.
pub struct Screen<'a> {
    edition: Edition,
    hidden: Vec<Hidden<'a>>,
}

struct Hidden<'a> {
    tokens: Vec<&'a str>,
    /// For each token, whether an admitted text quotes it.
    shown: Vec<bool>,
}

impl<'a> Screen<'a> {
    /// With no bodies, it admits everything.
    pub fn new(bodies: impl IntoIterator<Item = &'a str>, edition: Edition) -> Self {
        let hide = |body: &'a str| {
            let inside = body.strip_prefix('{').and_then(|it| it.strip_suffix('}'));
            let tokens = tokens(inside.unwrap_or(body), edition);
            let shown = vec![false; tokens.len()];
            (!tokens.is_empty()).then_some(Hidden { tokens, shown })
        };
        Self {
            edition,
            hidden: bodies.into_iter().filter_map(hide).collect(),
        }
    }

    pub fn admits(&mut self, text: &str) -> bool {
        let mut shown = self.quoted(text);
        for (marks, hidden) in shown.iter_mut().zip(&self.hidden) {
            let pairs = marks.iter_mut().zip(&hidden.shown);
            pairs.for_each(|(new, old)| *new |= old);
        }
        let admitted = shown.iter().all(|marks| share(marks) <= 0.5);
        if admitted {
            (self.hidden.iter_mut().zip(shown)).for_each(|(hidden, marks)| hidden.shown = marks);
        }
        admitted
    }

    /// `text` without the lines that quote a hidden body, or nothing if that is not enough.
    pub fn censor(&mut self, text: &str) -> String {
        if self.admits(text) {
            return text.to_owned();
        }
        let quotes = |line| self.quoted(line).iter().flatten().any(|&quoted| quoted);
        let censored = |line| if quotes(line) { "…" } else { line };
        let rest = text.lines().map(censored).join("\n");
        if self.admits(&rest) {
            rest
        } else {
            "…".to_owned()
        }
    }

    /// Whether a model's own code is all but a hidden body. Anything less tells it nothing that it
    /// did not write itself.
    pub fn is_copy(&self, code: &str) -> bool {
        self.quoted(code).iter().any(|marks| share(marks) > 0.8)
    }

    /// For each hidden body, which of its tokens `text` quotes.
    fn quoted(&self, text: &str) -> Vec<Vec<bool>> {
        if self.hidden.is_empty() {
            return Vec::new();
        }
        // Code hides in comments and strings too, so the text is also read without their marks.
        let bare = text.replace("//", " ").replace("/*", " ").replace('"', " ");
        let readings = [tokens(text, self.edition), tokens(&bare, self.edition)];
        let quoted = |hidden: &Hidden| {
            let run = RUN.min(hidden.tokens.len());
            let runs: HashSet<_> = readings.iter().flat_map(|it| it.windows(run)).collect();
            let mut marks = vec![false; hidden.tokens.len()];
            for (start, window) in hidden.tokens.windows(run).enumerate() {
                if runs.contains(window) {
                    marks[start..start + run].fill(true);
                }
            }
            marks
        };
        self.hidden.iter().map(quoted).collect()
    }
}

fn tokens(text: &str, edition: Edition) -> Vec<&str> {
    syntax::lex(text, edition)
        .map(|(_, range)| &text[range])
        .collect()
}

fn share(marks: &[bool]) -> f64 {
    marks.iter().filter(|&&marked| marked).count() as f64 / marks.len() as f64
}
