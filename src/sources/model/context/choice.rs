//! Chooses the parts of a package that tell what one item ought to do, the most useful first. Every
//! list has a bound, so that the work for an item does not grow with the crate.

use std::collections::HashSet;

use itertools::Itertools;

use super::docs::Docs;
use super::{Mode, Section, Snippet};
use crate::items::Item;
use crate::items::index::Kind;
use crate::sources::model::exchange::shorten;
use crate::sources::model::outline::{
    Definition, Entry, Outline, Place, Reach, Resolver, Target, Uses,
};
use crate::syntax::unraw;

/// A function with more lines than this is shown by its signature alone: one that the item calls,
/// and one that a blind author may call.
const LONGEST_CALLEE: usize = 20;
const LONGEST_AVAILABLE: usize = 4;
/// So many lines of a long caller are shown on each side of the call. A test needs its setup.
const AROUND_CALL: usize = 14;
const AROUND_TESTED_CALL: usize = 25;
/// No more than this is looked at of a module's names, a type's functions or an item's callers.
const MOST_CONSIDERED: usize = 80;
const MOST_SNIPPETS: usize = 300;
const MOST_DEFINITION_BYTES: usize = 6000;

pub struct Chooser<'o, 's> {
    resolver: Resolver<'o>,
    place: Place,
    name: &'o str,
    /// It says whether a text may be shown.
    admits: &'s mut dyn FnMut(&str) -> bool,
    /// The places and names of what is chosen already.
    chosen: HashSet<(Section, Place, &'o str)>,
    snippets: Vec<Snippet>,
}

impl<'o, 's> Chooser<'o, 's> {
    pub fn new(
        outline: &'o Outline<'o>,
        item: &'o Item,
        admits: &'s mut dyn FnMut(&str) -> bool,
    ) -> Self {
        Self {
            resolver: outline.resolver(Reach::Dependencies),
            place: outline.place(item),
            name: unraw(&item.ident),
            admits,
            chosen: HashSet::new(),
            snippets: Vec::new(),
        }
    }

    /// `functions` are all the code for the item that the model will see. So a blind choice cannot
    /// depend on the item's body, which it would betray.
    pub fn choose(mut self, functions: &[&str], mode: Mode) -> Vec<Snippet> {
        let resolver = self.resolver;
        let read = |function: &&str| Uses::of(resolver, &self.place, function);
        let all: Vec<_> = functions.iter().map(read).collect();
        let owner = all.iter().find_map(|it| it.owner);
        let implemented = all.iter().find_map(|it| it.implemented);
        let declared = implemented.and_then(|it| resolver.method(it, self.name));
        let used = all.iter().flat_map(|it| it.definitions.iter().copied());
        let used = distinct(owner.into_iter().chain(used));
        let handled = distinct(all.iter().flat_map(|it| it.handled.iter().copied()));

        self.define(owner.as_slice(), Docs::Contract);
        self.declare(declared, Docs::Contract, 0);
        self.define(&used, Docs::Prose);
        self.add_imports();
        let called = all.iter().flat_map(|it| it.functions.iter().copied());
        self.declare(called, Docs::Prose, LONGEST_CALLEE);
        self.add_docs();
        let (tests, callers) = self.callers(declared);
        self.add_callers(Section::Caller, &callers, 3);
        let (near_types, near_functions) = self.neighbours();
        let methods = |types: &[&'o Definition]| {
            // A dependency has many functions, and the author needs few of them.
            let is_wanted = |it: &&&Definition| mode == Mode::Blind || it.module.package == 0;
            let types = types
                .iter()
                .filter(is_wanted)
                .filter(|it| it.kind == Kind::Type);
            Vec::from_iter(types.flat_map(|it| resolver.methods(it, MOST_CONSIDERED)))
        };
        match mode {
            Mode::Open => {
                self.define(&handled, Docs::Summary);
                self.add_callers(Section::Test, &tests, 2);
                self.declare(methods(&used), Docs::None, 0);
            }
            Mode::Blind => {
                let in_fields = self.in_fields(&used);
                self.define(&in_fields, Docs::Prose);
                self.add_callers(Section::Test, &tests, 3);
                self.declare(methods(&used), Docs::Summary, LONGEST_AVAILABLE);
                self.declare(near_functions, Docs::Summary, LONGEST_AVAILABLE);
                self.declare(methods(&in_fields), Docs::Summary, 0);
                self.define(&near_types, Docs::Summary);
                let deeper = self.in_fields(&in_fields);
                self.define(&deeper, Docs::Summary);
                self.declare(methods(&[near_types, deeper].concat()), Docs::None, 0);
            }
        }
        self.snippets
    }

