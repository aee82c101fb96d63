//! What a run did to one package: the facts behind its summary and its JSON.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use camino::Utf8PathBuf;
use serde::Serialize;
use similar::TextDiff;

use super::share::{self, VariantShare};
use super::suspicion::Suspicion;
use crate::domain::{Counterexample, Evidence, Gate, ItemId, Origin, Problem, Slot, Variant};
use crate::gates::source;
use crate::lab;
use crate::layout::{InstalledPackage, Plan};
use crate::pipeline::Judged;
use crate::workspace::Changes;

#[derive(Debug, Default)]
pub struct Outcome {
    pub package: String,
    pub variants: Vec<VariantShare>,
    /// The variants that had a feature before the run.
    pub installed: BTreeSet<Variant>,
    pub candidates: Vec<CandidateRow>,
    /// Largest first.
    pub unreached: Vec<Unreached>,
    pub suspicions: Vec<Suspicion>,
    /// What kept the run from writing.
    pub problems: Vec<Problem>,
    pub changed: Vec<Utf8PathBuf>,
    /// What a dry run would have written, as a unified diff.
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
    pub forged: Option<Counterexample>,
}

#[derive(Debug, Serialize)]
pub struct Unreached {
    pub item: ItemId,
    pub lines: usize,
}

impl Outcome {
    pub fn new(installed: &InstalledPackage) -> Self {
        Self {
            package: installed.package.name.clone(),
            installed: installed.plan.variants.clone(),
            ..Self::default()
        }
    }

    pub fn note_unreached(&mut self, installed: &InstalledPackage, unreached: &BTreeSet<ItemId>) {
        let items = installed
            .inventory
            .items
            .iter()
            .filter(|item| unreached.contains(&item.id));
        self.unreached = items
            .map(|item| Unreached {
                item: item.id.clone(),
                lines: item.code_lines,
            })
            .collect();
        self.unreached
            .sort_by_key(|unreached| Reverse(unreached.lines));
    }

    pub fn note_replica(&mut self, installed: &InstalledPackage, files: &Changes) {
        let mut users = installed
            .workspace
            .dependents(installed.package)
            .into_iter();
        let binary = users.find(|user| {
            user.roots.iter().any(|root| root.is_binary) && files.contains_key(&user.manifest())
        });
        let (root, here) = (
            &installed.workspace.root,
            std::env::current_dir().unwrap_or_default(),
        );
        if !here.starts_with(root) {
            let manifest = root.join("Cargo.toml");
            let shown = manifest.strip_prefix(here).unwrap_or(&manifest);
            self.replica_args += &format!(" --manifest-path {}", lab::quote(shown));
        }
        if installed.workspace.members.len() > 1 {
            self.replica_args += &format!(" -p {}", binary.unwrap_or(installed.package).name);
        }
    }

    pub fn note_patch(&mut self, installed: &InstalledPackage, files: &Changes) {
        for (file, new) in files {
            let old =
                fs_err::read_to_string(installed.workspace.root.join(file)).unwrap_or_default();
            let diff = TextDiff::from_lines(old.as_str(), new.as_deref().unwrap_or_default());
            self.patch += &diff
                .unified_diff()
                .header(&format!("a/{file}"), &format!("b/{file}"))
                .to_string();
        }
    }

    pub fn conclude(
        &mut self,
        installed: &InstalledPackage,
        plan: &Plan,
        judged: &[Judged],
        seconds: BTreeMap<&'static str, f64>,
    ) {
        self.variants = share::shares(&installed.package.name, &installed.inventory, plan, &[]);
        self.candidates = judged
            .iter()
            .map(|candidate| CandidateRow::new(installed, plan, candidate))
            .collect();
        self.suspicions = Suspicion::among(judged);
        self.seconds = seconds;
    }
}

impl CandidateRow {
    fn new(installed: &InstalledPackage, plan: &Plan, judged: &Judged) -> Self {
        let (passed, rejection) = (judged.verdict.as_ref().ok(), judged.verdict.as_ref().err());
        let is_new = |variant| !installed.is_kept_by(plan, &Slot::new(&judged.item.id, variant));
        Self {
            package: installed.package.name.clone(),
            item: judged.item.id.clone(),
            file: installed.package.relative(&judged.item.file).to_owned(),
            line: judged.item.line,
            lines: judged.item.code_lines,
            code: judged.code.clone(),
            source: judged.source.clone(),
            origin: judged.author.origin,
            accepted: passed.is_some(),
            gate: rejection.map(|rejection| rejection.gate),
            reason: rejection.map(|rejection| rejection.reason.clone()),
            detail: rejection.map(|rejection| rejection.detail.clone()),
            variant: judged.variant,
            new: judged.variant.is_some_and(is_new),
            trial: judged.trial.as_ref().map(|trial| TrialRow {
                evidence: trial.evidence,
                uncompared: trial.uncompared.clone(),
                inputs: trial.inputs,
                branches: trial.branches.total,
                branches_ran: trial.branches.ran,
                forged: trial.forged.clone(),
            }),
            source_distance: passed.map(|passed| {
                source::distance(
                    &judged.item.function,
                    &passed.function,
                    installed.inventory.edition,
                )
            }),
            binary_distance: passed.map(|passed| {
                let code = &passed.measurements.machine_code;
                code.reference.distance(&code.candidate)
            }),
        }
    }
}
