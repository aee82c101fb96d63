//! Chooses the parts of a package that help to write one item, the most useful first.

use itertools::Itertools;

use super::Mode;
use super::docs::Docs;
use crate::items::{Item, Owner};
use crate::sources::model::outline::{self, Entry, Names, Outline, dedent};

/// A longer function that the item calls is shown by its signature alone.
const LONGEST_CALLEE: usize = 16;
/// How many lines of a long caller are shown on each side of the call.
const AROUND_CALL: usize = 4;
const AROUND_BLIND_CALL: usize = 14;
/// A test says little without its setup.
const AROUND_TESTED_CALL: usize = 40;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Section {
    Import,
    Definition,
    Function,
    Caller,
    Test,
}

#[derive(Clone, Debug)]
pub struct Snippet {
    pub section: Section,
    /// Snippets with one place are shown together.
    pub place: Place,
    pub text: String,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Place {
    pub module: String,
    /// The header of the `impl` or `trait`.
    pub header: Option<String>,
}

/// A blind choice never looks at the item's body, which it would betray. `also` holds further
/// names that the model will see.
pub fn of(outline: &Outline, own: &Entry, mode: Mode, also: Names) -> Vec<Snippet> {
    let mut chooser = Chooser {
        outline,
        own,
        mode,
        definitions: vec![false; outline.definitions.len()],
        functions: vec![false; outline.functions.len()],
        snippets: Vec::new(),
    };
    let mut named = &own.in_signature | &also;
    if mode == Mode::Open {
        named.extend(own.in_body.iter().cloned());
    }
    let in_fields = &named | &chooser.mentioned_by(&named);
    let deeper = &in_fields | &chooser.mentioned_by(&in_fields);
    let owned_by =
        |entry: &Entry, types: &Names| entry.owner.as_ref().is_some_and(|it| types.contains(it));
    let is_neighbour = |entry: &Entry| entry.owner.is_none() && entry.module == own.module;
    let imports = outline.imports.get(&own.module).into_iter().flatten();

    chooser.define(&named, Docs::for_mode(mode));
    for import in imports.clone() {
        chooser.push(Section::Import, Place::default(), import.clone());
    }
    if mode == Mode::Blind {
        chooser.add_callers(4);
        chooser.define(&in_fields, Docs::Prose);
        chooser.add_tests(3);
        let imported = |import: &String| outline::names(import, outline.inventory.edition);
        let mut in_scope: Names = imports.flat_map(imported).collect();
        let definitions = outline.definitions.iter();
        let local = definitions.filter(|it| it.module == own.module);
        in_scope.extend(local.map(|definition| definition.name.clone()));
        chooser.declare(Role::Available, |entry| {
            owned_by(entry, &named) || is_neighbour(entry)
        });
        chooser.define(&in_scope, Docs::Prose);
        chooser.declare(Role::Available, |entry| owned_by(entry, &in_fields));
        chooser.define(&deeper, Docs::Summary);
        chooser.declare(Role::Available, |entry| match entry.owner {
            Some(_) => owned_by(entry, &in_scope) || owned_by(entry, &deeper),
            None => in_scope.contains(&entry.item.ident),
        });
    } else {
        let is_called = |entry: &Entry| entry.is_among(&own.calls, own.owner.as_ref());
        let in_callees = chooser.declare(Role::Called, |entry| {
            is_called(entry) && (entry.owner.is_none() || owned_by(entry, &deeper))
        });
        chooser.declare(Role::Called, |entry| {
            is_called(entry) && owned_by(entry, &in_callees)
        });
        chooser.define(&(&in_fields | &in_callees), Docs::None);
        chooser.add_callers(2);
        chooser.declare(Role::Available, |entry| {
            owned_by(entry, &named) || is_neighbour(entry)
        });
        chooser.declare(Role::Available, |entry| owned_by(entry, &in_fields));
    }
    chooser.snippets
}

/// The item's docs as `///` lines, its attributes, and its visibility.
pub fn preamble(item: &Item, docs: &str) -> String {
    let docs = docs
        .lines()
        .map(|line| format!("/// {line}").trim_end().to_owned() + "\n");
    let attributes = item.attributes.iter().map(|it| format!("{it}\n"));
    let space = if item.visibility.is_empty() { "" } else { " " };
    docs.chain(attributes).collect::<String>() + &item.visibility + space
}

/// Why a function is shown.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    Called,
    Available,
}

struct Chooser<'a> {
    outline: &'a Outline<'a>,
    own: &'a Entry<'a>,
    mode: Mode,
    /// Which of the outline's are chosen already.
    definitions: Vec<bool>,
    functions: Vec<bool>,
    snippets: Vec<Snippet>,
}