    fn define(&mut self, definitions: &[&'o Definition], docs: Docs) {
        for definition in definitions.iter().filter(|it| !it.is_test) {
            let place = Place::in_module(&definition.module);
            if !self.is_new(Section::Definition, &place, &definition.name) {
                continue;
            }
            // The methods of a trait that matter are shown again, with their docs.
            let is_brief = definition.kind == Kind::Trait || definition.module.package != 0;
            let docs = if is_brief { Docs::Summary } else { docs };
            let spellings = [docs, Docs::None].map(|docs| docs.abridge(&definition.text));
            let mut spellings = spellings
                .iter()
                .map(|it| shorten(it, MOST_DEFINITION_BYTES));
            _ = spellings.any(|text| self.push(Section::Definition, &place, text));
            let blocks = self.resolver.members(definition);
            let associated = blocks.flat_map(|(_, it)| &it.associated);
            // An associated type matters only to the functions of its own block.
            let associated = (associated.take(MOST_CONSIDERED))
                .filter(|(place, text)| *place == self.place || text.contains("const "));
            for (place, text) in Vec::from_iter(associated.take(12)) {
                self.push(Section::Definition, place, Docs::Summary.abridge(text));
            }
        }
    }

    /// Those with at most `longest` lines are shown with their bodies.
    fn declare(
        &mut self,
        entries: impl IntoIterator<Item = &'o Entry>,
        docs: Docs,
        longest: usize,
    ) {
        for entry in entries {
            let is_visible = !entry.is_private || entry.place.module.contains(&self.place.module);
            let is_wanted = is_visible && !entry.is_test && !self.is_own(entry);
            if !is_wanted || !self.is_new(Section::Function, &entry.place, &entry.name) {
                continue;
            }
            let is_short =
                (entry.body.as_ref()).is_some_and(|it| it.lines().nth(longest).is_none());
            let whole = is_short.then(|| entry.text());
            let mut spellings = whole.into_iter().chain([entry.declaration()]);
            _ = spellings.any(|it| self.push(Section::Function, &entry.place, docs.abridge(&it)));
        }
    }

    fn add_imports(&mut self) {
        let contents = self.resolver.outline.contents(&self.place.module);
        let imports = contents.iter().flat_map(|it| &it.imports);
        for import in imports.take(MOST_CONSIDERED) {
            self.push(Section::Import, &Place::default(), import.clone());
        }
    }

    /// Adds the docs of the item's module, and of each around it up to the crate.
    fn add_docs(&mut self) {
        for length in (0..=self.place.module.path.len()).rev() {
            let module = self.place.module.ancestor(length);
            let contents = self.resolver.outline.contents(&module);
            let docs = Docs::Contract.abridge(contents.map_or("", |it| &it.docs));
            let docs = shorten(docs.replace("/// ", "//! ").trim_end(), 2400);
            if !docs.is_empty() {
                self.push(Section::Docs, &Place::in_module(&module), docs);
            }
        }
    }

    /// Returns the tests and the other functions that call the item, or the trait's declaration of it.
    fn callers(&self, declared: Option<&'o Entry>) -> (Vec<&'o Entry>, Vec<&'o Entry>) {
        let outline = self.resolver.outline;
        let through_trait = declared.map(|it| outline.callers(&it.place, &it.name));
        let direct = outline.callers(&self.place, self.name);
        let all = direct.chain(through_trait.into_iter().flatten());
        let all = all.take(MOST_CONSIDERED).filter(|it| !self.is_own(it));
        let (mut tests, mut callers): (Vec<_>, Vec<_>) = all.partition(|it| it.is_test);
        // The tests that are about the item come before those that pass through it.
        tests.sort_by_cached_key(|test| {
            let text = test.text();
            text.len() / text.matches(self.name).count().max(1)
        });
        callers.sort_by_key(|it| (it.place != self.place, it.place.module != self.place.module));
        (tests, callers)
    }

    fn add_callers(&mut self, section: Section, callers: &[&'o Entry], most: usize) {
        for caller in callers.iter().take(most) {
            let (around, place) = match section {
                Section::Test => (AROUND_TESTED_CALL, &Place::default()),
                _ => (AROUND_CALL, &caller.place),
            };
            // A caller is not shown again among the functions that may be called.
            self.is_new(Section::Function, &caller.place, &caller.name);
            let body = excerpt(caller.body.as_deref().unwrap_or(";"), self.name, around);
            self.push(section, place, Docs::Prose.abridge(&caller.head) + &body);
        }
    }

    fn in_fields(&self, types: &[&'o Definition]) -> Vec<&'o Definition> {
        let named = types.iter().flat_map(|holder| {
            let paths = holder.paths.iter().take(2 * MOST_CONSIDERED);
            // What a dependency keeps in private is of no use.
            let is_open = holder.module.package == 0 || holder.text.matches("pub ").count() > 1;
            let paths = paths.filter(move |_| is_open || holder.text.contains("enum "));
            paths.filter_map(|path| self.resolver.definition(&holder.module, path))
        });
        distinct(named)
    }

    /// What the item's module declares or imports from the package.
    fn neighbours(&self) -> (Vec<&'o Definition>, Vec<&'o Entry>) {
        let (outline, module) = (self.resolver.outline, &self.place.module);
        let names = outline
            .contents(module)
            .into_iter()
            .flat_map(|it| &it.order);
        let (mut types, mut functions) = (Vec::new(), Vec::new());
        for name in names.take(MOST_CONSIDERED) {
            match (outline.resolver(Reach::Package)).resolve(module, std::slice::from_ref(name)) {
                Some(Target::Definition(definition, _)) => types.push(definition),
                Some(Target::Function(function)) => functions.push(function),
                _ => {}
            }
        }
        (types, functions)
    }

    /// Whether it is the item itself, or its namesake under another `cfg`.
    fn is_own(&self, entry: &Entry) -> bool {
        entry.name == self.name && entry.place == self.place
    }

    fn is_new(&mut self, section: Section, place: &Place, name: &'o str) -> bool {
        self.snippets.len() < MOST_SNIPPETS && self.chosen.insert((section, place.clone(), name))
    }

    /// Returns whether the text may be shown.
    fn push(&mut self, section: Section, place: &Place, text: String) -> bool {
        let is_admitted = (self.admits)(&text);
        let is_placed = !matches!(section, Section::Import | Section::Test);
        self.snippets.extend(is_admitted.then(|| Snippet {
            section,
            module: is_placed.then(|| self.resolver.outline.path(&place.module)),
            place: place.clone(),
            text,
        }));
        is_admitted
    }
}

fn distinct<'o>(definitions: impl Iterator<Item = &'o Definition>) -> Vec<&'o Definition> {
    let distinct = definitions.unique_by(|it| (&it.module, &it.name));
    distinct.take(MOST_CONSIDERED).collect()
}

/// The braces of `body`, and the lines around the first call of `name`.
fn excerpt(body: &str, name: &str, around: usize) -> String {
    let lines: Vec<_> = body.lines().collect();
    let opening = format!("{name}(");
    let is_code = |line: &str| !line.trim_start().starts_with("//");
    let find = |text: &str| lines.iter().position(|it| is_code(it) && it.contains(text));
    let call = find(&opening).or_else(|| find(name)).unwrap_or_default();
    let is_kept =
        |index: usize| index == 0 || index.abs_diff(call) <= around || index + 1 == lines.len();
    (0..lines.len())
        .map(|index| is_kept(index).then(|| lines[index]))
        .dedup_by(|one, other| one.is_none() && other.is_none())
        .map(|line| line.unwrap_or("    // …"))
        .join("\n")
}
