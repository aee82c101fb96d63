//! A value as a Rust expression, in a child module of the item's.

use itertools::Itertools;
use ra_ap_syntax::ast::{self, HasVisibility};
use ra_ap_syntax::{AstNode, SourceFile, SyntaxKind};

use crate::domain::protocol::{Data, DataField, Form, Order};
use crate::items::Item;
use crate::items::index::{Declaration, Kind};
use crate::lab::Subject;

pub struct Scope<'a> {
    subject: Subject<'a>,
    module: Vec<String>,
    /// Nothing else tells the type of a number, so it gets a suffix.
    is_generic: bool,
}

impl<'a> Scope<'a> {
    pub fn new(subject: Subject<'a>, item: &Item, is_generic: bool) -> Self {
        let inline = item.inline_modules.iter().map(|it| &it.name);
        let module = subject.inventory.files[&item.file]
            .module
            .iter()
            .chain(inline);
        Self {
            subject,
            module: module.cloned().collect(),
            is_generic,
        }
    }

    pub fn expression(&self, data: &Data) -> Option<String> {
        if hides_a_wrapper(&data.type_name) {
            return None;
        }
        let name = short_name(&data.type_name);
        let suffix = if self.is_generic { name } else { "" };
        Some(match &data.form {
            Form::Integer(value) if name == "u128" => format!("{}{suffix}", *value as u128),
            Form::Integer(value) => format!("{value}{suffix}"),
            Form::Float(bits) => match f64::from_bits(*bits) {
                value if value.is_finite() => format!("{value:?}{suffix}"),
                f64::INFINITY => format!("{name}::INFINITY"),
                f64::NEG_INFINITY => format!("{name}::NEG_INFINITY"),
                _ => format!("{name}::NAN"),
            },
            Form::Flag(value) => value.to_string(),
            Form::Text(bytes) => format!("String::from({:?})", str::from_utf8(bytes).ok()?),
            Form::Bytes(Order::Array, bytes) => format!("{bytes:?}"),
            Form::Bytes(_, bytes) if data.type_name.starts_with("bytes::") => {
                format!("bytes::{name}::from_iter(Vec::<u8>::from({bytes:?}))")
            }
            Form::Bytes(_, bytes) => format!("Vec::<u8>::from({bytes:?})"),
            Form::List(order, elements) => {
                let elements = self.all(elements.iter())?.join(", ");
                match (order, name) {
                    (Order::Array, _) => format!("[{elements}]"),
                    (_, "Vec") => format!("vec![{elements}]"),
                    _ if is_collection(data) => {
                        format!("std::collections::{name}::from([{elements}])")
                    }
                    _ => return None,
                }
            }
            Form::Composite(.., fields) => self.composite(data, fields)?,
            Form::Other(_) => return None,
        })
    }

    /// What a pattern or a literal of this struct or variant starts with. A tuple has nothing there.
    pub fn constructor(&self, data: &Data) -> Option<String> {
        let Form::Composite(variant, _, _, fields) = &data.form else {
            return None;
        };
        let path = data.type_name.split('<').next()?;
        match path {
            _ if variant.is_empty() => return Some(String::new()),
            "core::option::Option" | "core::result::Result" => return Some(variant.clone()),
            "core::ops::range::Range" => return Some("std::ops::Range".to_owned()),
            "core::ops::range::Bound" => return Some(format!("std::ops::Bound::{variant}")),
            "core::cmp::Reverse" => return Some("std::cmp::Reverse".to_owned()),
            _ => {}
        }
        let segments = path.split("::").collect_vec();
        let [owner, module @ .., name] = &segments[..] else {
            return None;
        };
        let Some(declared) = self.declaration(module, name) else {
            let mut members = self.subject.workspace.members.iter();
            let is_other_member = members.any(|it| {
                it.name != self.subject.package.name && it.name.replace('-', "_") == *owner
            });
            let variant = if variant == name {
                String::new()
            } else {
                format!("::{variant}")
            };
            let is_open = fields.iter().all(|it| it.open);
            return (is_other_member && is_open).then(|| format!("{path}{variant}"));
        };
        let path = if self.module == module {
            (*name).to_owned()
        } else {
            format!("crate::{}", segments[1..].join("::"))
        };
        match declared {
            ast::Adt::Enum(_) => Some(format!("{path}::{variant}")),
            _ => Some(path),
        }
    }

