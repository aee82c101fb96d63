//! Puts whole variants to their gate, unless an earlier run has.

use std::cell::OnceCell;

use anyhow::Result;

use super::judge::Judge;
use crate::domain::{Digest, Variant, Verdict};
use crate::gates::whole_variant::{Assembled, WholeVariant};
use crate::layout::Plan;

pub struct Assembly<'a> {
    judge: &'a Judge<'a>,
    gate: OnceCell<WholeVariant<'a>>,
}

impl<'a> Assembly<'a> {
    pub fn new(judge: &'a Judge<'a>) -> Self {
        let gate = OnceCell::new();
        Self { judge, gate }
    }

    pub fn assemble(&self, plan: &Plan, variant: Variant) -> Result<Assembled> {
        let (judge, edition) = (self.judge, self.judge.installed.inventory.edition);
        let mut contents: Vec<_> = (plan.bodies.iter())
            .filter(|(slot, _)| slot.variant == variant)
            .map(|(slot, body)| format!("{} {}", slot.item, body.function.fingerprint(edition)))
            .collect();
        if contents.is_empty() {
            return Ok(Assembled::default());
        }
        contents.push(format!("{variant} {:?}", judge.options.other_selections));
        judge.cache.get_or("assembly", &Digest::of(contents), || {
            let gate = self.gate()?;
            judge.timed("assembly", || gate.judge(plan, variant))
        })
    }

    pub fn builds_as_installed(&self, variant: Variant) -> Result<Verdict> {
        self.gate()?.builds_as_installed(variant)
    }

    fn gate(&self) -> Result<&WholeVariant<'a>> {
        let (judge, subject) = (self.judge, self.judge.subject()?);
        let selections = judge.options.other_selections.clone();
        Ok((self.gate).get_or_init(|| WholeVariant::new(subject, judge.installed, selections)))
    }
}
