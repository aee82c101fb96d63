//! A dispute as it is put to a model, for a ruling or for a proof.

use minijinja::Value;

use super::context::Surroundings;
use super::exchange::{Ending, Fit, Prompt, Reply};
use super::prompt::Templates;
use super::reply;
use crate::domain::{Author, Digest, Dispute, Problem};
use crate::items::{Function, Item};
use crate::workspace::Package;

/// So many bytes of each piece of evidence are shown: where there is room, and where there is not.
const EVIDENCE_BYTES: [usize; 2] = [4000, 500];

/// One candidate, and all that is known of how it differs from its reference.
#[derive(Clone, Copy)]
pub struct Case<'a> {
    pub item: &'a Item,
    pub candidate: &'a Function,
    pub author: &'a Author,
    pub dispute: &'a Dispute,
}

/// All that a prompt about one case may hold.
pub struct CasePrompt<'a> {
    templates: &'a Templates,
    /// These name the templates of the rules and of the task.
    names: [&'static str; 2],
    /// The fullest set comes first, and there is always one.
    variables: Vec<Value>,
    surroundings: Surroundings,
}

impl Case<'_> {
    /// Names a request of this `kind`. The wording of inputs, outcomes and setbacks can vary from
    /// run to run, so they count only by their classes and their number.
    pub(super) fn key(&self, kind: &str, package: &Package, style: &Digest) -> Vec<String> {
        let Self { item, dispute, .. } = self;
        let mut classes =
            Vec::from_iter(dispute.disagreements.iter().map(|it| (&it.class, it.reach)));
        classes.sort();
        let rulings = dispute.rulings.iter();
        let rulings = rulings.map(|it| (&it.arbiter, it.conclusion, &it.covers, &it.invariant));
        let evidence = serde_json::json!([
            classes,
            dispute.departures,
            dispute.failing_test.is_some(),
            dispute.witness.as_ref().map(|it| &it.code),
            Vec::from_iter(rulings),
            dispute.setbacks.len(),
        ]);
        vec![
            kind.to_owned(),
            style.to_string(),
            package.name.clone(),
            item.id.to_string(),
            item.fingerprint.to_string(),
            self.candidate.fingerprint(package.edition).to_string(),
            evidence.to_string(),
        ]
    }
}

impl<'a> CasePrompt<'a> {
    /// `variables` gets the most bytes that one piece of evidence may take.
    pub fn new(
        templates: &'a Templates,
        names: [&'static str; 2],
        surroundings: Surroundings,
        variables: impl FnMut(usize) -> Value,
    ) -> Self {
        Self::in_sizes(
            templates,
            names,
            surroundings,
            EVIDENCE_BYTES.map(variables),
        )
    }

    /// The first set of `variables` that leaves room for context is used, or else the last.
    pub fn in_sizes<const N: usize>(
        templates: &'a Templates,
        names: [&'static str; 2],
        surroundings: Surroundings,
        variables: [Value; N],
    ) -> Self {
        Self {
            templates,
            names,
            variables: variables.into(),
            surroundings,
        }
    }

    fn bare(&self, variables: &Value) -> Result<Prompt, Problem> {
        let [rules, task] = self
            .names
            .map(|name| self.templates.render(name, variables));
        Ok(Prompt {
            rules: rules?,
            task: task?,
            ..Prompt::default()
        })
    }
}

impl Fit for CasePrompt<'_> {
    /// It shortens the evidence and leaves out context, and never cuts an implementation.
    fn fit(&self, limit: usize) -> Result<Prompt, Problem> {
        let full = self.bare(&self.variables[0])?;
        let mut prompt = full.clone();
        for terser in &self.variables[1..] {
            if prompt.tokens() > limit - limit / 4 {
                prompt = self.bare(terser)?;
            }
        }
        prompt.is_shrunk = prompt != full;
        let room = limit.saturating_sub(prompt.tokens() + 1);
        prompt.context = self.surroundings.markdown(room);
        prompt.is_shrunk |= prompt.context != self.surroundings.markdown(usize::MAX);
        Ok(prompt)
    }
}

/// Tells a setback of the arbiter's from one of a proof, whose words would show which side is which.
pub fn concerns_a_ruling(setback: &str) -> bool {
    let mut words = setback
        .lines()
        .next()
        .unwrap_or_default()
        .split([' ', ':', ',']);
    words.any(|word| matches!(word, "ruling" | "invariant"))
}

/// Makes a block that nothing in `text` can close.
pub fn fenced(language: &str, text: &str) -> String {
    let longest = text.split(|it| it != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest.max(2) + 1);
    format!("{fence}{language}\n{}\n{fence}", text.trim_end())
}

/// Returns what follows the model's reasoning, if the reply is whole and within the size limit.
pub fn answer(reply: &Reply) -> Result<&str, String> {
    let text = reply::answer(&reply.text);
    match reply.ending {
        Ending::Refused => Err("the model refused to answer".to_owned()),
        Ending::CutOff => {
            Err("the reply was cut off: write less, or raise `--max-reply-tokens`".to_owned())
        }
        Ending::Finished if text.len() > reply::MOST_BYTES => Err(format!(
            "the reply is longer than {} KiB",
            reply::MOST_BYTES >> 10
        )),
        Ending::Finished => Ok(text),
    }
}
