//! A small crate with two authors' candidates, for the tests of whole runs.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::LazyLock;

use crate::fixture::Fixture;

pub const REFERENCE: &str = "\
pub fn is_committed(acks: &[u64], index: u64) -> bool {
    let mut count = 0;
    for ack in acks {
        if *ack >= index {
            count += 1;
        }
    }
    count > acks.len() / 2
}

pub fn highest(terms: &[u64]) -> u64 {
    let mut best = 0;
    for term in terms {
        if *term > best {
            best = *term;
        }
    }
    best
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_majority_commits() {
        assert!(super::is_committed(&[3, 5, 4], 4));
        assert!(!super::is_committed(&[3, 5, 4], 5));
    }

    #[test]
    fn the_highest_term_wins() {
        assert_eq!(super::highest(&[2, 7, 4]), 7);
        assert_eq!(super::highest(&[]), 0);
    }
}
";

pub const FIRST: &str = "\
pub fn is_committed(acks: &[u64], index: u64) -> bool {
    let mut sorted = acks.to_vec();
    sorted.sort_unstable();
    sorted.iter().rev().nth(acks.len() / 2).is_some_and(|median| *median >= index)
}

pub fn highest(terms: &[u64]) -> u64 {
    match terms {
        [] => 0,
        [first, rest @ ..] => {
            let (left, right) = rest.split_at(rest.len() / 2);
            highest(left).max(highest(right)).max(*first)
        }
    }
}
";

pub const SECOND: &str = "\
pub fn is_committed(acks: &[u64], index: u64) -> bool {
    let (ahead, behind): (Vec<u64>, Vec<u64>) = acks.iter().partition(|ack| **ack >= index);
    ahead.len() > behind.len()
}

pub fn highest(terms: &[u64]) -> u64 {
    std::collections::BinaryHeap::from(terms.to_vec()).pop().unwrap_or(0)
}
";

pub const BOTH: &str = "--from ../first --from ../second";

pub fn untouched() -> Fixture {
    let fixture = Fixture::library(REFERENCE);
    fixture
        .candidates("first", FIRST)
        .candidates("second", SECOND);
    fixture
}

/// A fresh checkout of the crate after one run, with `first` in `variant_a` and `second` in `variant_b`.
pub fn diversified() -> Fixture {
    static FILES: LazyLock<BTreeMap<PathBuf, String>> = LazyLock::new(|| {
        let fixture = untouched();
        fixture.run(BOTH).exits(0);
        fixture.snapshot()
    });
    let fixture = untouched();
    for (path, text) in FILES.iter() {
        fixture.write(path.to_str().unwrap(), text);
    }
    fixture
}

/// Index 0 holds no entry. No test says so, as is usual for a hurried fix.
pub fn fix_the_reference(fixture: &Fixture) {
    fixture.replace(
        "src/lib.rs",
        "count > acks.len() / 2",
        "index > 0 && count > acks.len() / 2",
    );
}
