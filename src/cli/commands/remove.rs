//! `cargo diversify remove`: takes variants or single bodies out again. Compiles nothing.

use std::collections::BTreeSet;

use anyhow::{Result, bail};
use camino::Utf8Path;
use itertools::Itertools;

use super::Context;
use crate::cli::ui;
use crate::domain::{Exit, Problem, Slot, Variant, wording};
use crate::layout::{self, InstalledPackage, KeepFeatures, Removal};
use crate::pipeline::removal::{Archive, copy_variant_files};
use crate::workspace::{Changes, Package, STORE};

#[derive(Debug, clap::Args)]
pub struct RemoveArgs {
    /// Remove only this variant (repeatable)
    #[arg(long, value_name = "NAME")]
    variant: Vec<Variant>,
    /// Leave the features in the manifest, so that those who name them go on building
    #[arg(long)]
    keep_features: bool,
    /// List the files that would change, and change none
    #[arg(long)]
    dry_run: bool,
    /// Also take out bodies that hold your edits
    #[arg(long)]
    force: bool,
}

pub fn run(context: &Context, args: &RemoveArgs) -> Result<Exit> {
    let _exclusion = layout::exclude_other_runs(&context.workspace)?;
    let mut removal = Removal::new(&context.workspace)?;
    let packages = packages(context, &removal)?;
    let existing: BTreeSet<_> = packages
        .iter()
        .flat_map(|it| removal.variants(it))
        .collect();
    if let Some(absent) = args
        .variant
        .iter()
        .find(|variant| !existing.contains(variant))
    {
        bail!(
            Problem::new(format!("there is no {absent} to remove"))
                .help("`cargo diversify list` shows the variants")
        );
    }
    let variants: BTreeSet<_> = if args.variant.is_empty() {
        Variant::all().collect()
    } else {
        args.variant.iter().copied().collect()
    };
    let mut archive = Archive::default();
    for package in packages {
        if context.filters_items() {
            let installed = context.installed(package)?;
            let items: BTreeSet<_> = context
                .shown_items(&installed)?
                .into_iter()
                .map(|item| &item.id)
                .collect();
            let slots = installed.plan.bodies.keys();
            let slots =
                slots.filter(|slot| variants.contains(&slot.variant) && items.contains(&slot.item));
            let slots: BTreeSet<_> = slots.cloned().collect();
            if !slots.is_empty() {
                removal.add_bodies(&installed, &slots)?;
                archive.add_bodies(&mut removal, &installed, |it| slots.contains(it), |_| true)?;
            }
        } else {
            let keep = if args.keep_features {
                KeepFeatures::Yes
            } else {
                KeepFeatures::No
            };
            let has_variants = !removal.variants(package).is_disjoint(&variants);
            removal.add_variants(package, &variants, keep)?;
            // A lock that cannot be read is among `removal.edits`, and then whole files are copied.
            let workspace = &context.workspace;
            let installed = (has_variants.then(|| context.installed(package))).and_then(|read| {
                read.or_else(|_| InstalledPackage::without_sources(workspace, package))
                    .ok()
            });
            let goes = |slot: &Slot| variants.contains(&slot.variant);
            if args.variant.is_empty() {
                archive.add_package(&mut removal, workspace, package, installed.as_ref())?;
            } else if let Some(installed) = installed {
                archive.add_bodies(&mut removal, &installed, goes, goes)?;
            }
        }
    }
    if context.filters_items() && removal.bodies == 0 {
        bail!(
            Problem::new("the filter matches no item that has a variant")
                .help("`cargo diversify list` shows their names")
        );
    }
    if !args.force && !removal.edits.is_empty() {
        removal.edits.iter().for_each(ui::warning);
        bail!(
            Problem::new("nothing was removed, as that would delete what you wrote")
                .help("pass `--force` to delete it all the same")
        );
    }
    for (package, name) in removal.lingering() {
        ui::warning(
            &Problem::new(format!(
                "the feature `{name}` of `{}` stays, as your own code or manifests name it",
                package.name
            ))
            .help("take those uses out, then run `cargo diversify remove` again"),
        );
    }
    let changes = removal.changes()?;
    let mut edited_files = None;
    if !args.dry_run {
        archive.write()?;
        if !removal.edits.is_empty() {
            edited_files = copy_variant_files(&context.workspace, changes.keys())?;
        }
        removal.write()?;
    }
    report(context, args, &removal, &archive, &changes)?;
    if !args.dry_run {
        say_what_is_kept(context, &archive, edited_files.as_deref());
    }
    Ok(Exit::Done)
}

fn say_what_is_kept(context: &Context, archive: &Archive, edited_files: Option<&Utf8Path>) {
    let shown = |dir: &Utf8Path| {
        dir.strip_prefix(&context.workspace.root)
            .unwrap_or(dir)
            .to_owned()
    };
    let restore = "`cargo diversify sync --restore REGEX`";
    if archive.barred > 0 {
        ui::note(format!(
            "what was removed is kept in `{STORE}/dropped`, and stays out until you name it with {restore}"
        ));
    }
    for dir in archive.copies().map(|it| shown(it)) {
        ui::note(format!(
            "a copy of the bodies and candidates is in `{dir}`, where {restore} finds them until `cargo clean`"
        ));
    }
    if let Some(dir) = edited_files.map(shown) {
        ui::note(format!(
            "a copy of the variant files with your edits is in `{dir}`"
        ));
    }
    let staying = [
        (archive.disputes, "open dispute"),
        (archive.rulings, "ruling"),
    ];
    let staying = staying
        .iter()
        .filter(|it| it.0 > 0)
        .map(|(count, noun)| wording::count(*count, noun));
    let staying = staying.collect_vec();
    if !staying.is_empty() {
        ui::note(format!("`{STORE}` stays, with {}", staying.join(" and ")));
    }
}

/// The selected packages, or every member if the user named none and those have no variants.
fn packages<'a>(context: &'a Context, removal: &Removal) -> Result<Vec<&'a Package>> {
    let selected = context.workspace.select(&context.packages)?;
    let is_named = !context.packages.packages.is_empty() || context.packages.workspace;
    Ok(
        if is_named || selected.iter().any(|it| !removal.variants(it).is_empty()) {
            selected
        } else {
            context.workspace.members.iter().collect()
        },
    )
}

fn report(
    context: &Context,
    args: &RemoveArgs,
    removal: &Removal,
    archive: &Archive,
    changes: &Changes,
) -> Result<()> {
    if context.json {
        let files = |deleted: bool| {
            Vec::from_iter(
                changes
                    .iter()
                    .filter(|(_, text)| text.is_none() == deleted)
                    .map(|(file, _)| file),
            )
        };
        let document = serde_json::json!({
            "schema": 1,
            "variants": [],
            "dry_run": args.dry_run,
            "bodies": removal.bodies,
            "changed": files(false),
            "deleted": files(true),
            "copies": archive.copies().collect_vec(),
        });
        ui::print(format!("{document:#}\n"))?;
    } else if args.dry_run {
        for (file, text) in changes {
            let verb = if text.is_some() { "change" } else { "delete" };
            ui::print(format!("{verb} {}\n", wording::printable(file)))?;
        }
    }
    let bodies = match removal.bodies {
        1 => "1 body".to_owned(),
        count => format!("{count} bodies"),
    };
    let extent = format!(
        "{bodies}, touching {}",
        wording::count(changes.len(), "file")
    );
    match (changes.is_empty(), args.dry_run) {
        (true, _) => ui::note("there is nothing to remove"),
        (false, true) => ui::status("Would remove", extent),
        (false, false) => ui::status("Removed", extent),
    }
    Ok(())
}
