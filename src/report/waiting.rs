//! What keeps candidates with no known fault from being filed.

use std::collections::BTreeMap;

use camino::Utf8PathBuf;
use itertools::Itertools;
use serde::Serialize;

use crate::domain::{Branch, Digest, ItemId, Slot, Variant};
use crate::items::{Function, Item};
use crate::layout::{InstalledPackage, Plan};
use crate::pipeline::Assessment;
use crate::probe;
use crate::share::fraction;
use crate::store::{Id, Store};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Obstacle {
    UnrunBranch,
    Dispute,
    /// The item has an effect, or something else that the comparison cannot follow.
    Effect,
}

/// One entry of the JSON's `waiting[]`.
#[derive(Debug, Serialize)]
pub struct Waiting {
    pub package: String,
    pub on: Obstacle,
    pub items: usize,
    /// What the variants would gain at most, on average.
    pub share: f64,
}

/// A branch that never ran, as one entry of the JSON's `branches[]`.
#[derive(Clone, Debug, Serialize)]
pub struct BranchRow {
    pub id: Id,
    pub item: ItemId,
    /// For a held candidate's own branch, this is its record.
    pub file: Utf8PathBuf,
    pub line: Option<usize>,
    pub text: String,
    /// Why the user holds that it cannot run.
    pub ruling: Option<String>,
    #[serde(skip)]
    pub branch: Branch,
    /// It counts from 0 among the lines of its function.
    #[serde(skip)]
    pub line_in_function: usize,
    /// What tells it from the other branches on its line.
    #[serde(skip)]
    pub kind: String,
    #[serde(skip)]
    pub body: Digest,
}

impl Obstacle {
    /// What it is, and the command that would win the share.
    pub fn advice(self) -> (&'static str, &'static str) {
        match self {
            Self::Dispute => (
                "a dispute",
                "settle those that `cargo diversify disputes` lists",
            ),
            Self::UnrunBranch => (
                "a branch that never ran",
                "`cargo diversify disputes` lists them; add a test, or rule on one",
            ),
            Self::Effect => (
                "an effect that cannot be compared",
                "`--min-evidence tested` files these on the tests alone",
            ),
        }
    }

    fn of(candidate: &Assessment) -> Option<Self> {
        let (decision, measured) = (candidate.decision(), &candidate.measurements);
        if decision.is_disputed() || (decision.is_waiting() && measured.reference_is_blamed) {
            return Some(Self::Dispute);
        }
        let trial = measured.trial.as_ref().filter(|_| decision.is_waiting())?;
        Some(if trial.uncompared.is_some() {
            Self::Effect
        } else {
            Self::UnrunBranch
        })
    }
}

impl Waiting {
    /// A gap counts once, for the candidate that is nearest to being filed.
    pub fn among(
        installed: &InstalledPackage,
        plan: &Plan,
        candidates: &[Assessment],
    ) -> Vec<Self> {
        let mut lines = BTreeMap::<Obstacle, Vec<(&ItemId, usize)>>::new();
        for of_item in candidates
            .iter()
            .into_group_map_by(|it| &it.item.id)
            .into_values()
        {
            let item = of_item[0].item;
            let is_gap = |it: &&Variant| plan.function(&Slot::new(&item.id, **it)).is_none();
            let obstacles = of_item.into_iter().filter_map(Obstacle::of).sorted();
            for (obstacle, _) in obstacles.zip(plan.variants.iter().filter(is_gap)) {
                lines
                    .entry(obstacle)
                    .or_default()
                    .push((&item.id, item.code_lines));
            }
        }
        let whole = installed.inventory.code_lines * plan.variants.len();
        let waiting = |(on, gaps): (Obstacle, Vec<(&ItemId, usize)>)| Self {
            package: installed.package.name.clone(),
            on,
            items: gaps.iter().map(|it| it.0).unique().count(),
            share: fraction(gaps.iter().map(|it| it.1 as f64).sum(), whole),
        };
        lines.into_iter().map(waiting).collect()
    }
}

