//! One file per subcommand.

pub mod blank;
pub mod build;
pub mod check;
mod context;
pub mod diff;
pub mod disputes;
pub mod diversify;
pub mod list;
pub mod remove;
pub mod report;
pub mod resolve;
pub mod soak;
pub mod sync;

pub use context::Context;
