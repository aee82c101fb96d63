//! Reflection for references, cells, locks and channels. A copy has its own of each, so what a
//! run does to shared state shows in its outcome and nowhere else.

use std::any::type_name;
use std::cell::{Cell, Ref, RefCell, RefMut};
use std::rc::Rc;
use std::sync::atomic::{self, Ordering::Relaxed};
use std::sync::mpsc::{self, Receiver, Sender};
use std::sync::{Arc, Mutex, MutexGuard, RwLock, RwLockReadGuard, RwLockWriteGuard, TryLockError};

use super::collections::Element;
use super::reader::labelled;
use super::scalars::leaf;
use super::tree::{Node, Order, Shape};
use super::{foreign, give_up, leak, Builder, Reader, Reflect};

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

impl<T: Target + ?Sized> Reflect for &T {
    fn read(&self, reader: &mut Reader) -> Node {
        T::read_target(self, reader)
    }

    fn build(node: &Node, builder: &mut Builder) -> Self {
        let (since, cells) = (builder.watched.len(), builder.cells);
        let target: &T = Box::leak(T::build_target(node, builder));
        if builder.cells > cells {
            builder.watch(since, leak(target));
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
        T::read_target(self, reader)
    }

    fn build(node: &Node, builder: &mut Builder) -> Self {
        let since = builder.watched.len();
        let target = Box::into_raw(T::build_target(node, builder));
        // SAFETY: the watcher looks only after the call has ended.
        unsafe {
            builder.watch(since, leak(&*target));
            &mut *target
        }
    }
}

macro_rules! counted {
    ($($type:ident)*) => {$(
        impl<T: Target + ?Sized> Reflect for $type<T> {
            fn read(&self, reader: &mut Reader) -> Node {
                let address = Self::as_ptr(self) as *const u8 as usize;
                let content = T::read_target(self, reader);
                // A handle to the caller's state is not the same as a copy of that state.
                let handles = reader.outcome_of.map_or(&[][..], |it| &it.handles);
                match handles.iter().position(|&handle| handle == address) {
                    Some(number) => {
                        labelled("Shared", vec![("handle", number.read(reader)), ("content", content)])
                    }
                    None => leaf::<Self>(Shape::Shared(address, Box::new(content))),
                }
            }

            fn build(node: &Node, builder: &mut Builder) -> Self {
                let Shape::Shared(address, content) = &node.shape else {
                    return Self::from(T::build_target(node, builder));
                };
                let key = (*address, type_name::<Self>());
                if let Some(&(.., known)) = builder.shared.iter().find(|it| (it.0, it.1) == key) {
                    // SAFETY: it was leaked below, with this type.
                    return unsafe { Self::clone(&*known.cast()) };
                }
                let (since, cells) = (builder.watched.len(), builder.cells);
                let built = Self::from(T::build_target(content, builder));
                if builder.cells > cells {
                    builder.watch(since, leak(built.clone()));
                    builder.inventory.handles.push(Self::as_ptr(&built) as *const u8 as usize);
                    builder.shared.push((key.0, key.1, leak(built.clone())));
                }
                built
            }
        }
    )*};
}

counted!(Rc Arc);

macro_rules! cells {
    ($($type:ident)*) => {$(
        impl<T> Reflect for $type<T> {
            fn read(&self, reader: &mut Reader) -> Node {
                // SAFETY: nothing else runs in the child while we read.
                reader.value(unsafe { &*self.as_ptr() })
            }

            fn build(node: &Node, builder: &mut Builder) -> Self {
                builder.cells += 1;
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
                if is_held && reader.outcome_of.is_none() {
                    give_up("its state is behind a lock that is held");
                }
                // SAFETY: nothing else runs in the child while we read.
                reader.value(unsafe { &*self.data_ptr() })
            }

            fn build(node: &Node, builder: &mut Builder) -> Self {
                builder.cells += 1;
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
                reader.value(&**self)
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
                self.load(Relaxed).read(reader)
            }

            fn build(node: &Node, builder: &mut Builder) -> Self {
                builder.cells += 1;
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
                foreign::read_opaque(type_name::<Self>(), foreign::bytes_of(self), reader)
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
        let Some(inventory) = reader.outcome_of else {
            return labelled("Sender", Vec::new());
        };
        let bytes = foreign::bytes_of(self);
        match inventory.senders.iter().position(|sender| sender == bytes) {
            Some(number) => labelled("Sender", vec![("0", number.read(reader))]),
            None => foreign::read_opaque(type_name::<Self>(), bytes, reader),
        }
    }

    fn build(_: &Node, builder: &mut Builder) -> Self {
        let (sender, receiver) = mpsc::channel();
        builder
            .inventory
            .senders
            .push(foreign::bytes_of(&sender).to_vec());
        builder.outlets.push(leak(Sent(receiver)));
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
