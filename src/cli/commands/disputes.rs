//! `cargo diversify disputes`. It compiles nothing.

use anyhow::Result;
use regex::Regex;
use serde_json::json;

use super::Context;
use crate::cli::ui;
use crate::domain::{Exit, ItemId, wording};
use crate::pipeline::last_findings;
use crate::report::dispute::DisputeRow;
use crate::report::waiting::BranchRow;
use crate::report::{entry, summary};
use crate::share;
use crate::store::Store;

#[derive(Debug, clap::Args)]
pub struct DisputesArgs {
    /// Show only the items whose names match, and their settled disputes in full
    #[arg(value_name = "REGEX")]
    pattern: Option<Regex>,
}

pub fn run(context: &Context, args: &DisputesArgs) -> Result<Exit> {
    context.refuse_item_filter("disputes")?;
    let is_wanted = |item: &ItemId| args.pattern.as_ref().is_none_or(|it| it.is_match(&item.0));
    let (mut disputes, mut branches, mut findings, mut shares) =
        (Vec::new(), Vec::new(), Vec::new(), Vec::new());
    for installed in &context.diversified_trees()? {
        let store = Store::of(installed)?;
        disputes.extend(
            DisputeRow::all(installed, &store)
                .into_iter()
                .filter(|it| is_wanted(&it.item)),
        );
        branches.extend(
            BranchRow::all(installed, &store)
                .into_iter()
                .filter(|it| is_wanted(&it.item)),
        );
        findings.extend(
            last_findings(installed)
                .into_iter()
                .filter(|_| args.pattern.is_none()),
        );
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
    if context.json {
        let document = json!({
            "schema": 1, "variants": shares, "disputes": disputes, "branches": branches, "findings": findings,
        });
        ui::print(format_args!("{document:#}\n"))?;
        return Ok(Exit::Done);
    }
    let (full, brief): (Vec<_>, Vec<_>) = disputes
        .iter()
        .partition(|it| it.is_open() || args.pattern.is_some());
    let mut blocks: Vec<_> = full.iter().map(|it| it.text()).collect();
    blocks.extend(list(
        "settled",
        brief
            .iter()
            .map(|it| format!("{}  {}: {}", it.id, it.item, it.standing())),
    ));
    let heading = "branches that never ran; rule on one with `cargo diversify resolve ID --cannot-occur REASON`";
    blocks.extend(list(heading, branches.iter().map(ToString::to_string)));
    blocks.extend(list(
        summary::FINDINGS,
        findings.iter().map(ToString::to_string),
    ));
    ui::print(blocks.join("\n"))?;
    let open = disputes.iter().filter(|it| it.is_open()).count();
    ui::status("Found", wording::count(open, "open dispute"));
    Ok(Exit::Done)
}

fn list(heading: &str, rows: impl Iterator<Item = String>) -> Option<String> {
    let rows: String = rows
        .map(|row| format!("  {}\n", row.replace('\n', "\n  ")))
        .collect();
    (!rows.is_empty()).then(|| wording::printable(format!("{heading}:\n{rows}")))
}
