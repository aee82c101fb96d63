//! What `cfg` conditions come to, as far as that is known before a build.

use std::collections::BTreeSet;

use ra_ap_syntax::ast::{self, AstNode, AstToken};
use ra_ap_syntax::{SyntaxKind, SyntaxNode};

use crate::syntax;
use crate::workspace::Workspace;

/// The names that the target alone decides. Profiles, flags and build scripts decide the others.
const PLATFORM_NAMES: [&str; 11] = [
    "unix",
    "windows",
    "target_abi",
    "target_arch",
    "target_endian",
    "target_env",
    "target_family",
    "target_has_atomic",
    "target_os",
    "target_pointer_width",
    "target_vendor",
];

/// The build that the user selected. Every answer is `None` where only the build can tell.
pub struct Configuration<'a> {
    pub workspace: &'a Workspace,
    pub features: BTreeSet<String>,
}

impl Configuration<'_> {
    /// Whether it holds in the build that users ship.
    pub fn holds(&self, condition: &ast::CfgPredicate) -> Option<bool> {
        evaluate(condition, &|name, value| match name {
            "test" | "doctest" => Some(false),
            _ => self.option(name, value),
        })
    }

    /// Whether it may hold in that build or in the tests'.
    pub fn may_hold(&self, condition: &ast::CfgPredicate) -> bool {
        evaluate(condition, &|name, value| self.option(name, value)) != Some(false)
    }

    fn option(&self, name: &str, value: Option<&str>) -> Option<bool> {
        match (name, value) {
            ("doc", None) => Some(false),
            ("feature", Some(feature)) => Some(self.features.contains(feature)),
            _ if !PLATFORM_NAMES.contains(&name) => None,
            (_, None) => Some(self.workspace.platform()?.contains(name)),
            (_, Some(value)) => {
                Some((self.workspace.platform()?).contains(&format!("{name}=\"{value}\"")))
            }
        }
    }
}

/// Whether `node` is a test, or is compiled for tests alone.
pub fn is_test_code(node: &SyntaxNode) -> bool {
    attributes(node).any(|attribute| marks_test_code(&attribute))
}

pub fn marks_test_code(attribute: &ast::Attr) -> bool {
    match attribute.meta() {
        Some(ast::Meta::CfgMeta(cfg)) => cfg.cfg_predicate().is_some_and(|it| needs_test(&it)),
        Some(meta) => matches!(
            last_name(&meta).as_deref(),
            Some("test" | "bench" | "rstest" | "test_case" | "quickcheck" | "proptest")
        ),
        None => false,
    }
}

pub fn needs_test(condition: &ast::CfgPredicate) -> bool {
    let under = |testing: bool| {
        evaluate(condition, &|name, _| {
            matches!(name, "test" | "doctest").then_some(testing)
        })
    };
    under(false) == Some(false) && under(true) != Some(false)
}

/// The outer attributes of `node`, then the inner ones.
pub fn attributes(node: &SyntaxNode) -> impl Iterator<Item = ast::Attr> + use<> {
    let is_list = |it: &SyntaxNode| {
        matches!(
            it.kind(),
            SyntaxKind::ITEM_LIST | SyntaxKind::ASSOC_ITEM_LIST
        )
    };
    let lists = std::iter::once(node.clone()).chain(node.children().filter(is_list));
    lists.flat_map(|list| list.children().filter_map(ast::Attr::cast))
}

/// Whether `node` has the attribute, under any `cfg_attr`.
pub fn has_attribute(node: &SyntaxNode, name: &str) -> bool {
    let mut metas = attributes(node).flat_map(|attribute| attribute.skip_cfg_attrs());
    metas.any(|meta| meta.simple_name().as_deref() == Some(name))
}

/// `instrument` for `#[tracing::instrument(…)]`.
pub fn last_name(meta: &ast::Meta) -> Option<String> {
    Some(meta.path()?.segment()?.syntax().to_string())
}

/// The value of a string literal directly under `node`.
pub fn string_in(node: &SyntaxNode) -> Option<String> {
    let literal = syntax::tokens(node).find_map(ast::String::cast)?;
    Some(literal.value().ok()?.into_owned())
}

type Options<'a> = dyn Fn(&str, Option<&str>) -> Option<bool> + 'a;

fn evaluate(condition: &ast::CfgPredicate, options: &Options) -> Option<bool> {
    let node = condition.syntax();
    let name = syntax::tokens(node).next()?;
    let operands = || {
        let operands = node.children().filter_map(ast::CfgPredicate::cast);
        Vec::from_iter(operands.map(|it| evaluate(&it, options)))
    };
    let decided_by = |value: bool| match operands() {
        all if all.contains(&Some(value)) => Some(value),
        all if all.contains(&None) => None,
        _ => Some(!value),
    };
    match (condition, name.text()) {
        (ast::CfgPredicate::CfgAtom(_), "true") => Some(true),
        (ast::CfgPredicate::CfgAtom(_), "false") => Some(false),
        (ast::CfgPredicate::CfgAtom(_), name) => options(name, string_in(node).as_deref()),
        (_, "all") => decided_by(false),
        (_, "any") => decided_by(true),
        (_, "not") => operands().first().copied().flatten().map(|holds| !holds),
        _ => None,
    }
}
