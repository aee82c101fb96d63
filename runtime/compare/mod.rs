//! Comparing an item's implementations at one of its calls.
//!
//! The process forks, so the test never notices. The child reads the arguments into a tree, and
//! builds a fresh copy from it, or from a perturbed tree, for each implementation that it runs. Where
//! a copy will not do, each run is `live`: it has a process of its own, and the real arguments.

mod builder;
mod child;
mod class;
pub(crate) mod clock;
mod collections;
mod cost;
mod data;
mod debug;
mod disagreement;
mod effects;
mod execution;
mod fault;
mod foreign;
mod formatter;
mod futures;
mod invariant;
mod landmarks;
mod live;
pub(crate) mod meter;
mod optional;
mod outcome;
mod pause;
mod perturb;
mod pointers;
mod question_mark;
mod reader;
mod retyping;
mod runner;
mod scalars;
mod search;
mod session;
mod shrink;
mod stored;
mod system;
#[cfg(test)]
mod tests;
mod tour;
mod tree;
mod wording;

use std::future::Future;
use std::mem::ManuallyDrop;
use std::ptr;

pub use std::any::type_name;

pub use builder::{Builder, Parts};
pub use effects::{
    argument, awaited, begin, end, field_of, is_recording, is_stateful, on, receiver, unrecorded,
    uses_static, Awaited, Boundary, Callback,
};
pub use futures::{pinned, task, Switched, Task};
pub use invariant::{enter, enters, watch, Arguments, Constrained};
pub use question_mark::before_question_mark;
pub use reader::Reader;
pub use retyping::{offer_types, Maker, Tied};
pub use tree::Node;
pub(crate) use tree::{digest_bytes, mix};

use crate::trace::Frame;

/// A type that we can take apart and put together. The tool implements it for the workspace's own.
pub trait Reflect {
    fn read(&self, reader: &mut Reader) -> Node;
    fn build(node: &Node, builder: &mut Builder) -> Self;
}

/// Any type: by `Reflect` where it has it, and as a foreign one otherwise.
pub trait Value {
    fn read_value(&self, reader: &mut Reader) -> Node;
    fn build_value(node: &Node, builder: &mut Builder) -> Self
    where
        Self: Sized;
    /// Another value of the same type.
    #[doc(hidden)]
    fn rebuilt(&self, node: &Node, builder: &mut Builder) -> Leaked;
}

impl<T> Value for T {
    default fn read_value(&self, reader: &mut Reader) -> Node {
        foreign::read(self, reader)
    }

    default fn build_value(node: &Node, builder: &mut Builder) -> Self {
        foreign::build(node, builder)
    }

    fn rebuilt(&self, node: &Node, builder: &mut Builder) -> Leaked {
        leak(builder.value::<T>(node))
    }
}

impl<T: Reflect> Value for T {
    fn read_value(&self, reader: &mut Reader) -> Node {
        invariant::Inspected::read_inspected(self, reader)
    }

    fn build_value(node: &Node, builder: &mut Builder) -> Self {
        T::build(node, builder)
    }
}

