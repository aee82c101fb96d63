//! `cargo diversify build`: one binary per replica, checked against each other.

mod binary;
mod release;
mod replica;

use std::collections::BTreeSet;

use anyhow::Result;
use camino::Utf8PathBuf;
use serde::Serialize;

use super::Context;
use crate::domain::{Exit, Problem, Variant, wording};
use crate::lab::Cargo;
use crate::layout::{self, InstalledPackage};
use crate::pipeline::audit::{Audit, Depth};
use crate::share::{self, VariantShare};
use crate::ui;
use binary::Binary;
use release::Release;
use replica::{Builder, Replica};

#[derive(Debug, clap::Args)]
pub struct BuildArgs {
    /// The replica's binary, when there are several
    #[arg(long, value_name = "NAME")]
    bin: Option<String>,
    /// Where the binaries and their manifest go [default: target/diversify/replicas]
    #[arg(long, value_name = "DIR")]
    out_dir: Option<Utf8PathBuf>,
    /// The cargo profile to build with
    #[arg(long, value_name = "NAME", default_value = "release")]
    profile: String,
}

/// What `--json` prints.
#[derive(Default, Serialize)]
struct Outcome {
    schema: u32,
    variants: Vec<VariantShare>,
    problems: Vec<Problem>,
    /// This is set only when the binaries were written there.
    out_dir: Option<Utf8PathBuf>,
    #[serde(flatten)]
    release: Option<Release>,
}

pub fn run(context: &Context, args: &BuildArgs) -> Result<Exit> {
    context.refuse_item_filter("build")?;
    let _exclusion = layout::exclude_other_runs(&context.workspace)?;
    let binary = Binary::choose(context, args.bin.as_deref())?;
    let trees = binary.diversified_trees(context)?;
    let mut outcome = Outcome {
        schema: 1,
        ..Outcome::default()
    };
    for installed in &trees {
        outcome.audit(context, installed)?;
    }
    if trees.is_empty() {
        let problem = Problem::new(format!(
            "there are no variants of `{}` to build",
            binary.name
        ));
        outcome
            .problems
            .push(problem.help("run `cargo diversify` to make some"));
    }
    if outcome.problems.is_empty() {
        outcome.build(context, args, &binary, &trees)?;
    }

    if context.json {
        ui::print(format_args!(
            "{}\n",
            serde_json::to_string_pretty(&outcome)?
        ))?;
    } else if let (Some(release), Some(dir)) = (&outcome.release, &outcome.out_dir) {
        ui::print(wording::printable(release.checksums(dir)))?;
    }
    outcome.problems.iter().for_each(ui::error);
    Ok(if outcome.problems.is_empty() {
        Exit::Done
    } else {
        Exit::CheckFailed
    })
}

impl Outcome {
    /// What `check --quick` would say of the package.
    fn audit(&mut self, context: &Context, installed: &InstalledPackage) -> Result<()> {
        let settings = context.settings(installed.package)?;
        let options = settings.for_judging();
        let mut audit = Audit::run(installed, &options, Variant::all().collect(), Depth::Quick)?;
        self.problems.append(&mut audit.failures);
        (self.variants).extend(share::shares(
            &installed.package.name,
            &installed.inventory,
            &installed.plan,
            &[],
        ));
        Ok(())
    }

    fn build(
        &mut self,
        context: &Context,
        args: &BuildArgs,
        binary: &Binary,
        trees: &[InstalledPackage],
    ) -> Result<()> {
        let selection = context.features(binary.package)?;
        let builder = Builder {
            cargo: Cargo::new(
                &context.workspace,
                binary.package,
                &context.flags,
                &selection,
            )?,
            binary: binary.name,
            profile: &args.profile,
        };
        let variants: BTreeSet<_> = trees
            .iter()
            .flat_map(|installed| &installed.plan.variants)
            .collect();
        let mut executables = Vec::new();
        for &variant in variants {
            let owners = trees
                .iter()
                .filter(|it| it.plan.variants.contains(&variant));
            let owners: Vec<_> = owners.map(|installed| installed.package).collect();
            match builder.variant(variant, &owners)? {
                Replica::Built(executable) => executables.push(executable),
                Replica::Failed(problem) => self.problems.push(problem),
            }
        }
        // Last, so that cargo's own folder is left with the binary that the user expects there.
        executables.insert(0, builder.reference()?);
        if !self.problems.is_empty() {
            return Ok(());
        }

        let release = Release::new(&builder, &executables)?;
        self.problems.extend(release.copies());
        if self.problems.is_empty() {
            let default = || context.workspace.state_dir.join("replicas");
            let dir = args.out_dir.clone().unwrap_or_else(default);
            release.write(&dir, &executables)?;
            self.out_dir = Some(dir);
        }
        self.release = Some(release);
        Ok(())
    }
}
