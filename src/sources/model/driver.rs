//! Asks a model for drivers: tests that only make calls, aimed at what the comparison lacks.

use anyhow::Result;
use itertools::Itertools;
use minijinja::{Value, context};

use super::case::{self, CasePrompt, fenced};
use super::context::{Context, Mode};
use super::exchange::shorten;
use super::outline::Module;
use super::pool::Question;
use super::prompt::{Style, Templates};
use super::proof::api::{self, Api};
use super::proof::reading::{unwrapped, within_crate};
use super::{Models, reply, sendable};
use crate::domain::Counterexample;
use crate::items::{Function, Inventory, Item};
use crate::syntax::text;
use crate::workspace::{CrateRoot, Edition, Package, Workspace};

const TEMPLATES: [&str; 2] = ["driver-rules.md", "driver-task.md"];
/// The bytes that one part of the prompt may take, from where there is most room to where least.
const PART_BYTES: [usize; 7] = [8000, 6000, 4500, 3500, 2500, 1500, 500];
const MOST_DRIVERS: usize = 3;

/// The drivers in a reply, or why it cannot be read.
type Written = Result<Vec<String>, String>;

/// Some items of one file.
pub struct DriverRequest<'a> {
    /// There is at least one.
    pub aims: Vec<Aim<'a>>,
    pub earlier: Vec<Try>,
    /// How many requests this run has made for the same things.
    pub round: usize,
}

#[derive(Clone)]
pub struct Aim<'a> {
    pub item: &'a Item,
    pub missing: Vec<Missing>,
}

#[derive(Clone)]
pub struct Missing {
    /// It tells this from whatever else the item lacks, and is the same from run to run.
    pub key: String,
    /// The candidate that it concerns, unless it concerns the reference alone.
    pub candidate: Option<Function>,
    pub lack: Lack,
}

#[derive(Clone)]
pub enum Lack {
    /// No test calls the item.
    Call,
    /// The branch that this describes never ran.
    Branch(String),
    /// The two differ on this input, which was forged.
    State(Counterexample),
}

/// An earlier driver, and what became of it.
#[derive(Clone, PartialEq)]
pub struct Try {
    /// It is empty if the reply held none.
    pub code: String,
    pub outcome: String,
}

impl Models {
    /// The name of the model that writes drivers, unless the user wants none.
    pub fn driver_source(&self) -> Option<&str> {
        self.writes_drivers
            .then(|| self.pool.name(self.driver_model()))
    }

    /// A request has no answer if the budget ran out, it was given up or its file is private. It
    /// has no drivers if the model sees no way. The drivers are untrusted text.
    pub fn drive(
        &mut self,
        workspace: &Workspace,
        package: &Package,
        inventory: &Inventory,
        requests: &[DriverRequest],
    ) -> Result<Vec<Option<Written>>> {
        let context = &Context::new(workspace, package, inventory);
        let (templates, model) = (&self.style.templates, self.driver_model());
        let sendable = sendable(workspace, requests, DriverRequest::first);
        let question = |&(_, request): &(usize, _)| Question {
            item: &DriverRequest::first(request).id,
            model,
            key: DriverRequest::key(request, &self.style, package),
            prompt: move || request.brief(context, templates),
        };
        let questions = sendable.iter().map(question).collect_vec();
        let replies = self.pool.ask(questions)?;
        let mut answers = vec![None; requests.len()];
        for ((position, request), reply) in sendable.into_iter().zip(replies) {
            let root = &package.roots[inventory.files[&request.first().file].root];
            let read = |text: &str| read(text, root, inventory.edition);
            answers[position] = reply.map(|reply| case::answer(&reply).map(read));
        }
        Ok(answers)
    }

    /// The prompt shows bodies, so a blind author gets it only where there is nobody else.
    pub(super) fn driver_model(&self) -> usize {
        let arbiter = self.pool.arbiter();
        arbiter
            .filter(|_| self.style.mode == Mode::Blind)
            .unwrap_or(0)
    }
}

impl<'a> DriverRequest<'a> {
    pub fn first(&self) -> &Item {
        self.aims[0].item
    }

    /// The wording of an outcome can vary from run to run, so only the earlier code counts.
    pub(super) fn key(&self, style: &Style, package: &Package) -> Vec<String> {
        let mut key = vec![
            "driver".to_owned(),
            package.name.clone(),
            self.round.to_string(),
        ];
        for Aim { item, missing } in &self.aims {
            key.extend([item.id.to_string(), item.fingerprint.to_string()]);
            key.extend(missing.iter().map(|it| it.key.clone()));
        }
        key.extend(self.earlier.iter().map(|it| it.code.clone()));
        key.push(style.dispute_digest().to_string());
        key
    }

