//! The second half of the `tests` gate: a whole variant, in its real layout, builds cleanly and
//! passes the tests under every configuration.

mod lint;
mod suites;

use std::cell::OnceCell;
use std::collections::BTreeSet;

use anyhow::{Result, bail};
use itertools::{chain, iproduct};
use serde::{Deserialize, Serialize};

use crate::domain::shortest_failing_prefix;
use crate::domain::{Evidence, Gate, ItemId, Problem, Rejection, Slot, Standard, Variant, Verdict};
use crate::lab::{Build, BuildConfig, Built, Diagnostic, Goal, Profile, Subject, tail};
use crate::layout::{InstalledPackage, Plan};
use crate::workspace::{Changes, FeatureSelection};
use lint::Unused;

pub struct WholeVariant<'a> {
    subject: Subject<'a>,
    installed: &'a InstalledPackage<'a>,
    /// Variants are tested under these, and under the selection on the command line.
    other_selections: Vec<FeatureSelection>,
    reference_warnings: OnceCell<Vec<Diagnostic>>,
}

/// What it takes for one variant of a plan to build and pass.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Assembled {
    pub unused: Unused,
    pub rejected: Vec<(ItemId, Rejection)>,
}

/// Why a set of bodies does not build or pass.
enum Failure {
    /// The compiler pointed at these.
    Bodies(Vec<(ItemId, Rejection)>),
    /// Only a search can tell which body it is.
    Whole(Box<Fault>),
}

/// How a variant failed, and where to look for that again.
struct Fault {
    rejection: Rejection,
    /// There is none when linting showed the fault.
    config: Option<BuildConfig>,
    /// There is none when the tests did not build.
    suite: Option<String>,
}

enum Attempt<T> {
    Passed(T),
    Failed(Failure),
}

impl<'a> WholeVariant<'a> {
    pub fn new(
        subject: Subject<'a>,
        installed: &'a InstalledPackage<'a>,
        other_selections: Vec<FeatureSelection>,
    ) -> Self {
        Self {
            subject,
            installed,
            other_selections,
            reference_warnings: OnceCell::new(),
        }
    }

    /// Takes bodies out of `variant` until the rest pass.
    pub fn judge(&self, plan: &Plan, variant: Variant) -> Result<Assembled> {
        let mut what = format!("{variant} as a whole");
        if self.may_depend_on_assertions(plan, variant) {
            what += ", with debug assertions on and off";
        }
        self.subject.workspace.events.status("Testing", what);
        let is_ours = |slot: &&Slot| slot.variant == variant;
        let mut slots: Vec<_> = plan.bodies.keys().filter(is_ours).collect();
        // The search blames the last body that a failure needs, so the new ones go last.
        slots.sort_by_key(|slot| !self.installed.is_untouched(plan, slot));
        let mut items: Vec<_> = slots.into_iter().map(|slot| slot.item.clone()).collect();
        let mut rejected = Vec::new();
        loop {
            let culprits = match self.attempt(plan, variant, &items, None)? {
                Attempt::Passed(unused) => return Ok(Assembled { unused, rejected }),
                Attempt::Failed(Failure::Bodies(culprits)) => culprits,
                Attempt::Failed(Failure::Whole(fault)) => {
                    vec![(self.search(plan, variant, &items, &fault)?, fault.rejection)]
                }
            };
            let blamed = BTreeSet::from_iter(culprits.iter().map(|(item, _)| item));
            items.retain(|item| !blamed.contains(item));
            rejected.extend(culprits);
        }
    }

    /// Tells whether `variant` builds just as it is on disk, with the `allow`s that it has.
    pub fn builds_as_installed(&self, variant: Variant) -> Result<Verdict> {
        let files = self.installed.render(&self.installed.plan)?.files;
        let build = Build::new(Goal::Package, usual(variant));
        let built = self.subject.build(&files, &build)?;
        Ok(reject_build(&built).map_or(Ok(()), Err))
    }

