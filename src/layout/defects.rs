//! Every way in which what cargo would build from disk differs from the plan that was read.

use std::collections::BTreeSet;

use anyhow::Result;
use camino::Utf8Path;

use super::addition::Kind;
use super::compose;
use super::features::Features;
use super::frame::Site;
use super::pairing::{Pair, Pairing, Place, Recorded};
use super::{Defect, Slot, Tree, lock, manifest, text};
use crate::items::ItemId;
use crate::problem::Problem;
use crate::sources::Origin;
use crate::variant::Variant;

const SYNC: &str = "run `cargo diversify sync`";

/// Records, items and functions of one variant that lack their counterpart.
pub fn unpaired(tree: &Tree, variant: Variant, pairing: &Pairing) -> Vec<Defect> {
    let mut defects = Vec::new();
    for pair in pairing.pairs.iter().filter(|pair| pair.place.is_none()) {
        let Site { item, home, .. } = &pair.site;
        if !tree.disk.unparsed.contains_key(home) {
            let problem = Problem::new(format!("{variant} of `{}` is missing", item.id))
                .at(&item.file, item.line)
                .note(format!("the lock lists it, but {home} does not hold it"))
                .help(format!(
                    "restore it from version control, or {SYNC} to fall back to the reference"
                ));
            defects.push(Defect::new(variant, problem).about(&item.id));
        }
    }
    for (recorded, place) in &pairing.orphans {
        let problem = Problem::new(format!("{variant} of `{}` is orphaned", recorded.id))
            .note("the reference no longer has this function");
        let problem = match place {
            Some(place) => problem.at(&place.0, tree.disk.line(place)),
            None => problem.at(lock::path(tree.package), lock_line(tree, recorded.id)),
        };
        let defect = match is_users(tree, *recorded, place) {
            true => Defect::edit(
                variant,
                problem
                    .note("it holds your edits")
                    .help(format!("move or delete it, then {SYNC}")),
            ),
            false => Defect::new(variant, problem.help(format!("{SYNC} to drop it"))),
        };
        defects.push(defect.about(recorded.id));
    }
    for place in &pairing.strangers {
        let problem = Problem::new(format!(
            "`{}` in {variant} replaces no item",
            tree.disk.entry(place).name
        ));
        defects.push(outside_bodies(
            variant,
            problem.at(&place.0, tree.disk.line(place)),
        ));
    }
    defects
}

pub fn is_users(tree: &Tree, Recorded { record, .. }: Recorded, place: &Option<Place>) -> bool {
    let entry = place.as_ref().map(|place| tree.disk.entry(place));
    entry.is_some_and(|entry| record.origin == Origin::Edited || entry.fingerprint != record.body)
}

pub fn unreadable(tree: &Tree, pair: &Pair, place: &Place, reason: &str) -> Defect {
    let Site { item, variant, .. } = &pair.site;
    let problem = Problem::new(format!("{variant} of `{}` cannot be read", item.id))
        .at(&place.0, tree.disk.line(place))
        .note(reason)
        .help(format!("mend or delete it, then {SYNC}"));
    Defect::edit(*variant, problem).about(&item.id)
}

/// Attributes that are neither those that we wrote nor those that the reference has now.
pub fn changed_attributes(tree: &Tree, pair: &Pair, place: &Place) -> Option<Defect> {
    let Site { item, variant, .. } = &pair.site;
    let found = tree.disk.entry(place).frame.attribute_digest();
    let is_ours = pair
        .recorded
        .is_some_and(|it| it.record.attributes == found)
        || [false, true]
            .iter()
            .any(|idle| pair.site.frame(*idle).attribute_digest() == found);
    let problem = Problem::new(format!(
        "{variant} of `{}` has attributes that the reference lacks",
        item.id
    ))
    .at(&place.0, tree.disk.line(place))
    .note("a variant takes its attributes from the reference, and no gate judges others")
    .help(format!(
        "move them into the body or onto the reference, then {SYNC}"
    ));
    (!is_ours && found.is_some()).then(|| Defect::edit(*variant, problem).about(&item.id))
}

/// Compares the files with what rendering the plan would put in them.
pub fn against_plan(tree: &Tree) -> Result<Vec<Defect>> {
    let sites = tree.sites(&tree.plan)?;
    let mut defects = in_lock(tree);
    defects.extend(in_variant_files(tree, &sites));
    defects.extend(in_sources(tree, &sites)?);
    defects.extend(in_manifests(tree)?);
    Ok(defects)
}