    pub(super) fn brief<'t>(&self, context: &Context, templates: &'t Templates) -> CasePrompt<'t> {
        let outline = &context.outline;
        let items = self.aims.iter().map(|it| it.item).collect_vec();
        let candidates = self
            .aims
            .iter()
            .flat_map(Aim::candidates)
            .map(Function::text);
        let earlier = self.earlier.iter().map(|it| it.code.as_str());
        let redactor = outline
            .workspace
            .redactor(&candidates.chain(earlier).collect_vec());
        let api = Api::for_callers(outline, &items);
        let functions = items.iter().map(|it| it.function.text()).collect_vec();
        // The task holds the items and the types, as a driver cannot do without them.
        let shown = text::canonical(&(api.definitions("", usize::MAX) + &functions.concat()));
        let mut is_news = |snippet: &str| {
            let code = text::canonical(snippet);
            code.is_empty() || !shown.contains(code.trim_start_matches("pub "))
        };
        let surroundings = context.screened(items[0], &functions, Mode::Open, &mut is_news);
        let module = outline.path(&Module::of(outline.inventory, &items[0].file));
        let code = |text: &str| Some(fenced("rust", text)).filter(|_| !text.is_empty());

        let variables = |most: usize| {
            let lacks = |aim: &Aim, candidate: Option<&Function>| {
                let (mut branches, mut states) = (Vec::new(), Vec::new());
                let is_its = |it: &&Missing| {
                    it.candidate.as_ref().map(Function::text) == candidate.map(Function::text)
                };
                for missing in aim.missing.iter().filter(is_its) {
                    match &missing.lack {
                        Lack::Call => {}
                        Lack::Branch(site) => branches.push(site.clone()),
                        Lack::State(example) => {
                            let mut example = redactor.counterexample(example);
                            example.input = shorten(&example.input, most / 2);
                            states.push(fenced("text", &shorten(&example.to_string(), most)));
                        }
                    }
                }
                (branches, states)
            };
            let aim = |aim: &Aim| {
                let candidate = |function: &Function| {
                    let (branches, states) = lacks(aim, Some(function));
                    context! { code => code(&function.unindented()), branches, states }
                };
                context! {
                    item => &aim.item.id.0,
                    module => context.module(aim.item),
                    reference => code(&context.framed_with(aim.item, &shorten(&aim.item.docs, most / 4), aim.item.function.text())),
                    is_unreached => aim.missing.iter().any(|it| matches!(it.lack, Lack::Call)),
                    branches => lacks(aim, None).0,
                    candidates => aim.candidates().map(candidate).collect::<Value>(),
                }
            };
            let tried = |it: &Try| {
                context! {
                    code => code(&shorten(&it.code, 4 * most / self.earlier.len())),
                    outcome => fenced("text", &shorten(&redactor.message(&it.outcome), most)),
                }
            };
            let example = api.example().filter(|_| self.earlier.is_empty());
            context! {
                module => &module,
                no_std => outline.inventory.no_std,
                dependencies => api::dependencies(outline.workspace, outline.package),
                ways_in => code(&api.ways_in(most / 2)),
                types => code(&api.definitions("", 2 * most)),
                api => code(&api.signatures(most)),
                example => example.and_then(|it| code(&shorten(&it, most / 2))),
                aims => self.aims.iter().map(aim).collect::<Value>(),
                earlier => self.earlier.iter().map(tried).collect::<Value>(),
            }
        };
        CasePrompt::in_sizes(
            templates,
            TEMPLATES,
            surroundings,
            PART_BYTES.map(variables),
        )
    }
}

impl Aim<'_> {
    pub fn candidates(&self) -> impl Iterator<Item = &Function> {
        let all = self.missing.iter().filter_map(|it| it.candidate.as_ref());
        all.unique_by(|it| it.text())
    }
}

/// Each block with a test is a driver. Models show drafts first, so the last ones count.
fn read(reply: &str, root: &CrateRoot, edition: Edition) -> Vec<String> {
    let tests = reply::fenced(reply)
        .into_iter()
        .filter(|it| it.contains("test]"));
    let tidy = |block: String| {
        text::with_newline(&within_crate(unwrapped(&block, edition).trim(), root), "\n")
    };
    tests.tail(MOST_DRIVERS).map(tidy).collect()
}
