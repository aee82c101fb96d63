//! What a model is told about one gap, within a size limit.

mod docs;
mod past;
mod screen;
mod surroundings;
mod templates;

use std::collections::BTreeMap;

use camino::Utf8PathBuf;
use itertools::Itertools;
use minijinja::value::merge_maps;
use minijinja::{Value, context};

use super::exchange::{Fit, Prompt, estimate_tokens, shorten};
use super::outline::{self, Entry, Outline};
use super::{ModelOptions, Request};
use crate::domain::{Digest, Origin, Problem};
use crate::gates::guard;
use crate::items::{Function, Inventory};
use crate::workspace::{Package, Workspace};
use past::Past;
use screen::Screen;
use surroundings::{Place, Section, Snippet};
use templates::Templates;

/// Whether a model sees the bodies of the item that it writes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Mode {
    Open,
    Blind,
}

/// What a run's prompts share, whatever the package.
pub struct Style {
    pub mode: Mode,
    seed: u64,
    templates: Templates,
    root: Utf8PathBuf,
    /// Each package's `rust-version`, by its name.
    rust_versions: BTreeMap<String, String>,
}

/// Gathers what the prompts for one package need.
pub struct Briefer<'a> {
    style: &'a Style,
    package: &'a Package,
    pub outline: Outline<'a>,
}

/// All that a prompt for one gap may hold. Under `--blind` it has passed the screen.
pub struct Brief<'a> {
    templates: &'a Templates,
    /// The variables that are the same at any size.
    fixed: Value,
    /// The item in its `impl`: with its docs, and with only their start.
    function: [String; 2],
    snippets: Vec<Snippet>,
    past: Past,
}

/// How much is said beside the snippets.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Detail {
    Full,
    Terse,
    Least,
}

impl Mode {
    pub fn origin(self) -> Origin {
        match self {
            Self::Open => Origin::Model,
            Self::Blind => Origin::Blind,
        }
    }
}

impl Style {
    pub fn new(options: &ModelOptions, workspace: &Workspace, seed: u64) -> anyhow::Result<Self> {
        let rust_versions = workspace.metadata.packages.iter().filter_map(|package| {
            let version = package.rust_version.as_ref()?;
            Some((package.name.to_string(), version.to_string()))
        });
        let blind = options.blind.then_some(Mode::Blind);
        Ok(Self {
            mode: blind.unwrap_or(Mode::Open),
            seed,
            templates: Templates::load(options, &workspace.root)?,
            root: workspace.root.clone(),
            rust_versions: rust_versions.collect(),
        })
    }

    /// Digests the choices by which a user asks for other replies.
    pub fn digest(&self) -> Digest {
        let blind = self.mode == Mode::Blind;
        Digest::of([format!("{blind} {} {}", self.seed, self.templates.digest)])
    }
}

impl<'a> Briefer<'a> {
    pub fn new(style: &'a Style, package: &'a Package, inventory: &'a Inventory) -> Self {
        let mut outline = Outline::of(inventory);
        if style.mode == Mode::Blind {
            outline.add_tests(&style.root.join(&package.dir));
        }
        Self {
            style,
            package,
            outline,
        }
    }

    pub fn brief(&self, request: &Request) -> Brief<'a> {
        let (item, inventory) = (request.item, self.outline.inventory);
        let (own, mode) = (self.outline.entry(item), self.style.mode);
        let bodies = std::iter::once(&item.function).chain(&request.taken);
        let hidden = bodies.filter(|_| mode == Mode::Blind).map(Function::body);
        let mut screen = Screen::new(hidden, inventory.edition);

        let obligations = obligations(&guard::obligations(inventory, item), &mut screen);
        let past = Past::of(request, mode, &mut screen, inventory.edition);
        let docs = screen.censor(&item.docs);
        let named = outline::names(&obligations.join("\n"), inventory.edition);
        let mut snippets = surroundings::of(&self.outline, own, mode, named);
        snippets.retain(|snippet| screen.admits(&snippet.text));

        let lints = self.outline.lints.iter();
        let lints = lints.filter(|(module, _)| module.contains(&own.module));
        let signature = item.function.signature();
        let qualifiers = signature.split("fn").next().unwrap_or_default();
        let start = Digest::of([&self.style.seed.to_string(), &item.id.0]);
        let start = usize::from_str_radix(&start.as_str()[..4], 16).unwrap_or_default();
        let strategy =
            (self.style.templates).strategy(start, request.variant.index(), request.history.len());
        Brief {
            templates: &self.style.templates,
            fixed: context! {
                package => &self.package.name,
                edition => inventory.edition.to_string(),
                rust_version => self.style.rust_versions.get(&self.package.name).cloned(),
                no_std => inventory.no_std,
                lints => lints.flat_map(|(_, lints)| lints).collect::<Value>(),
                blind => mode == Mode::Blind,
                item => &item.id.0,
                name => &item.ident,
                module => own.module.path(),
                is_const => qualifiers.contains("const"),
                is_async => qualifiers.contains("async"),
                obligations => obligations,
                min_distance_percent => percent(request.least_distance),
                variant => request.variant.to_string(),
                strategy => strategy,
            },
            function: [6000, 400].map(|most| self.function(own, &shorten(&docs, most))),
            snippets,
            past,
        }
    }

    fn function(&self, own: &Entry, docs: &str) -> String {
        let item = own.item;
        let preamble = surroundings::preamble(item, docs);
        // The code keeps its own indentation, which may be part of a string.
        let code = match self.style.mode {
            Mode::Blind => format!("{} {{ /* hidden */ }}", item.function.signature()),
            Mode::Open => item.function.text().to_owned(),
        };
        match surroundings::place(own).header {
            Some(header) => format!(
                "{header} {{\n    {}{code}\n}}",
                preamble.replace('\n', "\n    ")
            ),
            None => preamble + &code,
        }
    }
}

