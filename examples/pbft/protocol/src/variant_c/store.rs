// Written by `cargo diversify`. After editing a body, run `cargo diversify sync`.

#[allow(unused_imports, clippy::wildcard_imports)]
use super::*;

impl Operation {
    pub fn parse(words: &[&str]) -> Result<Self, Error> {
        let [verb, key, operands @ ..] = words else {
            return Err(Error::Malformed);
        };
        let key = String::from(*key);
        let operation = match (operands, *verb) {
            ([], "get") => Some(Self::Get(key)),
            ([], "delete") => Some(Self::Delete(key)),
            ([value], "put") => Some(Self::Put(key, String::from(*value))),
            ([amount], "add") => amount.parse().ok().map(|amount| Self::Add(key, amount)),
            _ => None,
        };
        operation.ok_or(Error::Malformed)
    }
}

impl Store {
    pub fn apply(&mut self, operation: &Operation) -> Outcome {
        let (key, text, answer) = match operation {
            Operation::Get(key) => {
                return self
                    .entries
                    .get(key)
                    .map_or(Outcome::Absent, |text| Outcome::Value(text.clone()));
            }
            Operation::Delete(key) => {
                return self
                    .entries
                    .remove_entry(key)
                    .map_or(Outcome::Absent, |(_, text)| Outcome::Value(text));
            }
            Operation::Put(key, text) => (key, text.clone(), None),
            Operation::Add(key, amount) => match self.sum(key, *amount) {
                Some(total) => {
                    let text = total.to_string();
                    (key, text.clone(), Some(text))
                }
                None => return Outcome::Refused,
            },
        };
        let before = self.entries.insert(key.clone(), text);
        answer.or(before).map_or(Outcome::Absent, Outcome::Value)
    }

    pub(super) fn sum(&self, key: &str, amount: u64) -> Option<u64> {
        use std::ops::Bound::Included;

        self.entries
            .range::<str, _>((Included(key), Included(key)))
            .try_fold(amount, |total, (_, text)| {
                total.checked_add(text.parse().ok()?)
            })
    }
}
