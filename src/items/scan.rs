//! The items, child modules and macros of one file.

use anyhow::{Result, bail};
use camino::Utf8Path;
use itertools::Itertools;
use ra_ap_syntax::ast::{self, AstNode, HasName, HasVisibility};
use ra_ap_syntax::{SyntaxKind, SyntaxNode};

use super::attributes::{self, Standing};
use super::cfg::has_attribute;
use super::code_lines::CodeLines;
use super::location::{self, Location};
use super::macros::{self, Scope};
use super::walk::{self, Found, MOST_MODULE_LEVELS, Walk};
use super::{Block, Function, InlineModule, Item, Owner, Reference, Unread, cfg, naming};
use crate::domain::ItemId;
use crate::syntax;
use crate::syntax::nesting::{self, Limits};
use crate::workspace::paths;

pub struct Scan<'a, 'w> {
    pub walk: &'a mut Walk<'w>,
    pub file: &'a Utf8Path,
    pub reference: &'a Reference,
    pub code: CodeLines,
    /// The whole file is within the limits for one function.
    pub is_shallow: bool,
}

#[derive(Clone)]
pub struct Module {
    pub root: usize,
    pub path: Vec<String>,
    pub inline: Vec<InlineModule>,
    pub location: Location,
    pub standing: Standing,
}

/// What the functions of one module, impl or trait have in common.
struct Holder<'a> {
    module: &'a Module,
    scope: usize,
    owner: Owner,
    name: Option<String>,
    standing: Standing,
    /// The canonical text of its header and its significant attributes.
    canonical: String,
}

impl Scan<'_, '_> {
    /// `list` is the file, or the braces of an inline module. Returns the macros left in scope.
    pub fn module(&mut self, list: &SyntaxNode, module: &Module) -> Result<Scope> {
        let scope = self.walk.scopes.len();
        self.walk.scopes.push(Scope::new());
        let free = Holder {
            module,
            scope,
            owner: Owner::Free,
            name: None,
            standing: module.standing.clone(),
            canonical: String::new(),
        };
        for item in list.children().filter_map(ast::Item::cast) {
            let node = item.syntax();
            if self.walk.skips(node) {
                continue;
            }
            let mut defined = Vec::new();
            match &item {
                ast::Item::Fn(function) => self.function(function, &free),
                ast::Item::Impl(it) if it.trait_().is_some() => {
                    self.block(node, naming::impl_name(it), Owner::TraitImpl, &free)
                }
                ast::Item::Impl(it) => {
                    self.block(node, naming::impl_name(it), Owner::Inherent, &free)
                }
                ast::Item::Trait(it) => {
                    self.block(node, naming::trait_name(it), Owner::TraitDefault, &free)
                }
                ast::Item::Module(child) => defined.extend(self.child(child, module)?.into_keys()),
                ast::Item::MacroRules(rules) => defined.extend(self.macro_rules(rules)),
                ast::Item::MacroCall(call) => {
                    self.macro_call(call);
                    self.modules_in_macro(call, module)?;
                }
                ast::Item::Use(import) => {
                    for path in import.use_tree().iter().flat_map(syntax::imports) {
                        self.walk.macros.export(path.trim_start_matches("self::"));
                    }
                }
                ast::Item::Const(_) | ast::Item::Static(_) if macros::holds_function(node) => {
                    self.unread(node, "functions inside a constant")
                }
                _ => {}
            }
            let offset = syntax::bytes(node.text_range()).start;
            self.walk.scopes[scope].extend(defined.into_iter().map(|name| (name, offset)));
        }
        let owner = list.parent().unwrap_or_else(|| list.clone());
        let is_file = list.kind() == SyntaxKind::SOURCE_FILE;
        let mut left = self.walk.scopes[scope].clone();
        let is_exported = is_file || has_attribute(&owner, "macro_use");
        left.retain(|_, _| is_exported);
        Ok(left)
    }

    fn child(&mut self, child: &ast::Module, parent: &Module) -> Result<Scope> {
        let node = child.syntax();
        let name = syntax::item_name(node).unwrap_or_default();
        let standing = parent.standing.inside(node, &self.walk.configuration);
        let mut scope = Scope::new();
        for (path, standing) in location::choices(node, &standing, &self.walk.configuration) {
            let mut module = parent.clone();
            module.path.push(name.clone());
            module.standing = standing;
            let Some(list) = child.item_list() else {
                scope.extend(self.child_file(node, module, path.as_deref())?);
                continue;
            };
            module.location = parent
                .location
                .inline(syntax::unraw(&name), path.as_deref());
            let end = syntax::bytes(node.text_range()).end - 1;
            module.inline.push(InlineModule { name, end });
            return self.module(list.syntax(), &module);
        }
        scope.retain(|_, _| has_attribute(node, "macro_use"));
        Ok(scope)
    }

    /// `module` has the child's path, and still the location of its parent.
    fn child_file(
        &mut self,
        at: &SyntaxNode,
        mut module: Module,
        path: Option<&str>,
    ) -> Result<Scope> {
        let line = self.line(at);
        if module.path.len() > MOST_MODULE_LEVELS {
            let why = format!("it nests more than {MOST_MODULE_LEVELS} modules");
            bail!(walk::past_limits(self.file, &why).at(self.file, line));
        }
        let root = &self.walk.configuration.workspace.root;
        let name = module.path.last().map_or("", |name| syntax::unraw(name));
        let (file, location) = module.location.file(root, name, path);
        module.location = location;
        module.inline.clear();
        self.walk.file(&file, module, Some((self.file, line)))
    }

