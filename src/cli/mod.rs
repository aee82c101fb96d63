//! The command line: reads the arguments, runs a subcommand, and turns its end into an exit code.

mod args;
mod commands;
mod settings;
mod ui;

use std::ffi::OsString;
use std::process::ExitCode;

use anyhow::Result;
use clap::error::{ContextKind, ContextValue};
use clap::parser::ValueSource;
use clap::{ArgMatches, ColorChoice, CommandFactory, FromArgMatches};

use self::args::{Cli, Command, OutputArgs};
use self::commands::Context;
use self::ui::Verbosity;
use crate::cli::settings::Settings;
use crate::domain::{Exit, Problem};
use crate::lab;
use crate::syntax::strict;
use crate::workspace::PackageSelection;

pub fn main() -> ExitCode {
    match lab::run_as_wrapper() {
        Some(Ok(())) => ExitCode::SUCCESS,
        Some(Err(error)) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
        None => strict::on_deep_stack(run_command_line),
    }
}

fn run_command_line() -> ExitCode {
    let matches = Cli::command().try_get_matches_from(arguments());
    let matches = matches.unwrap_or_else(|error| with_suggestion(error).exit());
    refuse_misplaced_flags(&matches);
    let mut cli = Cli::from_arg_matches(&matches).unwrap_or_else(|error| error.exit());
    if let (Some(Command::List(args)), Some((_, own))) = (&mut cli.command, matches.subcommand()) {
        args.plan_if_an_option_is_typed(own);
    }
    configure_output(&cli.output);
    let exit = run(cli).unwrap_or_else(|error| explain(&error));
    ExitCode::from(exit as u8)
}

fn run(cli: Cli) -> Result<Exit> {
    let mut flags = Settings {
        cargo: cli.cargo,
        filter: cli.filter,
        cluster: cli.cluster,
        ..Settings::default()
    };
    match &cli.command {
        None => cli.diversify.add_to(&mut flags),
        Some(Command::List(args)) => args.add_to(&mut flags),
        Some(Command::Sync(args)) => args.add_to(&mut flags),
        Some(Command::Check(args)) => args.add_to(&mut flags),
        Some(Command::Soak(args)) => args.add_to(&mut flags),
        Some(_) => {}
    }
    flags.validate()?;
    lab::handle_interrupts()?;
    let packages = PackageSelection {
        packages: cli.packages.package,
        workspace: cli.packages.workspace,
        exclude: cli.packages.exclude,
    };
    let manifest = cli.packages.manifest_path.as_deref();
    let context = || Context::load(manifest, packages, flags, cli.output.json);
    match &cli.command {
        None => commands::diversify::run(&context()?, &cli.diversify),
        Some(Command::List(args)) => commands::list::run(&context()?, args),
        Some(Command::Sync(args)) => commands::sync::run(&context()?, args),
        Some(Command::Check(args)) => commands::check::run(&context()?, args),
        Some(Command::Soak(args)) => commands::soak::run(&context()?, args),
        Some(Command::Disputes(args)) => commands::disputes::run(&context()?, args),
        Some(Command::Resolve(args)) => commands::resolve::run(&context()?, args),
        Some(Command::Build(args)) => commands::build::run(&context()?, args),
        Some(Command::Diff(args)) => commands::diff::run(&context()?, args),
        Some(Command::Report(args)) => commands::report::run(&context()?, args),
        Some(Command::Blank(args)) => commands::blank::run(&context()?, args),
        Some(Command::Remove(args)) => commands::remove::run(&context()?, args),
        Some(Command::Completions { shell }) => print_completions(*shell),
    }
}

/// Cargo passes the subcommand's name first; a direct call does not.
fn arguments() -> Vec<OsString> {
    let mut arguments: Vec<_> = std::env::args_os().collect();
    if arguments.get(1).is_some_and(|first| first == "diversify") {
        arguments.remove(1);
    }
    arguments
}

/// Since test arguments may follow `--`, clap takes a misspelt subcommand for one of those.
fn with_suggestion(mut error: clap::Error) -> clap::Error {
    if let Some(ContextValue::String(word)) = error.get(ContextKind::InvalidArg) {
        let command = Cli::command();
        let mut names = command.get_subcommands().map(clap::Command::get_name);
        if let Some(name) = names.find(|name| strsim::damerau_levenshtein(word, name) == 1) {
            let name = ContextValue::String(name.to_owned());
            error.insert(ContextKind::SuggestedSubcommand, name);
        }
    }
    error
}

/// Clap would accept `--strict check`, and the flag would do nothing.
fn refuse_misplaced_flags(matches: &ArgMatches) {
    let Some(subcommand) = matches.subcommand_name() else {
        return;
    };
    let misplaced = Cli::command()
        .get_arguments()
        .filter(|arg| !arg.is_global_set())
        .find(|arg| matches.value_source(arg.get_id().as_str()) == Some(ValueSource::CommandLine))
        .and_then(|arg| arg.get_long().map(str::to_owned));
    if let Some(flag) = misplaced {
        let message =
            format!("`--{flag}` stands before `{subcommand}`: move it behind, or leave it out");
        Cli::command()
            .error(clap::error::ErrorKind::ArgumentConflict, message)
            .exit();
    }
}

fn configure_output(output: &OutputArgs) {
    match output.color {
        ColorChoice::Auto => {}
        ColorChoice::Always => anstream::ColorChoice::Always.write_global(),
        ColorChoice::Never => anstream::ColorChoice::Never.write_global(),
    }
    ui::set_verbosity(match (output.quiet, output.verbose) {
        (true, _) => Verbosity::Quiet,
        (false, 0) => Verbosity::Normal,
        (false, _) => Verbosity::Verbose,
    });
}

fn print_completions(shell: clap_complete::Shell) -> Result<Exit> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "cargo-diversify", &mut script);
    // For a name with a hyphen, the bash script spells its states in two ways that never match.
    let script = String::from_utf8_lossy(&script);
    ui::print(script.replace("cargo__subcmd__diversify", "cargo__diversify"))?;
    Ok(Exit::Done)
}

fn explain(error: &anyhow::Error) -> Exit {
    let causes = || error.chain().skip(1).map(ToString::to_string);
    let problem = error.downcast_ref::<Problem>().cloned();
    let problem =
        problem.unwrap_or_else(|| causes().fold(Problem::new(error.to_string()), Problem::note));
    ui::error(&problem);
    problem.exit
}
