//! The runtime of the instrumented copy. It switches each item between its versions, of which the
//! reference is number 0, and writes a journal of what ran.
//!
//! `--cfg unstable` lets it run inside a `const fn`, and `--cfg compare` adds the comparison of
//! versions. It links into throwaway test builds only: some of its safe functions are sound only
//! as the tool's generated code calls them.
#![cfg_attr(unstable, feature(core_intrinsics, const_eval_select))]
#![cfg_attr(compare, feature(specialization, formatting_options, freeze))]
#![cfg_attr(compare, feature(mutex_data_ptr, rwlock_data_ptr))]

#[cfg(compare)]
mod compare;
mod either;
mod journal;
mod plan;
mod trace;

#[cfg(compare)]
pub use compare::*;
pub use either::Either;

/// Defines a function that a `const fn` may call, with a fixed answer at compile time.
macro_rules! callable_in_const {
    ($(#[$doc:meta])* $name:ident($($arg:ident)?) -> $result:ty = $fixed:expr, $real:path) => {
        $(#[$doc])*
        #[cfg(unstable)]
        #[inline(always)]
        pub const fn $name($($arg: usize)?) -> $result {
            const fn fixed($($arg: usize)?) -> $result {
                $fixed
            }
            std::intrinsics::const_eval_select(($($arg,)?), fixed, $real)
        }

        #[cfg(not(unstable))]
        pub use $real as $name;
    };
}

callable_in_const! {
    /// The version of `item` to run.
    select(item) -> usize = 0, trace::select
}

callable_in_const! {
    /// Notes that a branch ran. Always true, so that it fits into a condition.
    mark(branch) -> bool = true, trace::mark
}

callable_in_const! {
    /// False while the compiler evaluates a constant.
    running() -> bool = false, trace::running
}

/// Gives a body its own `return`, and so its own result type.
pub fn once<R>(body: impl FnOnce() -> R) -> R {
    body()
}
