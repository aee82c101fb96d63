//! `cargo diversify build`: one binary per replica, checked against each other.

mod binary;
mod judged;
mod provenance;
mod release;
mod replica;
mod written;

use std::collections::BTreeMap;

use anyhow::Result;
use camino::Utf8PathBuf;
use itertools::{Itertools, iproduct};
use serde::Serialize;

use super::Context;
use crate::cli::ui;
use crate::domain::{Exit, Problem, Variant, wording};
use crate::lab::Cargo;
use crate::layout::{self, InstalledPackage};
use crate::pipeline::audit::{Audit, Depth};
use crate::share::{self, VariantShare};
use crate::workspace::Workspace;
use binary::Binary;
use provenance::Provenance;
use release::Release;
use replica::{Builder, Replica};
pub use written::Written;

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
    let packages = binary.diversified_packages(context)?;
    let mut outcome = Outcome {
        schema: 1,
        ..Outcome::default()
    };
    for installed in &packages {
        outcome.audit(context, installed)?;
    }
    if packages.is_empty() {
        let message = format!("there are no variants of `{}` to build", binary.name);
        let problem = Problem::new(message).help("run `cargo diversify` to make some");
        outcome.problems.push(problem);
    }
    if outcome.problems.is_empty() {
        outcome.build(context, args, &binary, &packages)?;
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

pub fn default_dir(workspace: &Workspace) -> Utf8PathBuf {
    workspace.state_dir.join("replicas")
}

impl Outcome {
    /// Adds what `check --quick` would say of the package.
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
        packages: &[InstalledPackage],
    ) -> Result<()> {
        let (workspace, selection) = (&context.workspace, context.features(binary.package)?);
        let builder = Builder {
            cargo: Cargo::new(workspace, binary.package, &context.flags, &selection)?,
            binary: binary.name,
            profile: &args.profile,
        };
        for installed in packages {
            (self.problems).extend(judged::refusal(context, &builder.cargo, installed)?);
        }
        if !self.problems.is_empty() {
            return Ok(());
        }
        workspace.claim_state()?;
        let dir = (args.out_dir.clone()).unwrap_or_else(|| default_dir(workspace));
        let provenance = Provenance::of(workspace, packages, &dir)?;
        let with_owner =
            (packages.iter()).flat_map(|it| iproduct!(&it.plan.variants, [it.package]));
        let mut executables = Vec::new();
        for (&variant, owners) in BTreeMap::from_iter(with_owner.into_group_map()) {
            match builder.variant(variant, &owners)? {
                Replica::Built(executable) => executables.push(executable),
                Replica::Failed(problem) => self.problems.push(problem),
            }
        }
        // It is built last, so that cargo's own folder keeps the binary that the user expects.
        executables.insert(0, builder.reference()?);
        if !self.problems.is_empty() {
            return Ok(());
        }

        let release = Release::new(&builder, provenance, &executables)?;
        self.problems.extend(release.copies());
        if self.problems.is_empty() {
            release.write(&dir, &executables)?;
            self.out_dir = Some(dir);
        }
        self.release = Some(release);
        Ok(())
    }
}
