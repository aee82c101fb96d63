//! Shares, and the ways to show them.

pub mod annotation;
pub mod measurements;
pub mod outcome;
pub mod share;
pub mod summary;
