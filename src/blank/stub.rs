//! A body that compiles and says nothing.

use ra_ap_syntax::SyntaxNode;
use ra_ap_syntax::ast::{self, AstNode, HasGenericArgs};

/// Traits that `()` has, and most of the other stand-ins too.
const COMMON: [&str; 7] = ["Clone", "Copy", "Debug", "Send", "Sized", "Sync", "Unpin"];

/// Returns its lines, without braces. `todo!()` alone has no type from which the compiler could infer an
/// `impl Trait`, so a stand-in of a fitting type follows it.
pub fn body(function: &ast::Fn) -> Option<String> {
    let returned = function.ret_type().and_then(|it| it.ty());
    match returned.filter(|ty| is_opaque(ty.syntax())) {
        Some(ty) => Some(format!("todo!();\n{}", stand_in(&ty)?)),
        None => Some("todo!()".to_owned()),
    }
}

fn is_opaque(node: &SyntaxNode) -> bool {
    node.descendants()
        .any(|it| ast::ImplTraitType::can_cast(it.kind()))
}

fn stand_in(ty: &ast::Type) -> Option<String> {
    if !is_opaque(ty.syntax()) {
        return Some("todo!()".to_owned());
    }
    match ty {
        ast::Type::ImplTraitType(opaque) => implementor(opaque),
        ast::Type::ParenType(inner) => stand_in(&inner.ty()?),
        ast::Type::TupleType(tuple) => {
            let fields: Option<Vec<_>> = tuple.fields().map(|it| stand_in(&it)).collect();
            Some(format!("({},)", fields?.join(", ")))
        }
        ast::Type::PathType(path) => {
            let segment = path.path()?.segment()?;
            let mut arguments = segment.generic_arg_list()?.syntax().children();
            let first = arguments.next()?.children().find_map(ast::Type::cast)?;
            let wrapper = match segment.name_ref()?.to_string().as_str() {
                _ if arguments.any(|it| is_opaque(&it)) => return None,
                "Option" => "Some",
                "Result" => "Ok",
                "Box" => "Box::new",
                _ => return None,
            };
            Some(format!("{wrapper}({})", stand_in(&first)?))
        }
        _ => None,
    }
}

fn implementor(opaque: &ast::ImplTraitType) -> Option<String> {
    let bounds = opaque.type_bound_list()?.bounds();
    let mut values = Vec::new();
    let mut is_copy = false;
    for path in bounds.filter_map(|it| it.syntax().descendants().find_map(ast::Path::cast)) {
        let segment = path.segment()?;
        let name = segment.name_ref()?.to_string();
        is_copy |= name == "Copy";
        if !COMMON.contains(&name.as_str()) {
            values.push(value_with(&name, &segment)?);
        }
    }
    values.dedup();
    match values.as_slice() {
        [] => Some("()".to_owned()),
        [only] if !(is_copy && only.starts_with("core::")) => Some(only.clone()),
        _ => None,
    }
}

/// An expression whose type has the standard trait `name`.
fn value_with(name: &str, bound: &ast::PathSegment) -> Option<String> {
    let arguments = bound.generic_arg_list().map(|it| it.to_string());
    let value = match (name, arguments.as_deref()) {
        _ if is_opaque(bound.syntax()) => return None,
        (
            "Iterator"
            | "IntoIterator"
            | "DoubleEndedIterator"
            | "ExactSizeIterator"
            | "FusedIterator",
            _,
        ) => "core::iter::empty()",
        ("Future" | "IntoFuture", _) => "core::future::pending()",
        ("Display" | "ToString", _)
        | ("AsRef", Some("<str>" | "<[u8]>"))
        | ("Into", Some("<String>")) => "\"\"",
        ("Error", _) => "core::fmt::Error",
        ("Fn" | "FnMut" | "FnOnce", _) => {
            let count = bound.parenthesized_arg_list()?.type_args().count();
            return Some(format!("|{}| todo!()", vec!["_"; count].join(", ")));
        }
        _ => return None,
    };
    Some(value.to_owned())
}
