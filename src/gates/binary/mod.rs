//! The `binary` gate: a candidate's optimised machine code differs from the reference's.

mod body;
mod contest;
mod keeper;

use std::collections::{BTreeMap, BTreeSet};
use std::time::SystemTime;

use anyhow::Result;
use camino::Utf8Path;
use serde::{Deserialize, Serialize};

use super::source;
use super::twins::{self, Draft, Staged};
use crate::domain::{Gate, Problem, Verdict};
use crate::items::Candidate;
use crate::lab::{Build, BuildConfig, Built, Demoted, Goal, Objects, Profile, Subject};
use crate::machine::{Listing, ObjectFile};
use contest::Contest;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct MachineCode {
    pub reference: Listing,
    /// Comparable with the listings of the item's other candidates, from any batch.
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
    let mut contests: Vec<_> = (by_item.values())
        .map(|entrants| Contest::new(subject.inventory, entrants))
        .collect();

    let mut demoted = Demoted::new(&EXPECTED_LINTS);
    measure(subject, Goal::Package, &mut contests, &mut demoted)?;
    // Only generic items that the package itself never instantiates are left.
    contests.iter_mut().for_each(Contest::close_unless_generic);
    measure(subject, Goal::Tests, &mut contests, &mut demoted)?;

    verdicts.extend(contests.iter().flat_map(Contest::verdicts));
    Ok(verdicts.into_values().collect())
}

/// Builds the open contests, again without the twins that fail, and reads their listings.
fn measure(
    subject: Subject,
    goal: Goal,
    contests: &mut [Contest],
    demoted: &mut Demoted,
) -> Result<()> {
    while contests.iter().any(Contest::is_open) {
        let mut draft = Draft::new(subject.inventory);
        for contest in contests.iter().filter(|it| it.is_open()) {
            contest.write(&mut draft);
        }
        let staged = draft.finish();
        let dir = subject.lab.exchange_dir("objects")?;
        let built = build(subject, goal, &staged, &dir, demoted)?;
        if built.success {
            return read(&dir, contests);
        }
        let mut learnt = demoted.learn(&built);
        for error in built.errors().filter(|error| error.lint().is_none()) {
            if let Some(region) = twins::blame(&staged, error) {
                let (item, part) = region.label;
                let what = format!("a body of `{}`: {}", item.id, error.rendered);
                subject.workspace.events.detail("Withdrawn", what);
                let owners = contests.iter_mut().filter(|it| it.item.id == item.id);
                owners.for_each(|contest| contest.withdraw(part));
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

    // Rustc hands over every function. LLVM drops all that no keeper needs, tests included, and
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
        keeper::GLOB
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

fn read(dir: &Utf8Path, contests: &mut [Contest]) -> Result<()> {
    let paths = fs_err::read_dir(dir)?.map(|entry| Ok(entry?.path()));
    let paths: BTreeSet<_> = paths.collect::<Result<_>>()?;
    let contents: Vec<_> = paths.iter().map(fs_err::read).collect::<Result<_, _>>()?;
    let files = contents.iter().map(|bytes| ObjectFile::parse(bytes));
    let files: Vec<_> = files.collect::<Result<_>>()?;
    let keepers = keeper::Index::of(&files);
    for contest in contests.iter_mut().filter(|it| it.is_open()) {
        contest.read(&keepers);
    }
    Ok(())
}
