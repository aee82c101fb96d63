//! Lints a whole variant in its real layout, and finds what it leaves unused.

use std::cell::OnceCell;
use std::collections::BTreeSet;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::exam::{Exam, Failure, Fault};
use crate::domain::{ItemId, Problem, Rejection, Slot, Variant};
use crate::lab::{Build, Diagnostic, Goal, Subject};
use crate::layout::{Allow, Blame, Idle, InstalledPackage, Plan, Rendered};
use crate::ui;
use crate::workspace::Changes;

/// Each round of `allow`s can uncover more unused code, but never for long.
const MOST_ROUNDS: usize = 10;

/// What one variant leaves unused: of the reference, and of its own bodies.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Unused {
    allows: BTreeSet<Allow>,
    uncalled: BTreeSet<ItemId>,
}

pub struct Linter<'a> {
    installed: &'a InstalledPackage<'a>,
    reference_warnings: OnceCell<Vec<Diagnostic>>,
}

impl Unused {
    /// Gives `variant` these `allow`s, and marks the bodies that nothing calls.
    pub fn apply(&self, plan: &mut Plan, variant: Variant) {
        plan.allows.retain(|allow| allow.variant != variant);
        plan.allows.extend(self.allows.iter().cloned());
        let bodies = plan.bodies.iter_mut();
        for (slot, body) in bodies.filter(|(slot, _)| slot.variant == variant) {
            body.idle = match self.uncalled.contains(&slot.item) {
                true => Some(Idle::Uncalled),
                false => body.idle.filter(|idle| *idle != Idle::Uncalled),
            };
        }
    }

    fn count(&self) -> usize {
        self.allows.len() + self.uncalled.len()
    }
}

impl<'a> Linter<'a> {
    pub fn new(installed: &'a InstalledPackage<'a>) -> Self {
        Self {
            installed,
            reference_warnings: OnceCell::new(),
        }
    }

    /// Finds the bodies that nothing calls, even where the crate allows dead code.
    pub fn uncalled(&self, subject: Subject, plan: &Plan, variant: Variant) -> Result<Unused> {
        let rendered = self.installed.render(plan)?;
        subject.lab.stage(&rendered.files)?;
        let built = subject.lab.build(&Build {
            goal: Goal::Lint,
            rustc_args: vec!["--force-warn=dead_code".to_owned()],
            ..Exam::default().build(subject, Some(variant))
        })?;
        let mut unused = Unused::default();
        for diagnostic in &built.diagnostics {
            for blame in rendered.blame(variant, diagnostic) {
                if let Blame::Uncalled(slot) = blame {
                    unused.uncalled.insert(slot.item);
                }
            }
        }
        Ok(unused)
    }

    /// Lints the variant, and allows what it leaves unused, until the compiler says nothing new.
    /// Returns the files that passed.
    pub fn settle(
        &self,
        subject: Subject,
        plan: &mut Plan,
        variant: Variant,
        exam: &Exam,
        unused: &mut Unused,
    ) -> Result<Result<Changes, Failure>> {
        for _ in 0..MOST_ROUNDS {
            unused.apply(plan, variant);
            let rendered = self.installed.render(plan)?;
            let messages = lint(subject, &rendered.files, exam.build(subject, Some(variant)))?;
            if !messages.is_empty() && self.reference_warnings.get().is_none() {
                let warnings = lint(subject, &Changes::new(), Build::default())?;
                self.reference_warnings.get_or_init(|| warnings);
            }
            let before = unused.count();
            match self.sort(plan, variant, &rendered, &messages, unused) {
                Err(culprits @ Failure::Bodies(_)) => return Ok(Err(culprits)),
                verdict if unused.count() == before => return Ok(verdict.map(|()| rendered.files)),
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
    ) -> Result<(), Failure> {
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
                            culprits.push((slot.item, Fault::of_lint(diagnostic).rejection));
                        }
                    }
                    Blame::Elsewhere if diagnostic.is_error => unexplained = Some(diagnostic),
                    Blame::Elsewhere => {
                        ui::detail("Warned", format!("in {variant}: {}", diagnostic.message))
                    }
                }
            }
        }
        match unexplained {
            _ if !culprits.is_empty() => Err(Failure::Bodies(culprits)),
            Some(diagnostic) => Err(Failure::Whole(Fault::of_lint(diagnostic))),
            None => Ok(()),
        }
    }

    /// A warning is no reason to drop a body when a newer clippy has added it, or when the
    /// reference's own body draws it too.
    fn excuses(&self, plan: &Plan, slot: &Slot, diagnostic: &Diagnostic) -> bool {
        let reference_has_it = self
            .installed
            .inventory
            .item(&slot.item)
            .is_some_and(|item| {
                let mut spans = self
                    .drawn_by_reference(diagnostic)
                    .flat_map(|old| &old.spans);
                spans.any(|span| span.file == item.file && item.range.contains(&span.bytes.start))
            });
        !diagnostic.is_error && (self.installed.is_untouched(plan, slot) || reference_has_it)
    }

    /// The reference's messages of the same lint.
    fn drawn_by_reference(&self, diagnostic: &Diagnostic) -> impl Iterator<Item = &Diagnostic> {
        let known = self.reference_warnings.get().into_iter().flatten();
        known.filter(|old| old.code == diagnostic.code)
    }
}

fn lint(subject: Subject, files: &Changes, build: Build) -> Result<Vec<Diagnostic>> {
    subject.lab.stage(files)?;
    let goal = Goal::Lint;
    Ok(subject.lab.build(&Build { goal, ..build })?.diagnostics)
}
