//! Debug assertions in a build that has none. A crate root takes these macros in place of std's, so
//! that an assertion of the reference still says which inputs are outside its domain.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

/// The tests themselves always run with the assertions.
static ARE_OFF: AtomicBool = AtomicBool::new(false);
static WAS_MET: AtomicBool = AtomicBool::new(false);

#[macro_export]
macro_rules! debug_assert {
    ($($words:tt)*) => { if $crate::asserting() { assert!($($words)*); } };
}

#[macro_export]
macro_rules! debug_assert_eq {
    ($($words:tt)*) => { if $crate::asserting() { assert_eq!($($words)*); } };
}

#[macro_export]
macro_rules! debug_assert_ne {
    ($($words:tt)*) => { if $crate::asserting() { assert_ne!($($words)*); } };
}

pub fn asserting() -> bool {
    WAS_MET.store(true, Relaxed);
    !ARE_OFF.load(Relaxed)
}

/// Runs `action` as a release build would.
pub fn without<R>(action: impl FnOnce() -> R) -> R {
    ARE_OFF.store(true, Relaxed);
    let result = action();
    ARE_OFF.store(false, Relaxed);
    result
}

/// Runs `action` with the assertions, and tells whether it met one.
pub fn noting<R>(action: impl FnOnce() -> R) -> (R, bool) {
    WAS_MET.store(false, Relaxed);
    (action(), WAS_MET.load(Relaxed))
}
