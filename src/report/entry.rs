//! One item and its state in each variant, as `list`, `diff` and `report` show it.

use std::collections::BTreeMap;
use std::fmt;

use camino::Utf8Path;
use serde::Serialize;

use crate::domain::{
    Branches, Costs, Driven, Evidence, ItemId, Origin, Slot, Standard, Variant, wording,
};
use crate::items::{Candidate, Function, Item};
use crate::layout::{Body, Idle, InstalledPackage, Plan};
use crate::machine::Listing;
use crate::pipeline::Measured;
use crate::probe;
use crate::workspace::Edition;

/// One entry of the JSON's `items[]`.
#[derive(Serialize)]
pub struct Entry<'a> {
    pub package: &'a str,
    #[serde(rename = "item")]
    pub id: &'a ItemId,
    pub file: &'a Utf8Path,
    pub line: usize,
    pub code_lines: usize,
    pub skip: Option<&'a str>,
    pub variants: BTreeMap<Variant, Version<'a>>,
    #[serde(skip)]
    pub item: &'a Item,
}

/// What one variant runs for an item.
#[derive(Serialize)]
pub struct Version<'a> {
    pub state: State,
    #[serde(flatten)]
    pub replacement: Option<Replacement<'a>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum State {
    Reference,
    /// The only state that counts for a share.
    Replaced,
    Stale,
    /// By the user, and not judged since.
    Edited,
    /// Its body, its cfg line, or something that its whole variant needs is damaged.
    Broken,
    Uncalled,
    Converged,
}

#[derive(Serialize)]
pub struct Replacement<'a> {
    pub origin: Origin,
    pub source: &'a str,
    pub evidence: Evidence,
    pub standard: Standard,
    pub forged: bool,
    /// These are null until a run or a `check` on this machine has measured the body.
    pub inputs: Option<u64>,
    pub branches: Option<BranchCounts>,
    pub uncompared: Option<String>,
    pub drivers: Option<Driven>,
    pub cost: Option<Costs>,
    /// The type arguments at which a generic item was compared.
    pub types: Vec<String>,
    #[serde(skip)]
    is_unrecorded: bool,
    #[serde(skip)]
    pub function: &'a Function,
    /// The reference's, then its own.
    #[serde(skip)]
    pub listings: Option<[Listing; 2]>,
}

#[derive(Serialize)]
pub struct BranchCounts {
    pub total: usize,
    pub ran: usize,
    /// The first line of each branch that never ran, except those that only panic.
    pub never_ran: Vec<String>,
}

impl BranchCounts {
    fn of(branches: &Branches, function: &Function, edition: Edition) -> Self {
        let sites = if branches.unrun.is_empty() {
            Vec::new()
        } else {
            probe::branches(function, edition)
        };
        let never_ran = branches
            .unrun
            .iter()
            .filter_map(|index| Some(sites.get(*index)?.text.clone()));
        Self {
            total: branches.total,
            ran: branches.ran,
            never_ran: never_ran.collect(),
        }
    }
}

impl<'a> Entry<'a> {
    pub fn of(installed: &'a InstalledPackage, item: &'a Item) -> Self {
        let version = |variant: &Variant| {
            let slot = Slot::new(&item.id, *variant);
            let body = installed.plan.bodies.get(&slot);
            let version = Version {
                state: state(installed, &slot),
                replacement: body.map(|body| Replacement::of(installed, item, body)),
            };
            (*variant, version)
        };
        Self {
            package: &installed.package.name,
            id: &item.id,
            file: &item.file,
            line: item.line,
            code_lines: item.code_lines,
            skip: item.skip.as_deref(),
            variants: installed.plan.variants.iter().map(version).collect(),
            item,
        }
    }

    /// The variants that hold a body for it.
    pub fn replacements(&self) -> impl Iterator<Item = (Variant, &Version<'a>, &Replacement<'a>)> {
        let versions = self.variants.iter();
        versions.filter_map(|(variant, it)| Some((*variant, it, it.replacement.as_ref()?)))
    }
}

/// The tree's plan without the bodies that no gate has passed as they now are.
pub fn settled_plan(installed: &InstalledPackage) -> Plan {
    let mut plan = installed.plan.clone();
    plan.bodies
        .retain(|slot, _| state(installed, slot) == State::Replaced);
    plan
}

