//! The arguments, as clap reads them.

use camino::Utf8PathBuf;
use clap::{Args, ColorChoice, Parser, Subcommand};

use crate::cli::commands::{
    blank, build, check, diff, disputes, diversify, list, remove, report, resolve, soak, sync,
};
use crate::cli::settings::{CargoOptions, ClusterOptions, FilterOptions};

/// Build distinct replicas of a consensus protocol from one source tree.
///
/// Without a subcommand, makes the variants that are missing or stale.
#[derive(Debug, Parser)]
#[command(
    name = "cargo-diversify",
    bin_name = "cargo diversify",
    version,
    max_term_width = 100,
    after_help = "Exit codes: 0 done, 1 error, 2 usage, 100 a check failed or a variant is empty, \
                  101 the reference does not build or pass its tests."
)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Option<Command>,
    #[command(flatten)]
    pub diversify: diversify::DiversifyArgs,
    #[command(flatten)]
    pub filter: FilterOptions,
    #[command(flatten)]
    pub cluster: ClusterOptions,
    #[command(flatten)]
    pub packages: PackageArgs,
    #[command(flatten)]
    pub cargo: CargoOptions,
    #[command(flatten)]
    pub output: OutputArgs,
}

#[derive(Debug, Subcommand)]
pub enum Command {
    /// Show every item, its state in each variant, and why any is skipped; or plan a run with models
    List(list::ListArgs),
    /// Update the variants after the reference changed, offline
    Sync(sync::SyncArgs),
    /// Show where candidates and the reference differ, and what waits on you
    Disputes(disputes::DisputesArgs),
    /// Settle a dispute, or rule on a branch
    Resolve(resolve::ResolveArgs),
    /// The merge gate: calls no model, changes no source
    Check(check::CheckArgs),
    /// Search the filed bodies for as long as you like, and try a release's binaries
    Soak(soak::SoakArgs),
    /// Build one binary per replica, and check them against each other
    Build(build::BuildArgs),
    /// Show the reference beside its variants
    Diff(diff::DiffArgs),
    /// Report the shares as text, Markdown, HTML or JSON
    Report(report::ReportArgs),
    /// Write a copy without function bodies, for a clean-room author
    Blank(blank::BlankArgs),
    /// Undo: remove all variants, or some
    Remove(remove::RemoveArgs),
    /// Print a completion script for a shell
    Completions { shell: clap_complete::Shell },
}

#[derive(Debug, Args)]
#[command(next_help_heading = "Packages")]
pub struct PackageArgs {
    /// Path to Cargo.toml
    #[arg(long, global = true, value_name = "PATH")]
    pub manifest_path: Option<Utf8PathBuf>,
    /// Package to work on (repeatable)
    #[arg(short, long, global = true, value_name = "SPEC")]
    pub package: Vec<String>,
    /// Work on every member of the workspace
    #[arg(long, global = true)]
    pub workspace: bool,
    /// Leave a member out (repeatable)
    #[arg(long, global = true, value_name = "SPEC")]
    pub exclude: Vec<String>,
}

#[derive(Debug, Args)]
#[command(next_help_heading = "Output")]
pub struct OutputArgs {
    /// Print one JSON document on stdout
    #[arg(long, global = true)]
    pub json: bool,
    /// Print no status lines
    #[arg(short, long, global = true, conflicts_with = "verbose")]
    pub quiet: bool,
    /// Print every command and every rejection
    #[arg(short, long, global = true, action = clap::ArgAction::Count)]
    pub verbose: u8,
    /// When to colour the output
    #[arg(
        long,
        global = true,
        value_name = "WHEN",
        env = "CARGO_TERM_COLOR",
        hide_env_values = true,
        default_value = "auto"
    )]
    pub color: ColorChoice,
}
