//! Reads the functions of object files and executables.

use serde::{Deserialize, Serialize};

/// The normalised instructions of a function, with those of its closures and nested functions.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Listing {
    pub instructions: Vec<String>,
}

impl Listing {
    pub fn is_identical(&self, other: &Self) -> bool {
        todo!()
    }

    pub fn distance(&self, other: &Self) -> f64 {
        todo!()
    }
}
