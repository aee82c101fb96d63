//! The additions that a plan needs in one source file, set against those that it has.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context, Result};
use camino::Utf8Path;
use ra_ap_syntax::{SyntaxKind, SyntaxNode};

use super::addition::{self, Kind};
use super::disk::Inserted;
use super::frame::{Form, Site};
use super::outline::{self, Outline, Spot};
use super::{Allow, Plan, Target, Tree, mirror, text};
use crate::items::ItemId;
use crate::variant::Variant;
use crate::workspace::Edition;

/// One addition that a plan needs.
#[derive(Debug)]
pub struct Wanted {
    pub kind: Kind,
    pub variant: Variant,
    pub item: Option<ItemId>,
    pub code: String,
    pub spot: Spot,
    /// One that stands before this offset will not do.
    earliest: usize,
}

pub struct SourceFile<'t> {
    pub reference: &'t str,
    pub kept: Vec<&'t Inserted>,
    pub stray: Vec<&'t Inserted>,
    pub missing: Vec<Wanted>,
}

impl<'t> SourceFile<'t> {
    /// `sites` are those of the plan that lie in `file`.
    pub fn compare(tree: &'t Tree, plan: &Plan, file: &Utf8Path, sites: &[Site]) -> Result<Self> {
        let reference = &tree.inventory.files[file].reference.text;
        let mut source = Self {
            reference,
            kept: Vec::new(),
            stray: Vec::new(),
            missing: Vec::new(),
        };
        let found = tree.disk.additions(file);
        let is_guarded = plan.variants.len() > 1 && holds_guard(tree, file);
        let mut allows = plan.allows.iter().filter(|allow| allow.file == file);
        if found.is_empty() && sites.is_empty() && !is_guarded && allows.next().is_none() {
            return Ok(source);
        }
        let outline = Outline::parse(reference, tree.inventory.edition)?;
        let mut wanted = for_bodies(&outline, sites)?;
        wanted.extend(modules(&outline, plan, file, sites, tree.inventory.edition));
        wanted.extend(for_allows(&outline, plan, file));
        if let Some(last) = Outline::last_item(outline.root()).filter(|_| is_guarded) {
            wanted.extend(plan.variants.iter().filter_map(|variant| {
                let code = addition::guard(*variant, plan.variants.iter().copied())?;
                Some(Wanted::new(
                    Kind::Guard,
                    *variant,
                    code,
                    outline.beside(&last, Kind::Guard),
                ))
            }));
        }

        let mut unmet: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for (index, wanted) in wanted.iter().enumerate() {
            let key = (Some(wanted.spot.holder), text::canonical(&wanted.code));
            unmet.entry(key).or_default().push(index);
        }
        for (index, addition) in found.iter().enumerate() {
            let key = (holder(&outline, found, index), addition.key.clone());
            let is_met = |index: &mut usize| wanted[*index].earliest <= addition.offset;
            match unmet
                .get_mut(&key)
                .and_then(|indices| indices.pop_if(is_met))
            {
                Some(_) => source.kept.push(addition),
                None => source.stray.push(addition),
            }
        }
        let unmet: BTreeSet<_> = unmet.into_values().flatten().collect();
        let missing = wanted
            .into_iter()
            .enumerate()
            .filter(|(index, _)| unmet.contains(index));
        source.missing = missing.map(|(_, wanted)| wanted).collect();
        Ok(source)
    }

    /// `spell` formats an addition for a depth, and returns it without indentation.
    pub fn text(&self, spell: impl Fn(&Wanted) -> String) -> String {
        let newline = text::newline(self.reference);
        let kept = self
            .kept
            .iter()
            .map(|it| (it.offset, it.kind, it.variant, it.text.clone()));
        let new = self.missing.iter().map(|wanted| {
            let Spot {
                offset,
                indentation,
                ..
            } = &wanted.spot;
            let text = match indentation {
                Some(indentation) => {
                    let above =
                        self.reference[text::bom_length(self.reference)..*offset].trim_end();
                    let is_first = above.is_empty() || above.ends_with('{');
                    let blank = if wanted.kind.stands_apart() && !is_first {
                        "\n"
                    } else {
                        ""
                    };
                    let code = text::reindent(&spell(wanted), "", indentation);
                    text::with_newline(&format!("{blank}{indentation}{code}\n"), newline)
                }
                None if wanted.kind.is_attribute() => format!("{} ", text::one_line(&wanted.code)),
                None => format!(" {}", text::one_line(&wanted.code)),
            };
            (*offset, wanted.kind, wanted.variant, text)
        });
        let mut all: Vec<_> = kept.chain(new).collect();
        if !self.missing.is_empty() {
            // Attributes come last, next to what they are for.
            all.sort_by_key(|(offset, kind, variant, text)| {
                (
                    *offset,
                    kind.is_attribute() && !text.contains("#!"),
                    *kind,
                    *variant,
                )
            });
        }
        let edits = all
            .into_iter()
            .map(|(offset, _, _, text)| (offset..offset, text));
        text::splice(self.reference, edits.collect())
    }
}

