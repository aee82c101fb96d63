//! The text of the instrumented copy, and making it simpler where it does not compile.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context, Result};
use camino::{Utf8Path, Utf8PathBuf};
use itertools::Itertools;

use super::invariant::{self, Predicate};
use super::only_panics::OnlyPanics;
use super::recording::{Other, Recording};
use super::reflection::{self, Reflection};
use super::runtime::{METERED, RUNTIME, Tier};
use super::switch::{Level, Switch};
use crate::domain::protocol::{Implementation, Position};
use crate::items::index::Kind;
use crate::items::{self, Function, Index, Item, Sources};
use crate::lab::{Diagnostic, Span, Subject};
use crate::syntax::{Lines, Patch, Patched};
use crate::workspace::{Changes, Package, Workspace};

pub struct Instrumented<'a> {
    /// There is one for each item of the inventory, so an item has the same number in any batch.
    pub switches: Vec<Switch<'a>>,
    /// The numbers of the items that were asked for, in that order.
    pub batch: Vec<usize>,
    subject: Subject<'a>,
    sources: Sources,
    reflections: Vec<Reflection>,
    others: Vec<Other>,
    /// Each has the number of its item.
    pub invariants: Vec<(usize, &'a Predicate)>,
}

/// The instrumented files, and where in them each generated part is.
pub type Rendered = Patched<Part>;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Part {
    Switch(usize),
    Reflection(usize),
    Other(usize),
    Invariant(usize),
}

/// Where a place of the instrumented copy comes from.
pub enum Origin {
    Source {
        file: Utf8PathBuf,
        /// It counts from 1 in the reference text.
        line: usize,
        /// The rest of the instrumented line.
        code: String,
    },
    Generated,
    OtherCrate,
}

