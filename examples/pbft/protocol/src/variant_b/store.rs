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
        let mut unread = words.iter().copied();
        let mut word = || unread.next().ok_or(Error::Malformed);
        let verb = word()?;
        let key = word()?.to_string();
        let operation = match verb {
            "get" => Ok(Self::Get(key)),
            "delete" => Ok(Self::Delete(key)),
            "put" => word().map(|text| Self::Put(key, text.to_string())),
            "add" => word()
                .and_then(|digits| digits.parse::<u64>().or(Err(Error::Malformed)))
                .map(|amount| Self::Add(key, amount)),
            _ => Err(Error::Malformed),
        };
        // No word may be left over.
        if unread.next().is_none() {
            operation
        } else {
            Err(Error::Malformed)
        }
    }
}
#[cfg(not(clippy))]
const _: () = diversify_guard::expect(355345532599521251, "store::Operation::parse");

//: `store::Store::apply`
impl Store {
    pub fn apply(&mut self, operation: &Operation) -> Outcome {
        // Work out the outcome from the present entries, and only then write.
        let outcome = match operation {
            Operation::Add(key, amount) => self
                .sum(key, *amount)
                .map_or(Outcome::Refused, |total| Outcome::Value(total.to_string())),
            Operation::Get(key) | Operation::Put(key, _) | Operation::Delete(key) => self
                .entries
                .get(key)
                .map_or(Outcome::Absent, |before| Outcome::Value(before.clone())),
        };
        match (operation, &outcome) {
            (Operation::Put(key, text), _) | (Operation::Add(key, _), Outcome::Value(text)) => {
                self.entries.insert(key.clone(), text.clone());
            }
            (Operation::Delete(key), _) => {
                self.entries.remove(key);
            }
            _ => {}
        }
        outcome
    }
}
#[cfg(not(clippy))]
const _: () = diversify_guard::expect(8308257629108095749, "store::Store::apply");

//: `store::Store::sum`
impl Store {
    pub(super) fn sum(&self, key: &str, amount: u64) -> Option<u64> {
        self.entries.get(key).map_or(Some(amount), |text| {
            let stored = text.parse::<u64>().ok()?;
            u64::try_from(u128::from(stored) + u128::from(amount)).ok()
        })
    }
}
#[cfg(not(clippy))]
const _: () = diversify_guard::expect(697853067430854441, "store::Store::sum");
