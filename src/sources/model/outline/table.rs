//! What one package declares, by module and by type.

use std::collections::HashMap;

use camino::Utf8Path;
use ra_ap_syntax::ast::{self, AstNode, HasVisibility};
use ra_ap_syntax::{SyntaxNode, TextRange};

use super::excerpts::{self, cut};
use super::written::{self, Written};
use super::{Module, Place};
use crate::items::Index;
use crate::items::index::{GLOB, Kind, Path, Site};
use crate::syntax;

#[derive(Default)]
pub struct Table {
    pub definitions: Vec<Definition>,
    pub functions: Vec<Entry>,
    pub modules: HashMap<Module, Contents>,
    /// What the `impl` and `trait` blocks hold, by the name of their type or trait.
    pub members: HashMap<String, Members>,
    /// The positions of the definitions of each name, and of the functions in blocks.
    pub definitions_named: HashMap<String, Vec<usize>>,
    pub methods_named: HashMap<String, Vec<usize>>,
}

/// A type, trait, constant or macro. Its text holds no function's body.
pub struct Definition {
    pub name: String,
    pub kind: Kind,
    pub module: Module,
    pub text: String,
    pub fields: HashMap<String, Written>,
    /// The type of a constant, or what an alias stands for.
    pub written: Written,
    /// The paths in its fields, its type and its value.
    pub paths: Vec<Path>,
    pub is_test: bool,
}

/// A function, or its declaration in a trait.
pub struct Entry {
    pub name: String,
    pub place: Place,
    /// Its `Self` type or the trait that declares it.
    pub owner: Option<Path>,
    /// Its docs, attributes and signature.
    pub head: String,
    pub body: Option<String>,
    pub result: Written,
    pub is_private: bool,
    pub is_test: bool,
}

#[derive(Default)]
pub struct Contents {
    pub docs: String,
    /// Its `use` declarations as they are written.
    pub imports: Vec<String>,
    pub globs: Vec<Path>,
    pub names: HashMap<String, Vec<Binding>>,
    /// All that it declares or imports by name, in the order of the text.
    pub order: Vec<String>,
}

pub enum Binding {
    Definition(usize),
    Function(usize),
    Import(Path),
}

#[derive(Default)]
pub struct Members {
    pub functions: Vec<usize>,
    pub named: HashMap<String, Vec<usize>>,
    /// The associated constants and types.
    pub associated: Vec<(Place, String)>,
    /// The traits that it implements, and what it dereferences to.
    pub lenders: Vec<(Module, Path)>,
}

pub struct File<'a> {
    pub module: Module,
    pub text: &'a str,
    pub tree: SyntaxNode,
    /// Whether only tests compile it.
    pub is_test: bool,
}

impl Table {
    pub fn add(&mut self, file: &File) {
        self.contents(&file.module).docs += &excerpts::module_docs(&file.tree);
        let index = Index::of([(Utf8Path::new(""), file.text, file.tree.clone())]);
        let mut last_import = None;
        for (position, declaration) in index.all().iter().enumerate() {
            let (name, kind) = (&declaration.name, &declaration.kind);
            let mut module = file.module.clone();
            let site = declaration.site.as_ref();
            let inline = site.iter().flat_map(|site| &site.inline_modules);
            module.path.extend(inline.cloned());
            let outer = site.filter(|site| site.holder.is_none());
            if let Kind::Import(path) | Kind::ExternCrate(path) = kind {
                if name == GLOB {
                    self.contents(&module).globs.push(path.clone());
                } else {
                    self.bind(&module, name, Binding::Import(path.clone()));
                }
                // The leaves of one `use` share its site.
                if let Some(site) = outer.filter(|site| !site.is_test)
                    && last_import.replace(site.range.start) != Some(site.range.start)
                {
                    let import = cut(file.text, site.range.clone());
                    self.contents(&module).imports.push(import);
                }
                continue;
            }
            let Some(site) = outer else { continue };
            let node = file.node(site);
            if matches!(kind, Kind::Impl | Kind::Trait) {
                self.add_block(file, &module, name, site, index.members(position));
            }
            if *kind == Kind::Module {
                module.path.push(name.clone());
                self.contents(&module).docs += &excerpts::module_docs(&node);
            } else if let Some(entry) = file.entry(site, Place::in_module(&module)) {
                self.bind(&module, name, Binding::Function(self.functions.len()));
                self.functions.push(entry);
            } else if let Some(text) =
                excerpts::definition(kind, site, index.members(position), file.text)
            {
                let position = self.definitions.len();
                self.bind(&module, name, Binding::Definition(position));
                let namesakes = self.definitions_named.entry(name.clone()).or_default();
                namesakes.push(position);
                // What a trait's default bodies name could betray one of them.
                let data = Some(&node).filter(|_| *kind != Kind::Trait);
                self.definitions.push(Definition {
                    name: name.clone(),
                    kind: kind.clone(),
                    module,
                    text,
                    fields: data.map(written::fields).unwrap_or_default(),
                    written: Written::of(node.children().find_map(ast::Type::cast)),
                    paths: data.map(written::paths).unwrap_or_default(),
                    is_test: file.is_test || site.is_test,
                });
            }
        }
    }

