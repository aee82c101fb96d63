//! The name of a branch, which formatting does not change.

use std::fmt;

use serde::{Deserialize, Serialize};

/// Each counts from 0 among the branches of its function.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub enum Branch {
    Reference(usize),
    Body(usize),
}

impl fmt::Display for Branch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Reference(index) => write!(f, "reference {index}"),
            Self::Body(index) => write!(f, "body {index}"),
        }
    }
}

impl TryFrom<String> for Branch {
    type Error = String;

    fn try_from(name: String) -> Result<Self, String> {
        match name
            .split_once(' ')
            .map(|(side, index)| (side, index.parse()))
        {
            Some(("reference", Ok(index))) => Ok(Self::Reference(index)),
            Some(("body", Ok(index))) => Ok(Self::Body(index)),
            _ => Err(format!("`{name}` names no branch")),
        }
    }
}

impl From<Branch> for String {
    fn from(branch: Branch) -> Self {
        branch.to_string()
    }
}