impl<'a> Instrumented<'a> {
    pub fn new(
        subject: Subject<'a>,
        items: &[(&'a Item, Vec<&Function>)],
        tier: Tier,
    ) -> Result<Self> {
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
        let inventory = subject.inventory;
        let number = |(item, _): &(&Item, _)| {
            inventory
                .position(&item.id)
                .context("an item is not in the inventory")
        };
        let batch: Vec<usize> = items.iter().map(number).try_collect()?;
        let candidates: BTreeMap<_, _> = batch
            .iter()
            .zip(items)
            .map(|(it, item)| (*it, &item.1[..]))
            .collect();
        let recording = Recording::new(subject, &sources, &index);
        let macros = inventory
            .index()
            .all()
            .iter()
            .filter_map(|it| match &it.kind {
                Kind::Macro(rules) => Some((it.name.as_str(), rules.as_str())),
                _ => None,
            });
        let only_panics = OnlyPanics::with_macros(&macros.collect_vec(), inventory.edition);
        let switch = |number| {
            Switch::new(
                number,
                candidates.get(&number).copied(),
                inventory,
                tier,
                &recording,
                &only_panics,
            )
        };
        let switches = (0..inventory.items.len()).map(switch).collect();
        let others = recording.others;
        Ok(Self {
            switches,
            others,
            batch,
            subject,
            reflections: reflection::generate(&sources),
            sources,
            invariants: Vec::new(),
        })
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
        for (number, switch) in self
            .switches
            .iter()
            .enumerate()
            .filter(|(_, it)| it.is_rewritten())
        {
            let candidate = installed.iter().find(|it| it.item == number);
            let text = switch.render(number, candidate.map_or(0, |it| it.number));
            let range = switch.item.function_start..switch.item.range.end;
            patch.add(&switch.item.file, (range, text), Part::Switch(number));
        }
        for (number, it) in self.reflections.iter().enumerate() {
            let edit = (it.offset..it.offset, it.code.clone());
            patch.add(&it.file, edit, Part::Reflection(number));
        }
        for (number, it) in self.others.iter().enumerate() {
            patch.add(
                &it.file,
                (it.range.clone(), it.texts[0].clone()),
                Part::Other(number),
            );
        }
        let invariants = self.invariants.iter().zip(0..);
        for (file, edit, number) in invariant::render(invariants.map(|(it, at)| (at, it.0, it.1))) {
            patch.add(file, edit, Part::Invariant(number));
        }
        patch.apply(|file| self.text(file))
    }

    /// Gives each crate the runtime's debug assertions in place of std's.
    pub fn take_over_assertions(&self, changes: &mut Changes) {
        let roots = related(self.subject).into_iter().flat_map(|it| &it.roots);
        let line = format!("\n#[macro_use] extern crate {RUNTIME} as __assertions;\n");
        self.append(changes, roots.map(|it| it.file.clone()), &line);
    }

    /// Has the steps of each crate counted, those of tests too: generic items are compiled there.
    pub fn add_meters(&self, changes: &mut Changes) {
        let roots = related(self.subject).into_iter();
        let roots = roots.flat_map(|it| items::tested_roots(self.subject.workspace, it));
        self.append(changes, roots, METERED);
    }

    /// The line goes last, so that nothing moves.
    fn append(&self, changes: &mut Changes, files: impl Iterator<Item = Utf8PathBuf>, line: &str) {
        for file in files.unique().filter(|it| self.sources.contains_key(it)) {
            let text = changes.entry(file.clone()).or_default();
            *text.get_or_insert_with(|| self.text(&file).to_owned()) += line;
        }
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

    /// Traces the places that panics report, in a build that holds only references.
    pub fn origins(&self, positions: &BTreeSet<&Position>) -> BTreeMap<Position, Origin> {
        if positions.is_empty() {
            return BTreeMap::new();
        }
        let rendered = self.render(&[]);
        let origin = |at: &Position| {
            let files = self
                .sources
                .keys()
                .chain(self.subject.inventory.files.keys());
            // Cargo names a member's files from the workspace's root.
            match files.into_iter().find(|file| **file == at.file) {
                Some(file) => self
                    .origin(&rendered, file, at)
                    .unwrap_or(Origin::Generated),
                None => Origin::OtherCrate,
            }
        };
        positions
            .iter()
            .map(|&at| (at.clone(), origin(at)))
            .collect()
    }

    fn origin(&self, rendered: &Rendered, file: &Utf8Path, at: &Position) -> Option<Origin> {
        let source = self.text(file);
        let text = rendered
            .changes
            .get(file)
            .and_then(Option::as_deref)
            .unwrap_or(source);
        let line = text.lines().nth(at.line.checked_sub(1)? as usize)?;
        let (column, _) = line
            .char_indices()
            .nth(at.column.checked_sub(1)? as usize)?;
        let offset = line.as_ptr() as usize - text.as_ptr() as usize + column;
        // From an offset that both texts share on, they have the same lines.
        let (shared, in_source) = match rendered.region_at(file, offset) {
            None => (offset, rendered.unmoved(file, offset)),
            Some(region) => {
                let Part::Switch(number) = region.label else {
                    return None;
                };
                let switch = &self.switches[number];
                let body = switch.body(0);
                let start = region.bytes.start + text[region.bytes.clone()].find(&body)?;
                (start..start + body.len())
                    .contains(&offset)
                    .then_some(())?;
                (
                    start,
                    switch.item.range.end - switch.item.function.body().len(),
                )
            }
        };
        Some(Origin::Source {
            file: file.to_owned(),
            line: Lines::of(source).number(in_source) + text[shared..offset].matches('\n').count(),
            code: line[column..].to_owned(),
        })
    }

    /// Simplifies what the errors point at, or the most intricate parts when they point elsewhere.
    /// Returns false when nothing is left to try.
    pub fn step_down(&mut self, rendered: &Rendered, errors: &[&Diagnostic]) -> bool {
        let is_active = |part: &Part| match *part {
            Part::Switch(number) => self.switches[number].is_rewritten(),
            Part::Reflection(_) | Part::Other(_) | Part::Invariant(_) => true,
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
                Part::Other(number) if self.others[number].texts.len() > 1 => {
                    self.others[number].texts.remove(0);
                    self.others[number].name.clone()
                }
                Part::Other(number) => self.others.remove(number).name,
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
        if !self.others.is_empty() {
            return (0..self.others.len()).map(Part::Other).collect();
        }
        let levels = self.switches.iter().map(|switch| switch.level);
        let highest = levels.max().filter(|level| *level > Level::Rebuilt);
        let at_highest = |number: &usize| match highest {
            Some(level) => self.switches[*number].level == level,
            None => {
                self.switches[*number].level == Level::Untouched
                    && self.switches[*number].is_rewritten()
                    || self.switches[*number].has_marks
            }
        };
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
    related_to(subject.workspace, subject.package)
}

pub fn related_to<'a>(workspace: &'a Workspace, package: &'a Package) -> Vec<&'a Package> {
    let with_dependents = |package: &'a Package| {
        let all = workspace.dependents(package).into_iter().chain([package]);
        all.map(|it| &it.name).collect::<BTreeSet<_>>()
    };
    let users = with_dependents(package);
    let members = workspace.members.iter();
    members
        .filter(|it| !with_dependents(it).is_disjoint(&users))
        .collect()
}
