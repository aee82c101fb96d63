//! Generated code that lets the runtime take the workspace's own types apart and rebuild them.

use camino::Utf8PathBuf;
use ra_ap_syntax::ast::{self, HasGenericParams, HasName, HasVisibility};
use ra_ap_syntax::{AstNode, SyntaxKind, SyntaxNode};

use super::recording::is_outside_rewriting;
use super::runtime::RUNTIME;

use crate::items::{Sources, cfg};

/// An `impl Reflect`, to go right after its type, where private fields are visible.
pub struct Reflection {
    pub name: String,
    pub file: Utf8PathBuf,
    pub offset: usize,
    pub code: String,
}

pub fn generate(sources: &Sources) -> Vec<Reflection> {
    let mut reflections = Vec::new();
    for (file, source) in sources {
        let types = source.tree.descendants().filter_map(ast::Adt::cast);
        for declared in types.filter(|it| is_outside_rewriting(it.syntax())) {
            reflections.extend(implement(&declared).map(|(name, code)| Reflection {
                name,
                file: file.clone(),
                offset: declared.syntax().text_range().end().into(),
                code,
            }));
        }
    }
    reflections
}

/// A struct counts as one variant.
struct Variant {
    conditions: String,
    path: String,
    name: String,
    fields: Vec<Field>,
}

struct Field {
    conditions: String,
    name: String,
    /// Whether a caller can set it.
    open: bool,
}

fn implement(declared: &ast::Adt) -> Option<(String, String)> {
    let name = declared.name()?.to_string();
    let variants = variants(declared, &name).filter(|variants| !variants.is_empty())?;
    let count = variants.len();
    let (mut read, mut build) = (String::new(), String::new());
    for (number, variant) in variants.iter().enumerate() {
        let (conditions, path, name) = (&variant.conditions, &variant.path, &variant.name);
        let (mut pattern, mut values, mut parts) = (String::new(), String::new(), String::new());
        for (index, field) in variant.fields.iter().enumerate() {
            let (conditions, name, open) = (&field.conditions, &field.name, field.open);
            let shown = name.trim_start_matches("r#");
            pattern += &format!("{conditions}{name}: ref __field{index}, ");
            values += &format!("{conditions}({shown:?}, {open}, __field{index}), ");
            parts += &format!("{conditions}{name}: __parts.next({open}), ");
        }
        read += &format!(
            "{conditions}{path} {{ {pattern}}} => \
             __reader.composite({RUNTIME}::type_name::<Self>(), ({name:?}, {number}, {count}), &[{values}]), "
        );
        build += &format!("{conditions}{number} => {path} {{ {parts}}}, ");
    }
    let (parameters, arguments) = generics(declared)?;
    let bounds = declared
        .where_clause()
        .map(|it| it.to_string())
        .unwrap_or_default();
    let code = format!(
        " {}impl<{parameters}> {RUNTIME}::Reflect for {name}<{arguments}> {bounds} {{ \
         fn read(&self, __reader: &mut {RUNTIME}::Reader) -> {RUNTIME}::Node {{ match *self {{ {read}}} }} \
         fn build(__node: &{RUNTIME}::Node, __builder: &mut {RUNTIME}::Builder) -> Self {{ \
         let mut __parts = __builder.parts(__node, {count}); \
         match __parts.variant {{ {build}_ => __parts.missing() }} }} }}",
        conditions(declared.syntax())
    );
    Some((name, code))
}

fn variants(declared: &ast::Adt, name: &str) -> Option<Vec<Variant>> {
    match declared {
        ast::Adt::Struct(it) => Some(vec![Variant {
            conditions: String::new(),
            path: "Self".to_owned(),
            name: name.to_owned(),
            fields: fields(declared, it.field_list())?,
        }]),
        ast::Adt::Enum(it) => {
            let variant = |variant: ast::Variant| {
                let name = variant.name()?.to_string();
                Some(Variant {
                    conditions: conditions(variant.syntax()),
                    path: format!("Self::{name}"),
                    name,
                    fields: fields(declared, variant.field_list())?,
                })
            };
            it.variant_list()?.variants().map(variant).collect()
        }
        ast::Adt::Union(_) => None,
    }
}

fn fields(owner: &ast::Adt, list: Option<ast::FieldList>) -> Option<Vec<Field>> {
    let is_open = |visibility: Option<ast::Visibility>| {
        matches!(owner, ast::Adt::Enum(_)) || visibility.is_some_and(|it| it.to_string() == "pub")
    };
    match list {
        None => Some(Vec::new()),
        Some(ast::FieldList::RecordFieldList(list)) => {
            let field = |field: ast::RecordField| {
                Some(Field {
                    conditions: conditions(field.syntax()),
                    name: field.name()?.to_string(),
                    open: is_open(field.visibility()),
                })
            };
            list.fields().map(field).collect()
        }
        Some(ast::FieldList::TupleFieldList(list)) => {
            let is_newtype = list.fields().count() == 1;
            let field = |(index, field): (usize, ast::TupleField)| {
                let is_plain = is_newtype && field.ty().is_some_and(|it| is_scalar(&it));
                // A `cfg` would renumber the fields after it.
                conditions(field.syntax()).is_empty().then(|| Field {
                    conditions: String::new(),
                    name: index.to_string(),
                    open: is_plain || is_open(field.visibility()),
                })
            };
            list.fields().enumerate().map(field).collect()
        }
    }
}

/// A newtype around anything else, such as a sorted list, is likely to guard an invariant.
fn is_scalar(written: &ast::Type) -> bool {
    if let ast::Type::ArrayType(array) = written {
        return array.ty().is_some_and(|element| is_scalar(&element));
    }
    let name = written.to_string();
    let width = name.strip_prefix(['u', 'i', 'f']).unwrap_or("");
    name == "bool" || ["8", "16", "32", "64", "128", "size"].contains(&width)
}

/// The parameters without their defaults, and the arguments that name them.
pub fn generics(declared: &ast::Adt) -> Option<(String, String)> {
    let (mut parameters, mut arguments) = (String::new(), String::new());
    for parameter in declared
        .generic_param_list()
        .iter()
        .flat_map(|list| list.generic_params())
    {
        let parts = parameter.syntax().children_with_tokens();
        parameters.extend(
            parts
                .take_while(|it| it.kind() != SyntaxKind::EQ)
                .map(|it| it.to_string()),
        );
        arguments += &match parameter {
            ast::GenericParam::ConstParam(it) => it.name()?.to_string(),
            ast::GenericParam::LifetimeParam(it) => it.lifetime()?.to_string(),
            ast::GenericParam::TypeParam(it) => it.name()?.to_string(),
        };
        parameters += ", ";
        arguments += ", ";
    }
    Some((parameters, arguments))
}

/// The `cfg` attributes of `node`.
pub fn conditions(node: &SyntaxNode) -> String {
    let is_cfg = |attribute: &ast::Attr| matches!(attribute.meta(), Some(ast::Meta::CfgMeta(_)));
    cfg::attributes(node)
        .filter(is_cfg)
        .map(|attribute| format!("{attribute} "))
        .collect()
}
