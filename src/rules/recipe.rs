//! Which rules one candidate takes, and at which sites.

use std::collections::BTreeSet;

use super::catalogue::{FAMILIES, Rule};
use crate::domain::{Digest, ItemId};

pub struct Recipe(pub Vec<Step>);

#[derive(Clone, Copy)]
pub struct Step {
    pub rule: &'static Rule,
    /// One bit for each site where the rule fits, in order: whether to apply it there.
    pub sites: u64,
}

impl Recipe {
    /// Recipes with consecutive numbers take different rules from each family.
    pub fn new(seed: u64, item: &ItemId, number: usize, banned: &BTreeSet<&str>) -> Self {
        let random = |salt: String| {
            let digest = Digest::of([&seed.to_string(), &item.0, &salt]);
            u64::from_str_radix(&digest.as_str()[..16], 16).expect("a digest is hexadecimal")
        };
        let (start, dice) = (random(String::new()), random(number.to_string()));
        let mut steps = Vec::new();
        for (index, family) in FAMILIES.iter().enumerate() {
            let roll = mix(dice ^ index as u64);
            let turn = (mix(start ^ index as u64) >> 48) as usize + number;
            let rule = if family[0].is_lasting {
                &family[turn % family.len()]
            } else {
                &family[(roll >> 8) as usize % family.len()]
            };
            let sites = match (rule.is_lasting, roll % 8) {
                (true, 0) | (false, 0..=2) => continue,
                (true, 1) if family.len() == 1 => continue,
                (false, 3 | 4) => mix(roll),
                _ => u64::MAX,
            };
            if !banned.contains(rule.name) {
                steps.push(Step { rule, sites });
            }
        }
        Self(steps)
    }
}

/// The output function of SplitMix64.
fn mix(mut bits: u64) -> u64 {
    bits = (bits ^ (bits >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    bits = (bits ^ (bits >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    bits ^ (bits >> 31)
}
