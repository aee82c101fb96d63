//! The ways to show shares, bodies and runs, as text that the command line prints.

pub mod annotation;
pub mod diff;
pub mod dispute;
pub mod distances;
pub mod entry;
pub mod forecast;
pub mod html;
pub mod markdown;

pub mod outcome;

pub mod summary;
pub mod survey;
mod suspicion;
mod treemap;
pub mod waiting;
