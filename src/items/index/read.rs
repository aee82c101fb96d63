//! Finds declarations by their keywords, so that macros hide none. The tree adds where they stand.

use std::collections::HashMap;

use camino::Utf8Path;
use ra_ap_syntax::SyntaxKind::*;
use ra_ap_syntax::ast::{self, AstNode};
use ra_ap_syntax::{SyntaxNode, T};

use super::{Declaration, Field, GLOB, Index, Kind, Path, Site};
use crate::items::cfg;
use crate::syntax::text::{self, Token};
use crate::syntax::{self, Import, bytes, unraw};

/// A static can change if the name of its type holds one of these.
const CELLS: [&str; 5] = ["Atomic", "Mutex", "RwLock", "Cell", "Once"];

/// The site of each item, by the offsets of its keywords.
type Sites = HashMap<usize, Site>;

pub fn sites(file: &SyntaxNode) -> Sites {
    let mut sites = Sites::new();
    // For each item around the current one, this has what the items inside it inherit.
    let mut around: Vec<Site> = Vec::new();
    for node in file
        .descendants()
        .filter(|it| ast::Item::can_cast(it.kind()))
    {
        let range = bytes(node.text_range());
        while around.pop_if(|it| it.range.end <= range.start).is_some() {}
        let mut site = around.last().cloned().unwrap_or_default();
        let mut parts = node.children();
        let body = parts.find(|it| matches!(it.kind(), BLOCK_EXPR | ASSOC_ITEM_LIST));
        (site.range, site.body) = (range, body.map(|it| bytes(it.text_range())));
        site.is_test |= cfg::is_test_code(&node);
        let name = syntax::item_name(&node);
        site.written_name = name.clone().unwrap_or_default();
        let tokens = node.children_with_tokens().filter_map(|it| it.into_token());
        for keyword in tokens.filter(|it| it.kind().is_any_identifier()) {
            if keyword.kind() != T![const] || node.kind() == CONST {
                let offset = keyword.text_range().start().into();
                sites.insert(offset, site.clone());
            }
        }
        if node.kind() == MODULE {
            site.inline_modules.extend(name);
        } else {
            site.holder = Some(site.range.start);
            site.owner = name.filter(|_| matches!(node.kind(), IMPL | TRAIT));
        }
        around.push(site);
    }
    sites
}

impl Index {
    pub(super) fn read_fields(&mut self, file: &SyntaxNode) {
        for list in file.descendants().filter_map(ast::FieldList::cast) {
            let owner = list.syntax().parent().and_then(|it| syntax::item_name(&it));
            let owner = unraw(owner.as_deref().unwrap_or_default());
            for (position, field) in list.syntax().children().enumerate() {
                let name = syntax::item_name(&field).unwrap_or_else(|| position.to_string());
                let types = field.children().find_map(ast::Type::cast).map(|ty| Field {
                    owner: owner.to_owned(),
                    ty: ty.to_string(),
                });
                let namesakes = self.fields.entry(unraw(&name).to_owned()).or_default();
                namesakes.extend(types);
            }
        }
    }

    pub(super) fn read(&mut self, file: &Utf8Path, text: &str, mut sites: Sites) {
        let tokens = text::tokens(text);
        for (at, keyword) in tokens.iter().enumerate() {
            let Some(word) = keyword.word() else { continue };
            let site = sites.remove(&keyword.start);
            let rest = &tokens[at + 1..];
            let name = site
                .as_ref()
                .map(|it| unraw(&it.written_name))
                .filter(|it| !it.is_empty());
            let named = |kind| Vec::from_iter(name.map(|name| (name.to_owned(), kind)));
            let found = match (word, rest) {
                ("use", _) => imports(rest, Kind::Import),
                ("extern", [next, rest @ ..]) if next.text == "crate" => {
                    imports(rest, Kind::ExternCrate)
                }
                // These words have other uses too, which only the tree tells apart.
                ("const", _) => named(Kind::Constant),
                ("impl", _) => named(Kind::Impl),
                ("union", _) => named(Kind::Type),
                _ => Vec::from_iter(declared(word, rest, text, site.as_ref())),
            };
            for (name, kind) in found {
                let positions = self.by_name.entry(name.clone()).or_default();
                positions.push(self.declarations.len());
                self.declarations.push(Declaration {
                    name,
                    kind,
                    file: file.to_owned(),
                    site: site.clone(),
                });
            }
        }
    }
}

/// The name and the kind of what `keyword` declares, if it is a keyword that declares one thing.
fn declared(
    keyword: &str,
    rest: &[Token],
    text: &str,
    site: Option<&Site>,
) -> Option<(String, Kind)> {
    let is_mut = rest.first()?.text == "mut";
    let has_prefix = keyword == "macro_rules" || is_mut || rest[0].text == "ref";
    let (name, rest) = rest[usize::from(has_prefix)..].split_first()?;
    let (name, mut trees) = (name.word()?, text::statement(rest));
    let kind = match keyword {
        "fn" => {
            let signature = trees.take_while(|tree| tree[0].text != "{");
            let mut pairs = signature.flat_map(|tree| tree.windows(2));
            let takes_mut =
                pairs.any(|it| it[0].text.starts_with(['&', '\'']) && it[1].text == "mut");
            Kind::Function { takes_mut }
        }
        "static" => {
            let mut ty = trees.take_while(|tree| tree[0].text != "=").flatten();
            let has_cell = ty.any(|word| CELLS.iter().any(|cell| word.text.contains(cell)));
            let can_change = is_mut || has_cell || site.is_none();
            Kind::Static { can_change }
        }
        "type" => {
            // A parameter's default has an `=` too.
            let outer: Vec<_> = trees.map(|tree| tree[0]).collect();
            let sides = outer.split(|token| token.text == "=").skip(1);
            Kind::Alias(sides.filter_map(first_path).collect())
        }
        "macro_rules" => {
            let rules = trees.next()?;
            Kind::Macro(text[rules[0].start..rules.last()?.end()].to_owned())
        }
        "struct" | "enum" => Kind::Type,
        "trait" => Kind::Trait,
        "mod" => Kind::Module,
        _ => return None,
    };
    Some((name.to_owned(), kind))
}

fn imports(tree: &[Token], kind: fn(Path) -> Kind) -> Vec<(String, Kind)> {
    let leaves = Import::all(tree).into_iter().filter_map(|import| {
        let segments = import.path.iter().enumerate();
        let segments = segments.filter(|&(at, name)| at == 0 || name != "self");
        let mut path: Path = segments.map(|(_, name)| unraw(name).to_owned()).collect();
        let name = path.pop_if(|last| last == GLOB).or(import.rename);
        let last = path.last()?;
        Some((unraw(name.as_ref().unwrap_or(last)).to_owned(), kind(path)))
    });
    leaves.collect()
}

/// Even a module may have an empty `::<>` between two segments.
fn first_path(tokens: &[Token]) -> Option<Path> {
    let mut words = tokens.split_inclusive(|token| token.word().is_some());
    let mut path = vec![words.next()?.last()?.word()?.to_owned()];
    path.extend(words.map_while(|run| {
        let (name, separator) = run.split_last()?;
        let separator: String = separator.iter().map(|token| token.text).collect();
        matches!(&*separator, "::" | "::<>::").then(|| name.word().map(str::to_owned))?
    }));
    Some(path)
}