fn in_lock(tree: &Tree) -> Vec<Defect> {
    let unlisted = tree.plan.variants.difference(&tree.disk.lock.variants);
    let defects = unlisted.map(|variant| {
        let problem = match tree.disk.footprint.lock_text {
            None => lock::missing(tree.package, *variant),
            Some(_) => Problem::new(format!(
                "`{}` does not list {variant}, of which the sources have lines",
                lock::NAME
            ))
            .at(lock::path(tree.package), 1)
            .help(format!(
                "{SYNC} to list it, or `cargo diversify remove --variant {variant}`"
            )),
        };
        Defect::new(*variant, problem)
    });
    defects.collect()
}

fn in_variant_files(tree: &Tree, sites: &[Site]) -> Vec<Defect> {
    let mut defects = Vec::new();
    let variant_of = |file: &Utf8Path| tree.disk.footprint.variant_files[file].0;
    for (path, invalid) in &tree.disk.unparsed {
        let problem = Problem::new(format!(
            "a file of {} does not parse: {}",
            variant_of(path),
            invalid.message
        ))
        .at(path, invalid.line)
        .help("mend it, or restore it from version control");
        defects.push(Defect::edit(variant_of(path), problem));
    }
    for (path, file) in &tree.disk.variant_files {
        for (chunk, _) in &file.foreign {
            let problem = Problem::new(format!(
                "{} holds code outside its bodies",
                variant_of(path)
            ));
            defects.push(outside_bodies(
                variant_of(path),
                problem.at(path, file.line(chunk.code.start)),
            ));
        }
    }
    for (home, parts) in tree.parts(&tree.plan, sites) {
        for part in parts.iter().filter(|part| !part.is_intact()) {
            let (slot, place) = (part.site.slot(), &tree.installed[&part.site.slot()].place);
            let is_reported = tree
                .defects
                .iter()
                .any(|it| it.variant == slot.variant && it.item.as_ref() == Some(&slot.item));
            if !is_reported
                && !tree
                    .drift
                    .get(&slot)
                    .is_some_and(|drift| drift.stale || drift.renamed_from.is_some())
            {
                let what = match place.0 == home {
                    true => "is not declared as its reference is".to_owned(),
                    false => format!("belongs in {home}"),
                };
                let problem = Problem::new(format!("{} of `{}` {what}", slot.variant, slot.item))
                    .at(&place.0, tree.disk.line(place))
                    .help(format!("{SYNC} to follow the reference"));
                defects.push(Defect::new(slot.variant, problem).about(&slot.item));
            }
        }
        let Some(file) = tree.disk.variant_files.get(home) else {
            continue;
        };
        for import in compose::needed_imports(&parts, tree.inventory.edition) {
            if !file.imported.contains(&text::canonical(&import)) {
                let problem =
                    Problem::new(format!("{} has lost the line `{import}`", variant_of(home)));
                defects.push(Defect::new(
                    variant_of(home),
                    problem.at(home, 1).help(format!("{SYNC} to restore it")),
                ));
            }
        }
    }
    defects
}

fn in_sources(tree: &Tree, sites: &[Site]) -> Result<Vec<Defect>> {
    let mut defects = Vec::new();
    let is_renamed = |slot: &Slot| {
        tree.drift
            .get(slot)
            .is_some_and(|drift| drift.renamed_from.is_some())
    };
    for (file, source) in tree.compare_sources(&tree.plan, sites)? {
        let reference = &tree.inventory.files[file].reference;
        for wanted in &source.missing {
            let (variant, noun) = (wanted.variant, wanted.kind.noun());
            let item = wanted.item.as_ref().and_then(|id| tree.inventory.item(id));
            if !item.is_some_and(|item| {
                is_renamed(&Slot {
                    item: item.id.clone(),
                    variant,
                })
            }) {
                let line = reference.line_on_disk(text::line_number(
                    source.reference,
                    wanted.spot.offset.saturating_sub(1),
                ));
                let subject = item.map_or(variant.to_string(), |item| {
                    format!("{variant} of `{}`", item.id)
                });
                let problem = Problem::new(format!("{subject} has lost its {noun}"))
                    .at(file, item.map_or(line, |item| item.line))
                    .help(format!("{SYNC} to restore it"));
                defects.push(Defect {
                    item: wanted.item.clone(),
                    ..Defect::new(variant, problem)
                });
            }
        }
        // One that is to be replaced has been reported as lost, or as renamed.
        let replaced = |kind, variant| {
            source
                .missing
                .iter()
                .filter(|it| (it.kind, it.variant) == (kind, variant))
                .count()
        };
        for stray in &source.stray {
            let like = source
                .stray
                .iter()
                .filter(|it| (it.kind, it.variant) == (stray.kind, stray.variant));
            if stray.kind == Kind::Switch || like.count() > replaced(stray.kind, stray.variant) {
                let mut items = tree
                    .inventory
                    .items
                    .iter()
                    .filter(|item| item.file == *file && stray.kind == Kind::Switch);
                let item = items.find(|item| item.function_start >= stray.offset);
                defects.push(without_body(
                    stray.kind,
                    stray.variant,
                    item.map(|item| &item.id),
                    file,
                    stray.line,
                ));
            }
        }
    }
    for file in tree
        .disk
        .footprint
        .sources
        .keys()
        .filter(|file| !tree.inventory.files.contains_key(*file))
    {
        let strays = tree.disk.additions(file).iter();
        defects.extend(strays.map(|it| without_body(it.kind, it.variant, None, file, it.line)));
    }
    // The line of a body that is reported as missing says nothing new.
    let reported: BTreeSet<_> = tree
        .defects
        .iter()
        .map(|it| (it.variant, it.item.clone()))
        .collect();
    defects.retain(|it| it.item.is_none() || !reported.contains(&(it.variant, it.item.clone())));
    Ok(defects)
}

