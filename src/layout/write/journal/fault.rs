//! Lets tests interrupt a write at any step.

use std::io;
use std::sync::atomic::{AtomicUsize, Ordering};

static PASSED: AtomicUsize = AtomicUsize::new(0);

/// In a debug build, `CARGO_DIVERSIFY_FAULT=kill:N` kills the process at the Nth of these points,
/// and `full:N` reports a full disk there.
pub fn point() -> io::Result<()> {
    if cfg!(debug_assertions)
        && let Ok(fault) = std::env::var("CARGO_DIVERSIFY_FAULT")
    {
        let number = PASSED.fetch_add(1, Ordering::Relaxed) + 1;
        if fault == format!("kill:{number}") {
            signal_hook::low_level::raise(libc::SIGKILL)?;
        } else if fault == format!("full:{number}") {
            return Err(io::ErrorKind::StorageFull.into());
        }
    }
    Ok(())
}
