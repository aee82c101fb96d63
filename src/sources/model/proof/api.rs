//! The functions and types through which a test can set up an item's input and reach it.

use itertools::Itertools;

use crate::items::Item;
use crate::items::index::Kind;
use crate::sources::model::exchange::shorten;
use crate::sources::model::outline::{Definition, Entry, Outline, Place, Reach, Uses};
use crate::syntax::{text, unraw};
use crate::workspace::{Package, Workspace};

const MOST_WAYS_IN: usize = 8;
/// A constructor needs values of other types, and so do their constructors.
const DEPTH: usize = 4;
const MOST_TYPES: usize = 40;
const MOST_METHODS: usize = 80;
const MOST_SUMMARY_LINES: usize = 3;
const MOST_DEFINITION_BYTES: usize = 2500;

/// Each list has the most useful first.
pub struct Api<'o> {
    outline: &'o Outline<'o>,
    /// These lead from public functions to the item.
    callers: Vec<&'o Entry>,
    types: Vec<&'o Definition>,
    callable: Vec<&'o Entry>,
}

impl<'o> Api<'o> {
    pub fn around(outline: &'o Outline<'o>, item: &Item) -> Self {
        let place = outline.place(item);
        let callers = ways_in(outline, &place, unraw(&item.ident));
        let is_visible = |it: &Entry| !it.is_private || it.place.module.contains(&place.module);
        Self::gather(outline, &[item], callers, &[], &is_visible)
    }

    /// Leaves out what is private, and adds the types with which the example sets up its calls.
    pub fn for_callers(outline: &'o Outline<'o>, items: &[&Item]) -> Self {
        let private = items.iter().filter(|it| it.visibility.is_empty());
        let callers = private.flat_map(|it| ways_in(outline, &outline.place(it), unraw(&it.ident)));
        let callers = callers
            .unique_by(|it| std::ptr::from_ref(*it))
            .collect_vec();
        let is_visible = |it: &Entry| !it.is_private;
        let plain = Self::gather(outline, items, callers.clone(), &[], &is_visible);
        let resolver = outline.resolver(Reach::Dependencies);
        let used =
            (plain.example_test()).map(|it| Uses::of(resolver, &it.place, &it.text()).definitions);
        Self::gather(
            outline,
            items,
            callers,
            &used.unwrap_or_default(),
            &is_visible,
        )
    }

    fn gather(
        outline: &'o Outline<'o>,
        items: &[&Item],
        callers: Vec<&'o Entry>,
        further: &[&'o Definition],
        is_visible: &dyn Fn(&Entry) -> bool,
    ) -> Self {
        let resolver = outline.resolver(Reach::Dependencies);
        let in_signature = |place: &Place, signature: &str| {
            let uses = Uses::of(resolver, place, &format!("{signature} {{}}"));
            uses.owner.into_iter().chain(uses.definitions)
        };
        let methods = |owner: &'o Definition| {
            let methods = resolver
                .methods(owner, MOST_METHODS)
                .filter(|it| is_visible(it));
            methods.filter(|it| !it.is_test).collect_vec()
        };
        let outer = callers
            .iter()
            .rev()
            .flat_map(|it| in_signature(&it.place, &it.head));
        let own =
            (items.iter()).flat_map(|it| in_signature(&outline.place(it), it.function.signature()));
        let mut level = outer
            .chain(own)
            .chain(further.iter().copied())
            .collect_vec();
        let (mut types, mut constructors) = (Vec::<&Definition>::new(), Vec::new());
        for depth in 0..DEPTH {
            for definition in std::mem::take(&mut level) {
                let is_known = types.iter().any(|it| std::ptr::eq(*it, definition));
                if is_known || definition.is_test || types.len() == MOST_TYPES {
                    continue;
                }
                types.push(definition);
                let (others, own): (Vec<_>, Vec<_>) =
                    (methods(definition).into_iter()).partition(|it| has_receiver(it));
                // A test brings the item's own type into a state through its public methods.
                let steps = others.iter().filter(|it| depth == 0 && is_public(it));
                let called = own.iter().chain(steps);
                level.extend(called.flat_map(|it| in_signature(&it.place, &it.head)));
                // A value with no constructor, such as a message, is written out field by field.
                let fields = definition.paths.iter().filter(|_| own.is_empty());
                level.extend(fields.filter_map(|it| resolver.definition(&definition.module, it)));
                constructors.extend(own);
            }
        }
        let own_types = types
            .iter()
            .filter(|it| it.module.package == 0 && it.kind == Kind::Type);
        let others = own_types.flat_map(|&it| methods(it));
        let others = others.filter(|it| has_receiver(it) && is_public(it));
        Self {
            outline,
            callable: constructors.into_iter().chain(others).collect(),
            callers,
            types,
        }
    }

