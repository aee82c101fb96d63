//! Shares, and the ways to show them.

pub mod annotation;
pub mod diff;
pub mod distances;
pub mod entry;
pub mod html;
pub mod markdown;
pub mod measurements;
pub mod outcome;
pub mod share;
pub mod summary;
pub mod survey;
mod suspicion;
mod treemap;
