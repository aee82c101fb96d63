//! The machine code of one body, and how far it is from another's.

use serde::{Deserialize, Serialize};
use similar::{Algorithm, capture_diff_slices, diff_ratio};

use super::shape;

const INSTANCE: &str = "; as ";

/// The normalised instructions of a function, with those of its closures and nested functions.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Listing {
    /// A line that ends in a colon is a label.
    pub instructions: Vec<String>,
}

impl Listing {
    /// Records which instance of a generic function this is.
    pub fn of_instance(mut self, instance: &str) -> Self {
        self.instructions.insert(0, format!("{INSTANCE}{instance}"));
        self
    }

    /// Whether both do the same operations, in whatever order and registers. Two instances at other
    /// type arguments cannot be told apart, so they are identical too.
    pub fn is_identical(&self, other: &Self) -> bool {
        let [one, another] = [self, other].map(|listing| {
            let mut operations = shape::of(&listing.instructions);
            operations.sort_unstable();
            operations
        });
        one == another || self.instance() != other.instance()
    }

    /// The distance goes from 0 for identical listings to 1.
    pub fn distance(&self, other: &Self) -> f64 {
        if self.is_identical(other) {
            return 0.0;
        }
        let mut both = [self, other].map(|listing| shape::of(&listing.instructions));
        // A diff is not quite symmetric.
        both.sort();
        let [one, another] = both;
        let changes = capture_diff_slices(Algorithm::Myers, &one, &another);
        1.0 - f64::from(diff_ratio(&changes, one.len(), another.len()))
    }

    fn instance(&self) -> Option<&str> {
        self.instructions.first()?.strip_prefix(INSTANCE)
    }
}
