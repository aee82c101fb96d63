// jitter => tested: hash order
pub fn jitter(base: u64) -> u64 {
    (RandomState::new().hash_one(1) >> 62) + base
}

// backoff => tests: test `tests::random` fails
pub fn backoff(base: u64) -> u64 {
    base / 2 + RandomState::new().hash_one(0) % 1000
}

// election => agreement: result.0 = 3
pub fn election(term: u64) -> (u64, u64) {
    (term + 2, jitter(150))
}

// ticket => tested: the static `TICKETS`
pub fn ticket() -> u64 {
    TICKETS.fetch_sub(u64::MAX, Ordering::SeqCst)
}

// skip_tickets => tested: the static `TICKETS`
pub fn skip_tickets(mut count: u64) {
    while count > 0 {
        ticket();
        count -= 1;
    }
}

// append => compared
pub fn append(mut file: &std::fs::File, byte: u8) {
    file.write_all(&byte.to_le_bytes()).unwrap();
}

// notify => compared
pub fn notify(listener: &mut dyn FnMut(u64), value: u64) {
    listener(value + value);
}

impl Counter {
    // Counter::bump => compared
    pub fn bump(&mut self) {
        self.count = self.count.saturating_add(2);
    }
}

// double => compared
pub async fn double(value: u64) -> u64 {
    value << 1
}

// digits => tested: impl Trait
pub fn digits(value: u64) -> Option<impl Iterator<Item = u64>> {
    (value != 0).then(|| std::iter::once(value / 10).chain([value % 10]))
}

// repeated => tests: test `tests::repeats` fails
pub fn repeated(value: u64) -> Option<impl Iterator<Item = u64>> {
    Some(std::iter::repeat_n(value, 3))
}

// adder => tested: does not compile
pub fn adder(amount: u64) -> impl Fn(u64) -> u64 {
    move |value| amount.wrapping_add(value)
}

// outer => guard: it drops `_.hash_one`, and no comparison shows that to be harmless
pub fn outer(value: u64) -> u64 {
    value + 1
}

// inner => tests: test `tests::nested` fails
pub fn inner(value: u64) -> u64 {
    value.min(RandomState::new().hash_one(0) % 1000)
}