fn in_manifests(tree: &Tree) -> Result<Vec<Defect>> {
    let mut defects = Vec::new();
    let concerned = |name: &str| -> Vec<Variant> {
        let variants = tree.plan.variants.iter().copied();
        variants
            .filter(|it| {
                name.parse::<Variant>()
                    .ok()
                    .is_none_or(|named| named == *it)
            })
            .collect()
    };
    let dependents = tree.workspace.dependents(tree.package);
    for difference in Features::read(tree.workspace)?.differences() {
        let (package, name) = (difference.package, &difference.name);
        let what = match (package.id == tree.package.id, difference.is_wanted) {
            (true, true) => "has lost its feature",
            (false, true) if dependents.iter().any(|it| it.id == package.id) => {
                "does not forward the feature"
            }
            _ => continue,
        };
        let problem = Problem::new(format!("`{}` {what} `{name}`", package.name))
            .at(package.manifest(), difference.line)
            .help(format!("{SYNC} to restore it"));
        defects.extend(
            concerned(name)
                .into_iter()
                .map(|variant| Defect::new(variant, problem.clone())),
        );
    }
    // A feature that turns on `reference` or another variant makes a build other than its name says.
    let features = &tree.package.features;
    let ours = super::features::names(&tree.plan.variants);
    for start in ours.iter().map(String::as_str).chain(["default"]) {
        let (mut reached, mut pending) = (BTreeSet::from([start]), vec![start]);
        while let Some(name) = pending.pop() {
            let enabled = features.get(name).into_iter().flatten().map(String::as_str);
            pending.extend(enabled.filter(|name| reached.insert(name)));
        }
        for name in reached
            .into_iter()
            .filter(|name| *name != start && ours.contains(*name))
        {
            let problem = Problem::new(format!("the feature `{start}` turns on `{name}`"))
                .at(
                    tree.package.manifest(),
                    manifest::line(&tree.disk.manifest, start),
                )
                .note("a build would not be the one that its features name")
                .help(format!("take `{name}` out of it"));
            defects.extend(
                concerned(start)
                    .into_iter()
                    .map(|variant| Defect::edit(variant, problem.clone())),
            );
        }
    }
    Ok(defects)
}

fn outside_bodies(variant: Variant, problem: Problem) -> Defect {
    let problem = problem
        .note("the gates judge only the functions that replace an item")
        .help(format!("move it into the body that needs it, then {SYNC}"));
    Defect::edit(variant, problem)
}

fn without_body(
    kind: Kind,
    variant: Variant,
    item: Option<&ItemId>,
    file: &Utf8Path,
    line: usize,
) -> Defect {
    let on = item.map(|item| format!(" on `{item}`")).unwrap_or_default();
    let problem = Problem::new(format!(
        "a {} of {variant}{on} has no body behind it",
        kind.noun()
    ))
    .at(file, line)
    .help(format!("{SYNC} to take it out"));
    Defect {
        item: item.cloned(),
        ..Defect::new(variant, problem)
    }
}

fn lock_line(tree: &Tree, item: &ItemId) -> usize {
    let text = tree.disk.footprint.lock_text.as_deref().unwrap_or_default();
    text::line_number(text, text.find(&item.0).unwrap_or(0))
}

impl Defect {
    fn new(variant: Variant, problem: Problem) -> Self {
        Self {
            variant,
            item: None,
            problem,
            holds_edit: false,
        }
    }

    fn edit(variant: Variant, problem: Problem) -> Self {
        Self {
            holds_edit: true,
            ..Self::new(variant, problem)
        }
    }

    fn about(self, item: &ItemId) -> Self {
        Self {
            item: Some(item.clone()),
            ..self
        }
    }
}
