//! The text of the instrumented copy, and making it simpler where it does not compile.

use std::collections::BTreeMap;
use std::ops::Range;

use camino::{Utf8Path, Utf8PathBuf};

use super::marked::Marked;
use super::reflection::{self, Reflection};
use super::runtime::Tier;
use super::sources::{self, Sources};
use super::splice::{self, Splice};
use super::statics::Statics;
use super::switch::{Level, Switch};
use crate::domain::protocol::{Implementation, Position};
use crate::items::{Function, Item};
use crate::lab::{Diagnostic, Span, Subject};
use crate::workspace::Changes;

pub struct Instrumented<'a> {
    pub switches: Vec<Switch<'a>>,
    /// Every mark is below this number.
    pub marks: usize,
    subject: Subject<'a>,
    sources: Sources,
    reflections: Vec<Reflection>,
}

/// The instrumented files, and where in them each generated part is.
#[derive(Default)]
pub struct Rendered {
    pub changes: Changes,
    places: Vec<(Utf8PathBuf, Range<usize>, Part)>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Part {
    Switch(usize),
    Reflection(usize),
}

impl<'a> Instrumented<'a> {
    pub fn new(subject: Subject<'a>, items: &[(&'a Item, Vec<&Function>)], tier: Tier) -> Self {
        let edition = subject.inventory.edition;
        let has_candidates = items.iter().any(|(_, candidates)| !candidates.is_empty());
        let sources = if has_candidates && tier == Tier::Comparing {
            sources::read(subject)
        } else {
            Sources::new()
        };
        let statics = Statics::find(&sources);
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
                &statics,
            ));
        }
        Self {
            switches,
            marks,
            subject,
            reflections: reflection::generate(&sources),
            sources,
        }
    }

    /// Puts these candidates in the items that hold only one implementation.
    pub fn render(&self, installed: &[Implementation]) -> Rendered {
        let mut files: BTreeMap<&Utf8Path, (Vec<Splice>, Vec<Part>)> = BTreeMap::new();
        let mut add = |file, splice, part| {
            let (splices, parts) = files.entry(file).or_default();
            splices.push(splice);
            parts.push(part);
        };
        for (number, switch) in self.switches.iter().enumerate() {
            let candidate = installed.iter().find(|candidate| candidate.item == number);
            let splice = Splice {
                range: switch.item.function_start..switch.item.range.end,
                text: switch.render(number, candidate.map_or(0, |candidate| candidate.number)),
            };
            add(&*switch.item.file, splice, Part::Switch(number));
        }
        for (number, reflection) in self.reflections.iter().enumerate() {
            let splice = Splice::insert(reflection.offset, &reflection.code);
            add(&*reflection.file, splice, Part::Reflection(number));
        }
        let mut rendered = Rendered::default();
        for (file, (splices, parts)) in files {
            let (text, ranges) = splice::apply(&self.text(file), &splices);
            let located = ranges.into_iter().zip(parts);
            rendered
                .places
                .extend(located.map(|(range, part)| (file.to_owned(), range, part)));
            rendered.changes.insert(file.to_owned(), Some(text));
        }
        rendered
    }

    /// The file, line and column of each debug assertion, as a panic reports them.
    pub fn debug_assertions(&self) -> Vec<Position> {
        let mut changes = self.render(&[]).changes;
        let mut places = Vec::new();
        for file in self.sources.keys() {
            let text = changes
                .remove(file)
                .flatten()
                .unwrap_or_else(|| self.text(file));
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
            Part::Reflection(_) => true,
        };
        let mut blamed = BTreeMap::new();
        for error in errors {
            let mut parts = error.spans.iter().filter_map(|span| rendered.part_at(span));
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
            };
            self.subject
                .workspace
                .events
                .detail("Simplifying", format!("the probe of `{name}`: {error}"));
        }
        !blamed.is_empty()
    }

    fn most_intricate(&self) -> Vec<Part> {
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

    fn text(&self, file: &Utf8Path) -> String {
        match self.subject.inventory.files.get(file) {
            Some(known) => known.reference.text.clone(),
            None => self.sources[file].to_string(),
        }
    }
}

impl Rendered {
    fn part_at(&self, span: &Span) -> Option<Part> {
        let mut places = self.places.iter();
        let found =
            places.find(|(file, range, _)| *file == span.file && range.contains(&span.bytes.start));
        found.map(|(.., part)| *part)
    }
}
