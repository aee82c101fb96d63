//! What the tests must watch for one predicate, and what their journals then say of it.

use std::collections::BTreeSet;

use ra_ap_syntax::{AstNode, AstToken, ast};

use super::hook::{Hook, Parameter, View, Words};
use super::predicate::{Code, Predicate};
use super::writers::Writers;
use crate::domain::protocol::{Check, CheckEvent, Message, Role, Watched};
use crate::lab::{Ending, TestOutcome};
use crate::syntax;

/// Every error here completes "the invariant".
pub struct Claim<'a> {
    pub predicate: &'a Predicate,
    pub check: Check,
    /// The functions that must have been searched.
    writers: BTreeSet<usize>,
    events: BTreeSet<CheckEvent>,
}

impl<'a> Claim<'a> {
    pub fn new(
        number: usize,
        code: &Code,
        predicate: &'a Predicate,
        hooks: &[Hook],
    ) -> Result<Self, String> {
        let inventory = code.subject.inventory;
        let is_disputed = |hook: &Hook| {
            let end = syntax::bytes(hook.syntax.syntax().text_range()).end;
            let item = inventory.item(&predicate.item);
            item.is_some_and(|it| it.file == hook.file && it.range.end == end)
        };
        let disputed = hooks
            .iter()
            .position(is_disputed)
            .ok_or_else(|| unwatched(predicate))?;
        let analysis = Writers::new(code, predicate, hooks)?;
        let writers = analysis.public(hooks);
        if let Some(hook) = writers
            .iter()
            .map(|&it| &hooks[it])
            .find(|it| analysis.lends(it))
        {
            return Err(format!(
                "cannot be checked: `{}` may let its caller change what it reads",
                hook.label()
            ));
        }
        let passed = writers.iter().flat_map(|&it| &hooks[it].parameters);
        let passed: Words = passed.flat_map(|it| it.words.iter().cloned()).collect();
        let holds = |words: &Words| !words.is_disjoint(&analysis.holders);
        let mut watched = Vec::new();
        let in_reach = |(_, hook): &(usize, &Hook)| predicate.shipped.contains(hook.file);
        for (function, hook) in hooks.iter().enumerate().filter(in_reach) {
            let types = hook
                .parameters
                .iter()
                .map(|it| &it.words)
                .chain([&hook.result]);
            let holders: Vec<usize> = (0..)
                .zip(types)
                .filter(|it| holds(it.1))
                .map(|it| it.0)
                .collect();
            let changes = |it: &Parameter| holds(&it.words) && hook.words.contains("mut");
            // Only its constructors can vary an argument that has private fields.
            let makes_an_argument = (hook.owner.as_ref())
                .is_some_and(|owner| passed.contains(owner) && hook.result.contains(owner));
            let is_searched = hook.is_public()
                && (writers.contains(&function)
                    || makes_an_argument
                    || holds(&hook.result)
                    || hook.parameters.iter().any(changes));
            if is_searched || !holders.is_empty() || function == disputed {
                let lasts = hook
                    .parameters
                    .iter()
                    .map(|it| it.is_reference)
                    .chain([true]);
                watched.push(Watched {
                    function,
                    name: hook.label(),
                    parameters: hook.parameters.iter().map(Parameter::shown).collect(),
                    holders,
                    lasting: (0..).zip(lasts).filter(|it| it.1).map(|it| it.0).collect(),
                    role: if writers.contains(&function) {
                        Role::Searched
                    } else if is_searched {
                        Role::Sampled
                    } else {
                        Role::Observed
                    },
                });
            }
        }
        let tree = predicate.function.syntax(inventory.edition);
        let numbers = syntax::tokens(tree.syntax()).filter_map(ast::IntNumber::cast);
        let constants = numbers.filter_map(|it| u64::try_from(it.value().ok()?).ok());
        Ok(Self {
            predicate,
            check: Check {
                invariant: number,
                disputed,
                watched,
                holders: analysis.holders.iter().cloned().collect(),
                constants: BTreeSet::from_iter(constants).into_iter().collect(),
                seed: code.subject.seed,
            },
            writers,
            events: BTreeSet::new(),
        })
    }

    /// Takes in what one suite did. The journal is absent if the runtime gave it up.
    pub fn learn(&mut self, outcome: &TestOutcome, journal: Option<&str>) -> Result<(), String> {
        let mut is_whole = journal.is_some();
        for line in journal.unwrap_or_default().split_inclusive('\n') {
            match CheckEvent::decode(line) {
                Some(CheckEvent::Failed(why)) => return Err(why),
                Some(event) => self.events.extend([event]),
                None => is_whole = false,
            }
        }
        let suite = &outcome.suite;
        let why = match outcome.ending {
            Ending::Crashed => format!("suite `{suite}` crashes with it"),
            Ending::TimedOut => format!("suite `{suite}` times out with it"),
            Ending::Failed if outcome.failed.is_empty() => format!("suite `{suite}` fails with it"),
            _ if !is_whole => "the record of its check is incomplete".to_owned(),
            // A test that fails now and then was watched as far as it came.
            Ending::Failed | Ending::Passed => return Ok(()),
        };
        Err(format!("cannot be checked: {why}"))
    }

    /// Whether enough was checked, once no suite has refuted it.
    pub fn conclude(&self, hooks: &[Hook]) -> Result<(), String> {
        if hooks[self.check.disputed].view == View::Nothing {
            return Err(unwatched(self.predicate));
        }
        if !self.events.contains(&CheckEvent::Seen) {
            let name = self.predicate.type_name();
            return Err(format!(
                "cannot be checked: no test passes a `{name}` to a function, or gets one back"
            ));
        }
        let is_unsearched = |it: &&usize| !self.events.contains(&CheckEvent::Searched(**it));
        let Some(&writer) = self.writers.iter().find(is_unsearched) else {
            return Ok(());
        };
        let hook = &hooks[writer];
        let why = if hook.view == View::Nothing || self.events.contains(&CheckEvent::Called(writer))
        {
            "it cannot be called with other arguments"
        } else {
            "no test calls it"
        };
        Err(format!(
            "cannot be checked: `{}` may change what it reads, and {why}",
            hook.label()
        ))
    }
}

fn unwatched(predicate: &Predicate) -> String {
    format!(
        "cannot be checked: the calls of `{}` cannot be watched",
        predicate.item
    )
}
