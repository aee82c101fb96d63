//! `cargo diversify check`: the merge gate.

use std::collections::BTreeSet;

use anyhow::Result;
use serde::Serialize;

use super::Context;
use crate::cli::settings::{GateOptions, Settings, Thresholds};
use crate::cli::ui;
use crate::domain::{Exit, Problem, Shard, Variant, wording};
use crate::lab::LabOptions;
use crate::layout::{self, InstalledPackage};
use crate::pipeline::audit::{Audit, Depth};
use crate::report::dispute::DisputeRow;
use crate::report::summary::empty_variant_help;
use crate::share::{self, Protection, Remedy, VariantShare};

#[derive(Debug, clap::Args)]
pub struct CheckArgs {
    /// Compile nothing: check only what the sources and the lock show
    #[arg(long)]
    quick: bool,
    /// Check only this variant (repeatable)
    #[arg(long, value_name = "NAME")]
    variant: Vec<Variant>,
    /// Measure only part K of N, from 1
    #[arg(long, value_name = "K/N", conflicts_with = "quick")]
    shard: Option<Shard>,
    #[command(flatten)]
    thresholds: Thresholds,
    #[command(flatten)]
    gates: GateOptions,
    #[command(flatten)]
    lab: LabOptions,
}

/// Also the JSON document.
#[derive(Default, Serialize)]
struct Findings {
    schema: u32,
    variants: Vec<VariantShare>,
    shard: Option<String>,
    protection: Vec<Protection>,
    disputes: Vec<DisputeRow>,
    problems: Vec<Problem>,
    warnings: Vec<Problem>,
}

impl CheckArgs {
    pub fn add_to(&self, flags: &mut Settings) {
        flags.thresholds = self.thresholds.clone();
        flags.gates = self.gates.clone();
        flags.lab = self.lab.clone();
    }
}

pub fn run(context: &Context, args: &CheckArgs) -> Result<Exit> {
    context.refuse_item_filter("check")?;
    let _exclusion = layout::exclude_other_runs(&context.workspace)?;
    let mut findings = Findings {
        schema: 1,
        shard: args.shard.map(|it| it.to_string()),
        ..Findings::default()
    };
    let trees = context.diversified_trees()?;
    for installed in &trees {
        findings.check(context, args, installed)?;
    }
    if !trees.iter().any(InstalledPackage::has_variants) {
        findings.problems.push(
            Problem::new("there are no variants to check")
                .help("run `cargo diversify` to make some"),
        );
    }
    findings.find_empty_variants(&args.variant);
    findings.present(context)?;
    if !findings.problems.is_empty() {
        return Ok(Exit::CheckFailed);
    }
    ui::status(
        "Passed",
        match args.shard {
            Some(shard) => format!("every check of shard {shard}"),
            None if args.quick => "every check that compiles nothing".to_owned(),
            None => "every check".to_owned(),
        },
    );
    Ok(Exit::Done)
}

