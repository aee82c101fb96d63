//! One of several parts of the work, for the jobs of a CI matrix.

use std::fmt;
use std::str::FromStr;

use super::{Digest, ItemId, Variant};

/// Part `number` of `count`, from 1. Only names decide what is in it, so that jobs need not agree on
/// anything else, and an item stays in its shard when others come and go.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shard {
    number: u64,
    count: u64,
}

impl Shard {
    pub const WHOLE: Self = Self {
        number: 1,
        count: 1,
    };

    /// All the bodies of an item are in one shard, and so only that one writes its records.
    pub fn has_item(self, package: &str, item: &ItemId) -> bool {
        self.has(scatter([package, &item.0]))
    }

    /// Whether it tests this variant as a whole. Those of one package go to different shards.
    pub fn has_variant(self, package: &str, variant: Variant) -> bool {
        self.has(scatter([package]) + variant.index() as u64)
    }

    /// The first does what cannot be divided.
    pub fn is_first(self) -> bool {
        self.number == 1
    }

    fn has(self, place: u64) -> bool {
        place % self.count + 1 == self.number
    }
}

fn scatter<const N: usize>(names: [&str; N]) -> u64 {
    u64::from_str_radix(&Digest::of(names).as_str()[..8], 16).expect("a digest is hexadecimal")
}

impl FromStr for Shard {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let shard = text.split_once('/').and_then(|(number, count)| {
            let (number, count) = (number.parse().ok()?, count.parse().ok()?);
            (1..=count)
                .contains(&number)
                .then_some(Self { number, count })
        });
        shard.ok_or("write it as K/N, with K from 1 to N, such as `2/4`")
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.number, self.count)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shards(count: u64) -> impl Iterator<Item = Shard> {
        (1..=count).map(move |number| format!("{number}/{count}").parse().unwrap())
    }

    #[test]
    fn everything_is_in_exactly_one_shard() {
        let items = Vec::from_iter((0..400).map(|it| ItemId(format!("log::Log::method{it}"))));
        for count in 1..=9 {
            for item in &items {
                assert_eq!(
                    shards(count).filter(|it| it.has_item("raft", item)).count(),
                    1
                );
            }
            for variant in Variant::all() {
                assert_eq!(
                    shards(count)
                        .filter(|it| it.has_variant("raft", variant))
                        .count(),
                    1
                );
            }
        }
        for shard in shards(4) {
            let own = items.iter().filter(|it| shard.has_item("raft", it)).count();
            assert!((70..130).contains(&own), "{shard} has {own}");
            assert_eq!(
                Variant::all()
                    .filter(|it| shard.has_variant("raft", *it))
                    .count(),
                2
            );
        }
    }

    #[test]
    fn a_shard_outside_its_count_is_refused() {
        for text in ["0/4", "5/4", "1/0", "0/0", "3", "1/", "-1/2", "1/2/3", ""] {
            assert!(text.parse::<Shard>().is_err(), "{text}");
        }
    }
}