impl Chooser<'_> {
    fn mentioned_by(&self, names: &Names) -> Names {
        let definitions = self.outline.definitions.iter();
        let named = definitions.filter(|it| names.contains(&it.name));
        named.flat_map(|it| it.mentions.iter().cloned()).collect()
    }

    fn define(&mut self, names: &Names, docs: Docs) {
        let mut found: Vec<_> = self.outline.definitions.iter().enumerate().collect();
        found.retain(|(index, it)| names.contains(&it.name) && !self.definitions[*index]);
        found.sort_by_key(|(_, it)| self.own.owner.as_ref() != Some(&it.name));
        for (index, definition) in found {
            self.definitions[index] = true;
            let place = Place {
                module: definition.module.path(),
                header: None,
            };
            self.push(Section::Definition, place, docs.abridge(&definition.text));
        }
    }

    /// Returns the names in the signatures that it adds.
    fn declare(&mut self, role: Role, wanted: impl Fn(&Entry) -> bool) -> Names {
        let mut names = Names::new();
        for (index, entry) in self.outline.functions.iter().enumerate() {
            let item = entry.item;
            let is_visible = !item.visibility.is_empty()
                || !matches!(item.owner, Owner::Free | Owner::Inherent(_))
                || entry.module.contains(&self.own.module);
            if self.functions[index] || self.is_own(entry) || !is_visible || !wanted(entry) {
                continue;
            }
            self.functions[index] = true;
            names.extend(entry.in_signature.iter().cloned());
            let code = if role == Role::Called && item.code_lines <= LONGEST_CALLEE {
                dedent(item.function.text())
            } else {
                let signature = dedent(item.function.signature());
                format!("{};", signature.trim_end_matches(','))
            };
            let docs = match (role, self.mode) {
                (Role::Available, Mode::Open) => Docs::None,
                _ => Docs::for_mode(self.mode),
            };
            let text = docs.abridge(&preamble(item, &item.docs)) + &code;
            self.push(Section::Function, place(entry), text);
        }
        names
    }

    fn add_callers(&mut self, most: usize) {
        let own = self.own;
        let around = match self.mode {
            Mode::Blind => AROUND_BLIND_CALL,
            Mode::Open => AROUND_CALL,
        };
        let mut callers: Vec<_> = self.outline.functions.iter().collect();
        callers.retain(|entry| {
            !self.is_own(entry) && own.is_among(&entry.calls, entry.owner.as_ref())
        });
        callers.retain(|entry| self.is_plausible(&(&entry.in_signature | &entry.in_body)));
        callers.sort_by_key(|entry| (entry.owner != own.owner, entry.module != own.module));
        for entry in callers.into_iter().take(most) {
            let text = self.excerpt(&dedent(entry.item.function.text()), around);
            self.push(Section::Caller, place(entry), text);
        }
    }

    fn add_tests(&mut self, most: usize) {
        let name = &self.own.item.ident;
        let mut tests: Vec<_> = self.outline.tests.iter().collect();
        tests.retain(|test| {
            self.own.is_among(&test.calls, None) && self.is_plausible(&test.mentions)
        });
        // Those that are about the item come before those that pass through it.
        tests.sort_by_key(|test| test.text.len() / test.text.matches(name.as_str()).count());
        for test in tests.into_iter().take(most) {
            let text = self.excerpt(&test.text, AROUND_TESTED_CALL);
            self.push(Section::Test, Place::default(), text);
        }
    }

    /// The item itself, or its namesake under another `cfg`.
    fn is_own(&self, entry: &Entry) -> bool {
        entry.item.ident == self.own.item.ident && place(entry) == place(self.own)
    }

    /// Whether code with these names calls the item, and not a namesake such as another `new`.
    fn is_plausible(&self, names: &Names) -> bool {
        let Some(owner) = &self.own.owner else {
            return true;
        };
        let is_namesake = |entry: &&Entry| entry.item.ident == self.own.item.ident;
        let is_unique = self.outline.functions.iter().filter(is_namesake).count() == 1;
        (is_unique && self.own.has_receiver())
            || names.contains(owner)
            || self.mentioned_by(names).contains(owner)
    }

    /// The first line, and the lines around the first call of the item.
    fn excerpt(&self, function: &str, around: usize) -> String {
        let lines: Vec<_> = function.lines().collect();
        let opening = lines.iter().position(|line| line.ends_with('{'));
        let body = opening.unwrap_or(0) + 1;
        let call = (body..lines.len()).find(|&index| lines[index].contains(&self.own.item.ident));
        let call = call.unwrap_or(body);
        let is_kept = |index: usize| {
            index < body || index.abs_diff(call) <= around || index + 1 == lines.len()
        };
        (0..lines.len())
            .map(|index| is_kept(index).then(|| lines[index]))
            .dedup_by(|one, other| one.is_none() && other.is_none())
            .map(|line| line.unwrap_or("    // …"))
            .join("\n")
    }

    fn push(&mut self, section: Section, place: Place, text: String) {
        self.snippets.push(Snippet {
            section,
            place,
            text,
        });
    }
}

pub fn place(entry: &Entry) -> Place {
    let block = entry.item.owner.block();
    Place {
        module: entry.module.path(),
        header: block.map(|block| block.header.trim().to_owned()),
    }
}
