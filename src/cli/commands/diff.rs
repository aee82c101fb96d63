//! `cargo diversify diff`.

use anstyle::{AnsiColor, Style};
use anyhow::{Result, bail};
use regex::Regex;
use serde_json::json;

use super::Context;
use crate::cli::ui;
use crate::domain::{Exit, Problem, Variant, wording};
use crate::report::diff;
use crate::report::entry::{self, Entry, Replacement};
use crate::share;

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
    let (mut entries, mut shares) = (Vec::new(), Vec::new());
    for installed in &trees {
        let mut items = context.items(installed)?;
        items.retain(|item| {
            args.pattern
                .as_ref()
                .is_none_or(|it| it.is_match(&item.id.0))
        });
        entries.extend(items.into_iter().map(|item| Entry::of(installed, item)));
        if context.json {
            let plan = entry::settled_plan(installed);
            shares.extend(share::shares(
                &installed.package.name,
                &installed.inventory,
                &plan,
                &[],
            ));
        }
    }
    let mut bodies = entry::weakest_first(&entries);
    bodies.retain(|(_, variant, ..)| args.variant.is_empty() || args.variant.contains(variant));
    if bodies.is_empty() {
        bail!(
            Problem::new("no replaced item matches").help("`cargo diversify list` shows the names")
        );
    }

    let (mut documents, mut unmeasured) = (Vec::new(), 0);
    for (entry, variant, version, body) in &bodies {
        let Some([reference, own]) = sides(entry, body, args.asm) else {
            unmeasured += 1;
            continue;
        };
        let lines = diff::unified(&reference, &own, !context.json);
        if context.json {
            documents.push(json!({
                "package": entry.package, "item": entry.id, "file": entry.file, "line": entry.line,
                "variant": variant, "version": version, "diff": lines,
            }));
            continue;
        }
        let title = wording::printable(format!("{} in {variant}", entry.id));
        let about = wording::printable(format!("{}:{}  {version}", entry.file, entry.line));
        ui::print(format!(
            "{BOLD}{title}{BOLD:#}\n{CYAN}{about}{CYAN:#}\n{lines}\n"
        ))?;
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
        let document = json!({ "schema": 1, "variants": shares, "diffs": documents });
        ui::print(format_args!("{document:#}\n"))?;
    }
    Ok(Exit::Done)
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
