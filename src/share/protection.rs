//! The share of which no one implementation runs on more replicas than may fail.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::fmt;
use std::iter::once;

use serde::Serialize;

use super::{Remedy, TOTAL, counted, fraction, percent};
use crate::domain::{ItemId, Origin, Problem, Variant, wording};
use crate::gates::source::Normalised;
use crate::items::{Inventory, Item};
use crate::layout::Plan;

pub const EXPOSED_SHOWN: usize = 5;

#[derive(Clone, Debug, Serialize)]
pub struct Protection {
    pub package: String,
    pub replicas: usize,
    pub faults: usize,
    pub share: f64,
    pub weighted_share: f64,
    /// The build of each replica: `None` is the reference.
    pub assignment: Vec<Option<Variant>>,
    /// Largest first, with their code lines.
    pub exposed: Vec<(ItemId, usize)>,
    /// Says so when the builds are too few for the replicas.
    pub shortage: Option<String>,
}

/// `--replicas` and `--faults`.
#[derive(Clone, Copy, Debug, Default)]
pub struct Cluster {
    pub replicas: Option<usize>,
    pub faults: Option<usize>,
}

pub fn protection(
    package: &str,
    inventory: &Inventory,
    plan: &Plan,
    origins: &[Origin],
    cluster: Cluster,
) -> Protection {
    let builds: Vec<_> = once(None)
        .chain(plan.variants.iter().copied().map(Some))
        .collect();
    let replicas = cluster.replicas.unwrap_or(builds.len());
    let faults = cluster.faults.unwrap_or(1);
    let assignment: Vec<_> = builds.iter().copied().cycle().take(replicas).collect();
    let (mut lines, mut weighted_lines, mut exposed) = (0, 0.0, Vec::new());
    for item in &inventory.items {
        match separation(inventory, item, plan, origins, &assignment, faults) {
            Some(distance) => {
                lines += item.code_lines;
                weighted_lines += item.code_lines as f64 * distance;
            }
            None => exposed.push((item.id.clone(), item.code_lines)),
        }
    }
    exposed.sort_by_key(|(_, lines)| Reverse(*lines));
    Protection {
        package: package.to_owned(),
        replicas,
        faults,
        share: fraction(lines as f64, inventory.code_lines),
        weighted_share: fraction(weighted_lines, inventory.code_lines),
        assignment,
        exposed,
        shortage: cluster.shortage(plan.variants.len()),
    }
}

impl Cluster {
    /// With so many beside the reference, no build runs on more replicas than may fail.
    pub fn variants_needed(self) -> Option<usize> {
        let builds = self.replicas?.div_ceil(self.faults.unwrap_or(1).max(1));
        Some(builds.saturating_sub(1))
    }

    /// Returns how many are needed, if that is more.
    pub(super) fn lacks_variants(self, variants: usize) -> Option<usize> {
        self.variants_needed().filter(|needed| *needed > variants)
    }

    /// What to tell a run that makes too few variants.
    pub fn warning(self, variants: usize) -> Option<Problem> {
        let remedy = Remedy::MoreVariants(self.lacks_variants(variants)?);
        let problem = Problem::new("no line will be protected in this cluster");
        Some(problem.note(self.shortage(variants)?).help(remedy.help()))
    }

    fn shortage(self, variants: usize) -> Option<String> {
        Some(format!(
            "too few builds: {} with {} need the reference and {}, not {variants}",
            wording::count(self.replicas?, "replica"),
            wording::count(self.faults.unwrap_or(1), "fault"),
            wording::count(self.lacks_variants(variants)?, "variant"),
        ))
    }
}

impl Protection {
    /// Over one or more packages of one cluster, each with its code lines.
    pub fn total(parts: &[(Self, usize)]) -> Self {
        let code_lines = parts.iter().map(|(_, lines)| lines).sum();
        let mean = |share: fn(&Self) -> f64| {
            let lines = parts
                .iter()
                .map(|(part, lines)| share(part) * *lines as f64);
            fraction(lines.sum(), code_lines)
        };
        let mut exposed = Vec::new();
        for (part, _) in parts {
            let qualify =
                |(id, lines): &(ItemId, _)| (ItemId(format!("{}/{id}", part.package)), *lines);
            exposed.extend(part.exposed.iter().map(qualify));
        }
        exposed.sort_by_key(|(_, lines)| Reverse(*lines));
        Self {
            package: TOTAL.to_owned(),
            share: mean(|part| part.share),
            weighted_share: mean(|part| part.weighted_share),
            exposed,
            ..parts[0].0.clone()
        }
    }
}

/// The least distance between the implementations of a protected item, or `None` when one of them
/// runs on more than `faults` replicas.
fn separation(
    inventory: &Inventory,
    item: &Item,
    plan: &Plan,
    origins: &[Origin],
    assignment: &[Option<Variant>],
    faults: usize,
) -> Option<f64> {
    let mut builds = BTreeMap::new();
    for build in assignment {
        let body = build.and_then(|variant| counted(plan, item, variant, origins));
        let own = body.filter(|body| !body.author.may_have_the_references_logic());
        let text = own.map_or(&item.function, |body| &body.function).text();
        *builds.entry(text).or_insert(0) += 1;
    }
    if builds.len() < 2 || builds.values().any(|replicas| *replicas > faults) {
        return None;
    }
    // Bodies that differ only in names and layout are one implementation.
    let mut implementations: Vec<(Normalised, usize)> = Vec::new();
    let mut least = 1.0_f64;
    for (text, replicas) in builds {
        let tokens = Normalised::of(text, inventory.edition);
        let distances: Vec<_> = implementations
            .iter()
            .map(|it| it.0.distance(&tokens))
            .collect();
        match distances.iter().position(|distance| *distance == 0.0) {
            Some(same) => implementations[same].1 += replicas,
            None => {
                least = distances.into_iter().fold(least, f64::min);
                implementations.push((tokens, replicas));
            }
        }
    }
    let is_spread = implementations
        .iter()
        .all(|(_, replicas)| *replicas <= faults);
    (is_spread && implementations.len() > 1).then_some(least)
}

impl fmt::Display for Protection {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{}: protected share {} ({} weighted by distance) at {} and {}",
            self.package,
            percent(self.share),
            percent(self.weighted_share),
            wording::count(self.replicas, "replica"),
            wording::count(self.faults, "fault"),
        )?;
        if let Some(shortage) = &self.shortage {
            write!(f, "\n  {shortage}")?;
        }
        if !self.exposed.is_empty() {
            f.write_str("\n  largest exposed items:")?;
        }
        for (item, lines) in self.exposed.iter().take(EXPOSED_SHOWN) {
            write!(f, "\n    {item} ({})", wording::count(*lines, "line"))?;
        }
        Ok(())
    }
}
