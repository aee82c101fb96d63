//! The named things of a package, each with the conditions under which it exists.

use std::collections::BTreeSet;

use camino::Utf8Path;
use ra_ap_syntax::SyntaxKind::{self, *};
use ra_ap_syntax::SyntaxNode;
use ra_ap_syntax::ast::{self, AstNode};

use super::uses::{self, Condition, Uses};
use crate::items::index::GLOB;
use crate::items::{Index, Inventory, cfg};
use crate::syntax::{self, unraw};

pub struct Declaration<'a> {
    pub file: &'a Utf8Path,
    pub end: usize,
    pub names: Vec<String>,
    pub uses: Uses,
    /// They are its own and those of the blocks and inline modules around it.
    pub exists_under: BTreeSet<Condition>,
    pub block: Option<Block>,
    pub is_own: bool,
    kind: SyntaxKind,
    /// What an import names. `std`, `core` and `alloc` count as one.
    target: Vec<String>,
}

/// The `impl` or `trait` around a declaration.
pub struct Block {
    /// The type that an `impl` is for. A trait has none.
    owner: Option<String>,
    pub of_trait: Option<String>,
    /// Every name in its header.
    pub names: BTreeSet<String>,
}

pub fn read(inventory: &Inventory) -> Vec<Declaration<'_>> {
    let mut found = Vec::new();
    for file in inventory.files.keys() {
        if let Ok(tree) = syntax::parse(inventory.text(file), inventory.edition) {
            collect(file, tree.syntax(), &mut found);
        }
    }
    found
}

fn collect<'a>(file: &'a Utf8Path, list: &SyntaxNode, found: &mut Vec<Declaration<'a>>) {
    let items = list.children().filter(|it| ast::Item::can_cast(it.kind()));
    for node in items.filter(|it| !cfg::is_test_code(it)) {
        let members = node.children().find(is_list);
        let text = match members {
            Some(_) => header(&node),
            None => without_conditions(&node),
        };
        let declaration = |names, target| {
            let (mut uses, block) = (Uses::of(&text), list.parent().and_then(|it| Block::of(&it)));
            uses.names
                .extend(block.iter().flat_map(|it| it.names.clone()));
            Declaration {
                file,
                end: node.text_range().end().into(),
                names,
                uses,
                exists_under: conditions_around(&node),
                block,
                is_own: true,
                kind: node.kind(),
                target,
            }
        };
        match node.kind() {
            IMPL => {}
            USE | EXTERN_CRATE => {
                for leaf in Index::of_tokens(&text).all() {
                    let mut path = leaf.targets().concat();
                    if path.first().is_some_and(|it| it == "core" || it == "alloc") {
                        "std".clone_into(&mut path[0]);
                    }
                    let mut import = declaration(vec![leaf.name.clone()], path);
                    import.uses.names = import.target.iter().cloned().collect();
                    found.push(import);
                }
            }
            MACRO_CALL | EXTERN_BLOCK => found.push(declaration(uses::declared(&text), Vec::new())),
            _ => {
                let name = syntax::item_name(&node).map(|it| unraw(&it).to_owned());
                found.push(declaration(Vec::from_iter(name), Vec::new()));
            }
        }
        if let Some(members) = members {
            collect(file, &members, found);
        }
    }
}

impl Declaration<'_> {
    pub fn is_trait(&self) -> bool {
        self.kind == TRAIT
    }

    pub fn is_type(&self) -> bool {
        matches!(self.kind, STRUCT | ENUM | UNION)
    }

    pub fn is_in_trait_impl(&self) -> bool {
        self.of_trait().is_some()
    }

    pub fn is_destructor(&self) -> bool {
        self.of_trait() == Some("Drop")
    }

    /// Another package's features are not ours to flip.
    pub fn forget_conditions(&mut self) {
        self.is_own = false;
        self.exists_under.clear();
    }

    /// Whether a name may mean `other` in a build that lacks this one.
    pub fn gives_way_to(&self, other: &Self) -> bool {
        let Some(name) = self.names.iter().find(|it| other.names.contains(it)) else {
            return false;
        };
        if self.exists_under == other.exists_under && self.end == other.end {
            return false;
        }
        let is_here = self.file == other.file;
        match (&self.block, &other.block) {
            // A trait may have a default for it.
            (Some(own), Some(others)) => {
                others.owner.is_none()
                    || (own.owner == others.owner
                        && (own.of_trait == others.of_trait || own.of_trait.is_none()))
            }
            (None, None) if name == GLOB => {
                is_here && !other.exists_under.is_empty() && self.target != other.target
            }
            (None, None) if self.kind == USE => is_here && self.target != other.target,
            (None, None) => other.kind != USE || (is_here && !other.exists_under.is_empty()),
            _ => false,
        }
    }

    fn of_trait(&self) -> Option<&str> {
        self.block.as_ref()?.of_trait.as_deref()
    }
}

impl Block {
    fn of(node: &SyntaxNode) -> Option<Self> {
        let block = ast::Impl::cast(node.clone());
        let of_trait = block.as_ref().and_then(|it| {
            let path = it
                .trait_()?
                .syntax()
                .descendants()
                .find_map(ast::Path::cast)?;
            Some(path.segment()?.name_ref()?.to_string())
        });
        matches!(node.kind(), IMPL | TRAIT).then(|| Self {
            owner: block.map(|_| syntax::item_name(node).unwrap_or_default()),
            of_trait,
            names: Uses::of(&header(node)).names,
        })
    }
}

fn conditions_around(node: &SyntaxNode) -> BTreeSet<Condition> {
    let holders = node.ancestors().filter(|it| !is_list(it));
    let attributes = holders.flat_map(|it| cfg::attributes(&it));
    attributes
        .flat_map(|it| Uses::of(&it.to_string()).conditions)
        .collect()
}

fn is_list(node: &SyntaxNode) -> bool {
    matches!(node.kind(), ITEM_LIST | ASSOC_ITEM_LIST)
}

/// The text without its own `#[cfg]`s, which only say whether it exists.
fn without_conditions(node: &SyntaxNode) -> String {
    text_of(node, |_| true)
}

fn header(node: &SyntaxNode) -> String {
    text_of(node, |part| !is_list(part))
}

fn text_of(node: &SyntaxNode, is_wanted: fn(&SyntaxNode) -> bool) -> String {
    let is_condition = |part: &SyntaxNode| {
        let meta = ast::Attr::cast(part.clone()).and_then(|it| it.meta());
        matches!(meta, Some(ast::Meta::CfgMeta(_)))
    };
    let parts = node.children_with_tokens();
    let kept = parts.filter(|it| {
        it.as_node()
            .is_none_or(|it| is_wanted(it) && !is_condition(it))
    });
    kept.map(|it| it.to_string()).collect()
}
