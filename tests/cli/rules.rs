//! The built-in rules, through every gate.

use crate::fixture::Fixture;

const LIBRARY: &str = r#"use std::collections::BTreeSet;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Ballot {
    pub term: u64,
    pub voters: BTreeSet<u64>,
    pub votes: Vec<u64>,
    pub ignored: u8,
}

impl Ballot {
    pub fn vote(&mut self, term: u64, voter: u64) -> bool {
        if term < self.term {
            // A vote from the past.
            self.ignored = self.ignored.saturating_add(1);
            return false;
        }
        if !self.voters.contains(&voter) {
            return false;
        }
        self.votes.push(voter);
        true
    }

    pub fn tally(&self) -> usize {
        self.voters.iter().filter(|voter| self.votes.contains(voter)).count()
    }
}

#[test]
fn only_current_votes_of_voters_count() {
    let mut ballot = Ballot { term: 2, voters: [1, 2, 3].into(), ..Ballot::default() };
    let taken = [(1, 1), (2, 9), (2, 2), (3, 3)].map(|(term, voter)| ballot.vote(term, voter));
    assert_eq!(taken, [false, false, true, true]);
    assert_eq!((ballot.tally(), ballot.ignored), (2, 1));
}
"#;

#[test]
fn the_rules_fill_two_variants_and_only_ever_fail_to_differ() {
    let fixture = Fixture::library(LIBRARY);

    let json = fixture.run("--json").exits(0).json();

    for candidate in json["candidates"].as_array().unwrap() {
        let gate = candidate["gate"].as_str();
        assert!(
            matches!(gate, None | Some("source" | "binary")),
            "{candidate}"
        );
    }
    for variant in ["variant_a", "variant_b"] {
        let code = fixture.read(&format!("src/{variant}/lib.rs"));
        assert!(code.contains("// A vote from the past."), "{code}");
    }
}
