//! `cargo diversify`: makes the variants that are missing or stale.

use anyhow::Result;

use super::Context;
use crate::cli::settings::{GateOptions, Settings, SourceOptions};
use crate::cli::ui;
use crate::domain::decision::Standing;
use crate::domain::{Exit, Problem, Slot, Variant, wording};
use crate::items::Item;
use crate::lab::{LabOptions, NoTests};
use crate::layout::{self, InstalledPackage};
use crate::pipeline::{FillOptions, Job, Upkeep};
use crate::report::outcome::PackageSummary;
use crate::report::summary::Summary;
use crate::sources::model::{self, Account, ModelOptions, Models, Request};
use crate::store::Store;

#[derive(Debug, clap::Args)]
pub struct DiversifyArgs {
    /// Judge everything and show the diff, but change no source
    #[arg(long)]
    dry_run: bool,
    /// Print the prompt of each selected item, and send nothing
    #[arg(long, conflicts_with = "json")]
    show_prompt: bool,
    #[command(flatten)]
    sources: SourceOptions,
    #[command(flatten)]
    models: ModelOptions,
    #[command(flatten)]
    gates: GateOptions,
    #[command(flatten)]
    lab: LabOptions,
}

impl DiversifyArgs {
    pub fn add_to(&self, flags: &mut Settings) {
        flags.sources = self.sources.clone();
        flags.models = self.models.clone();
        flags.gates = self.gates.clone();
        flags.lab = self.lab.clone();
    }
}

pub fn run(context: &Context, args: &DiversifyArgs) -> Result<Exit> {
    let _exclusion = layout::exclude_other_runs(&context.workspace)?;
    let mut summary = Summary {
        outcomes: Vec::new(),
        spent: None,
        dry_run: args.dry_run,
    };
    let upkeep = Upkeep::default();
    let account = Account::default();
    let mut sessions: Vec<(serde_json::Value, Option<Models>)> = Vec::new();
    let (mut lines_filed, mut found_items) = (0, false);
    let packages = context.workspace.select(&context.packages)?;
    for &package in &packages {
        // Read only now: the last package's features may have changed this one's manifest.
        let installed = context.installed(package)?;
        let settings = context.settings(package)?;
        let mut items = context.items(&installed)?;
        items.retain(|item| item.skip.is_none());
        if items.is_empty() && (installed.plan.variants.is_empty() || context.filters_items()) {
            continue;
        }
        found_items = true;
        if args.show_prompt {
            show_prompts(&installed, &settings, &items)?;
            continue;
        }
        let key = serde_json::to_value(&settings.models)?;
        if sessions.iter().all(|(other, _)| *other != key) {
            sessions.push((
                key.clone(),
                Models::new(
                    &settings.models,
                    installed.workspace,
                    settings.gates.seed(),
                    &account,
                )?,
            ));
        }
        let models = sessions
            .iter_mut()
            .find(|(other, _)| *other == key)
            .and_then(|(_, models)| models.as_mut());
        ui::status(
            "Diversifying",
            format!("{}: {}", package.name, wording::count(items.len(), "item")),
        );
        let job = Job {
            installed: &installed,
            options: &settings.for_judging(),
            fill: FillOptions {
                variants: settings.sources.variants,
                cluster: context.cluster(package)?,
                folders: settings.sources.from.clone(),
                rules: settings.sources.rules,
                items_are_named: context.names_items(),
                max_lines: (settings.sources.max_lines)
                    .map(|most| most.saturating_sub(lines_filed)),
            },
            upkeep: &upkeep,
            items,
            dry_run: args.dry_run,
        };
        let outcome = match job.run(models) {
            Err(error)
                if error.is::<NoTests>()
                    && packages.len() > 1
                    && installed.plan.variants.is_empty() =>
            {
                ui::warn(format!(
                    "`{}` has no tests, and is left as it is",
                    package.name
                ));
                continue;
            }
            outcome => PackageSummary::new(&installed, outcome?),
        };
        lines_filed += outcome
            .candidates
            .iter()
            .filter(|row| row.new)
            .map(|row| row.lines)
            .sum::<usize>();
        summary.outcomes.push(outcome);
    }
    if !found_items {
        return Err(nothing_selected(context).into());
    }
    if args.show_prompt {
        return Ok(Exit::Done);
    }
    if summary.outcomes.is_empty() {
        let problem = Problem::new("no selected package has both items and tests");
        return Err(problem
            .help("write tests, or name yours with `--test-command`")
            .into());
    }
    let has_models = sessions.iter().any(|(_, models)| models.is_some());
    summary.spent = has_models.then(|| account.spent());
    context.present(&summary)
}

fn show_prompts(installed: &InstalledPackage, settings: &Settings, items: &[&Item]) -> Result<()> {
    let (store, mut requests) = (Store::of(installed)?, Vec::new());
    for &item in items {
        let function = |variant| installed.plan.function(&Slot::new(&item.id, variant));
        let Some(variant) = Variant::all().find(|variant| function(*variant).is_none()) else {
            continue;
        };
        let taken = Variant::all().filter_map(function).cloned().collect();
        requests.push(Request {
            item,
            variant,
            model: 0,
            least_distance: settings.for_judging().policy.least_distance(Standing::New),
            taken,
            history: Vec::new(),
            rulings: store.reasons(item),
            port: None,
            may_decline: false,
        });
    }
    let prompts = model::prompts(
        &settings.models,
        installed.workspace,
        installed.package,
        &installed.inventory,
        &requests,
        settings.gates.seed(),
    )?;
    for (Request { item, variant, .. }, prompt) in prompts {
        ui::status("Prompt", format!("for {variant} of `{}`", item.id));
        ui::print(format_args!("{}\n", wording::printable(prompt)))?;
    }
    Ok(())
}

fn nothing_selected(context: &Context) -> Problem {
    let message = if context.filters_items() {
        "the filter matches no item that can be replaced"
    } else {
        "there is no item that can be replaced"
    };
    Problem::new(message)
        .help("`cargo diversify list` shows every item's name, and why any is skipped")
}