    pub fn contents(&mut self, module: &Module) -> &mut Contents {
        self.modules.entry(module.clone()).or_default()
    }

    fn add_block<'a>(
        &mut self,
        file: &File,
        module: &Module,
        name: &str,
        site: &Site,
        held: impl Iterator<Item = (&'a Kind, &'a Site)>,
    ) {
        let Some(body) = &site.body else { return };
        let node = file.node(site);
        let header = &file.text[syntax::start_after_attributes(&node)..body.start];
        let place = Place::new(module.clone(), Some(header));
        let block = ast::Impl::cast(node);
        let owner = block.as_ref().and_then(|it| Written::of(it.self_ty()).head);
        let owner = owner.unwrap_or_else(|| vec![name.to_owned()]);
        let implemented = block.as_ref().and_then(|it| Written::of(it.trait_()).head);
        let is_inherent = block.is_some() && implemented.is_none();
        let members = self.members.entry(name.to_owned()).or_default();
        let mut lenders = Vec::from_iter(implemented);
        for (kind, site) in held {
            if let Some(mut entry) = file.entry(site, place.clone()) {
                entry.owner = Some(owner.clone());
                entry.is_private &= is_inherent;
                let position = self.functions.len();
                members.functions.push(position);
                for named in [&mut members.named, &mut self.methods_named] {
                    named.entry(entry.name.clone()).or_default().push(position);
                }
                self.functions.push(entry);
            } else if block.is_some() && !site.is_test && !file.is_test {
                let text = excerpts::definition(kind, site, std::iter::empty(), file.text);
                let text = text.map(|text| (place.clone(), text));
                members.associated.extend(text);
            }
            if let (Kind::Alias(targets), "Target") = (kind, site.written_name.as_str()) {
                lenders.extend(targets.iter().cloned());
            }
        }
        let lenders = lenders.into_iter().map(|path| (module.clone(), path));
        members.lenders.extend(lenders);
    }

    fn bind(&mut self, module: &Module, name: &str, binding: Binding) {
        let contents = self.contents(module);
        contents.order.push(name.to_owned());
        let bindings = contents.names.entry(name.to_owned()).or_default();
        bindings.push(binding);
    }
}

impl File<'_> {
    fn node(&self, site: &Site) -> SyntaxNode {
        let [start, end] = [site.range.start, site.range.end].map(|it| (it as u32).into());
        let covering = self.tree.covering_element(TextRange::new(start, end));
        covering.into_node().unwrap_or_else(|| self.tree.clone())
    }

    /// Returns `None` for anything but a function.
    fn entry(&self, site: &Site, place: Place) -> Option<Entry> {
        let function = ast::Fn::cast(self.node(site))?;
        let head_end = site.body.as_ref().map_or(site.range.end, |it| it.start);
        let head = cut(self.text, site.range.start..head_end);
        let whole = cut(self.text, site.range.clone());
        let head = head.trim_end().trim_end_matches(';');
        Some(Entry {
            name: syntax::unraw(&site.written_name).to_owned(),
            place,
            owner: None,
            body: (site.body.as_ref()).and_then(|_| Some(whole.get(head.len()..)?.to_owned())),
            head: head.to_owned(),
            result: Written::of(function.ret_type().and_then(|it| it.ty())),
            is_private: function.visibility().is_none(),
            is_test: self.is_test || site.is_test,
        })
    }
}

impl Contents {
    pub fn imports_name(&self, name: &str) -> bool {
        let mut bindings = self.names.get(name).into_iter().flatten();
        bindings.any(|binding| matches!(binding, Binding::Import(_)))
    }
}

impl Entry {
    pub fn text(&self) -> String {
        let body = self.body.as_deref();
        body.map_or_else(|| self.declaration(), |body| self.head.clone() + body)
    }

    pub fn declaration(&self) -> String {
        format!("{};", self.head.trim_end_matches(','))
    }
}
