//! Assertions that hold for the candidate's outcome and not for the reference's. They reach down to
//! the parts that differ, so the user's types need neither `PartialEq` nor `Debug`.

use super::expression::{self, Scope, field_name};
use crate::domain::protocol::{Data, DataField, Form, Order};

pub struct Expectations<'a> {
    pub lines: Vec<String>,
    pub reads_result: bool,
    scope: &'a Scope<'a>,
    /// The result may hold references, which look like what they point to.
    borrows: bool,
    bindings: usize,
}

impl<'a> Expectations<'a> {
    pub fn new(scope: &'a Scope<'a>, result_type: &str) -> Self {
        Self {
            lines: Vec::new(),
            reads_result: false,
            scope,
            borrows: expression::hides_a_wrapper(result_type),
            bindings: 0,
        }
    }

    /// An outcome is the result, and then the arguments that the caller can still see.
    pub fn of_outcomes(&mut self, reference: &[DataField], candidate: &[DataField]) -> Option<()> {
        for (index, (one, other)) in reference.iter().zip(candidate).enumerate() {
            if index == 0 {
                self.reads_result = self.attempt("result", &one.data, &other.data);
                self.borrows = false;
            } else if !one.name.starts_with('(') {
                self.attempt(super::variable(&one.name), &one.data, &other.data);
            }
        }
        (!self.lines.is_empty()).then_some(())
    }

    pub fn of_result(&mut self, result: &Data) -> Option<()> {
        if result.type_name != "()" {
            self.equal("result", result)?;
            self.reads_result = true;
        }
        Some(())
    }

    /// Returns false, and leaves no line, where they are equal or the difference cannot be written.
    fn attempt(&mut self, place: &str, reference: &Data, candidate: &Data) -> bool {
        let before = self.lines.len();
        let is_written =
            reference != candidate && self.differ(place, reference, candidate).is_some();
        if !is_written {
            self.lines.truncate(before);
        }
        is_written
    }

    fn differ(&mut self, place: &str, reference: &Data, candidate: &Data) -> Option<()> {
        if self.equal(place, candidate).is_some() {
            return Some(());
        }
        match (&reference.form, &candidate.form) {
            (Form::Composite(_, one, _, ones), Form::Composite(_, other, _, others))
                if one == other =>
            {
                let mut is_written = false;
                for (one, other) in ones.iter().zip(others).filter(|(one, other)| one != other) {
                    let before = self.lines.len();
                    let inner = self.field(place, candidate, other);
                    if inner.is_some_and(|inner| self.attempt(&inner, &one.data, &other.data)) {
                        is_written = true;
                    } else {
                        self.lines.truncate(before);
                    }
                }
                return is_written.then_some(());
            }
            (_, Form::Composite(.., fields)) => {
                let rest = match &fields[..] {
                    [] => "",
                    _ if expression::is_positional(fields) => "(..)",
                    _ => " { .. }",
                };
                let constructor = self.scope.constructor(candidate)?;
                self.lines
                    .push(format!("assert!(matches!({place}, {constructor}{rest}));"));
            }
            (Form::List(_, ones), Form::List(order, others))
                if expression::is_collection(candidate) =>
            {
                if ones.len() == others.len() {
                    let index = ones
                        .iter()
                        .zip(others)
                        .position(|(one, other)| one != other)?;
                    let element = element(place, candidate, *order, index)?;
                    return self.differ(&element, &ones[index], &others[index]);
                }
                self.lines
                    .push(format!("assert_eq!({place}.len(), {});", others.len()));
            }
            _ => return None,
        }
        Some(())
    }

    /// Compares the whole of a value that is made of `std`'s types only.
    fn equal(&mut self, place: &str, value: &Data) -> Option<()> {
        let expected = is_plain(value).then(|| self.scope.expression(value))??;
        let inside = place.strip_prefix('(').and_then(|it| it.strip_suffix(')'));
        let bare = inside.filter(|it| !it.contains('(')).unwrap_or(place);
        self.lines.push(match value.form {
            Form::Flag(true) if !self.borrows => format!("assert!({bare});"),
            Form::Flag(false) if !self.borrows => format!("assert!(!{bare});"),
            _ if !self.borrows => format!("assert_eq!({bare}, {expected});"),
            Form::Integer(_) | Form::Flag(_) | Form::Text(_) => {
                format!("assert_eq!({place}.to_owned(), {expected});")
            }
            _ => return None,
        });
        Some(())
    }

    /// The place of a field. That of a variant takes a `let`.
    fn field(&mut self, place: &str, owner: &Data, field: &DataField) -> Option<String> {
        let constructor = self.scope.constructor(owner)?;
        let name = self
            .scope
            .can_use(owner, field)
            .then(|| field_name(field))?;
        let Form::Composite(.., fields) = &owner.form else {
            return None;
        };
        if matches!(&owner.form, Form::Composite(_, _, 1, _)) {
            return Some(format!("{place}.{name}"));
        }
        self.bindings += 1;
        let part = format!("part{}", self.bindings);
        let pattern = match &fields[..] {
            [_] if name == "0" => format!("{constructor}({part})"),
            _ => format!("{constructor} {{ {name}: {part}, .. }}"),
        };
        self.lines.push(format!(
            "let {pattern} = &{place} else {{ panic!(\"it is another variant\") }};"
        ));
        Some(format!("(*{part})"))
    }
}

fn element(place: &str, list: &Data, order: Order, index: usize) -> Option<String> {
    match order {
        Order::Array | Order::Sequence if !list.type_name.contains("LinkedList<") => {
            Some(format!("{place}[{index}]"))
        }
        Order::Set if list.type_name.starts_with("alloc::collections::btree") => {
            Some(format!("(*{place}.iter().nth({index}).unwrap())"))
        }
        Order::Map if list.type_name.starts_with("alloc::collections::btree") => Some(format!(
            "{place}.iter().nth({index}).map(|(key, value)| (key.clone(), value.clone())).unwrap()"
        )),
        _ => None,
    }
}

/// Whether its type surely has `PartialEq` and `Debug`, and it is equal to itself.
fn is_plain(value: &Data) -> bool {
    let words = value
        .type_name
        .split(|it: char| !it.is_alphanumeric() && it != '_' && it != ':');
    let mut paths = words.filter_map(|it| it.split_once("::"));
    paths.all(|(owner, _)| ["core", "alloc", "std"].contains(&owner))
        && !value.type_name.is_empty()
        && !value.type_name.contains("BinaryHeap<")
        && !matches!(value.form, Form::Float(bits) if f64::from_bits(bits).is_nan())
}
