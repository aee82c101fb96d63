// Written by `cargo diversify`. After editing a body, run `cargo diversify sync`.

#[allow(unused_imports, clippy::wildcard_imports)]
use super::*;

pub fn is_committed(acks: &[u64], index: u64) -> bool {
    let (ahead, behind): (Vec<u64>, Vec<u64>) = acks.iter().partition(|ack| **ack >= index);
    ahead.len() > behind.len()
}

pub fn highest(terms: &[u64]) -> u64 {
    std::collections::BinaryHeap::from(terms.to_vec())
        .pop()
        .unwrap_or(0)
}

pub fn grants(own: u64, term: u64, has_voted: bool, logs: &[u64]) -> bool {
    match term.cmp(&own) {
        std::cmp::Ordering::Less => {
            return false;
        }
        std::cmp::Ordering::Equal | std::cmp::Ordering::Greater => {}
    }
    if !((term == own) & has_voted) {
        let mut holds = true;
        for last in logs.iter() {
            match (*last).cmp(&term) {
                std::cmp::Ordering::Less | std::cmp::Ordering::Equal => {}
                std::cmp::Ordering::Greater => {
                    holds = false;
                    break;
                }
            }
        }
        holds
    } else {
        false
    }
}
