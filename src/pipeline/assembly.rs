//! The last gate: a whole variant, in its real layout, builds cleanly and passes the tests.

use std::cell::OnceCell;
use std::collections::BTreeSet;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::exam::{Exam, Fault};
use super::judge::Judge;
use crate::digest::Digest;
use crate::gates::{Rejection, Subject, Verdict};
use crate::items::ItemId;
use crate::lab::{Build, Built, Diagnostic, Goal};
use crate::layout::{Allow, Blame, Idle, Plan, Rendered, Slot};
use crate::problem::Problem;
use crate::ui;
use crate::variant::Variant;

/// Each round of `allow`s can uncover more unused code, but never for long.
const MOST_LINT_ROUNDS: usize = 10;

/// What it takes for one variant of a plan to build and pass.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Assembled {
    pub allows: BTreeSet<Allow>,
    pub uncalled: BTreeSet<ItemId>,
    pub rejected: Vec<(ItemId, Rejection)>,
}

pub struct Assembly<'j, 'a> {
    judge: &'j Judge<'a>,
    reference_warnings: OnceCell<Vec<Diagnostic>>,
}

/// Why a set of bodies does not build or pass.
enum Failure {
    /// The compiler pointed at these.
    Bodies(Vec<(ItemId, Rejection)>),
    /// Only a search can tell which body it is.
    Whole(Fault),
}

impl<'j, 'a> Assembly<'j, 'a> {
    pub fn new(judge: &'j Judge<'a>) -> Self {
        Self {
            judge,
            reference_warnings: OnceCell::new(),
        }
    }

    pub fn assemble(&self, plan: &Plan, variant: Variant) -> Result<Assembled> {
        let tree = self.judge.tree;
        let bodies: Vec<_> = plan
            .bodies
            .iter()
            .filter(|(slot, _)| slot.variant == variant)
            .collect();
        if bodies.is_empty() {
            return Ok(Assembled::default());
        }
        let contents = bodies.iter().map(|(slot, body)| {
            format!(
                "{} {}",
                slot.item,
                body.function.fingerprint(tree.inventory.edition)
            )
        });
        let key = Digest::of(
            contents.chain([format!("{variant} {:?}", self.judge.options.also_features)]),
        );
        if let Some(assembled) = self.judge.cache.get("assembly", &key) {
            return Ok(assembled);
        }
        // The search blames the last body that a failure needs, so the newcomers go last.
        let mut slots: Vec<_> = bodies.into_iter().map(|(slot, _)| slot).collect();
        slots.sort_by_key(|slot| !self.is_untouched(plan, slot));
        let items = slots.into_iter().map(|slot| slot.item.clone()).collect();
        let subject = self.judge.subject()?;
        ui::status(
            "Testing",
            format!("{variant} as a whole, with debug assertions on and off"),
        );
        let assembled = self
            .judge
            .timed("assembly", || self.weed(subject, plan, variant, items))?;
        self.judge.cache.put("assembly", &key, &assembled)?;
        Ok(assembled)
    }

    /// Whether `variant` builds just as it is on disk, with the `allow`s that it has.
    pub fn builds_as_installed(&self, variant: Variant) -> Result<Verdict> {
        let (tree, subject) = (self.judge.tree, self.judge.subject()?);
        subject.lab.stage(&tree.render(&tree.plan)?.files)?;
        let built = subject.lab.build(&Build {
            goal: Goal::Package,
            ..Exam::default().build(subject, Some(variant))
        })?;
        Ok(if built.success {
            Ok(())
        } else {
            Err(Fault::of_build(&built).rejection)
        })
    }

    /// Takes bodies out of `items` until the rest pass.
    fn weed(
        &self,
        subject: Subject,
        plan: &Plan,
        variant: Variant,
        mut items: Vec<ItemId>,
    ) -> Result<Assembled> {
        let mut rejected = Vec::new();
        loop {
            let culprits = match self.attempt(subject, plan, variant, &items, None)? {
                Ok(assembled) => {
                    return Ok(Assembled {
                        rejected,
                        ..assembled
                    });
                }
                Err(Failure::Bodies(culprits)) => culprits,
                Err(Failure::Whole(fault)) => {
                    vec![self.search(subject, plan, variant, &items, fault)?]
                }
            };
            items.retain(|item| culprits.iter().all(|(culprit, _)| culprit != item));
            rejected.extend(culprits);
        }
    }

