//! What a run did to one package: the facts behind its summary and its JSON.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use camino::Utf8PathBuf;
use itertools::Itertools;
use serde::Serialize;
use similar::TextDiff;

use super::dispute::DisputeRow;
use super::forecast::ForecastRow;
use super::suspicion::Suspicion;
use super::waiting::Waiting;
use crate::domain::decision::Decision;
use crate::domain::{
    Costs, Counterexample, Disagreement, Driven, Evidence, Finding, Gate, InputReach, ItemId,
    Origin, Problem, Slot, Variant,
};
use crate::gates::source;
use crate::lab;
use crate::layout::{InstalledPackage, Plan};
use crate::pipeline::{Assessment, Outcome};
use crate::share::{self, VariantShare};
use crate::workspace::Changes;

pub struct PackageSummary {
    pub package: String,
    pub variants: Vec<VariantShare>,
    /// The variants that had a feature before the run.
    pub installed: BTreeSet<Variant>,
    pub candidates: Vec<CandidateRow>,
    /// Largest first.
    pub unreached: Vec<Unreached>,
    pub forecast: Option<ForecastRow>,
    pub suspicions: Vec<Suspicion>,
    pub disputes: Vec<DisputeRow>,
    /// This run has opened the package's first dispute.
    pub has_first_dispute: bool,
    pub waiting: Vec<Waiting>,
    pub findings: Vec<Finding>,
    /// What kept the run from writing.
    pub problems: Vec<Problem>,
    pub changed: Vec<Utf8PathBuf>,
    /// What is yet to be written, as a unified diff. Only a dry run leaves any.
    pub patch: String,
    pub rejected_dir: Option<Utf8PathBuf>,
    /// What cargo must be told to build a replica from here, each argument after a space.
    pub replica_args: String,
    pub seconds: BTreeMap<&'static str, f64>,
}

#[derive(Debug, Serialize)]
pub struct CandidateRow {
    pub package: String,
    pub item: ItemId,
    pub file: Utf8PathBuf,
    pub line: usize,
    pub lines: usize,
    pub code: String,
    pub source: String,
    pub origin: Origin,
    pub accepted: bool,
    /// It differs from the reference, and is held until that is settled.
    pub disputed: bool,
    pub gate: Option<Gate>,
    pub reason: Option<String>,
    pub detail: Option<String>,
    pub variant: Option<Variant>,
    /// It was filed by this run, not by an earlier one.
    pub new: bool,
    #[serde(flatten)]
    pub trial: Option<TrialRow>,
    pub source_distance: Option<f64>,
    pub binary_distance: Option<f64>,
}

#[derive(Debug, Serialize)]
pub struct TrialRow {
    pub evidence: Evidence,
    pub uncompared: Option<String>,
    pub inputs: u64,
    pub branches: usize,
    pub branches_ran: usize,
    pub drivers: Option<Driven>,
    pub cost: Option<Costs>,
    pub types: Vec<String>,
    pub forged: Option<Counterexample>,
    /// Both ran on some input and nothing casts doubt on that, whatever the branches.
    pub side_by_side: bool,
    pub disagreements: Vec<Disagreement>,
}

#[derive(Debug, Serialize)]
pub struct Unreached {
    pub item: ItemId,
    pub lines: usize,
}

impl PackageSummary {
    pub fn new(installed: &InstalledPackage, outcome: Outcome) -> Self {
        let (plan, items) = (&outcome.plan, installed.inventory.items.iter());
        let unreached = items.filter(|item| outcome.unreached.contains(&item.id));
        let unreached = unreached.map(|item| Unreached {
            item: item.id.clone(),
            lines: item.code_lines,
        });
        let row = |candidate| CandidateRow::new(installed, plan, candidate);
        Self {
            package: installed.package.name.clone(),
            variants: share::shares(&installed.package.name, &installed.inventory, plan, &[]),
            installed: installed.plan.variants.clone(),
            candidates: outcome.candidates.iter().map(row).collect(),
            unreached: unreached.sorted_by_key(|it| Reverse(it.lines)).collect(),
            forecast: (outcome.forecast.as_ref())
                .map(|it| ForecastRow::new(&installed.package.name, it)),
            suspicions: Suspicion::among(&outcome.candidates),
            patch: patch(installed, &outcome.files),
            replica_args: replica_args(installed, &outcome.files),
            problems: outcome.problems,
            disputes: DisputeRow::all(installed, &outcome.store),
            has_first_dispute: outcome.store.disputes.has_its_first_record(),
            waiting: Waiting::among(installed, plan, &outcome.candidates),
            findings: Vec::from_iter(outcome.findings),
            changed: outcome.changed,
            rejected_dir: outcome.rejected_dir,
            seconds: outcome.seconds,
        }
    }
}

