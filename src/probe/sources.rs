//! The source files that the tests are built from, test code and sibling packages included.

use std::collections::{BTreeMap, BTreeSet};

use camino::{Utf8Path, Utf8PathBuf};
use ra_ap_syntax::ast::{self, HasName};
use ra_ap_syntax::{AstNode, SourceFile, SyntaxNode};

use crate::items::cfg;
use crate::items::location::Location;
use crate::lab::Subject;
use crate::workspace::{Edition, Package, paths};

/// The syntax of each file. What cannot be read or found is left out, and its types stay foreign.
pub type Sources = BTreeMap<Utf8PathBuf, SyntaxNode>;

pub fn read(subject: Subject) -> Sources {
    let workspace = subject.workspace;
    let mut sources = Sources::new();
    for package in related(subject) {
        let declared = workspace
            .metadata
            .packages
            .iter()
            .filter(|it| it.id == package.id);
        for target in declared.flat_map(|it| &it.targets) {
            if !(target.is_proc_macro() || target.is_custom_build() || target.is_bench()) {
                let file = paths::relative(&workspace.root, &target.src_path);
                let mut walk = Walk {
                    subject,
                    edition: package.edition,
                    sources: &mut sources,
                };
                walk.file(&file, &Location::beside(&file));
            }
        }
    }
    sources
}

/// The package, the members that depend on it, and the members that any of those depend on.
fn related<'a>(subject: Subject<'a>) -> Vec<&'a Package> {
    let workspace = subject.workspace;
    let users = workspace
        .dependents(subject.package)
        .into_iter()
        .chain([subject.package]);
    let users: BTreeSet<&str> = users.map(|user| user.name.as_str()).collect();
    let is_related = |member: &&Package| {
        let mut family = workspace.dependents(member).into_iter().chain([*member]);
        family.any(|it| users.contains(it.name.as_str()))
    };
    workspace.members.iter().filter(is_related).collect()
}

struct Walk<'a> {
    subject: Subject<'a>,
    edition: Edition,
    sources: &'a mut Sources,
}

impl Walk<'_> {
    fn file(&mut self, file: &Utf8Path, location: &Location) {
        if self.sources.contains_key(file) {
            return;
        }
        let Some(text) = self.text(file) else { return };
        let syntax = SourceFile::parse(&text, self.edition).syntax_node();
        self.sources.insert(file.to_owned(), syntax.clone());
        self.modules(&syntax, location);
    }

    /// Never through a link, which could give one file two names.
    fn text(&self, file: &Utf8Path) -> Option<String> {
        if let Some(known) = self.subject.inventory.files.get(file) {
            return Some(known.reference.text.clone());
        }
        let root = self.subject.workspace.root.canonicalize_utf8().ok()?;
        let path = root.join(file);
        let is_plain = path.starts_with(&root) && path.canonicalize_utf8().ok()? == path;
        is_plain.then(|| fs_err::read_to_string(path).ok())?
    }

    fn modules(&mut self, list: &SyntaxNode, location: &Location) {
        for module in list.children().filter_map(ast::Module::cast) {
            let Some(name) = module.name() else { continue };
            let name = name.to_string();
            let name = name.trim_start_matches("r#");
            if name.parse::<crate::domain::Variant>().is_ok() {
                continue;
            }
            let mut metas = cfg::attributes(module.syntax()).filter_map(|it| it.meta());
            let path = metas.find(|meta| meta.simple_name().as_deref() == Some("path"));
            let path = path.and_then(|meta| cfg::string_in(meta.syntax()));
            match module.item_list() {
                Some(items) => {
                    self.modules(items.syntax(), &location.inline(name, path.as_deref()))
                }
                None => {
                    let root = &self.subject.workspace.root;
                    let (file, location) = location.file(root, name, path.as_deref());
                    self.file(&file, &location);
                }
            }
        }
    }
}
