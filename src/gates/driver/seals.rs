//! Keeps a driver to what a caller can do, though its module can see private items.
//!
//! Each private field and function is marked `#[deprecated]` in a build of its own. The compiler,
//! which knows every type, then points at each use that a driver makes of one.

use std::collections::BTreeSet;

use camino::Utf8Path;
use itertools::Itertools;
use ra_ap_syntax::SyntaxKind::{CONST, FN, RECORD_FIELD, STATIC, TUPLE_FIELD, VARIANT};
use ra_ap_syntax::SyntaxNode;
use ra_ap_syntax::ast::{self, AstNode, HasModuleItem, HasName, HasVisibility};

use crate::items::{self, Sources, cfg};
use crate::lab::{Diagnostic, Subject};
use crate::syntax::{self, Edit, text, unraw};
use crate::workspace::Edition;

/// It goes before a driver's module.
pub const DENIAL: &str = "#[deny(deprecated)] ";
const NOTE: &str = "it is private or test code, and a driver may use only what a caller can";

pub struct Seals {
    sources: Sources,
    /// Whether each file of `sources`, in order, is built only for tests.
    are_tests: Vec<bool>,
}

impl Seals {
    pub fn of(subject: Subject) -> Self {
        let inventory = subject.inventory;
        let sources = items::tested_sources(subject.workspace, &[subject.package], inventory);
        let are_tests = sources.keys().map(|it| !inventory.files.contains_key(it));
        Self {
            are_tests: are_tests.collect(),
            sources,
        }
    }

    pub fn edits(&self) -> impl Iterator<Item = (&Utf8Path, Edit)> {
        let files = self.sources.iter().zip(&self.are_tests);
        files.flat_map(|((file, source), &is_test)| {
            let is_sealed = move |it: &SyntaxNode| is_sealed(it, is_test || is_test_code(it));
            source.tree.descendants().filter(is_sealed).map(|node| {
                let start = syntax::start_after_attributes(&node);
                let seal = format!("#[deprecated = {NOTE:?}] ");
                (file.as_path(), (start..start, seal))
            })
        })
    }

    pub fn text(&self, file: &Utf8Path) -> Option<&str> {
        Some(&self.sources.get(file)?.text)
    }

    /// The names of the tuple structs with a private field. The compiler sees no use of that field
    /// in a call of their constructor.
    pub fn constructors(&self) -> BTreeSet<String> {
        let nodes = self.sources.values().flat_map(|it| it.tree.descendants());
        let fields = nodes.filter(|it| it.kind() == TUPLE_FIELD && is_sealed(it, false));
        let owners = fields.filter_map(|it| it.ancestors().find_map(ast::Struct::cast)?.name());
        owners.map(|it| unraw(it.text()).to_owned()).collect()
    }
}

/// What the crate itself has deprecated may be private too, and cannot take a second mark.
pub fn is_broken_by(diagnostic: &Diagnostic) -> bool {
    diagnostic.lint() == Some("deprecated")
}

/// Finds where `code`, which has passed admission, could call one of the `constructors`.
pub fn find_constructor<'c>(
    code: &str,
    edition: Edition,
    constructors: &'c BTreeSet<String>,
) -> Option<&'c String> {
    let file = syntax::parse(code, edition).ok()?;
    let values = file.syntax().descendants().filter_map(ast::PathExpr::cast);
    let value_ends =
        BTreeSet::from_iter(values.map(|it| syntax::bytes(it.syntax().text_range()).end));
    let own = file
        .items()
        .filter_map(|it| ast::Struct::cast(it.syntax().clone())?.name());
    let own = BTreeSet::from_iter(own.map(|it| it.to_string()));
    let tokens = text::tokens(code);
    let at = |index: Option<usize>| index.and_then(|it| tokens.get(it)).map_or("", |it| it.text);
    tokens.iter().enumerate().find_map(|(index, token)| {
        let name = constructors.get(token.word()?)?;
        let before = (1..=3)
            .map(|back| at(index.checked_sub(back)))
            .collect_vec();
        let is_own = own.contains(name) && before[0] != ":" && at(Some(index + 1)) != "as";
        let is_variant = before[..2] == [":", ":"] && before[2].starts_with(char::is_uppercase);
        // Inside an `impl` for the type, `Self` is its constructor.
        let is_usable = value_ends.contains(&token.end())
            || ["(", "as"].contains(&at(Some(index + 1)))
            || before[0] == "for";
        (is_usable && !is_variant && !is_own).then_some(name)
    })
}

/// A function of any wider visibility is one that the invariants' check calls too.
fn is_sealed(node: &SyntaxNode, is_test: bool) -> bool {
    let visibility = || ast::AnyHasVisibility::cast(node.clone()).and_then(|it| it.visibility());
    let holder = node.parent().and_then(|it| it.parent());
    let is_held_by = |kind| holder.as_ref().is_some_and(|it| it.kind() == kind);
    let implements_a_trait =
        (holder.clone().and_then(ast::Impl::cast)).is_some_and(|it| it.trait_().is_some());
    let is_sealed = match node.kind() {
        RECORD_FIELD | TUPLE_FIELD => {
            !is_held_by(VARIANT) && visibility().is_none_or(|it| it.to_string() != "pub")
        }
        FN | CONST if implements_a_trait => false,
        FN if is_held_by(ra_ap_syntax::SyntaxKind::TRAIT) => is_test,
        FN | STATIC => is_test || visibility().is_none(),
        CONST => is_test,
        _ => false,
    };
    is_sealed && !cfg::has_attribute(node, "deprecated")
}

fn is_test_code(node: &SyntaxNode) -> bool {
    node.ancestors().any(|it| cfg::is_test_code(&it))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn private_fields_private_functions_and_test_code_are_sealed() {
        let source = "
            pub struct A { pub open: u8, shut: u8, pub(crate) inner: u8 }
            pub enum B { One { variant: u8 }, Two(u8) }
            impl A { pub fn new() {} pub(crate) fn step() {} fn set() {} #[deprecated] fn old() {} }
            impl Clone for A { fn clone(&self) -> A { todo!() } }
            trait T { fn provided() {} }
            const MOST: u8 = 1;
            static COUNT: u8 = 0;
            #[cfg(test)] impl A { pub fn forge() {} pub const ODD: u8 = 0; }";
        let file = syntax::parse(source, Edition::CURRENT).unwrap();
        let nodes = file.syntax().descendants();
        let sealed = nodes.filter(|it| is_sealed(it, is_test_code(it)));
        let mut names = sealed.filter_map(|it| ast::AnyHasName::cast(it)?.name());
        assert_eq!(names.join(" "), "shut inner set COUNT forge ODD");
    }

    #[test]
    fn a_private_constructor_is_found_wherever_it_could_be_called() {
        let constructors = BTreeSet::from(["Log".to_owned()]);
        let finds = |code: &str| find_constructor(code, Edition::CURRENT, &constructors).is_some();
        for code in [
            "fn f() { crate::Log(vec![]); }",
            "fn f() { vec![Log(x)]; }",
            "fn f() { list.map(Log); }",
            "use super::Log as Other;",
            "struct Log(u8); fn f() { super::Log(vec![]); }",
            "impl Make for Log { fn make() -> Self { Self(vec![]) } }",
        ] {
            assert!(finds(code), "{code}");
        }
        for code in [
            "use super::{Entry, Log};",
            "fn f(log: Log) -> (u8, Log) { (0, Log::new()) }",
            "fn f() { Message::Log(x); }",
            "struct Log(u8); fn f() { Log(0); }",
        ] {
            assert!(!finds(code), "{code}");
        }
    }
}
