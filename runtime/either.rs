//! One type for the different types that an item's implementations hide behind `impl Trait`.

use std::fmt;
use std::future::Future;
use std::iter::FusedIterator;
use std::pin::Pin;
use std::task::{Context, Poll};

#[derive(Clone, Copy)]
pub enum Either<L, R> {
    Left(L),
    Right(R),
}

macro_rules! on_both {
    ($either:expr, $side:ident => $action:expr) => {
        match $either {
            Either::Left($side) => $action,
            Either::Right($side) => $action,
        }
    };
}

impl<L: Iterator, R: Iterator<Item = L::Item>> Iterator for Either<L, R> {
    type Item = L::Item;

    fn next(&mut self) -> Option<L::Item> {
        on_both!(self, side => side.next())
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        on_both!(self, side => side.size_hint())
    }
}

impl<L, R> DoubleEndedIterator for Either<L, R>
where
    L: DoubleEndedIterator,
    R: DoubleEndedIterator<Item = L::Item>,
{
    fn next_back(&mut self) -> Option<L::Item> {
        on_both!(self, side => side.next_back())
    }
}

impl<L: ExactSizeIterator, R: ExactSizeIterator<Item = L::Item>> ExactSizeIterator
    for Either<L, R>
{
}

impl<L: FusedIterator, R: FusedIterator<Item = L::Item>> FusedIterator for Either<L, R> {}

impl<L: Future, R: Future<Output = L::Output>> Future for Either<L, R> {
    type Output = L::Output;

    fn poll(self: Pin<&mut Self>, context: &mut Context) -> Poll<L::Output> {
        // SAFETY: neither side is ever moved out of a pinned `Either`.
        unsafe {
            on_both!(self.get_unchecked_mut(), side => Pin::new_unchecked(side).poll(context))
        }
    }
}

impl<L: fmt::Debug, R: fmt::Debug> fmt::Debug for Either<L, R> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        on_both!(self, side => side.fmt(f))
    }
}

impl<L: fmt::Display, R: fmt::Display> fmt::Display for Either<L, R> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        on_both!(self, side => side.fmt(f))
    }
}
