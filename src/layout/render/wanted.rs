//! The additions that a plan needs in one source file, and where each is to go.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context, Result};
use camino::Utf8Path;
use ra_ap_syntax::SyntaxKind;

use super::outline::{Outline, Spot};
use crate::domain::{ItemId, Variant};
use crate::layout::format::addition::{self, Kind};
use crate::layout::format::site::{Form, Site};
use crate::layout::format::{attribute, mirror};
use crate::layout::{Plan, Target};
use crate::syntax;
use crate::workspace::Edition;

#[derive(Debug)]
pub struct Wanted {
    pub kind: Kind,
    pub variant: Variant,
    pub item: Option<ItemId>,
    pub code: String,
    pub spot: Spot,
    /// One that stands before this offset will not do.
    pub earliest: usize,
}

pub fn for_bodies(outline: &Outline, sites: &[Site]) -> Result<Vec<Wanted>> {
    let mut wanted = Vec::new();
    for site in sites {
        let node = outline
            .function(site.item.function_start)
            .context("an item is not in its file")?;
        let switch = (
            Kind::Switch,
            addition::switch(site.variant),
            outline.attribute_spot(syntax::start_after_attributes(&node)),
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

pub fn for_modules(
    outline: &Outline,
    plan: &Plan,
    file: &Utf8Path,
    sites: &[Site],
    edition: Edition,
) -> Vec<Wanted> {
    let homes: BTreeMap<_, _> = sites.iter().map(|site| (&site.home, site)).collect();
    let declarations = homes.into_iter().filter_map(|(home, site)| {
        let (variant, list) = (site.variant, outline.scope(site.item));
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

pub fn for_allows(outline: &Outline, plan: &Plan, file: &Utf8Path) -> Vec<Wanted> {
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

pub fn for_guards(outline: &Outline, plan: &Plan) -> Vec<Wanted> {
    let guards = plan.variants.iter().filter_map(|variant| {
        let code = addition::guard(*variant, plan.variants.iter().copied())?;
        let spot = outline.beside(&Outline::last_item(outline.root())?, Kind::Guard);
        Some(Wanted::new(Kind::Guard, *variant, code, spot))
    });
    guards.collect()
}

/// In a build that leaves out an `impl`, nothing calls the macros of its methods.
pub fn standing_lints(sites: &[Site], home: &Utf8Path) -> &'static [&'static str] {
    let macros = sites
        .iter()
        .filter(|site| site.home == home && site.form == Form::Macro);
    let mut attributes = macros
        .filter_map(|site| site.item.owner.block())
        .flat_map(|block| &block.attributes);
    match attributes.any(|attribute| attribute::is_condition(attribute)) {
        true => &["unused_imports", "unused_macros"],
        false => &[],
    }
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
