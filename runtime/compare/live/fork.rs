//! A fork for each run. It inherits the confinement of the search, so nothing that it does can be
//! felt outside it.

use std::io;
use std::time::Duration;

use super::wire::Wire;
use super::{execute, heap, Order, Outlet, OUTLET};
use crate::compare::execution::{Run, Way};
use crate::compare::outcome::{Outcome, Termination};
use crate::compare::system::{self, Sharing};
use crate::compare::tree::Node;
use crate::compare::{Body, Builder, Erased};

const PAGE_SIZE: usize = 32 << 20;

/// Memory that a search shares with its forks.
#[derive(Clone, Copy)]
pub struct Page(usize);

#[repr(C)]
struct Header {
    length: usize,
    /// The test's code is running, and not the implementation.
    is_outside: bool,
}

impl Page {
    pub fn new() -> io::Result<Self> {
        system::map(PAGE_SIZE, Sharing::WithForks).map(Self)
    }

    pub fn run(
        self,
        call: &Erased,
        original: &Node,
        order: Order,
        builder: Builder,
        limit: Duration,
    ) -> io::Result<Run> {
        self.set(0, false);
        let mut work = Some((order, builder));
        let termination = system::fork_and_wait(&mut || {
            heap::divert();
            system::limit_time(limit);
            OUTLET.get_or_init(|| Outlet::Page(self));
            if let Some((order, builder)) = work.take() {
                execute(call, original, order, Way::Fork, builder);
            }
        })?;
        // SAFETY: the child that wrote it has ended.
        let (header, mut bytes) = unsafe {
            let header = (self.0 as *const Header).read_volatile();
            let bytes = std::slice::from_raw_parts(self.data(), header.length);
            (header, bytes)
        };
        // An executor may spin while it waits.
        let may_only_wait =
            matches!(call.body, Body::Future(_)) && termination == Some(Termination::Timeout);
        Ok(match termination {
            None => Run::take(&mut bytes).unwrap_or_else(|| {
                Run::of(Outcome::Unobserved(
                    "its state is too large to copy".to_owned(),
                ))
            }),
            Some(_) if header.is_outside || may_only_wait => {
                Run::of(Outcome::Terminated(Termination::Stall))
            }
            Some(termination) => Run::of(Outcome::Terminated(termination)),
        })
    }

    pub(super) fn write(self, bytes: &[u8]) {
        if bytes.len() <= PAGE_SIZE - size_of::<Header>() {
            // SAFETY: they fit.
            unsafe { std::ptr::copy_nonoverlapping(bytes.as_ptr(), self.data(), bytes.len()) };
            self.set(bytes.len(), false);
        }
    }

    pub(super) fn set(self, length: usize, is_outside: bool) {
        // SAFETY: it is mapped, and only one process runs at a time.
        unsafe { (self.0 as *mut Header).write_volatile(Header { length, is_outside }) };
    }

    fn data(self) -> *mut u8 {
        (self.0 + size_of::<Header>()) as *mut u8
    }
}
