//! `cargo diversify blank`.

use anyhow::Result;
use camino::Utf8PathBuf;
use serde_json::json;

use super::Context;
use crate::blank::Blank;
use crate::cli::ui;
use crate::domain::{Exit, wording};
use crate::report::entry;
use crate::share;
use crate::sources::folder::declaration;

#[derive(Debug, clap::Args)]
pub struct BlankArgs {
    /// Where to write the copy: a new or empty folder
    dir: Utf8PathBuf,
}

pub fn run(context: &Context, args: &BlankArgs) -> Result<Exit> {
    let trees = context.trees()?;
    context.require_items(&trees)?;
    let mut wanted = Vec::new();
    for installed in &trees {
        wanted.push((installed, context.items(installed)?));
    }
    let blank = Blank::write(&context.workspace, &wanted, &args.dir)?;

    let dir = &args.dir;
    for (item, why) in &blank.kept {
        ui::status("Kept", format!("the body of `{}`: {why}", item.id));
    }
    let blanked = wording::count(blank.hidden.len(), "item");
    ui::status("Wrote", format!("{dir}, without the bodies of {blanked}"));
    ui::note(format!(
        "name the author in {}, and take the result back with `cargo diversify --from {dir}`",
        dir.join(declaration::FILE)
    ));
    if context.json {
        let shares = trees.iter().flat_map(|installed| {
            share::shares(
                &installed.package.name,
                &installed.inventory,
                &entry::settled_plan(installed),
                &[],
            )
        });
        let kept = blank
            .kept
            .iter()
            .map(|(item, why)| json!({ "item": item.id, "reason": why }));
        let document = json!({
            "schema": 1,
            "variants": Vec::from_iter(shares),
            "blanked": Vec::from_iter(blank.hidden.iter().map(|item| &item.id)),
            "kept": Vec::from_iter(kept),
        });
        ui::print(format_args!("{document:#}\n"))?;
    }
    Ok(Exit::Done)
}