    fn block(&mut self, node: &SyntaxNode, name: String, owner: fn(Block) -> Owner, free: &Holder) {
        let Some(list) = node.children().find_map(ast::AssocItemList::cast) else {
            return;
        };
        let edition = self.walk.package.edition;
        let start = syntax::start_after_attributes(node);
        let header =
            self.reference.text[start..list.syntax().text_range().start().into()].trim_end();
        let holder = Holder {
            owner: owner(Block {
                name: syntax::item_name(node),
                header: header.to_owned(),
                attributes: attributes::as_written(node),
                range: syntax::bytes(node.text_range()),
            }),
            name: Some(name),
            standing: free.standing.inside(node, &self.walk.configuration),
            canonical: super::fingerprint::block(node, edition),
            ..*free
        };
        for member in list
            .assoc_items()
            .filter(|it| !cfg::is_test_code(it.syntax()))
        {
            match member {
                ast::AssocItem::Fn(function) => self.function(&function, &holder),
                ast::AssocItem::MacroCall(call) => self.macro_call(&call),
                _ => {}
            }
        }
    }

    fn function(&mut self, syntax: &ast::Fn, holder: &Holder) {
        let (Some(function), Some(name)) = (Function::of(syntax), syntax.name()) else {
            return;
        };
        let (node, edition) = (syntax.syntax(), self.walk.package.edition);
        let mut standing = holder.standing.inside(node, &self.walk.configuration);
        if syntax.abi().is_some() {
            standing.skip("it is `extern`, so foreign code may call it");
        }
        if !self.is_shallow
            && let Err(invalid) = nesting::check(function.text(), edition, Limits::FUNCTION)
        {
            standing.skip(invalid.message);
        }
        let range = syntax::bytes(node.text_range());
        let function_start = syntax::start_after_visibility(node);
        if !self.reference.text[function_start..].starts_with(function.text()) {
            standing.skip("it declares a trait in a file with unnamed parameters");
        }
        let macro_calls = function
            .text()
            .contains('!')
            .then(|| macros::called_in(node));
        let item = Item {
            id: self.id(holder, name.to_string()),
            ident: name.to_string(),
            file: self.file.to_owned(),
            line: self.line(node),
            inline_modules: holder.module.inline.clone(),
            owner: holder.owner.clone(),
            function_start,
            docs: attributes::docs(node),
            attributes: attributes::as_written(node),
            visibility: syntax.visibility().iter().join(""),
            code_lines: self.code.claim(syntax::code_range(node)),
            range,
            fingerprint: super::fingerprint::within(&holder.canonical, syntax, edition),
            function,
            skip: standing.skip,
        };
        self.walk.found.push(Found {
            item,
            conditions: standing.conditions,
            macro_calls: macro_calls.unwrap_or_default(),
            scope: holder.scope,
        });
    }

    /// The items of a binary start with `bin/NAME`, unless it is the package's main crate.
    fn id(&self, holder: &Holder, name: String) -> ItemId {
        let package = self.walk.package;
        let root = &package.roots[holder.module.root];
        let is_default = package.relative(&root.file) == "src/main.rs";
        let is_main = package.roots.len() == 1 || (package.roots[0].is_binary && is_default);
        let binary = (root.is_binary && !is_main).then(|| format!("bin/{}", root.name));
        let modules = holder.module.path.iter().cloned();
        let parts = binary.into_iter().chain(modules).chain(holder.name.clone());
        ItemId(parts.chain([name]).join("::"))
    }

    fn macro_rules(&mut self, rules: &ast::MacroRules) -> Option<String> {
        let name = syntax::unraw(&rules.name()?.to_string()).to_owned();
        self.walk.macros.define(&name, rules.token_tree()?.syntax());
        if has_attribute(rules.syntax(), "macro_export") {
            self.walk.macros.export(&name);
        }
        Some(name)
    }

    fn macro_call(&mut self, call: &ast::MacroCall) {
        let node = call.syntax();
        let name = call.path().and_then(|path| path.segment());
        let name = name.map(|it| it.to_string()).unwrap_or_default();
        if name == "include" {
            let path = cfg::string_in(node).map(|path| self.file.with_file_name(path));
            path.inspect(|path| self.walk.include(&paths::normalize(path)));
            self.unread(node, "functions from `include!`");
        } else if macros::holds_function(node) || self.walk.macros.defines_functions(&name) {
            self.unread(node, &format!("functions from the macro `{name}!`"));
        }
    }

    /// Their lines belong in the share, though we cannot tell when they are compiled.
    fn modules_in_macro(&mut self, call: &ast::MacroCall, parent: &Module) -> Result<()> {
        let names = macros::modules_in(call.syntax());
        for name in std::collections::BTreeSet::from_iter(names) {
            let mut module = parent.clone();
            module
                .standing
                .skip(format!("`mod {name}` is declared inside a macro"));
            module.standing.is_optional = true;
            module.path.push(name);
            self.child_file(call.syntax(), module, None)?;
        }
        Ok(())
    }

    fn unread(&mut self, node: &SyntaxNode, functions: &str) {
        self.walk.unread.push(Unread {
            file: self.file.to_owned(),
            line: self.line(node),
            reason: format!("{functions} are not replaced"),
        });
    }

    /// The line on disk where `node` starts, after its docs and attributes.
    fn line(&self, node: &SyntaxNode) -> usize {
        let start = syntax::start_after_visibility(node);
        self.reference.line_on_disk(self.code.lines.number(start))
    }
}