/// The `allow`s among the additions to `file`.
pub fn allows(tree: &Tree, file: &Utf8Path, sites: &[Site]) -> Result<Vec<Allow>> {
    let found = tree.disk.additions(file);
    let has_lints =
        |it: &Inserted| matches!(it.kind, Kind::Allow | Kind::Module) && it.key.contains("allow (");
    if !found.iter().any(has_lints) {
        return Ok(Vec::new());
    }
    let outline = Outline::parse(
        &tree.inventory.files[file].reference.text,
        tree.inventory.edition,
    )?;
    let mut allows = Vec::new();
    for (index, addition) in found.iter().enumerate().filter(|(_, it)| has_lints(it)) {
        let target = holder(&outline, found, index).and_then(|holder| match addition.kind {
            Kind::Module => {
                let here = |site: &&Site| {
                    let end = site.item.inline_modules.last().map(|module| module.end + 1);
                    site.variant == addition.variant && end.unwrap_or(outline.text.len()) == holder
                };
                Some(Target::VariantModule(sites.iter().find(here)?.home.clone()))
            }
            _ if is_outer_attribute(addition) => Some(Target::Node(holder)),
            _ => Some(Target::List(holder)),
        });
        let standing = match &target {
            Some(Target::VariantModule(home)) => standing_lints(sites, home),
            _ => &[],
        };
        let lints = addition::allowed_lints(&addition.text).into_iter();
        for lint in lints.filter(|lint| !standing.contains(&lint.as_str())) {
            allows.extend(target.clone().map(|target| Allow {
                variant: addition.variant,
                file: file.to_owned(),
                target,
                lint,
            }));
        }
    }
    Ok(allows)
}

/// Formats additions with one call of rustfmt, each in as many modules as it will be deep.
pub fn format<'w>(
    tree: &Tree,
    wanted: impl Iterator<Item = &'w Wanted>,
) -> BTreeMap<(usize, String), String> {
    let wanted = wanted.filter(|wanted| wanted.spot.indentation.is_some());
    let distinct: BTreeSet<_> = wanted.map(|it| (it.spot.depth, it.code.clone())).collect();
    let nested = distinct.iter().map(|(depth, code)| {
        // Inner attributes sort first, and must stay at the top.
        let subject = if code.starts_with("#!") {
            ""
        } else {
            "struct S;\n"
        };
        format!(
            "{}{code}\n{subject}{}",
            "mod m {\n".repeat(*depth),
            "}\n".repeat(*depth)
        )
    });
    let sample: String = nested.collect();
    let formatted = (!sample.is_empty())
        .then(|| tree.rustfmt.format(&sample))
        .flatten()
        .unwrap_or_default();
    let spelled = distinct
        .into_iter()
        .zip(addition::find(&formatted))
        .filter_map(|((depth, code), found)| {
            let indentation = text::indentation(&formatted, found.range.start);
            let spelling = text::reindent(&formatted[found.range], indentation, "");
            (text::canonical(&spelling) == text::canonical(&code))
                .then_some(((depth, code), spelling))
        });
    spelled.collect()
}

impl Wanted {
    fn new(kind: Kind, variant: Variant, code: String, spot: Spot) -> Self {
        Self {
            kind,
            variant,
            item: None,
            code,
            earliest: 0,
            spot,
        }
    }
}

/// Binaries cannot be built without the library, so one guard there does for all.
fn holds_guard(tree: &Tree, file: &Utf8Path) -> bool {
    let roots = &tree.package.roots;
    let has_library = roots.iter().any(|root| !root.is_binary);
    tree.may_edit(file)
        && roots
            .iter()
            .any(|root| root.file == file && root.is_binary != has_library)
}

fn is_outer_attribute(addition: &Inserted) -> bool {
    addition.kind.is_attribute() && !addition.key.starts_with("# !")
}

fn holder(outline: &Outline, all: &[Inserted], index: usize) -> Option<usize> {
    let addition = &all[index];
    if !is_outer_attribute(addition) {
        return outline.holder(addition.offset, false);
    }
    let subject = outline.holder(addition.offset, true)?;
    // With one of our items in between, the attribute is on that item.
    let mut between = all[index..]
        .iter()
        .take_while(|later| later.offset <= subject);
    between
        .all(|later| later.kind.is_attribute())
        .then_some(subject)
}

