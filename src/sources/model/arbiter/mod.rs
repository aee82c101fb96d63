//! Asks a model which of two implementations is wrong, and does not tell it which is whose.

mod blinding;
mod reading;
#[cfg(test)]
mod tests;

use anyhow::Result;
use minijinja::{Value, context};

use self::blinding::{Marks, Neutraliser, Sides};
use self::reading::Expected;
use super::case::{self, Case, CasePrompt, fenced};
use super::context::{Context, Mode};
use super::exchange::shorten;
use super::pool::Question;
use super::prompt::{Screen, Templates};
use super::{Models, sendable};
use crate::domain::{Digest, Disagreement, Dispute, InputReach, Ruling};
use crate::items::{Function, Inventory};
use crate::layout::Rustfmt;
use crate::workspace::{Package, Workspace};

const TEMPLATES: [&str; 2] = ["arbiter-rules.md", "arbiter-task.md"];

impl Models {
    /// A case has no answer if the budget ran out, it was given up or its item is private, and an
    /// error if the reply cannot be read. The invariant of a ruling has not been checked.
    pub fn arbitrate(
        &mut self,
        workspace: &Workspace,
        package: &Package,
        inventory: &Inventory,
        cases: &[Case],
    ) -> Result<Vec<Option<Result<Ruling, String>>>> {
        let briefer = &Briefer {
            workspace,
            inventory,
            templates: &self.style.templates,
            context: Context::new(workspace, package, inventory),
            rustfmt: Rustfmt::new(workspace, package),
        };
        let key = |case: &Case| case.key("ruling", package, &self.style.dispute_digest());
        // A candidate cannot hold a digest of itself, so none of its text can pose as the ruling.
        let tag = |case: &Case| Digest::of(key(case)).as_str()[..8].to_owned();
        let sendable = sendable(workspace, cases, |it| it.item);
        let question = |&(_, case): &(usize, _)| {
            let &Case { item, author, .. } = case;
            Question {
                item: &item.id,
                model: self.pool.arbiter_for(author),
                key: key(case),
                prompt: move || briefer.brief(case, &tag(case)),
            }
        };
        let questions = Vec::from_iter(sendable.iter().map(question));
        let replies = self.pool.ask(questions)?;
        let mut rulings = vec![None; cases.len()];
        for ((position, case), reply) in sendable.into_iter().zip(replies) {
            let Some(reply) = reply else { continue };
            let expected = Expected {
                case,
                inventory,
                tag: &tag(case),
                arbiter: self.pool.name(self.pool.arbiter_for(case.author)),
            };
            let ruling = case::answer(&reply).and_then(|text| expected.read(text));
            let explain = |reason| format!("the ruling cannot be read: {reason}");
            rulings[position] = Some(ruling.map_err(explain));
        }
        Ok(rulings)
    }
}

/// Gathers what the prompts for one package need.
struct Briefer<'a> {
    workspace: &'a Workspace,
    inventory: &'a Inventory,
    templates: &'a Templates,
    context: Context<'a>,
    rustfmt: Rustfmt,
}

impl<'a> Briefer<'a> {
    fn brief(&self, case: &Case, tag: &str) -> CasePrompt<'a> {
        let Case { item, dispute, .. } = *case;
        let sides = Sides::of(case, self.inventory.edition);
        let functions = sides.order(&item.function, case.candidate);
        let [a, b] = blinding::alike(functions, &self.rustfmt).map(|it| fenced("rust", &it));
        let neutraliser = Neutraliser::new(self.inventory, functions);
        let witness = dispute.witness.as_ref();
        let written = [case.candidate.text(), witness.map_or("", |it| &it.code)];
        let redactor = self.workspace.redactor(&written);
        // The names of the parameters could differ, and the header would then be one side's.
        let stub = format!("fn {}(…) {{ /* A or B */ }}", item.ident);
        let function = fenced("rust", &self.context.framed(item, &stub));

