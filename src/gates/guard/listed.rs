//! One thing that a candidate must keep, and how a prompt or a rejection names it.

use std::ops::Range;

use super::conditional::Conditional;

#[derive(PartialEq, Eq)]
pub enum Obligation {
    /// It holds its condition.
    Assertion(Vec<String>),
    /// A log macro, or a macro of the package that logs, asserts or holds a `cfg`.
    Log(String),
    /// A metric or fail point macro, or `cfg!`, with its first argument.
    Call(String, String),
    /// A metric that is reached by name.
    Metric(String),
    /// No build of ours may compile the code, so it has to stay as it is.
    Conditional(Conditional),
}

pub struct Listed {
    pub obligation: Obligation,
    /// Where it stands in the function's text.
    pub place: Range<usize>,
    /// The words of a macro's arguments.
    pub arguments: Vec<String>,
}

pub struct Quote {
    /// The obligation as the reference writes it.
    pub text: String,
    /// This leaves out what a candidate may spell in its own way, and any conditional code.
    pub outline: String,
}

impl Listed {
    pub fn new(obligation: Obligation, place: Range<usize>) -> Self {
        Self {
            obligation,
            place,
            arguments: Vec::new(),
        }
    }

    pub fn is_same(&self, other: &Self) -> bool {
        self.obligation == other.obligation && self.arguments == other.arguments
    }

    pub fn is_assertion(&self) -> bool {
        matches!(self.obligation, Obligation::Assertion(_))
    }

    pub fn quote(&self, function: &str) -> Quote {
        let text = function.get(self.place.clone()).unwrap_or_default();
        let written = text.split('!').next().unwrap_or_default();
        let outline = match &self.obligation {
            Obligation::Assertion(_) | Obligation::Log(_) => format!("{written}!(…)"),
            Obligation::Call(_, first) => format!("{written}!({first}, …)"),
            Obligation::Metric(_) => text.to_owned(),
            Obligation::Conditional(it) => format!("#[cfg{}] …", it.predicate),
        };
        Quote {
            text: text.to_owned(),
            outline,
        }
    }
}
