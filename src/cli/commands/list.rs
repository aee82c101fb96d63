//! `cargo diversify list`.

use std::fmt::{self, Write};

use anyhow::Result;
use serde::Serialize;

use super::Context;
use crate::cli::ui;
use crate::domain::{Exit, wording};
use crate::items::Unread;
use crate::layout::InstalledPackage;
use crate::report::entry::{self, Entry, State};
use crate::share::{self, VariantShare};

/// Longer names push their own line's columns aside, and not everyone's.
const WIDEST_NAME: usize = 60;

#[derive(Debug, clap::Args)]
pub struct ListArgs {}

#[derive(Default, Serialize)]
struct Listing<'a> {
    schema: u32,
    packages: Vec<Size<'a>>,
    variants: Vec<VariantShare>,
    items: Vec<Entry<'a>>,
    unread: Vec<&'a Unread>,
}

#[derive(Serialize)]
struct Size<'a> {
    name: &'a str,
    code_lines: usize,
}

pub fn run(context: &Context, _: &ListArgs) -> Result<Exit> {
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
        if !context.json {
            ui::print(wording::printable(describe(
                installed, &entries, unread, &shares,
            )?))?;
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
    }
    if context.json {
        ui::print(serde_json::to_string_pretty(&listing)? + "\n")?;
    }
    Ok(Exit::Done)
}

fn describe(
    installed: &InstalledPackage,
    entries: &[Entry],
    unread: &[Unread],
    shares: &[VariantShare],
) -> Result<String, fmt::Error> {
    let mut text = String::new();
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
    Ok(text)
}
