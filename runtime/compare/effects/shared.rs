//! The state that other tasks and threads can see while a call runs. Its changes are steps of the
//! trace, taken together from one effect, lock or suspension to the next. So an atomic counts by its
//! net change, however that was made.

use super::step;
use crate::compare::live;
use crate::compare::reader::{labelled, Glance, Inventory, Reader};
use crate::compare::system::Memory;
use crate::compare::tour::Tour;
use crate::compare::tree::{Node, Shape};
use crate::compare::{wording, Builder, Leaked};

#[derive(Default)]
pub struct SharedState {
    roots: Vec<Root>,
    /// What reading them has cost.
    pub work: u64,
}

struct Root {
    name: String,
    value: Leaked,
    state: Node,
    digest: u64,
    /// It lies behind a handle, and so is no part of the outcome.
    is_hidden: bool,
}

/// What a reader needs.
#[derive(Clone, Copy)]
pub struct Eyes {
    pub memory: &'static Memory,
    pub inventory: &'static Inventory,
}

impl Eyes {
    pub fn reader(self, glance: Glance) -> Reader<'static> {
        let mut reader = Reader::new(self.memory, Some(self.inventory));
        reader.glance = Some(glance);
        reader
    }
}

impl SharedState {
    pub fn watch(&mut self, name: String, value: Leaked, eyes: Eyes) {
        self.add(name, value, eyes, false);
    }

    /// `value` is what a handle gave access to, such as the content of another crate's lock.
    pub fn watch_hidden(&mut self, name: String, value: Leaked, eyes: Eyes) {
        // SAFETY: each is a leaked reference or pointer.
        let target = |it: Leaked| unsafe { *it.cast::<usize>() };
        if !self
            .roots
            .iter()
            .any(|it| it.is_hidden && target(it.value) == target(value))
        {
            self.add(name, value, eyes, true);
        }
    }

    pub fn has_hidden(&self) -> bool {
        self.roots.iter().any(|it| it.is_hidden)
    }

    /// The step from the last look to this one.
    pub fn change(&mut self, eyes: Eyes) -> Option<Node> {
        let (mut shown, mut states) = (Vec::new(), Vec::new());
        for root in &mut self.roots {
            let state = read(root.value, eyes, &mut self.work);
            let digest = state.digest();
            if digest != root.digest {
                let old = std::mem::replace(&mut root.state, state.clone());
                let [old, new] = [old, state.clone()].map(|it| labelled("", vec![("_", it)]));
                for difference in wording::differences(&old, &new) {
                    shown.push(format!(
                        "{}{} = {}",
                        root.name,
                        &difference.path[1..],
                        difference.sides[1]
                    ));
                }
                root.digest = digest;
                states.push(state);
            }
        }
        // What several arguments share is shown once.
        let is_direct = |line: &String| !line.starts_with('(');
        if shown.iter().any(is_direct) {
            shown.retain(is_direct);
        }
        (!states.is_empty()).then(|| step::change(shown.join(", "), states))
    }

    /// The integers that another task could change now, with their names.
    pub fn numbers(&self, eyes: Eyes) -> Vec<(String, Leaked)> {
        let mut numbers: Vec<(String, Leaked)> = Vec::new();
        for root in &self.roots {
            let mut reader = eyes.reader(Glance::Shared);
            reader.tour = Some(Tour::default());
            // SAFETY: it outlasts the call.
            reader.value(unsafe { &*root.value });
            for (path, place) in reader.tour.unwrap_or_default().numbers {
                if !numbers.iter().any(|it| std::ptr::addr_eq(it.1, place)) {
                    numbers.push((format!("{}{path}", root.name), place));
                }
            }
        }
        numbers
    }

    pub fn increment(&mut self, number: Leaked, eyes: Eyes, builder: &mut Builder) {
        let mut node = read(number, eyes, &mut self.work);
        if let Shape::Integer(value) = &mut node.shape {
            *value = value.saturating_add(1);
        }
        // SAFETY: it was found just now, and the run is suspended.
        unsafe { live::patch::overwrite(number, (*number).rebuilt(&node, builder)) };
        // It is not the run's doing.
        self.change(eyes);
    }

    fn add(&mut self, name: String, value: Leaked, eyes: Eyes, is_hidden: bool) {
        let state = read(value, eyes, &mut self.work);
        let digest = state.digest();
        self.roots.push(Root {
            name,
            value,
            state,
            digest,
            is_hidden,
        });
    }
}

fn read(value: Leaked, eyes: Eyes, work: &mut u64) -> Node {
    let mut reader = eyes.reader(Glance::Shared);
    // SAFETY: it outlasts the call.
    let node = reader.value(unsafe { &*value });
    *work += reader.work;
    node
}