impl Fit for Brief<'_> {
    /// It leaves out whole parts, and never cuts the function.
    fn fit(&self, limit: usize) -> Result<Prompt, Problem> {
        let cost = |snippet: &Snippet| estimate_tokens(&snippet.text) + 2;
        // Rules and history give way before the most useful snippets do.
        let wanted = self.snippets.iter().map(cost).sum::<usize>().min(limit / 4);
        let mut detail = Detail::Least;
        for fuller in [Detail::Full, Detail::Terse] {
            if self.render(fuller, &[])?.tokens() + wanted <= limit {
                detail = fuller;
                break;
            }
        }
        let bare = self.render(detail, &[])?;
        // Room is held back for later attempts, so that they can keep the same context.
        let held_back = (limit / 8).saturating_sub(estimate_tokens(&bare.task));
        let mut room = limit.saturating_sub(bare.tokens() + held_back);
        let mut chosen: Vec<_> = self.snippets.iter().collect();
        chosen.retain(|snippet| {
            room.checked_sub(cost(snippet))
                .map(|left| room = left)
                .is_some()
        });
        loop {
            let prompt = self.render(detail, &chosen)?;
            if prompt.tokens() <= limit || chosen.pop().is_none() {
                return Ok(prompt);
            }
        }
    }
}

impl Brief<'_> {
    fn render(&self, detail: Detail, snippets: &[&Snippet]) -> Result<Prompt, Problem> {
        let incomplete = snippets.len() < self.snippets.len();
        let section = |section| arrange(snippets, section);
        let variables = context! {
            terse => detail != Detail::Full,
            incomplete => incomplete,
            function => &self.function[usize::from(detail == Detail::Least)],
            imports => section(Section::Import),
            definitions => section(Section::Definition),
            functions => section(Section::Function),
            callers => section(Section::Caller),
            tests => section(Section::Test),
        };
        let variables = merge_maps([variables, self.past.variables(detail), self.fixed.clone()]);
        Ok(Prompt {
            rules: self.templates.render(templates::RULES, &variables)?,
            context: self.templates.render(templates::CONTEXT, &variables)?,
            task: self.templates.render(templates::TASK, &variables)?,
            is_shrunk: incomplete || detail != Detail::Full,
        })
    }
}

/// Rounds up, but not for the error of a float: 0.07 × 100 is above 7.
fn percent(share: f64) -> u32 {
    (share * 100.0 - 1e-9).ceil() as u32
}

/// Makes one block of code for each place.
fn arrange(snippets: &[&Snippet], section: Section) -> Vec<String> {
    let mut places = BTreeMap::<&Place, Vec<&str>>::new();
    for snippet in snippets.iter().filter(|snippet| snippet.section == section) {
        let texts = places.entry(&snippet.place).or_default();
        texts.push(&snippet.text);
    }
    let mut last_module = "";
    let mut blocks = Vec::new();
    for (place, texts) in places {
        let mut block = texts.join("\n");
        if let Some(header) = &place.header {
            block = format!("{header} {{\n{block}\n}}");
        }
        if std::mem::replace(&mut last_module, &place.module) != place.module {
            block = format!("// in {}\n{block}", place.module);
        }
        blocks.push(block);
    }
    blocks
}

/// Shows each obligation once, with its chains on one line.
fn obligations(quotes: &[String], screen: &mut Screen) -> Vec<String> {
    let show = |quote: &String| {
        if screen.admits(quote) {
            outline::dedent(quote).replace("\n.", ".")
        } else {
            head(quote)
        }
    };
    quotes.iter().map(show).unique().collect()
}

/// What kind of obligation it is, without what it says: `assert!(…)`, `#[cfg(unix)] …`.
fn head(obligation: &str) -> String {
    match (obligation.split_once(']'), obligation.split_once('!')) {
        (Some((attribute, _)), _) if attribute.starts_with("#[") => format!("{attribute}] …"),
        (_, Some((name, _))) if !name.contains('(') => format!("{name}!(…)"),
        _ => "…".to_owned(),
    }
}