fn for_bodies(outline: &Outline, sites: &[Site]) -> Result<Vec<Wanted>> {
    let mut wanted = Vec::new();
    for site in sites {
        let node = outline
            .function(site.item.function_start)
            .context("an item is not in its file")?;
        let switch = (
            Kind::Switch,
            addition::switch(site.variant),
            outline.attribute_spot(outline::subject(&node)),
        );
        let link = site
            .link()
            .map(|(kind, code)| (kind, code, outline.beside(&node, kind)));
        wanted.extend(
            [switch]
                .into_iter()
                .chain(link)
                .map(|(kind, code, spot)| Wanted {
                    item: Some(site.item.id.clone()),
                    ..Wanted::new(kind, site.variant, code, spot)
                }),
        );
    }
    Ok(wanted)
}

/// The file, or the braces of the inline module, that holds the item.
pub fn scope(outline: &Outline, site: &Site) -> SyntaxNode {
    let start = site.item.function_start;
    let mut lists = outline.nodes_around(start..start + 1);
    lists
        .find(|node| node.kind() == SyntaxKind::ITEM_LIST)
        .unwrap_or(outline.root().clone())
}

fn modules(
    outline: &Outline,
    plan: &Plan,
    file: &Utf8Path,
    sites: &[Site],
    edition: Edition,
) -> Vec<Wanted> {
    let homes: BTreeMap<_, _> = sites.iter().map(|site| (&site.home, site)).collect();
    let declarations = homes.into_iter().filter_map(|(home, site)| {
        let (variant, list) = (site.variant, scope(outline, site));
        let mut lines = vec![addition::gate(variant), "#[doc(hidden)]".to_owned()];
        let allows = plan
            .allows
            .iter()
            .filter(|it| it.target == Target::VariantModule(home.clone()));
        let mut lints: BTreeSet<_> = allows.map(|allow| allow.lint.as_str()).collect();
        lints.extend(standing_lints(sites, home));
        lines.extend(lints.into_iter().map(|lint| format!("#[allow({lint})]")));
        // The 2015 edition cannot import a macro, so its module goes before every trait's methods.
        let has_macros = sites
            .iter()
            .any(|other| other.home == *home && other.form == Form::Macro);
        let first_user = list.children().find(|node| {
            node.kind() == SyntaxKind::TRAIT
                || node.kind() == SyntaxKind::IMPL
                    && node
                        .children_with_tokens()
                        .any(|it| it.kind() == SyntaxKind::FOR_KW)
        });
        let (spot, earliest) =
            match first_user.filter(|_| has_macros && edition == Edition::Edition2015) {
                Some(first) => {
                    lines.push("#[macro_use]".to_owned());
                    (outline.ahead_of(&first, Kind::Module), 0)
                }
                // `site` is the last in its module, and must see the macros that its reference sees.
                None => (
                    outline.beside(&Outline::last_item(&list)?, Kind::Module),
                    Outline::macros_end(&list, site.item.range.start),
                ),
            };
        let path = mirror::way(mirror::parent(file), mirror::parent(home)) + home.file_name()?;
        lines.push(match site.item.inline_modules.is_empty() {
            true => format!("#[path = {path:?}]\nmod {variant};"),
            false => format!("mod {variant} {{\n    include!({path:?});\n}}"),
        });
        Some(Wanted {
            earliest,
            ..Wanted::new(Kind::Module, variant, lines.join("\n"), spot)
        })
    });
    declarations.collect()
}

/// In a build that leaves out an `impl`, nothing calls the macros of its methods.
fn standing_lints(sites: &[Site], home: &Utf8Path) -> &'static [&'static str] {
    let macros = sites
        .iter()
        .filter(|site| site.home == home && site.form == Form::Macro);
    let mut attributes = macros
        .filter_map(|site| site.item.owner.block())
        .flat_map(|block| &block.attributes);
    match attributes.any(|attribute| super::frame::is_condition(attribute)) {
        true => &["unused_imports", "unused_macros"],
        false => &[],
    }
}

fn for_allows(outline: &Outline, plan: &Plan, file: &Utf8Path) -> Vec<Wanted> {
    let allows = plan
        .allows
        .iter()
        .filter(|it| it.file == file && plan.variants.contains(&it.variant));
    let lines = allows.filter_map(|allow| {
        let (spot, inner) = match allow.target {
            Target::Node(subject) => (outline.attribute_spot(subject), false),
            Target::List(end) => (outline.inner_attribute_spot(end)?, true),
            Target::VariantModule(_) => return None,
        };
        let code = addition::allow(allow.variant, &allow.lint, inner);
        Some(Wanted::new(Kind::Allow, allow.variant, code, spot))
    });
    lines.collect()
}
