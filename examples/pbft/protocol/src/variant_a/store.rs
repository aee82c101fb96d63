// Written by `cargo diversify`. After editing a body, run `cargo diversify sync`.

#[allow(unused_imports, clippy::wildcard_imports)]
use super::*;

impl Operation {
    pub fn parse(words: &[&str]) -> Result<Self, Error> {
        words
            .split_first_chunk::<2>()
            .and_then(|(&[verb, key], arguments)| {
                let key = String::from(key);
                match (arguments, verb) {
                    ([], "delete") => Some(Self::Delete(key)),
                    ([], "get") => Some(Self::Get(key)),
                    (&[number], "add") => number.parse().ok().map(|amount| Self::Add(key, amount)),
                    (&[text], "put") => Some(Self::Put(key, text.into())),
                    _ => None,
                }
            })
            .ok_or(Error::Malformed)
    }
}

impl Store {
    pub fn apply(&mut self, operation: &Operation) -> Outcome {
        let mut write = |key: &String, text: &String| match self.entries.get_mut(key) {
            Some(held) => Outcome::Value(std::mem::replace(held, text.clone())),
            None => {
                self.entries.insert(key.clone(), text.clone());
                Outcome::Absent
            }
        };
        match operation {
            Operation::Put(key, text) => write(key, text),
            Operation::Add(key, amount) => {
                self.sum(key, *amount).map_or(Outcome::Refused, |total| {
                    let stored = self.entries.entry(key.clone()).or_default();
                    *stored = total.to_string();
                    Outcome::Value(stored.clone())
                })
            }
            Operation::Delete(key) => match self.entries.remove_entry(key) {
                Some((_, held)) => Outcome::Value(held),
                None => Outcome::Absent,
            },
            Operation::Get(key) => match self.entries.get(key) {
                Some(held) => Outcome::Value(held.clone()),
                None => Outcome::Absent,
            },
        }
    }

    pub(super) fn sum(&self, key: &str, amount: u64) -> Option<u64> {
        let text = self.entries.get(key).map_or("0", String::as_str);
        let total = u128::from(text.parse::<u64>().ok()?) + u128::from(amount);
        u64::try_from(total).ok()
    }
}
