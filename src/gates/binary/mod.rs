//! The `binary` gate: a candidate's optimised machine code differs from the reference's.

mod body;
mod item_build;
mod locator;

use std::collections::{BTreeMap, BTreeSet};
use std::time::SystemTime;

use anyhow::Result;
use camino::Utf8Path;
use serde::{Deserialize, Serialize};

use super::siblings::{self, Draft, Staged};
use super::source;
use crate::domain::{Gate, Problem, Verdict};
use crate::items::{Candidate, Inventory, Item};
use crate::lab::{Build, BuildConfig, Built, Demoted, Goal, Objects, Profile, Subject};
use crate::machine::{Listing, ObjectFile};
use item_build::ItemBuild;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct MachineCode {
    pub reference: Listing,
    /// It can be compared with the listings of the item's other candidates, from any batch.
    pub candidate: Listing,
}

/// Lints that our own code and our rewriting of messages draw.
const EXPECTED_LINTS: [&str; 4] = [
    "unused",
    "deprecated",
    "trivial_casts",
    "unsafe_op_in_unsafe_fn",
];

/// Rejects what is identical to the reference, and what is not comparable.
pub fn judge(subject: Subject, candidates: &[Candidate]) -> Result<Vec<Verdict<MachineCode>>> {
    let mut by_item = BTreeMap::<_, Vec<_>>::new();
    let mut verdicts = BTreeMap::new();
    for (index, &candidate) in candidates.iter().enumerate() {
        // Around a wrapper the optimiser takes other turns, and the noise would pass for diversity.
        let (reference, edition) = (&candidate.item.function, subject.inventory.edition);
        if source::distance(reference, candidate.function, edition) == 0.0 {
            let reason = "is the reference but for names, messages, wrappers or unused code";
            verdicts.insert(index, Err(Gate::Binary.reject(reason)));
        } else {
            (by_item.entry(&candidate.item.id).or_default()).push((index, candidate));
        }
    }
    let mut items: Vec<_> = (by_item.values())
        .map(|candidates| ItemBuild::new(subject.inventory, candidates))
        .collect();

    let mut demoted = Demoted::new(&EXPECTED_LINTS);
    measure(subject, Goal::Package, &mut items, &mut demoted)?;
    // Only generic items that the package itself never instantiates are left.
    items.iter_mut().for_each(ItemBuild::close_unless_generic);
    measure(subject, Goal::Tests, &mut items, &mut demoted)?;

    verdicts.extend(items.iter().flat_map(ItemBuild::verdicts));
    Ok(verdicts.into_values().collect())
}

/// Whether the verdict can depend on the tests, which may be all that instantiates the item.
pub fn needs_instances(inventory: &Inventory, item: &Item) -> bool {
    locator::Locators::new(inventory, item).is_some_and(|it| it.is_generic())
}

/// Builds the open items, again without the siblings that fail, and reads their listings.
fn measure(
    subject: Subject,
    goal: Goal,
    items: &mut [ItemBuild],
    demoted: &mut Demoted,
) -> Result<()> {
    while items.iter().any(ItemBuild::is_open) {
        let mut draft = Draft::new(subject.inventory);
        for build in items.iter().filter(|it| it.is_open()) {
            build.write(&mut draft);
        }
        let staged = draft.finish();
        let dir = subject.lab.exchange_dir("objects")?;
        let built = build(subject, goal, &staged, &dir, demoted)?;
        if built.success {
            return read(&dir, items);
        }
        let mut learnt = demoted.learn(&built);
        for error in built.errors().filter(|error| error.lint().is_none()) {
            if let Some(region) = siblings::blame(&staged, error) {
                let (item, part) = region.label;
                let what = format!("a body of `{}`: {}", item.id, error.rendered);
                subject.workspace.events.detail("Withdrawn", what);
                let owners = items.iter_mut().filter(|it| it.item.id == item.id);
                owners.for_each(|it| it.withdraw(part));
                learnt = true;
            }
        }
        if !learnt {
            let problem = Problem::new("the optimised build for the `binary` gate failed")
                .note(built.log)
                .help("check that `cargo test --release` builds");
            return Err(problem.into());
        }
    }
    Ok(())
}

fn build(
    subject: Subject,
    goal: Goal,
    staged: &Staged,
    dir: &Utf8Path,
    demoted: &Demoted,
) -> Result<Built> {
    // Cargo must not find a crate fresh, or it would write no object file.
    let mut changes = staged.changes.clone();
    for text in changes.values_mut().flatten() {
        *text += &format!("\n// {:?}\n", SystemTime::now());
    }

    // Rustc hands over every function. LLVM drops all that no locator needs, tests included, and
    // only then optimises: so it is quick, and inlines as it would in a whole program.
    let pipeline = [
        "-Csymbol-mangling-version=v0",
        "-Clink-dead-code",
        "-Cno-prepopulate-passes",
        "-Cpasses=internalize",
        "-Cpasses=globaldce",
        "-Cpasses=default<O3>",
    ];
    let mut rustc_args = Vec::from(pipeline.map(str::to_owned));
    rustc_args.push(format!(
        "-Cllvm-args=-internalize-public-api-list={}",
        locator::GLOB
    ));
    rustc_args.extend(demoted.rustc_args());
    if goal != Goal::Tests {
        // Code that only cleans up after a panic is no diversity. A test harness must unwind.
        rustc_args.push("-Cpanic=abort".to_owned());
    }
    let dir = dir.to_owned();
    let config = BuildConfig {
        profile: Profile::Objects(Objects { dir, rustc_args }),
        ..BuildConfig::default()
    };
    subject.build(&changes, &Build::new(goal, config))
}

fn read(dir: &Utf8Path, items: &mut [ItemBuild]) -> Result<()> {
    let paths = fs_err::read_dir(dir)?.map(|entry| Ok(entry?.path()));
    let paths: BTreeSet<_> = paths.collect::<Result<_>>()?;
    let contents: Vec<_> = paths.iter().map(fs_err::read).collect::<Result<_, _>>()?;
    let files = contents.iter().map(|bytes| ObjectFile::parse(bytes));
    let files: Vec<_> = files.collect::<Result<_>>()?;
    let locators = locator::Index::of(&files);
    for build in items.iter_mut().filter(|it| it.is_open()) {
        build.read(&locators);
    }
    Ok(())
}
