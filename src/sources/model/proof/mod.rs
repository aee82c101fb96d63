//! Asks a model for a test that shows the reference's bug, and for the least fix.

pub(super) mod api;
pub(super) mod reading;
#[cfg(test)]
mod tests;

use anyhow::Result;
use itertools::Itertools;
use minijinja::{Value, context};

use super::case::{self, Case, CasePrompt, fenced};
use super::context::Context;
use super::exchange::shorten;
use super::pool::Question;
use super::prompt::Templates;
use super::{Models, sendable};
use crate::domain::{Disagreement, InputReach};
use crate::items::Inventory;
use crate::workspace::{FeatureSelection, Package, Workspace};

const TEMPLATES: [&str; 2] = ["proof-rules.md", "proof-task.md"];
/// The older setbacks are about code that the model has given up.
const MOST_SETBACKS: usize = 2;

/// Untrusted text, which `gates::witness` has yet to judge.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Proof {
    pub test: String,
    pub fix: Option<String>,
}

impl Models {
    /// A case has no answer if the budget ran out, it was given up or its item is private, and an
    /// error if the reply holds no test.
    pub fn prove(
        &mut self,
        workspace: &Workspace,
        package: &Package,
        inventory: &Inventory,
        cases: &[Case],
    ) -> Result<Vec<Option<Result<Proof, String>>>> {
        let briefer = &Briefer {
            workspace,
            package,
            inventory,
            templates: &self.style.templates,
            context: Context::new(workspace, package, inventory),
        };
        let sendable = sendable(workspace, cases, |it| it.item);
        let question = |&(_, case): &(usize, _)| {
            let &Case { item, author, .. } = case;
            Question {
                item: &item.id,
                model: self.pool.prover_for(author),
                key: case.key("proof", package, &self.style.dispute_digest()),
                prompt: move || briefer.brief(case),
            }
        };
        let questions = sendable.iter().map(question).collect_vec();
        let replies = self.pool.ask(questions)?;
        let mut proofs = vec![None; cases.len()];
        for ((position, case), reply) in sendable.into_iter().zip(replies) {
            let root = &package.roots[inventory.files[&case.item.file].root];
            let read = |text: &str| reading::read(text, case.item, root, inventory.edition);
            proofs[position] = reply.map(|reply| case::answer(&reply).and_then(read));
        }
        Ok(proofs)
    }
}

/// Gathers what the prompts for one package need.
struct Briefer<'a> {
    workspace: &'a Workspace,
    package: &'a Package,
    inventory: &'a Inventory,
    templates: &'a Templates,
    context: Context<'a>,
}

impl<'a> Briefer<'a> {
    fn brief(&self, case: &Case) -> CasePrompt<'a> {
        let Case { item, dispute, .. } = *case;
        let witness = dispute.witness.as_ref().map(|it| it.code.as_str());
        let written = [case.candidate.text(), witness.unwrap_or_default()];
        let redactor = self.workspace.redactor(&written);
        let surroundings = self.context.around(item, &[case.candidate.text()]);
        let known = surroundings.markdown(usize::MAX);
        let api = api::Api::around(&self.context.outline, item);
        let example = api.example().filter(|test| !known.contains(test));
        let dependencies = api::dependencies(self.workspace, self.package);
        let mut features = self.package.active_features(&FeatureSelection::default());
        features.remove("default");

        let variables = |most: usize| {
            let prose = |text: &str| shorten(&redactor.message(text), most);
            let code = |text: &str| Some(fenced("rust", text)).filter(|_| !text.is_empty());
            let departures = dispute.departures.iter().map(|departure| {
                let [rule, case, harm] = [&departure.rule, &departure.case, &departure.harm];
                context! { rule => prose(rule), case => prose(case), harm => prose(harm) }
            });
            let disagreement = |disagreement: &Disagreement| {
                let mut example = redactor.counterexample(&disagreement.example);
                example.input = shorten(&example.input, most);
                context! {
                    is_forged => disagreement.reach == InputReach::Forged,
                    example => fenced("text", &example.to_string()),
                }
            };
            let failing_test = dispute.failing_test.as_ref();
            let failing_test = failing_test.map(|it| shorten(&redactor.output(it), most));
            let ruling = dispute.rulings.last().map(|ruling| {
                let harm = ruling.harm.as_deref().unwrap_or_default();
                prose(format!("It is that {}. {} {harm}", ruling.conclusion, ruling.ground).trim())
            });
            let setbacks = dispute
                .setbacks
                .iter()
                .filter(|it| !case::concerns_a_ruling(it));
            let setbacks = setbacks.collect_vec().into_iter().tail(MOST_SETBACKS);
            context! {
                item => &item.id.0,
                name => &item.ident,
                module => self.context.module(item),
                no_std => self.inventory.no_std,
                dependencies => dependencies.clone(),
                features => features.iter().cloned().collect::<Value>(),
                ways_in => code(&api.ways_in(most)),
                types => code(&api.definitions(&known, most)),
                api => code(&api.signatures(most)),
                example => example.as_ref().and_then(|it| code(&shorten(it, most / 2))),
                reference => code(&self.context.framed(item, item.function.text())),
                candidate => code(&case.candidate.unindented()),
                departures => departures.collect::<Value>(),
                disagreements => dispute.disagreements.iter().take(3).map(disagreement).collect::<Value>(),
                failing_test => failing_test.map(|it| fenced("text", &it)),
                ruling => ruling,
                witness => witness.and_then(code),
                setbacks => setbacks.map(|it| fenced("text", &shorten(&redactor.message(it), 2 * most))).collect::<Value>(),
            }
        };
        CasePrompt::new(self.templates, TEMPLATES, surroundings, variables)
    }
}
