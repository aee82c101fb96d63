//! Reflection for references, cells, locks and channels. A copy has its own of each, so what a
//! run does to shared state shows in its outcome and nowhere else.

use std::any::type_name;
use std::cell::{Cell, Ref, RefCell, RefMut};
use std::ops::Deref;
use std::pin::Pin;
use std::rc::Rc;
use std::sync::atomic::{self, Ordering::Relaxed};
use std::sync::mpsc::{self, Receiver, Sender};
use std::sync::{Arc, Mutex, MutexGuard, RwLock, RwLockReadGuard, RwLockWriteGuard, TryLockError};

use super::collections::Element;
use super::execution::Way;
use super::reader::{labelled, Glance};
use super::tour::Access;
use super::tree::{Node, Order, Shape};
use super::{foreign, leak, Builder, Leaked, Reader, Reflect};

/// What a pointer may point to. Pointers to other things, such as trait objects, are foreign.
pub trait Target {
    fn read_target(&self, reader: &mut Reader) -> Node;
    fn build_target(node: &Node, builder: &mut Builder) -> Box<Self>;
}

impl<T> Target for T {
    fn read_target(&self, reader: &mut Reader) -> Node {
        reader.value(self)
    }

    fn build_target(node: &Node, builder: &mut Builder) -> Box<Self> {
        Box::new(builder.value(node))
    }
}

impl<T> Target for [T] {
    fn read_target(&self, reader: &mut Reader) -> Node {
        T::read_all(self, type_name::<Vec<T>>(), Order::Sequence, reader)
    }

    fn build_target(node: &Node, builder: &mut Builder) -> Box<Self> {
        T::build_all(node, builder).into_boxed_slice()
    }
}

impl Target for str {
    fn read_target(&self, reader: &mut Reader) -> Node {
        self.to_owned().read(reader)
    }

    fn build_target(node: &Node, builder: &mut Builder) -> Box<Self> {
        String::build(node, builder).into_boxed_str()
    }
}

impl<T: Target + ?Sized> Reflect for Box<T> {
    fn read(&self, reader: &mut Reader) -> Node {
        T::read_target(self, reader)
    }

    fn build(node: &Node, builder: &mut Builder) -> Self {
        T::build_target(node, builder)
    }
}

impl<P: Reflect + Deref> Reflect for Pin<P> {
    fn read(&self, reader: &mut Reader) -> Node {
        // SAFETY: a `Pin` has the layout of its pointer.
        unsafe { &*(&raw const *self).cast::<P>() }.read(reader)
    }

    fn build(node: &Node, builder: &mut Builder) -> Self {
        // SAFETY: its target is new, or stays where it was.
        unsafe { Pin::new_unchecked(P::build(node, builder)) }
    }
}

impl<T: Target + ?Sized> Reflect for &T {
    fn read(&self, reader: &mut Reader) -> Node {
        reader.target(Access::Shared, &|| leak(*self), &mut |it| {
            T::read_target(self, it)
        })
    }

    fn build(node: &Node, builder: &mut Builder) -> Self {
        let since = builder.watchlist.mark();
        let target: &T = Box::leak(T::build_target(node, builder));
        if builder.watchlist.has_cells_since(since) {
            builder.watch(since, leak(target), Access::Shared);
        }
        target
    }
}

impl<T: Target + ?Sized> Reflect for &mut T {
    fn read(&self, reader: &mut Reader) -> Node {
        if reader.in_result {
            let address = &raw const **self as *const u8 as usize;
            reader.borrowed.push((address, size_of_val(&**self)));
        }
        reader.target(Access::Exclusive, &|| leak(&**self), &mut |it| {
            T::read_target(self, it)
        })
    }

    fn build(node: &Node, builder: &mut Builder) -> Self {
        let since = builder.watchlist.mark();
        let target = Box::into_raw(T::build_target(node, builder));
        // SAFETY: the watcher looks only after the call has ended.
        unsafe {
            builder.watch(since, leak(&*target), Access::Exclusive);
            &mut *target
        }
    }
}

macro_rules! counted {
    ($($type:ident)*) => {$(
        impl<T: Target + ?Sized> Reflect for $type<T> {
            fn read(&self, reader: &mut Reader) -> Node {
                let address = Self::as_ptr(self) as *const u8 as usize;
                let clone = || leak(self.clone());
                read_counted(type_name::<Self>(), address, &clone, &mut |it| T::read_target(self, it), reader)
            }

            fn build(node: &Node, builder: &mut Builder) -> Self {
                let Shape::Shared(address, content) = &node.shape else {
                    return Self::from(T::build_target(node, builder));
                };
                let key = (*address, type_name::<Self>());
                let real = builder.legacy.as_mut().and_then(|it| it.take_counted(node));
                if let Some(known) = real.or_else(|| Some(builder.shared.iter().find(|it| (it.0, it.1) == key)?.2)) {
                    // SAFETY: it was leaked with this type.
                    return unsafe { Self::clone(&*known.cast()) };
                }
                let since = builder.watchlist.mark();
                let built = Self::from(T::build_target(content, builder));
                if builder.watchlist.has_cells_since(since) {
                    builder.watch(since, leak(built.clone()), Access::Shared);
                    builder.inventory.handles.push(Self::as_ptr(&built) as *const u8 as usize);
                    builder.shared.push((key.0, key.1, leak(built.clone())));
                }
                built
            }
        }
    )*};
}

counted!(Rc Arc);

