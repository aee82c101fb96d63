//! The `compile` gate: a candidate builds, with no new warning from rustc or clippy.

mod message;

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;

use super::siblings::{self, Draft, Family, Part, Role, Sibling, Staged};
use crate::domain::{Exit, ItemId, Problem, Verdict};
use crate::items::{Candidate, Item};
use crate::lab::{Build, Built, Diagnostic, Goal, Subject};

/// The number of the reference's sibling. A candidate's is its index plus one.
const REFERENCE: usize = 0;

pub fn judge(subject: Subject, candidates: &[Candidate]) -> Result<Vec<Verdict>> {
    let mut batch = Batch {
        subject,
        candidates,
        verdicts: vec![Ok(()); candidates.len()],
        immovable: BTreeSet::new(),
        demoted: BTreeSet::new(),
        in_place: None,
    };
    let all: Vec<_> = (0..candidates.len()).collect();
    batch.settle(&all)?;
    batch.settle_in_place()?;
    Ok(batch.verdicts)
}

struct Batch<'a> {
    subject: Subject<'a>,
    candidates: &'a [Candidate<'a>],
    verdicts: Vec<Verdict>,
    /// Items whose reference does not compile as a sibling. That is our fault, not a candidate's.
    immovable: BTreeSet<&'a ItemId>,
    /// Denied lints that fire through no candidate's fault, and would hide the later passes.
    demoted: BTreeSet<String>,
    /// The lints of each reference in its own place, once candidates are built there.
    in_place: Option<Lints<'a>>,
}

/// How often each lint fires in each item's reference.
type Lints<'a> = BTreeMap<(&'a ItemId, Option<String>), usize>;

impl<'a> Batch<'a> {
    /// Builds until nothing fails, because type errors hide borrow errors, and those hide lints.
    fn settle(&mut self, group: &[usize]) -> Result<()> {
        while let Some(staged) = self.draft(group) {
            let before = self.progress();
            let built = self.lint(&staged)?;
            self.read(&staged, &built);
            if built.success {
                break;
            }
            if self.progress() == before {
                return self.bisect(group, &built);
            }
        }
        Ok(())
    }

    /// Looks for the cause of an error that no span explains.
    fn bisect(&mut self, group: &[usize], built: &Built) -> Result<()> {
        let suspects: Vec<_> = (group.iter().copied())
            .filter(|&index| self.is_staged(index) && self.verdicts[index].is_ok())
            .collect();
        match suspects[..] {
            [] => (self.immovable).extend(group.iter().map(|&it| &self.candidates[it].item.id)),
            [only] if group.len() == 1 => {
                self.verdicts[only] = Err(message::unexplained(self.candidates[only], built));
                // With the candidate gone, this shows whether the reference's sibling is to blame.
                self.settle(group)?;
            }
            _ => {
                let (first, second) = group.split_at(group.len() / 2);
                self.settle(first)?;
                self.settle(second)?;
            }
        }
        Ok(())
    }

    /// The fallback: one candidate of each immovable item per build.
    fn settle_in_place(&mut self) -> Result<()> {
        let mut lanes: Vec<Vec<usize>> = Vec::new();
        let mut seen = BTreeMap::new();
        let mut references = Draft::new(self.subject.inventory);
        for (index, &Candidate { item, .. }) in self.candidates.iter().enumerate() {
            if !self.immovable.contains(&item.id) {
                continue;
            }
            let lane = seen.entry(&item.id).or_insert(0);
            if *lane == 0 {
                let what = format!("`{}` in its own place", item.id);
                self.subject.workspace.events.detail("Compiling", what);
                references.replace(item, Part::Function(REFERENCE), item.function.text());
            }
            lanes.resize(lanes.len().max(*lane + 1), Vec::new());
            lanes[*lane].push(index);
            *lane += 1;
            self.verdicts[index] = Ok(());
        }
        if lanes.is_empty() {
            return Ok(());
        }
        self.in_place = Some(self.lint_references(&references.finish())?);
        lanes.iter().try_for_each(|lane| self.settle(lane))
    }

