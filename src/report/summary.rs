//! The end of a run: its summary or its JSON document, and its exit code.

use std::collections::BTreeMap;
use std::fmt::Write;

use itertools::Itertools;
use serde_json::json;

use super::dispute::DisputeRow;
use super::forecast::ForecastRow;
use super::outcome::{CandidateRow, PackageSummary};
use crate::domain::{Evidence, Problem, Variant, wording};
use crate::share::percent;
use crate::sources::model::Spent;

const UNREACHED_SHOWN: usize = 5;
const FINDINGS_SHOWN: usize = 5;
pub const FINDINGS: &str = "a caller can make the reference overflow, panic or hang here";

pub struct Summary {
    pub outcomes: Vec<PackageSummary>,
    pub spent: Option<Spent>,
    pub dry_run: bool,
}

impl Summary {
    /// The reasons for exit code 100.
    pub fn problems(&self) -> Vec<Problem> {
        let own = self.all(|outcome| &outcome.problems).into_iter().cloned();
        own.chain(self.empty_variants()).collect()
    }

    pub fn warnings(&self) -> impl Iterator<Item = Problem> {
        (self.all(|outcome| &outcome.suspicions).into_iter()).map(|it| it.problem())
    }

    pub fn files_changed(&self) -> usize {
        self.all(|outcome| &outcome.changed).len()
    }

    pub fn json(&self) -> serde_json::Value {
        let mut seconds = BTreeMap::<_, f64>::new();
        for (stage, time) in self.outcomes.iter().flat_map(|outcome| &outcome.seconds) {
            *seconds.entry(stage).or_default() += time;
        }
        json!({
            "schema": 1,
            "variants": self.all(|outcome| &outcome.variants),
            "candidates": self.all(|outcome| &outcome.candidates),
            "unreached": self.all(|outcome| &outcome.unreached),
            "plan": self.forecasts().collect_vec(),
            "suspicions": self.all(|outcome| &outcome.suspicions),
            "disputes": self.all(|outcome| &outcome.disputes),
        "waiting": self.all(|outcome| &outcome.waiting),
        "findings": self.all(|outcome| &outcome.findings),
        "changed": self.all(|outcome| &outcome.changed),
            "problems": self.problems(),
            "spent": self.spent,
            "seconds": seconds,
        })
    }

    pub fn text(&self) -> Result<String, std::fmt::Error> {
        let mut text: String = self.outcomes.iter().map(|it| it.patch.as_str()).collect();
        text += &open_disputes(self.all(|outcome| &outcome.disputes));
        for outcome in &self.outcomes {
            write_filed(&mut text, &outcome.candidates)?;
            write_funnel(&mut text, outcome)?;
            for variant in &outcome.variants {
                writeln!(text, "{variant}")?;
            }
            write_waiting(&mut text, outcome)?;
        }
        if let Some(spent) = &self.spent {
            writeln!(
                text,
                "models: {} requests, {} stored replies reused, {} tokens in, {} out",
                spent.requests, spent.reused, spent.input_tokens, spent.output_tokens
            )?;
        }
        let is_blocked = !self.all(|outcome| &outcome.problems).is_empty();
        let built = self.outcomes.iter().find_map(|outcome| {
            Some((
                outcome,
                outcome.variants.iter().find(|variant| variant.items > 0)?,
            ))
        });
        if let Some((outcome, variant)) = built.filter(|_| !self.dry_run && !is_blocked) {
            writeln!(
                text,
                "build a replica with: cargo build --release{} --features {}",
                outcome.replica_args, variant.name
            )?;
        }
        Ok(text)
    }

    /// A variant may be empty in one package of several, but not in all.
    fn empty_variants(&self) -> impl Iterator<Item = Problem> {
        let mut items = BTreeMap::<Variant, usize>::new();
        if self.all(|outcome| &outcome.problems).is_empty() {
            for variant in self.all(|outcome| &outcome.variants) {
                *items.entry(variant.name).or_default() += variant.items;
            }
        }
        let is_any_filled = items.values().any(|items| *items > 0);
        let empty = items.into_iter().filter(|(_, items)| *items == 0);
        empty.map(move |(variant, _)| {
            let problem = Problem::new(format!(
                "{variant} is empty, so it would be the same replica as the reference"
            ));
            if self.outcomes.iter().any(|it| it.installed.contains(&variant)) {
                problem.help(empty_variant_help(variant))
            } else if self.forecasts().map(|it| it.share_within_reach).reduce(f64::max) == Some(0.0) {
                problem.help("no selected item is within a model's reach: `cargo diversify list --plan` says why")
            } else if is_any_filled {
                problem
                    .note("it gets no feature; the other variants do not depend on it")
                    .help(format!("to fill it, run again with `--variants {}` and another `--model` or `--from`", variant.index() + 1))
            } else {
                problem.help(if self.all(|outcome| &outcome.waiting).is_empty() { "name another source with `--model` or `--from`" } else { "clear what its candidates wait on, then run `cargo diversify sync`" })
            }
        })
    }

    fn forecasts(&self) -> impl Iterator<Item = &ForecastRow> {
        self.outcomes.iter().flat_map(|it| &it.forecast)
    }

