//! Traces a compiler message about rendered files back to the plan.

use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::ops::Range;

use camino::{Utf8Path, Utf8PathBuf};
use ra_ap_syntax::SyntaxKind::*;
use ra_ap_syntax::{AstNode, SyntaxNode};

use super::outline::{self, SpotFinder};
use crate::domain::{Slot, Variant};
use crate::items::addition;
use crate::lab::{Diagnostic, Span};
use crate::layout::format::site::Site;
use crate::layout::format::variant_file::{FiledFn, VariantFile};
use crate::layout::{Allow, AllowTarget, InstalledPackage, Rendered};
use crate::syntax::{self, Edits, SourceMap, bytes, text};
use crate::workspace::{Edition, paths};

/// The lints inside a macro's definition that are not about one of its calls.
const DEFINITION_LINTS: [&str; 3] = ["dead_code", "unused_imports", "unused_macro_rules"];

/// Drawn by where a body stands, whatever it says.
const PLACEMENT_LINTS: [&str; 7] = [
    "clippy::missing_docs_in_private_items",
    "clippy::multiple_inherent_impl",
    "clippy::pub_with_shorthand",
    "clippy::redundant_pub_crate",
    "missing_docs",
    "unnameable_types",
    "unreachable_pub",
];

/// What a compiler message about rendered files is about.
#[derive(Debug, PartialEq)]
pub enum Blame {
    /// A fault inside this body.
    Body(Slot),
    /// Nothing calls this body in its variant.
    Uncalled(Slot),
    /// Something of the reference that the variant leaves unused.
    Leftover(Allow),
    Elsewhere,
}

/// Where each body is in the rendered files.
pub struct Landmarks {
    edition: Edition,
    /// Each is read at the first message about it, and once for all of them.
    sources: BTreeMap<Utf8PathBuf, OnceCell<Stripped>>,
    bodies: Vec<Landmark>,
}

/// A rendered source without our lines.
struct Stripped {
    additions: Vec<Range<usize>>,
    reference: String,
    map: SourceMap<()>,
    root: Option<SyntaxNode>,
}

impl Stripped {
    fn of(staged: &str, edition: Edition) -> Self {
        let additions = addition::find(staged);
        let cuts = (additions.iter()).map(|it| ((it.extent.clone(), String::new()), ()));
        let (reference, map) = Edits::from_iter(cuts).apply(staged);
        Self {
            additions: additions.into_iter().map(|it| it.range).collect(),
            root: syntax::parse(&reference, edition)
                .ok()
                .map(|it| it.syntax().clone()),
            reference,
            map,
        }
    }
}

struct Landmark {
    slot: Slot,
    source: Utf8PathBuf,
    /// The reference function, in the source without our lines.
    reference: Range<usize>,
    /// What the line that brings it in calls it.
    name: String,
    home: Utf8PathBuf,
    function: Range<usize>,
    /// With its attributes or its macro.
    code: Range<usize>,
    block_header: Range<usize>,
}

impl Landmarks {
    pub fn new(installed: &InstalledPackage) -> Self {
        Self {
            edition: installed.inventory.edition,
            sources: installed
                .inventory
                .files
                .keys()
                .filter(|file| installed.owns(file))
                .map(|file| (file.clone(), OnceCell::new()))
                .collect(),
            bodies: Vec::new(),
        }
    }

    pub fn add(&mut self, site: &Site, file: &VariantFile, entry: &FiledFn) {
        self.bodies.push(Landmark {
            slot: site.slot(),
            source: site.item.file.clone(),
            reference: site.item.range.clone(),
            name: site.name.clone(),
            home: site.home.clone(),
            function: entry.function_range.clone(),
            code: entry.chunk.code.clone(),
            block_header: entry
                .block
                .map_or(0..0, |index| file.blocks[index].opening.code.clone()),
        });
    }
}

impl Rendered {
    /// One for each thing that the message names, in a build of `variant`.
    pub fn blame(&self, variant: Variant, diagnostic: &Diagnostic) -> Vec<Blame> {
        let is_error_code = |code: &&str| code.starts_with('E') && code[1..].parse::<u32>().is_ok();
        let lint = diagnostic
            .code
            .as_deref()
            .filter(|code| !is_error_code(code));
        let (primary, others): (Vec<_>, Vec<_>) =
            diagnostic.spans.iter().partition(|it| it.is_primary);
        let mut blames = Vec::new();
        // A fault in a macro's expansion has its primary span in the macro's definition.
        for (spans, is_primary) in [(primary, true), (others, false)] {
            for blame in spans
                .iter()
                .flat_map(|span| self.blame_span(variant, span, lint))
            {
                if (is_primary || matches!(blame, Blame::Body(_))) && !blames.contains(&blame) {
                    blames.push(blame);
                }
            }
            if !blames.is_empty() {
                return blames;
            }
        }
        vec![Blame::Elsewhere]
    }

