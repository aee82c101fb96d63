//! The steps of a trace, as trees and as a person reads them.

use crate::compare::reader::labelled;
use crate::compare::tree::{Field, Node, Order, Shape};
use crate::compare::wording::show;
use crate::protocol::Story;

const WIDTH: usize = 160;
/// A story shows so many steps before the traces part, and so many after.
const SHARED_STEPS: usize = 3;
const LATER_STEPS: usize = 6;

/// The name of the last part of an outcome.
pub const EFFECTS: &str = "(effects)";

/// The name of the node that stands for a handle. Its first part names that.
pub const HANDLE: &str = "(handle)";

pub fn text(text: String) -> Node {
    Node {
        type_name: "",
        shape: Shape::Text(text),
    }
}

/// `head` names the handle and the method.
pub fn call(head: String, arguments: Vec<Node>) -> Node {
    labelled(
        "call",
        vec![("head", text(head)), ("arguments", list(arguments))],
    )
}

pub fn with_result(call: &Node, result: Node) -> Node {
    let mut call = call.clone();
    if let Shape::Composite(_, fields) = &mut call.shape {
        fields.push(Field {
            name: "result",
            open: true,
            node: result,
        });
    }
    call
}

/// The end of the future that this call returned.
pub fn completion(call: &Node, result: Node) -> Node {
    labelled(
        "completion",
        vec![("call", call.clone()), ("result", result)],
    )
}

/// What others can see has become `states`, which `shown` sums up.
pub fn change(shown: String, states: Vec<Node>) -> Node {
    labelled(
        "change",
        vec![("head", text(shown)), ("states", list(states))],
    )
}

pub fn list(elements: Vec<Node>) -> Node {
    Node {
        type_name: "",
        shape: Shape::List(Order::Sequence, elements),
    }
}

pub fn result(step: &Node) -> Option<&Node> {
    match &step.shape {
        Shape::Composite(_, fields) => fields
            .iter()
            .find(|it| it.name == "result")
            .map(|it| &it.node),
        _ => None,
    }
}

/// What was called, without its arguments.
pub fn head(step: &Node) -> &str {
    match &step.shape {
        Shape::Composite(variant, _) if variant.name == "change" => "",
        Shape::Text(head) => head,
        _ => step.child(0).map_or("", head),
    }
}

/// Without the result.
pub fn show_call(step: &Node) -> String {
    let (Shape::Composite(variant, _), Some(first)) = (&step.shape, step.child(0)) else {
        return head(step).to_owned();
    };
    match variant.name {
        "completion" => format!("{}.await", show_call(first)),
        "change" => format!("others see {}", head(first)),
        _ => {
            let arguments = step.child(1).map_or(String::new(), |it| show(it, WIDTH));
            let inner = &arguments[1..];
            format!(
                "{}({})",
                head(first),
                inner.strip_suffix(']').unwrap_or(inner)
            )
        }
    }
}

fn show_step(step: &Node) -> String {
    match result(step)
        .map(|it| show(it, WIDTH))
        .filter(|it| it != "()")
    {
        Some(result) => format!("{} -> {result}", show_call(step)),
        None => show_call(step),
    }
}

/// The trace in the tree of an outcome.
pub fn steps(outcome: &Node) -> &[Node] {
    let Shape::Composite(_, parts) = &outcome.shape else {
        return &[];
    };
    let effects = parts.last().filter(|it| it.name == EFFECTS);
    match effects.and_then(|it| it.node.child(0)).map(|it| &it.shape) {
        Some(Shape::List(_, steps)) => steps,
        _ => &[],
    }
}

/// The index of the first step in which two traces differ.
pub fn parting([one, other]: [&[Node]; 2]) -> Option<usize> {
    let digest = |steps: &[Node], index: usize| steps.get(index).map(Node::digest);
    (0..one.len().max(other.len())).find(|&index| digest(one, index) != digest(other, index))
}

pub fn story(traces: [&[Node]; 2]) -> Option<Story> {
    let parting = parting(traces)?;
    let [reference, candidate] = traces.map(|steps| {
        let later = &steps[parting..];
        let mut lines: Vec<String> = later.iter().take(LATER_STEPS).map(show_step).collect();
        if later.len() > LATER_STEPS {
            lines.push(format!("and {} more", later.len() - LATER_STEPS));
        }
        lines
    });
    let shared = &traces[0][parting.saturating_sub(SHARED_STEPS)..parting];
    Some(Story {
        shared: shared.iter().map(show_step).collect(),
        reference,
        candidate,
    })
}
