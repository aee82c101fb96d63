//! How much of a package its variants replace, and how much of it is protected.

mod protection;
mod remedy;

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use serde::Serialize;

pub use self::protection::{Cluster, EXPOSED_SHOWN, Protection, protection};
pub use self::remedy::Remedy;
use crate::domain::{Evidence, Origin, Slot, Standard, Variant, wording};
use crate::gates::source;
use crate::items::{Inventory, Item};
use crate::layout::{Body, Plan};

/// Stands in the place of a package's name in a sum over packages.
pub const TOTAL: &str = "total";

/// One entry of the JSON's `variants[]`. Every share is from 0 to 1.
#[derive(Clone, Debug, Serialize)]
pub struct VariantShare {
    pub package: String,
    pub name: Variant,
    pub share: f64,
    pub weighted_share: f64,
    pub items: usize,
    pub lines: usize,
    pub code_lines: usize,
    pub by_origin: BTreeMap<Origin, f64>,
    pub by_evidence: BTreeMap<Evidence, f64>,
    /// The part of the share that an earlier release accepted, and that has not met today's standard.
    pub earlier_standard: f64,
}

/// Stale and idle bodies count for nothing, nor do origins outside a non-empty `origins`.
pub fn shares(
    package: &str,
    inventory: &Inventory,
    plan: &Plan,
    origins: &[Origin],
) -> Vec<VariantShare> {
    let share_of = |variant: &Variant| {
        let replaced: Vec<_> = (inventory.items.iter())
            .filter_map(|item| Some((item, counted(plan, item, *variant, origins)?)))
            .collect();
        let mut share = VariantShare::empty(package, *variant, inventory.code_lines);
        let (mut by_origin, mut by_evidence) = (BTreeMap::new(), BTreeMap::new());
        let mut weighted_lines = 0.0;
        for (item, body) in &replaced {
            let distance = source::distance(&item.function, &body.function, inventory.edition);
            weighted_lines += item.code_lines as f64 * distance;
            share.lines += item.code_lines;
            if body.standard == Standard::First {
                share.earlier_standard += item.code_lines as f64;
            }
            *by_origin.entry(body.author.origin).or_insert(0.0) += item.code_lines as f64;
            *by_evidence.entry(body.evidence).or_insert(0.0) += item.code_lines as f64;
        }
        share.items = replaced.len();
        share.divided(weighted_lines, by_origin, by_evidence)
    };
    plan.variants.iter().map(share_of).collect()
}

/// One entry for each variant, over all the packages of `shares`, whose code lines are
/// `code_lines`.
pub fn totals(shares: &[VariantShare], code_lines: usize) -> Vec<VariantShare> {
    let total_of = |variant: Variant| {
        let mut total = VariantShare::empty(TOTAL, variant, code_lines);
        let (mut by_origin, mut by_evidence) = (BTreeMap::new(), BTreeMap::new());
        let mut weighted_lines = 0.0;
        for part in shares.iter().filter(|share| share.name == variant) {
            let size = part.code_lines as f64;
            total.items += part.items;
            total.lines += part.lines;
            total.earlier_standard += part.earlier_standard * size;
            weighted_lines += part.weighted_share * size;
            for (origin, share) in &part.by_origin {
                *by_origin.entry(*origin).or_insert(0.0) += share * size;
            }
            for (evidence, share) in &part.by_evidence {
                *by_evidence.entry(*evidence).or_insert(0.0) += share * size;
            }
        }
        total.divided(weighted_lines, by_origin, by_evidence)
    };
    let variants = BTreeSet::from_iter(shares.iter().map(|share| share.name));
    variants.into_iter().map(total_of).collect()
}

/// The body of `item` in `variant`, if it counts for a share.
pub fn counted<'a>(
    plan: &'a Plan,
    item: &Item,
    variant: Variant,
    origins: &[Origin],
) -> Option<&'a Body> {
    let slot = Slot::new(&item.id, variant);
    plan.bodies.get(&slot).filter(|body| {
        body.is_current(item)
            && body.idle.is_none()
            && item.skip.is_none()
            && (origins.is_empty() || origins.contains(&body.author.origin))
    })
}

/// `lines` of `code_lines`, and 0 of none.
pub fn fraction(lines: f64, code_lines: usize) -> f64 {
    // An empty sum is -0.0, which would be printed with its sign.
    lines.abs() / code_lines.max(1) as f64
}

/// Rounded down, so that no figure reads as more than it is.
pub fn percent(share: f64) -> String {
    format!("{:.1}%", (share * 1000.0 + 1e-9).floor() / 10.0)
}

impl VariantShare {
    fn empty(package: &str, name: Variant, code_lines: usize) -> Self {
        Self {
            package: package.to_owned(),
            name,
            share: 0.0,
            weighted_share: 0.0,
            items: 0,
            lines: 0,
            code_lines,
            by_origin: BTreeMap::new(),
            by_evidence: BTreeMap::new(),
            earlier_standard: 0.0,
        }
    }

    /// Turns counts of lines into shares.
    fn divided(
        self,
        weighted_lines: f64,
        mut by_origin: BTreeMap<Origin, f64>,
        mut by_evidence: BTreeMap<Evidence, f64>,
    ) -> Self {
        for lines in by_origin.values_mut().chain(by_evidence.values_mut()) {
            *lines = fraction(*lines, self.code_lines);
        }
        Self {
            share: fraction(self.lines as f64, self.code_lines),
            weighted_share: fraction(weighted_lines, self.code_lines),
            earlier_standard: fraction(self.earlier_standard, self.code_lines),
            by_origin,
            by_evidence,
            ..self
        }
    }
}

/// `blind 12.0%, rules 3.5%`.
pub fn breakdown(shares: &BTreeMap<impl fmt::Display, f64>) -> String {
    let parts = shares
        .iter()
        .map(|(name, share)| format!("{name} {}", percent(*share)));
    if shares.is_empty() {
        "none".to_owned()
    } else {
        parts.collect::<Vec<_>>().join(", ")
    }
}

/// The lines that the summary, `check` and `report` print for one variant, without a last newline.
impl fmt::Display for VariantShare {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{} {}: share {} ({} weighted by distance), {} of {} in {}\n  by origin: {}\n  by evidence: {}",
            self.package,
            self.name,
            percent(self.share),
            percent(self.weighted_share),
            self.lines,
            wording::count(self.code_lines, "code line"),
            wording::count(self.items, "item"),
            breakdown(&self.by_origin),
            breakdown(&self.by_evidence),
        )?;
        if self.earlier_standard > 0.0 {
            write!(
                f,
                "\n  under an earlier standard: {}",
                percent(self.earlier_standard)
            )?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests;
