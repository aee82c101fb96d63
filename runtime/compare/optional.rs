//! The traits that a foreign type may or may not have.

use std::fmt::Debug;
use std::marker::Freeze;
use std::ops::Deref;

use super::foreign::drain;
use super::{give_up, leak, Leaked, Node, Reader};

/// Asks any type for a trait that it may lack.
macro_rules! optional {
    ($name:ident: $bound:ident {
        $(const $constant:ident;)?
        $($(#[$unsafe:ident])? fn $method:ident($($parameters:tt)*) -> $result:ty = $with:expr, else $without:expr;)?
    }) => {
        pub(super) trait $name: Sized {
            $(const $constant: bool;)?
            $($($unsafe)? fn $method($($parameters)*) -> $result;)?
        }

        #[allow(unused_variables)]
        impl<T> $name for T {
            $(default const $constant: bool = false;)?
            $(default $($unsafe)? fn $method($($parameters)*) -> $result { $without })?
        }

        impl<T: $bound> $name for T {
            $(const $constant: bool = true;)?
            $($($unsafe)? fn $method($($parameters)*) -> $result { $with })?
        }
    };
}

optional!(MaybeFreeze: Freeze {
    const FROZEN;
});
optional!(MaybeDebug: Debug {
    fn as_debug(&self) -> Option<&dyn Debug> = Some(self), else None;
});
optional!(MaybeClone: Clone {
    const CLONE;
    fn cloned(&self) -> Self = self.clone(), else give_up("its state cannot be copied");
});
optional!(MaybeDefault: Default {
    fn made_up() -> Self = Self::default(), else give_up("a foreign value cannot be made up");
});
optional!(MaybeIterator: Iterator {
    const ITERATOR;
    #[unsafe]
    fn drained(this: *mut Self, reader: &mut Reader) -> Option<Node> =
        // SAFETY: the caller owns `this`, and reads it once.
        Some(drain(unsafe { &mut *this }, reader)), else None;
});

pub(super) trait MaybeDeref {
    fn leaked_target(&self) -> Option<Leaked>;
}

impl<T> MaybeDeref for T {
    default fn leaked_target(&self) -> Option<Leaked> {
        None
    }
}

impl<T: Deref<Target: Sized>> MaybeDeref for T {
    fn leaked_target(&self) -> Option<Leaked> {
        Some(leak::<&T::Target>(self))
    }
}

/// A buffer of the `bytes` crate is nothing but its bytes, and protocols keep their payloads in one.
pub(super) trait MaybeBuffer: Sized {
    fn as_buffer(&self) -> Option<&[u8]>;
    fn buffer_of(bytes: &[u8]) -> Option<Self>;
}

impl<T> MaybeBuffer for T {
    default fn as_buffer(&self) -> Option<&[u8]> {
        None
    }

    default fn buffer_of(_: &[u8]) -> Option<Self> {
        None
    }
}

impl<T: AsRef<[u8]> + FromIterator<u8>> MaybeBuffer for T {
    fn as_buffer(&self) -> Option<&[u8]> {
        is_buffer::<T>().then(|| self.as_ref())
    }

    fn buffer_of(bytes: &[u8]) -> Option<Self> {
        is_buffer::<T>().then(|| bytes.iter().copied().collect())
    }
}

fn is_buffer<T>() -> bool {
    std::any::type_name::<T>().starts_with("bytes::")
}
