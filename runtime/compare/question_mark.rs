//! Telling which way a `?` is about to go.

use std::ops::ControlFlow;
use std::task::Poll;

use crate::trace;

/// Marks `branch` if `?` returns early on the operand, and the next branch if it goes on.
#[inline(always)]
pub fn before_question_mark<T>(item: usize, number: usize, branch: usize, operand: T) -> T {
    trace::mark(item, number, branch + usize::from(!operand.returns_early()));
    operand
}

trait Operand {
    fn returns_early(&self) -> bool;
}

impl<T> Operand for T {
    default fn returns_early(&self) -> bool {
        false
    }
}

macro_rules! operands {
    ($(<$($generic:ident),*> $type:ty, $early:pat,)*) => {$(
        impl<$($generic),*> Operand for $type {
            // Only two of these types have a method for their pattern.
            #[allow(clippy::redundant_pattern_matching)]
            fn returns_early(&self) -> bool {
                matches!(self, $early)
            }
        }
    )*};
}

operands! {
    <T> Option<T>, None,
    <T, E> Result<T, E>, Err(_),
    <B, C> ControlFlow<B, C>, ControlFlow::Break(_),
    <T, E> Poll<Result<T, E>>, Poll::Ready(Err(_)),
    <T, E> Poll<Option<Result<T, E>>>, Poll::Ready(Some(Err(_))),
}