    /// Finds the shortest prefix of `items` that fails, and blames its last body.
    fn search(
        &self,
        plan: &Plan,
        variant: Variant,
        items: &[ItemId],
        fault: &Fault,
    ) -> Result<ItemId> {
        let Rejection { reason, detail, .. } = &fault.rejection;
        let events = &self.subject.workspace.events;
        events.status("Searching", format!("{variant} for the cause: {reason}"));
        let failing = shortest_failing_prefix(items, |prefix| {
            let attempt = self.attempt(plan, variant, prefix, Some(fault));
            attempt.map(|it| matches!(it, Attempt::Failed(_)))
        })?;
        let Some(last) = failing.last() else {
            let message = format!("{variant} fails even with no item replaced: {reason}");
            let help = "make sure that `cargo clippy` and `cargo test` pass with these features";
            bail!(Problem::new(message).note(detail).help(help));
        };
        Ok(last.clone())
    }

    /// Tries the variant with only these `items`. With `sought`, runs only what showed that fault.
    fn attempt(
        &self,
        plan: &Plan,
        variant: Variant,
        items: &[ItemId],
        sought: Option<&Fault>,
    ) -> Result<Attempt<Unused>> {
        let (mut plan, items) = (plan.clone(), BTreeSet::from_iter(items));
        plan.bodies
            .retain(|slot, _| slot.variant != variant || items.contains(&slot.item));
        let (mut unused, clean) = self.uncalled(&plan, variant)?;
        let mut files = Changes::new();
        let configs = self.configs(&plan, variant);
        for config in configs.iter().filter(|it| it.profile == Profile::Debug) {
            match self.settle(&mut plan, variant, config, &mut unused, clean.as_ref())? {
                Attempt::Passed(settled) => files = settled,
                Attempt::Failed(failure) => return Ok(Attempt::Failed(failure)),
            }
        }
        let events = &self.subject.workspace.events;
        let progress = events.progress("Testing", configs.len());
        let is_wanted =
            |it: &&BuildConfig| sought.is_none_or(|fault| fault.config.as_ref() == Some(it));
        for config in configs.iter().filter(is_wanted) {
            progress.working_on(&format!("{variant}{config}"));
            if let Some(fault) = suites::test(self.subject, &files, variant, config, sought)? {
                return Ok(Attempt::Failed(Failure::Whole(fault.into())));
            }
            progress.step();
        }
        Ok(Attempt::Passed(unused))
    }

    /// Turning them off also ends overflow checks. The comparison has shown that a `compared` body
    /// does not rely on those.
    fn may_depend_on_assertions(&self, plan: &Plan, variant: Variant) -> bool {
        let mut bodies = plan
            .bodies
            .iter()
            .filter(|(slot, _)| slot.variant == variant);
        self.subject
            .lab
            .mentions(&["debug_assert", "should_panic", "catch_unwind"])
            || bodies.any(|(_, body)| {
                (body.evidence, body.standard) != (Evidence::Compared, Standard::Second)
                    || body.function.text().contains("debug_assert")
            })
    }

    fn configs(&self, plan: &Plan, variant: Variant) -> Vec<BuildConfig> {
        let selections = chain([None], self.other_selections.iter().cloned().map(Some));
        let mut profiles = vec![Profile::Debug];
        if self.may_depend_on_assertions(plan, variant) {
            profiles.push(Profile::WithoutDebugAssertions);
        }
        let config = |(selection, profile)| BuildConfig {
            profile,
            selection,
            variant: Some(variant),
        };
        iproduct!(selections, profiles).map(config).collect()
    }
}

fn usual(variant: Variant) -> BuildConfig {
    BuildConfig {
        variant: Some(variant),
        ..BuildConfig::default()
    }
}

fn reject_message(diagnostic: &Diagnostic) -> Rejection {
    let reason = format!("in its real layout: {}", diagnostic.message);
    let rejection = Gate::Compile.reject(reason);
    rejection.with_detail(&diagnostic.rendered)
}

/// Gives `None` for a build that succeeded.
fn reject_build(built: &Built) -> Option<Rejection> {
    let unexplained = Gate::Compile.reject("it does not build in its real layout");
    let rejection = built.errors().next().map(reject_message);
    (!built.success).then(|| rejection.unwrap_or(unexplained.with_detail(tail(&built.log))))
}
