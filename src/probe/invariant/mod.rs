//! Checks invariants on the reference alone. One build holds all of them, and each gets test
//! processes of its own, so that none has a say in another's verdict.

mod claim;
mod hook;
mod predicate;
mod writers;

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use anyhow::Result;
use itertools::Itertools;

use self::claim::Claim;
use self::hook::{Hook, View};
pub(super) use self::predicate::render;
pub use self::predicate::{Code, Predicate};
use super::build::{self, SLOWDOWN_FACTOR};
use super::reflection::{self, Reflection};
use super::runtime::{Runtime, Tier};
use crate::domain::Uncompared;
use crate::domain::protocol::{CHECK_VARIABLE, JOURNAL_EXTENSION, Message, Role};
use crate::lab::{Built, Demoted, Session, Span, SuiteKind, TestRun};
use crate::syntax::{Patch, Patched};

/// The tests run one at a time, and read their state at each call.
const WATCHING_FACTOR: u32 = 4 * SLOWDOWN_FACTOR;
/// All the searches from the calls of one function may take this long.
const SEARCH_TIME: Duration = Duration::from_secs(20);

/// Returns for each predicate why it fails, if it does, in words that complete "the invariant".
pub fn check(code: &Code, predicates: &[&Predicate]) -> Result<Vec<Result<(), String>>> {
    let files = predicates.iter().flat_map(|it| &it.shipped);
    let hooks = Hook::all(code, &files.map(|it| it.as_path()).collect());
    let mut batch = Batch {
        code,
        claims: BTreeMap::new(),
        verdicts: vec![Ok(()); predicates.len()],
        reflections: reflection::generate(&code.sources),
        demoted: Demoted::default(),
        hooks,
    };
    for (number, predicate) in predicates.iter().enumerate() {
        match Claim::new(number, code, predicate, &batch.hooks) {
            Ok(claim) => batch.claims.extend([(number, claim)]),
            Err(why) => batch.verdicts[number] = Err(why),
        }
    }
    if !batch.claims.is_empty() {
        batch.settle()?;
    }
    Ok(batch.verdicts)
}

struct Batch<'a> {
    code: &'a Code<'a>,
    /// Those that have not failed yet.
    claims: BTreeMap<usize, Claim<'a>>,
    verdicts: Vec<Result<(), String>>,
    hooks: Vec<Hook<'a>>,
    reflections: Vec<Reflection>,
    demoted: Demoted,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Part {
    Predicate(usize),
    Hook(usize),
    Reflection(usize),
}

