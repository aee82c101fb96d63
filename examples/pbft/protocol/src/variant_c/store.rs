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
        // Each verb with the length of its whole command.
        const FORMS: [(&str, usize); 4] = [("get", 2), ("delete", 2), ("put", 3), ("add", 3)];

        let well_formed = words
            .first()
            .is_some_and(|verb| FORMS.contains(&(*verb, words.len())));
        if !well_formed {
            return Err(Error::Malformed);
        }
        Ok(match words[0] {
            "get" => Self::Get(words[1].into()),
            "delete" => Self::Delete(words[1].into()),
            "put" => Self::Put(words[1].into(), words[2].into()),
            _ => {
                let Ok(amount) = words[2].parse::<u64>() else {
                    return Err(Error::Malformed);
                };
                Self::Add(words[1].into(), amount)
            }
        })
    }
}
#[cfg(not(clippy))]
const _: () = diversify_guard::expect(355345532599521251, "store::Operation::parse");

//: `store::Store::apply`
impl Store {
    pub fn apply(&mut self, operation: &Operation) -> Outcome {
        /// Sets `key` to `text`, and gives what it held before.
        fn write(entries: &mut BTreeMap<String, String>, key: &str, text: &str) -> Outcome {
            if let Some(held) = entries.get_mut(key) {
                return Outcome::Value(std::mem::replace(held, text.to_owned()));
            }
            entries.insert(key.to_owned(), text.to_owned());
            Outcome::Absent
        }

        match operation {
            Operation::Get(key) | Operation::Delete(key) if !self.entries.contains_key(key) => {
                Outcome::Absent
            }
            Operation::Get(key) => Outcome::Value(self.entries[key].to_owned()),
            Operation::Delete(key) => Outcome::Value(self.entries.remove(key).unwrap_or_default()),
            Operation::Put(key, text) => write(&mut self.entries, key, text),
            Operation::Add(key, amount) => {
                self.sum(key, *amount).map_or(Outcome::Refused, |total| {
                    let decimal = total.to_string();
                    write(&mut self.entries, key, &decimal);
                    Outcome::Value(decimal)
                })
            }
        }
    }
}
#[cfg(not(clippy))]
const _: () = diversify_guard::expect(8308257629108095749, "store::Store::apply");

//: `store::Store::sum`
impl Store {
    pub(super) fn sum(&self, key: &str, amount: u64) -> Option<u64> {
        let stored = self.entries.get(key).map_or("0", String::as_str);
        stored
            .parse::<u64>()
            .ok()
            .and_then(|number| amount.checked_add(number))
    }
}
#[cfg(not(clippy))]
const _: () = diversify_guard::expect(697853067430854441, "store::Store::sum");