        let variables = |most: usize| {
            let marks = Marks::default();
            let prose = |text: &str| {
                let neutral = neutraliser.prose(&redactor.message(text));
                shorten(&marks.renumber(&neutral), most)
            };
            let observed =
                |text: &str| shorten(&marks.renumber(&blinding::without_places(text)), most);
            let block = |text: &str| fenced("text", &observed(text));
            let claims = dispute.departures.iter().map(|departure| {
                let [rule, case, harm] = [&departure.rule, &departure.case, &departure.harm];
                context! { rule => prose(rule), case => prose(case), harm => prose(harm) }
            });
            let disagreement = |disagreement: &Disagreement| {
                let example = sides.arrange(redactor.counterexample(&disagreement.example));
                let example = example.map(observed);
                let effects = example.story.as_ref().map(|it| it.text(["A", "B"]));
                let has_outcomes = effects.is_none()
                    || !example.reference.is_empty()
                    || !example.candidate.is_empty();
                let outcome = |text: &str| has_outcomes.then(|| fenced("text", text));
                context! {
                    reach => reach(disagreement.reach),
                    input => fenced("text", &example.input),
                    effects => effects.map(|it| fenced("text", &it)),
                    a => outcome(&example.reference),
                    b => outcome(&example.candidate),
                }
            };
            let [reference, candidate] = sides.labels();
            let failed_witness = witness.map(|witness| {
                context! {
                    fails => reference,
                    passes => candidate,
                    code => fenced("rust", &shorten(&neutraliser.test(&witness.code), 2 * most)),
                    output => block(&neutraliser.prose(&redactor.output(&witness.failure))),
                }
            });
            let failed_test = dispute.failing_test.as_ref().map(|failure| {
                context! {
                    fails => candidate,
                    passes => reference,
                    code => "",
                    output => block(&neutraliser.prose(&redactor.output(failure))),
                }
            });
            let mut tests = [failed_witness, failed_test];
            if reference == "B" {
                tests.reverse();
            }
            // Another model's opinion is no evidence, but what the user said or a check showed is.
            let by_user = dispute.rulings.iter().filter(|it| it.arbiter.is_none());
            let invariants = dispute
                .rulings
                .iter()
                .filter_map(|it| it.invariant.as_ref());
            let invariants = invariants.map(|it| format!("`{}`: `{}`", it.on, it.predicate));
            let setbacks = dispute
                .setbacks
                .iter()
                .filter(|it| case::concerns_a_ruling(it));
            context! {
                tag => tag,
                item => &item.id.0,
                module => self.context.module(item),
                function => &function,
                a => &a,
                b => &b,
                claims => claims.collect::<Value>(),
                disagreements => dispute.disagreements.iter().map(disagreement).collect::<Value>(),
                tests => tests.into_iter().flatten().collect::<Value>(),
                remarks => by_user.map(|it| prose(&it.ground)).collect::<Value>(),
                invariants => invariants.collect::<Value>(),
                setbacks => setbacks.map(|it| block(&prose(it))).collect::<Value>(),
                may_be_impossible => may_be_impossible(dispute),
            }
        };
        // A test or a caller that repeats one of the bodies would show which is the crate's own.
        let screen = Screen::new(functions.map(Function::body), self.inventory.edition);
        let (texts, mut admits) = (functions.map(Function::text), |text: &str| {
            !screen.is_copy(text)
        });
        let surroundings = self.context.screened(item, &texts, Mode::Open, &mut admits);
        CasePrompt::new(self.templates, TEMPLATES, surroundings, variables)
    }
}

/// An author's claim, or one input that a caller could make, is not answered by an invariant.
fn may_be_impossible(dispute: &Dispute) -> bool {
    let mut disagreements = dispute.disagreements.iter();
    dispute.departures.is_empty()
        && disagreements.len() > 0
        && disagreements.all(|it| it.reach == InputReach::Forged)
}

fn reach(reach: InputReach) -> &'static str {
    match reach {
        InputReach::Tests => "tests",
        InputReach::Caller => "caller",
        InputReach::Forged => "forged",
    }
}
