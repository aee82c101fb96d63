//! Which binary is the replica.

use anyhow::{Result, bail};
use cargo_metadata::DependencyKind;
use itertools::Itertools;

use crate::cli::commands::Context;
use crate::domain::{Exit, Problem, Variant};
use crate::layout::InstalledPackage;
use crate::workspace::{Package, Workspace};

#[derive(Clone, Copy)]
pub struct Binary<'a> {
    pub package: &'a Package,
    pub name: &'a str,
}

impl<'a> Binary<'a> {
    /// One of the selected packages' binaries, or else of a member that links one of those packages.
    /// Binaries with variants come first, then a package's `default-run`.
    pub fn choose(context: &'a Context, name: Option<&str>) -> Result<Self> {
        let workspace = &context.workspace;
        let selected = workspace.select(&context.packages)?;
        let is_selected = |package: &Package| selected.iter().any(|it| it.id == package.id);
        let members = workspace.members.iter();
        let mut binaries: Vec<_> = members
            .filter(|member| linked(workspace, member).into_iter().any(is_selected))
            .flat_map(|package| {
                let roots = package.roots.iter().filter(|root| root.is_binary);
                roots.map(move |root| Self {
                    package,
                    name: &root.name,
                })
            })
            .collect();
        if binaries.is_empty() {
            bail!(
                Problem::new("there is no binary to build")
                    .note("the selected packages are libraries, and no member's binary uses them")
                    .help(
                        "build the program that does with `--features PACKAGE/variant_a`, and so on"
                    )
            );
        }
        if let Some(name) = name {
            let problem = unclear(format!("there is no binary named `{name}`"), &binaries);
            binaries.retain(|binary| binary.name == name);
            if binaries.is_empty() {
                bail!(problem);
            }
        }
        let has_variants = |it: &Self| {
            it.package
                .features
                .keys()
                .any(|name| name.parse::<Variant>().is_ok())
        };
        let is_default =
            |it: &Self| workspace.metadata[&it.package.id].default_run.as_deref() == Some(it.name);
        let preferences: [&dyn Fn(&Self) -> bool; 3] =
            [&has_variants, &|it| is_selected(it.package), &is_default];
        for is_preferred in preferences {
            if binaries.iter().any(is_preferred) {
                binaries.retain(is_preferred);
            }
        }
        match binaries[..] {
            [only] => Ok(only),
            _ => bail!(unclear(
                "several binaries could be the replica".into(),
                &binaries
            )),
        }
    }

    /// The members in the binary that have variants.
    pub fn diversified_trees(&self, context: &'a Context) -> Result<Vec<InstalledPackage<'a>>> {
        let members = linked(&context.workspace, self.package).into_iter();
        let mut trees: Vec<_> = members
            .map(|it| context.installed(it))
            .collect::<Result<_>>()?;
        trees.retain(InstalledPackage::has_variants);
        Ok(trees)
    }
}

/// `package`, and the members that end up in its binaries.
fn linked<'a>(workspace: &'a Workspace, package: &'a Package) -> Vec<&'a Package> {
    let mut linked = vec![package];
    let mut done = 0;
    while let Some(&user) = linked.get(done) {
        for member in &workspace.members {
            let mut dependencies = user.dependencies.iter();
            if dependencies.any(|it| it.kind == DependencyKind::Normal && it.package == member.name)
                && linked.iter().all(|it| it.id != member.id)
            {
                linked.push(member);
            }
        }
        done += 1;
    }
    linked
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
