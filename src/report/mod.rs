//! Shares, and the ways to show them.

pub mod measurements;
pub mod share;
