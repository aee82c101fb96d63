//! What a reader notes on its way through a value that is used where it is, and not copied.

use std::fmt::Write;

use super::effects::Handle;
use super::tree::{Node, Shape};
use super::{Leaked, Value};

#[derive(Default)]
pub(super) struct Tour {
    /// The index and the name of each part around the one that is being read.
    pub trail: Vec<(usize, &'static str)>,
    /// They stand for the names of the outermost fields.
    pub names: &'static str,
    /// Each value on the way to a wanted path, the innermost first.
    pub places: Vec<(Vec<usize>, Leaked)>,
    pub counted: Vec<(Node, Leaked)>,
    pub watchlist: Watchlist,
    pub handles: Vec<Handle>,
    /// The address of each `Rc` and `Arc` whose content can change.
    pub shared_addresses: Vec<usize>,
    /// The integers that can change behind a shared reference.
    pub numbers: Vec<(String, Leaked)>,
    pub capacities: Vec<Capacity>,
    pub cell_depth: usize,
    pub watches: bool,
    wanted: Vec<Vec<usize>>,
}

/// Spare capacity is no behaviour, but code may rely on a buffer that it has reserved.
pub(super) struct Capacity {
    pub field: &'static str,
    pub type_name: &'static str,
    pub elements: usize,
}

/// What the caller can still see after a call.
#[derive(Default)]
pub(super) struct Watchlist {
    pub all: Vec<Watched>,
    /// How many parts so far can change behind a shared reference.
    pub cells: usize,
}

#[derive(Clone, Copy)]
pub(super) struct Watched {
    /// The name of its argument.
    pub name: &'static str,
    pub value: Leaked,
    pub access: Access,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Access {
    Exclusive,
    /// Other tasks and threads can see it during the call.
    Shared,
}

/// The state of a watchlist before a part is read or built.
#[derive(Clone, Copy, Default)]
pub(super) struct Mark {
    watched: usize,
    cells: usize,
}

/// Only so many integers are noted.
const MOST_NUMBERS: usize = 64;

impl Watchlist {
    pub fn mark(&self) -> Mark {
        Mark {
            watched: self.all.len(),
            cells: self.cells,
        }
    }

    pub fn has_cells_since(&self, mark: Mark) -> bool {
        self.cells > mark.cells
    }

    /// What was watched `since` the mark is inside the new entry, and stays watched: a call may
    /// change such a part and then let go of it.
    pub fn insert(&mut self, since: Mark, watched: Watched) {
        for inner in &mut self.all[since.watched..] {
            inner.name = "(shared with the caller)";
        }
        self.all.insert(since.watched, watched);
    }
}

impl Tour {
    pub fn to(wanted: Vec<Vec<usize>>) -> Self {
        Self {
            wanted,
            ..Self::default()
        }
    }

    pub fn of_arguments(names: &'static str) -> Self {
        Self {
            watches: true,
            ..Self::of_handles(names)
        }
    }

    pub fn of_handles(names: &'static str) -> Self {
        Self {
            names,
            ..Self::default()
        }
    }

    /// Call it once `value` is read. `before` is what `state` gave before that.
    pub fn visit(&mut self, value: &dyn Value, node: &Node, before: (Mark, usize)) {
        // SAFETY: only the lifetime changes, and whoever takes the tour knows how long it lasts.
        let place: Leaked = unsafe { std::mem::transmute(value) };
        let here = || self.trail.iter().map(|(index, _)| *index);
        let depth = self.trail.len();
        if self
            .wanted
            .iter()
            .any(|path| path.len() >= depth && here().eq(path[..depth].iter().copied()))
        {
            self.places.push((here().collect(), place));
        }
        let is_in_cell = self.cell_depth > 0 || self.watchlist.has_cells_since(before.0);
        let is_innermost = self.numbers.len() == before.1;
        if matches!(node.shape, Shape::Integer(_))
            && is_in_cell
            && is_innermost
            && self.numbers.len() < MOST_NUMBERS
        {
            self.numbers.push((self.path(), place));
        }
    }

    /// The first vector in each field stands for all.
    pub fn note_capacity(&mut self, type_name: &'static str, elements: usize) {
        let field = self.trail.last().map_or("", |it| it.1);
        if !self
            .capacities
            .iter()
            .any(|it| (it.field, it.type_name) == (field, type_name))
        {
            self.capacities.push(Capacity {
                field,
                type_name,
                elements,
            });
        }
    }

    pub fn state(&self) -> (Mark, usize) {
        (self.watchlist.mark(), self.numbers.len())
    }

    pub fn is_patching(&self) -> bool {
        !self.wanted.is_empty()
    }

    pub fn watch(&mut self, since: Mark, value: Leaked, access: Access) {
        let name = self.argument().unwrap_or("");
        self.watchlist.insert(
            since,
            Watched {
                name,
                value,
                access,
            },
        );
    }

    /// The part that is being read, as the source would name it.
    pub fn path(&self) -> String {
        let argument = self.argument();
        let mut path = argument.unwrap_or("").to_owned();
        for (index, name) in &self.trail[usize::from(argument.is_some())..] {
            let _ = match *name {
                "" => write!(path, "[{index}]"),
                "*" => Ok(()),
                _ => write!(path, ".{name}"),
            };
        }
        path
    }

    fn argument(&self) -> Option<&'static str> {
        let index = self.trail.first()?.0;
        self.names.split(' ').nth(index).filter(|it| !it.is_empty())
    }
}