    /// Whether the field can be named, and holds its value with no wrapper in between.
    pub fn can_use(&self, data: &Data, field: &DataField) -> bool {
        let segments = data
            .type_name
            .split('<')
            .next()
            .unwrap_or_default()
            .split("::")
            .collect_vec();
        let (Form::Composite(variant, ..), [_, module @ .., name]) = (&data.form, &segments[..])
        else {
            return field.open;
        };
        let Some(declared) = self.declaration(module, name) else {
            return field.open;
        };
        let list = match &declared {
            ast::Adt::Enum(it) => {
                let mut variants = it.variant_list().into_iter().flat_map(|it| it.variants());
                let named = variants
                    .find(|it| crate::syntax::item_name(it.syntax()).as_ref() == Some(variant));
                named.and_then(|it| it.field_list())
            }
            _ => declared.syntax().children().find_map(ast::FieldList::cast),
        };
        let all = list.iter().flat_map(|it| it.syntax().children());
        let written = all.enumerate().find(|(index, node)| {
            let name = crate::syntax::item_name(node).unwrap_or(index.to_string());
            crate::syntax::unraw(&name) == field.name
        });
        written.is_some_and(|(_, node)| {
            let visibility =
                ast::AnyHasVisibility::cast(node.clone()).and_then(|it| it.visibility());
            let inside = match visibility
                .map(|it| crate::syntax::compact(it.syntax()))
                .as_deref()
            {
                _ if declared.syntax().kind() == SyntaxKind::ENUM => &[],
                Some("pub" | "pub(crate)") => &[],
                Some("pub(super)") => &module[..module.len().saturating_sub(1)],
                _ => module,
            };
            let written = node.children().find_map(ast::Type::cast);
            self.module
                .get(..inside.len())
                .is_some_and(|it| it == inside)
                && written.is_some_and(|it| !hides_a_wrapper(&it.to_string()))
        })
    }

    fn composite(&self, data: &Data, fields: &[DataField]) -> Option<String> {
        let values = self.all(fields.iter().map(|it| &it.data))?;
        if is_duration(data) {
            return Some(format!("std::time::Duration::new({})", values.join(", ")));
        }
        let constructor = self.constructor(data)?;
        if !fields.iter().all(|it| self.can_use(data, it)) {
            return None;
        }
        Some(match &values[..] {
            [only] if constructor.is_empty() => format!("({only},)"),
            [] if !constructor.is_empty() => constructor,
            _ if is_positional(fields) => format!("{constructor}({})", values.join(", ")),
            _ => {
                let mut named = fields
                    .iter()
                    .zip(&values)
                    .map(|(it, value)| format!("{}: {value}", field_name(it)));
                format!("{constructor} {{ {} }}", named.join(", "))
            }
        })
    }

    fn all<'d>(&self, parts: impl Iterator<Item = &'d Data>) -> Option<Vec<String>> {
        parts.map(|it| self.expression(it)).collect()
    }

    /// The type of this name in that module of the package, unless it is the tests' own.
    fn declaration(&self, module: &[&str], name: &str) -> Option<ast::Adt> {
        let inventory = self.subject.inventory;
        let parsed = |it: &Declaration| {
            let site = it
                .site
                .as_ref()
                .filter(|site| it.kind == Kind::Type && !site.is_test)?;
            let path = inventory.files[&it.file]
                .module
                .iter()
                .chain(&site.inline_modules);
            let text = path
                .eq(module)
                .then(|| &inventory.text(&it.file)[site.range.clone()])?;
            let file = SourceFile::parse(text, inventory.edition).syntax_node();
            file.children().find_map(ast::Adt::cast)
        };
        inventory.index().named(name).find_map(parsed)
    }
}

/// A value that is read through one of these looks like its content.
pub fn hides_a_wrapper(written: &str) -> bool {
    let wrappers = [
        "&", "Box<", "Cell<", "Mutex<", "RwLock<", "Guard<", "Atomic",
    ];
    wrappers.iter().any(|it| written.contains(it))
}

/// An iterator is read as a list too.
pub fn is_collection(data: &Data) -> bool {
    #[rustfmt::skip]
    const NAMES: [&str; 8] = [
        "Vec", "VecDeque", "LinkedList", "BinaryHeap", "BTreeMap", "BTreeSet", "HashMap", "HashSet",
    ];
    data.type_name.starts_with('[') || NAMES.contains(&short_name(&data.type_name))
}

pub fn is_duration(data: &Data) -> bool {
    data.type_name == "core::time::Duration"
}

pub fn is_positional(fields: &[DataField]) -> bool {
    fields.first().is_none_or(|it| it.name == "0")
}

pub fn field_name(field: &DataField) -> String {
    let is_keyword =
        SyntaxKind::from_keyword(&field.name, crate::workspace::Edition::Edition2021).is_some();
    format!("{}{}", if is_keyword { "r#" } else { "" }, field.name)
}

fn short_name(type_name: &str) -> &str {
    let path = type_name.split('<').next().unwrap_or_default();
    path.rsplit("::").next().unwrap_or_default()
}
