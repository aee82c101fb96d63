pub fn accepts(low: u64, seq: u64) -> bool {
    match seq.checked_sub(low) {
        None => false,
        Some(gap @ 0..=SPAN) => gap.to_string() != "0",
        Some(_) => !refuses(low, seq),
    }
}

pub fn refuses(low: u64, seq: u64) -> bool {
    match seq.saturating_sub(low) {
        gap @ 0..=SPAN => gap == 0,
        _ => !accepts(low, seq),
    }
}

pub fn total(stakes: &[u8]) -> u64 {
    let mut sorted = stakes.to_vec();
    sorted.sort_unstable();
    sorted.into_iter().map(u64::from).sum()
}

pub fn weighted(stakes: &[u8], weight: u64) -> u64 {
    let (low, high) = stakes.split_at(stakes.len() / 2);
    weight.saturating_mul(total(high) + total(low))
}

pub fn record(seen: &mut std::collections::BTreeSet<u8>, id: u8) -> usize {
    seen.extend([id]);
    seen.iter().count()
}

pub fn digits(number: u32) -> usize {
    number.checked_ilog10().map_or(0, |power| power as usize + 1)
}

pub fn signs(count: u8) -> u32 {
    count.count_ones() + (1..8).map(|shift| u32::from(count >> shift)).sum::<u32>()
}

pub fn payload(frame: &[u8]) -> Vec<u8> {
    let mut copy = std::collections::VecDeque::new();
    copy.extend(frame);
    copy.into()
}

pub fn padded(frame: &[u8]) -> Vec<u8> {
    let zeros = std::iter::repeat_n(0, TAG);
    let mut queue = std::collections::VecDeque::from_iter(zeros);
    frame.iter().rev().for_each(|byte| queue.push_front(*byte));
    queue.into()
}

pub fn retries(most: u8) -> u32 {
    let rounds = [1, 1 + UNTESTED][usize::from(cfg!(feature = "untested"))];
    rounds * most.to_string().parse::<u32>().unwrap_or(0)
}
