//! Inputs that outlast their process: what a search hands to the tool, and what it gets back.
//!
//! The code may have changed in between. So a stored input is laid over the test's own, built, and
//! read again, and it is tried only if it comes back as it was.

use super::data;
use super::perturb;
use super::search::{Lead, Novelty};
use super::session::{Session, Trace};
use super::tree::{mix, Field, Node, Shape, Variant};
use crate::protocol::{Data, DataField, Finding, Form, Input, InputKind, Message};

/// Of a larger input, only the parts that differ from the test's own are stored.
const MOST_WHOLE_PARTS: usize = 400;
/// Leads are many, and only a start for further changes, so they get less room.
const MOST_LEADS: usize = 4;
const MOST_LEAD_BYTES: usize = 4000;

impl Session<'_> {
    /// Compares the stored inputs that fit this call, and returns those in the reference's domain.
    pub fn try_stored(&mut self) -> Vec<(Node, Trace)> {
        let work = self.runner.work;
        let mut tried = Vec::new();
        for stored in &self.pick.hints.inputs {
            if !self.wants(InputKind::Perturbed) {
                break;
            }
            let Some(input) = self.restore(&stored.arguments) else {
                continue;
            };
            // Private state that another call had may be one that no caller can reach today.
            let is_forged = stored.kind == InputKind::Forged
                || (stored.origin != self.origin() && perturb::is_forged(&self.original, &input));
            let kind = if is_forged {
                InputKind::Forged
            } else {
                InputKind::Perturbed
            };
            if let Some(trace) = self.compare(&input, input.digest(), kind) {
                tried.push((input, trace));
            }
        }
        self.runner.work = work;
        tried
    }

    /// Whether the pick is only for stored inputs, which are shrunk already.
    pub fn only_replays(&self) -> bool {
        self.pick.budget == 0
    }

    /// Returns `None` if it is too large.
    pub fn storable(&self, settled: &Node, kind: InputKind) -> Option<Input> {
        let own = (settled.size() > MOST_WHOLE_PARTS).then_some(&self.original);
        Some(self.input(settled, own, kind)).filter(|it| it.encode().len() <= Input::MOST_BYTES)
    }

    /// Hands on the last few leads that ran a new branch, as those were the hardest to find.
    pub fn report_leads(&mut self, leads: &[Lead]) {
        if !self.pick.hints.wants_leads {
            return;
        }
        let is_new = |it: &&Lead| matches!(it.novelty, Novelty::Branch | Novelty::CalleeBranch);
        for Lead { input, trace, .. } in leads.iter().rev().filter(is_new).take(MOST_LEADS) {
            let ran = [
                &trace.reference.own,
                &trace.reference.callees,
                &trace.candidate.own,
            ];
            let words = ran.into_iter().flat_map(|bits| bits.words());
            let path = words.fold(trace.kind as u64, |sum, word| mix(sum, *word));
            let forms = [None, Some(&self.original)].map(|own| self.input(input, own, trace.kind));
            if let Some(input) = forms
                .into_iter()
                .find(|it| it.encode().len() <= MOST_LEAD_BYTES)
            {
                self.record(Finding::Lead(path, input));
            }
        }
    }

    /// It leaves out what is equal in `own`.
    fn input(&self, settled: &Node, own: Option<&Node>, kind: InputKind) -> Input {
        let mut arguments = export(settled, own);
        if let Form::Composite(.., fields) = &mut arguments.form {
            fields.truncate(self.argument_count());
        }
        Input {
            kind,
            thread: self.pick.call.thread.clone(),
            call: self.pick.call.number,
            origin: self.origin(),
            arguments,
        }
    }

    fn restore(&mut self, arguments: &'static Data) -> Option<Node> {
        let mut input = import(arguments, Some(&self.original))?;
        let count = self.argument_count();
        let (Shape::Composite(_, fields), Shape::Composite(_, own)) =
            (&mut input.shape, &self.original.shape)
        else {
            return None;
        };
        fields.truncate(count);
        fields.extend(own.iter().skip(count).cloned());
        let settled = self.runner.settled(&input)?;
        is_same(&input, &settled).then_some(settled)
    }

    /// It changes when a field becomes private, too.
    fn origin(&self) -> u64 {
        let mut sum = self.original.digest();
        self.original.visit(&mut |node| {
            if let Shape::Composite(_, fields) = &node.shape {
                sum = (fields.iter()).fold(sum, |sum, it| mix(sum, it.open as u64));
            }
        });
        sum
    }

    fn argument_count(&self) -> usize {
        self.runner.call.names.split_whitespace().count()
    }
}

/// A part becomes `Form::Other` if it has a meaning only in this process, or is equal in `own`.
pub(super) fn export(node: &Node, own: Option<&Node>) -> Data {
    let left_out = Form::Other(0);
    let own = own.filter(|own| variant(own) == variant(node));
    let child = |index, child| export(child, own.and_then(|own| own.child(index)));
    let form = match &node.shape {
        _ if own.is_some_and(|own| own.digest() == node.digest()) => left_out,
        Shape::Shared(_, content) => return child(0, content),
        Shape::Composite(Variant { name, number, of }, fields) => {
            let mut exported = Vec::new();
            for (index, field) in fields.iter().enumerate() {
                exported.push(DataField {
                    name: field.name.to_owned(),
                    open: field.open,
                    data: child(index, &field.node),
                });
            }
            Form::Composite((*name).to_owned(), *number, *of, exported)
        }
        Shape::List(order, elements) => {
            let numbered = elements.iter().enumerate();
            Form::List(*order, numbered.map(|(at, it)| child(at, it)).collect())
        }
        _ => match data::export(node).form {
            Form::Other(_) => left_out,
            form => form,
        },
    };
    // The types are those of the call that it is tried at.
    let type_name = String::new();
    Data { type_name, form }
}

