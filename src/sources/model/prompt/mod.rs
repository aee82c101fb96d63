//! What an author is told about one gap, within a size limit.

mod past;
mod screen;
mod templates;

use minijinja::value::merge_maps;
use minijinja::{Value, context};
use similar::TextDiff;

use super::context::{Context, Mode, Section, Snippet, Surroundings};
use super::exchange::{Fit, Prompt, estimate_tokens, shorten};
use super::{ModelOptions, Port, Request};
use crate::domain::{Digest, Problem};
use crate::gates::guard::{self, Quote};
use crate::items::{Function, Item};
use crate::syntax::text::dedent;
use crate::workspace::Workspace;
use past::Past;
pub use screen::Screen;
pub use templates::Templates;

/// It changes with what the built-in prompts ask for, and not with their wording. A reply to
/// another question is then not taken for an answer to this one.
const QUESTION: &str = "a correct function, with its departures";

/// What a run's prompts share, whatever the package.
pub struct Style {
    pub mode: Mode,
    seed: u64,
    pub templates: Templates,
}

/// All that a prompt for one gap may hold. Under `--blind` it has passed the screen.
pub struct Brief<'a> {
    templates: &'a Templates,
    /// The variables that are the same at any size.
    fixed: Value,
    /// The item in its `impl`: with its docs, and with only their start.
    function: [String; 2],
    surroundings: Surroundings,
    past: Past,
}

/// How much is said beside the snippets.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Detail {
    Full,
    Terse,
    Least,
}

impl Style {
    pub fn new(options: &ModelOptions, workspace: &Workspace, seed: u64) -> anyhow::Result<Self> {
        let blind = options.blind.then_some(Mode::Blind);
        Ok(Self {
            mode: blind.unwrap_or(Mode::Open),
            seed,
            templates: Templates::load(options, &workspace.root)?,
        })
    }

    /// Digests the choices by which a user asks for other replies.
    pub fn digest(&self) -> Digest {
        let blind = self.mode == Mode::Blind;
        let choices = format!("{blind} {} {}", self.seed, self.templates.digest);
        Digest::of([QUESTION, &choices])
    }

    /// Digests those of the choices that bear on rulings and proofs.
    pub fn dispute_digest(&self) -> Digest {
        Digest::of([
            &self.seed.to_string(),
            self.templates.dispute_digest.as_str(),
        ])
    }

    pub fn brief(&self, context: &Context, request: &Request) -> Brief<'_> {
        let (item, outline, mode) = (request.item, &context.outline, self.mode);
        let (inventory, signature) = (outline.inventory, item.function.signature());
        let bodies = std::iter::once(&item.function).chain(&request.taken);
        let hidden = bodies.filter(|_| mode == Mode::Blind).map(Function::body);
        let mut screen = Screen::new(hidden, inventory.edition);

        let quotes = guard::obligations(inventory, item);
        let obligations = Vec::from_iter(quotes.iter().map(|it| obligation(it, &mut screen)));
        let past = Past::of(request, mode, &mut screen, outline);
        let docs = screen.censor(&item.docs);
        let rulings = request.rulings.iter();
        let rulings = Vec::from_iter(rulings.map(|it| screen.censor(&shorten(it, 2000))));
        let (code, mut seen) = match mode {
            Mode::Open => (item.function.text().to_owned(), Vec::new()),
            Mode::Blind => {
                let within = |it: &String| format!("{signature} {{ {it} }}");
                let seen = obligations.iter().map(within).collect();
                (format!("{signature} {{ /* hidden */ }}"), seen)
            }
        };
        seen.insert(0, code.clone());
        seen.extend(request.port.iter().map(|port| port.body.text().to_owned()));
        let seen = Vec::from_iter(seen.iter().map(String::as_str));
        let surroundings = context.screened(item, &seen, mode, &mut |text| screen.admits(text));

        let qualifiers = signature.split("fn").next().unwrap_or_default();
        let start = Digest::of([&self.seed.to_string(), &item.id.0]);
        let start = usize::from_str_radix(&start.as_str()[..4], 16).unwrap_or_default();
        let strategy =
            (self.templates).strategy(start, request.variant.index(), request.history.len());
        Brief {
            templates: &self.templates,
            fixed: context! {
                package => &outline.package.name,
                edition => inventory.edition.to_string(),
                rust_version => context.rust_version(),
                no_std => inventory.no_std,
                lints => Value::from_iter(context.lints(item).into_iter().map(str::to_owned)),
                blind => mode == Mode::Blind,
                item => &item.id.0,
                name => &item.ident,
                module => context.module(item),
                is_const => qualifiers.contains("const"),
                is_async => qualifiers.contains("async"),
                obligations => obligations,
                rulings => rulings,
                port => request.port.as_ref().map(|it| port(it, item, mode)),
                min_distance_percent => percent(request.least_distance),
                variant => request.variant.to_string(),
                strategy => strategy,
                may_decline => request.may_decline,
            },
            function: [6000, 400]
                .map(|most| context.framed_with(item, &shorten(&docs, most), &code)),
            surroundings,
            past,
        }
    }
}

impl Fit for Brief<'_> {
    /// It leaves out whole parts, and never cuts the function.
    fn fit(&self, limit: usize) -> Result<Prompt, Problem> {
        // Rules and history give way before the most useful snippets do.
        let wanted = self.surroundings.snippets.iter().map(Snippet::tokens);
        let wanted = wanted.sum::<usize>().min(limit / 4);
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
        let mut chosen =
            (self.surroundings).within(limit.saturating_sub(bare.tokens() + held_back));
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
        let incomplete = snippets.len() < self.surroundings.snippets.len();
        let variables = context! {
            terse => detail != Detail::Full,
            incomplete => incomplete,
            function => &self.function[usize::from(detail == Detail::Least)],
            surroundings => self.surroundings.markdown_of(snippets),
            docs => Section::Docs.arrange(snippets),
            imports => Section::Import.arrange(snippets),
            definitions => Section::Definition.arrange(snippets),
            functions => Section::Function.arrange(snippets),
            callers => Section::Caller.arrange(snippets),
            tests => Section::Test.arrange(snippets),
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

/// A blind author is not shown the change, since it quotes the reference.
fn port(port: &Port, item: &Item, mode: Mode) -> Value {
    let earlier = port.reference.as_ref().filter(|_| mode == Mode::Open);
    let change = earlier.map(|earlier| {
        let [old, new] = [earlier, &item.function].map(|it| it.unindented() + "\n");
        let diff = TextDiff::from_lines(&old, &new);
        diff.unified_diff().to_string().trim_end().to_owned()
    });
    context! { body => port.body.unindented(), change => change }
}

/// Rounds up, but not for the error of a float: 0.07 × 100 is above 7.
fn percent(share: f64) -> u32 {
    (share * 100.0 - 1e-9).ceil() as u32
}

/// Shows it with its chains on one line, or only as much of it as the guard asks for.
fn obligation(quote: &Quote, screen: &mut Screen) -> String {
    if screen.admits(&quote.text) {
        dedent(&quote.text).replace("\n.", ".")
    } else {
        quote.outline.clone()
    }
}
