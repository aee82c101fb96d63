//! Tests on crates in temporary folders. None of them runs a gate.

mod comments;
mod defects;
mod drift;
mod generated;
mod guards;
mod mangled;
mod merges;
mod odd;
mod places;
mod store;
mod workspaces;

use std::collections::BTreeMap;
use std::fs;

use anyhow::Result;
use camino::{Utf8Path, Utf8PathBuf};
use proptest::test_runner::{Config, RngSeed};
use tempfile::TempDir;

use super::{Body, InstalledPackage, KeepFeatures, Plan, Removal};
use crate::domain::{Author, Evidence, ItemId, Origin, Problem, Slot, Variant};
use crate::items::Function;
use crate::workspace::{FeatureSelection, Workspace};

const MANIFEST: &str =
    "[package]\nname = \"demo\"\nversion = \"0.1.0\"\nedition = \"2024\"\n\n[workspace]\n";

type Files = BTreeMap<Utf8PathBuf, String>;

/// A workspace whose member `demo` is the one under test.
struct Sample {
    _temp: TempDir,
    root: Utf8PathBuf,
}

impl Sample {
    fn new<P: AsRef<Utf8Path>, T: AsRef<str>>(files: impl IntoIterator<Item = (P, T)>) -> Self {
        let temp = TempDir::new().unwrap();
        let root = Utf8PathBuf::try_from(temp.path().canonicalize().unwrap()).unwrap();
        let sample = Self { _temp: temp, root };
        sample.write("Cargo.toml", MANIFEST);
        for (file, text) in files {
            sample.write(file, text.as_ref());
        }
        sample
    }

    fn write(&self, file: impl AsRef<Utf8Path>, text: &str) -> &Self {
        let path = self.root.join(file);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
        self
    }

    fn read(&self, file: &str) -> String {
        fs::read_to_string(self.root.join(file)).unwrap()
    }

    #[track_caller]
    fn replace(&self, file: &str, old: &str, new: &str) -> &Self {
        let text = self.read(file);
        assert!(text.contains(old), "{file} lacks {old:?}:\n{text}");
        self.write(file, &text.replace(old, new))
    }

    fn delete(&self, file: &str) -> &Self {
        fs::remove_file(self.root.join(file)).unwrap();
        self
    }

    /// Every file, and each folder as an empty text.
    fn files(&self) -> Files {
        let entries = walkdir::WalkDir::new(&self.root).min_depth(1).into_iter();
        let entries = entries.filter_entry(|entry| {
            entry.file_name() != "target" && entry.file_name() != "Cargo.lock"
        });
        let files = entries.map(Result::unwrap).map(|entry| {
            let file = Utf8Path::from_path(entry.path())
                .unwrap()
                .strip_prefix(&self.root)
                .unwrap();
            (
                file.to_owned(),
                fs::read_to_string(entry.path()).unwrap_or_default(),
            )
        });
        files.collect()
    }

    fn workspace(&self) -> Workspace {
        Workspace::load(Some(&self.root.join("Cargo.toml")), Default::default()).unwrap()
    }

    fn try_with<T>(
        &self,
        package: &str,
        work: impl FnOnce(&InstalledPackage) -> Result<T>,
    ) -> Result<T> {
        work(&installed(&self.workspace(), package)?)
    }

    fn with<T>(&self, work: impl FnOnce(&InstalledPackage) -> T) -> T {
        self.try_with("demo", |installed| Ok(work(installed)))
            .unwrap()
    }

    fn apply(&self, plan: impl FnOnce(&InstalledPackage) -> Plan) -> Vec<Utf8PathBuf> {
        self.with(|installed| apply(installed, &plan(installed)).unwrap())
    }

    fn diversified(self, variants: usize) -> Self {
        self.apply(|installed| copies(installed, variants));
        self
    }

    /// As `cargo diversify remove` does without `--force`.
    #[track_caller]
    fn remove(&self, package: &str, keep: KeepFeatures) {
        let workspace = self.workspace();
        let package = workspace.members.iter().find(|it| it.name == package);
        let mut removal = Removal::new(&workspace).unwrap();
        removal
            .add_variants(package.unwrap(), &Variant::all().collect(), keep)
            .unwrap();
        assert!(removal.edits.is_empty(), "{:#?}", removal.edits);
        removal.write().unwrap();
    }

    /// Each defect as it would be printed, on one line.
    fn defects(&self) -> Vec<String> {
        self.with(|installed| {
            installed
                .defects
                .iter()
                .map(|defect| describe(&defect.problem))
                .collect()
        })
    }
}

fn installed<'a>(workspace: &'a Workspace, package: &str) -> Result<InstalledPackage<'a>> {
    let package = workspace
        .members
        .iter()
        .find(|member| member.name == package);
    InstalledPackage::read(workspace, package.unwrap(), &FeatureSelection::default())
}

fn apply(installed: &InstalledPackage, plan: &Plan) -> Result<Vec<Utf8PathBuf>> {
    installed.ensure_names_are_free(&plan.variants)?;
    installed.write(&installed.render(plan)?, &Default::default())
}

/// Replaces every item with its own code.
fn copies(installed: &InstalledPackage, variants: usize) -> Plan {
    let mut plan = Plan {
        variants: Variant::all().take(variants).collect(),
        ..Plan::default()
    };
    for item in installed
        .inventory
        .items
        .iter()
        .filter(|item| item.skip.is_none())
    {
        for variant in Variant::all().take(variants) {
            let body = Body {
                bypassed: Default::default(),
                changed_helpers: Vec::new(),
                function: item.function.clone(),
                author: Author {
                    origin: Origin::Imported,
                    source: "copies".to_owned(),
                },
                evidence: Evidence::Compared,
                reference: item.fingerprint.clone(),
                forged: false,
                idle: None,
                standard: Default::default(),
                unrun: Vec::new(),
                features: Vec::new(),
            };
            plan.bodies.insert(Slot::new(&item.id, variant), body);
        }
    }
    plan
}

/// In `variant_a`.
fn slot(item: &str) -> Slot {
    Slot {
        item: ItemId(item.to_owned()),
        variant: "variant_a".parse().unwrap(),
    }
}

/// With each function as its fingerprint, since formatting changes its text.
fn essence(installed: &InstalledPackage, plan: &Plan) -> Vec<String> {
    let fingerprint = |function: &Function| function.fingerprint(installed.inventory.edition);
    let bodies = plan
        .bodies
        .iter()
        .map(|(slot, body)| format!("{slot:?} {}", fingerprint(&body.function)));
    bodies
        .chain(plan.allows.iter().map(|allow| format!("{allow:?}")))
        .collect()
}

#[track_caller]
fn assert_sound(installed: &InstalledPackage) {
    let defects: Vec<_> = installed
        .defects
        .iter()
        .map(|defect| describe(&defect.problem))
        .collect();
    assert!(
        defects.is_empty() && installed.drift.is_empty(),
        "{defects:#?} {:#?}",
        installed.drift
    );
}

fn describe(problem: &Problem) -> String {
    let (file, line) = (
        problem.file.clone().unwrap_or_default(),
        problem.line.unwrap_or(0),
    );
    format!(
        "{file}:{line}: {}; {}",
        problem.message,
        problem.help.as_deref().unwrap_or_default()
    )
}

fn refusal<T>(result: Result<T>) -> String {
    let error = result.err().expect("it is refused");
    describe(error.downcast_ref().unwrap_or_else(|| panic!("{error:#}")))
}

fn seeded(cases: u32) -> Config {
    Config {
        cases,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        max_shrink_iters: 8,
        ..Config::default()
    }
}