    /// Shows the callers whole while there is room, as a test has to get past their checks.
    pub fn ways_in(&self, mut room: usize) -> String {
        let show = |entry: &&Entry| {
            let whole = Some(entry.text()).filter(|it| takes(&mut room, it));
            self.placed(&entry.place, &whole.unwrap_or_else(|| declaration(entry)))
        };
        self.callers.iter().map(show).join("\n\n")
    }

    /// Leaves out the types that the `context` of the prompt defines already.
    pub fn definitions(&self, context: &str, mut room: usize) -> String {
        let show = |definition: &&Definition| {
            let lines = definition.text.lines();
            let mut lines = lines.filter(|it| !it.trim_start().starts_with("//"));
            let heading = lines.clone().find(|it| it.contains(&definition.name))?;
            let text = shorten(&lines.join("\n"), MOST_DEFINITION_BYTES);
            let is_wanted = !context.contains(heading) && takes(&mut room, &text);
            is_wanted.then(|| self.placed(&Place::in_module(&definition.module), &text))
        };
        self.types.iter().filter_map(show).join("\n\n")
    }

    pub fn signatures(&self, mut room: usize) -> String {
        let lines = self.callable.iter().map(|it| (&it.place, declaration(it)));
        let places = lines
            .filter(|(_, line)| takes(&mut room, line))
            .into_group_map();
        let places = places.into_iter().sorted();
        places
            .map(|(place, lines)| self.placed(place, &lines.join("\n")))
            .join("\n\n")
    }

    /// Chooses the shortest test that calls a way in, else the shortest that calls any of the API.
    pub fn example(&self) -> Option<String> {
        self.example_test().map(Entry::text)
    }

    fn example_test(&self) -> Option<&'o Entry> {
        let shortest = |entry: &&Entry| {
            let callers = self.outline.callers(&entry.place, &entry.name);
            let tests = callers.filter(|it| it.is_test && it.head.contains("test]"));
            tests.min_by_key(|it| it.text().len())
        };
        self.callers
            .iter()
            .rev()
            .chain(&self.callable)
            .find_map(shortest)
    }

    fn placed(&self, place: &Place, code: &str) -> String {
        format!(
            "// in {}\n{}",
            self.outline.path(&place.module),
            place.around(code)
        )
    }
}

/// The crates that a unit test can name, whatever the features.
pub fn dependencies(workspace: &Workspace, package: &Package) -> Vec<String> {
    let all = workspace.metadata[&package.id].dependencies.iter();
    all.filter(|it| it.kind != cargo_metadata::DependencyKind::Build && !it.optional)
        .map(|it| it.rename.as_ref().unwrap_or(&it.name).replace('-', "_"))
        .unique()
        .collect()
}

/// Returns the function's callers and theirs, nearest first, as far as the first public ones.
fn ways_in<'o>(outline: &'o Outline<'o>, place: &Place, name: &str) -> Vec<&'o Entry> {
    let mut found = Vec::<&Entry>::new();
    let mut level = outline.callers(place, name).collect_vec();
    while !level.is_empty() {
        for caller in std::mem::take(&mut level) {
            let is_known = found.iter().any(|it| std::ptr::eq(*it, caller))
                || (caller.place == *place && caller.name == name);
            if is_known || caller.is_test || found.len() == MOST_WAYS_IN {
                continue;
            }
            found.push(caller);
            if !is_public(caller) {
                level.extend(outline.callers(&caller.place, &caller.name));
            }
        }
    }
    found
}

/// Takes the size of `text` off `room`, if it fits.
fn takes(room: &mut usize, text: &str) -> bool {
    let left = room.checked_sub(text.len());
    *room = left.unwrap_or(*room);
    left.is_some()
}

fn is_public(entry: &Entry) -> bool {
    !entry.is_private && !text::canonical(&entry.head).contains("pub (")
}

fn has_receiver(entry: &Entry) -> bool {
    let tokens = text::tokens(&entry.head);
    tokens.iter().any(|token| token.text == "self")
}

/// Returns the first paragraph of the docs, and the signature on one line.
fn declaration(entry: &Entry) -> String {
    let is_prose = |line: &&str| {
        line.trim()
            .strip_prefix("///")
            .is_some_and(|it| !it.is_empty())
    };
    let summary = entry.head.lines().take_while(is_prose).map(str::trim);
    let start = text::tokens(&entry.head).first().map_or(0, |it| it.start);
    let signature = text::one_line(entry.head[start..].trim_end()) + ";";
    summary
        .take(MOST_SUMMARY_LINES)
        .chain([signature.as_str()])
        .join("\n")
}
