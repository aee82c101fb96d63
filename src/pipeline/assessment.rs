//! A proposal on its way through the gates.

use crate::domain::decision::{Decision, Measurements, Policy, Sibling, Standing, decide};
use crate::domain::{
    Attempt, Author, Branch, Departure, Digest, Driven, Evidence, Gate, InputReach, Invariant,
    Rejection, Trial, Variant,
};
use crate::gates::binary::MachineCode;
use crate::gates::{guard, recursion, shape, source};
use crate::items::bypassed::{self, Bypassed};
use crate::items::{Candidate, Function, Inventory, Item};
use crate::layout::Body;
use crate::probe;
use crate::sources::Proposal;
use crate::store::{Id, Kept};
use crate::workspace::Edition;

#[derive(Clone, Debug)]
pub struct Assessment<'a> {
    pub item: &'a Item,
    pub author: Author,
    /// The source as the user named it.
    pub source: String,
    /// The text as it was proposed, which is empty when the answer held no function.
    pub code: String,
    pub function: Option<Function>,
    /// The reference's helpers that it does not use.
    pub bypassed: Bypassed,
    pub departures: Vec<Departure>,
    /// The comparison skips the forged inputs that break one of these.
    pub invariants: Vec<Invariant>,
    /// Its first trial had not met all the stored inputs, so it needs one that has met these.
    pub owed_inputs: Vec<Digest>,
    pub measurements: Measurements,
    pub machine_code: Option<MachineCode>,
    /// The variant in which it is filed.
    pub variant: Option<Variant>,
    policy: Policy,
    edition: Edition,
}

impl<'a> Assessment<'a> {
    /// Takes `proposal` through the gates that compile nothing.
    pub fn begin(
        inventory: &Inventory,
        proposal: Proposal<'a>,
        standing: Standing,
        policy: Policy,
    ) -> Self {
        let (item, edition) = (proposal.item, inventory.edition);
        let code = proposal
            .code
            .as_ref()
            .map_err(|why| Gate::Shape.reject(why));
        let function = code.and_then(|code| shape::judge(inventory, item, code));
        let verdict = function
            .as_ref()
            .map_err(Clone::clone)
            .and_then(|function| {
                guard::judge(inventory, Candidate { item, function })?;
                source::judge(
                    Candidate { item, function },
                    edition,
                    policy.least_distance(standing),
                )
            });
        let recurses = |function| recursion::is_new(Candidate { item, function }, edition);
        let bypasses = |function| bypassed::of(inventory, Candidate { item, function });
        let conduct = |function| guard::conduct(inventory, Candidate { item, function });
        let conduct = function.as_ref().map(conduct).unwrap_or_default();
        let copied = function.as_ref().ok().and_then(|function| {
            let most_kept = policy.most_kept(standing);
            source::copy::judge(item.function.text(), function.text(), edition, most_kept).err()
        });
        Self {
            item,
            source: proposal.author.source.clone(),
            author: proposal.author,
            code: proposal.code.unwrap_or_default(),
            measurements: Measurements {
                standing,
                static_fault: verdict.err(),
                recent_fault: conduct.hazard.or(copied),
                changed_effects: conduct.changed_effects,
                adds_recursion: function.as_ref().is_ok_and(recurses),
                ..Measurements::default()
            },
            bypassed: function.as_ref().map(bypasses).unwrap_or_default(),
            function: function.ok(),
            departures: proposal.departures,
            invariants: Vec::new(),
            owed_inputs: Vec::new(),
            machine_code: None,
            variant: None,
            policy,
            edition,
        }
    }

    pub fn decision(&self) -> Decision {
        decide(&self.measurements, &self.policy)
    }

    /// Has the stages that depend on the drivers measure it again.
    pub fn forget_runs(&mut self) {
        (self.measurements.trial, self.measurements.binary) = (None, None);
    }