impl BranchRow {
    /// The branches that held candidates wait on, and those that never ran in filed bodies.
    pub fn all(installed: &InstalledPackage, store: &Store) -> Vec<Self> {
        let mut rows = Vec::new();
        for held in store.held.iter() {
            let item = installed
                .inventory
                .item(&held.candidate.item)
                .filter(|it| held.candidate.is_current(it));
            if let (Some(item), Ok(function)) = (
                item,
                Function::parse(&held.candidate.code, installed.inventory.edition),
            ) {
                let place = (store.held.file(held), None);
                rows.extend(Self::of(
                    installed,
                    store,
                    item,
                    &function,
                    place,
                    held.unrun.iter().copied(),
                ));
            }
        }
        rows.extend(
            installed
                .plan
                .bodies
                .keys()
                .flat_map(|slot| Self::of_body(installed, store, slot)),
        );
        let rows = rows.into_iter().unique_by(|it| it.id.clone());
        rows.sorted_by_key(|it| (it.item.clone(), it.branch))
            .collect()
    }

    /// Those that the lock records for a body. An edit or a change to the reference outdates them.
    pub fn of_body(installed: &InstalledPackage, store: &Store, slot: &Slot) -> Vec<Self> {
        let body = installed
            .plan
            .bodies
            .get(slot)
            .filter(|_| !installed.is_edited(slot) && !installed.is_stale(slot));
        let unrun = body
            .into_iter()
            .flat_map(|it| &it.unrun)
            .filter_map(|it| it.clone().try_into().ok());
        Self::in_body(installed, store, slot, unrun.collect())
    }

    /// Every branch of a body and of its reference, whether it ran or not.
    pub fn all_in_body(installed: &InstalledPackage, store: &Store, slot: &Slot) -> Vec<Self> {
        let count = |it: Option<&Function>| {
            it.map_or(0, |it| {
                probe::branches(it, installed.inventory.edition).len()
            })
        };
        let reference = installed.inventory.item(&slot.item).map(|it| &it.function);
        let own = (0..count(installed.plan.function(slot))).map(Branch::Body);
        Self::in_body(
            installed,
            store,
            slot,
            (0..count(reference))
                .map(Branch::Reference)
                .chain(own)
                .collect(),
        )
    }

    fn in_body(
        installed: &InstalledPackage,
        store: &Store,
        slot: &Slot,
        branches: Vec<Branch>,
    ) -> Vec<Self> {
        match (
            installed.inventory.item(&slot.item),
            installed.plan.function(slot),
            installed.locate(slot),
        ) {
            (Some(item), Some(function), Some((file, line))) if !branches.is_empty() => Self::of(
                installed,
                store,
                item,
                function,
                (file, Some(line)),
                branches.into_iter(),
            ),
            _ => Vec::new(),
        }
    }

    /// `place` is the file and the first line of `function`.
    fn of(
        installed: &InstalledPackage,
        store: &Store,
        item: &Item,
        function: &Function,
        place: (Utf8PathBuf, Option<usize>),
        branches: impl Iterator<Item = Branch>,
    ) -> Vec<Self> {
        let edition = installed.inventory.edition;
        let [reference, own] = [&item.function, function].map(|it| probe::branches(it, edition));
        let body = function.fingerprint(edition);
        let row = |branch| {
            let (site, (file, line)) = match branch {
                Branch::Reference(index) => {
                    (reference.get(index)?, (item.file.clone(), Some(item.line)))
                }
                Branch::Body(index) => (own.get(index)?, place.clone()),
            };
            let id = Id::of_branch(item, &body, branch);
            Some(Self {
                ruling: store
                    .branches
                    .get(&item.id, &id)
                    .map(|it| it.reason.clone()),
                item: item.id.clone(),
                line: line.map(|first| first + site.line),
                line_in_function: site.line,
                kind: site.kind.to_string(),
                text: site.to_string(),
                body: body.clone(),
                id,
                file,
                branch,
            })
        };
        branches.filter_map(row).collect()
    }
}

impl std::fmt::Display for BranchRow {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let place = self.line.map_or("a held candidate".to_owned(), |line| {
            format!("{}:{line}", self.file)
        });
        write!(f, "{}  {} ({place}): {}", self.id, self.item, self.text)?;
        self.ruling
            .iter()
            .try_for_each(|reason| write!(f, "\n  you ruled that it cannot run: {reason}"))
    }
}
