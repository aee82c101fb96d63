//! Diversifies published crates, and times that against judging one candidate at a time.
//!
//! `cargo bench -- noraft=DIR,DIR foca`: see `docs/results.md`. `cargo bench -- --growth` times each
//! command at two sizes instead, `--own-bodies` measures how much of a crate can be compared, and
//! `--planted` counts the planted bugs that replicas still share.

mod corpus;
mod growth;
mod listing;
mod measure;
mod one_at_a_time;
mod own_bodies;
mod planted;
mod table;

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use clap::Parser;
use serde_json::Value;

use self::corpus::Checkout;
use self::measure::Measured;

#[derive(Parser)]
struct Args {
    /// NAME, or NAME=DIR,DIR with folders of candidates. Without folders, the built-in rules. With
    /// --own-bodies, NAME or the folder of any crate
    #[arg(default_values = corpus::NAMES)]
    crates: Vec<String>,
    /// How many variants to make [default: one per folder, or 2]
    #[arg(long)]
    variants: Option<usize>,
    /// How many candidates to judge one at a time; 0 skips the comparison
    #[arg(long, default_value_t = 5)]
    sample: usize,
    /// Also time `check --quick` and a full `check`
    #[arg(long)]
    check: bool,
    /// Time each command on generated crates of two sizes, and fail if one grows too fast
    #[arg(long)]
    growth: bool,
    #[command(flatten)]
    growth_options: growth::Options,
    /// Offer each function its own body, and print the share that can be compared
    #[arg(long, conflicts_with_all = ["growth", "check", "variants", "sample"])]
    own_bodies: bool,
    #[command(flatten)]
    own_bodies_options: own_bodies::Options,
    /// Count what becomes of the bugs that are planted in the PBFT example
    #[arg(long, conflicts_with_all = ["growth", "own_bodies", "check", "variants", "sample"])]
    planted: bool,
    /// The binary to measure, such as another release's
    #[arg(long, env = "CARGO_DIVERSIFY_BENCH_TOOL", default_value = env!("CARGO_BIN_EXE_cargo-diversify"))]
    tool: PathBuf,
    /// Passed by `cargo bench`
    #[arg(long, hide = true)]
    bench: bool,
}

fn main() -> Result<()> {
    let args = Args::parse();
    if args.growth {
        return growth::measure(&args.tool, &args.growth_options);
    }
    if args.planted {
        return planted::measure(&args.tool);
    }
    if args.own_bodies {
        return own_bodies::measure(&args.tool, &args.crates, &args.own_bodies_options);
    }
    listing::measure(&args.tool)?;
    for spec in &args.crates {
        let (name, folders) = spec.split_once('=').unwrap_or((spec, ""));
        let folders = folders
            .split_terminator(',')
            .map(fs_err::canonicalize)
            .collect::<Result<Vec<_>, _>>()?;
        println!("\n## {name}\n");
        bench(&args, &Checkout::fresh(name)?, &folders)
            .with_context(|| format!("cannot measure {name}"))?;
    }
    Ok(())
}

fn bench(args: &Args, checkout: &Checkout, folders: &[PathBuf]) -> Result<()> {
    let variants = args
        .variants
        .unwrap_or(if folders.is_empty() { 2 } else { folders.len() });
    let mut flags = vec!["--variants".to_owned(), variants.to_string()];
    for folder in folders {
        flags.extend(["--from".to_owned(), folder.display().to_string()]);
    }
    let (run, document) = diversify(args, checkout, &flags)?;
    fs_err::write(checkout.dir.with_extension("json"), &run.stdout)?;
    table::print(&document);
    println!("run: {run}");
    println!("second run: {}", diversify(args, checkout, &flags)?.0);
    if args.check {
        let check = |flag: &str| diversify(args, checkout, &["check".to_owned(), flag.to_owned()]);
        println!("check --quick: {}", check("--quick")?.0);
        println!("check: {}", check("--no-cache")?.0);
    }
    if args.sample > 0 {
        Measured::of(checkout.command(&args.tool).arg("remove"))?.succeeded()?;
        let usual = one_at_a_time::measure(checkout, &document, args.sample)?;
        println!("warm cargo test: {:.1} s", usual.warm_test);
        println!(
            "one at a time: {:.1} s each on a sample of {}, so {:.0} s for the {} that get as far as a build: {:.1} times the run",
            usual.each,
            usual.sampled,
            usual.total(),
            usual.candidates,
            usual.total() / run.seconds,
        );
    }
    Ok(())
}

fn diversify(args: &Args, checkout: &Checkout, flags: &[String]) -> Result<(Measured, Value)> {
    let run = Measured::of(
        checkout
            .command(&args.tool)
            .args(flags)
            .args(["--json", "--"])
            .args(checkout.test_args),
    )?;
    // An empty variant is a result too.
    ensure!(
        matches!(run.code, Some(0 | 100)),
        "the run failed:\n{}",
        run.stderr
    );
    let document = serde_json::from_str(&run.stdout)?;
    Ok((run, document))
}
