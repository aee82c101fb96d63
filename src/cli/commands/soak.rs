//! `cargo diversify soak`: a long search over the filed bodies, and the user's commands on a release.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use anyhow::Result;
use camino::Utf8PathBuf;
use serde::Serialize;

use super::Context;
use super::build::{self, Written};
use crate::cli::settings::{GateOptions, ReleaseOptions, Settings};
use crate::cli::ui;
use crate::domain::{Exit, Finding, Problem, Shard, wording};
use crate::lab::LabOptions;
use crate::layout::{self, InstalledPackage};
use crate::pipeline::rehearsal::{Rehearsal, Rehearsed};
use crate::pipeline::soak::{self, BodyRow};
use crate::report::dispute::DisputeRow;
use crate::report::{entry, summary};
use crate::share::{self, VariantShare};
use crate::store::Store;

const LONGEST: Duration = Duration::from_secs(366 * 24 * 3600);

#[derive(Debug, clap::Args)]
pub struct SoakArgs {
    /// How long to go on, such as `90s`, `20m` or `1h30m`
    #[arg(long, value_name = "DURATION", value_parser = duration)]
    time: Duration,
    /// Do only part K of N, from 1
    #[arg(long, value_name = "K/N")]
    shard: Option<Shard>,
    /// Where `build` put the binaries [default: target/diversify/replicas]
    #[arg(long, value_name = "DIR")]
    binaries: Option<Utf8PathBuf>,
    #[command(flatten)]
    release: ReleaseOptions,
    #[command(flatten)]
    gates: GateOptions,
    #[command(flatten)]
    lab: LabOptions,
}

/// Also the JSON document.
#[derive(Default, Serialize)]
struct Outcome {
    schema: u32,
    variants: Vec<VariantShare>,
    shard: Option<String>,
    bodies: Vec<BodyRow>,
    disputes: Vec<DisputeRow>,
    findings: BTreeSet<Finding>,
    #[serde(flatten)]
    rehearsed: Rehearsed,
    /// Each has the exit code that it calls for.
    problems: Vec<Problem>,
    warnings: Vec<Problem>,
}

impl SoakArgs {
    pub fn add_to(&self, flags: &mut Settings) {
        flags.release = self.release.clone();
        flags.gates = self.gates.clone();
        flags.lab = self.lab.clone();
    }
}

pub fn run(context: &Context, args: &SoakArgs) -> Result<Exit> {
    let deadline = Instant::now() + args.time;
    context.refuse_item_filter("soak")?;
    let _exclusion = layout::exclude_other_runs(&context.workspace)?;
    let shard = args.shard.unwrap_or(Shard::WHOLE);
    let mut outcome = Outcome {
        schema: 1,
        shard: args.shard.map(|it| it.to_string()),
        ..Outcome::default()
    };
    let mut trees = context.diversified_trees()?;
    trees.retain(InstalledPackage::has_variants);
    if trees.iter().all(|it| it.plan.bodies.is_empty()) {
        let problem = Problem::new("there are no bodies to soak");
        (outcome.problems).push(
            problem
                .help("run `cargo diversify` to make some")
                .exit(Exit::CheckFailed),
        );
    } else if shard.is_first() {
        outcome.rehearsed = rehearse(context, args, &trees)?;
        outcome.problems.append(&mut outcome.rehearsed.problems);
    }
    // A package gets time for its bodies, and one that ends early leaves the rest to the next.
    let weight = |installed: &InstalledPackage| {
        let slots = installed.plan.bodies.keys();
        slots
            .filter(|it| shard.has_item(&installed.package.name, &it.item))
            .count() as u32
    };
    for (index, installed) in trees.iter().enumerate() {
        let (now, all) = (
            Instant::now(),
            trees[index..].iter().map(weight).sum::<u32>(),
        );
        let time = deadline.saturating_duration_since(now) / all.max(1) * weight(installed);
        outcome.soak(context, installed, shard, now + time)?;
    }
    outcome.conclude(context)
}

/// The commands are about a binary, so their keys may stand in any member that links the variants.
fn rehearse(context: &Context, args: &SoakArgs, trees: &[InstalledPackage]) -> Result<Rehearsed> {
    let workspace = &context.workspace;
    for installed in trees {
        for package in [installed.package]
            .into_iter()
            .chain(workspace.dependents(installed.package))
        {
            let Settings { release, .. } = context.settings(package)?;
            if release.replay_command.is_none() && release.cluster_command.is_none() {
                continue;
            }
            let dir = (args.binaries.clone()).unwrap_or_else(|| build::default_dir(workspace));
            let Written { binary, builds } = Written::read(workspace, &dir)?;
            let settings = context.settings(installed.package)?;
            let replicas = context
                .cluster(package)?
                .replicas
                .or(settings.cluster.replicas);
            let rehearsal = Rehearsal {
                binary: &binary,
                builds: &builds,
                replay: release.replay_command.as_deref(),
                cluster: release.cluster_command.as_deref(),
                replicas: replicas.unwrap_or(builds.len()),
                limit: release.limit(),
            };
            return rehearsal.run(installed, &settings.for_judging());
        }
    }
    if args.binaries.is_some() {
        let problem = Problem::new("there is no command to run on `--binaries`");
        return Err(problem
            .help("pass `--replay-command` or `--cluster-command`")
            .exit(Exit::Usage)
            .into());
    }
    Ok(Rehearsed::default())
}

