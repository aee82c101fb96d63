impl<S: Store> Node<S> {
    // Node::observe => agreement: a perturbed input
    pub fn observe(&mut self, term: u64) {
        if term >= self.term {
            self.term = term;
            self.vote = None;
        }
    }

    // Node::persist => agreement: an input from the tests
    pub fn persist(&self) {
        self.store.put(self.term + 1);
    }

    // Node::announce => agreement: output
    pub fn announce(&self) {
        self.outbox.send(self.term / 2).ok();
    }

    // Node::record => compared
    pub fn record(&mut self, peers: &[u64]) {
        let term = self.term;
        self.seen.reserve(100);
        self.seen.extend(peers.iter().rev().map(|peer| (*peer, term)));
    }

    // Node::peers => tested: hash order
    pub fn peers(&self) -> Vec<u64> {
        let mut peers: Vec<u64> = self.seen.keys().copied().collect();
        peers.sort_unstable();
        peers
    }
}

impl Log {
    // Log::len => agreement: forged private state
    pub fn len(&self) -> usize {
        self.entries.len()
    }

    // Log::evens => compared
    pub fn evens(&self) -> impl Iterator<Item = u64> + '_ {
        let mut evens = self.entries.clone();
        evens.retain(|entry| entry & 1 == 0);
        evens.into_iter()
    }

    // Log::above => agreement: result
    pub fn above(&self, least: u64) -> impl Iterator<Item = &u64> {
        self.entries.iter().filter(move |entry| **entry >= least)
    }
}

impl fmt::Display for Log {
    // <Log as Display>::fmt => agreement: 3 items
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} items", self.entries.len())
    }
}

// first_of => agreement: an input from the tests
pub fn first_of(pair: &mut (u64, u64)) -> &mut u64 {
    &mut pair.1
}

// clamp => compared
pub const fn clamp(most: u64, value: u64) -> u64 {
    match most.checked_sub(value) {
        Some(excess) => most - excess,
        None => most,
    }
}

// quorum => agreement: perturbed: voters
pub fn quorum(voters: &[u64]) -> usize {
    voters.len().div_ceil(2)
}

// gap => compared
pub fn gap(from: u64, to: u64) -> u64 {
    to.abs_diff(from)
}

// previous => compared
pub fn previous(index: u64) -> u64 {
    debug_assert!(index > 0);
    index.saturating_sub(1)
}

// head => compared
pub fn head(values: &[u64]) -> u64 {
    values[0]
}

// last => agreement: panics
pub fn last(values: &[u64]) -> u64 {
    values.last().copied().unwrap_or(0)
}

// halvings => agreement: never returns
pub fn halvings(mut value: u64) -> u32 {
    let mut count = 1u32;
    while value != 1 {
        value /= 2;
        count = count.wrapping_add(1);
    }
    count
}

// triangle => agreement: out of stack
pub fn triangle(count: u64) -> u64 {
    if count == 1 { 1 } else { triangle(count.wrapping_sub(1)).wrapping_add(count) }
}

// total => compared
pub fn total(values: impl Iterator<Item = u64>, weight: impl Fn(u64) -> u64) -> u64 {
    let mut sum = 0;
    for value in values {
        sum += weight(value);
    }
    sum
}

// magic => agreement: value = 987654321
pub fn magic(value: u64) -> u64 {
    if value == 987_654_321 {
        return 0;
    }
    value / 3
}

// untested => reach: no test reaches it
pub fn untested(value: u64) -> u64 {
    (value - value % 5) / 5
}

// close => agreement: (shared with the caller)
pub fn close(sink: &mut Option<Arc<Mutex<u64>>>) {
    if let Some(sink) = sink.take() {
        *sink.lock().unwrap() = 2;
    }
}

// emit => agreement: (shared with the caller)
pub fn emit(out: &mut &mut [u8], byte: u8) {
    if let Some((first, rest)) = std::mem::take(out).split_first_mut() {
        *first = !byte;
        *out = rest;
    }
}

// share => agreement: handle
pub fn share(_state: &Arc<Mutex<u64>>) -> Arc<Mutex<u64>> {
    Arc::new(Mutex::new(0))
}

// share_twice => compared
pub fn share_twice(state: &Arc<Mutex<u64>>) -> [Arc<Mutex<u64>>; 2] {
    std::array::from_fn(|_| Arc::clone(state))
}

// raise => agreement: waits for a lock
pub fn raise(state: &Mutex<u64>, least: u64) {
    let value = state.lock().unwrap();
    if *value < least {
        state.put(least);
    }
}

// window => agreement: 1..=5000
pub fn window(start: u32) -> RangeInclusive<u64> {
    u64::from(start)..=u64::from(start) + 4999
}

// ordered => agreement: {2, 1}
pub fn ordered(one: u64, other: u64) -> IndexSet {
    IndexSet(vec![other, one])
}

// bagged => tested: Bag
pub fn bagged(one: u64, other: u64) -> Bag {
    Bag(vec![other, one])
}

// later => agreement: a perturbed input
pub fn later(term: u8, #[cfg(windows)] _handle: u8, #[cfg(unix)] step: u8) -> u8 {
    term.wrapping_add(step)
}
