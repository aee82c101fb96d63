//! `cargo diversify sync`: updates the variants after the reference changed. Only `--port` asks a model.

use anyhow::{Result, bail};
use regex::RegexSet;

use super::Context;
use crate::cli::settings::{GateOptions, Settings};
use crate::cli::ui;
use crate::domain::{Exit, ItemId, Problem};
use crate::lab::LabOptions;
use crate::layout;
use crate::pipeline::{FillOptions, Job, Upkeep};
use crate::report::outcome::PackageSummary;
use crate::report::summary::Summary;
use crate::sources::model::{Account, ModelOptions, Models};
use crate::store::Store;

#[derive(Debug, clap::Args)]
pub struct SyncArgs {
    /// Vouch for the stale bodies of the items that match, instead of dropping them (repeatable)
    #[arg(long, value_name = "REGEX")]
    keep: Vec<String>,
    /// Bring back the dropped or removed bodies of the items that match, through every gate (repeatable)
    #[arg(long, value_name = "REGEX")]
    restore: Vec<String>,
    /// Have a model port the reference's change to each stale or broken body
    #[arg(long)]
    port: bool,
    /// Judge everything and show the diff, but change no source
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    models: ModelOptions,
    #[command(flatten)]
    gates: GateOptions,
    #[command(flatten)]
    lab: LabOptions,
}

impl SyncArgs {
    pub fn add_to(&self, flags: &mut Settings) {
        flags.models = self.models.clone();
        flags.gates = self.gates.clone();
        flags.lab = self.lab.clone();
    }
}

pub fn run(context: &Context, args: &SyncArgs) -> Result<Exit> {
    context.refuse_item_filter("sync")?;
    let _exclusion = layout::exclude_other_runs(&context.workspace)?;
    let (workspace, restores) = (&context.workspace, !args.restore.is_empty());
    let trees =
        context.diversified_trees_or(|it| restores && Store::copy_dir(workspace, it).exists())?;
    let filed = trees
        .iter()
        .flat_map(|it| it.plan.bodies.keys())
        .map(|slot| slot.item.clone());
    let mut dropped = Vec::new();
    for installed in trees.iter().filter(|_| restores) {
        let copy = Store::read_copy(workspace, installed.package)?;
        dropped.extend(copy.held.iter().map(|it| it.candidate.item.clone()));
        for store in [Store::of(installed)?, copy] {
            dropped.extend(store.dropped.iter().map(|it| it.candidate.item.clone()));
        }
    }
    let upkeep = Upkeep {
        keep: patterns("--keep", &args.keep, &Vec::from_iter(filed), "a variant")?,
        restore: patterns("--restore", &args.restore, &dropped, "a dropped body")?,
        port: args.port,
    };
    let account = Account::default();
    if trees.is_empty() {
        ui::note("there are no variants to sync; `cargo diversify` makes some");
    }
    let mut summary = Summary {
        outcomes: Vec::new(),
        spent: None,
        dry_run: args.dry_run,
    };
    for package in trees.iter().map(|installed| installed.package) {
        // Read again: syncing the last package may have changed a manifest that both share.
        let (installed, settings) = (context.installed(package)?, context.settings(package)?);
        let mut models = None;
        if args.port {
            models = Models::new(
                &settings.models,
                &context.workspace,
                settings.gates.seed(),
                &account,
            )?;
            if models.as_ref().is_none_or(|it| it.count() == 0) {
                bail!(
                    Problem::new("`--port` needs a model")
                        .help("name one with `--model` or `--command`")
                        .exit(Exit::Usage)
                );
            }
        }
        ui::status("Syncing", &package.name);
        let job = Job {
            installed: &installed,
            options: &settings.for_judging(),
            fill: FillOptions::default(),
            upkeep: &upkeep,
            items: Vec::new(),
            dry_run: args.dry_run,
        };
        summary
            .outcomes
            .push(PackageSummary::new(&installed, job.run(models.as_mut())?));
    }
    summary.spent = args.port.then(|| account.spent());
    context.present(&summary)
}

/// A misspelt pattern must not cost the body that it was meant to save.
fn patterns(
    flag: &str,
    patterns: &[String],
    names: &[ItemId],
    what: &str,
) -> Result<RegexSet, Problem> {
    let set = RegexSet::new(patterns).map_err(|error| {
        Problem::new(format!("a pattern for `{flag}` is not valid"))
            .note(error.to_string())
            .exit(Exit::Usage)
    })?;
    let is_used = |index: &usize| {
        names
            .iter()
            .any(|name| set.matches(&name.0).matched(*index))
    };
    match (0..patterns.len()).find(|index| !is_used(index)) {
        Some(index) => Err(Problem::new(format!(
            "`{flag} {}` matches no item that has {what}",
            patterns[index]
        ))
        .help("`cargo diversify list` shows their names")),
        None => Ok(set),
    }
}
