//! Comparing a generic function at other types than its test's.
//!
//! Generated code offers a call of the function at each such type. A forked child makes that call,
//! with arguments like the test's, and searches there.

use std::any::type_name;
use std::cell::Cell;
use std::cmp::Ordering;
use std::fmt;
use std::hash::{Hash, Hasher};

use super::execution::attempt;
use super::perturb::Donors;
use super::system::{self, Memory};
use super::tree::{Node, Shape};
use super::{Builder, Erased, Reader, Reflect};

/// What the type arguments are called, and the call.
pub type Retyping = (&'static str, fn(Maker));
type Visitor = *mut dyn FnMut(&Erased);

thread_local! {
    /// The item that was entered last, and what it offers.
    static OFFERED: Cell<(usize, [Option<Retyping>; 2])> = const { Cell::new((0, [None; 2])) };
    static VISITOR: Cell<Option<Visitor>> = const { Cell::new(None) };
}

pub struct Maker<'a, 'b>(&'a Node, &'a mut Builder<'b>);

/// Two of these can be equal and still be told apart, as two votes of one term can.
#[derive(Clone, Copy, Debug, Default)]
pub struct Tied {
    key: i64,
    payload: u64,
}

pub fn offer_types(item: usize, others: [Option<Retyping>; 2]) {
    _ = OFFERED.try_with(|it| it.set((item, others)));
}

pub(super) fn offered(item: usize) -> Vec<Retyping> {
    let (last, others) = OFFERED.get();
    Vec::from_iter(others.into_iter().flatten().filter(|_| last == item))
}

/// Makes the other call, hands that to `visitor`, and ends the process. It returns only if no
/// arguments can be made.
pub(super) fn visit_retyped(call: &Erased, retyped: fn(Maker), visitor: &mut dyn FnMut(&Erased)) {
    let Ok(memory) = Memory::read() else {
        return;
    };
    let Ok(tree) = attempt(|| Reader::new(&memory, None).value(call.arguments)) else {
        return;
    };
    // A foreign value is copied as the type that it has, and so must not depend on the parameters.
    let mut is_safe = true;
    tree.visit(&mut |it| {
        let is_foreign = matches!(it.shape, Shape::Foreign(_) | Shape::Opaque(_));
        is_safe &= !(is_foreign && it.type_name.contains('<'));
    });
    if is_safe {
        // SAFETY: only the lifetime changes, and it is used before this returns.
        VISITOR.set(Some(unsafe {
            std::mem::transmute::<&mut dyn FnMut(&Erased), Visitor>(visitor)
        }));
        let donors = Donors::of(&tree);
        // A live run of the search never unwinds to here, as the function is not async.
        _ = attempt(|| retyped(Maker(&tree, &mut Builder::new(&memory, &donors, 0))));
        VISITOR.set(None);
    }
}

/// Does not return if this is the call that `visit_retyped` has made.
pub(super) fn intercept(call: &Erased) {
    if let Ok(Some(visitor)) = VISITOR.try_with(Cell::take) {
        // SAFETY: `visit_retyped` is still running.
        unsafe { (*visitor)(call) };
        system::finish();
    }
}

impl Maker<'_, '_> {
    pub fn arguments<A>(self) -> A {
        self.1.value(self.0)
    }
}

impl Reflect for Tied {
    fn read(&self, reader: &mut Reader) -> Node {
        reader.composite(
            type_name::<Self>(),
            ("Tied", 0, 1),
            &[("key", true, &self.key), ("payload", true, &self.payload)],
        )
    }

    /// It takes the place of a value of any type.
    fn build(node: &Node, builder: &mut Builder) -> Self {
        let of = |key| Self { key, payload: 0 };
        match node.shape {
            Shape::Integer(value) => of(value as i64),
            _ if ["", type_name::<Self>()].contains(&node.type_name) => {
                let mut parts = builder.parts(node, 1);
                Self {
                    key: parts.next(true),
                    payload: parts.next(true),
                }
            }
            _ => of((node.digest() % 100) as i64),
        }
    }
}

impl Ord for Tied {
    fn cmp(&self, other: &Self) -> Ordering {
        self.key.cmp(&other.key)
    }
}

impl PartialOrd for Tied {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Tied {
    fn eq(&self, other: &Self) -> bool {
        self.key == other.key
    }
}

impl Eq for Tied {}

impl Hash for Tied {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.key.hash(hasher);
    }
}

impl fmt::Display for Tied {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}/{}", self.key, self.payload)
    }
}