fn read_counted(
    type_name: &'static str,
    address: usize,
    clone: &dyn Fn() -> Leaked,
    read: &mut dyn FnMut(&mut Reader) -> Node,
    reader: &mut Reader,
) -> Node {
    let watched = |reader: &Reader| reader.tour.as_ref().map_or(0, |it| it.watchlist.all.len());
    let before = watched(reader);
    let content = reader.target(Access::Shared, clone, &mut |it| {
        it.part((0, "*"), &mut |it| read(it))
    });
    // A handle to the caller's state is not the same as a copy of that state.
    let handles = reader.outcome_of.map_or(&[][..], |it| &it.handles);
    if let Some(number) = handles.iter().position(|&handle| handle == address) {
        return labelled(
            "Shared",
            vec![("handle", number.read(reader)), ("content", content)],
        );
    }
    let node = Node {
        type_name,
        shape: Shape::Shared(address, Box::new(content)),
    };
    let is_watched = watched(reader) > before;
    if let Some(tour) = &mut reader.tour {
        tour.shared_addresses.extend(is_watched.then_some(address));
        if tour.is_patching() {
            tour.counted.push((node.clone(), clone()));
        }
    }
    node
}

macro_rules! cells {
    ($($type:ident)*) => {$(
        impl<T> Reflect for $type<T> {
            fn read(&self, reader: &mut Reader) -> Node {
                // SAFETY: nothing else runs in the child while we read.
                reader.cell(unsafe { &*self.as_ptr() })
            }

            fn build(node: &Node, builder: &mut Builder) -> Self {
                builder.watchlist.cells += 1;
                Self::new(builder.value(node))
            }
        }
    )*};
}

cells!(Cell RefCell);

macro_rules! locks {
    ($($type:ident $try:ident)*) => {$(
        impl<T> Reflect for $type<T> {
            fn read(&self, reader: &mut Reader) -> Node {
                let is_held = matches!(self.$try(), Err(TryLockError::WouldBlock));
                reader.has_met_taken_lock |= is_held;
                if is_held && reader.glance == Some(Glance::Shared) {
                    return labelled("(locked)", Vec::new());
                }
                // SAFETY: nothing else runs in the child while we read.
                reader.cell(unsafe { &*self.data_ptr() })
            }

            fn build(node: &Node, builder: &mut Builder) -> Self {
                builder.watchlist.cells += 1;
                Self::new(builder.value(node))
            }
        }
    )*};
}

locks!(Mutex try_lock RwLock try_read);

macro_rules! guards {
    ($($type:ident of $owner:ident by |$lock:ident| $take:expr;)*) => {$(
        impl<'a, T> Reflect for $type<'a, T> {
            fn read(&self, reader: &mut Reader) -> Node {
                reader.target(Access::Exclusive, &|| leak(&**self), &mut |it| it.value(&**self))
            }

            fn build(node: &Node, builder: &mut Builder) -> Self {
                let $lock = <&'a $owner<T>>::build(node, builder);
                $take
            }
        }
    )*};
}

guards! {
    Ref of RefCell by |cell| cell.borrow();
    RefMut of RefCell by |cell| cell.borrow_mut();
    MutexGuard of Mutex by |lock| lock.lock().expect("it is new");
    RwLockReadGuard of RwLock by |lock| lock.read().expect("it is new");
    RwLockWriteGuard of RwLock by |lock| lock.write().expect("it is new");
}

macro_rules! atomics {
    ($($type:ident)*) => {$(
        impl Reflect for atomic::$type {
            fn read(&self, reader: &mut Reader) -> Node {
                reader.note_cell();
                self.load(Relaxed).read(reader)
            }

            fn build(node: &Node, builder: &mut Builder) -> Self {
                builder.watchlist.cells += 1;
                Self::new(builder.value(node))
            }
        }
    )*};
}

atomics!(AtomicBool AtomicU8 AtomicU16 AtomicU32 AtomicU64 AtomicUsize);
atomics!(AtomicI8 AtomicI16 AtomicI32 AtomicI64 AtomicIsize);

/// `Debug` and `Clone` would pass these off as plain data.
macro_rules! opaque {
    ($($type:ty),*) => {$(
        impl<T: ?Sized> Reflect for $type {
            fn read(&self, reader: &mut Reader) -> Node {
                foreign::read_pointer(type_name::<Self>(), foreign::bytes_of(self), reader)
            }

            fn build(node: &Node, builder: &mut Builder) -> Self {
                foreign::build(node, builder)
            }
        }
    )*};
}

opaque!(
    *const T,
    *mut T,
    std::ptr::NonNull<T>,
    std::rc::Weak<T>,
    std::sync::Weak<T>
);

/// A copy sends into a channel of its own, and what arrives there is part of the outcome.
impl<T> Reflect for Sender<T> {
    fn read(&self, reader: &mut Reader) -> Node {
        let bytes = foreign::bytes_of(self);
        let Some(inventory) = reader.outcome_of else {
            foreign::note_handle(type_name::<Self>(), bytes, reader);
            return labelled("Sender", Vec::new());
        };
        match inventory
            .senders
            .iter()
            .position(|sender| sender == bytes && inventory.way == Way::Copy)
        {
            Some(number) => labelled("Sender", vec![("0", number.read(reader))]),
            None => foreign::read_pointer(type_name::<Self>(), bytes, reader),
        }
    }

    fn build(_: &Node, builder: &mut Builder) -> Self {
        let (sender, receiver) = mpsc::channel();
        builder
            .inventory
            .senders
            .push(foreign::bytes_of(&sender).to_vec());
        builder.add_outlet(leak(Sent(receiver)));
        sender
    }
}

struct Sent<T>(Receiver<T>);

impl<T> Reflect for Sent<T> {
    fn read(&self, reader: &mut Reader) -> Node {
        foreign::drain(&mut self.0.try_iter(), reader)
    }

    fn build(_: &Node, _: &mut Builder) -> Self {
        unreachable!("it is never part of an input")
    }
}
