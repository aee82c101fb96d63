//! Measures how much of a crate can be compared at all, by offering each function its own body.

mod offer;
mod tally;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::UNIX_EPOCH;

use anyhow::{Context, Result, ensure};
use cargo_metadata::MetadataCommand;
use serde_json::Value;

use self::tally::Tally;
use crate::corpus::{self, Checkout};
use crate::measure::Measured;

#[derive(clap::Args)]
#[group(id = "own_bodies_options")]
pub struct Options {
    /// With --own-bodies: only the items whose name matches
    #[arg(long, value_name = "REGEX", requires = "own_bodies")]
    item: Vec<String>,
    /// With --own-bodies: more flags for the tool, as a shell would split them
    #[arg(long, allow_hyphen_values = true, requires = "own_bodies")]
    flags: Option<String>,
    /// With --own-bodies: also assemble and test the bodies as a variant
    #[arg(long, requires = "own_bodies")]
    whole_variant: bool,
    /// With --own-bodies: where each run's JSON and log are kept [default: beside the crates]
    #[arg(long, value_name = "DIR", requires = "own_bodies")]
    keep: Option<PathBuf>,
}

pub fn measure(tool: &Path, crates: &[String], options: &Options) -> Result<()> {
    // The tool runs in the crate's folder, where a relative path would mean something else.
    let tool = fs_err::canonicalize(tool)?;
    let mut disagreements = 0;
    for name in crates {
        println!("\n## {name}\n");
        let tally = measure_one(&tool, name, options);
        let tally = tally.with_context(|| format!("cannot measure {name}"))?;
        print!("\n{tally}");
        disagreements += tally.disagreements.len();
    }
    ensure!(disagreements == 0, "a body disagrees with itself");
    Ok(())
}

fn measure_one(tool: &Path, name: &str, options: &Options) -> Result<Tally> {
    let checkout = if corpus::NAMES.contains(&name) || !Path::new(name).is_dir() {
        Checkout::fresh(name)?
    } else {
        Checkout::in_place(Path::new(name))?
    };
    let flags = shlex::split(options.flags.as_deref().unwrap_or_default());
    let flags = flags.context("--flags has a quote that is not closed")?;
    let mut parts = flags.splitn(2, |it| it == "--");
    let [flags, test_args] = [(); 2].map(|()| parts.next().unwrap_or_default());
    let command = |first: &[&str], flags: &[String]| {
        let mut command = checkout.command(tool);
        command.args(first).arg("--json").args(flags);
        command.args(options.item.iter().map(|it| format!("--item={it}")));
        command
    };

    let listed = Measured::of(&mut command(&["list"], &selection(flags)))?.succeeded()?;
    let listing = serde_json::from_str(&listed.stdout)?;
    let folder = tempfile::tempdir()?;
    write_candidates(&checkout, &listing, folder.path())?;

    let mut command = command(&["--dry-run", "--min-distance=0"], flags);
    // With no room in a variant, each body is still judged, and none is assembled.
    command.args((!options.whole_variant).then_some("--max-lines=0"));
    command.arg("--from").arg(folder.path());
    let run = Measured::of(command.arg("--").args(checkout.test_args).args(test_args))?;
    let kept = keep(&checkout, options, &listed, &run)?;
    println!("run: {run}\nkept in {}", kept.display());
    // An empty variant is a result too.
    let has_result = matches!(run.code, Some(0 | 100));
    ensure!(has_result, "the run failed:\n{}", run.stderr);
    let document = serde_json::from_str(&run.stdout)?;
    crate::table::print_stages(&document);
    Tally::of(&listing, &document)
}

/// The flags that decide which items there are. `list` takes no others.
fn selection(flags: &[String]) -> Vec<String> {
    const SWITCHES: &str = "--workspace --all-features --no-default-features --offline --locked";
    const OPTIONS: &str = "-p --package --exclude -F --features --target --item --skip --file";
    let is_among = |names: &str, flag: &str| names.split(' ').any(|it| it == flag);
    let (mut flags, mut selection) = (flags.iter(), Vec::new());
    while let Some(flag) = flags.next() {
        let name = match flag.split_once('=') {
            _ if !flag.starts_with("--") => flag.get(..2).unwrap_or_default(),
            Some((name, _)) => name,
            None => flag,
        };
        if is_among(OPTIONS, flag) {
            selection.extend([flag].into_iter().chain(flags.next()).cloned());
        } else if is_among(OPTIONS, name) || is_among(SWITCHES, flag) {
            selection.push(flag.clone());
        }
    }
    selection
}

fn write_candidates(checkout: &Checkout, listing: &Value, folder: &Path) -> Result<()> {
    let mut metadata = MetadataCommand::new();
    let metadata = metadata.current_dir(&checkout.dir).no_deps().exec()?;
    let items = listing["items"].as_array().into_iter().flatten();
    let items = items.filter(|item| item["skip"].is_null());
    for file in BTreeSet::from_iter(items.filter_map(|item| item["file"].as_str())) {
        let source = fs_err::read_to_string(metadata.workspace_root.join(file))?;
        let bodies = offer::own_bodies(&source).with_context(|| format!("cannot parse {file}"))?;
        let path = folder.join(file);
        fs_err::create_dir_all(path.parent().unwrap_or(folder))?;
        fs_err::write(path, bodies)?;
    }
    Ok(())
}

/// Each run gets a folder of its own, so that runs can be compared.
fn keep(
    checkout: &Checkout,
    options: &Options,
    listed: &Measured,
    run: &Measured,
) -> Result<PathBuf> {
    let name = checkout.dir.file_name().unwrap_or_default().display();
    let parent = (options.keep.clone()).unwrap_or_else(|| corpus::home().join("own-bodies"));
    let dir = parent.join(format!("{name}-{}", UNIX_EPOCH.elapsed()?.as_secs()));
    fs_err::create_dir_all(&dir)?;
    fs_err::write(dir.join("list.json"), &listed.stdout)?;
    fs_err::write(dir.join("run.json"), &run.stdout)?;
    fs_err::write(dir.join("run.log"), &run.stderr)?;
    Ok(dir)
}
