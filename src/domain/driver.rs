//! A model-written test that only makes calls, and what evidence owes to such tests.

use std::fmt;

use camino::Utf8PathBuf;
use serde::{Deserialize, Serialize};

use super::Digest;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Driver {
    /// It becomes a child of this file's module. The path starts at the workspace's root.
    pub file: Utf8PathBuf,
    /// One `#[test]` function with its imports and helpers. It is untrusted.
    pub code: String,
}

/// What a candidate's evidence would lack without drivers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Driven {
    /// Some branch ran side by side only from a driver's calls.
    Branches,
    /// None of the user's tests calls the item.
    Reach,
}

impl Driver {
    /// It is also in the name of the file that keeps the driver.
    pub fn id(&self) -> String {
        Digest::of([&self.code]).as_str()[..8].to_owned()
    }
}

impl fmt::Display for Driven {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Branches => "with the help of drivers",
            Self::Reach => "reached only by drivers",
        })
    }
}
