//! Trees as the tool gets them, and back.

use super::outcome::Outcome;
use super::tree::{Field, Node, Shape, Variant};
use crate::protocol::{Data, DataField, Form, Values};

/// Nobody would read a test that builds more.
const MOST_WRITTEN_PARTS: usize = 400;
const MOST_SAMPLE_PARTS: usize = 80;
const MOST_SAMPLES: usize = 8;

/// Returns `None` where they are large, or an implementation neither returned nor panicked.
pub(super) fn values(input: &Node, reference: &Outcome, candidate: &Outcome) -> Option<Values> {
    // The last part of each is the injections or the effects.
    let small = |node: &Node| {
        let mut data = (node.size() <= MOST_WRITTEN_PARTS).then(|| export(node))?;
        if let Form::Composite(.., fields) = &mut data.form {
            fields.pop();
        }
        Some(data)
    };
    let outcome = |outcome: &Outcome| match outcome {
        Outcome::Returned(tree) => small(tree).map(Some),
        Outcome::Panicked(_) => Some(None),
        _ => None,
    };
    Some(Values {
        input: small(input)?,
        reference: outcome(reference)?,
        candidate: outcome(candidate)?,
    })
}

/// One value of each variant with fields that the input holds, of the workspace's own enums.
pub(super) fn samples(input: &Node) -> Vec<Data> {
    let mut known = Vec::new();
    let mut samples = Vec::new();
    input.visit(&mut |node| {
        let Shape::Composite(variant, fields) = &node.shape else {
            return;
        };
        let key = (node.type_name, variant.number);
        let is_wanted =
            variant.of > 1 && !fields.is_empty() && !node.type_name.starts_with("core::");
        if is_wanted && !known.contains(&key) && node.size() <= MOST_SAMPLE_PARTS {
            known.push(key);
            samples.push(export(node));
        }
    });
    samples.truncate(MOST_SAMPLES);
    samples
}

pub(super) fn export(node: &Node) -> Data {
    let field = |field: &Field| DataField {
        name: field.name.to_owned(),
        open: field.open,
        data: export(&field.node),
    };
    let form = match &node.shape {
        Shape::Integer(value) => Form::Integer(*value),
        Shape::Float(value) => Form::Float(value.to_bits()),
        Shape::Flag(value) => Form::Flag(*value),
        Shape::Text(text) => Form::Text(text.clone().into_bytes()),
        Shape::Bytes(order, bytes) => Form::Bytes(*order, bytes.clone()),
        Shape::Composite(Variant { name, number, of }, fields) => Form::Composite(
            (*name).to_owned(),
            *number,
            *of,
            fields.iter().map(field).collect(),
        ),
        Shape::List(order, elements) => Form::List(*order, elements.iter().map(export).collect()),
        _ => Form::Other(node.digest()),
    };
    let type_name = node.type_name.to_owned();
    Data { type_name, form }
}

/// Returns `None` if a part has no meaning in this process.
pub(super) fn import(data: &'static Data) -> Option<Node> {
    let field = |DataField { name, open, data }: &'static DataField| {
        let (open, node) = (*open, import(data)?);
        Some(Field { name, open, node })
    };
    let shape = match data.form {
        Form::Integer(value) => Shape::Integer(value),
        Form::Float(bits) => Shape::Float(f64::from_bits(bits)),
        Form::Flag(value) => Shape::Flag(value),
        Form::Text(ref bytes) => Shape::Text(String::from_utf8(bytes.clone()).ok()?),
        Form::Bytes(order, ref bytes) => Shape::Bytes(order, bytes.clone()),
        Form::Composite(ref name, number, of, ref fields) => {
            let fields = fields.iter().map(field).collect::<Option<_>>()?;
            Shape::Composite(Variant { name, number, of }, fields)
        }
        Form::List(order, ref elements) => {
            Shape::List(order, elements.iter().map(import).collect::<Option<_>>()?)
        }
        Form::Other(_) => return None,
    };
    let type_name = &data.type_name;
    Some(Node { type_name, shape })
}
