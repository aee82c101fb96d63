//! The checks that a candidate must pass.

pub mod binary;
pub mod compile;
pub mod guard;
pub mod recursion;
pub mod shape;
pub mod source;
pub mod twins;
pub mod whole_variant;
