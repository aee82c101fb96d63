//! What a prompt tells of the other variants, and of the attempts that failed.

use minijinja::{Value, context};

use super::Detail;
use super::screen::Screen;
use crate::domain::Gate;
use crate::items::Function;
use crate::sources::model::Request;
use crate::sources::model::context::Mode;
use crate::sources::model::exchange::shorten;
use crate::sources::model::outline::Outline;
use crate::syntax::{self, text::dedent};
use crate::workspace::{Edition, GROUND, Redactor};

/// How many of the latest attempts are shown with their code.
const WITH_CODE: usize = 2;

pub struct Past {
    /// The other variants' functions that may be shown.
    taken: Vec<String>,
    taken_count: usize,
    attempts: Vec<Failure>,
}

struct Failure {
    gate: Gate,
    reason: String,
    detail: String,
    code: Option<String>,
    /// It is the body that is to be ported, which the prompt shows anyway.
    is_ported: bool,
    constructs: Vec<&'static str>,
}

impl Past {
    pub fn of(request: &Request, mode: Mode, screen: &mut Screen, outline: &Outline) -> Self {
        let (blind, edition) = (mode == Mode::Blind, outline.inventory.edition);
        // The screen must still know another variant's body after its redaction.
        let taken = request.taken.iter().map(Function::text);
        let written = Vec::from_iter(request.history.iter().map(|it| &*it.code).chain(taken));
        let redactor: Redactor = outline.workspace.redactor(&written);
        let ported = request.port.as_ref().map(|port| port.body.text());
        let mut attempts = Vec::new();
        // The latest is screened first, as it matters most.
        for attempt in request.history.iter().rev() {
            // An attempt that no gate rejected was left out for resembling another variant's body.
            let unplaced = || Gate::Source.reject("it is too much like another variant's");
            let rejection = redactor.rejection(&attempt.rejection.clone().unwrap_or_else(unplaced));
            let is_ported = ported == Some(&attempt.code);
            // What `source` rejects is a hidden body in disguise.
            let betrays =
                blind && (rejection.gate == Gate::Source || screen.is_copy(&attempt.code));
            attempts.push(Failure {
                gate: rejection.gate,
                reason: screen.censor(&shorten(&rejection.reason, 400)),
                detail: screen.censor(&shorten_detail(rejection.detail.trim_end(), 4000)),
                code: (!betrays && !is_ported).then(|| shorten(&dedent(&attempt.code), 20_000)),
                is_ported,
                constructs: constructs(&attempt.code, edition),
            });
        }
        attempts.reverse();
        let shown = request.taken.iter().filter(|_| !blind);
        Self {
            taken: shown.map(|function| dedent(function.text())).collect(),
            taken_count: request.taken.len(),
            attempts,
        }
    }

    pub(super) fn variables(&self, detail: Detail) -> Value {
        let (taken, attempts, with_code, detail_bytes) = match detail {
            Detail::Full => (&self.taken[..], usize::MAX, WITH_CODE, usize::MAX),
            Detail::Terse => (&[][..], 2, 1, 1000),
            Detail::Least => (&[][..], 1, 0, 400),
        };
        let count = self.attempts.len();
        let attempt = |(index, failure): (usize, &Failure)| {
            context! {
                number => index + 1,
                gate => failure.gate.to_string(),
                reason => &failure.reason,
                detail => shorten_detail(&failure.detail, detail_bytes),
                code => failure.code.clone().filter(|_| count - index <= with_code),
                is_ported => failure.is_ported,
                constructs => failure.constructs.clone(),
            }
        };
        let older = count.saturating_sub(attempts);
        let latest = self.attempts.iter().enumerate().skip(older);
        context! {
            taken => taken.to_vec(),
            taken_unseen => self.taken_count - taken.len(),
            attempts => latest.map(attempt).collect::<Value>(),
            last_gate => self.attempts.last().map(|failure| failure.gate.to_string()),
        }
    }
}

/// The arbiter's ground comes last, and a long counterexample must not push it out.
fn shorten_detail(detail: &str, most: usize) -> String {
    match detail.rsplit_once(GROUND) {
        Some((example, ground)) if detail.len() > most => {
            let ground = shorten(ground, most / 2);
            shorten(example, most.saturating_sub(ground.len())) + GROUND + &ground
        }
        _ => shorten(detail, most),
    }
}

/// A model remembers nothing, so code that is not shown again is described.
fn constructs(code: &str, edition: Edition) -> Vec<&'static str> {
    const KINDS: [(&str, &[&str]); 6] = [
        ("a `for` loop", &["for"]),
        ("a `while` loop", &["while", "loop"]),
        (
            "iterators",
            &["iter", "iter_mut", "into_iter", "values", "keys"],
        ),
        ("`if`", &["if"]),
        ("`match`", &["match"]),
        ("early returns", &["return", "?"]),
    ];
    let tokens: Vec<_> = syntax::lex(code, edition)
        .map(|(_, range)| &code[range])
        .collect();
    let is_used = |words: &[&str]| words.iter().any(|word| tokens.contains(word));
    let used = KINDS.iter().filter(|(_, words)| is_used(words));
    used.map(|(name, _)| *name).collect()
}
