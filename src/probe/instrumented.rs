//! The text of the instrumented copy, and making it simpler where it does not compile.

use std::collections::{BTreeMap, BTreeSet};

use camino::Utf8Path;

use super::invariant::{self, Predicate};
use super::marked::Marked;
use super::reflection::{self, Reflection};
use super::runtime::Tier;
use super::switch::{Level, Switch};
use crate::domain::protocol::{Implementation, Position};
use crate::items::{self, Function, Index, Item, Sources};
use crate::lab::{Diagnostic, Span, Subject};
use crate::syntax::{Patch, Patched};
use crate::workspace::Package;

pub struct Instrumented<'a> {
    pub switches: Vec<Switch<'a>>,
    /// Every mark is below this number.
    pub marks: usize,
    subject: Subject<'a>,
    sources: Sources,
    reflections: Vec<Reflection>,
    /// Each has the number of its item.
    pub invariants: Vec<(usize, &'a Predicate)>,
}

/// The instrumented files, and where in them each generated part is.
pub type Rendered = Patched<Part>;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Part {
    Switch(usize),
    Reflection(usize),
    Invariant(usize),
}

impl<'a> Instrumented<'a> {
    pub fn new(subject: Subject<'a>, items: &[(&'a Item, Vec<&Function>)], tier: Tier) -> Self {
        let edition = subject.inventory.edition;
        let has_candidates = items.iter().any(|(_, candidates)| !candidates.is_empty());
        let sources = if has_candidates && tier == Tier::Comparing {
            items::tested_sources(subject.workspace, &related(subject), subject.inventory)
        } else {
            Sources::new()
        };
        let files = sources
            .iter()
            .map(|(file, it)| (&**file, &*it.text, it.tree.clone()));
        let index = Index::of(files);
        let mut marks = 0;
        let mut switches = Vec::new();
        for (item, candidates) in items {
            let functions = [&item.function]
                .into_iter()
                .chain(candidates.iter().copied());
            let implementations = functions
                .map(|function| Marked::new(switches.len(), function, edition, &mut marks));
            switches.push(Switch::new(
                item,
                implementations.collect(),
                edition,
                tier,
                &index,
            ));
        }
        Self {
            switches,
            marks,
            subject,
            reflections: reflection::generate(&sources),
            sources,
            invariants: Vec::new(),
        }
    }

    /// The comparison of an item skips the forged inputs that break one of its invariants.
    pub fn assume(&mut self, invariants: &'a [Predicate]) {
        for predicate in invariants
            .iter()
            .filter(|it| self.sources.contains_key(&it.file))
        {
            let item = self
                .switches
                .iter()
                .position(|it| it.item.id == predicate.item);
            self.invariants.extend(item.map(|item| (item, predicate)));
        }
    }

    /// Puts these candidates in the items that hold only one implementation.
    pub fn render(&self, installed: &[Implementation]) -> Rendered {
        let mut patch = Patch::new();
        for (number, switch) in self.switches.iter().enumerate() {
            let candidate = installed.iter().find(|it| it.item == number);
            let text = switch.render(number, candidate.map_or(0, |it| it.number));
            let range = switch.item.function_start..switch.item.range.end;
            patch.add(&switch.item.file, (range, text), Part::Switch(number));
        }
        for (number, it) in self.reflections.iter().enumerate() {
            let edit = (it.offset..it.offset, it.code.clone());
            patch.add(&it.file, edit, Part::Reflection(number));
        }
        let invariants = self.invariants.iter().zip(0..);
        for (file, edit, number) in invariant::render(invariants.map(|(it, at)| (at, it.0, it.1))) {
            patch.add(file, edit, Part::Invariant(number));
        }
        patch.apply(|file| self.text(file))
    }

    /// The file, line and column of each debug assertion, as a panic reports them.
    pub fn debug_assertions(&self) -> Vec<Position> {
        let changes = self.render(&[]).changes;
        let mut places = Vec::new();
        for file in self.sources.keys() {
            let changed = changes.get(file).and_then(Option::as_deref);
            let text = changed.unwrap_or(self.text(file));
            for (index, line) in text.lines().enumerate() {
                for (offset, _) in line.match_indices("debug_assert") {
                    let in_path = |letter: char| letter.is_alphanumeric() || letter == ':';
                    let column = line[..offset].trim_end_matches(in_path).chars().count() + 1;
                    places.push(Position {
                        file: file.to_string(),
                        line: index as u32 + 1,
                        column: column as u32,
                    });
                }
            }
        }
        places
    }

    /// Simplifies what the errors point at, or the most intricate parts when they point elsewhere.
    /// Returns false when nothing is left to try.
    pub fn step_down(&mut self, rendered: &Rendered, errors: &[&Diagnostic]) -> bool {
        let is_active = |part: &Part| match *part {
            Part::Switch(number) => self.switches[number].level > Level::Untouched,
            Part::Reflection(_) | Part::Invariant(_) => true,
        };
        let part_at = |span: &Span| Some(rendered.region_at(&span.file, span.bytes.start)?.label);
        let mut blamed = BTreeMap::new();
        for error in errors {
            let mut parts = error.spans.iter().filter_map(part_at);
            if let Some(part) = parts.find(is_active) {
                blamed.entry(part).or_insert(error.message.as_str());
            }
        }
        if blamed.is_empty() {
            let error = errors
                .first()
                .map_or("the build failed", |error| &error.message);
            blamed.extend(self.most_intricate().into_iter().map(|part| (part, error)));
        }
        // From the end, so that removing a reflection renumbers none that is still to come.
        for (&part, error) in blamed.iter().rev() {
            let name = match part {
                Part::Switch(number) => {
                    self.switches[number].step_down(error);
                    self.switches[number].item.id.to_string()
                }
                Part::Reflection(number) => self.reflections.remove(number).name,
                Part::Invariant(number) => self.invariants.remove(number).1.item.to_string(),
            };
            self.subject
                .workspace
                .events
                .detail("Simplifying", format!("the probe of `{name}`: {error}"));
        }
        !blamed.is_empty()
    }

    fn most_intricate(&self) -> Vec<Part> {
        if !self.invariants.is_empty() {
            return (0..self.invariants.len()).map(Part::Invariant).collect();
        }
        if !self.reflections.is_empty() {
            return (0..self.reflections.len()).map(Part::Reflection).collect();
        }
        let levels = self.switches.iter().map(|switch| switch.level);
        let highest = levels.max().filter(|level| *level > Level::Rebuilt);
        let at_highest = |number: &usize| Some(self.switches[*number].level) == highest;
        (0..self.switches.len())
            .filter(at_highest)
            .map(Part::Switch)
            .collect()
    }

    fn text(&self, file: &Utf8Path) -> &str {
        match self.subject.inventory.files.get(file) {
            Some(known) => &known.reference.text,
            None => &self.sources[file].text,
        }
    }
}

/// The package, the members that depend on it, and the members that any of those depend on.
pub fn related<'a>(subject: Subject<'a>) -> Vec<&'a Package> {
    let workspace = subject.workspace;
    let with_dependents = |package: &'a Package| {
        let all = workspace.dependents(package).into_iter().chain([package]);
        all.map(|it| &it.name).collect::<BTreeSet<_>>()
    };
    let users = with_dependents(subject.package);
    let members = workspace.members.iter();
    members
        .filter(|it| !with_dependents(it).is_disjoint(&users))
        .collect()
}