impl Findings {
    fn check(
        &mut self,
        context: &Context,
        args: &CheckArgs,
        installed: &InstalledPackage,
    ) -> Result<()> {
        let settings = context.settings(installed.package)?;
        let is_wanted =
            |variant: &Variant| args.variant.is_empty() || args.variant.contains(variant);
        let known = installed
            .plan
            .variants
            .iter()
            .copied()
            .chain(installed.defects.iter().map(|defect| defect.variant));
        let variants: BTreeSet<_> = known.filter(is_wanted).collect();
        ui::status("Checking", &installed.package.name);
        let (options, depth) = (
            settings.for_judging(),
            if args.quick {
                Depth::Quick
            } else {
                Depth::Full(args.shard.unwrap_or(Shard::WHOLE))
            },
        );
        let mut audit = Audit::run(installed, &options, variants, depth)?;
        let disputes = DisputeRow::all(installed, audit.store());
        let open = disputes
            .iter()
            .filter(|it| it.is_open())
            .map(DisputeRow::problem);
        if settings.thresholds.deny_disputes {
            self.problems.extend(open);
        } else {
            self.warnings.extend(open);
        }
        self.disputes.extend(disputes);
        self.problems.append(&mut audit.failures);
        self.warnings.append(&mut audit.warnings);

        let (name, cluster) = (&installed.package.name, context.cluster(installed.package)?);
        let shares = |origins| {
            share::shares(name, &installed.inventory, &audit.plan, origins)
                .into_iter()
                .filter(|share| is_wanted(&share.name))
        };
        let protection =
            |origins| share::protection(name, &installed.inventory, &audit.plan, origins, cluster);
        self.variants.extend(shares(&[]));
        self.protection.push(protection(&[]));

        let Thresholds {
            min_share,
            min_protected,
            origin,
            ..
        } = &settings.thresholds;
        // Each shard sees only its own losses, and together they may cross a threshold.
        let recorded = share::shares(name, &installed.inventory, &installed.plan, origin);
        let has_shrunk = |now: VariantShare| {
            (recorded.iter()).any(|it| it.name == now.name && it.lines > now.lines)
        };
        if args.shard.is_some_and(|it| it != Shard::WHOLE)
            && min_share.or(*min_protected).is_some()
            && self.problems.is_empty()
            && shares(origin).any(has_shrunk)
        {
            let problem = Problem::new(format!(
                "one shard cannot tell whether `{name}` meets its thresholds"
            ))
            .in_file(installed.package.manifest())
            .note("a share is smaller than the lock records, and other shards may have lost more");
            (self.problems).push(
                problem.help("run `cargo diversify sync` to record it, or check without `--shard`"),
            );
        }
        let origins: Vec<_> = origin.iter().map(ToString::to_string).collect();
        let shortfall = |what: String, share: f64, flag: &str, least: f64| {
            let mut problem = Problem::new(format!(
                "{what} of `{name}` is {:.2}%, below `--{flag} {least}`",
                share * 100.0
            ))
            .in_file(installed.package.manifest());
            if !origins.is_empty() {
                problem = problem.note(format!("only these origins count: {}", origins.join(", ")));
            }
            (share * 100.0 + f64::EPSILON * 100.0 < least).then_some(problem)
        };
        if let Some(least) = *min_share {
            for share in shares(origin) {
                let what = format!("the share in {}", share.name);
                let help = "run `cargo diversify` with a model to replace more items";
                let problem = shortfall(what, share.share, "min-share", least);
                self.problems.extend(problem.map(|it| it.help(help)));
            }
        }
        if let Some(least) = *min_protected {
            let (what, protected) = ("the protected share".to_owned(), protection(origin));
            if let Some(mut problem) = shortfall(what, protected.share, "min-protected", least) {
                let (inventory, least) = (&installed.inventory, least / 100.0);
                let remedy = Remedy::of(inventory, &audit.plan, origin, cluster, least);
                problem.notes.extend(protected.shortage.or(remedy.note()));
                self.problems.push(problem.help(remedy.help()));
            }
        }
        Ok(())
    }

    /// Another problem may be what emptied a variant, and then that one is the news.
    fn find_empty_variants(&mut self, named: &[Variant]) {
        if !self.problems.is_empty() {
            return;
        }
        let wanted: BTreeSet<_> = self
            .variants
            .iter()
            .map(|share| share.name)
            .chain(named.iter().copied())
            .collect();
        for variant in wanted {
            if !self
                .variants
                .iter()
                .any(|share| share.name == variant && share.items > 0)
            {
                let problem = Problem::new(format!(
                    "{variant} replaces nothing, so it is the same replica as the reference"
                ));
                self.problems
                    .push(problem.help(empty_variant_help(variant)));
            }
        }
    }

    fn present(&self, context: &Context) -> Result<()> {
        if context.json {
            ui::print(format_args!("{}\n", serde_json::to_string_pretty(self)?))?;
        } else {
            let shares = self.variants.iter().map(ToString::to_string);
            for line in shares.chain(self.protection.iter().map(ToString::to_string)) {
                ui::print(format_args!("{}\n", wording::printable(line)))?;
            }
        }
        self.warnings.iter().for_each(ui::warning);
        self.problems.iter().for_each(ui::error);
        context.annotate("error", &self.problems)?;
        context.annotate("warning", &self.warnings)
    }
}
