//! `cargo diversify list`.

use std::fmt::{self, Write};

use anyhow::Result;
use clap::parser::ValueSource;
use clap::{ArgMatches, Args};
use serde::Serialize;

use super::Context;
use crate::cli::settings::{GateOptions, Settings};
use crate::cli::ui;
use crate::domain::{Exit, wording};
use crate::items::Unread;
use crate::lab::{LabOptions, NoTests};
use crate::layout::{self, InstalledPackage};
use crate::pipeline::{FillOptions, Job, Upkeep};
use crate::report::entry::{self, Entry, State};
use crate::report::forecast::ForecastRow;
use crate::share::{self, VariantShare};
use crate::sources::model::{ModelOptions, Models};

/// Longer names push their own line's columns aside, and not everyone's.
const WIDEST_NAME: usize = 60;

#[derive(Debug, clap::Args)]
pub struct ListArgs {
    /// Run the tests, and say what a run with models could replace and would spend. It needs no key,
    /// and sends nothing. Implied by --model and each other option of such a run
    #[arg(long)]
    plan: bool,
    /// Plan for this many variants
    #[arg(long, value_name = "N")]
    variants: Option<usize>,
    /// Plan to replace at most N more lines
    #[arg(long, value_name = "N")]
    max_lines: Option<usize>,
    #[command(flatten)]
    models: ModelOptions,
    #[command(flatten)]
    gates: GateOptions,
    #[command(flatten)]
    lab: LabOptions,
}

#[derive(Default, Serialize)]
struct Listing<'a> {
    schema: u32,
    packages: Vec<Size<'a>>,
    variants: Vec<VariantShare>,
    items: Vec<Entry<'a>>,
    unread: Vec<&'a Unread>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    plan: Vec<ForecastRow>,
}

#[derive(Serialize)]
struct Size<'a> {
    name: &'a str,
    code_lines: usize,
}

impl ListArgs {
    /// A model in the manifest or the environment must not make a plain `list` build anything.
    pub fn plan_if_an_option_is_typed(&mut self, matches: &ArgMatches) {
        let own = Self::augment_args(clap::Command::new("list"));
        let mut sources =
            (own.get_arguments()).map(|it| matches.value_source(it.get_id().as_str()));
        self.plan = sources.any(|it| it == Some(ValueSource::CommandLine));
    }

    pub fn add_to(&self, flags: &mut Settings) {
        flags.sources.variants = self.variants;
        flags.sources.max_lines = self.max_lines;
        flags.models = self.models.clone();
        flags.gates = self.gates.clone();
        flags.lab = self.lab.clone();
    }
}

pub fn run(context: &Context, args: &ListArgs) -> Result<Exit> {
    let exclusion = (args.plan).then(|| layout::exclude_other_runs(&context.workspace));
    let _exclusion = exclusion.transpose()?;
    let trees = context.trees()?;
    context.require_items(&trees)?;
    let mut listing = Listing {
        schema: 1,
        ..Listing::default()
    };
    for installed in &trees {
        let (name, inventory) = (installed.package.name.as_str(), &installed.inventory);
        let entries: Vec<_> = context
            .shown_items(installed)?
            .into_iter()
            .map(|it| Entry::of(installed, it))
            .collect();
        let unread = if context.filters_items() {
            &[][..]
        } else {
            &inventory.unread
        };
        let shares = share::shares(name, inventory, &entry::settled_plan(installed), &[]);
        let plan = match (args.plan).then(|| forecast(context, installed)) {
            Some(Err(error)) if error.is::<NoTests>() && trees.len() > 1 => {
                ui::warn(format!("`{name}` has no tests, so it has no plan"));
                None
            }
            plan => plan.transpose()?.flatten(),
        };
        if !context.json {
            let text = describe(installed, &entries, unread, &shares, plan.as_ref())?;
            ui::print(wording::printable(text))?;
        }
        installed
            .defects
            .iter()
            .for_each(|defect| ui::warning(&defect.problem));
        listing.packages.push(Size {
            name,
            code_lines: inventory.code_lines,
        });
        listing.variants.extend(shares);
        listing.items.extend(entries);
        listing.unread.extend(unread);
        listing.plan.extend(plan);
    }
    if context.json {
        ui::print(serde_json::to_string_pretty(&listing)? + "\n")?;
    }
    Ok(Exit::Done)
}

/// A package in which nothing can be replaced has none.
fn forecast(context: &Context, installed: &InstalledPackage) -> Result<Option<ForecastRow>> {
    let (package, mut items) = (installed.package, context.items(installed)?);
    items.retain(|item| item.skip.is_none());
    if items.is_empty() {
        return Ok(None);
    }
    let settings = context.settings(package)?;
    let seed = settings.gates.seed();
    let mut models = Models::for_pricing(&settings.models, installed.workspace, seed)?;
    let job = Job {
        installed,
        options: &settings.for_judging(),
        fill: FillOptions {
            variants: settings.sources.variants,
            cluster: context.cluster(package)?,
            items_are_named: context.names_items(),
            max_lines: settings.sources.max_lines,
            ..FillOptions::default()
        },
        upkeep: &Upkeep::default(),
        items,
        dry_run: true,
    };
    let forecast = job.forecast(&mut models)?;
    Ok(forecast.map(|it| ForecastRow::new(&package.name, &it)))
}

fn describe(
    installed: &InstalledPackage,
    entries: &[Entry],
    unread: &[Unread],
    shares: &[VariantShare],
    plan: Option<&ForecastRow>,
) -> Result<String, fmt::Error> {
    let mut text = String::new();
    let remarks = plan.map(ForecastRow::remarks).unwrap_or_default();
    let widths = entries.iter().map(|entry| entry.id.0.chars().count());
    let width = widths.filter(|it| *it <= WIDEST_NAME).max().unwrap_or(0);
    for entry in entries {
        let size = wording::count(entry.code_lines, "line");
        let size = if entry.code_lines == 1 {
            size + " "
        } else {
            size
        };
        write!(
            text,
            "{:width$} {size:>9}  {}:{}",
            entry.id, entry.file, entry.line
        )?;
        let is_replaced = entry
            .variants
            .values()
            .any(|it| it.state != State::Reference);
        match entry.skip {
            Some(reason) => writeln!(text, "  skipped: {reason}")?,
            None if let Some(remark) = remarks.get(entry.id) => writeln!(text, "  {remark}")?,
            None if !is_replaced && !entry.variants.is_empty() => writeln!(text, "  not replaced")?,
            None => writeln!(text)?,
        }
        for (variant, version) in entry.variants.iter().filter(|_| is_replaced) {
            writeln!(text, "    {variant}: {version}")?;
        }
    }
    for place in unread {
        writeln!(
            text,
            "{}:{}  skipped: {}",
            place.file, place.line, place.reason
        )?;
    }
    let replaceable = || entries.iter().filter(|entry| entry.skip.is_none());
    writeln!(
        text,
        "\n{}: {} can be replaced, with {} of {}; {} skipped",
        installed.package.name,
        wording::count(replaceable().count(), "item"),
        replaceable().map(|entry| entry.code_lines).sum::<usize>(),
        wording::count(installed.inventory.code_lines, "code line"),
        entries.len() - replaceable().count(),
    )?;
    shares
        .iter()
        .try_for_each(|share| writeln!(text, "{share}"))?;
    plan.iter().try_for_each(|plan| write!(text, "{plan}"))?;
    Ok(text)
}
