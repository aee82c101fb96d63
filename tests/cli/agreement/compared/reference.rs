use std::collections::HashMap;
use std::fmt;
use std::ops::RangeInclusive;
use std::sync::mpsc::Sender;
use std::sync::{Arc, Mutex};

pub trait Store {
    fn put(&self, value: u64);
}

/// Generic, and neither `Clone` nor `Debug`.
pub struct Node<S: Store> {
    pub term: u64,
    pub vote: Option<u64>,
    store: S,
    outbox: Sender<u64>,
    seen: HashMap<u64, u64>,
}

impl<S: Store> Node<S> {
    pub fn observe(&mut self, term: u64) {
        if term > self.term {
            self.term = term;
            self.vote = None;
        }
    }

    pub fn persist(&self) {
        self.store.put(self.term);
    }

    pub fn announce(&self) {
        self.outbox.send(self.term).ok();
    }

    pub fn record(&mut self, peers: &[u64]) {
        for peer in peers {
            self.seen.insert(*peer, self.term);
        }
    }

    pub fn peers(&self) -> Vec<u64> {
        self.seen.keys().copied().collect()
    }
}

pub struct Log {
    entries: Vec<u64>,
    length: usize,
}

impl Log {
    pub fn len(&self) -> usize {
        self.length
    }

    pub fn evens(&self) -> impl Iterator<Item = u64> + '_ {
        self.entries.iter().copied().filter(|entry| entry % 2 == 0)
    }

    pub fn above(&self, least: u64) -> impl Iterator<Item = &u64> {
        self.entries.iter().filter(move |entry| **entry > least)
    }
}

impl fmt::Display for Log {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} entries", self.length)
    }
}

pub fn first_of(pair: &mut (u64, u64)) -> &mut u64 {
    &mut pair.0
}

pub const fn clamp(value: u64, most: u64) -> u64 {
    if value > most { most } else { value }
}

pub const LIMIT: u64 = clamp(9, 7);

pub fn quorum(voters: &[u64]) -> usize {
    voters.len() / 2 + 1
}

pub fn gap(from: u64, to: u64) -> u64 {
    to - from
}

pub fn previous(index: u64) -> u64 {
    debug_assert!(index > 0);
    index.wrapping_sub(1)
}

pub fn head(values: &[u64]) -> u64 {
    *values.first().expect("no values")
}

pub fn last(values: &[u64]) -> u64 {
    values[values.len().saturating_sub(1)]
}

pub fn halvings(value: u64) -> u32 {
    u64::BITS - value.leading_zeros()
}

pub fn triangle(count: u64) -> u64 {
    count * (count + 1) / 2
}

pub fn total(values: impl Iterator<Item = u64>, weight: impl Fn(u64) -> u64) -> u64 {
    values.map(weight).sum()
}

pub fn magic(value: u64) -> u64 {
    value / 3
}

pub fn untested(value: u64) -> u64 {
    value / 5
}

pub fn close(sink: &mut Option<Arc<Mutex<u64>>>) {
    if let Some(sink) = sink.take() {
        *sink.lock().unwrap() = 1;
    }
}

pub fn emit(out: &mut &mut [u8], byte: u8) {
    if let Some((first, rest)) = std::mem::take(out).split_first_mut() {
        *first = byte;
        *out = rest;
    }
}

pub fn share(state: &Arc<Mutex<u64>>) -> Arc<Mutex<u64>> {
    state.clone()
}

pub fn share_twice(state: &Arc<Mutex<u64>>) -> [Arc<Mutex<u64>>; 2] {
    [state.clone(), state.clone()]
}

/// The guard does not see the lock behind a trait.
pub trait Put {
    fn put(&self, value: u64);
}

impl Put for Mutex<u64> {
    fn put(&self, value: u64) {
        *self.lock().unwrap() = value;
    }
}

pub fn raise(state: &Mutex<u64>, least: u64) {
    let mut value = state.lock().unwrap();
    *value = least.max(*value);
}

pub fn window(start: u32) -> RangeInclusive<u64> {
    u64::from(start)..=u64::from(start) + 5000
}

/// What a macro defines is seen only through `Debug`, like a type of another crate.
macro_rules! set {
    ($name:ident) => {
        #[derive(Clone)]
        pub struct $name(Vec<u64>);

        impl fmt::Debug for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.debug_set().entries(&self.0).finish()
            }
        }
    };
}

set!(IndexSet);
set!(Bag);

pub fn ordered(one: u64, other: u64) -> IndexSet {
    IndexSet(vec![one, other])
}

pub fn bagged(one: u64, other: u64) -> Bag {
    Bag(vec![one, other])
}

pub fn later(term: u8, #[cfg(windows)] _handle: u8, #[cfg(unix)] step: u8) -> u8 {
    term.saturating_add(step)
}

#[cfg(test)]
mod tests {
    use super::*;

    struct Shared(Arc<Mutex<Vec<u64>>>);

    impl Store for Shared {
        fn put(&self, value: u64) {
            self.0.lock().unwrap().push(value);
        }
    }

    #[test]
    fn node() {
        let stored = Arc::new(Mutex::new(Vec::new()));
        let (outbox, inbox) = std::sync::mpsc::channel();
        let mut node = Node {
            term: 3,
            vote: Some(1),
            store: Shared(stored.clone()),
            outbox,
            seen: HashMap::new(),
        };
        node.observe(5);
        node.persist();
        node.announce();
        node.record(&[1, 2, 3, 4, 5, 6]);
        assert_eq!(node.peers().len(), 6);
        assert_eq!((stored.lock().unwrap().len(), inbox.try_iter().count()), (1, 1));
    }

    #[test]
    fn log() {
        let log = Log { entries: vec![2, 3, 6], length: 3 };
        assert_eq!((log.len(), log.evens().count(), log.above(4).count()), (3, 2, 1));
        assert!(log.to_string().starts_with('3'));
    }

    #[test]
    fn shared_and_foreign_values() {
        let state = Arc::new(Mutex::new(0));
        close(&mut Some(share(&state)));
        share_twice(&state);
        raise(&state, 1);
        emit(&mut &mut [0, 0][..], 7);
        assert!(window(1).contains(&9));
        assert_eq!(ordered(1, 2).0.len(), bagged(1, 2).0.len());
    }

    #[test]
    fn functions() {
        assert_eq!(later(1, 2), 3);
        assert_eq!(*first_of(&mut (4, 4)), 4);
        assert_eq!((clamp(3, LIMIT), clamp(8, LIMIT)), (3, 7));
        assert_eq!((quorum(&[1, 2, 3]), gap(2, 3), previous(1)), (2, 1, 0));
        assert_eq!((head(&[1]), last(&[1]), halvings(1), triangle(1)), (1, 1, 1, 1));
        assert_eq!((total(vec![1, 2].into_iter(), |value| value * 2), magic(9)), (6, 3));
    }
}
