//! Shares, and the ways to show them.

pub mod measurements;
pub mod share;
pub mod annotation;
pub mod outcome;
pub mod summary;
