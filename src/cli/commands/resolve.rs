//! `cargo diversify resolve`: the user's last word on a dispute or a branch. It compiles nothing.

use std::io::IsTerminal;

use anyhow::{Result, bail};
use itertools::Itertools;
use regex::Regex;
use serde_json::json;

use super::Context;
use crate::cli::ui;
use crate::domain::{Exit, Problem, wording};
use crate::layout::{self, InstalledPackage};
use crate::pipeline::resolution::{self, Choice};
use crate::report::dispute::DisputeRow;
use crate::report::waiting::BranchRow;
use crate::store::{BranchRuling, DisputeRecord, Store};

#[derive(Debug, clap::Args)]
#[command(group = clap::ArgGroup::new("choice"))]
pub struct ResolveArgs {
    /// The id of a dispute or branch, or a regex for the item of one open dispute [default: the only one]
    #[arg(value_name = "ID")]
    name: Option<String>,
    /// Put the fix and the witness into your code
    #[arg(long, group = "choice")]
    take_fix: bool,
    /// Put only the witness into your code
    #[arg(long, group = "choice")]
    take_witness: bool,
    /// Say that you have fixed the reference
    #[arg(long, group = "choice")]
    fixed: bool,
    /// Say that the reference is right. Later authors get the reason
    #[arg(long, group = "choice", value_name = "REASON")]
    reference_is_right: Option<String>,
    /// Say that the input cannot occur, or that the branch cannot run
    #[arg(long, group = "choice", value_name = "REASON")]
    cannot_occur: Option<String>,
}

enum Target {
    Dispute(Box<DisputeRecord>),
    Branch(BranchRow),
}

pub fn run(context: &Context, args: &ResolveArgs) -> Result<Exit> {
    context.refuse_item_filter("resolve")?;
    let _exclusion = layout::exclude_other_runs(&context.workspace)?;
    let packages = context.diversified_trees()?;
    let mut stores: Vec<_> = packages.iter().map(Store::of).try_collect()?;
    let (index, target) = find(&packages, &stores, args.name.as_deref())?;
    let (installed, store) = (&packages[index], &mut stores[index]);
    let (changed, done) = match (target, args.choice()) {
        (Target::Branch(row), Some(Choice::CannotOccur(reason))) => {
            let Some(item) = installed.inventory.item(&row.item) else {
                bail!("`{}` is gone", row.item)
            };
            let reason = resolution::require_reason(reason)?;
            store.branches.insert(BranchRuling {
                text: row.text,
                reason,
                ..BranchRuling::new(item, &row.body, row.branch)
            });
            (
                resolution::write(installed, store, None)?,
                format!("branch {} of `{}`", row.id, row.item),
            )
        }
        (Target::Branch(row), _) => bail!(
            Problem::new(format!("{} is a branch, and not a dispute", row.id))
                .help("add a test that runs it, or pass `--cannot-occur REASON`")
                .exit(Exit::Usage)
        ),
        (Target::Dispute(record), choice) => {
            let row = DisputeRow::new(installed, store, &record);
            let choice = choice.map_or_else(|| ask(&row), Ok)?;
            (
                resolution::resolve(installed, store, *record, choice)?,
                format!("dispute {} on `{}`", row.id, row.item),
            )
        }
    };
    ui::status(
        "Ruled",
        format!("on {done}, in {}", wording::count(changed.len(), "file")),
    );
    ui::note("run `cargo diversify sync` to judge the held candidates again");
    if context.json {
        let disputes = DisputeRow::all(installed, store);
        let document =
            json!({ "schema": 1, "variants": [], "changed": changed, "disputes": disputes });
        ui::print(format_args!("{document:#}\n"))?;
    }
    Ok(Exit::Done)
}

