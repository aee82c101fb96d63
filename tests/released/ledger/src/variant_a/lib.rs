// Written by `cargo diversify`. After editing a body, run `cargo diversify sync`.

#[allow(unused_imports, clippy::wildcard_imports)]
use super::*;

pub fn is_committed(acks: &[u64], index: u64) -> bool {
    let mut sorted = acks.to_vec();
    sorted.sort_unstable();
    sorted
        .iter()
        .rev()
        .nth(acks.len() / 2)
        .is_some_and(|median| *median >= index)
}

pub fn highest(terms: &[u64]) -> u64 {
    if terms.is_empty() {
        return 0;
    }
    let mut sorted = terms.to_vec();
    sorted.sort_unstable();
    match sorted.pop() {
        Some(last) => last,
        None => terms[0],
    }
}

pub fn grants(own: u64, term: u64, has_voted: bool, logs: &[u64]) -> bool {
    if !has_voted || term != own {
        if term >= own {
            logs.iter().rev().all(|last| *last <= term)
        } else {
            false
        }
    } else {
        false
    }
}

pub async fn voters(set: u32) -> u32 {
    (0..32).map(|bit| (set >> bit) & 1).sum()
}
