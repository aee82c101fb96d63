//! The names of the variants.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

/// The feature that overrides every variant.
pub const REFERENCE_FEATURE: &str = "reference";

/// Whether we add features of this name.
pub fn is_our_feature(name: &str) -> bool {
    name == REFERENCE_FEATURE || name.parse::<Variant>().is_ok()
}

/// One of `variant_a` to `variant_h`: a feature, a module and a folder of that name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Variant(u8);

impl Variant {
    pub const MOST: u8 = 8;

    pub fn all() -> impl Iterator<Item = Self> + Clone {
        (0..Self::MOST).map(Self)
    }

    pub fn index(self) -> usize {
        self.0.into()
    }
}

impl fmt::Display for Variant {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("variant_{}", char::from(b'a' + self.0)))
    }
}

impl FromStr for Variant {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        Self::all()
            .find(|variant| variant.to_string() == name)
            .ok_or_else(|| format!("`{name}` is not one of `variant_a` to `variant_h`"))
    }
}

impl TryFrom<String> for Variant {
    type Error = String;

    fn try_from(name: String) -> Result<Self, String> {
        name.parse()
    }
}

impl From<Variant> for String {
    fn from(variant: Variant) -> Self {
        variant.to_string()
    }
}
