//! `cargo diversify sync`: updates the variants after the reference changed, with no model.

use anyhow::Result;
use regex::RegexSet;

use super::Context;
use crate::cli::settings::{GateOptions, Settings};
use crate::cli::ui;
use crate::domain::{Exit, Problem};
use crate::lab::LabOptions;
use crate::layout;
use crate::pipeline::{FillOptions, Job};
use crate::report::outcome::PackageSummary;
use crate::report::summary::Summary;

#[derive(Debug, clap::Args)]
pub struct SyncArgs {
    /// Vouch for the stale bodies of the items that match, instead of dropping them (repeatable)
    #[arg(long, value_name = "REGEX")]
    keep: Vec<String>,
    /// Judge everything and show the diff, but change no source
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    gates: GateOptions,
    #[command(flatten)]
    lab: LabOptions,
}

impl SyncArgs {
    pub fn add_to(&self, flags: &mut Settings) {
        flags.gates = self.gates.clone();
        flags.lab = self.lab.clone();
    }
}

pub fn run(context: &Context, args: &SyncArgs) -> Result<Exit> {
    context.refuse_item_filter("sync")?;
    let _exclusion = layout::exclude_other_runs(&context.workspace)?;
    let keep = RegexSet::new(&args.keep).map_err(|error| {
        Problem::new("a pattern for `--keep` is not valid")
            .note(error.to_string())
            .exit(Exit::Usage)
    })?;
    let trees = context.diversified_trees()?;
    let names: Vec<_> = trees
        .iter()
        .flat_map(|installed| installed.plan.bodies.keys())
        .map(|slot| &slot.item.0)
        .collect();
    // A misspelt pattern must not cost the body that it was meant to save.
    let is_used = |index: usize| names.iter().any(|name| keep.matches(name).matched(index));
    if let Some((_, pattern)) = args
        .keep
        .iter()
        .enumerate()
        .find(|(index, _)| !is_used(*index))
    {
        let problem = Problem::new(format!(
            "`--keep {pattern}` matches no item that has a variant"
        ));
        return Err(problem
            .help("`cargo diversify list` shows their names")
            .into());
    }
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
        ui::status("Syncing", &package.name);
        let job = Job {
            installed: &installed,
            options: &settings.for_judging(),
            fill: FillOptions::default(),
            keep: &keep,
            items: Vec::new(),
            dry_run: args.dry_run,
        };
        summary
            .outcomes
            .push(PackageSummary::new(&installed, job.run(None)?));
    }
    context.present(&summary)
}
