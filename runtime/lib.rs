//! The runtime of the instrumented copy. It switches each item between its implementations, of
//! which the reference is number 0, and writes a journal of what ran.
//!
//! The feature `unstable` lets it run inside a `const fn`, and `compare` adds the comparison. It
//! links into throwaway test builds only: some of its safe functions are sound only as the tool's
//! generated code calls them. `tests/runtime/Cargo.toml` is its manifest for lints and unit tests.
#![cfg_attr(feature = "unstable", feature(core_intrinsics, const_eval_select))]
#![cfg_attr(
    feature = "compare",
    feature(specialization, formatting_options, freeze)
)]
#![cfg_attr(feature = "compare", feature(mutex_data_ptr, rwlock_data_ptr))]
#![cfg_attr(feature = "compare", feature(linkage, link_arg_attribute))]
#![cfg_attr(feature = "compare", feature(fn_traits, tuple_trait, unboxed_closures))]
// Much of the rest serves only the comparison.
#![cfg_attr(not(feature = "compare"), allow(dead_code))]

mod assertions;
#[cfg(feature = "compare")]
#[allow(clippy::incompatible_msrv)]
mod compare;
mod either;
mod footprint;
mod process;
pub mod protocol;
#[cfg(feature = "compare")]
#[allow(clippy::incompatible_msrv)]
mod randomness;
#[cfg(test)]
mod tests;
mod trace;

#[cfg(feature = "compare")]
pub use compare::*;
pub use either::Either;
pub use trace::Frame;

/// Defines a function that a `const fn` may call, with a fixed answer at compile time.
macro_rules! callable_in_const {
    ($(#[$doc:meta])* $name:ident($($arg:ident),*) -> $result:ty = $fixed:expr, $real:path) => {
        $(#[$doc])*
        #[cfg(feature = "unstable")]
        #[inline(always)]
        pub const fn $name($($arg: usize),*) -> $result {
            #[allow(unused_variables)]
            const fn fixed($($arg: usize),*) -> $result {
                $fixed
            }
            std::intrinsics::const_eval_select(($($arg,)*), fixed, $real)
        }

        #[cfg(not(feature = "unstable"))]
        pub use $real as $name;
    };
}

callable_in_const! {
    /// The number of the implementation to run, for a `const fn`, which cannot hold a `Frame`.
    select(item) -> usize = 0, trace::select
}

callable_in_const! {
    /// Notes that a branch of an implementation ran. It is always true, to fit into a condition.
    mark(item, number, branch) -> bool = true, trace::mark
}

callable_in_const! {
    /// False while the compiler evaluates a constant.
    running() -> bool = false, trace::running
}

callable_in_const! {
    /// Whether a debug assertion is to run, in a build that has none of its own.
    asserting() -> bool = false, assertions::asserting
}

/// Gives a body its own `return`, and so its own result type.
pub fn once<R>(body: impl FnOnce() -> R) -> R {
    body()
}
