//! What any prompt tells of the crate around an item, whatever it then asks for.

mod choice;
mod docs;

use std::collections::{BTreeMap, HashMap};

use self::choice::Chooser;
use super::exchange::{estimate_tokens, shorten};
use super::outline::{Module, Outline, Place};
use crate::items::{Inventory, Item};
use crate::workspace::{Package, Workspace};

/// It serves all the prompts for one package.
pub struct Context<'a> {
    pub outline: Outline<'a>,
    /// The lint levels at the top of each module.
    lints: HashMap<Module, Vec<&'a str>>,
}

/// Whether a model sees the bodies of the item that it writes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Mode {
    Open,
    Blind,
}

/// The parts of the crate that bear on one item. They never hold the item's own body.
pub struct Surroundings {
    /// The edition, and what else limits the code that the crate accepts.
    facts: String,
    /// The most useful comes first.
    pub snippets: Vec<Snippet>,
}

#[derive(Clone, Debug)]
pub struct Snippet {
    section: Section,
    /// Snippets with one place are shown together.
    place: Place,
    /// The path of its module, where that is worth saying.
    module: Option<String>,
    text: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Section {
    Docs,
    Import,
    Definition,
    Function,
    Caller,
    Test,
}

impl<'a> Context<'a> {
    pub fn new(workspace: &'a Workspace, package: &'a Package, inventory: &'a Inventory) -> Self {
        let levels = ["#![deny(", "#![forbid(", "#![warn("];
        let is_lint = |text: &&str| levels.iter().any(|level| text.starts_with(level));
        let lints = inventory.files.iter().map(|(path, file)| {
            let attributes = file.attributes.iter().map(String::as_str);
            let lints = attributes.filter(is_lint).collect();
            (Module::of(inventory, path), lints)
        });
        Self {
            outline: Outline::new(workspace, package, inventory),
            lints: lints.collect(),
        }
    }

    /// Follows the names in the reference, and those in the `further` functions for the same item.
    pub fn around(&self, item: &Item, further: &[&str]) -> Surroundings {
        let functions = [&[item.function.text()], further].concat();
        self.screened(item, &functions, Mode::Open, &mut |_| true)
    }

    /// Follows the names in `functions` alone, and keeps the texts that `admits` lets through.
    pub fn screened(
        &self,
        item: &Item,
        functions: &[&str],
        mode: Mode,
        admits: &mut dyn FnMut(&str) -> bool,
    ) -> Surroundings {
        Surroundings {
            facts: self.facts(item),
            snippets: Chooser::new(&self.outline, item, admits).choose(functions, mode),
        }
    }

    /// `function` in the place of the item: under its docs and attributes, and inside its block.
    pub fn framed(&self, item: &Item, function: &str) -> String {
        self.framed_with(item, &shorten(&item.docs, 6000), function)
    }

    pub fn framed_with(&self, item: &Item, docs: &str, function: &str) -> String {
        let docs = (docs.lines()).map(|line| format!("/// {line}").trim_end().to_owned() + "\n");
        let attributes = item.attributes.iter().map(|it| format!("{it}\n"));
        let space = if item.visibility.is_empty() { "" } else { " " };
        let preamble = docs.chain(attributes).collect::<String>() + &item.visibility + space;
        // The code keeps its own indentation, which may be part of a string.
        let place = self.outline.place(item);
        let margin = if place.header.is_some() { "    " } else { "" };
        let preamble = preamble.replace('\n', &format!("\n{margin}"));
        place.around(&format!("{margin}{preamble}{function}"))
    }

    pub fn module(&self, item: &Item) -> String {
        self.outline.path(&self.outline.place(item).module)
    }

    pub fn rust_version(&self) -> Option<String> {
        let mut packages = self.outline.workspace.metadata.packages.iter();
        let package = packages.find(|it| it.id == self.outline.package.id)?;
        Some(package.rust_version.as_ref()?.to_string())
    }

    /// The lint levels that apply to the item.
    pub fn lints(&self, item: &Item) -> Vec<&'a str> {
        let module = self.outline.place(item).module;
        let around = (0..=module.path.len()).map(|length| module.ancestor(length));
        let lints = around.filter_map(|module| self.lints.get(&module));
        lints.flatten().copied().collect()
    }

    fn facts(&self, item: &Item) -> String {
        let (name, inventory) = (&self.outline.package.name, self.outline.inventory);
        let mut facts = format!("Crate `{name}`, Rust edition {}", inventory.edition);
        if let Some(version) = self.rust_version() {
            facts += &format!(", version {version} (use nothing newer)");
        }
        facts += ".";
        if inventory.no_std {
            facts += "\nIt is `no_std`: use `core`, and `alloc` only if the crate does.";
        }
        let lints = self.lints(item);
        if !lints.is_empty() {
            facts += &format!("\nIts lints: {}", lints.join(" "));
        }
        facts
    }
}

impl Surroundings {
    /// Leaves out the least useful parts until it has about `most_tokens`.
    pub fn markdown(&self, most_tokens: usize) -> String {
        self.markdown_of(&self.within(most_tokens.saturating_sub(self.overhead())))
    }

    /// The snippets that have room in so many tokens.
    pub fn within(&self, mut room: usize) -> Vec<&Snippet> {
        let has_room = |snippet: &&Snippet| {
            let left = room.checked_sub(snippet.tokens());
            room = left.unwrap_or(room);
            left.is_some()
        };
        self.snippets.iter().filter(has_room).collect()
    }

    pub fn markdown_of(&self, chosen: &[&Snippet]) -> String {
        let mut text = self.facts.clone();
        for (section, heading) in Section::HEADINGS {
            let blocks = section.arrange(chosen);
            if !blocks.is_empty() {
                text += &format!("\n\n## {heading}\n\n```rust\n{}\n```", blocks.join("\n\n"));
            }
        }
        if chosen.len() < self.snippets.len() {
            text += "\n\nMore of the crate was left out for lack of room.";
        }
        text
    }

    fn overhead(&self) -> usize {
        estimate_tokens(&self.facts) + 25 * Section::HEADINGS.len()
    }
}

impl Snippet {
    /// It allows for a share of the header and of the module's name.
    pub fn tokens(&self) -> usize {
        estimate_tokens(&self.text) + 4
    }
}

impl Section {
    const HEADINGS: [(Self, &str); 6] = [
        (Self::Docs, "Docs of the crate and the module"),
        (Self::Import, "Imports in scope"),
        (Self::Definition, "Definitions"),
        (Self::Function, "Functions that it may call"),
        (Self::Caller, "Its callers"),
        (Self::Test, "Tests that use it"),
    ];

    /// Makes one block of code for each place.
    pub fn arrange(self, snippets: &[&Snippet]) -> Vec<String> {
        let mut places = BTreeMap::<_, Vec<&str>>::new();
        for snippet in snippets.iter().filter(|snippet| snippet.section == self) {
            let texts = places.entry((&snippet.place, &snippet.module)).or_default();
            texts.push(&snippet.text);
        }
        let mut last_module = &None;
        let mut blocks = Vec::new();
        for ((place, module), texts) in places {
            let block = place.around(&texts.join("\n"));
            let is_new = std::mem::replace(&mut last_module, module) != module;
            blocks.push(match module {
                Some(module) if is_new => format!("// in {module}\n{block}"),
                _ => block,
            });
        }
        blocks
    }
}
