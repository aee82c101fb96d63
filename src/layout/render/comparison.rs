//! The additions that a plan needs in one source file, set against those that it has.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use camino::Utf8Path;

use super::outline::SpotFinder;
use super::spelling::Spellings;
use super::wanted::{Wanted, for_allows, for_bodies, for_guards, for_modules};
use crate::layout::disk::Inserted;
use crate::layout::format::site::Site;
use crate::layout::{InstalledPackage, Plan};
use crate::syntax::text;

pub struct Comparison<'t> {
    pub reference: &'t str,
    pub kept: Vec<&'t Inserted>,
    pub stray: Vec<&'t Inserted>,
    pub missing: Vec<Wanted>,
}

impl<'t> Comparison<'t> {
    /// `sites` are those of the plan that lie in `file`.
    pub fn of(
        installed: &'t InstalledPackage,
        plan: &Plan,
        file: &Utf8Path,
        sites: &[Site],
    ) -> Result<Self> {
        let reference = installed.source(file);
        let mut comparison = Self {
            reference,
            kept: Vec::new(),
            stray: Vec::new(),
            missing: Vec::new(),
        };
        let found = installed.disk.additions(file);
        let is_guarded = plan.variants.len() > 1 && holds_guard(installed, file);
        let mut allows = plan.allows.iter().filter(|allow| allow.file == file);
        if found.is_empty() && sites.is_empty() && !is_guarded && allows.next().is_none() {
            return Ok(comparison);
        }
        let outline = installed.outline(file)?;
        let mut wanted = for_bodies(&outline, sites)?;
        let edition = installed.inventory.edition;
        wanted.extend(for_modules(&outline, plan, file, sites, edition));
        wanted.extend(for_allows(&outline, plan, file));
        if is_guarded {
            wanted.extend(for_guards(&outline, plan));
        }

        let mut unmet: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for (index, wanted) in wanted.iter().enumerate() {
            let key = (Some(wanted.spot.holder), text::canonical(&wanted.code));
            unmet.entry(key).or_default().push(index);
        }
        for (index, addition) in found.iter().enumerate() {
            let key = (holder(&outline, found, index), addition.key.clone());
            let is_met = |index: &mut usize| wanted[*index].earliest <= addition.offset;
            match unmet.get_mut(&key).and_then(|it| it.pop_if(is_met)) {
                Some(_) => comparison.kept.push(addition),
                None => comparison.stray.push(addition),
            }
        }
        let unmet: BTreeSet<_> = unmet.into_values().flatten().collect();
        let wanted = wanted.into_iter().enumerate();
        let missing = wanted.filter(|(index, _)| unmet.contains(index));
        comparison.missing = missing.map(|(_, wanted)| wanted).collect();
        Ok(comparison)
    }

    /// The file with the additions that it should have.
    pub fn text(&self, spellings: &Spellings) -> String {
        let newline = text::newline(self.reference);
        let kept = self.kept.iter();
        let kept = kept.map(|it| (it.offset, it.kind, it.variant, it.text.clone()));
        let new = self.missing.iter().map(|wanted| {
            let offset = wanted.spot.offset;
            let text = match &wanted.spot.indentation {
                Some(indentation) => {
                    let above = self.reference[text::bom_length(self.reference)..offset].trim_end();
                    let is_first = above.is_empty() || above.ends_with('{');
                    let is_apart = wanted.kind.stands_apart() && !is_first;
                    let blank = if is_apart { "\n" } else { "" };
                    let code = text::reindent(spellings.get(wanted), "", indentation);
                    text::with_newline(&format!("{blank}{indentation}{code}\n"), newline)
                }
                None if wanted.kind.is_attribute() => format!("{} ", text::one_line(&wanted.code)),
                None => format!(" {}", text::one_line(&wanted.code)),
            };
            (offset, wanted.kind, wanted.variant, text)
        });
        let mut all: Vec<_> = kept.chain(new).collect();
        if !self.missing.is_empty() {
            // Attributes come last, next to what they are for.
            all.sort_by_key(|(offset, kind, variant, text)| {
                let is_outer = kind.is_attribute() && !text.contains("#!");
                (*offset, is_outer, *kind, *variant)
            });
        }
        let edits = all.into_iter().map(|(at, _, _, text)| (at..at, text));
        text::splice(self.reference, edits.collect())
    }
}

/// What the addition at `index` applies to: the subject of an outer attribute, or else its list.
pub fn holder(outline: &SpotFinder, all: &[Inserted], index: usize) -> Option<usize> {
    let addition = &all[index];
    if !addition.is_outer_attribute() {
        return outline.list_end(addition.offset);
    }
    let subject = outline.subject(addition.offset)?;
    // With one of our items in between, the attribute is on that item.
    let mut between = all[index..].iter().take_while(|it| it.offset <= subject);
    between.all(|it| it.kind.is_attribute()).then_some(subject)
}

/// Binaries cannot be built without the library, so one guard there does for all, if it is
/// ours to edit.
fn holds_guard(installed: &InstalledPackage, file: &Utf8Path) -> bool {
    let roots = || installed.package.roots.iter();
    let has_library = roots().any(|root| !root.is_binary && installed.owns(&root.file));
    installed.owns(file) && roots().any(|root| root.file == file && root.is_binary != has_library)
}