impl Batch<'_> {
    fn settle(&mut self) -> Result<()> {
        let subject = self.code.subject;
        let _progress = subject.workspace.events.progress("Checking invariants", 1);
        let runtime = Runtime::compile(subject)?;
        let mut groups = vec![self.claims.keys().copied().collect_vec()];
        let mut session = subject.session()?;
        while let Some(mut group) = groups.pop() {
            group.retain(|it| self.claims.contains_key(it));
            if group.is_empty() {
                continue;
            }
            if runtime.tier < Tier::Comparing {
                let why = format!("cannot be checked: {}", Uncompared::Platform);
                group.iter().for_each(|&it| self.fail(it, why.clone()));
                continue;
            }
            let rendered = self.render(&group);
            let built = build::compile(
                &mut session,
                &rendered.changes,
                &Default::default(),
                &runtime,
                &mut self.demoted,
            )?;
            if built.success {
                self.run(&session, &group)?;
            } else if self.step_down(&rendered, &built) {
                groups.push(group);
            } else if let [number] = group[..] {
                let error = built
                    .errors()
                    .next()
                    .map_or("the build failed", |it| &it.message);
                self.fail(number, format!("does not compile: {error}"));
            } else {
                groups.extend(group.into_iter().map(|it| vec![it]));
            }
        }
        for (&number, claim) in &self.claims {
            self.verdicts[number] = claim.conclude(&self.hooks);
        }
        Ok(())
    }

    fn render(&self, group: &[usize]) -> Patched<Part> {
        let mut patch = Patch::new();
        for (number, it) in self.reflections.iter().enumerate() {
            let edit = (it.offset..it.offset, it.code.clone());
            patch.add(&it.file, edit, Part::Reflection(number));
        }
        let predicates = group.iter().map(|&it| (it, it, self.claims[&it].predicate));
        for (file, edit, number) in render(predicates) {
            patch.add(file, edit, Part::Predicate(number));
        }
        let watched = group.iter().flat_map(|it| &self.claims[it].check.watched);
        for number in BTreeSet::from_iter(watched.map(|it| it.function)) {
            let hook = &self.hooks[number];
            for edit in hook.edits(number) {
                patch.add(hook.file, edit, Part::Hook(number));
            }
        }
        patch.apply(|file| &self.code.sources[file].text)
    }

    /// Drops or simplifies what the errors point at. Returns false if they point elsewhere.
    fn step_down(&mut self, rendered: &Patched<Part>, built: &Built) -> bool {
        let part_at = |span: &Span| Some(rendered.region_at(&span.file, span.bytes.start)?.label);
        let mut blamed = BTreeMap::new();
        for error in built.errors() {
            let spans = error.spans.iter().sorted_by_key(|it| !it.is_primary);
            if let Some(part) = spans.filter_map(part_at).next() {
                blamed.entry(part).or_insert(&error.message);
            }
        }
        // From the end, so that removing a reflection renumbers none that is still to come.
        for (&part, error) in blamed.iter().rev() {
            match part {
                Part::Predicate(number) => self.fail(number, format!("does not compile: {error}")),
                Part::Reflection(number) => drop(self.reflections.remove(number)),
                Part::Hook(number) => {
                    let hook = &mut self.hooks[number];
                    debug_assert!(hook.view > View::Nothing, "it wrote no code");
                    hook.step_down();
                    let detail = format!("the probe of `{}`: {error}", hook.label());
                    self.code
                        .subject
                        .workspace
                        .events
                        .detail("Simplifying", detail);
                }
            }
        }
        !blamed.is_empty()
    }

    /// Doctests compile anew for each run, and come last, so a refuted claim is spared them.
    fn run(&mut self, session: &Session, group: &[usize]) -> Result<()> {
        let subject = self.code.subject;
        let mut suites = session.suites().iter().collect_vec();
        suites.sort_by_key(|it| (it.suite.kind == SuiteKind::Doctests, &it.suite.name));
        for suite in suites {
            let folder = subject.lab.exchange_dir("invariants")?;
            let journal = |number: usize| folder.join(format!("{number}.{JOURNAL_EXTENSION}"));
            let standing = group
                .iter()
                .copied()
                .filter(|it| self.claims.contains_key(it));
            let standing = standing.collect_vec();
            let mut runs = Vec::new();
            for &number in &standing {
                let (check, path) = (&self.claims[&number].check, folder.join(number.to_string()));
                fs_err::write(&path, check.encode())?;
                fs_err::write(journal(number), "")?;
                let searched = check.watched.iter().filter(|it| it.role == Role::Searched);
                let searches = SEARCH_TIME * searched.count() as u32;
                let mut run = TestRun::within(
                    subject.baseline.timeout(&suite.suite) * WATCHING_FACTOR + searches,
                );
                run.env = build::environment(subject.seed);
                run.env.push((CHECK_VARIABLE.to_owned(), path.to_string()));
                // The calls that are searched go by their number in the process.
                run.env
                    .push(("RUST_TEST_THREADS".to_owned(), "1".to_owned()));
                runs.push((suite, run));
            }
            for (number, outcome) in standing.into_iter().zip(session.test_all(&runs)?) {
                let bytes = fs_err::read(journal(number)).ok();
                let text = bytes.as_deref().map(String::from_utf8_lossy);
                let claim = self.claims.get_mut(&number).expect("it was standing");
                if let Err(why) = claim.learn(&outcome, text.as_deref()) {
                    self.fail(number, why);
                }
            }
        }
        Ok(())
    }

    fn fail(&mut self, number: usize, why: String) {
        self.claims.remove(&number);
        self.verdicts[number] = Err(why);
    }
}
