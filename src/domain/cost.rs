//! What a body costs beside its reference.

use std::fmt;

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Costs {
    pub reference: Counts,
    pub candidate: Counts,
}

/// The counts are the most over the tests' own inputs, in a debug build.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Counts {
    pub steps: u64,
    pub allocated_bytes: u64,
    pub stack_bytes: u64,
    /// How its work grows with the collections of its input, at worst.
    pub growth: Growth,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Growth {
    /// This covers logarithmic growth.
    #[default]
    Flat,
    /// This covers that of a sort.
    Linear,
    Quadratic,
    Steeper,
}

impl fmt::Display for Growth {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Flat => "flat",
            Self::Linear => "linear",
            Self::Quadratic => "quadratic",
            Self::Steeper => "steeper than quadratic",
        })
    }
}

impl fmt::Display for Costs {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (own, reference) = (self.candidate, self.reference);
        write!(
            f,
            "{} steps to the reference's {}",
            own.steps, reference.steps
        )?;
        if own.allocated_bytes != reference.allocated_bytes {
            let [own, reference] = [own, reference].map(|it| it.allocated_bytes);
            write!(f, ", {own} bytes allocated to its {reference}")?;
        }
        if own.growth != reference.growth {
            write!(f, ", {} growth to its {}", own.growth, reference.growth)?;
        }
        Ok(())
    }
}