/// Every body of `entries`, the one that most needs a reader first.
pub fn weakest_first<'e, 'a>(
    entries: impl IntoIterator<Item = &'e Entry<'a>>,
) -> Vec<(&'e Entry<'a>, Variant, &'e Version<'a>, &'e Replacement<'a>)> {
    let bodies = entries.into_iter().flat_map(|entry| {
        (entry.replacements()).map(move |(variant, version, body)| (entry, variant, version, body))
    });
    let mut bodies: Vec<_> = bodies.collect();
    bodies.sort_by_key(|(_, _, version, body)| {
        let is_judged = !version.state.awaits_sync();
        let branches = body.branches.as_ref();
        let covered = branches.map(|it| (1000 * it.ran).checked_div(it.total).unwrap_or(1000));
        (is_judged, body.evidence, !body.forged, covered, body.inputs)
    });
    bodies
}

fn state(installed: &InstalledPackage, slot: &Slot) -> State {
    let has_defect = |item| installed.has_defect(slot.variant, item);
    if has_defect(Some(&slot.item)) {
        return State::Broken;
    }
    let Some(body) = installed.plan.bodies.get(slot) else {
        return State::Reference;
    };
    match (installed.drift.get(slot), body.idle) {
        (Some(drift), _) if drift.stale => State::Stale,
        (Some(drift), _) if drift.edited => State::Edited,
        // Without its module or its feature, no body of the variant is known to run.
        _ if has_defect(None) => State::Broken,
        (_, Some(Idle::Uncalled)) => State::Uncalled,
        (_, Some(Idle::Converged)) => State::Converged,
        (_, None) => State::Replaced,
    }
}

impl State {
    pub fn awaits_sync(self) -> bool {
        matches!(self, Self::Stale | Self::Edited | Self::Broken)
    }
}

impl<'a> Replacement<'a> {
    fn of(installed: &InstalledPackage, item: &Item, body: &'a Body) -> Self {
        let function = &body.function;
        let measured = Measured::load(installed, Candidate { item, function });
        let (trial, code) = measured.map(|it| (it.trial, it.machine_code)).unzip();
        Self {
            origin: body.author.origin,
            source: &body.author.source,
            evidence: body.evidence,
            standard: body.standard,
            forged: body.forged,
            inputs: trial.as_ref().map(|trial| trial.inputs),
            branches: trial
                .as_ref()
                .map(|it| BranchCounts::of(&it.branches, function, installed.inventory.edition)),
            drivers: trial.as_ref().and_then(|trial| trial.drivers),
            cost: trial.as_ref().and_then(|trial| trial.cost),
            types: Vec::from_iter(trial.iter().flat_map(|trial| trial.types.clone())),
            uncompared: trial.and_then(|trial| Some(trial.uncompared?.to_string())),
            is_unrecorded: body.is_unrecorded(),
            function,
            listings: code.map(|code| [code.reference, code.candidate]),
        }
    }

    /// `compared on 120 inputs, 3 of 4 branches ran`.
    pub fn describe_evidence(&self) -> String {
        let mut text = match (self.evidence, self.inputs, &self.uncompared) {
            (Evidence::Compared, Some(inputs), _) => {
                format!("compared on {}", wording::count(inputs as usize, "input"))
            }
            (Evidence::Tested, _, Some(why)) => format!("tested ({why})"),
            (evidence, ..) => evidence.to_string(),
        };
        if let Some(branches) = self.branches.as_ref().filter(|it| it.total > 0) {
            text += &format!(", {} of {} branches ran", branches.ran, branches.total);
        }
        if !self.types.is_empty() {
            text += &format!(", as `{}`", self.types.join("` and `"));
        }
        text.extend(self.drivers.map(|it| format!(", {it}")));
        if self.forged {
            text += ", disagrees on forged private state";
        }
        if self.standard == Standard::First {
            text += ", under an earlier standard";
        }
        text.extend(self.cost.map(|it| format!("; {it}")));
        text
    }
}

impl fmt::Display for Version<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self.state {
            State::Reference => "reference",
            State::Replaced => "",
            State::Stale if self.replacement.as_ref().is_some_and(|it| it.is_unrecorded) => {
                "stale, as the lock does not know it; "
            }
            State::Stale => "stale, as the reference changed; ",
            State::Edited => "edited, and not judged since; ",
            State::Broken if self.replacement.is_none() => "broken: see `check --quick`",
            State::Broken => "broken: see `check --quick`; ",
            State::Uncalled => "uncalled, so no share; ",
            State::Converged => "converged to the same machine code, so no share; ",
        })?;
        let Some(body) = &self.replacement else {
            return Ok(());
        };
        match body.origin {
            Origin::Rules => f.write_str("rules")?,
            origin => write!(f, "{origin} from {}", body.source)?,
        }
        write!(f, ", {}", body.describe_evidence())
    }
}
