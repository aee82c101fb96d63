//! What every subcommand starts from: the workspace, and the options that all of them share.

use anyhow::Result;
use camino::Utf8Path;

use crate::cli::settings::{ItemFilter, Settings};
use crate::cli::ui;
use crate::domain::{Events, Exit, Problem, Slot, wording};
use crate::items::Item;
use crate::layout::InstalledPackage;
use crate::report::annotation::annotation;
use crate::report::summary::Summary;
use crate::share::Cluster;
use crate::store::Store;
use crate::workspace::{CargoFlags, FeatureSelection, Package, PackageSelection, Workspace};

pub const FIRST_DISPUTE: &str = "`.diversify/disputes` describes bugs that may be unfixed: `cargo package` leaves it out, and you decide whether to commit it";

pub struct Context {
    pub workspace: Workspace,
    pub packages: PackageSelection,
    pub flags: CargoFlags,
    pub json: bool,
    command_line: Settings,
}

impl Context {
    pub fn load(
        manifest: Option<&Utf8Path>,
        packages: PackageSelection,
        command_line: Settings,
        json: bool,
    ) -> Result<Self> {
        let mut workspace = Workspace::load(manifest, Events::to(ui::Console))?;
        let root = workspace.members.iter().find(|member| member.dir == "");
        let flags = command_line.over_keys(&workspace, root)?.cargo.flags();
        workspace.target = flags.target.clone();
        Ok(Self {
            workspace,
            packages,
            flags,
            json,
            command_line,
        })
    }

    pub fn settings(&self, package: &Package) -> Result<Settings> {
        self.command_line.over_keys(&self.workspace, Some(package))
    }

    pub fn installed<'a>(&'a self, package: &'a Package) -> Result<InstalledPackage<'a>> {
        InstalledPackage::read(&self.workspace, package, &self.features(package)?)
    }