    fn blame_span(&self, variant: Variant, span: &Span, lint: Option<&str>) -> Vec<Blame> {
        let file = paths::normalize(&span.file);
        let bodies = self
            .landmarks
            .bodies
            .iter()
            .filter(|body| body.slot.variant == variant);
        let (here, elsewhere): (Vec<_>, Vec<_>) = bodies.partition(|body| body.home == file);
        let overlaps =
            |range: &Range<usize>| range.start < span.bytes.end && span.bytes.start < range.end;
        let Some(first) = here.first() else {
            return Vec::from_iter(self.blame_source(variant, &file, span, lint, &elsewhere));
        };
        let inside = here.iter().find(|body| overlaps(&body.function));
        match (lint, inside) {
            (Some("dead_code"), Some(body)) => vec![Blame::Uncalled(body.slot.clone())],
            (Some(lint), _) if inside.is_none() || PLACEMENT_LINTS.contains(&lint) => {
                vec![Blame::Leftover(Allow {
                    variant,
                    file: first.source.clone(),
                    target: AllowTarget::VariantModule(file),
                    lint: lint.to_owned(),
                })]
            }
            _ => {
                let hit = here
                    .iter()
                    .filter(|body| overlaps(&body.code) || overlaps(&body.block_header));
                hit.map(|body| Blame::Body(body.slot.clone())).collect()
            }
        }
    }

    fn blame_source(
        &self,
        variant: Variant,
        file: &Utf8Path,
        span: &Span,
        lint: Option<&str>,
        bodies: &[&Landmark],
    ) -> Option<Blame> {
        let (file, stripped) = self.landmarks.sources.get_key_value(file)?;
        let staged = self.files.get(file)?.as_ref()?;
        let Stripped {
            additions,
            reference,
            map,
            root,
        } = stripped.get_or_init(|| Stripped::of(staged, self.landmarks.edition));
        let start = map.moved(span.bytes.start);
        if let Some(ours) = additions.iter().find(|it| it.contains(&span.bytes.start)) {
            let words = text::tokens(&staged[ours.clone()]);
            let named = bodies
                .iter()
                .filter(|body| body.source == *file && words.iter().any(|it| it.text == body.name));
            let body = named.min_by_key(|body| {
                body.reference
                    .end
                    .abs_diff(start)
                    .min(body.reference.start.abs_diff(start))
            });
            return body
                .filter(|_| lint.is_none())
                .map(|body| Blame::Body(body.slot.clone()));
        }
        // The reference's text is as it was, so a new lint in it is about what the variant took away.
        let lint = lint?;
        let outline = SpotFinder::new(reference, root.clone()?);
        Some(Blame::Leftover(Allow {
            variant,
            file: file.clone(),
            target: target(&outline, start..map.moved(span.bytes.end), lint)?,
            lint: lint.to_owned(),
        }))
    }
}

/// The narrowest thing around `range` that can take an attribute without a line changing.
fn target(outline: &SpotFinder, range: Range<usize>, lint: &str) -> Option<AllowTarget> {
    let nodes: Vec<_> = outline.nodes_around(range).collect();
    let attribute = nodes.iter().find(|node| node.kind() == ATTR);
    if let Some(list) = attribute
        .and_then(SyntaxNode::parent)
        .filter(outline::is_list)
    {
        return Some(AllowTarget::List(bytes(list.text_range()).end));
    }
    let is_in = |kind| nodes.iter().any(|node| node.kind() == kind);
    let in_definition = is_in(MACRO_RULES) && is_in(TOKEN_TREE) && attribute.is_none();
    if in_definition && !DEFINITION_LINTS.contains(&lint) {
        return None;
    }
    // An attribute on a macro's definition does not reach what it expands to.
    let reaches = |node: &SyntaxNode| {
        !in_definition || node.kind() != MACRO_RULES || lint == "unused_macro_rules"
    };
    let mut holders = nodes
        .iter()
        .filter(|node| takes_attribute(node) && reaches(node))
        .map(syntax::start_after_attributes);
    let own_line = holders
        .clone()
        .find(|subject| outline.attribute_spot(*subject).indentation.is_some());
    let fallback = || Some(AllowTarget::List(bytes(outline.root().text_range()).end));
    own_line
        .or_else(|| holders.next())
        .map(AllowTarget::Node)
        .or_else(fallback)
}

fn takes_attribute(node: &SyntaxNode) -> bool {
    // Once one variant takes two lines, rustfmt unfolds the fields of all the others.
    let unfolds_others = || {
        let mut lists = node
            .parent()
            .into_iter()
            .flat_map(|variants| variants.descendants());
        lists.any(|it| it.kind() == RECORD_FIELD_LIST && !it.text().contains_char('\n'))
    };
    match node.kind() {
        VARIANT => !unfolds_others(),
        RECORD_FIELD | LET_STMT | MACRO_RULES => true,
        CONST | ENUM | EXTERN_CRATE | FN | IMPL | MODULE | STATIC | STRUCT | TRAIT | TYPE_ALIAS
        | UNION | USE => true,
        _ => false,
    }
}
