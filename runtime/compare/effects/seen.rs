//! What the recorder can ask of a receiver, an argument or a result, whatever its type.

use std::any::type_name;
use std::future::Future;
use std::ops::Deref;
use std::panic::{self, AssertUnwindSafe};
use std::{io, mem, ptr};

use super::handles::Sighted;
use super::kinds;
use crate::compare::tree::{mix, Node};
use crate::compare::{Builder, Reflect, Value};

/// How often an error is made up before its type is given up on.
const TRIES: u64 = 8;

pub trait Peel {
    /// Shows the value, and then what it points to, for as long as `visit` returns true.
    fn peel(&self, visit: &mut dyn FnMut(Sighted) -> bool);
}

pub trait Argument: Value + Peel {}

pub trait Returned: Argument {
    /// The type that it gives if it is a future.
    fn output(&self) -> Option<&'static str>;
    /// How many errors are worth trying in its place.
    fn ways_to_fail(&self) -> u64;
    /// `message` is the last argument of the call, which the error of a send hands back.
    fn fail(&mut self, way: u64, message: &[u8], builder: &mut Builder)
        -> Result<(), &'static str>;
    /// Turns the success of a compare-exchange into a failure, and says whether it was one.
    fn contend(&mut self) -> bool;
}

impl<T: ?Sized> Peel for T {
    default fn peel(&self, visit: &mut dyn FnMut(Sighted) -> bool) {
        visit(sighted(self));
    }
}

impl<T: Deref + ?Sized> Peel for T {
    fn peel(&self, visit: &mut dyn FnMut(Sighted) -> bool) {
        if visit(sighted(self)) && kinds::is_pointer(type_name::<T>()) {
            <T::Target as Peel>::peel(self, visit);
        }
    }
}

impl<T> Argument for T {}

impl<T> Returned for T {
    fn output(&self) -> Option<&'static str> {
        <T as MaybeFuture>::output()
    }

    default fn ways_to_fail(&self) -> u64 {
        0
    }

    default fn fail(&mut self, _: u64, _: &[u8], _: &mut Builder) -> Result<(), &'static str> {
        Ok(())
    }

    default fn contend(&mut self) -> bool {
        false
    }
}

impl<T, E> Returned for Result<T, E> {
    fn ways_to_fail(&self) -> u64 {
        match self {
            Err(_) => 0,
            // An error without values, such as `Infallible`, takes no room even in an `Option`.
            Ok(_) if size_of::<Option<E>>() == 0 => 0,
            Ok(_) if E::IS_REFLECTED && size_of::<E>() > 0 => 4,
            Ok(_) if is_standard_receive_error(type_name::<E>()) => 2,
            Ok(_) => 1,
        }
    }

    fn fail(
        &mut self,
        way: u64,
        message: &[u8],
        builder: &mut Builder,
    ) -> Result<(), &'static str> {
        let name = type_name::<E>();
        let mut made_up = || {
            let mut error = None;
            attempt_often(way, &mut |node| error = Some(builder.value::<E>(node)));
            error
        };
        let own = if E::IS_REFLECTED { made_up() } else { None };
        let error = own.or_else(E::from_io).or_else(|| {
            let bytes = foreign_error(name, size_of::<E>(), way, message)?;
            // SAFETY: they are a valid value of the type, whose duplicate is never freed.
            Some(unsafe { bytes.as_ptr().cast::<E>().read_unaligned() })
        });
        let error = error.or_else(made_up).ok_or(name)?;
        mem::forget(mem::replace(self, Err(error)));
        Ok(())
    }

    fn contend(&mut self) -> bool {
        let Ok(previous) = self else { return false };
        if type_name::<T>() != type_name::<E>() {
            return false;
        }
        // SAFETY: the two types are one, and an atomic's value is `Copy`.
        *self = Err(unsafe { ptr::read((&raw const *previous).cast::<E>()) });
        true
    }
}

/// Whether the error of this result owns the message that was sent.
pub fn hands_back_message(result_type: &str) -> bool {
    result_type.contains("::SendError<")
        || result_type.starts_with("core::result::Result<(), ") && result_type.contains("oneshot")
}

/// The bytes of an error that has no constructor which we can name.
fn foreign_error<'a>(name: &str, size: usize, way: u64, message: &'a [u8]) -> Option<&'a [u8]> {
    if is_standard_receive_error(name) {
        return Some([&[0], &[1]][way as usize % 2]);
    }
    if kinds::short(name) == "SendError" && name.contains('<') && size == message.len() {
        return Some(message);
    }
    // It is empty, or an enum without fields, and those count from zero.
    (size <= 1 && !kinds::is_standard(name) || size == 0).then_some(&[0])
}

/// Such an error says either that nothing has come, or that nothing ever will.
fn is_standard_receive_error(name: &str) -> bool {
    matches!(
        name,
        "std::sync::mpsc::RecvTimeoutError" | "std::sync::mpsc::TryRecvError"
    )
}

/// A made-up value may need a part that cannot be made up.
fn attempt_often(way: u64, build: &mut dyn FnMut(&Node)) {
    let mut attempt = |turn| {
        panic::catch_unwind(AssertUnwindSafe(|| {
            build(&Node::fresh(mix(way, turn), None))
        }))
    };
    (0..TRIES).any(|turn| attempt(turn).is_ok());
}

fn sighted<T: ?Sized>(value: &T) -> Sighted {
    Sighted {
        type_name: type_name::<T>(),
        address: (&raw const *value).cast::<u8>() as usize,
        size: size_of_val(value),
        is_reflected: T::IS_REFLECTED,
    }
}

trait MaybeReflect {
    const IS_REFLECTED: bool;
}

impl<T: ?Sized> MaybeReflect for T {
    default const IS_REFLECTED: bool = false;
}

impl<T: Reflect + ?Sized> MaybeReflect for T {
    const IS_REFLECTED: bool = true;
}

pub trait MaybeFuture {
    fn output() -> Option<&'static str>;
}

impl<T> MaybeFuture for T {
    default fn output() -> Option<&'static str> {
        None
    }
}

impl<T: Future> MaybeFuture for T {
    fn output() -> Option<&'static str> {
        Some(type_name::<T::Output>())
    }
}

trait MaybeFromIo: Sized {
    fn from_io() -> Option<Self>;
}

impl<T> MaybeFromIo for T {
    default fn from_io() -> Option<Self> {
        None
    }
}

impl<T: From<io::Error>> MaybeFromIo for T {
    fn from_io() -> Option<Self> {
        Some(io::Error::other("injected").into())
    }
}
