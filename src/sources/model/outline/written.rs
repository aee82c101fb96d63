//! Paths and types as the source writes them, before any name is resolved.

use std::collections::HashMap;

use ra_ap_syntax::SyntaxNode;
use ra_ap_syntax::ast::{self, AstNode, HasGenericArgs, HasName, HasTypeBounds};

use crate::items::index::Path;
use crate::syntax::unraw;

/// A value behind one of these has the fields and the methods of what it points to.
const POINTERS: [&str; 8] = [
    "Box",
    "Arc",
    "Rc",
    "Pin",
    "Cow",
    "Ref",
    "RefMut",
    "MutexGuard",
];

#[derive(Clone, Debug, Default)]
pub struct Written {
    /// The outermost type behind any pointers. A tuple or a slice has none.
    pub head: Option<Path>,
    /// Every path in it.
    pub paths: Vec<Path>,
}

impl Written {
    pub fn of(written: Option<ast::Type>) -> Self {
        written.map_or_else(Self::default, |written| Self {
            paths: paths(written.syntax()),
            head: head(written),
        })
    }
}

pub fn segments(path: &ast::Path) -> Path {
    let names = path.segments().filter_map(|segment| segment.name_ref());
    names.map(|it| unraw(&it.to_string()).to_owned()).collect()
}

/// The whole paths within `node`.
pub fn paths(node: &SyntaxNode) -> Vec<Path> {
    let all = node.descendants().filter_map(ast::Path::cast);
    let whole = all.filter(|path| path.parent_path().is_none());
    whole.map(|path| segments(&path)).collect()
}

/// The fields of a struct by their names or positions, and those of an enum as `Variant::field`.
pub fn fields(definition: &SyntaxNode) -> HashMap<String, Written> {
    let mut fields = HashMap::new();
    for list in definition.descendants().filter_map(ast::FieldList::cast) {
        let variant = list.syntax().parent().and_then(ast::Variant::cast);
        let variant = variant.and_then(|it| it.name()).map(|it| it.to_string());
        let listed: Vec<_> = match list {
            ast::FieldList::RecordFieldList(list) => (list.fields())
                .filter_map(|field| Some((field.name()?.to_string(), field.ty())))
                .collect(),
            ast::FieldList::TupleFieldList(list) => (list.fields().enumerate())
                .map(|(position, field)| (position.to_string(), field.ty()))
                .collect(),
        };
        for (name, written) in listed {
            fields.insert(field_key(variant.as_deref(), &name), Written::of(written));
        }
    }
    fields
}

pub fn field_key(variant: Option<&str>, field: &str) -> String {
    variant.map_or(field.to_owned(), |variant| format!("{variant}::{field}"))
}

/// The traits that bound each type parameter within `node`.
pub fn bounds(node: &SyntaxNode) -> HashMap<String, Vec<Path>> {
    let mut bounds = HashMap::<String, Vec<Path>>::new();
    for node in node.descendants() {
        let (name, list) = if let Some(parameter) = ast::TypeParam::cast(node.clone()) {
            let name = parameter.name().map(|it| it.to_string());
            (name, parameter.type_bound_list())
        } else if let Some(clause) = ast::WherePred::cast(node) {
            let name = clause.ty().map(|it| it.to_string());
            (name, clause.type_bound_list())
        } else {
            continue;
        };
        let traits = list.iter().flat_map(|list| list.bounds());
        let traits = traits.filter_map(|bound| head(bound.ty()?));
        let known = bounds.entry(name.unwrap_or_default()).or_default();
        known.extend(traits);
    }
    bounds
}

fn head(mut written: ast::Type) -> Option<Path> {
    let first = |list: Option<ast::TypeBoundList>| list?.bounds().find_map(|it| it.ty());
    loop {
        written = match written {
            ast::Type::RefType(it) => it.ty()?,
            ast::Type::ParenType(it) => it.ty()?,
            ast::Type::DynTraitType(it) => first(it.type_bound_list())?,
            ast::Type::ImplTraitType(it) => first(it.type_bound_list())?,
            ast::Type::PathType(it) => {
                let path = it.path()?;
                let names = segments(&path);
                let arguments = path.segment()?.generic_arg_list();
                let is_pointer = POINTERS.contains(&names.last()?.as_str());
                let Some(arguments) = arguments.filter(|_| is_pointer) else {
                    return Some(names);
                };
                let mut parts = arguments.syntax().children();
                parts.find_map(ast::TypeArg::cast)?.ty()?
            }
            _ => return None,
        };
    }
}
