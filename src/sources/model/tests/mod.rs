//! Models asked about a small crate, over real sockets and through a real shell. Nothing is built.

mod addresses;
mod commands;
mod context;
mod faults;
mod money;
mod prompts;
mod protocols;
mod providers;
mod server;
mod streams;

use std::sync::{Arc, Mutex};
use std::time::Duration;

use camino::{Utf8Path, Utf8PathBuf};
use clap::Parser;
use itertools::Itertools;
use tempfile::TempDir;

use super::environment::{ANTHROPIC_KEY, Environment, OPENAI_KEY, OWN_KEY};
use super::outline::Outline;
use super::{Account, ModelOptions, Models, Request, Spent};
use crate::domain::{Attempt, Event, Events, Observer, Problem, Progress, Rejection, Variant};
use crate::items::{Inventory, Item};
use crate::workspace::{FeatureSelection, Workspace};

const LIBRARY: &str = r#"#![deny(clippy::unwrap_used)]
use std::collections::BTreeMap;

/// An election's number.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub struct Term(pub u64);

pub struct Log {
    terms: Vec<Term>,
    marks: BTreeMap<u64, Mark>,
}

pub enum Mark { Seen, Committed }

impl Log {
    /// Counts the entries from `term` on.
    pub fn since(&self, term: Term) -> usize {
        assert!(term.0 > 0, "terms start at one");
        let mut recent = 0;
        for entry in &self.terms {
            if *entry >= term {
                recent += weight(*entry);
            }
        }
        recent
    }

    pub fn is_stale(&self, term: Term) -> bool {
        self.since(term) == 0
    }

    pub fn last(&self) -> Option<Term> {
        self.terms.last().copied()
    }
}

fn weight(term: Term) -> usize {
    usize::from(term.0 != 7)
}

#[test]
fn an_empty_log_has_nothing_recent() {
    assert_eq!(Log { terms: vec![], marks: BTreeMap::new() }.since(Term(1)), 0);
}
"#;

/// A reply for `Log::since`.
pub const ANSWER: &str = "fn since(&self, term: Term) -> usize { self.count(term) }";

pub struct Demo {
    _temp: TempDir,
    workspace: Workspace,
    pub inventory: Inventory,
    run: Arc<Mutex<Run>>,
}

/// What has happened since models were last set up.
#[derive(Default)]
struct Run {
    account: Account,
    messages: Vec<String>,
    /// No test waits for them.
    pauses: Vec<Duration>,
}

struct Listener(Arc<Mutex<Run>>);

impl std::fmt::Debug for Listener {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("Listener")
    }
}

impl Observer for Listener {
    fn observe(&self, event: Event) {
        self.0.lock().unwrap().messages.extend(match event {
            Event::Status(verb, message) => Some(format!("{verb} {message}")),
            Event::Warning(problem) | Event::Caution(problem) => Some(told(problem.clone())),
            _ => None,
        });
    }

    fn begin(&self, _: &str, _: usize) -> Box<dyn Progress> {
        Box::new(())
    }
}

/// The function of each proposal, or why there is none.
type Answers = Vec<Option<Result<String, String>>>;

impl Demo {
    pub fn new() -> Self {
        Self::of(LIBRARY)
    }

    fn of(library: &str) -> Self {
        let manifest =
            "[package]\nname = \"demo\"\nedition = \"2024\"\nrust-version = \"1.85\"\n[workspace]";
        Self::with(&[("Cargo.toml", manifest), ("src/lib.rs", library)])
    }

    /// The files must make the package `demo`.
    fn with(files: &[(&str, &str)]) -> Self {
        let temp = TempDir::new().unwrap();
        let root = Utf8Path::from_path(temp.path()).unwrap().join("demo");
        for (file, text) in files {
            fs_err::create_dir_all(root.join(file).parent().unwrap()).unwrap();
            fs_err::write(root.join(file), text).unwrap();
        }
        let mut workspace =
            Workspace::load(Some(&root.join("Cargo.toml")), Default::default()).unwrap();
        workspace.metadata.target_directory = root.join("target");
        workspace.state_dir = root.join("target/diversify");
        let run = Arc::default();
        workspace.events = Events::to(Listener(Arc::clone(&run)));
        workspace.members.sort_by_key(|it| it.name != "demo");
        let (package, features) = (&workspace.members[0], FeatureSelection::default());
        Self {
            inventory: Inventory::read(&workspace, package, &features).unwrap(),
            workspace,
            _temp: temp,
            run,
        }
    }

