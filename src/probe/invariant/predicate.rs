//! An invariant as code beside its type.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;

use camino::{Utf8Path, Utf8PathBuf};
use itertools::Itertools;
use ra_ap_syntax::ast::{self, HasGenericParams, HasName};
use ra_ap_syntax::{AstNode, SyntaxKind, SyntaxNode};

use crate::domain::{Invariant, ItemId};
use crate::items::{self, Function, Index, Inventory, Item, Sources, cfg};
use crate::lab::Subject;
use crate::probe::instrumented::related;
use crate::probe::reflection::{conditions, generics};
use crate::probe::runtime::RUNTIME;
use crate::syntax::{self, Edit};

/// The code that the tests are built from.
pub struct Code<'a> {
    pub(super) subject: Subject<'a>,
    pub(super) sources: Sources,
}

/// An invariant that parses, and whose type was found.
pub struct Predicate {
    pub item: ItemId,
    /// It declares the type.
    pub file: Utf8PathBuf,
    pub function: Function,
    pub(super) declared: ast::Adt,
    /// The files, without test code, of the item's package and of the type's.
    pub(super) shipped: BTreeSet<Utf8PathBuf>,
}

impl Predicate {
    /// The declaration of its type, and its code.
    pub fn text(&self) -> String {
        format!("{}\n{}", self.declared, self.function.text())
    }
}

impl<'a> Code<'a> {
    pub fn read(subject: Subject<'a>) -> Self {
        let packages = related(subject);
        Self {
            sources: items::tested_sources(subject.workspace, &packages, subject.inventory),
            subject,
        }
    }

    pub fn index(&self) -> Index {
        let files = self.sources.iter();
        Index::of(files.map(|(file, it)| (&**file, &*it.text, it.tree.clone())))
    }

    /// The error completes "the invariant".
    pub fn predicate(&self, item: &Item, invariant: &Invariant) -> Result<Predicate, String> {
        let text = format!("fn holds(&self) -> bool {{\n{}\n}}", invariant.predicate);
        let function = Function::parse(&text, self.subject.inventory.edition)
            .map_err(|error| format!("does not parse: {error}"))?;
        let (file, declared) = self.find(item, &invariant.on)?;
        let mut shipped = BTreeSet::from_iter(self.subject.inventory.files.keys().cloned());
        if !shipped.contains(file) {
            let workspace = self.subject.workspace;
            let read = |package| Inventory::read(workspace, package, &Default::default()).ok();
            let mut others = related(self.subject).into_iter().filter_map(read);
            let owner = others.find(|it| it.files.contains_key(file));
            shipped.extend(owner.into_iter().flat_map(|it| it.files.into_keys()));
        }
        if !shipped.contains(file) || is_test_code(declared.syntax()) {
            return Err(format!(
                "is about `{}`, which only tests have",
                invariant.on
            ));
        }
        shipped.retain(|file| self.sources.contains_key(file));
        Ok(Predicate {
            item: item.id.clone(),
            file: file.to_owned(),
            function,
            declared,
            shipped,
        })
    }

    /// Of several namesakes it takes the one in the named module, or else the one nearest the item.
    fn find(&self, item: &Item, path: &str) -> Result<(&Utf8Path, ast::Adt), String> {
        let mut segments = path.rsplit("::").map(str::trim);
        let (name, module) = (segments.next().unwrap_or(path), segments.next());
        let mut found = Vec::new();
        for (file, source) in self.sources.iter().filter(|it| it.1.text.contains(name)) {
            let types = source.tree.descendants().filter_map(ast::Adt::cast);
            let is_named = |it: &ast::Adt| {
                it.name().is_some_and(|it| it.text() == name) && !is_local(it.syntax())
            };
            found.extend(types.filter(is_named).map(|it| (file.as_path(), it)));
        }
        let nearest = found.into_iter().max_set_by_key(|(file, declared)| {
            (
                !is_test_code(declared.syntax()),
                module.is_some_and(|module| module_name(file, declared) == module),
                *file == item.file,
                self.subject.inventory.files.contains_key(*file),
            )
        });
        match nearest.into_iter().at_most_one() {
            Ok(Some(found)) => Ok(found),
            Ok(None) => Err(format!(
                "is about `{path}`, which is no struct or enum of the workspace"
            )),
            Err(_) => Err(format!(
                "is about `{path}`, which is the name of several types: give its module too"
            )),
        }
    }
}

impl Predicate {
    pub(super) fn type_name(&self) -> String {
        self.declared
            .name()
            .map(|it| it.to_string())
            .unwrap_or_default()
    }

    /// An `impl` for the type, to go right after it. `of` names the trait, if there is one.
    fn implement(&self, of: &str, members: &str) -> Edit {
        let (parameters, arguments) = generics(&self.declared).unwrap_or_default();
        let bounds = self.declared.where_clause().into_iter().join("");
        let (conditions, name) = (conditions(self.declared.syntax()), self.type_name());
        let end = syntax::bytes(self.declared.syntax().text_range()).end;
        let code = format!(
            " {conditions}impl<{parameters}> {of} {name}<{arguments}> {bounds} {{ {members} }}"
        );
        (end..end, code)
    }
}

/// Takes each predicate with its number and the key by which the runtime asks for it. Returns
/// edits, each with the number of the predicate that is to blame if it does not compile.
pub fn render<'a>(
    predicates: impl Iterator<Item = (usize, usize, &'a Predicate)>,
) -> Vec<(&'a Utf8Path, Edit, usize)> {
    let mut edits = Vec::new();
    let mut of_type = BTreeMap::<_, Vec<_>>::new();
    for (number, key, predicate) in predicates {
        let body = predicate.function.body();
        let method = format!("fn __invariant{number}(&self) -> bool {body}");
        edits.push((&*predicate.file, predicate.implement("", &method), number));
        let place = (
            &predicate.file,
            predicate.declared.syntax().text_range().end(),
        );
        of_type
            .entry(place)
            .or_default()
            .push((number, key, predicate));
    }
    for all in of_type.into_values() {
        let keys = all.iter().map(|(_, key, _)| key).join(", ");
        let mut members = format!(
            "const KEYS: &'static [usize] = &[{keys}]; fn holds(&self, __key: usize) -> bool {{ true"
        );
        for (number, key, _) in &all {
            _ = write!(
                members,
                " && (__key != {key} || self.__invariant{number}())"
            );
        }
        let (number, _, first) = all[0];
        let edit = first.implement(&format!("{RUNTIME}::Constrained for"), &(members + " }"));
        edits.push((&*first.file, edit, number));
    }
    edits
}

pub(super) fn is_test_code(node: &SyntaxNode) -> bool {
    node.ancestors().any(|it| cfg::is_test_code(&it))
}

/// Whether it is declared inside a function.
pub(super) fn is_local(node: &SyntaxNode) -> bool {
    node.ancestors()
        .skip(1)
        .any(|it| it.kind() == SyntaxKind::FN)
}

fn module_name(file: &Utf8Path, declared: &ast::Adt) -> String {
    let inline = declared.syntax().ancestors().find_map(ast::Module::cast);
    match (inline.and_then(|it| it.name()), file.file_stem()) {
        (Some(name), _) => name.to_string(),
        (None, Some("lib" | "main")) => "crate".to_owned(),
        (None, Some("mod")) => file.iter().nth_back(1).unwrap_or_default().to_owned(),
        (None, stem) => stem.unwrap_or_default().to_owned(),
    }
}
