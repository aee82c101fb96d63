//! The checks that a candidate must pass.

pub mod agreement;
pub mod binary;
pub mod compile;
pub mod cost;
pub mod driver;
pub mod guard;
pub mod invariant;
mod reach;
pub mod recursion;
pub mod shape;
pub mod shipped;
pub mod siblings;
pub mod source;
pub mod trial;
pub mod whole_variant;
pub mod witness;
