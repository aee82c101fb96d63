// Written by `cargo diversify`. After editing a body, run `cargo diversify sync`.

#[allow(unused_imports, clippy::wildcard_imports)]
use super::*;

#[cfg(not(clippy))]
#[allow(dead_code)]
mod diversify_guard {
    const SOURCE: &[u8] = include_bytes!("../store.rs");
    include!("diversify-guard.rs");
}

//: `store::Operation::parse`
impl Operation {
    pub fn parse(words: &[&str]) -> Result<Self, Error> {
        let [verb, key, arguments @ ..] = words else {
            return Err(Error::Malformed);
        };
        let key = String::from(*key);
        let operation = match (*verb, arguments) {
            ("get", []) => Some(Self::Get(key)),
            ("delete", []) => Some(Self::Delete(key)),
            ("put", [value]) => Some(Self::Put(key, String::from(*value))),
            ("add", [digits]) => digits.parse().ok().map(|amount| Self::Add(key, amount)),
            _ => None,
        };
        operation.ok_or(Error::Malformed)
    }
}
#[cfg(not(clippy))]
const _: () = diversify_guard::expect(355345532599521251, "store::Operation::parse");

//: `store::Store::apply`
impl Store {
    pub fn apply(&mut self, operation: &Operation) -> Outcome {
        use std::collections::btree_map::Entry;

        match operation {
            Operation::Add(key, amount) => match self.sum(key, *amount) {
                Some(total) => {
                    let stored = self.entries.entry(key.clone()).or_default();
                    *stored = total.to_string();
                    Outcome::Value(stored.clone())
                }
                None => Outcome::Refused,
            },
            Operation::Put(key, value) => match self.entries.entry(key.clone()) {
                Entry::Occupied(mut place) => Outcome::Value(place.insert(value.clone())),
                Entry::Vacant(place) => {
                    place.insert(value.clone());
                    Outcome::Absent
                }
            },
            Operation::Delete(key) => match self.entries.remove_entry(key) {
                Some((_, old)) => Outcome::Value(old),
                None => Outcome::Absent,
            },
            Operation::Get(key) => match self.entries.get(key) {
                Some(held) => Outcome::Value(held.clone()),
                None => Outcome::Absent,
            },
        }
    }
}
#[cfg(not(clippy))]
const _: () = diversify_guard::expect(8308257629108095749, "store::Store::apply");

//: `store::Store::sum`
impl Store {
    pub(super) fn sum(&self, key: &str, amount: u64) -> Option<u64> {
        let digits = self.entries.get(key).map_or("0", String::as_str);
        let total = u128::from(digits.parse::<u64>().ok()?) + u128::from(amount);
        u64::try_from(total).ok()
    }
}
#[cfg(not(clippy))]
const _: () = diversify_guard::expect(697853067430854441, "store::Store::sum");
