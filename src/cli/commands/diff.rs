//! `cargo diversify diff`.

use anstyle::{AnsiColor, Style};
use anyhow::{Result, bail};
use itertools::Itertools;
use regex::Regex;
use serde_json::json;

use super::Context;
use crate::cli::ui;
use crate::domain::wording::{self, printable};
use crate::domain::{Exit, ItemId, Problem, Variant};
use crate::items::bypassed;
use crate::layout::InstalledPackage;
use crate::report::diff::{self, DroppedRow, Remarks};
use crate::report::entry::{self, Entry, Replacement};
use crate::share;
use crate::store::Store;

const BOLD: Style = Style::new().bold();
const CYAN: Style = AnsiColor::Cyan.on_default();

#[derive(Debug, clap::Args)]
pub struct DiffArgs {
    /// Show only the items whose names match
    #[arg(value_name = "REGEX")]
    pattern: Option<Regex>,
    /// Compare machine code, as the last run or `check` measured it
    #[arg(long)]
    asm: bool,
    /// Show only this variant (repeatable)
    #[arg(long, value_name = "NAME")]
    variant: Vec<Variant>,
}

pub fn run(context: &Context, args: &DiffArgs) -> Result<Exit> {
    let trees = context.diversified_trees()?;
    if trees.is_empty() {
        bail!(
            Problem::new("there are no variants to show")
                .help("run `cargo diversify` to make some")
        );
    }
    let stores: Vec<_> = trees.iter().map(Store::of).try_collect()?;
    let (mut entries, mut dropped) = (Vec::new(), Vec::new());
    for (installed, store) in trees.iter().zip(&stores) {
        let items = context.shown_items(installed)?.into_iter();
        let items = items.filter(|item| args.matches(&item.id));
        entries.extend(items.map(|item| Entry::of(installed, item)));
        dropped.extend(dropped_rows(context, args, installed, store)?);
    }
    let mut bodies = entry::weakest_first(&entries);
    bodies.retain(|(_, variant, ..)| args.shows(Some(*variant)));
    if bodies.is_empty() && dropped.is_empty() {
        bail!(
            Problem::new("no replaced item matches").help("`cargo diversify list` shows the names")
        );
    }

    let packages = trees.iter().zip(&stores);
    let packages = packages.into_group_map_by(|(it, _)| it.package.name.as_str());
    let (mut documents, mut unmeasured) = (Vec::new(), 0);
    for (entry, variant, version, body) in &bodies {
        let Some([reference, own]) = sides(entry, body, args.asm) else {
            unmeasured += 1;
            continue;
        };
        let (installed, store) = packages[entry.package][0];
        let remarks = Remarks::of(installed, store, entry.item, *variant);
        if context.json {
            documents.push(json!({
                "package": entry.package, "item": entry.id, "file": entry.file, "line": entry.line,
                "variant": variant, "version": version, "diff": diff::unified(&reference, &own, false),
                "reference_change": remarks.reference_change, "branches": remarks.branches,
                "rulings": remarks.rulings,
            }));
            continue;
        }
        let title = printable(format!("{} in {variant}", entry.id));
        let mut text = format!("{BOLD}{title}{BOLD:#}\n");
        text += &caption(format!("{}:{}  {version}", entry.file, entry.line));
        text.extend(remarks.rulings.iter().map(caption));
        if !remarks.changed_helpers.is_empty() {
            text += &caption(bypassed::describe(&remarks.changed_helpers));
        }
        if let Some([old, new]) = remarks.references.as_ref().filter(|_| !args.asm) {
            text += &caption("the change to the reference since this body was accepted:");
            text += &diff::unified(old, new, true);
            if old == new {
                text += &caption("it lies in the header or the attributes of its block");
            }
            text += &caption("today's reference, and the body:");
        }
        let branches = if args.asm { &[][..] } else { &remarks.branches };
        ui::print(text + &diff::with_branches(&reference, &own, true, branches) + "\n")?;
    }
    if unmeasured > 0 {
        let what = wording::count(unmeasured, "replacement");
        let problem = Problem::new(format!("no machine code is stored for {what}"))
            .help("run `cargo diversify check`, which measures it");
        if unmeasured == bodies.len() {
            bail!(problem);
        }
        ui::warning(&problem);
    }
    if context.json {
        let shares = trees.iter().flat_map(|it| {
            share::shares(
                &it.package.name,
                &it.inventory,
                &entry::settled_plan(it),
                &[],
            )
        });
        let document = json!({
            "schema": 1, "variants": shares.collect_vec(), "diffs": documents, "dropped": dropped,
        });
        ui::print(format_args!("{document:#}\n"))?;
    } else if !dropped.is_empty() {
        let rows = printable(dropped.iter().join("\n"));
        ui::print(format!("{BOLD}dropped bodies{BOLD:#}\n{rows}\n"))?;
    }
    Ok(Exit::Done)
}

impl DiffArgs {
    fn matches(&self, item: &ItemId) -> bool {
        self.pattern.as_ref().is_none_or(|it| it.is_match(&item.0))
    }

    fn shows(&self, variant: Option<Variant>) -> bool {
        self.variant.is_empty() || variant.is_some_and(|it| self.variant.contains(&it))
    }
}

fn dropped_rows<'a>(
    context: &Context,
    args: &DiffArgs,
    installed: &'a InstalledPackage,
    store: &'a Store,
) -> Result<Vec<DroppedRow<'a>>> {
    let filter = context.flag_filter()?;
    let is_selected = |id: &ItemId| match installed.inventory.item(id) {
        Some(item) => filter.admits(installed.package, item),
        None => !context.filters_items(),
    };
    let dropped = store
        .dropped
        .iter()
        .sorted_by_key(|it| (&it.candidate.item, it.order));
    let rows = dropped.map(|it| DroppedRow::new(installed, store, it));
    Ok(rows
        .filter(|it| is_selected(it.item) && args.matches(it.item) && args.shows(it.variant))
        .collect())
}

fn caption(text: impl std::fmt::Display) -> String {
    format!("{CYAN}{}{CYAN:#}\n", printable(text))
}

/// The reference's text and the body's.
fn sides(entry: &Entry, body: &Replacement, asm: bool) -> Option<[String; 2]> {
    Some(if asm {
        body.listings
            .as_ref()?
            .each_ref()
            .map(|it| it.instructions.join("\n"))
    } else {
        [&entry.item.function, body.function].map(|it| it.unindented())
    })
}
