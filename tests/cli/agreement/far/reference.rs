use std::collections::{BTreeMap, BTreeSet, VecDeque};

pub struct Window {
    pub low: u64,
    pub size: u64,
}

impl Window {
    pub fn holds(&self, slot: u64) -> bool {
        slot.checked_sub(self.low).is_some_and(|it| it / 3 < self.size && it <= 90_000)
    }
}

pub fn is_next(own: u64, theirs: u64, quorum: u64) -> Option<u64> {
    if theirs.wrapping_sub(own) == 1 && quorum.wrapping_sub(own) == 2 { Some(theirs) } else { None }
}

pub fn frame(header: &[u8]) -> Option<u32> {
    let length = u32::from_le_bytes(*header.get(1..)?.first_chunk()?);
    (length <= 3 << 20).then_some(length)
}

#[derive(Clone, Debug, PartialEq)]
pub struct Proposal {
    pub slot: u64,
    pub view: u64,
}

pub struct Certificate {
    pub log: Vec<Proposal>,
}

pub enum Message {
    Ping,
    NewView(u8, Box<BTreeMap<u8, Option<Certificate>>>),
}

pub fn merge(message: &Message) -> Vec<Proposal> {
    let Message::NewView(_, reports) = message else { return Vec::new() };
    let mut all: Vec<Proposal> = reports.values().flatten().flat_map(|it| it.log.clone()).collect();
    all.sort_by_key(|it| (it.slot, u64::MAX - it.view));
    all.dedup_by_key(|it| it.slot);
    all
}

pub fn same_name(one: &str, other: &str) -> bool {
    one.eq_ignore_ascii_case(other)
}

pub fn tally(votes: &[bool]) -> usize {
    votes.iter().filter(|it| **it).count()
}

pub fn lowest<T: PartialOrd + Copy>(one: T, other: T) -> T {
    if other < one { other } else { one }
}

pub fn distinct(ids: &[u64]) -> usize {
    ids.iter().collect::<BTreeSet<_>>().len()
}

pub fn has_repeats(ids: &[u64]) -> bool {
    let mut seen = BTreeSet::new();
    !ids.iter().all(|id| seen.insert(id))
}

pub fn checksum(words: &[u64]) -> u64 {
    words.iter().fold(0, |sum, it| sum ^ it)
}

pub fn oldest(queue: &mut VecDeque<u64>) -> Option<u64> {
    queue.pop_front()
}

pub fn entries(count: u32, body: &[u16]) -> Vec<u16> {
    body.iter().copied().take(count as usize).collect()
}

#[test]
fn ordinary_values() {
    assert!(Window { low: 10, size: 1 << 20 }.holds(12));
    assert_eq!(is_next(7, 8, 9), Some(8));
    assert_eq!(frame(&[1, 44, 1, 0, 0]), Some(300));
    let report = |slot| Some(Certificate { log: vec![Proposal { slot, view: 3 }] });
    let reports = BTreeMap::from([(0, report(10)), (1, report(50))]);
    assert_eq!(merge(&Message::NewView(0, Box::new(reports))).len(), 2);
    assert!(same_name("Alpha", "alphA"));
    assert_eq!((tally(&[true, false]), lowest(4, 2), distinct(&[1, 2, 1])), (1, 2, 2));
    assert!(!has_repeats(&[1, 2]));
    assert_eq!(checksum(&[1, 2]), 3);
    assert_eq!(oldest(&mut [5, 6].into()), Some(5));
    assert_eq!(entries(1, &[8, 9]), [8]);
}
