// Written by `cargo diversify`. After editing a body, run `cargo diversify sync`.

#[allow(unused_imports, clippy::wildcard_imports)]
use super::*;

impl Log {
    pub fn count_before(&self, term: u64) -> usize {
        self.terms.partition_point(|entry| *entry < term)
    }

    pub fn first_of(&self, term: u64) -> Option<usize> {
        (0..self.terms.len()).rev().fold(None, |first, at| {
            if self.terms.get(at) == Some(&term) {
                Some(at)
            } else {
                first
            }
        })
    }

    pub fn rewind(&mut self, length: usize) {
        self.terms = self.terms.iter().copied().take(length).collect();
    }
}

macro_rules! log_digest {
    () => {
        fn digest(&self) -> u64 {
            (0..64)
                .map(|bit| {
                    (self
                        .terms
                        .iter()
                        .filter(|term| (*term >> bit) & 1 == 1)
                        .count() as u64
                        % 2)
                        << bit
                })
                .sum()
        }
    };
}
pub(super) use log_digest;
