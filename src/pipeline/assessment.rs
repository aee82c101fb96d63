//! A proposal on its way through the gates.

use crate::domain::decision::{Decision, Measurements, Policy, Sibling, Standing, decide};
use crate::domain::{Attempt, Author, Digest, Gate, Variant, Verdict};
use crate::gates::binary::MachineCode;
use crate::gates::{guard, recursion, shape, source};
use crate::items::{Candidate, Function, Inventory, Item};
use crate::layout::Body;
use crate::sources::Proposal;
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
        let read = || -> Verdict<Function> {
            let code = proposal
                .code
                .as_ref()
                .map_err(|why| Gate::Shape.reject(why))?;
            let function = &shape::judge(inventory, item, code)?;
            guard::judge(inventory, Candidate { item, function })?;
            source::judge(
                Candidate { item, function },
                edition,
                policy.least_distance(standing),
            )?;
            Ok(function.clone())
        };
        let function = read();
        let recurses = |function| recursion::is_new(Candidate { item, function }, edition);
        Self {
            item,
            source: proposal.author.source.clone(),
            author: proposal.author,
            code: proposal.code.unwrap_or_default(),
            measurements: Measurements {
                standing,
                static_fault: function.as_ref().err().cloned(),
                adds_recursion: function.as_ref().is_ok_and(recurses),
                ..Measurements::default()
            },
            function: function.ok(),
            machine_code: None,
            variant: None,
            policy,
            edition,
        }
    }

    pub fn decision(&self) -> Decision {
        decide(&self.measurements, &self.policy)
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

    /// Names the candidate among stored verdicts.
    pub fn key(&self) -> Digest {
        let fingerprint = self
            .function
            .as_ref()
            .map(|it| it.fingerprint(self.edition));
        Digest::of([
            self.item.id.0.as_str(),
            fingerprint.as_ref().map_or("", Digest::as_str),
        ])
    }

    /// Comments and formatting make no difference.
    pub fn is_same_as(&self, other: &Function) -> bool {
        (self.function.as_ref())
            .is_some_and(|own| own.fingerprint(self.edition) == other.fingerprint(self.edition))
    }

    pub fn differs_on_forged_state(&self) -> bool {
        (self.measurements.trial.as_ref()).is_some_and(|trial| {
            trial
                .disagreements
                .iter()
                .any(|it| it.reach == crate::domain::InputReach::Forged)
        })
    }

    /// What to file, if it is accepted.
    pub fn body(&self) -> Option<Body> {
        let Decision::Accepted(evidence) = self.decision() else {
            return None;
        };
        Some(Body {
            function: self.function.clone()?,
            author: self.author.clone(),
            evidence,
            reference: self.item.fingerprint.clone(),
            forged: self.differs_on_forged_state(),
            idle: None,
            standard: Default::default(),
            unrun: Vec::new(),
            features: Vec::new(),
        })
    }

    pub fn attempt(&self) -> Attempt {
        Attempt {
            code: self.code.clone(),
            rejection: self.decision().objection().cloned(),
        }
    }
}
