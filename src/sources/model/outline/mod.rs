//! What a package defines, indexed by the names in it. Names are matched by spelling alone: a
//! wrong match only costs a few tokens.

mod excerpts;

use std::collections::{BTreeMap, BTreeSet};

use camino::Utf8Path;
use ra_ap_syntax::ast::{self, AstNode, HasAttrs, HasModuleItem, HasName};

use self::excerpts::{associated_items, calls, self_type, without_bodies};
pub use self::excerpts::{dedent, names};
use super::exchange::shorten;
use crate::domain::Variant;
use crate::items::{Inventory, Item, Owner, cfg};
use crate::syntax;

pub type Names = BTreeSet<String>;

/// A crate root's index, and a path below it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Module(usize, Vec<String>);

pub struct Outline<'a> {
    pub inventory: &'a Inventory,
    pub definitions: Vec<Definition>,
    /// One for each item, in their order.
    pub functions: Vec<Entry<'a>>,
    pub imports: BTreeMap<Module, Vec<String>>,
    /// The lint levels at the top of each module.
    pub lints: BTreeMap<Module, Vec<String>>,
    pub tests: Vec<Test>,
}

/// A type, trait, constant or macro, or the associated ones of an `impl`. It holds no body.
pub struct Definition {
    pub name: String,
    pub module: Module,
    pub text: String,
    pub mentions: Names,
}

pub struct Entry<'a> {
    pub item: &'a Item,
    pub module: Module,
    /// The name of its `Self` type or its trait.
    pub owner: Option<String>,
    /// With those in its `impl` header.
    pub in_signature: Names,
    pub in_body: Names,
    pub calls: Names,
}

/// What exists already around an item, so that a reply which repeats it adds nothing.
pub struct Scope {
    /// Rust that has the module's imports, and defines every name that is taken.
    pub declarations: String,
    pub functions: Names,
    pub methods: Names,
}

pub struct Test {
    pub text: String,
    pub mentions: Names,
    pub calls: Names,
}

impl<'a> Outline<'a> {
    pub fn of(inventory: &'a Inventory) -> Self {
        let entry = |item| Entry::of(item, inventory);
        let mut outline = Self {
            inventory,
            definitions: Vec::new(),
            functions: inventory.items.iter().map(entry).collect(),
            imports: BTreeMap::new(),
            lints: BTreeMap::new(),
            tests: Vec::new(),
        };
        for file in inventory.files.values() {
            if let Ok(tree) = syntax::parse(&file.reference.text, inventory.edition) {
                let module = Module(file.root, file.module.clone());
                let is_lint = |attribute: &ast::Attr| {
                    let text = syntax::compact(attribute.syntax());
                    ["#![deny(", "#![forbid(", "#![warn("]
                        .iter()
                        .any(|it| text.starts_with(it))
                };
                let lints = tree
                    .attrs()
                    .filter(is_lint)
                    .map(|it| syntax::compact(it.syntax()));
                outline.lints.insert(module.clone(), lints.collect());
                outline.add_module(&tree, &module);
            }
        }
        outline
    }

    /// Adds the `#[test]` functions of the package in `dir`. It follows no link out of it.
    pub fn add_tests(&mut self, dir: &Utf8Path) {
        let edition = self.inventory.edition;
        let is_variant = |entry: &walkdir::DirEntry| {
            (entry.file_name().to_str()).is_some_and(|name| name.parse::<Variant>().is_ok())
        };
        let walk = |folder| {
            let walk = walkdir::WalkDir::new(dir.join(folder)).follow_root_links(false);
            walk.sort_by_file_name()
                .into_iter()
                .filter_entry(move |entry| !is_variant(entry))
        };
        let trees = (["src", "tests"].into_iter().flat_map(walk).flatten())
            .filter(|entry| entry.file_type().is_file())
            .filter(|entry| entry.path().extension().is_some_and(|it| it == "rs"))
            .filter_map(|entry| std::fs::read_to_string(entry.path()).ok())
            .filter_map(|text| syntax::parse(&text, edition).ok());
        for function in trees.flat_map(|tree| tree.syntax().descendants().filter_map(ast::Fn::cast))
        {
            if cfg::is_test_code(function.syntax()) {
                let text = dedent(&function.to_string());
                self.tests.push(Test {
                    mentions: names(&text, edition),
                    calls: calls(&text, edition),
                    text,
                });
            }
        }
    }