/// Runs the selected implementation in `body`, after comparing all implementations if this call is picked.
/// `names` are those of the `arguments`, apart by spaces.
#[inline(always)]
pub const fn call<A, R, F>(item: usize, names: &'static str, arguments: A, body: F) -> R
where
    F: FnOnce(usize, A) -> R,
{
    const fn never<A, R, F>(_: usize, _: &'static str, _arguments: A, _body: F) -> R {
        panic!("generated code asks `running()` first")
    }
    std::intrinsics::const_eval_select((item, names, arguments, body), never, call_now)
}

/// A body must say `self`, which only a capture can be called. So `self` is both captured and
/// passed as an argument, and the body starts by overwriting the one with the other.
#[inline(always)]
pub const fn duplicate<T>(receiver: &T) -> T {
    // SAFETY: `overwrite` forgets the original before either is used.
    unsafe { ptr::read(receiver) }
}

#[inline(always)]
pub const fn overwrite<T>(receiver: &mut T, duplicate: T) {
    // SAFETY: it comes from a reference.
    unsafe { ptr::write(receiver, duplicate) }
}

/// Like `call`, for a `body` that returns a future.
pub fn call_async<A, R: Future, F>(
    item: usize,
    names: &'static str,
    mut arguments: A,
    body: F,
) -> Switched<R>
where
    F: FnOnce(usize, A) -> R,
{
    let frame = Frame::enter(item);
    // SAFETY: as in `call_now`.
    let start = |number, built: Leaked| unsafe {
        futures::erase(ptr::read(&body)(number, ptr::read(built.cast())))
    };
    let call = Erased::new::<A, F>(item, names, &mut arguments, Body::Future(&start));
    match child::compare_if_picked(&call, frame.call) {
        None => Switched::ordinary(body(frame.number, arguments), frame),
        Some(number) => {
            std::mem::forget(frame);
            Switched::compared(|| body(number, arguments))
        }
    }
}

fn call_now<A, R, F>(item: usize, names: &'static str, mut arguments: A, body: F) -> R
where
    F: FnOnce(usize, A) -> R,
{
    let mut frame = Frame::enter(item);
    // SAFETY: `built` has the type of the arguments and is used once. The body captures only `self`,
    // which it overwrites.
    let run =
        |number, built: Leaked| unsafe { leak(ptr::read(&body)(number, ptr::read(built.cast()))) };
    let call = Erased::new::<A, F>(item, names, &mut arguments, Body::Plain(&run));
    child::compare_if_picked(&call, frame.call);
    let result = body(frame.number, arguments);
    frame.result = result.kind();
    result
}

/// Sorts results roughly. Two calls that take one path and return different kinds are both worth a
/// comparison.
trait Kind {
    fn kind(&self) -> u64;
}

impl<T> Kind for T {
    default fn kind(&self) -> u64 {
        0
    }
}

impl Kind for bool {
    fn kind(&self) -> u64 {
        *self as u64
    }
}

impl<T> Kind for Option<T> {
    fn kind(&self) -> u64 {
        match self {
            Some(value) => 1 + 2 * value.kind(),
            None => 0,
        }
    }
}

impl<T, E> Kind for Result<T, E> {
    fn kind(&self) -> u64 {
        match self {
            Ok(value) => 1 + 2 * value.kind(),
            Err(_) => 0,
        }
    }
}

/// A call, without its types.
struct Erased<'a> {
    item: usize,
    names: &'static str,
    /// It has the generic arguments of this call.
    function: &'static str,
    arguments: &'a dyn Value,
    build: fn(&Node, &mut Builder) -> Leaked,
    body: Body<'a>,
}

/// Each takes the number of an implementation, and its arguments.
#[derive(Clone, Copy)]
enum Body<'a> {
    Plain(&'a dyn Fn(usize, Leaked) -> Leaked),
    Future(&'a dyn Fn(usize, Leaked) -> &'static mut dyn futures::Driven),
}

impl<'a> Erased<'a> {
    /// The `arguments` are mutable since a live run changes them.
    fn new<A, F>(item: usize, names: &'static str, arguments: &'a mut A, body: Body<'a>) -> Self {
        let build = |node: &Node, builder: &mut Builder| leak(A::build_value(node, builder));
        Self {
            item,
            names,
            function: type_name::<F>(),
            arguments,
            build,
            body,
        }
    }
}

type Leaked = *const dyn Value;

/// The child drops no copy: a destructor may have effects, or meet a poisoned pointer.
fn leak<T>(value: T) -> Leaked {
    let value = ManuallyDrop::new(value);
    let _uncounted = meter::Switch::off();
    // SAFETY: the value moves to memory of its layout, which is never freed.
    unsafe {
        let place = Box::into_raw(Box::<T>::new_uninit()).cast::<T>();
        ptr::copy_nonoverlapping(&raw const value as *const T, place, 1);
        std::mem::transmute(place as *const (dyn Value + '_))
    }
}

/// Why an input cannot be read or built. It unwinds to the runner.
struct Obstacle(&'static str);

fn give_up(why: &'static str) -> ! {
    std::panic::resume_unwind(Box::new(Obstacle(why)))
}

/// It unwinds from a run on a copy, just before that would use something that no copy has.
struct NeedsFork;

fn need_fork() -> ! {
    std::panic::resume_unwind(Box::new(NeedsFork))
}
