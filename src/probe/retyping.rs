//! Calls of a generic item at other types than its tests', where its bounds allow.

use std::collections::BTreeMap;

use itertools::Itertools;
use ra_ap_syntax::ast::{self, HasGenericParams, HasName, HasTypeBounds};
use ra_ap_syntax::{AstNode, SourceFile, SyntaxKind, SyntaxNode};

use super::runtime::RUNTIME;
use crate::items::{Item, Owner};
use crate::syntax;
use crate::workspace::Edition;

/// Both other types have these traits.
const COMMON: [&str; 11] = [
    "Clone",
    "Copy",
    "Debug",
    "Default",
    "Display",
    "PartialEq",
    "PartialOrd",
    "Send",
    "Sized",
    "Sync",
    "Unpin",
];
/// A float lacks these.
const TOTAL: [&str; 3] = ["Eq", "Hash", "Ord"];

/// The statement that offers them to the runtime. The item has this `number`.
pub fn offer(item: &Item, number: usize, function: &ast::Fn, edition: Edition) -> Option<String> {
    let block = match &item.owner {
        Owner::Free => None,
        Owner::Inherent(block) => {
            let file = SourceFile::parse(&format!("{} {{}}", block.header), edition).syntax_node();
            Some(file.children().find_map(ast::Impl::cast)?)
        }
        Owner::TraitImpl(_) | Owner::TraitDefault(_) => return None,
    };
    let calls = calls(function, block.as_ref())?;
    Some(format!(
        "{RUNTIME}::offer_types({number}, [{}]);",
        calls.join(", ")
    ))
}

/// One call with floats, which have values that do not compare, and one with values that tie.
fn calls(function: &ast::Fn, block: Option<&ast::Impl>) -> Option<[String; 2]> {
    let is_plain = function.async_token().is_none()
        && function.const_token().is_none()
        && function.unsafe_token().is_none();
    let inputs = function.param_list()?;
    let hides_type =
        (inputs.syntax().descendants()).any(|it| ast::ImplTraitType::can_cast(it.kind()));
    let own = bounds(function)?;
    let mut all = block.map_or(Some(BTreeMap::new()), bounds_of_block)?;
    all.extend(own.clone());
    add_predicates(function, &mut all)?;
    let is_known = |it: &String| COMMON.contains(&&**it) || TOTAL.contains(&&**it);
    if !is_plain || hides_type || all.is_empty() || !all.values().flatten().all(is_known) {
        return None;
    }
    let count = inputs.params().count() + usize::from(inputs.self_param().is_some());
    let arguments = String::from_iter((0..count).map(|it| format!("__{it}, ")));
    let tied = format!("{RUNTIME}::Tied");
    let is_partial = |name: &str| !all[name].iter().any(|it| TOTAL.contains(&&**it));
    let call = |has_floats: bool| {
        let chosen = |name: &str| {
            if has_floats && is_partial(name) {
                "f64"
            } else {
                &tied
            }
        };
        let owner = block.and_then(ast::Impl::self_ty).map(|it| {
            let word = |it: ra_ap_syntax::SyntaxToken| match it.text() {
                name if all.contains_key(name) => chosen(name).to_owned(),
                _ if it.kind() == SyntaxKind::LIFETIME_IDENT => "'_".to_owned(),
                other => other.to_owned(),
            };
            format!("<{}>::", syntax::tokens(it.syntax()).map(word).join(" "))
        });
        let label = (all.keys()).map(|it| format!("{it} = {}", chosen(it).replace(&tied, "Tied")));
        format!(
            "Some(({:?}, |__maker| {{ let ({arguments}) = __maker.arguments(); let _ = {}{}::<{}>({arguments}); }}))",
            label.format(", ").to_string(),
            owner.unwrap_or_default(),
            function.name().map(|it| it.to_string()).unwrap_or_default(),
            own.iter().map(|it| chosen(&it.0)).join(", "),
        )
    };
    let with_floats = all.keys().any(|it| is_partial(it)).then(|| call(true));
    Some([
        with_floats.unwrap_or_else(|| "None".to_owned()),
        call(false),
    ])
}

