//! All that a report says, in any format.

use std::collections::BTreeSet;
use std::fmt;

use anyhow::Result;
use itertools::Itertools;
use serde_json::{Value, json};

use super::dispute::DisputeRow;
use super::distances::{self, Pair, figure};
use super::entry::{self, Entry};
use super::summary;
use super::waiting::BranchRow;
use crate::domain::{ItemId, wording};
use crate::layout::{InstalledPackage, Plan};
use crate::share::{self, Cluster, Protection, VariantShare, percent};
use crate::store::Store;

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
    pub store: Store,
    pub disputes: Vec<DisputeRow>,
}

pub struct Shares {
    pub variants: Vec<VariantShare>,
    pub protection: Protection,
}

impl<'a> Survey<'a> {
    pub fn of(trees: &'a [(InstalledPackage<'a>, Cluster)]) -> Result<Self> {
        let packages: Vec<_> = trees
            .iter()
            .map(|(installed, it)| PackageSurvey::of(installed, *it))
            .try_collect()?;
        let total = (trees.len() > 1).then(|| total(&packages, trees[0].1));
        Ok(Self { packages, total })
    }

    pub fn open_disputes(&self) -> impl Iterator<Item = &DisputeRow> {
        self.packages
            .iter()
            .flat_map(|it| &it.disputes)
            .filter(|it| it.is_open())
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
            "disputes": Vec::from_iter(packages().flat_map(|it| &it.disputes)),
        "branches": Vec::from_iter(packages().flat_map(PackageSurvey::branches)),
        "distances": Vec::from_iter(packages().flat_map(|it| &it.pairs)),
            "items": Vec::from_iter(packages().flat_map(|it| &it.entries)),
        })
    }
}

impl<'a> PackageSurvey<'a> {
    fn of(installed: &'a InstalledPackage<'a>, cluster: Cluster) -> Result<Self> {
        let store = Store::of(installed)?;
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
        Ok(Self {
            installed,
            disputes: DisputeRow::all(installed, &store),
            store,
            shares: Shares {
                variants: share::shares(name, inventory, &plan, &[]),
                protection: share::protection(name, inventory, &plan, &[], cluster),
            },
            pairs: distances::pairs(installed, &entries),
            entries,
        })
    }

    /// The branches of filed bodies that never ran.
    pub fn branches(&self) -> Vec<BranchRow> {
        let slots = self.installed.plan.bodies.keys();
        let rows = slots.flat_map(|slot| BranchRow::of_body(self.installed, &self.store, slot));
        rows.unique_by(|it| it.id.clone()).collect()
    }

    /// The rulings that an input cannot occur, on which filed bodies rest.
    pub fn rulings(&self) -> impl Iterator<Item = (&ItemId, String)> {
        let replaced = self
            .entries
            .iter()
            .filter(|it| it.replacements().next().is_some());
        replaced.flat_map(|entry| {
            let rulings = self
                .store
                .rulings_on(entry.item)
                .filter(|it| it.rules_input_out());
            rulings.map(|it| (entry.id, it.to_string()))
        })
    }

    /// What to say when some bodies count only because an earlier release accepted them.
    pub fn earlier_standard(&self) -> Option<String> {
        let shares = self
            .shares
            .variants
            .iter()
            .filter(|it| it.earlier_standard > 0.0);
        let shares = shares
            .map(|it| format!("{} {}", it.name, percent(it.earlier_standard)))
            .join(", ");
        (!shares.is_empty()).then(|| format!("Of these shares, an earlier release accepted {shares} under a looser standard: `cargo diversify sync` judges them by today's."))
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
        f.write_str(&summary::open_disputes(self.open_disputes()))?;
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
            let name = &package.installed.package.name;
            let branches = package.branches();
            if !branches.is_empty() {
                writeln!(f, "{name}: branches that never ran")?;
                branches
                    .iter()
                    .try_for_each(|it| writeln!(f, "  {}", it.to_string().replace('\n', "\n  ")))?;
            }
            package.rulings().try_for_each(|(item, ruling)| {
                writeln!(f, "{name}: `{item}` is filed since {ruling}")
            })?;
            (package
                .unsettled()
                .into_iter()
                .chain(package.earlier_standard()))
            .try_for_each(|note| writeln!(f, "{note}"))?;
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