    pub fn outline(&self) -> Outline<'_> {
        Outline::new(&self.workspace, &self.workspace.members[0], &self.inventory)
    }

    pub fn item(&self, ident: &str) -> &Item {
        let mut items = self.inventory.items.iter();
        items.find(|item| item.ident == ident).unwrap()
    }

    /// First attempts at the first item, for so many variants.
    fn requests(&self, variants: usize) -> Vec<Request<'_>> {
        let request = |variant| Request {
            item: &self.inventory.items[0],
            variant,
            model: 0,
            least_distance: 0.2,
            taken: Vec::new(),
            history: Vec::new(),
            rulings: Vec::new(),
            port: None,
            may_decline: false,
        };
        Variant::all().take(variants).map(request).collect()
    }

    fn models(&self, url: &str, options: &ModelOptions) -> Models {
        self.models_with(url, options, &[])
    }

    /// Every provider's address is `url`, so that no test can reach a real service.
    fn models_with(&self, url: &str, options: &ModelOptions, more: &[(&str, &str)]) -> Models {
        let environment: Environment = [
            ("OPENAI_BASE_URL", format!("{url}/v1").as_str()),
            ("ANTHROPIC_BASE_URL", url),
            ("OLLAMA_HOST", url),
            (OPENAI_KEY, "openai-secret"),
            (ANTHROPIC_KEY, "anthropic-secret"),
            (OWN_KEY, "own-secret"),
        ]
        .into_iter()
        .chain(more.iter().copied())
        .collect();
        let mut options = options.clone();
        if options.model.iter().any(|spec| !spec.contains(':')) {
            options.base_url = Some(format!("{url}/v1"));
        }
        let (run, account) = (self.run.clone(), Account::default());
        *run.lock().unwrap() = Run {
            account: account.clone(),
            ..Run::default()
        };
        let models = Models::within(&environment, &options, &self.workspace, 0, &account);
        let mut models = models.unwrap().unwrap();
        models.pool.pause = Box::new(move |_, pause| run.lock().unwrap().pauses.push(pause));
        models
    }

    fn spent(&self) -> Spent {
        self.run.lock().unwrap().account.spent()
    }

    fn pauses(&self) -> Vec<Duration> {
        self.run.lock().unwrap().pauses.clone()
    }

    /// The status lines and warnings that start in this way.
    fn heard(&self, start: &str) -> String {
        let messages = &self.run.lock().unwrap().messages;
        messages
            .iter()
            .filter(|it| it.starts_with(start))
            .join("\n")
    }

    fn store(&self) -> Utf8PathBuf {
        self.workspace.root.join(".diversify/replies")
    }

    /// The names of the stored replies.
    fn stored(&self) -> Vec<String> {
        let files = self.store().read_dir_utf8().unwrap().flatten();
        let names = files.map(|file| file.file_name().to_owned());
        names.filter(|name| name != ".gitignore").collect()
    }

    fn forget_replies(&self) {
        let _ = std::fs::remove_dir_all(self.store());
    }

    fn ask(&self, models: &mut Models, requests: &[Request]) -> Result<Answers, Problem> {
        let asked = models.ask(
            &self.workspace,
            &self.workspace.members[0],
            &self.inventory,
            requests,
        );
        let proposals = asked.map_err(|error| error.downcast::<Problem>().unwrap())?;
        Ok(proposals.into_iter().map(|it| Some(it?.code)).collect())
    }

    /// One request in a run with no stored reply: its function, else all that the user is told.
    fn outcome(&self, url: &str, flags: &str) -> String {
        self.forget_replies();
        match self.ask(&mut self.models(url, &options(flags)), &self.requests(1)) {
            Ok(mut answers) => answers.remove(0).unwrap().unwrap_or_else(|why| why),
            Err(problem) => told(problem),
        }
    }
}

fn options(flags: &str) -> ModelOptions {
    #[derive(Parser)]
    #[command(no_binary_name = true)]
    struct Flags {
        #[command(flatten)]
        options: ModelOptions,
    }
    // Whatever the developer's environment names is dropped.
    ModelOptions {
        base_url: None,
        command: Vec::new(),
        ..Flags::parse_from(flags.split_whitespace()).options
    }
}

fn attempt(code: &str, rejection: Rejection) -> Attempt {
    Attempt {
        code: code.to_owned(),
        rejection: Some(rejection),
    }
}

fn told(problem: Problem) -> String {
    let parts = [
        vec![problem.message],
        problem.notes,
        Vec::from_iter(problem.help),
    ];
    parts.concat().join("\n")
}

#[track_caller]
fn assert_holds(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "no {part:?} in:\n{text}");
    }
}

#[track_caller]
fn assert_lacks(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(!text.contains(part), "{part:?} in:\n{text}");
    }
}

#[test]
fn a_key_in_the_environment_names_no_model() {
    let environment = [(OPENAI_KEY, "openai-secret")].into_iter().collect();
    let models = Models::within(
        &environment,
        &options(""),
        &Demo::new().workspace,
        0,
        &Account::default(),
    );
    assert!(models.unwrap().is_none());
}