impl ResolveArgs {
    fn choice(&self) -> Option<Choice> {
        let choices = [
            self.take_fix.then_some(Choice::TakeFix),
            self.take_witness.then_some(Choice::TakeWitness),
            self.fixed.then_some(Choice::Fixed),
            self.reference_is_right
                .clone()
                .map(Choice::ReferenceIsRight),
            self.cannot_occur.clone().map(Choice::CannotOccur),
        ];
        choices.into_iter().flatten().next()
    }
}

/// Returns the index of the package too.
fn find(
    packages: &[InstalledPackage],
    stores: &[Store],
    name: Option<&str>,
) -> Result<(usize, Target), Problem> {
    let records = stores
        .iter()
        .enumerate()
        .flat_map(|(index, store)| store.disputes.iter().map(move |it| (index, it)));
    let dispute = |(index, record): (usize, &DisputeRecord)| {
        (index, Target::Dispute(Box::new(record.clone())))
    };
    if let Some(found) = records
        .clone()
        .find(|(_, it)| Some(it.candidate.id().as_str()) == name)
    {
        return Ok(dispute(found));
    }
    for (index, (installed, store)) in packages.iter().zip(stores).enumerate() {
        // The lock records no branches for an edit that `sync` has refused.
        let changed = installed
            .drift
            .keys()
            .flat_map(|slot| BranchRow::all_in_body(installed, store, slot));
        let mut rows = BranchRow::all(installed, store).into_iter().chain(changed);
        if let Some(row) = rows.find(|it| Some(it.id.as_str()) == name) {
            return Ok((index, Target::Branch(row)));
        }
    }
    let pattern = Regex::new(name.unwrap_or_default()).ok();
    let is_meant = |it: &DisputeRecord| {
        let item = &it.candidate.item.0;
        it.is_open()
            && (Some(item.as_str()) == name || pattern.as_ref().is_some_and(|it| it.is_match(item)))
    };
    let meant = records.filter(|(_, it)| is_meant(it)).collect_vec();
    let problem = match (&meant[..], name) {
        ([one], _) => return Ok(dispute(*one)),
        ([], None) => Problem::new("no dispute is open"),
        ([], Some(name)) => Problem::new(format!("`{name}` names no open dispute and no branch")),
        (several, _) => {
            let names = several
                .iter()
                .map(|(_, it)| format!("{} on `{}`", it.candidate.id(), it.candidate.item));
            names.fold(Problem::new("several open disputes match"), Problem::note)
        }
    };
    Err(problem.help("pass one of the ids that `cargo diversify disputes` shows"))
}

/// Shows the dispute, and lets a user at a terminal choose.
fn ask(row: &DisputeRow) -> Result<Choice> {
    let choices = row.choices();
    if !std::io::stdin().is_terminal() || choices.is_empty() {
        let notes = choices
            .iter()
            .map(|(flag, meaning)| format!("`{flag}`: {meaning}"));
        let problem = notes.fold(
            Problem::new(format!("say how dispute {} is to be settled", row.id)),
            Problem::note,
        );
        bail!(
            problem
                .help("pass one of the flags that `cargo diversify resolve --help` lists")
                .exit(Exit::Usage)
        );
    }
    ui::print(row.text())?;
    let menu = choices
        .iter()
        .zip(1..)
        .map(|((flag, _), number)| format!("{number} {flag}"))
        .join(", ");
    let answer = ui::ask(&format!("choose {menu}"))?;
    let chosen = choices
        .iter()
        .zip(1..)
        .find(|(_, number)| number.to_string() == answer);
    Ok(
        match chosen.and_then(|((flag, _), _)| flag.split(' ').next()) {
            Some("--take-fix") => Choice::TakeFix,
            Some("--take-witness") => Choice::TakeWitness,
            Some("--fixed") => Choice::Fixed,
            Some("--reference-is-right") => Choice::ReferenceIsRight(ui::ask("why")?),
            Some(_) => Choice::CannotOccur(ui::ask("why")?),
            None => bail!(
                Problem::new("nothing was chosen, and nothing changed")
                    .help("answer with one of the numbers")
            ),
        },
    )
}