fn bounds_of_block(block: &ast::Impl) -> Option<BTreeMap<String, Vec<String>>> {
    let mut all = BTreeMap::from_iter(bounds(block)?);
    add_predicates(block, &mut all)?;
    Some(all)
}

/// Its type parameters in order, each with the traits that are written beside it.
fn bounds(owner: &impl HasGenericParams) -> Option<Vec<(String, Vec<String>)>> {
    let all = owner.generic_param_list().into_iter();
    let mut found = Vec::new();
    for parameter in all.flat_map(|it| it.generic_params()) {
        match parameter {
            ast::GenericParam::TypeParam(it) => found.push((it.name()?.to_string(), traits(&it))),
            ast::GenericParam::LifetimeParam(_) => {}
            ast::GenericParam::ConstParam(_) => return None,
        }
    }
    Some(found)
}

/// Returns `None` if its `where` clause bounds anything but a parameter.
fn add_predicates(
    owner: &impl HasGenericParams,
    all: &mut BTreeMap<String, Vec<String>>,
) -> Option<()> {
    for predicate in owner.where_clause().iter().flat_map(|it| it.predicates()) {
        if let Some(bounded) = predicate.ty() {
            all.get_mut(&bounded.to_string())?
                .extend(traits(&predicate));
        }
    }
    Some(())
}

fn traits(bounded: &impl HasTypeBounds) -> Vec<String> {
    let bounds = bounded
        .type_bound_list()
        .into_iter()
        .flat_map(|it| it.bounds());
    let name = |written: &SyntaxNode| {
        let text = written.to_string();
        let is_of_std = ["std::", "core::", "fmt::", "hash::", "cmp::"]
            .iter()
            .any(|it| text.starts_with(it));
        match text
            .rsplit_once("::")
            .filter(|_| is_of_std && !text.contains('<'))
        {
            Some((_, last)) => last.to_owned(),
            None => text,
        }
    };
    Vec::from_iter(bounds.filter_map(|it| Some(name(it.ty()?.syntax()))))
}

#[cfg(test)]
mod tests {
    use expect_test::expect;

    use super::*;

    fn called(code: &str) -> String {
        let file = SourceFile::parse(code, Edition::Edition2021).syntax_node();
        let function = file.descendants().find_map(ast::Fn::cast).unwrap();
        let block = file.descendants().find_map(ast::Impl::cast);
        let calls = calls(&function, block.as_ref()).into_iter().flatten();
        let mut shown =
            calls.filter_map(|it| Some(it.split_once("let _ = ")?.1.split_once('(')?.0.to_owned()));
        shown.join(" and ").replace(&format!("{RUNTIME}::"), "") + "\n"
    }

    #[test]
    fn other_types_are_tried_only_where_every_bound_allows_them() {
        let allowed = [
            "fn f<T: PartialOrd + Copy>(a: &[T]) {}",
            "fn f<'a, V, K: 'a>(a: V, b: &'a K) where K: std::hash::Hash + Eq {}",
            "impl<'a, T: Ord> Queue<'a, T> { fn f(&self) {} }",
        ];
        expect![[r#"
            f::<f64> and f::<Tied>
            f::<f64, Tied> and f::<Tied, Tied>
            <Queue < '_ , Tied >>::f::<>
        "#]]
        .assert_eq(&allowed.map(called).concat());
        for refused in [
            "fn f(a: u8) {}",
            "fn f<T: Wire>(a: T) {}",
            "fn f<T: PartialEq<u8>>(a: T) {}",
            "fn f<T>(a: T) where Vec<T>: Wire {}",
            "fn f<T, const N: usize>(a: [T; N]) {}",
            "fn f<T>(a: T, b: impl Fn(T)) {}",
            "async fn f<T>(a: T) {}",
            "impl<S: Storage> Node<S> { fn f<T>(&self, a: T) {} }",
        ] {
            assert_eq!(called(refused), "\n", "{refused}");
        }
    }
}
