//! All that a report says, in any format.

use std::collections::BTreeSet;
use std::fmt;

use serde_json::{Value, json};

use super::distances::{self, Pair, figure};
use super::entry::{self, Entry};
use crate::domain::wording;
use crate::layout::{InstalledPackage, Plan};
use crate::share::{self, Cluster, Protection, VariantShare, percent};

/// Closes every report, so that no figure travels without it.
pub const CAVEAT: &str = "Rule-derived bodies keep every logic bug of the reference, a model that \
    saw a body can copy its bugs, and separate authors still make correlated mistakes. Types, \
    dependencies, the standard library and the compiler are shared by all replicas.";

pub struct Survey<'a> {
    pub packages: Vec<PackageSurvey<'a>>,
    /// Where there are several packages.
    pub total: Option<Shares>,
}

pub struct PackageSurvey<'a> {
    pub installed: &'a InstalledPackage<'a>,
    pub shares: Shares,
    pub pairs: Vec<Pair<'a>>,
    pub entries: Vec<Entry<'a>>,
}

pub struct Shares {
    pub variants: Vec<VariantShare>,
    pub protection: Protection,
}

impl<'a> Survey<'a> {
    pub fn of(trees: &'a [(InstalledPackage<'a>, Cluster)]) -> Self {
        let packages: Vec<_> = trees
            .iter()
            .map(|(installed, it)| PackageSurvey::of(installed, *it))
            .collect();
        let total = (trees.len() > 1).then(|| total(&packages, trees[0].1));
        Self { packages, total }
    }

    pub fn json(&self) -> Value {
        let packages = || self.packages.iter();
        let (variants, protection) = match (&self.total, &self.packages[..]) {
            (Some(shares), _) | (None, [PackageSurvey { shares, .. }, ..]) => {
                (&shares.variants[..], Some(&shares.protection))
            }
            (None, []) => (&[][..], None),
        };
        json!({
            "schema": 1,
            "variants": Vec::from_iter(packages().flat_map(|it| &it.shares.variants)),
            "protection": Vec::from_iter(packages().map(|it| &it.shares.protection)),
            "total": { "variants": variants, "protection": protection },
            "distances": Vec::from_iter(packages().flat_map(|it| &it.pairs)),
            "items": Vec::from_iter(packages().flat_map(|it| &it.entries)),
        })
    }
}

impl<'a> PackageSurvey<'a> {
    fn of(installed: &'a InstalledPackage<'a>, cluster: Cluster) -> Self {
        let (name, inventory, plan) = (
            &installed.package.name,
            &installed.inventory,
            entry::settled_plan(installed),
        );
        let entries: Vec<_> = inventory
            .items
            .iter()
            .map(|item| Entry::of(installed, item))
            .collect();
        Self {
            installed,
            shares: Shares {
                variants: share::shares(name, inventory, &plan, &[]),
                protection: share::protection(name, inventory, &plan, &[], cluster),
            },
            pairs: distances::pairs(installed, &entries),
            entries,
        }
    }

    /// What to say when some bodies are left out because they await `sync`.
    pub fn unsettled(&self) -> Option<String> {
        let versions = self
            .entries
            .iter()
            .flat_map(|entry| entry.variants.values());
        let count = versions
            .filter(|version| version.state.awaits_sync())
            .count();
        let left_out = wording::count(count, "stale, edited or broken replacement");
        (count > 0).then(|| format!("The shares leave out {left_out}: run `cargo diversify sync`."))
    }
}

/// One cluster runs all the packages, and a package without a variant runs its reference there.
fn total(packages: &[PackageSurvey], cluster: Cluster) -> Shares {
    let code_lines = packages
        .iter()
        .map(|it| it.installed.inventory.code_lines)
        .sum();
    let variants: BTreeSet<_> = packages
        .iter()
        .flat_map(|it| it.installed.plan.variants.clone())
        .collect();
    let parts = packages.iter().map(|PackageSurvey { installed, .. }| {
        let plan = Plan {
            variants: variants.clone(),
            ..entry::settled_plan(installed)
        };
        let part = share::protection(
            &installed.package.name,
            &installed.inventory,
            &plan,
            &[],
            cluster,
        );
        (part, installed.inventory.code_lines)
    });
    let shares: Vec<_> = packages
        .iter()
        .flat_map(|it| it.shares.variants.clone())
        .collect();
    Shares {
        variants: share::totals(&shares, code_lines),
        protection: Protection::total(&parts.collect::<Vec<_>>()),
    }
}

/// The report as plain text.
impl fmt::Display for Survey<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for package in &self.packages {
            if package.shares.variants.is_empty() {
                writeln!(f, "{}: no variants\n", package.installed.package.name)?;
                continue;
            }
            write!(f, "{}", package.shares)?;
            writeln!(
                f,
                "{}: distances between builds",
                package.installed.package.name
            )?;
            for pair in &package.pairs {
                writeln!(
                    f,
                    "  {} and {}: differ in {} of the lines, there by {} in source and {} in machine code",
                    pair.builds[0],
                    pair.builds[1],
                    percent(pair.differing_share),
                    figure(pair.source_distance),
                    figure(pair.machine_distance),
                )?;
            }
            package
                .unsettled()
                .map_or(Ok(()), |note| writeln!(f, "{note}"))?;
            writeln!(f)?;
        }
        self.total
            .iter()
            .try_for_each(|total| writeln!(f, "{total}"))?;
        writeln!(f, "{CAVEAT}")
    }
}

impl fmt::Display for Shares {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.variants
            .iter()
            .try_for_each(|share| writeln!(f, "{share}"))?;
        writeln!(f, "{}", self.protection)
    }
}