    fn all<T>(&self, field: impl Fn(&PackageSummary) -> &Vec<T>) -> Vec<&T> {
        self.outcomes.iter().flat_map(field).collect()
    }
}

/// The paragraph that leads a summary or a report. It is empty when no dispute is open.
pub fn open_disputes<'a>(disputes: impl IntoIterator<Item = &'a DisputeRow>) -> String {
    let open = disputes.into_iter().filter(|it| it.is_open()).collect_vec();
    if open.is_empty() {
        return String::new();
    }
    let (count, lines) = (
        wording::count(open.len(), "open dispute"),
        open.iter().map(|it| it.headline()).join("\n"),
    );
    format!(
        "{count}, where the bug may be yours; read more with `cargo diversify disputes`:\n{lines}\n\n"
    )
}

/// For a variant that has a feature and no body.
pub fn empty_variant_help(variant: Variant) -> String {
    format!(
        "fill it with `cargo diversify --model NAME` or `--from DIR`, or take it out with `cargo diversify remove --variant {variant}`"
    )
}

/// Each body that this run filed, with its evidence.
fn write_filed(text: &mut String, candidates: &[CandidateRow]) -> std::fmt::Result {
    let mut filed: Vec<_> = candidates
        .iter()
        .filter(|row| row.new)
        .filter_map(|row| Some((row.variant?, row, row.trial.as_ref()?)))
        .collect();
    filed.sort_by_key(|(variant, row, _)| (*variant, &row.item));
    let width = filed
        .iter()
        .map(|(_, row, _)| row.item.0.chars().count())
        .max()
        .unwrap_or(0);
    for (variant, row, trial) in &filed {
        let evidence = match (trial.evidence, &trial.uncompared) {
            (Evidence::Tested, Some(why)) => format!("tested ({why})"),
            (Evidence::Tested, None) => "tested".to_owned(),
            (Evidence::Compared, _) => {
                format!(
                    "compared on {}",
                    wording::count(trial.inputs as usize, "input")
                )
            }
        };
        let forged = if trial.forged.is_some() {
            ", differs on forged state"
        } else {
            ""
        };
        let drivers = trial
            .drivers
            .map(|it| format!(", {it}"))
            .unwrap_or_default();
        writeln!(
            text,
            "{variant}  {:width$}  {evidence}, {}/{} branches ran{drivers}{forged}",
            row.item, trial.branches_ran, trial.branches
        )?;
    }
    if filed.is_empty() {
        Ok(())
    } else {
        writeln!(text)
    }
}

fn write_waiting(text: &mut String, outcome: &PackageSummary) -> std::fmt::Result {
    for waiting in &outcome.waiting {
        let (what, remedy) = waiting.on.advice();
        let (share, items) = (
            percent(waiting.share),
            wording::count(waiting.items, "item"),
        );
        writeln!(
            text,
            "{}: up to {share} more, in {items}, waits on {what}: {remedy}",
            outcome.package
        )?;
    }
    if let Some(line) = outcome
        .forecast
        .as_ref()
        .and_then(ForecastRow::uncomparable)
    {
        writeln!(text, "{line}")?;
    }
    if !outcome.findings.is_empty() {
        writeln!(
            text,
            "{}: {FINDINGS} (`cargo diversify disputes` has the inputs):",
            outcome.package
        )?;
    }
    for it in outcome.findings.iter().take(FINDINGS_SHOWN) {
        writeln!(text, "  {}:{}: {}", it.file, it.line, it.message)?;
    }
    Ok(())
}

fn write_funnel(text: &mut String, outcome: &PackageSummary) -> std::fmt::Result {
    let candidates = &outcome.candidates;
    if !candidates.is_empty() {
        let accepted = candidates.iter().filter(|row| row.accepted).count();
        let filed = candidates
            .iter()
            .filter(|row| row.variant.is_some())
            .count();
        writeln!(
            text,
            "{}: {}, {accepted} accepted, {filed} in a variant",
            outcome.package,
            wording::count(candidates.len(), "candidate")
        )?;
    }
    if let Some(dir) = &outcome.rejected_dir {
        let gates = candidates.iter().filter_map(|row| row.gate).sorted();
        let mut counts = gates
            .dedup_with_count()
            .map(|(count, gate)| format!("{gate} {count}"));
        let here = std::env::current_dir().unwrap_or_default();
        writeln!(
            text,
            "  rejected by {}; see {}",
            counts.join(", "),
            dir.strip_prefix(here).unwrap_or(dir)
        )?;
    }
    let held = candidates.iter().filter(|row| row.disputed).count();
    if held > 0 {
        writeln!(text, "  of those, held in a dispute: {held}")?;
    }
    if !outcome.unreached.is_empty() {
        writeln!(
            text,
            "  no test reaches {}; the largest:",
            wording::count(outcome.unreached.len(), "item")
        )?;
        for unreached in outcome.unreached.iter().take(UNREACHED_SHOWN) {
            writeln!(
                text,
                "    {} ({})",
                unreached.item,
                wording::count(unreached.lines, "line")
            )?;
        }
    }
    Ok(())
}
