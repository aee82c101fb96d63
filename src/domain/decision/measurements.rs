//! What the gates and the rulings have established about one candidate.

use std::collections::BTreeSet;

use crate::domain::{
    Branch, Disagreement, Evidence, InputReach, Rejection, Ruling, Standard, Trial, Uncompared,
    Variant, Verdict,
};

/// A stage that has not run is `None`.
#[derive(Clone, Debug, Default)]
pub struct Measurements {
    pub standing: Standing,
    /// What `shape`, `guard` or `source` has against it.
    pub static_fault: Option<Rejection>,
    /// What they have against it by the rules that release 0.1.0 lacked.
    pub recent_fault: Option<Rejection>,
    /// How it departs from the reference's effectful calls, by their text.
    pub changed_effects: Option<String>,
    pub adds_recursion: bool,
    /// The first rule that its author says the reference breaks.
    pub departure: Option<String>,
    /// Nothing may be built, so the lock must stand in for the stages.
    pub rests_on_record: bool,
    pub compile: Option<Verdict>,
    pub trial: Option<Trial>,
    pub binary: Option<Verdict>,
    /// The item's bodies in other variants.
    pub siblings: Vec<Sibling>,
    /// What the test of its whole variant has against it.
    pub variant_fault: Option<Rejection>,
    pub is_in_dispute: bool,
    /// The disagreements that earlier runs found, and that nothing has answered.
    pub remembered: Vec<Disagreement>,
    /// The code has changed in a way that may have ended those.
    pub may_be_fixed: bool,
    /// The rulings on its own dispute, the latest last.
    pub rulings: Vec<Ruling>,
    /// The branches that the user says cannot run.
    pub unreachable: BTreeSet<Branch>,
    pub reference_is_blamed: bool,
}

/// What a candidate has behind it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Standing {
    /// It is new, or the user changed it.
    #[default]
    New,
    /// It is a body whose reference has changed.
    Stale,
    /// It is a body, and neither it nor its reference has changed.
    Filed(Record),
}

/// What the lock says of a body.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Record {
    pub evidence: Evidence,
    pub standard: Standard,
    pub differs_on_forged_state: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct Sibling {
    pub variant: Variant,
    pub source_distance: f64,
    pub has_same_machine_code: bool,
}

impl Measurements {
    /// The standard that it is held to.
    pub fn standard(&self) -> Standard {
        match self.standing {
            Standing::Filed(record) => record.standard,
            Standing::New | Standing::Stale => Standard::Second,
        }
    }

    /// The first objection of the static gates, by the rules that it is held to.
    pub fn first_static_fault(&self) -> Option<&Rejection> {
        let recent = (self.recent_fault.iter()).filter(|_| self.standard() == Standard::Second);
        (self.static_fault.iter().chain(recent)).min_by_key(|it| it.gate)
    }

    /// An earlier release's body is not held to the `cost` gate.
    pub fn cost_fault(&self) -> Option<&Rejection> {
        let fault = self.trial.as_ref()?.cost_fault.as_ref();
        fault.filter(|_| self.standard() == Standard::Second)
    }

    /// The branches that never ran, and that nobody has ruled on.
    pub fn unrun(&self) -> impl Iterator<Item = Branch> {
        let all = self.trial.iter().flat_map(Trial::unrun);
        all.filter(|branch| !self.unreachable.contains(branch))
    }

    /// A search that misses a known difference does not end it. Only a change to the code does.
    pub fn disagreements(&self) -> impl Iterator<Item = &Disagreement> {
        let is_compared = self
            .trial
            .as_ref()
            .is_some_and(|it| it.uncompared.is_none() && it.inputs > 0);
        let remembered = self
            .remembered
            .iter()
            .filter(move |_| !(self.may_be_fixed && is_compared));
        self.trial
            .iter()
            .flat_map(|it| &it.disagreements)
            .chain(remembered)
    }

    /// Adds to the trial what stored inputs showed, where its own search has nothing as telling. More
    /// classes beside those would only outrun the rulings on them.
    pub fn heed_stored_inputs(&mut self) {
        let Some(mut trial) = self.trial.take() else {
            return;
        };
        let is_forged = |it: &Disagreement| it.reach == InputReach::Forged;
        let standing = (trial.disagreements.iter()).filter(|it| !self.is_ruled_out(it));
        let best = standing.map(is_forged).min();
        for found in &trial.replay.disagreements {
            if best.is_none_or(|best| best && !is_forged(found))
                && trial.disagreements.iter().all(|it| it.class != found.class)
            {
                trial.disagreements.push(found.clone());
            }
        }
        trial.disagreements.sort_by_key(|it| it.reach);
        self.trial = Some(trial);
    }

    /// Only the user's word rules an input out. An arbiter's must come with an invariant, and the
    /// comparison then skips the input.
    pub fn is_ruled_out(&self, disagreement: &Disagreement) -> bool {
        self.rulings
            .iter()
            .any(|it| it.is_users_exclusion() && it.covers.contains(&disagreement.class))
    }

    /// The comparison lists only a few classes of disagreement, and no ruling can cover the others.
    pub fn has_unlisted_differences(&self) -> bool {
        let trial = self
            .trial
            .as_ref()
            .filter(|_| self.standard() == Standard::Second);
        trial.is_some_and(|it| it.uncompared == Some(Uncompared::MoreDifferences))
    }

    /// Why it is not `compared` by today's standard.
    pub fn shortfall(&self) -> Option<String> {
        let trial = self.trial.as_ref()?;
        if let Some(why) = &trial.uncompared {
            return Some(why.to_string());
        }
        if let Some(fault) = self.recent_fault.as_ref().or(trial.cost_fault.as_ref()) {
            return Some(fault.reason.clone());
        }
        if !trial.disagreements.iter().all(|it| self.is_ruled_out(it)) {
            return Some(super::FORGED.to_owned());
        }
        match self.unrun().count() {
            0 => None,
            1 => Some("1 branch never ran".to_owned()),
            count => Some(format!("{count} branches never ran")),
        }
    }
}