    pub fn entry(&self, item: &Item) -> &Entry<'a> {
        let found = self.functions.iter().find(|entry| entry.item.id == item.id);
        found.expect("the item is of this inventory")
    }

    pub fn scope(&self, item: &Item) -> Scope {
        let own = self.entry(item);
        let imports = self
            .imports
            .get(&own.module)
            .map(|it| it.join("\n"))
            .unwrap_or_default();
        let imported = names(&imports, self.inventory.edition);
        let (free, methods): (Vec<_>, Vec<_>) =
            self.functions.iter().partition(|it| it.owner.is_none());
        let is_near =
            |entry: &&&Entry| entry.module == own.module || imported.contains(&entry.item.ident);
        let near: Names = free
            .iter()
            .filter(is_near)
            .map(|entry| entry.item.ident.clone())
            .collect();
        let methods: Names = methods
            .iter()
            .map(|entry| entry.item.ident.clone())
            .collect();
        let defined = self.definitions.iter().map(|definition| &definition.name);
        let stubs: String = (defined.chain(&near).chain(&imported))
            .map(|name| format!("struct {name};\n"))
            .collect();
        Scope {
            declarations: format!("use super::*;\n{imports}\n{stubs}{}", item.function.text()),
            functions: &near | &methods,
            methods,
        }
    }

    fn add_module(&mut self, list: &impl HasModuleItem, module: &Module) {
        for item in list.items() {
            if cfg::is_test_code(item.syntax()) {
                continue;
            }
            let name = item.syntax().children().find_map(ast::Name::cast);
            let name = name.map(|name| name.to_string());
            let (name, text) = match &item {
                ast::Item::Module(inner) => {
                    if let Some(list) = inner.item_list() {
                        self.add_module(&list, &module.join(name));
                    }
                    continue;
                }
                ast::Item::Use(_) | ast::Item::ExternCrate(_) => {
                    let imports = self.imports.entry(module.clone()).or_default();
                    imports.push(dedent(&item.to_string()));
                    continue;
                }
                ast::Item::Fn(_) => continue,
                ast::Item::Impl(block) => (self_type(block), associated_items(block)),
                ast::Item::Trait(_) => (name, Some(without_bodies(&item))),
                ast::Item::Const(_) | ast::Item::Static(_) | ast::Item::MacroRules(_) => {
                    (name, Some(shorten(&item.to_string(), 1200)))
                }
                _ => (name, Some(item.to_string())),
            };
            if let (Some(name), Some(text)) = (name, text) {
                self.definitions.push(Definition {
                    name,
                    module: module.clone(),
                    mentions: names(&text, self.inventory.edition),
                    text: dedent(&text),
                });
            }
        }
    }
}

impl<'a> Entry<'a> {
    /// Whether code that makes these `calls`, within the type `inside`, may call this function.
    pub fn is_among(&self, calls: &Names, inside: Option<&String>) -> bool {
        let name = &self.item.ident;
        match &self.owner {
            Some(owner)
                if matches!(self.item.owner, Owner::Inherent(_)) && !self.has_receiver() =>
            {
                calls.contains(&format!("{owner}::{name}"))
                    || (inside == Some(owner) && calls.contains(&format!("Self::{name}")))
            }
            _ => calls.contains(name),
        }
    }

    pub fn has_receiver(&self) -> bool {
        self.item.function.signature().contains("self")
    }

    fn of(item: &'a Item, inventory: &Inventory) -> Self {
        let edition = inventory.edition;
        let file = &inventory.files[&item.file];
        let inline = item.inline_modules.iter().map(|module| module.name.clone());
        let header = item.owner.block().map_or("", |block| &block.header);
        let block = syntax::parse(&format!("{header} {{}}"), edition).ok();
        let owner = block.and_then(|block| match block.items().next()? {
            ast::Item::Impl(block) => self_type(&block),
            ast::Item::Trait(block) => Some(block.name()?.to_string()),
            _ => None,
        });
        Self {
            item,
            module: Module(file.root, file.module.clone()).join(inline),
            owner,
            in_signature: names(&format!("{header}\n{}", item.function.signature()), edition),
            in_body: names(item.function.body(), edition),
            calls: calls(item.function.body(), edition),
        }
    }
}

impl Module {
    pub fn contains(&self, other: &Self) -> bool {
        self.0 == other.0 && other.1.starts_with(&self.1)
    }

    pub fn path(&self) -> String {
        self.1
            .iter()
            .fold("crate".to_owned(), |path, name| path + "::" + name)
    }

    fn join(&self, names: impl IntoIterator<Item = String>) -> Self {
        Self(self.0, self.1.iter().cloned().chain(names).collect())
    }
}