    pub fn candidate(&self) -> Option<Candidate<'_>> {
        let (item, function) = (self.item, self.function.as_ref()?);
        Some(Candidate { item, function })
    }

    /// Measures it against another implementation of its item, which `variant` holds.
    pub fn sibling(
        &self,
        variant: Variant,
        function: &Function,
        code: Option<&MachineCode>,
    ) -> Sibling {
        let distance = |own| source::distance(own, function, self.edition);
        Sibling {
            variant,
            source_distance: self.function.as_ref().map_or(0.0, distance),
            has_same_machine_code: (self.machine_code.as_ref().zip(code))
                .is_some_and(|(own, other)| own.candidate.is_identical(&other.candidate)),
        }
    }

    pub fn fits_beside(&self, siblings: &[Sibling]) -> bool {
        let measurements = Measurements {
            siblings: siblings.to_vec(),
            ..self.measurements.clone()
        };
        decide(&measurements, &self.policy).is_accepted()
    }

    /// A proposal that does not parse has only its text to go by.
    pub fn fingerprint(&self) -> Digest {
        let parsed = self
            .function
            .as_ref()
            .map(|it| it.fingerprint(self.edition));
        parsed.unwrap_or_else(|| Digest::of([&self.code]))
    }

    /// The candidate as the store keeps it.
    pub fn kept(&self, variants: &[Variant]) -> Kept {
        Kept {
            item: self.item.id.clone(),
            reference: self.item.fingerprint.clone(),
            bypassed: self.bypassed.clone(),
            fingerprint: self.fingerprint(),
            variants: variants.to_vec(),
            code: self.code.replace("\r\n", "\n"),
            author: self.author.clone(),
        }
    }

    /// Comments and formatting make no difference.
    pub fn is_same_as(&self, other: &Function) -> bool {
        self.fingerprint() == other.fingerprint(self.edition)
    }

    pub fn differs_on_forged_state(&self) -> bool {
        (self.measurements.trial.as_ref()).is_some_and(|trial| {
            trial
                .disagreements
                .iter()
                .any(|it| it.reach == InputReach::Forged)
        })
    }

    /// What to file, if it is accepted.
    pub fn body(&self) -> Option<Body> {
        let Decision::Accepted(evidence, standard) = self.decision() else {
            return None;
        };
        let compared = (self.measurements.trial.iter()).filter(|it| it.uncompared.is_none());
        Some(Body {
            function: self.function.clone()?,
            author: self.author.clone(),
            evidence,
            reference: self.item.fingerprint.clone(),
            bypassed: self.bypassed.clone(),
            changed_helpers: Vec::new(),
            forged: self.differs_on_forged_state(),
            idle: None,
            standard,
            unrun: compared.flat_map(Trial::unrun).map(String::from).collect(),
            features: Vec::new(),
        })
    }

    /// Whether it would wait on evidence even if it passed every other gate.
    pub fn lacks_evidence(&self) -> bool {
        let trial = self.measurements.trial.as_ref();
        trial.is_some_and(|it| it.rejection.is_none() && it.disagreements.is_empty())
            && self.measurements.first_static_fault().is_none()
            && self.measurements.shortfall().is_some()
            && (self.policy.least_evidence(self.measurements.standing) == Evidence::Compared
                || trial.is_some_and(|it| it.drivers == Some(Driven::Reach)))
    }

    /// What speaks against it, for the user. Each branch that never ran has its id for `resolve`.
    pub fn objection(&self) -> Option<Rejection> {
        self.objection_with(|branch, text| {
            let id = Id::of_branch(self.item, &self.fingerprint(), branch);
            let side = if matches!(branch, Branch::Body(_)) {
                "its own"
            } else {
                "the reference's"
            };
            Some(format!("branch {id}, {side}: {text}"))
        })
    }

    /// What its author is told, which quotes nothing of the reference.
    pub fn attempt(&self) -> Attempt {
        let own = |branch, text: &str| matches!(branch, Branch::Body(_)).then(|| text.to_owned());
        Attempt {
            code: self.code.clone(),
            rejection: self.objection_with(own),
        }
    }

    fn objection_with(
        &self,
        describe: impl Fn(Branch, &str) -> Option<String>,
    ) -> Option<Rejection> {
        let decision = self.decision();
        let objection = decision.objection()?.clone();
        let is_compared =
            (self.measurements.trial.as_ref()).is_some_and(|it| it.uncompared.is_none());
        let Some(function) = self
            .function
            .as_ref()
            .filter(|_| decision.is_waiting() && is_compared)
        else {
            return Some(objection);
        };
        let [reference, own] =
            [&self.item.function, function].map(|it| probe::branches(it, self.edition));
        let lines = self.measurements.unrun().filter_map(|branch| match branch {
            Branch::Reference(index) => describe(branch, &reference.get(index)?.to_string()),
            Branch::Body(index) => describe(branch, &own.get(index)?.to_string()),
        });
        Some(lines.fold(objection, |objection, line| objection.with_line(&line)))
    }
}
