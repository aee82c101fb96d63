use std::collections::BTreeMap;
use std::fmt;

const MOST_ENTRIES: usize = 4 * 10;

pub fn parse(text: &str) -> Option<u8> {
    let number: u8 = text.parse().ok()?;
    Some(number / 2)
}

pub fn checked(value: u64) -> Result<u64, ()> {
    verify(value)?;
    Ok(value / 2)
}

fn verify(value: u64) -> Result<(), ()> {
    if scramble(value) == 1234 { Err(()) } else { Ok(()) }
}

fn scramble(value: u64) -> u64 {
    value.wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(17)
}

pub fn halve(value: u64) -> u64 {
    value / 2
}

pub fn third(value: u64) -> u64 {
    value / 3
}

pub fn residue(value: u64) -> u64 {
    value % 1009
}

pub fn is_full(entries: &[u64]) -> bool {
    entries.len() >= MOST_ENTRIES
}

pub fn is_newer(term: u64, known: u64) -> bool {
    term > known
}

pub fn admits(term: u8, index: u8, votes: u8) -> bool {
    is_ready(term, index, votes)
}

fn is_ready(term: u8, index: u8, votes: u8) -> bool {
    term == 0 && index == 0 && votes == 0
}

pub struct Span {
    pub start: u64,
    pub end: u64,
}

impl fmt::Display for Span {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.start)?;
        write!(f, "..{}", self.end)
    }
}

impl Span {
    pub fn width(&self) -> u64 {
        assert!(self.end != 0);
        self.end - self.start
    }
}

pub fn newest(entries: &[u64]) -> u64 {
    *entries.last().unwrap()
}

/// # Panics
/// It panics if there is none.
pub fn oldest(entries: &[u64]) -> u64 {
    entries[0]
}

pub fn pairs(mut count: u8) -> u8 {
    let mut pairs = 0u8;
    while count != 0 {
        count = count.wrapping_sub(2);
        pairs = pairs.wrapping_add(1);
    }
    pairs
}

pub enum Role {
    Follower { leader: Option<u8> },
    Leader,
}

pub struct Node {
    role: Role,
    acks: BTreeMap<u8, u64>,
    name: String,
}

impl Node {
    pub fn follow(&mut self, leader: u8) {
        self.acks.clear();
        self.role = Role::Follower { leader: Some(leader) };
    }
}

#[test]
fn calls() {
    assert_eq!((parse("8"), checked(8), halve(8), third(9)), (Some(4), Ok(4), 4, 3));
    assert!(!is_full(&[1]) && is_newer(5, 3) && !admits(7, 8, 9));
    assert_eq!((newest(&[1]), oldest(&[1]), pairs(2)), (1, 1, 1));
    let span = Span { start: 1, end: 3 };
    assert_eq!((span.to_string(), span.width()), ("1..3".to_owned(), 2));
    let (acks, name) = (BTreeMap::from([(1, 2)]), "a".to_owned());
    Node { role: Role::Follower { leader: None }, acks, name }.follow(4);
    Node { role: Role::Leader, acks: BTreeMap::new(), name: String::new() }.follow(0);
}

#[test]
fn many_calls() {
    assert!((0..3000).all(|value| residue(value) < 1009));
}
