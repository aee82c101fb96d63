//! What a package defines, indexed by the names in it. Names are matched by spelling alone: a
//! wrong match only costs a few tokens.

mod excerpts;

use std::collections::{BTreeMap, BTreeSet};

use camino::Utf8Path;
use itertools::Itertools;
use ra_ap_syntax::ast::{self, AstNode};

use self::excerpts::calls;
pub use self::excerpts::names;
use crate::domain::Variant;
use crate::items::index::Kind;
use crate::items::{Inventory, Item, Owner, cfg};
use crate::syntax;
pub use crate::syntax::text::dedent;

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
    /// These include the names in its `impl` header.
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
        for (path, file) in &inventory.files {
            let levels = ["#![deny(", "#![forbid(", "#![warn("];
            let is_lint = |text: &&String| levels.iter().any(|it| text.starts_with(it));
            let lints = file.attributes.iter().filter(is_lint).cloned().collect();
            outline.lints.insert(Module::of(inventory, path, []), lints);
        }
        outline.add_declarations();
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
        let position = self.inventory.position(&item.id);
        &self.functions[position.expect("the item is of this inventory")]
    }

    pub fn scope(&self, item: &Item) -> Scope {
        let own = self.entry(item);
        let imports = self
            .imports
            .get(&own.module)
            .into_iter()
            .flatten()
            .join("\n");
        let imported = names(&imports, self.inventory.edition);
        let (mut near, mut methods) = (Names::new(), Names::new());
        for Entry {
            item,
            module,
            owner,
            ..
        } in &self.functions
        {
            if owner.is_some() {
                methods.insert(item.ident.clone());
            } else if *module == own.module || imported.contains(&item.ident) {
                near.insert(item.ident.clone());
            }
        }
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

    fn add_declarations(&mut self) {
        let (inventory, index) = (self.inventory, self.inventory.index());
        let all = index.all().iter().enumerate();
        let placed = all.filter_map(|(position, it)| Some((position, it, it.site.as_ref()?)));
        // The leaves of one `use` share its site.
        let distinct = placed.unique_by(|(_, it, site)| (&it.file, site.range.start));
        for (position, declaration, site) in distinct {
            if site.holder.is_some() || site.is_test {
                continue;
            }
            let (kind, file) = (&declaration.kind, inventory.text(&declaration.file));
            let module = Module::of(inventory, &declaration.file, site.inline_modules.clone());
            if matches!(kind, Kind::Import(_) | Kind::ExternCrate(_)) {
                let imports = self.imports.entry(module).or_default();
                imports.push(dedent(&file[site.range.clone()]));
            } else if let Some(text) =
                excerpts::definition(kind, site, index.members(position), file)
            {
                self.definitions.push(Definition {
                    name: site.written_name.clone(),
                    module,
                    mentions: names(&text, inventory.edition),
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
        let inline = item.inline_modules.iter().map(|module| module.name.clone());
        let header = item.owner.block().map_or("", |block| &block.header);
        Self {
            item,
            module: Module::of(inventory, &item.file, inline),
            owner: item.owner.block().and_then(|block| block.name.clone()),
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

    fn of(
        inventory: &Inventory,
        file: &Utf8Path,
        inline: impl IntoIterator<Item = String>,
    ) -> Self {
        let file = &inventory.files[file];
        Self(
            file.root,
            file.module.iter().cloned().chain(inline).collect(),
        )
    }
}
