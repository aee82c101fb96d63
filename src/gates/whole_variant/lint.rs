//! Lints a whole variant in its real layout, and finds what it leaves unused.

use std::collections::BTreeSet;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::{Attempt, Failure, Fault, WholeVariant, reject_message, usual};
use crate::domain::{ItemId, Problem, Rejection, Slot, Variant};
use crate::lab::{Build, BuildConfig, Diagnostic, Goal};
use crate::layout::{Allow, Blame, Idle, Plan, Rendered};
use crate::workspace::Changes;

/// Each round of `allow`s can uncover more unused code, but never for long.
const MOST_ROUNDS: usize = 10;

/// What one variant leaves unused: of the reference, and of its own bodies.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Unused {
    allows: BTreeSet<Allow>,
    uncalled: BTreeSet<ItemId>,
}

impl Unused {
    /// Gives `variant` these `allow`s, and marks the bodies that nothing calls.
    pub fn apply(&self, plan: &mut Plan, variant: Variant) {
        plan.allows.retain(|allow| allow.variant != variant);
        plan.allows.extend(self.allows.iter().cloned());
        let bodies = plan.bodies.iter_mut();
        for (slot, body) in bodies.filter(|(slot, _)| slot.variant == variant) {
            body.idle = if self.uncalled.contains(&slot.item) {
                Some(Idle::Uncalled)
            } else {
                body.idle.filter(|idle| *idle != Idle::Uncalled)
            };
        }
    }

    fn count(&self) -> usize {
        self.allows.len() + self.uncalled.len()
    }
}

impl WholeVariant<'_> {
    /// Finds the bodies that nothing calls, even where the crate allows dead code. It also returns
    /// the files if they drew no message at all, as they then need no second look.
    pub(super) fn uncalled(
        &self,
        plan: &Plan,
        variant: Variant,
    ) -> Result<(Unused, Option<Changes>)> {
        let rendered = self.installed.render(plan)?;
        let mut build = Build::new(Goal::Lint, usual(variant));
        build.rustc_args.push("--force-warn=dead_code".to_owned());
        let built = self.subject.build(&rendered.files, &build)?;
        let mut unused = Unused::default();
        for blame in (built.diagnostics.iter()).flat_map(|it| rendered.blame(variant, it)) {
            if let Blame::Uncalled(slot) = blame {
                unused.uncalled.insert(slot.item);
            }
        }
        let is_clean = built.success && built.diagnostics.is_empty();
        Ok((unused, is_clean.then_some(rendered.files)))
    }

    /// Lints the variant, and allows what it leaves unused, until the compiler says nothing new.
    /// The result holds the files that passed.
    pub(super) fn settle(
        &self,
        plan: &mut Plan,
        variant: Variant,
        config: &BuildConfig,
        unused: &mut Unused,
        clean: Option<&Changes>,
    ) -> Result<Attempt<Changes>> {
        for _ in 0..MOST_ROUNDS {
            unused.apply(plan, variant);
            let rendered = self.installed.render(plan)?;
            if clean == Some(&rendered.files) && *config == usual(variant) {
                return Ok(Attempt::Passed(rendered.files));
            }
            let messages = self.lint(&rendered.files, config.clone())?;
            if !messages.is_empty() && self.reference_warnings.get().is_none() {
                let warnings = self.lint(&Changes::new(), BuildConfig::default())?;
                self.reference_warnings.get_or_init(|| warnings);
            }
            let before = unused.count();
            match self.sort(plan, variant, &rendered, &messages, unused) {
                Some(failure @ Failure::Bodies(_)) => return Ok(Attempt::Failed(failure)),
                failure if unused.count() == before => {
                    return Ok(failure.map_or(Attempt::Passed(rendered.files), Attempt::Failed));
                }
                _ => {}
            }
        }
        let message = format!("the unused code that {variant} leaves behind does not settle");
        let help = "narrow the run with `--item` or `--skip`";
        Err(Problem::new(message).help(help).into())
    }

    /// Sorts a build's messages into what is unused and what is a failure.
    fn sort(
        &self,
        plan: &Plan,
        variant: Variant,
        rendered: &Rendered,
        messages: &[Diagnostic],
        unused: &mut Unused,
    ) -> Option<Failure> {
        let events = &self.subject.workspace.events;
        let (mut culprits, mut unexplained) = (Vec::<(ItemId, Rejection)>::new(), None);
        for diagnostic in messages {
            let is_old =
                (self.drawn_by_reference(diagnostic)).any(|old| old.message == diagnostic.message);
            for blame in rendered.blame(variant, diagnostic) {
                match blame {
                    Blame::Uncalled(slot) => _ = unused.uncalled.insert(slot.item),
                    _ if is_old => {}
                    Blame::Leftover(allow) => _ = unused.allows.insert(allow),
                    Blame::Body(slot) => {
                        let is_new = culprits.iter().all(|(item, _)| *item != slot.item);
                        if is_new && !self.excuses(plan, &slot, diagnostic) {
                            culprits.push((slot.item, reject_message(diagnostic)));
                        }
                    }
                    Blame::Elsewhere if diagnostic.is_error => unexplained = Some(diagnostic),
                    Blame::Elsewhere => {
                        events.detail("Warned", format!("in {variant}: {}", diagnostic.message))
                    }
                }
            }
        }
        if !culprits.is_empty() {
            return Some(Failure::Bodies(culprits));
        }
        let fault = Fault {
            rejection: reject_message(unexplained?),
            config: None,
            suite: None,
        };
        Some(Failure::Whole(fault.into()))
    }

    /// A warning is no reason to drop a body when a newer clippy has added it, or when the
    /// reference's own body draws it too.
    fn excuses(&self, plan: &Plan, slot: &Slot, diagnostic: &Diagnostic) -> bool {
        let item = self.installed.inventory.item(&slot.item);
        let mut spans = self
            .drawn_by_reference(diagnostic)
            .flat_map(|old| &old.spans);
        let reference_has_it = item.is_some_and(|item| {
            spans.any(|span| span.file == item.file && item.range.contains(&span.bytes.start))
        });
        !diagnostic.is_error && (self.installed.is_untouched(plan, slot) || reference_has_it)
    }

    /// Finds the reference's messages of the same lint.
    fn drawn_by_reference(&self, diagnostic: &Diagnostic) -> impl Iterator<Item = &Diagnostic> {
        let known = self.reference_warnings.get().into_iter().flatten();
        known.filter(|old| old.code == diagnostic.code)
    }

    fn lint(&self, files: &Changes, config: BuildConfig) -> Result<Vec<Diagnostic>> {
        let build = Build::new(Goal::Lint, config);
        Ok(self.subject.build(files, &build)?.diagnostics)
    }
}
