//! What instrumented code calls around its own calls. Each hook hands its value through unchanged,
//! and costs next to nothing unless a run is being recorded.
//!
//! A site is a number for one call in the source, with the `SITE_` flags in its low bits.

use std::any::type_name;
use std::marker::Tuple;

use super::seen::{Argument, Peel};
use super::{is_recording, with_recorder};
use crate::compare::Value;
use crate::protocol::Uncompared;

/// Begins a call on a receiver that is a place.
#[inline(always)]
pub fn on<T: ?Sized>(site: u64, method: &'static str, receiver: &T) -> u64 {
    if is_recording() {
        begin_erased(site, method, Some(&receiver));
    }
    site
}

/// Begins a call on a receiver that is a value.
#[inline(always)]
pub fn receiver<T>(site: u64, method: &'static str, receiver: T) -> T {
    if is_recording() {
        begin_erased(site, method, Some(&&receiver));
    }
    receiver
}

/// Begins a call on a field of a value.
#[inline(always)]
pub fn field_of<T, F: ?Sized>(site: u64, method: &'static str, value: T, field: fn(&T) -> &F) -> T {
    if is_recording() {
        begin_erased(site, method, Some(&field(&value)));
    }
    value
}

/// Begins a call of a path, or on a receiver that cannot be named twice.
#[inline(always)]
pub fn begin(site: u64, function: &'static str) -> u64 {
    if is_recording() {
        begin_erased(site, function, None);
    }
    site
}

#[inline(always)]
pub fn argument<T>(site: u64, argument: T) -> T {
    if is_recording() {
        argument_erased(site, &argument);
    }
    argument
}

#[inline(always)]
pub fn end<T>(site: u64, mut result: T) -> T {
    if is_recording() {
        end_erased(site, type_name::<T>(), &mut result);
    }
    result
}

/// Each call of this closure is an effect, since its bound allows it to change.
pub fn is_stateful<F>(closure: &F) {
    with_recorder(&mut |it| it.note_stateful(closure));
}

/// The function does something that no hook shows.
pub fn unrecorded(what: &'static str) {
    with_recorder(&mut |it| it.note_unrecorded(Uncompared::Unrecorded(what.to_owned())));
}

pub fn uses_static(name: &'static str) {
    with_recorder(&mut |it| it.note_unrecorded(Uncompared::UsesStatic(name.to_owned())));
}

fn begin_erased(site: u64, name: &'static str, receiver: Option<&dyn Peel>) {
    with_recorder(&mut |it| it.begin(site, name, receiver));
}

fn argument_erased(site: u64, argument: &dyn Argument) {
    with_recorder(&mut |it| it.argument(site, argument));
}

fn end_erased(site: u64, type_name: &'static str, result: &mut dyn super::seen::Returned) {
    with_recorder(&mut |it| it.end(site, type_name, result));
}

/// A closure parameter on its way into an adapter of `std`, where its calls have no site.
pub struct Callback<F>(pub u64, pub F);

impl<A: Tuple, F: FnOnce<A>> FnOnce<A> for Callback<F> {
    type Output = F::Output;

    extern "rust-call" fn call_once(self, arguments: A) -> F::Output {
        let site = self.begin(&arguments);
        end(site, self.1.call_once(arguments))
    }
}

impl<A: Tuple, F: FnMut<A>> FnMut<A> for Callback<F> {
    extern "rust-call" fn call_mut(&mut self, arguments: A) -> F::Output {
        let site = self.begin(&arguments);
        end(site, self.1.call_mut(arguments))
    }
}

impl<F> Callback<F> {
    fn begin(&self, arguments: &dyn Value) -> u64 {
        on(self.0, "", &self.1);
        with_recorder(&mut |it| it.all_arguments(self.0, arguments));
        self.0
    }
}

/// One call of a trait's method, from inside its implementation. That is how a call through a
/// generic parameter is told from any other.
pub struct Boundary(Option<usize>);

impl Boundary {
    pub const NONE: Self = Self(None);

    /// `flags` are the `METHOD_` flags.
    pub fn enter<Owner: ?Sized>(
        method: &'static str,
        flags: u64,
        arguments: &[&dyn Value],
    ) -> Self {
        Self::enter_erased(type_name::<Owner>(), method, flags, arguments)
    }

    fn enter_erased(
        owner: &'static str,
        method: &'static str,
        flags: u64,
        arguments: &[&dyn Value],
    ) -> Self {
        let mut call = None;
        with_recorder(&mut |it| call = it.enter_boundary(owner, method, flags, arguments));
        Self(call)
    }
}

impl Drop for Boundary {
    fn drop(&mut self) {
        if let Some(call) = self.0.filter(|_| !std::thread::panicking()) {
            with_recorder(&mut |it| it.leave_boundary(call));
        }
    }
}
