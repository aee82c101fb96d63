//! A watched function and its arguments, without their types.

use std::ptr;

use crate::compare::tree::{Node, Shape};
use crate::compare::{leak, Builder, Leaked, Value};

/// The tuple of a call's arguments.
pub trait Arguments {
    fn all(&self) -> Vec<&dyn Value>;
}

macro_rules! tuples {
    ([$($index:tt $generic:ident)*]) => {
        impl<$($generic),*> Arguments for ($($generic,)*) {
            fn all(&self) -> Vec<&dyn Value> {
                vec![$(&self.$index as &dyn Value),*]
            }
        }
    };
    ([$($done:tt)*] $index:tt $generic:ident $($rest:tt)*) => {
        tuples!([$($done)*]);
        tuples!([$($done)* $index $generic] $($rest)*);
    };
}

tuples!([] 0 A 1 B 2 C 3 D 4 E 5 F 6 G 7 H 8 I 9 J 10 K 11 L);

/// A function that can be called from anywhere, with arguments built from a tree.
#[derive(Clone, Copy)]
pub(super) struct Callable {
    pub function: usize,
    pub build: fn(&Node, &mut Builder) -> *const dyn Arguments,
    run: *const (),
    invoke: unsafe fn(*const (), *const dyn Arguments) -> Leaked,
}

impl Callable {
    pub fn new<A: Arguments, R>(function: usize, run: fn(A) -> R) -> Self {
        Self {
            function,
            build: |node, builder| {
                let built = leak(A::build_value(node, builder)).cast::<A>();
                // SAFETY: it is leaked, and so is all that it borrows.
                unsafe { std::mem::transmute(built as *const (dyn Arguments + '_)) }
            },
            run: run as *const (),
            // SAFETY: `call` passes the pointer above, and what `build` made.
            invoke: |run, built| unsafe {
                let run = std::mem::transmute::<*const (), fn(A) -> R>(run);
                leak(run(ptr::read(built.cast())))
            },
        }
    }

    /// # Safety
    /// `built` is from `build`, and is used once.
    pub unsafe fn call(&self, built: *const dyn Arguments) -> Leaked {
        (self.invoke)(self.run, built)
    }
}

/// A call that a test made, for a search to repeat with other arguments.
pub(super) struct Sample {
    pub callable: Callable,
    pub input: Node,
}

// SAFETY: a stored sample points only to code.
unsafe impl Send for Sample {}

impl Sample {
    /// A foreign value is copied from its original, which is gone once its call has ended.
    pub fn lasting(&self) -> Self {
        let mut input = self.input.clone();
        replace_parts(&mut input, &mut |node| {
            let mut is_foreign = matches!(node.shape, Shape::Foreign(_));
            if is_private(node) {
                node.visit(&mut |part| is_foreign |= matches!(part.shape, Shape::Foreign(_)));
            }
            is_foreign.then(|| Node {
                type_name: node.type_name,
                ..Node::fresh(0, None)
            })
        });
        Self { input, ..*self }
    }
}

/// Whether a caller can get such a value only from the type's own functions.
pub(super) fn is_private(node: &Node) -> bool {
    matches!(&node.shape, Shape::Composite(_, fields) if fields.iter().any(|it| !it.open))
}

/// Offers each part that a caller can put something else in the place of.
pub(super) fn replace_parts(node: &mut Node, replacement: &mut dyn FnMut(&Node) -> Option<Node>) {
    if let Some(other) = replacement(node) {
        *node = other;
    } else if !is_private(node) {
        let mut index = 0;
        while let Some(child) = node.child_mut(index) {
            replace_parts(child, replacement);
            index += 1;
        }
    }
}

/// Whether a caller could pass something here that no search can, such as another closure.
pub(super) fn is_fixed(node: &Node) -> bool {
    let mut children = (0..).map_while(|index| node.child(index));
    matches!(node.shape, Shape::Foreign(_) | Shape::Opaque(_))
        || (!is_private(node) && children.any(is_fixed))
}