    /// Finds the shortest prefix of `items` that fails, and blames its last body.
    fn search(
        &self,
        subject: Subject,
        plan: &Plan,
        variant: Variant,
        items: &[ItemId],
        fault: Fault,
    ) -> Result<(ItemId, Rejection)> {
        ui::status(
            "Searching",
            format!("{variant} for the cause: {}", fault.rejection.reason),
        );
        let (mut untried, mut fails) = (0, items.len());
        while untried < fails {
            let middle = usize::midpoint(untried, fails);
            match self.attempt(subject, plan, variant, &items[..middle], Some(&fault))? {
                Ok(_) => untried = middle + 1,
                Err(_) => fails = middle,
            }
        }
        match fails.checked_sub(1) {
            Some(last) => Ok((items[last].clone(), fault.rejection)),
            None => Err(Problem::new(format!(
                "{variant} fails even with no item replaced: {}",
                fault.rejection.reason
            ))
            .note(fault.rejection.detail)
            .help("make sure that `cargo clippy` and `cargo test` pass with these features")
            .into()),
        }
    }

    /// With `suspicion`, runs only what showed that fault.
    fn attempt(
        &self,
        subject: Subject,
        plan: &Plan,
        variant: Variant,
        items: &[ItemId],
        suspicion: Option<&Fault>,
    ) -> Result<Result<Assembled, Failure>> {
        let mut plan = plan.clone();
        plan.bodies
            .retain(|slot, _| slot.variant != variant || items.contains(&slot.item));
        let mut assembled = Assembled {
            uncalled: self.uncalled(subject, &plan, variant)?,
            ..Assembled::default()
        };
        let exams = Exam::all(self.judge.options);
        for exam in exams.iter().filter(|exam| exam.has_debug_assertions()) {
            if let Err(failure) = self.settle(subject, &mut plan, variant, exam, &mut assembled)? {
                return Ok(Err(failure));
            }
        }
        let files = self.judge.tree.render(&plan)?.files;
        let progress = ui::Progress::new("Testing", exams.len());
        for exam in exams
            .iter()
            .filter(|exam| suspicion.is_none_or(|fault| fault.showed_in(exam)))
        {
            progress.working_on(format!("{variant}{exam}"));
            if let Some(fault) = exam.sit(subject, &files, variant, suspicion)? {
                return Ok(Err(Failure::Whole(fault)));
            }
            progress.step();
        }
        Ok(Ok(assembled))
    }

    /// Finds the bodies that nothing calls, even where the crate allows dead code.
    fn uncalled(
        &self,
        subject: Subject,
        plan: &Plan,
        variant: Variant,
    ) -> Result<BTreeSet<ItemId>> {
        let tree = self.judge.tree;
        let rendered = tree.render(plan)?;
        subject.lab.stage(&rendered.files)?;
        let built = subject.lab.build(&Build {
            goal: Goal::Lint,
            rustc_args: vec!["--force-warn=dead_code".to_owned()],
            ..Exam::default().build(subject, Some(variant))
        })?;
        let blames = built
            .diagnostics
            .iter()
            .flat_map(|diagnostic| rendered.blame(variant, diagnostic));
        let uncalled = blames.filter_map(|blame| match blame {
            Blame::Uncalled(slot) => Some(slot.item),
            _ => None,
        });
        Ok(uncalled.collect())
    }

