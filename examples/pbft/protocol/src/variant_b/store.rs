// Written by `cargo diversify`. After editing a body, run `cargo diversify sync`.

#[allow(unused_imports, clippy::wildcard_imports)]
use super::*;

impl Operation {
    pub fn parse(words: &[&str]) -> Result<Self, Error> {
        let (verb, key, argument) = match *words {
            [verb, key] => (verb, String::from(key), None),
            [verb, key, argument] => (verb, String::from(key), Some(argument)),
            _ => return Err(Error::Malformed),
        };
        let operation = match (argument, verb) {
            (Some(text), "add") => text.parse().ok().map(|amount| Self::Add(key, amount)),
            (Some(text), "put") => Some(Self::Put(key, text.into())),
            (None, "delete") => Some(Self::Delete(key)),
            (None, "get") => Some(Self::Get(key)),
            _ => None,
        };
        operation.ok_or(Error::Malformed)
    }
}

impl Store {
    pub fn apply(&mut self, operation: &Operation) -> Outcome {
        use std::collections::btree_map::Entry;

        match operation {
            Operation::Add(key, amount) => {
                self.sum(key, *amount).map_or(Outcome::Refused, |total| {
                    let stored = self.entries.entry(key.to_owned()).or_default();
                    *stored = total.to_string();
                    Outcome::Value(stored.clone())
                })
            }
            Operation::Put(key, value) => match self.entries.entry(key.to_owned()) {
                Entry::Occupied(mut held) => Outcome::Value(held.insert(value.to_owned())),
                Entry::Vacant(place) => {
                    place.insert(value.to_owned());
                    Outcome::Absent
                }
            },
            Operation::Delete(key) => match self.entries.remove_entry(key) {
                Some((_, old)) => Outcome::Value(old),
                None => Outcome::Absent,
            },
            Operation::Get(key) => match self.entries.get_key_value(key) {
                Some((_, held)) => Outcome::Value(held.to_owned()),
                None => Outcome::Absent,
            },
        }
    }

    pub(super) fn sum(&self, key: &str, amount: u64) -> Option<u64> {
        let headroom = u64::MAX - amount;
        let stored = self.entries.get(key).map(|text| text.parse::<u64>());
        match stored {
            None => Some(amount),
            Some(Ok(number)) if number <= headroom => Some(number + amount),
            Some(_) => None,
        }
    }
}
