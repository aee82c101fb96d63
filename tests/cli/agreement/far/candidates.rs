impl Window {
    // Window::holds => agreement: slot = 90010
    pub fn holds(&self, slot: u64) -> bool {
        slot >= self.low && slot - self.low < 90_000 && (slot - self.low) / 3 < self.size
    }
}

// is_next => agreement: perturbed: quorum from 9 to
pub fn is_next(own: u64, theirs: u64, quorum: u64) -> Option<u64> {
    let expected = [own.wrapping_add(1), own.wrapping_add(2)];
    ([theirs, quorum] == expected).then_some(u64::from(theirs as u32))
}

// frame => agreement: header = [1, 0, 0, 48, 0]
pub fn frame(header: &[u8]) -> Option<u32> {
    let &[_, a, b, c, d, ..] = header else { return None };
    Some(u32::from_le_bytes([a, b, c, d])).filter(|it| *it < 3 << 20)
}

// merge => agreement: on a perturbed input
pub fn merge(message: &Message) -> Vec<Proposal> {
    let mut by_slot = BTreeMap::<u64, Proposal>::new();
    if let Message::NewView(_, reports) = message {
        for report in reports.values().flatten() {
            let mut own = report.log.clone();
            own.sort_by_key(|it| !it.view);
            for proposal in own {
                by_slot.entry(proposal.slot).or_insert(proposal);
            }
        }
    }
    by_slot.into_values().collect()
}

// same_name => agreement: on a perturbed input
pub fn same_name(one: &str, other: &str) -> bool {
    one.to_lowercase() == other.to_lowercase()
}

// tally => agreement: elements
pub fn tally(votes: &[bool]) -> usize {
    votes.iter().fold(0u8, |sum, it| sum.saturating_add(u8::from(*it)).min(200)).into()
}

// lowest => agreement: with T =
pub fn lowest<T: PartialOrd + Copy>(one: T, other: T) -> T {
    [other, one][usize::from(one <= other)]
}

// distinct => compared
pub fn distinct(ids: &[u64]) -> usize {
    let mut sorted = ids.to_vec();
    sorted.sort();
    sorted.dedup();
    sorted.len()
}

// has_repeats => cost: the growth is quadratic
pub fn has_repeats(ids: &[u64]) -> bool {
    (1..ids.len()).any(|at| ids[..at].iter().any(|it| *it == ids[at]))
}

// checksum => cost: its stack grows faster
pub fn checksum(words: &[u64]) -> u64 {
    words.split_first().map_or(0, |(first, rest)| first ^ checksum(rest))
}

// oldest => cost: the growth is linear
pub fn oldest(queue: &mut VecDeque<u64>) -> Option<u64> {
    let first = queue.front().copied();
    *queue = queue.iter().skip(1).copied().collect();
    first
}

// entries => cost: it reserves at least
pub fn entries(count: u32, body: &[u16]) -> Vec<u16> {
    let mut all = Vec::with_capacity(count as usize);
    all.extend_from_slice(&body[..body.len().min(count as usize)]);
    all
}
