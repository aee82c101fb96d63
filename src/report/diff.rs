//! A body beside its reference, line by line, and what a reviewer must know of it.

use std::fmt::Write;

use anstyle::{AnsiColor, Style};
use camino::Utf8PathBuf;
use itertools::Itertools;
use serde::Serialize;
use similar::{ChangeTag, TextDiff};

use super::waiting::BranchRow;
use crate::domain::{Branch, ItemId, Origin, Ruling, Slot, Variant, wording};
use crate::items::Item;
use crate::layout::InstalledPackage;
use crate::store::{DropReason, Dropped, Id, PastReference, Store};
use crate::syntax::text;

/// What stands beside one body's diff, and its further fields in the JSON's `diffs[]`.
#[derive(Serialize)]
pub struct Remarks<'a> {
    /// For a stale body, the reference as it was accepted against today's. It is null if the store
    /// lacks the former.
    pub reference_change: Option<String>,
    pub branches: Vec<BranchRow>,
    /// The rulings without which it might not have been filed.
    pub rulings: Vec<&'a Ruling>,
    /// The helpers that the body bypasses, and that have changed since it was accepted.
    pub changed_helpers: Vec<String>,
    /// The two texts of `reference_change`.
    #[serde(skip)]
    pub references: Option<[String; 2]>,
}

/// One entry of the JSON's `dropped[]`.
#[derive(Serialize)]
pub struct DroppedRow<'a> {
    pub package: &'a str,
    pub item: &'a ItemId,
    pub variant: Option<Variant>,
    pub reason: DropReason,
    pub origin: Origin,
    pub source: &'a str,
    /// Its record, from the workspace's root.
    pub file: Utf8PathBuf,
    pub code: &'a str,
    /// It is null if the item is gone, or if the variant has dropped another body for it since.
    pub restore: Option<String>,
}

impl<'a> Remarks<'a> {
    pub fn of(
        installed: &InstalledPackage,
        store: &'a Store,
        item: &'a Item,
        variant: Variant,
    ) -> Self {
        let slot = Slot::new(&item.id, variant);
        let body = &installed.plan.bodies[&slot];
        let is_stale = body.reference != item.fingerprint;
        let past = store
            .references
            .get(&item.id, &Id::of_reference(&body.reference));
        let references = past.filter(|_| is_stale).map(|past| {
            [past, &PastReference::of(item)].map(|it| {
                let function = text::dedent(&it.function);
                it.attributes.iter().chain([&function]).join("\n")
            })
        });
        // An invariant holds for every body of the item. The user's word is about one of them.
        let id = Id::of_candidate(
            &item.id,
            &body.function.fingerprint(installed.inventory.edition),
        );
        let own = store
            .disputes
            .get(&item.id, &id)
            .map(|it| &it.dispute.rulings);
        let applies = |it: &&Ruling| {
            it.rules_input_out()
                && (it.invariant.is_some() || own.is_some_and(|own| own.contains(it)))
        };
        Self {
            reference_change: references
                .as_ref()
                .map(|[old, new]| unified(old, new, false)),
            branches: BranchRow::of_body(installed, store, &slot),
            rulings: store.rulings_on(item).filter(applies).collect(),
            changed_helpers: body.changed_helpers.clone(),
            references,
        }
    }
}

impl<'a> DroppedRow<'a> {
    pub fn new(installed: &'a InstalledPackage, store: &'a Store, dropped: &'a Dropped) -> Self {
        let body = &dropped.candidate;
        let is_latest = store.latest_dropped(&body.item).contains(&dropped);
        let can_return = is_latest && installed.inventory.item(&body.item).is_some();
        let package = match installed.workspace.members.len() {
            1 => String::new(),
            _ => format!(" -p {}", installed.package.name),
        };
        Self {
            package: &installed.package.name,
            item: &body.item,
            variant: body.variants.first().copied(),
            reason: dropped.reason,
            origin: body.author.origin,
            source: &body.author.source,
            file: store.dropped.file(dropped),
            code: &body.code,
            restore: can_return.then(|| {
                format!(
                    "cargo diversify sync{package} --restore '{}'",
                    body.item.pattern()
                )
            }),
        }
    }
}

impl std::fmt::Display for DroppedRow<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let why = match self.reason {
            DropReason::Stale => "it went stale",
            DropReason::Removed => "you removed it",
            DropReason::Broken => "it no longer compiled",
            DropReason::Failed => "it failed a gate",
            DropReason::Replaced => "another took its place",
            DropReason::Orphaned => "its function was gone",
        };
        let variant = self
            .variant
            .map(|it| format!(" in {it}"))
            .unwrap_or_default();
        write!(f, "{}{variant}: {why}\n  {}", self.item, self.file)?;
        self.restore.iter().try_for_each(|it| write!(f, "\n  {it}"))
    }
}

/// Every line of both texts, marked with `-`, `+` or a space, and coloured when `coloured`.
pub fn unified(reference: &str, variant: &str, coloured: bool) -> String {
    with_branches(reference, variant, coloured, &[])
}

/// The same, with each of `branches` at the end of its line.
pub fn with_branches(
    reference: &str,
    variant: &str,
    coloured: bool,
    branches: &[BranchRow],
) -> String {
    let [reference, variant] = [reference, variant].map(|text| wording::printable(text) + "\n");
    let by_line = (branches.iter()).into_group_map_by(|it| {
        (
            matches!(it.branch, Branch::Body(_)),
            Some(it.line_in_function),
        )
    });
    let paint = |colour: AnsiColor| {
        if coloured {
            colour.on_default()
        } else {
            Style::new()
        }
    };
    let mut text = String::new();
    for change in TextDiff::from_lines(&reference, &variant).iter_all_changes() {
        let style = match change.tag() {
            ChangeTag::Delete => paint(AnsiColor::Red),
            ChangeTag::Insert => paint(AnsiColor::Green),
            ChangeTag::Equal => Style::new(),
        };
        let line = change.value().trim_end_matches('\n');
        let _ = write!(text, "{style}{}{line}{style:#}", change.tag());
        let sides = [(false, change.old_index()), (true, change.new_index())];
        for row in sides.iter().filter_map(|it| by_line.get(it)).flatten() {
            let style = paint(AnsiColor::Yellow);
            let _ = write!(
                text,
                "  {style}<- {}{style:#}",
                wording::printable(mark(row))
            );
        }
        text.push('\n');
    }
    text
}

fn mark(row: &BranchRow) -> String {
    let owner = match row.branch {
        Branch::Reference(_) => "the reference's",
        Branch::Body(_) => "the body's",
    };
    let ruling = row.ruling.as_ref().map(|reason| {
        format!(
            "; you ruled that it cannot run: {}",
            reason.split_whitespace().join(" ")
        )
    });
    format!(
        "never ran: {owner} branch {}, where {}{}",
        row.id,
        row.kind,
        ruling.unwrap_or_default()
    )
}