impl Outcome {
    fn soak(
        &mut self,
        context: &Context,
        installed: &InstalledPackage,
        shard: Shard,
        deadline: Instant,
    ) -> Result<()> {
        let options = context.settings(installed.package)?.for_judging();
        let had_disputes = Store::of(installed)?.disputes.iter().next().is_some();
        let soaked = soak::run(installed, &options, shard, deadline)?;
        let failures = soaked.failures.into_iter();
        self.problems
            .extend(failures.map(|it| it.exit(Exit::CheckFailed)));
        self.warnings.extend(soaked.warnings);
        self.findings.extend(soaked.findings);
        self.bodies.extend(soaked.bodies);
        let disputes = DisputeRow::all(installed, &Store::of(installed)?);
        if !had_disputes && !disputes.is_empty() {
            ui::note(super::context::FIRST_DISPUTE);
        }
        self.disputes.extend(disputes);
        let (name, plan) = (&installed.package.name, entry::settled_plan(installed));
        self.variants
            .extend(share::shares(name, &installed.inventory, &plan, &[]));
        Ok(())
    }

    fn conclude(mut self, context: &Context) -> Result<Exit> {
        let inputs: u64 = self.bodies.iter().map(|it| it.inputs).sum();
        let has_rehearsed =
            !self.rehearsed.replays.is_empty() || !self.rehearsed.clusters.is_empty();
        // A shard may fairly be left with bodies that cannot be compared, or with none.
        let had_work = self.shard.is_none() || self.bodies.iter().any(|it| it.unsearched.is_none());
        if inputs == 0 && had_work && !has_rehearsed && self.problems.is_empty() {
            let help = "give it more `--time`, or see why each body could not be searched";
            self.problems
                .push(Problem::new("no input was compared").help(help));
        }
        if context.json {
            ui::print(format_args!("{}\n", serde_json::to_string_pretty(&self)?))?;
        } else {
            ui::print(wording::printable(self.text(inputs)))?;
        }
        self.warnings.iter().for_each(ui::warning);
        self.problems.iter().for_each(ui::error);
        context.annotate("error", &self.problems)?;
        context.annotate("warning", &self.warnings)?;
        let exits = || self.problems.iter().map(|it| it.exit);
        let exit = exits()
            .find(|it| *it == Exit::CheckFailed)
            .or(exits().next());
        if exit.is_none() {
            ui::status("Finished", "with no difference found");
        }
        Ok(exit.unwrap_or(Exit::Done))
    }

    fn text(&self, inputs: u64) -> String {
        let searched = self.bodies.iter().filter(|it| it.inputs > 0).count();
        let rounds: u32 = self.bodies.iter().map(|it| it.rounds).sum();
        let mut text = format!(
            "bodies searched: {searched} of {}, in {} and on {}\n",
            self.bodies.len(),
            wording::count(rounds as usize, "round"),
            wording::count(inputs as usize, "input"),
        );
        for it in &self.rehearsed.replays {
            let verdict = if it.agrees { "agrees" } else { "differs" };
            text += &format!("replay on {}: {verdict}\n", it.build);
        }
        for it in &self.rehearsed.clusters {
            let verdict = if it.passed { "passed" } else { "failed" };
            text += &format!("cluster of {}: {verdict}\n", it.builds.join(", "));
        }
        for dispute in self.disputes.iter().filter(|it| it.is_open()) {
            text += &format!("open dispute {}\n", dispute.headline());
        }
        if !self.findings.is_empty() {
            text += &format!("{}:\n", summary::FINDINGS);
        }
        for finding in &self.findings {
            text += &format!("  {}\n", finding.to_string().replace('\n', "\n  "));
        }
        text
    }
}

/// A bare number means seconds, as for the other options.
fn duration(text: &str) -> Result<Duration, String> {
    let seconds = text.parse().map(Duration::from_secs);
    match seconds.or_else(|_| humantime::parse_duration(text)) {
        Ok(time) if time <= LONGEST => Ok(time),
        Ok(_) => Err("that is more than a year".to_owned()),
        Err(_) => Err("write it like `90s`, `20m` or `1h30m`".to_owned()),
    }
}
