//! Which failures of the reference nobody asked for, and where they are in the user's files.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use camino::Utf8Path;
use itertools::Itertools;
use regex::Regex;

use super::build::InstrumentedBuild;
use super::comparison::Comparisons;
use super::instrumented::Origin;
use crate::domain::Finding;
use crate::domain::protocol::{Fault, Position};
use crate::items::{Inventory, Item};
use crate::syntax::{Lines, Panicking};

struct Findings<'a> {
    inventory: &'a Inventory,
    origins: BTreeMap<Position, Origin>,
}

/// Turns the faults of each comparison into findings: one for each line, with the smallest input
/// of the first search that met it.
pub fn locate(build: &InstrumentedBuild, comparisons: &mut Comparisons) {
    let faults = comparisons.values().flat_map(|it| &it.faults);
    let positions = faults.filter_map(|fault| fault.at.as_ref()).collect();
    let findings = Findings {
        inventory: build.subject.inventory,
        origins: build.code.origins(&positions),
    };
    for (candidate, comparison) in comparisons {
        let item = build.code.switches[candidate.item].item;
        let new = findings.of(item, &std::mem::take(&mut comparison.faults));
        let all = comparison.findings.drain(..).chain(new);
        let distinct = all.unique_by(|it| (it.file.clone(), it.line));
        comparison.findings = distinct.sorted().collect();
    }
}

impl<'a> Findings<'a> {
    /// The `faults` are from calls of `item`. The smallest input comes first.
    fn of(&self, item: &'a Item, faults: &BTreeSet<Fault>) -> Vec<Finding> {
        if documents_panics(item) {
            return Vec::new();
        }
        let finding = |fault: &Fault| {
            let (file, line) = self.site(item, fault)?;
            Some(Finding {
                file: file.to_owned(),
                line,
                message: fault.outcome.clone(),
                input: fault.input.clone(),
            })
        };
        let smallest_first = faults
            .iter()
            .sorted_by_key(|it| (it.size, it.input.len(), &it.input));
        smallest_first.filter_map(finding).collect()
    }

    /// A hang, and a panic inside another crate, are put on the item's signature.
    fn site(&self, item: &'a Item, fault: &Fault) -> Option<(&Utf8Path, usize)> {
        let (file, line, code) = match fault.at.as_ref().map(|at| &self.origins[at]) {
            None | Some(Origin::OtherCrate) => return Some((&item.file, item.line)),
            Some(Origin::Generated) => return None,
            Some(Origin::Source { file, line, code }) => (file, *line, code),
        };
        let reference = &self.inventory.files.get(file)?.reference;
        let lines = Lines::of(&reference.text);
        let holds = |it: &&Item| {
            (lines.number(it.range.start)..=lines.number(it.range.end)).contains(&line)
        };
        // What no item holds is the tests' own code.
        let holder = self.inventory.items_in(file).iter().find(holds)?;
        let is_asked_for = documents_panics(holder) || starts_with_deliberate_macro(code);
        (!is_asked_for).then(|| (file.as_path(), reference.line_on_disk(line)))
    }
}

fn documents_panics(item: &Item) -> bool {
    item.docs.contains("# Panic")
}

/// A panic inside any macro is reported at the start of its call.
fn starts_with_deliberate_macro(code: &str) -> bool {
    static CALL: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"^(?:\w*::)*(\w+)!\s*[(\[{]").expect("it is valid"));
    let name = CALL.captures(code).and_then(|it| it.get(1));
    name.is_some_and(|name| !Panicking::is_debug_assertion(name.as_str()))
}
