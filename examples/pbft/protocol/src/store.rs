//! The replicated service: a map from strings to strings.

use crate::Error;
use std::collections::BTreeMap;

/// What a client can ask for. The first field is the key.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Operation {
    Get(String),
    Put(String, String),
    Delete(String),
    Add(String, u64),
}

/// What an operation gives back.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Outcome {
    Absent,
    Value(String),
    Refused,
}

/// The keys and their values.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Store {
    pub entries: BTreeMap<String, String>,
}

impl Operation {
    /// Reads `get KEY`, `put KEY VALUE`, `delete KEY` or `add KEY AMOUNT`, with the verb in lower
    /// case and an amount that `str::parse` takes as a `u64`. Anything else is `Malformed`.
    #[cfg_attr(not(any(doc, feature = "reference")), cfg(not(feature = "variant_a")))]
    #[cfg_attr(not(any(doc, feature = "reference")), cfg(not(feature = "variant_b")))]
    #[cfg_attr(not(any(doc, feature = "reference")), cfg(not(feature = "variant_c")))]
    pub fn parse(words: &[&str]) -> Result<Self, Error> {
        match *words {
            ["get", key] => Ok(Self::Get(key.to_owned())),
            ["put", key, value] => Ok(Self::Put(key.to_owned(), value.to_owned())),
            ["delete", key] => Ok(Self::Delete(key.to_owned())),
            ["add", key, amount] => {
                let amount = amount.parse().map_err(|_| Error::Malformed)?;
                Ok(Self::Add(key.to_owned(), amount))
            }
            _ => Err(Error::Malformed),
        }
    }
}

impl Store {
    /// Carries out `operation`.
    ///
    /// `Get`, `Put` and `Delete` give the value that the key had before, or `Absent`. `Add` stores
    /// and gives the `sum`, in decimal. If there is no sum it is `Refused`, and nothing changes.
    #[cfg_attr(not(any(doc, feature = "reference")), cfg(not(feature = "variant_a")))]
    #[cfg_attr(not(any(doc, feature = "reference")), cfg(not(feature = "variant_b")))]
    #[cfg_attr(not(any(doc, feature = "reference")), cfg(not(feature = "variant_c")))]
    pub fn apply(&mut self, operation: &Operation) -> Outcome {
        let value = match operation {
            Operation::Get(key) => self.entries.get(key).cloned(),
            Operation::Put(key, value) => self.entries.insert(key.clone(), value.clone()),
            Operation::Delete(key) => self.entries.remove(key),
            Operation::Add(key, amount) => {
                let Some(sum) = self.sum(key, *amount) else {
                    return Outcome::Refused;
                };
                self.entries.insert(key.clone(), sum.to_string());
                Some(sum.to_string())
            }
        };
        value.map_or(Outcome::Absent, Outcome::Value)
    }

    /// The value at `key` plus `amount`, where an absent key counts as 0. `None` if `str::parse`
    /// does not take the value as a `u64`, or if the sum overflows.
    #[cfg_attr(not(any(doc, feature = "reference")), cfg(not(feature = "variant_a")))]
    #[cfg_attr(not(any(doc, feature = "reference")), cfg(not(feature = "variant_b")))]
    #[cfg_attr(not(any(doc, feature = "reference")), cfg(not(feature = "variant_c")))]
    fn sum(&self, key: &str, amount: u64) -> Option<u64> {
        let current: u64 = match self.entries.get(key) {
            Some(text) => text.parse().ok()?,
            None => 0,
        };
        current.checked_add(amount)
    }
}

#[cfg(all(feature = "variant_a", not(any(doc, feature = "reference"))))]
#[doc(hidden)]
#[path = "variant_a/store.rs"]
mod variant_a;

#[cfg(all(feature = "variant_b", not(any(doc, feature = "reference"))))]
#[doc(hidden)]
#[path = "variant_b/store.rs"]
mod variant_b;

#[cfg(all(feature = "variant_c", not(any(doc, feature = "reference"))))]
#[doc(hidden)]
#[path = "variant_c/store.rs"]
mod variant_c;
