//! Which binary is the replica.

use anyhow::{Result, bail};
use itertools::Itertools;

use crate::cli::commands::Context;
use crate::domain::{Exit, Problem, Variant};
use crate::layout::InstalledPackage;
use crate::workspace::Package;

#[derive(Clone, Copy)]
pub struct Binary<'a> {
    pub package: &'a Package,
    pub name: &'a str,
}

impl<'a> Binary<'a> {
    /// Takes a binary of the selected packages, or else of a member that links one of them.
    /// Binaries with variants come first, then a package's `default-run`.
    pub fn choose(context: &'a Context, name: Option<&str>) -> Result<Self> {
        let workspace = &context.workspace;
        let selected = workspace.select(&context.packages)?;
        let is_selected = |package: &Package| selected.contains(&package);
        let members = workspace.members.iter();
        let mut binaries: Vec<_> = members
            .filter(|member| workspace.linked(member).into_iter().any(is_selected))
            .flat_map(|package| {
                let roots = package.roots.iter().filter(|root| root.is_binary);
                roots.map(move |root| Self {
                    package,
                    name: &root.name,
                })
            })
            .collect();
        if binaries.is_empty() {
            let note = "the selected packages are libraries, and no member's binary uses them";
            let help = "build the program that does with `--features PACKAGE/variant_a`, and so on";
            let problem = Problem::new("there is no binary to build");
            bail!(problem.note(note).help(help));
        }
        if let Some(name) = name {
            let problem = unclear(format!("there is no binary named `{name}`"), &binaries);
            binaries.retain(|binary| binary.name == name);
            if binaries.is_empty() {
                bail!(problem);
            }
        }
        let is_variant = |name: &String| name.parse::<Variant>().is_ok();
        let has_variants = |it: &Self| it.package.features.keys().any(is_variant);
        let is_default =
            |it: &Self| workspace.metadata[&it.package.id].default_run.as_deref() == Some(it.name);
        let preferences: [&dyn Fn(&Self) -> bool; 3] =
            [&has_variants, &|it| is_selected(it.package), &is_default];
        for is_preferred in preferences {
            if binaries.iter().any(is_preferred) {
                binaries.retain(is_preferred);
            }
        }
        let several = |_| unclear("several binaries could be the replica".into(), &binaries);
        Ok(*binaries.iter().exactly_one().map_err(several)?)
    }

    /// Lists the members in the binary that have variants.
    pub fn diversified_packages(&self, context: &'a Context) -> Result<Vec<InstalledPackage<'a>>> {
        let members = context.workspace.linked(self.package).into_iter();
        let installed = members.map(|it| context.installed(it));
        installed
            .filter_ok(InstalledPackage::has_variants)
            .collect()
    }
}

fn unclear(message: String, binaries: &[Binary]) -> Problem {
    let names = (binaries.iter())
        .map(|it| format!("`{}` in `{}`", it.name, it.package.name))
        .join(", ");
    Problem::new(message)
        .note(format!("the binaries are {names}"))
        .help("choose one with `--bin` or `--package`")
        .exit(Exit::Usage)
}
