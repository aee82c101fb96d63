//! The methods of traits that a compared function may reach through a generic parameter or a trait
//! object. In service another implementation may stand there, so a call of one is an effect or a read.

use std::collections::BTreeSet;

use itertools::Itertools;
use ra_ap_syntax::ast::{self, HasName};
use ra_ap_syntax::{AstNode, SyntaxKind, T};

use crate::domain::protocol::{
    METHOD_CAN_FAIL, METHOD_FILLS, METHOD_IS_ALWAYS_BOUNDARY, METHOD_IS_ASYNC, METHOD_MUTATES,
    METHOD_RETURNS_NOTHING,
};
use crate::items::index::Kind;
use crate::items::{Function, Index, Sources};
use crate::probe::marked;
use crate::probe::runtime::RUNTIME;
use crate::syntax::{self, splice};
use crate::workspace::Edition;

/// These describe data, whoever implements them.
#[rustfmt::skip]
const DATA_TRAITS: &[&str] = &[
    "Add", "AddAssign", "AsMut", "AsRef", "BitAnd", "BitOr", "BitOrAssign", "BitXor", "Borrow",
    "BorrowMut", "Clone", "Debug", "Default", "Deref", "DerefMut", "Deserialize", "Display", "Div",
    "DoubleEndedIterator", "Drop", "Eq", "Error", "ExactSizeIterator", "Extend", "From",
    "FromIterator", "FromStr", "Future", "GlobalAlloc", "Hash", "Hasher", "Index", "IndexMut", "Into",
    "IntoFuture", "IntoIterator", "Iterator", "Mul", "MulAssign", "Neg", "Not", "Ord", "PartialEq",
    "PartialOrd", "RangeBounds", "Rem", "Serialize", "Sub", "SubAssign", "Sum", "TryFrom", "TryInto",
    "Visitor",
];

#[derive(Clone)]
pub struct Boundary {
    pub name: String,
    flags: u64,
}

impl Boundary {
    /// A default that uses `self` is none: the calls that it makes are recorded in its place.
    pub fn of(
        function: &ast::Fn,
        is_double: bool,
        used_as_objects: &BTreeSet<String>,
        index: &Index,
    ) -> Option<Self> {
        let is_always = match block_of(function) {
            Some(block) => {
                let name = trait_name(&block.trait_()?)?;
                let is_own = index.declares(&name, |it| *it == Kind::Trait);
                if !is_own && DATA_TRAITS.contains(&name.as_str()) {
                    return None;
                }
                is_own && (is_double || used_as_objects.contains(&name))
            }
            None => {
                ast::Trait::cast(function.syntax().parent()?.parent()?)?;
                let mut tokens = syntax::tokens(function.body()?.syntax());
                let uses_self = tokens.any(|it| matches!(it.kind(), T![self] | T![Self]));
                (!uses_self).then_some(true)?
            }
        };
        let receiver = function.param_list()?.self_param();
        let result = function
            .ret_type()
            .map_or(String::new(), |it| syntax::compact(it.syntax()));
        let mutates = receiver.is_some_and(|it| it.kind() == ast::SelfParamKind::MutRef);
        let is_lent = |it: ast::Param| matches!(it.ty(), Some(ast::Type::RefType(it)) if it.mut_token().is_some());
        let fills = !is_always && !mutates && function.param_list()?.params().any(is_lent);
        let flags = [
            (METHOD_FILLS, fills),
            (METHOD_IS_ALWAYS_BOUNDARY, is_always),
            (METHOD_IS_ASYNC, function.async_token().is_some()),
            (METHOD_MUTATES, mutates),
            (
                METHOD_RETURNS_NOTHING,
                result.is_empty() || result.contains("Result<()"),
            ),
            (METHOD_CAN_FAIL, result.contains("Result")),
        ];
        Some(Self {
            name: syntax::unraw(&function.name()?.to_string()).to_owned(),
            flags: flags.iter().filter(|it| it.1).map(|it| it.0).sum(),
        })
    }

    /// The first statement of the method, whose parameters have these names.
    pub fn hook(&self, parameters: &[String]) -> String {
        let Self { name, flags } = self;
        let arguments = parameters.iter().map(|it| format!("&{it}")).join(", ");
        format!(
            "let __boundary = if {RUNTIME}::is_recording() \
             {{ {RUNTIME}::Boundary::enter::<Self>({name:?}, {flags}, &[{arguments}]) }} \
             else {{ {RUNTIME}::Boundary::NONE }};"
        )
    }

    /// The text of `function` with the hook and this body. A parameter that a test double ignores
    /// gets a name, and one that it takes apart is recorded by its parts.
    pub fn around(&self, function: &Function, body: &str, edition: Edition) -> String {
        let (mut names, mut edits) = (Vec::new(), Vec::new());
        for pattern in marked::parameters(&function.syntax(edition)) {
            if let ast::Pat::WildcardPat(_) = pattern {
                names.push(format!("__ignored{}", names.len()));
                edits.extend(
                    names
                        .last()
                        .map(|it| (syntax::bytes(pattern.syntax().text_range()), it.clone())),
                );
            }
            let bindings = pattern
                .syntax()
                .descendants()
                .filter_map(ast::IdentPat::cast);
            names.extend(bindings.filter_map(|it| Some(it.name()?.to_string())));
        }
        let head = function
            .text()
            .strip_suffix(function.body())
            .unwrap_or_default();
        format!("{}{{ {} {body} }}", splice(head, edits), self.hook(&names))
    }
}

pub fn block_of(function: &ast::Fn) -> Option<ast::Impl> {
    ast::Impl::cast(function.syntax().parent()?.parent()?)
}

pub fn traits_used_as_objects(sources: &Sources) -> BTreeSet<String> {
    let nodes = sources.values().flat_map(|it| it.tree.descendants());
    let objects = nodes.filter(|it| it.kind() == SyntaxKind::DYN_TRAIT_TYPE);
    let bounds = objects
        .flat_map(|it| it.descendants())
        .filter_map(ast::TypeBound::cast);
    bounds.filter_map(|it| trait_name(&it.ty()?)).collect()
}

fn trait_name(written: &ast::Type) -> Option<String> {
    let ast::Type::PathType(path) = written else {
        return None;
    };
    Some(path.path()?.segment()?.name_ref()?.to_string())
}