/// `own` is what the test's input has at this place, so it has the type that the builder will ask
/// for. That matters, as a foreign part must never be built as another type.
pub(super) fn import(data: &'static Data, own: Option<&Node>) -> Option<Node> {
    let shape = match (&data.form, own.map(|own| &own.shape)) {
        (Form::Other(_), _) => return own.cloned(),
        (_, Some(Shape::Shared(address, content))) => {
            Shape::Shared(*address, Box::new(import(data, Some(content))?))
        }
        (Form::Composite(name, .., stored), Some(Shape::Composite(variant, fields)))
            if variant.name == name =>
        {
            let field = |(index, own): (usize, &Field)| {
                let node = match counterpart(stored, fields, index) {
                    Some(stored) => import(&stored.data, Some(&own.node))?,
                    None => own.node.clone(),
                };
                Some(Field { node, ..*own })
            };
            let fields = fields.iter().enumerate().map(field);
            Shape::Composite(*variant, fields.collect::<Option<_>>()?)
        }
        (&Form::Composite(ref name, number, of, ref stored), _) => {
            let field = |DataField { name, open, data }: &'static DataField| {
                let (open, node) = (*open, import(data, None)?);
                Some(Field { name, open, node })
            };
            let fields = stored.iter().map(field).collect::<Option<_>>()?;
            Shape::Composite(Variant { name, number, of }, fields)
        }
        (Form::List(order, stored), own) => {
            let own = match own {
                Some(Shape::List(_, elements)) => &elements[..],
                _ => &[],
            };
            let element = |(index, data)| import(data, own.get(index).or(own.last()));
            let elements = stored.iter().enumerate().map(element);
            Shape::List(*order, elements.collect::<Option<_>>()?)
        }
        _ => return data::import(data),
    };
    let type_name = own.map_or("", |own| own.type_name);
    Some(Node { type_name, shape })
}

/// The stored field for `fields[index]`: that of its name, or else the one that was renamed to it.
fn counterpart(
    stored: &'static [DataField],
    fields: &[Field],
    index: usize,
) -> Option<&'static DataField> {
    let (in_place, name) = (stored.get(index), fields[index].name);
    let mut named = in_place.into_iter().chain(stored);
    let is_gone = |it: &&DataField| fields.iter().all(|field| field.name != it.name);
    (named.find(|it| it.name == name)).or(in_place.filter(is_gone))
}

/// A digest covers no names, and so would take one variant for another that has its number now.
pub(super) fn is_same(one: &Node, other: &Node) -> bool {
    let names = |node: &Node| {
        let mut names = Vec::new();
        node.visit(&mut |node| {
            if let Shape::Composite(variant, fields) = &node.shape {
                names.push(variant.name);
                names.extend(fields.iter().map(|it| it.name));
            }
        });
        names
    };
    one.digest() == other.digest() && names(one) == names(other)
}

fn variant(node: &Node) -> Option<usize> {
    match &node.shape {
        Shape::Composite(variant, _) => Some(variant.number),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use std::cell::RefCell;
    use std::net::Ipv4Addr;
    use std::ops::Bound;
    use std::panic::{catch_unwind, AssertUnwindSafe};
    use std::rc::Rc;

    use super::super::tests::{build, read};
    use super::*;

    /// What `stored` becomes at a call where the test passes `own`.
    fn restored<S, T>(stored: &S, own: &T) -> Option<T> {
        let data = Box::leak(Box::new(export(&read(stored), None)));
        let input = import(data, Some(&read(own)))?;
        let value = catch_unwind(AssertUnwindSafe(|| build::<T>(&input))).ok()?;
        is_same(&input, &read(&value)).then_some(value)
    }

    #[test]
    fn an_input_comes_back_where_its_values_fit_the_types() {
        let stored = (vec![Some(1u32), None, Some(70_000)], "é".to_owned());
        let wider = restored(&stored, &(Vec::<Option<u64>>::new(), String::new(), true));
        let expected = (vec![Some(1), None, Some(70_000)], "é".to_owned(), true);
        assert_eq!(wider, Some(expected));
        let shared = |number: u8| Rc::new(RefCell::new(number));
        assert_eq!(restored(&shared(3), &shared(4)), Some(shared(3)));

        assert_eq!(restored(&70_000u32, &0u16), None);
        assert_eq!(restored(&7u8, &String::new()), None);
        assert_eq!(restored(&Some(7u8), &Bound::<u8>::Unbounded), None);
        assert_eq!(restored(&vec![(1u8,)], &Vec::<(u8, u8)>::new()), None);
        assert_eq!(restored(&vec![1u16, 2], &[0u16; 3]), None);
    }

    #[test]
    fn a_foreign_part_is_taken_from_the_same_place_or_not_at_all() {
        let (old, own) = (Ipv4Addr::LOCALHOST, Ipv4Addr::BROADCAST);
        assert_eq!(restored(&(old, 1u8), &(own, 2u8)), Some((own, 1)));
        assert_eq!(restored(&vec![old, old], &vec![own]), Some(vec![own, own]));
        assert_eq!(restored(&(Some(old), old), &(None::<Ipv4Addr>, own)), None);
    }

    #[test]
    fn what_is_equal_in_the_tests_input_can_be_left_out() {
        let (own, changed) = ((vec![5u64; 500], 1u8), (vec![5u64; 500], 2u8));
        let data = Box::leak(Box::new(export(&read(&changed), Some(&read(&own)))));
        assert!(data.encode().len() < 100, "{data:?}");
        let input = import(data, Some(&read(&own))).unwrap();
        assert_eq!(build::<(Vec<u64>, u8)>(&input), changed);
    }
}