impl CandidateRow {
    fn new(installed: &InstalledPackage, plan: &Plan, candidate: &Assessment) -> Self {
        let (item, decision) = (candidate.item, candidate.decision());
        let (accepted, objection) = (decision.is_accepted(), candidate.objection());
        let objection = objection.as_ref();
        let shortfall = candidate.measurements.shortfall();
        let is_new = |variant| !installed.is_kept_by(plan, &Slot::new(&item.id, variant));
        let distance = |own| source::distance(&item.function, own, installed.inventory.edition);
        Self {
            package: installed.package.name.clone(),
            item: item.id.clone(),
            file: installed.package.relative(&item.file).to_owned(),
            line: item.line,
            lines: item.code_lines,
            code: candidate.code.clone(),
            source: candidate.source.clone(),
            origin: candidate.author.origin,
            accepted,
            disputed: decision.is_disputed(),
            gate: objection.map(|it| it.gate),
            reason: objection.map(|it| it.reason.clone()),
            detail: objection.map(|it| it.detail.clone()),
            variant: candidate.variant,
            new: candidate.variant.is_some_and(is_new),
            trial: candidate.measurements.trial.as_ref().map(|trial| TrialRow {
                evidence: match decision {
                    Decision::Accepted(evidence, _) => evidence,
                    _ if shortfall.is_some() => Evidence::Tested,
                    _ => Evidence::Compared,
                },
                uncompared: shortfall.clone(),
                inputs: trial.inputs,
                branches: trial.branches.total,
                branches_ran: trial.branches.ran,
                drivers: trial.drivers,
                cost: trial.cost,
                types: trial.types.clone(),
                forged: trial
                    .disagreements
                    .iter()
                    .find(|it| it.reach == InputReach::Forged)
                    .map(|it| it.example.clone()),
                side_by_side: trial.uncompared.is_none() && trial.inputs > 0,
                disagreements: trial.disagreements.clone(),
            }),
            source_distance: candidate
                .function
                .as_ref()
                .filter(|_| accepted)
                .map(distance),
            binary_distance: (candidate.machine_code.as_ref().filter(|_| accepted))
                .map(|code| code.reference.distance(&code.candidate)),
        }
    }
}

fn replica_args(installed: &InstalledPackage, files: &Changes) -> String {
    let (workspace, mut args) = (installed.workspace, String::new());
    let here = std::env::current_dir().unwrap_or_default();
    if !here.starts_with(&workspace.root) {
        let manifest = workspace.root.join("Cargo.toml");
        let shown = manifest.strip_prefix(here).unwrap_or(&manifest);
        args += &format!(" --manifest-path {}", lab::quote(shown));
    }
    if workspace.members.len() > 1 {
        let binary = workspace
            .dependents(installed.package)
            .into_iter()
            .find(|user| {
                user.roots.iter().any(|root| root.is_binary) && files.contains_key(&user.manifest())
            });
        args += &format!(" -p {}", binary.unwrap_or(installed.package).name);
    }
    args
}

fn patch(installed: &InstalledPackage, files: &Changes) -> String {
    let diff = |(file, new): (&Utf8PathBuf, &Option<String>)| {
        let old = fs_err::read_to_string(installed.workspace.root.join(file)).unwrap_or_default();
        let diff = TextDiff::from_lines(old.as_str(), new.as_deref().unwrap_or_default());
        (diff
            .unified_diff()
            .header(&format!("a/{file}"), &format!("b/{file}")))
        .to_string()
    };
    files.iter().map(diff).collect()
}