    fn lint_references(&mut self, staged: &Staged<'a>) -> Result<Lints<'a>> {
        loop {
            let before = self.progress();
            let built = self.lint(staged)?;
            if built.success {
                return Ok(reference_lints(staged, &built));
            }
            self.demote(staged, &built);
            if self.progress() == before {
                let problem = Problem::new("the reference builds, but cannot be linted")
                    .note(built.log)
                    .help("make `cargo clippy` run on this package");
                return Err(problem.exit(Exit::ReferenceBroken).into());
            }
        }
    }

    /// The candidates that still stand. A reference's sibling stays when they have all failed, since
    /// their errors only count if it compiles.
    fn draft(&mut self, group: &[usize]) -> Option<Staged<'a>> {
        let mut draft = Draft::new(self.subject.inventory);
        let mut families: BTreeMap<&ItemId, (&Item, Vec<Sibling>)> = BTreeMap::new();
        let mut is_empty = true;
        let sibling = |number, text: &str| Sibling {
            number,
            function: text.to_owned(),
            role: Role::Faithful,
        };
        for &index in group.iter().filter(|&&index| self.is_staged(index)) {
            let Candidate { item, function } = self.candidates[index];
            let stands = self.verdicts[index].is_ok();
            if self.in_place.is_none() {
                let (_, siblings) = (families.entry(&item.id))
                    .or_insert_with(|| (item, vec![sibling(REFERENCE, item.function.text())]));
                siblings.extend(stands.then(|| sibling(index + 1, function.text())));
            } else if stands {
                draft.replace(item, Part::Function(index + 1), function.text());
                is_empty = false;
            }
        }
        for (item, siblings) in families.values() {
            if let Some(family) = Family::new(self.subject.inventory, item) {
                draft.add_siblings(&family, siblings);
                is_empty = false;
            } else {
                self.immovable.insert(&item.id);
            }
        }
        (!is_empty).then(|| draft.finish())
    }

    fn lint(&self, staged: &Staged) -> Result<Built> {
        let demotions = self.demoted.iter();
        self.subject.build(
            &staged.changes,
            &Build {
                goal: Goal::Lint,
                rustc_args: demotions.map(|it| format!("--force-warn={it}")).collect(),
                ..Build::default()
            },
        )
    }

    /// Rejects the candidates that a build's messages blame.
    fn read(&mut self, staged: &Staged<'a>, built: &Built) {
        let is_broken = built.diagnostics.iter().any(is_hard_error);
        let own = reference_lints(staged, built);
        let known = self.in_place.as_ref().unwrap_or(&own);
        let mut blamed = BTreeMap::new();
        // In a broken build, lints have run on some bodies and not on others.
        for diagnostic in (built.diagnostics.iter()).filter(|it| is_hard_error(it) == is_broken) {
            let Some(region) = siblings::blame(staged, diagnostic) else {
                continue;
            };
            match region.label.1 {
                Part::Function(number) if number != REFERENCE => {
                    let entry = blamed.entry(number - 1).or_insert((region, Vec::new()));
                    entry.1.push(diagnostic);
                }
                _ if is_broken => _ = self.immovable.insert(&region.label.0.id),
                _ => {}
            }
        }
        for (index, (region, all)) in blamed {
            let is_new = |diagnostic: &&Diagnostic| {
                let alike = all.iter().filter(|it| it.code == diagnostic.code).count();
                let key = (&region.label.0.id, diagnostic.code.clone());
                is_broken || alike > known.get(&key).copied().unwrap_or(0)
            };
            let new: Vec<_> = all.iter().copied().filter(is_new).collect();
            if !new.is_empty() {
                let lines = siblings::lines(staged, region);
                self.verdicts[index] = Err(message::rejection(region.label.0, &lines, &new));
            }
        }
        if !is_broken {
            self.demote(staged, built);
        }
    }

    fn demote(&mut self, staged: &Staged, built: &Built) {
        let denied = built.diagnostics.iter();
        for diagnostic in denied.filter(|it| it.is_error && !is_hard_error(it)) {
            match siblings::blame(staged, diagnostic).map(|region| region.label.1) {
                Some(Part::Function(number))
                    if number != REFERENCE && self.verdicts[number - 1].is_err() => {}
                _ => self.demoted.extend(diagnostic.code.clone()),
            }
        }
    }

    fn is_staged(&self, index: usize) -> bool {
        self.in_place.is_some() || !self.immovable.contains(&self.candidates[index].item.id)
    }

    /// Grows whenever a build has taught us something.
    fn progress(&self) -> usize {
        let rejected = self.verdicts.iter().filter(|it| it.is_err()).count();
        rejected + self.immovable.len() + self.demoted.len()
    }
}

fn reference_lints<'a>(staged: &Staged<'a>, built: &Built) -> Lints<'a> {
    let mut lints = Lints::new();
    for diagnostic in &built.diagnostics {
        if let Some(region) = siblings::blame(staged, diagnostic)
            && region.label.1 == Part::Function(REFERENCE)
        {
            let key = (&region.label.0.id, diagnostic.code.clone());
            *lints.entry(key).or_default() += 1;
        }
    }
    lints
}

/// An error that is not a denied lint.
fn is_hard_error(diagnostic: &Diagnostic) -> bool {
    diagnostic.is_error && diagnostic.lint().is_none()
}
