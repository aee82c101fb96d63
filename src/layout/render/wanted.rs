//! The additions that a plan needs in one source file, and where each is to go.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context, Result};
use camino::Utf8Path;
use ra_ap_syntax::SyntaxKind;

use super::outline::{Spot, SpotFinder};
use crate::domain::{ItemId, Variant};
use crate::items::addition::{self, AttrStyle, Kind};
use crate::layout::format::site::{Form, Site};
use crate::layout::format::{attribute, mirror};
use crate::layout::{AllowTarget, Plan};
use crate::syntax;
use crate::workspace::Edition;

#[derive(Debug)]
pub struct Wanted {
    pub kind: Kind,
    pub variant: Variant,
    pub item: Option<ItemId>,
    pub code: String,
    pub spot: Spot,
    /// An addition that stands before this offset will not do.
    pub earliest: usize,
}

pub fn for_bodies(outline: &SpotFinder, sites: &[Site]) -> Result<Vec<Wanted>> {
    let mut wanted = Vec::new();
    for site in sites {
        let node = outline.function(site.item.function_start);
        let node = node.context("an item is not in its file")?;
        let mut add = |kind, code, spot| {
            wanted.push(Wanted {
                item: Some(site.item.id.clone()),
                ..Wanted::new(kind, site.variant, code, spot)
            })
        };
        let spot = outline.attribute_spot(syntax::start_after_attributes(&node));
        add(Kind::Switch, addition::switch(site.variant), spot);
        if let Some((kind, code)) = site.link() {
            add(kind, code, outline.beside(&node, kind));
        }
    }
    Ok(wanted)
}

pub fn for_modules(
    outline: &SpotFinder,
    plan: &Plan,
    file: &Utf8Path,
    sites: &[Site],
    edition: Edition,
) -> Vec<Wanted> {
    let homes: BTreeMap<_, _> = sites.iter().map(|site| (&site.home, site)).collect();
    let declarations = homes.into_iter().filter_map(|(home, site)| {
        let (variant, list) = (site.variant, outline.scope(site.item));
        let mut lines = vec![addition::gate(variant), "#[doc(hidden)]".to_owned()];
        let module = AllowTarget::VariantModule(home.clone());
        let allows = plan.allows.iter().filter(|it| it.target == module);
        let mut lints: BTreeSet<_> = allows.map(|allow| allow.lint.as_str()).collect();
        lints.extend(standing_lints(sites, home));
        lines.extend(lints.into_iter().map(|lint| format!("#[allow({lint})]")));
        // The 2015 edition cannot import a macro, so its module goes before every trait's methods.
        let has_macros = (sites.iter()).any(|it| it.home == *home && it.form == Form::Macro);
        let first_user = list.children().find(|node| {
            let has_for =
                || (node.children_with_tokens()).any(|it| it.kind() == SyntaxKind::FOR_KW);
            node.kind() == SyntaxKind::TRAIT || node.kind() == SyntaxKind::IMPL && has_for()
        });
        let (spot, earliest) =
            match first_user.filter(|_| has_macros && edition == Edition::Edition2015) {
                Some(first) => {
                    lines.push("#[macro_use]".to_owned());
                    (outline.ahead_of(&first, Kind::Module), 0)
                }
                // `site` is the last in its module, and must see the macros that its reference sees.
                None => (
                    outline.beside(&SpotFinder::last_item(&list)?, Kind::Module),
                    SpotFinder::macros_end(&list, site.item.range.start),
                ),
            };
        let path = mirror::way(mirror::parent(file), mirror::parent(home)) + home.file_name()?;
        lines.push(if site.item.inline_modules.is_empty() {
            format!("#[path = {path:?}]\nmod {variant};")
        } else {
            format!("mod {variant} {{\n    include!({path:?});\n}}")
        });
        Some(Wanted {
            earliest,
            ..Wanted::new(Kind::Module, variant, lines.join("\n"), spot)
        })
    });
    declarations.collect()
}

pub fn for_allows(outline: &SpotFinder, plan: &Plan, file: &Utf8Path) -> Vec<Wanted> {
    let allows = plan.allows.iter().filter(|it| it.file == file);
    let allows = allows.filter(|it| plan.variants.contains(&it.variant));
    let lines = allows.filter_map(|allow| {
        let (spot, style) = match allow.target {
            AllowTarget::Node(subject) => (outline.attribute_spot(subject), AttrStyle::Outer),
            AllowTarget::List(end) => (outline.inner_attribute_spot(end)?, AttrStyle::Inner),
            AllowTarget::VariantModule(_) => return None,
        };
        let code = addition::allow(allow.variant, &allow.lint, style);
        Some(Wanted::new(Kind::Allow, allow.variant, code, spot))
    });
    lines.collect()
}

pub fn for_guards(outline: &SpotFinder, plan: &Plan) -> Vec<Wanted> {
    let guards = plan.variants.iter().filter_map(|variant| {
        let code = addition::guard(*variant, plan.variants.iter().copied())?;
        let spot = outline.beside(&SpotFinder::last_item(outline.root())?, Kind::Guard);
        Some(Wanted::new(Kind::Guard, *variant, code, spot))
    });
    guards.collect()
}

/// In a build that leaves out an `impl`, nothing calls the macros of its methods.
pub fn standing_lints(sites: &[Site], home: &Utf8Path) -> &'static [&'static str] {
    let here = sites.iter().filter(|site| site.home == home);
    let macros = here.filter(|site| site.form == Form::Macro);
    let blocks = macros.filter_map(|site| site.item.owner.block());
    let mut attributes = blocks.flat_map(|block| &block.attributes);
    if attributes.any(|attribute| attribute::is_condition(attribute)) {
        &["unused_imports", "unused_macros"]
    } else {
        &[]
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
