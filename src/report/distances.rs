//! How far apart each two builds of a package are.

use std::iter::once;

use serde::Serialize;

use super::entry::{Entry, State};
use crate::domain::REFERENCE_FEATURE;
use crate::gates::source::Normalised;
use crate::layout::InstalledPackage;
use crate::machine::Listing;
use crate::share::fraction;

/// One entry of the JSON's `distances[]`.
#[derive(Serialize)]
pub struct Pair<'a> {
    pub package: &'a str,
    pub builds: [String; 2],
    /// The share of the items for which the two run different code.
    pub differing_share: f64,
    /// Means over those items, by their lines. The second is over the measured ones.
    pub source_distance: Option<f64>,
    pub machine_distance: Option<f64>,
}

#[derive(Default)]
struct Mean {
    sum: f64,
    lines: usize,
}

pub fn pairs<'a>(installed: &'a InstalledPackage, entries: &[Entry]) -> Vec<Pair<'a>> {
    let variants = installed.plan.variants.iter().map(ToString::to_string);
    let names: Vec<_> = once(REFERENCE_FEATURE.to_owned()).chain(variants).collect();
    let mut pairs: Vec<_> = (0..names.len())
        .flat_map(|one| (one + 1..names.len()).map(move |other| (one, other)))
        .map(|builds| (builds, Mean::default(), Mean::default()))
        .collect();
    for entry in entries {
        let Some(any) = entry
            .replacements()
            .map(|it| it.2)
            .max_by_key(|it| it.listings.is_some())
        else {
            continue;
        };
        let read = |text| Normalised::of(text, installed.inventory.edition);
        let reference = (
            read(entry.item.function.text()),
            any.listings.as_ref().map(|it| &it[0]),
        );
        let own = entry.variants.values().map(|version| {
            let body = version
                .replacement
                .as_ref()
                .filter(|_| version.state == State::Replaced)?;
            Some((
                read(body.function.text()),
                body.listings.as_ref().map(|it| &it[1]),
            ))
        });
        let builds: Vec<Option<(Normalised, Option<&Listing>)>> = once(None).chain(own).collect();
        for ((one, other), source, machine) in &mut pairs {
            let [one, other] = [*one, *other].map(|it| builds[it].as_ref().unwrap_or(&reference));
            if std::ptr::eq(one, other) {
                continue;
            }
            source.add(one.0.distance(&other.0), entry.code_lines);
            if let (Some(one), Some(other)) = (one.1, other.1) {
                machine.add(one.distance(other), entry.code_lines);
            }
        }
    }
    let pair = |((one, other), source, machine): ((usize, usize), Mean, Mean)| Pair {
        package: &installed.package.name,
        builds: [names[one].clone(), names[other].clone()],
        differing_share: fraction(source.lines as f64, installed.inventory.code_lines),
        source_distance: source.value(),
        machine_distance: machine.value(),
    };
    pairs.into_iter().map(pair).collect()
}

/// Two decimals, or a dash for what was not measured.
pub fn figure(distance: Option<f64>) -> String {
    distance.map_or("–".to_owned(), |distance| format!("{distance:.2}"))
}

impl Mean {
    fn add(&mut self, distance: f64, lines: usize) {
        self.sum += distance * lines as f64;
        self.lines += lines;
    }

    fn value(&self) -> Option<f64> {
        (self.lines > 0).then(|| self.sum / self.lines as f64)
    }
}