    /// The selected packages.
    pub fn trees(&self) -> Result<Vec<InstalledPackage<'_>>> {
        let selected = self.workspace.select(&self.packages)?;
        selected
            .into_iter()
            .map(|package| self.installed(package))
            .collect()
    }

    /// The selected packages that have variants. When the user named none and those that cargo
    /// would choose have no variants, every member that has some.
    pub fn diversified_trees(&self) -> Result<Vec<InstalledPackage<'_>>> {
        self.diversified_trees_or(|_| false)
    }

    /// The same, where a package for which `also` holds counts as one with variants.
    pub fn diversified_trees_or(
        &self,
        also: impl Fn(&Package) -> bool,
    ) -> Result<Vec<InstalledPackage<'_>>> {
        let is_diversified = |it: &InstalledPackage| {
            it.has_variants() || Store::awaits_sync(&self.workspace, it.package) || also(it.package)
        };
        let mut trees = self.trees()?;
        let tried: Vec<_> = trees
            .iter()
            .map(|installed| &installed.package.id)
            .collect();
        trees.retain(is_diversified);
        if trees.is_empty() && self.packages.packages.is_empty() && !self.packages.workspace {
            let others = self
                .workspace
                .members
                .iter()
                .filter(|member| !tried.contains(&&member.id));
            trees = others
                .map(|member| self.installed(member))
                .collect::<Result<_>>()?;
            trees.retain(is_diversified);
        }
        Ok(trees)
    }

    /// The items that `--item`, `--skip` and `--file` select, skipped ones too.
    pub fn items<'t>(&self, installed: &'t InstalledPackage) -> Result<Vec<&'t Item>> {
        let filter = ItemFilter::new(&self.settings(installed.package)?.filter)?;
        let items = installed.inventory.items.iter();
        Ok(items
            .filter(|item| filter.admits(installed.package, item))
            .collect())
    }

    /// The same, and the items with a body that only a filter in the manifest leaves out. That
    /// filter says what to replace, and hides nothing that ships.
    pub fn shown_items<'t>(&self, installed: &'t InstalledPackage) -> Result<Vec<&'t Item>> {
        let filter = ItemFilter::new(&self.settings(installed.package)?.filter)?;
        let (flags, package) = (self.flag_filter()?, installed.package);
        let has_body = |item: &Item| {
            (installed.plan.variants.iter()).any(|&variant| {
                installed
                    .plan
                    .function(&Slot::new(&item.id, variant))
                    .is_some()
                    || installed.has_defect(variant, Some(&item.id))
            })
        };
        let is_shown = |item: &&Item| {
            filter.admits(package, item) || (has_body(item) && flags.admits(package, item))
        };
        Ok(installed.inventory.items.iter().filter(is_shown).collect())
    }

    /// The filter on the command line alone.
    pub fn flag_filter(&self) -> Result<ItemFilter, Problem> {
        ItemFilter::new(&self.command_line.filter)
    }

    /// Fails when a filter on the command line leaves nothing of `trees`.
    pub fn require_items(&self, trees: &[InstalledPackage]) -> Result<()> {
        let selected = trees
            .iter()
            .map(|installed| Ok(self.shown_items(installed)?.len()));
        if self.filters_items() && selected.sum::<Result<usize>>()? == 0 {
            let help = "`cargo diversify list` without a filter shows every item's name";
            return Err(Problem::new("the filter matches no item").help(help).into());
        }
        Ok(())
    }

    /// Whether the command line itself holds `--item`, `--skip` or `--file`.
    pub fn filters_items(&self) -> bool {
        !self.command_line.filter.is_empty()
    }

    pub fn names_items(&self) -> bool {
        !self.command_line.filter.item.is_empty()
    }

    /// A subcommand that answers for whole variants must not seem to obey a filter.
    pub fn refuse_item_filter(&self, subcommand: &str) -> Result<(), Problem> {
        if self.filters_items() {
            Err(
                Problem::new(format!("`{subcommand}` works on whole variants"))
                    .help("leave out `--item`, `--skip` and `--file`")
                    .exit(Exit::Usage),
            )
        } else {
            Ok(())
        }
    }

    pub fn features(&self, package: &Package) -> Result<FeatureSelection> {
        Ok(self.settings(package)?.cargo.selection())
    }

    /// On GitHub Actions, prints each problem as an annotation of this level.
    pub fn annotate(&self, level: &str, problems: &[Problem]) -> Result<()> {
        for line in problems
            .iter()
            .filter_map(|it| annotation(&self.workspace, level, it))
        {
            // The runner reads both streams, and stdout may hold nothing but the document.
            if self.json {
                eprintln!("{line}");
            } else {
                ui::print(format_args!("{line}\n"))?;
            }
        }
        Ok(())
    }

    /// Ends the main command or `sync`.
    pub fn present(&self, summary: &Summary) -> Result<Exit> {
        if self.json {
            ui::print(format_args!("{:#}\n", summary.json()))?;
        } else {
            ui::print(wording::printable(summary.text()?))?;
        }
        let problems = summary.problems();
        summary.warnings().for_each(|it| ui::warning(&it));
        if !summary.dry_run && summary.outcomes.iter().any(|it| it.has_first_dispute) {
            ui::note(FIRST_DISPUTE);
        }
        problems.iter().for_each(ui::error);
        let open = summary
            .outcomes
            .iter()
            .flat_map(|it| &it.disputes)
            .filter(|it| it.is_open());
        self.annotate("warning", &Vec::from_iter(open.map(|it| it.problem())))?;
        match summary.files_changed() {
            _ if summary.dry_run => ui::status("Finished", "a dry run: no source changed"),
            0 => ui::status("Finished", "with no file changed"),
            changed => ui::status("Wrote", wording::count(changed, "file")),
        }
        Ok(if problems.is_empty() {
            Exit::Done
        } else {
            Exit::CheckFailed
        })
    }

    /// `--replicas` and `--faults`, from flags or keys.
    pub fn cluster(&self, package: &Package) -> Result<Cluster> {
        let options = self.settings(package)?.cluster;
        Ok(Cluster {
            replicas: options.replicas,
            faults: options.faults,
        })
    }
}