    /// Lints the variant, and allows what it leaves unused, until the compiler says nothing new.
    fn settle(
        &self,
        subject: Subject,
        plan: &mut Plan,
        variant: Variant,
        exam: &Exam,
        assembled: &mut Assembled,
    ) -> Result<Result<(), Failure>> {
        let lint = |variant| {
            subject.lab.build(&Build {
                goal: Goal::Lint,
                ..exam.build(subject, variant)
            })
        };
        for _ in 0..MOST_LINT_ROUNDS {
            assembled.apply(plan, variant);
            let rendered = self.judge.tree.render(plan)?;
            subject.lab.stage(&rendered.files)?;
            let built = lint(Some(variant))?;
            if !built.diagnostics.is_empty() && self.reference_warnings.get().is_none() {
                subject.lab.stage(&Default::default())?;
                let reference = subject.lab.build(&Build {
                    goal: Goal::Lint,
                    ..Build::default()
                })?;
                self.reference_warnings
                    .get_or_init(|| reference.diagnostics);
            }
            let before = assembled.allows.len() + assembled.uncalled.len();
            let unexplained = match self.digest(plan, variant, &rendered, &built, assembled) {
                Ok(unexplained) => unexplained,
                Err(culprits) => return Ok(Err(Failure::Bodies(culprits))),
            };
            if assembled.allows.len() + assembled.uncalled.len() == before {
                return Ok(unexplained.map_or(Ok(()), |diagnostic| {
                    Err(Failure::Whole(Fault::of_lint(diagnostic)))
                }));
            }
        }
        Err(Problem::new(format!(
            "the unused code that {variant} leaves behind does not settle"
        ))
        .help("narrow the run with `--item` or `--skip`")
        .into())
    }

    /// Sorts a build's messages. Returns a new one that nothing explains, or the bodies at fault.
    fn digest<'b>(
        &self,
        plan: &Plan,
        variant: Variant,
        rendered: &Rendered,
        built: &'b Built,
        assembled: &mut Assembled,
    ) -> Result<Option<&'b Diagnostic>, Vec<(ItemId, Rejection)>> {
        let known = self.reference_warnings.get().map_or(&[][..], Vec::as_slice);
        let (mut culprits, mut unexplained) = (Vec::<(ItemId, Rejection)>::new(), None);
        for diagnostic in &built.diagnostics {
            let is_old = known
                .iter()
                .any(|old| (&old.code, &old.message) == (&diagnostic.code, &diagnostic.message));
            for blame in rendered.blame(variant, diagnostic) {
                match blame {
                    Blame::Uncalled(slot) => drop(assembled.uncalled.insert(slot.item)),
                    _ if is_old => {}
                    Blame::Leftover(allow) => drop(assembled.allows.insert(allow)),
                    Blame::Body(slot) => {
                        let is_excused = !diagnostic.is_error
                            && (self.is_untouched(plan, &slot)
                                || self.reference_has(&slot.item, diagnostic));
                        if !is_excused && culprits.iter().all(|(item, _)| *item != slot.item) {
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
        if culprits.is_empty() {
            Ok(unexplained)
        } else {
            Err(culprits)
        }
    }

    /// Whether the reference's own body draws the same lint.
    fn reference_has(&self, item: &ItemId, diagnostic: &Diagnostic) -> bool {
        let Some(item) = self.judge.tree.inventory.item(item) else {
            return false;
        };
        let mut same_lint = self
            .reference_warnings
            .get()
            .into_iter()
            .flatten()
            .filter(|old| old.code == diagnostic.code);
        same_lint.any(|old| {
            old.spans
                .iter()
                .any(|span| span.file == item.file && item.range.contains(&span.bytes.start))
        })
    }

    /// A lint that a newer clippy adds is no reason to drop an installed body.
    fn is_untouched(&self, plan: &Plan, slot: &Slot) -> bool {
        let tree = self.judge.tree;
        let function = |plan: &Plan| plan.bodies.get(slot).map(|body| body.function.clone());
        !tree.drift.get(slot).is_some_and(|drift| drift.edited)
            && function(&tree.plan) == function(plan)
    }
}

impl Assembled {
    /// Gives `variant` these `allow`s, and marks the bodies that nothing calls.
    pub fn apply(&self, plan: &mut Plan, variant: Variant) {
        plan.allows.retain(|allow| allow.variant != variant);
        plan.allows.extend(self.allows.iter().cloned());
        for (slot, body) in plan
            .bodies
            .iter_mut()
            .filter(|(slot, _)| slot.variant == variant)
        {
            body.idle = match self.uncalled.contains(&slot.item) {
                true => Some(Idle::Uncalled),
                false => body.idle.filter(|idle| *idle != Idle::Uncalled),
            };
        }
    }
}
