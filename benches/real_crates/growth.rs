//! Times every command on generated crates of two sizes, to show that none grows faster than they do.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, ensure};
use itertools::Itertools;

use crate::measure::Measured;

/// For a crate of ten times the size.
const MOST_RATIO: f64 = 15.0;

/// Both names are the function's prefix.
const NAME: &str = "quorum";
const NEW_NAME: &str = "majority";

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    /// It makes the variant that the later steps need.
    First,
    Builds,
    Reads,
    /// It reads a crate in which every function has a new name, and asks for a `sync`.
    Renamed,
}

const STEPS: [(&str, &str, Kind); 14] = [
    ("list", "list", Kind::Reads),
    ("--show-prompt", "--show-prompt", Kind::Reads),
    ("first run", "--variants 1 --from ../other", Kind::First),
    ("second run", "--variants 1 --from ../other", Kind::Builds),
    ("sync", "sync", Kind::Builds),
    ("check --quick", "check --quick", Kind::Reads),
    ("the same, all renamed", "check --quick", Kind::Renamed),
    ("check", "check --no-cache", Kind::Builds),
    ("diff", "diff", Kind::Reads),
    ("disputes", "disputes", Kind::Reads),
    ("report", "report --format html", Kind::Reads),
    ("blank", "blank ../blank", Kind::Reads),
    ("build", "build", Kind::Builds),
    ("remove", "remove", Kind::Reads),
];

#[derive(clap::Args)]
pub struct Options {
    /// With --growth, the functions of the smaller crate. The larger has ten times as many
    #[arg(long, default_value_t = 60, requires = "growth")]
    functions: usize,
    /// With --growth, leave out the commands that compile, apart from the first run
    #[arg(long, requires = "growth")]
    no_builds: bool,
}

pub fn measure(tool: &Path, options: &Options) -> Result<()> {
    let (temp, tool) = (tempfile::tempdir()?, fs_err::canonicalize(tool)?);
    let sizes = [options.functions, 10 * options.functions];
    let [small, large] = sizes.map(|size| generate(&temp.path().join(size.to_string()), size));
    let (small, large) = (small?, large?);
    println!(
        "| CPU seconds | {} functions | {} | ratio |",
        sizes[0], sizes[1]
    );
    println!("| --- | --- | --- | --- |");
    let mut too_steep = Vec::new();
    for (name, args, kind) in STEPS {
        if options.no_builds && kind == Kind::Builds {
            continue;
        }
        let (few, many) = (
            time(&tool, &small, args, kind)?,
            time(&tool, &large, args, kind)?,
        );
        println!("| {name} | {few:.2} | {many:.2} | {:.1} |", many / few);
        too_steep.extend((many / few > MOST_RATIO).then_some(name));
    }
    let names = too_steep.iter().join(", ");
    ensure!(
        too_steep.is_empty(),
        "more than {MOST_RATIO} times the cost: {names}"
    );
    Ok(())
}

fn time(tool: &Path, dir: &Path, args: &str, kind: Kind) -> Result<f64> {
    let library = dir.join("src/lib.rs");
    let source = fs_err::read_to_string(&library)?;
    if kind == Kind::Renamed {
        fs_err::write(&library, source.replace(NAME, NEW_NAME))?;
    }
    let mut command = Command::new(tool);
    command.args(args.split(' ')).current_dir(dir);
    let run = Measured::of(command.env_remove("CARGO_TARGET_DIR"))?;
    if kind != Kind::Renamed {
        return Ok(run.succeeded()?.cpu_seconds);
    }
    fs_err::write(&library, source)?;
    let has_followed = run.code == Some(100) && !run.stderr.contains("is stale");
    ensure!(
        has_followed,
        "the renames were not followed:\n{}",
        run.stderr
    );
    Ok(run.cpu_seconds)
}

/// All functions are in one file, where a step that reads it again for each of them would show.
fn generate(parent: &Path, size: usize) -> Result<PathBuf> {
    let all = |function: fn(usize) -> String| String::from_iter((0..size).map(function));
    let table = all(|number| format!("    {NAME}_{number},\n"));
    let library = format!(
        "{}pub const ALL: &[fn(&[u64], u64) -> usize] = &[\n{table}];\n{TEST}",
        all(reference)
    );
    for (file, text) in [
        ("crate/Cargo.toml", MANIFEST),
        ("crate/src/lib.rs", &library),
        ("crate/src/main.rs", PROGRAM),
        ("other/src/lib.rs", &all(candidate)),
    ] {
        let path = parent.join(file);
        path.parent().map_or(Ok(()), fs_err::create_dir_all)?;
        fs_err::write(path, text)?;
    }
    Ok(parent.join("crate"))
}

const MANIFEST: &str = "[package]
name = \"large\"
edition = \"2024\"

[lib]
doctest = false

[workspace]
";

const PROGRAM: &str = "fn main() {
    let acks = Vec::from_iter(std::env::args().map(|it| it.len() as u64));
    println!(\"{}\", large::ALL.iter().map(|it| it(&acks, 4)).sum::<usize>());
}
";

const TEST: &str = "
#[test]
fn each_counts_the_acks() {
    for (number, function) in ALL.iter().enumerate() {
        assert_eq!(function(&[3, 5, 4], 4), number + 3);
    }
}
";

fn reference(number: usize) -> String {
    format!(
        "/// Counts the acks that have reached `index`, from {start} up.
pub fn {NAME}_{number}(acks: &[u64], index: u64) -> usize {{
    let mut count = {start};
    for ack in acks {{
        if *ack >= index {{
            count += 1;
        }}
    }}
    count
}}

",
        start = number + 1
    )
}

fn candidate(number: usize) -> String {
    format!(
        "pub fn {NAME}_{number}(acks: &[u64], index: u64) -> usize {{
    let behind = acks.iter().filter(|ack| **ack < index).count();
    acks.len() - behind + {}
}}
",
        number + 1
    )
}
