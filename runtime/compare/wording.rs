//! Trees and their differences, as a person reads them.

use std::fmt::Write;

use super::effects::step;
use super::tree::{Node, Order, Shape};

const MOST_DIFFERENCES: usize = 6;
const VALUE_WIDTH: usize = 240;
const ARGUMENT_WIDTH: usize = 1000;
const LONG: usize = 64;

/// A place at which two trees differ, and what each holds there.
pub(super) struct Difference {
    pub path: String,
    pub sides: [String; 2],
}

/// Both trees are composites of named parts: arguments, or an outcome.
pub(super) fn differences(one: &Node, other: &Node) -> Vec<Difference> {
    let mut found = Vec::new();
    collect(one, other, "", &mut found);
    found.truncate(MOST_DIFFERENCES);
    found
}

/// The arguments, and how they were changed from the test's.
pub(super) fn input(original: &Node, input: &Node) -> String {
    let mut text = parts(input);
    for change in differences(original, input) {
        let [before, after] = &change.sides;
        text += &format!("\nperturbed: {} from {before} to {after}", change.path);
    }
    for injection in input.injections() {
        text += &format!("\ninjected: {}", injection.label);
    }
    text
}

/// One line for each named part.
fn parts(tree: &Node) -> String {
    let Shape::Composite(_, fields) = &tree.shape else {
        return show(tree, ARGUMENT_WIDTH);
    };
    let lines = fields
        .iter()
        .filter(|it| !matches!(it.node.shape, Shape::Injections(_)))
        .map(|it| format!("{} = {}", it.name, show(&it.node, ARGUMENT_WIDTH)));
    lines.collect::<Vec<_>>().join("\n")
}

pub(super) fn show(node: &Node, width: usize) -> String {
    let mut text = String::new();
    write(node, &mut text, width);
    match text.char_indices().nth(width) {
        Some((end, _)) => text[..end].to_owned() + "…",
        None => text,
    }
}

fn collect(one: &Node, other: &Node, path: &str, found: &mut Vec<Difference>) {
    if one.digest() == other.digest() || found.len() >= MOST_DIFFERENCES {
        return;
    }
    match (&one.shape, &other.shape) {
        // Each is told in words of its own.
        (Shape::Injections(_), _) => {}
        _ if path == step::EFFECTS => {}
        (Shape::Shared(_, one), Shape::Shared(_, other)) => collect(one, other, path, found),
        (Shape::Composite(variant, ones), Shape::Composite(others_variant, others))
            if variant.name == others_variant.name
                && (ones.len() > 1 || path.is_empty() || ones[0].name != "0") =>
        {
            let dot = if path.is_empty() { "" } else { "." };
            for (one, other) in ones.iter().zip(others) {
                collect(
                    &one.node,
                    &other.node,
                    &format!("{path}{dot}{}", one.name),
                    found,
                );
            }
        }
        (Shape::List(Order::Sequence | Order::Array, ones), Shape::List(_, others))
            if ones.len() == others.len() =>
        {
            for (index, (one, other)) in ones.iter().zip(others).enumerate() {
                collect(one, other, &format!("{path}[{index}]"), found);
            }
        }
        (Shape::List(Order::Map, ones), Shape::List(_, others)) if keys(ones) == keys(others) => {
            for (one, other) in ones.iter().zip(others) {
                if let (Some(key), Some(one), Some(other)) =
                    (one.child(0), one.child(1), other.child(1))
                {
                    collect(one, other, &format!("{path}[{}]", show(key, 40)), found);
                }
            }
        }
        _ => found.push(Difference {
            path: path.to_owned(),
            sides: [one, other].map(|node| show(node, VALUE_WIDTH)),
        }),
    }
}

fn keys(entries: &[Node]) -> Vec<Option<u64>> {
    entries
        .iter()
        .map(|entry| entry.child(0).map(Node::digest))
        .collect()
}

/// Stops soon after `text` has passed `width`.
fn write(node: &Node, text: &mut String, width: usize) {
    if text.len() > 4 * width {
        return;
    }
    // What is long is cut off, and its length may be all that matters.
    let _ = match &node.shape {
        Shape::Text(value) if value.len() > LONG => write!(text, "({} bytes) ", value.len()),
        Shape::Bytes(_, bytes) if bytes.len() > LONG => write!(text, "({} bytes) ", bytes.len()),
        Shape::List(_, all) if all.len() > LONG => write!(text, "({} elements) ", all.len()),
        _ => Ok(()),
    };
    let _ = match &node.shape {
        Shape::Integer(value) if node.type_name == "u128" => write!(text, "{}", *value as u128),
        Shape::Integer(value) => write!(text, "{value}"),
        Shape::Float(value) => write!(text, "{value:?}"),
        Shape::Flag(value) => write!(text, "{value}"),
        Shape::Text(value) => write!(text, "{value:?}"),
        Shape::Bytes(_, bytes) if bytes.len() > LONG => {
            let start = format!("{:?}", &bytes[..LONG / 2]);
            write!(text, "{}, …]", start.trim_end_matches(']'))
        }
        Shape::Bytes(_, bytes) => write!(text, "{bytes:?}"),
        Shape::Foreign(foreign) => write!(text, "{}", foreign.text),
        Shape::Formatter(_, None) => write!(text, "Formatter"),
        Shape::Formatter(_, Some(room)) => {
            write!(text, "a Formatter that fails after {room} bytes")
        }
        Shape::Opaque(_) | Shape::Injections(_) | Shape::Fresh { .. } => write!(text, "_"),
        Shape::Shared(_, content) => return write(content, text, width),
        Shape::Composite(variant, _) if variant.name == step::HANDLE => {
            write!(text, "{}", step::head(node))
        }
        Shape::Composite(variant, fields) => {
            let is_named = fields.first().is_some_and(|field| field.name != "0");
            let (open, close) = if fields.is_empty() && !variant.name.is_empty() {
                ("", "")
            } else if is_named {
                (" { ", " }")
            } else {
                ("(", ")")
            };
            text.extend([variant.name, open]);
            for (index, field) in fields.iter().enumerate() {
                text.push_str(if index > 0 { ", " } else { "" });
                if is_named {
                    text.extend([field.name, ": "]);
                }
                write(&field.node, text, width);
            }
            write!(text, "{close}")
        }
        Shape::List(order, elements) => {
            let is_set = matches!(order, Order::Set | Order::Map);
            text.push(if is_set { '{' } else { '[' });
            for (index, element) in elements.iter().enumerate() {
                text.push_str(if index > 0 { ", " } else { "" });
                match (order, element.child(0), element.child(1)) {
                    (Order::Map, Some(key), Some(value)) => {
                        write(key, text, width);
                        text.push_str(": ");
                        write(value, text, width);
                    }
                    _ => write(element, text, width),
                }
            }
            write!(text, "{}", if is_set { '}' } else { ']' })
        }
    };
}
