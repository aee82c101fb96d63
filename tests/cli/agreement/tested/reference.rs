use std::hash::{BuildHasher, RandomState};
use std::io::Write;
use std::sync::atomic::{AtomicU64, Ordering};

static TICKETS: AtomicU64 = AtomicU64::new(0);

pub fn jitter(base: u64) -> u64 {
    base + RandomState::new().hash_one(0) % 4
}

pub fn backoff(base: u64) -> u64 {
    base + RandomState::new().hash_one(0) % 1000
}

pub fn election(term: u64) -> (u64, u64) {
    (term + 1, jitter(150))
}

pub fn ticket() -> u64 {
    TICKETS.fetch_add(1, Ordering::Relaxed)
}

pub fn skip_tickets(count: u64) {
    for _ in 0..count {
        ticket();
    }
}

pub fn append(mut file: &std::fs::File, byte: u8) {
    file.write_all(&[byte]).unwrap();
}

pub fn notify(listener: &mut dyn FnMut(u64), value: u64) {
    listener(value * 2);
}

pub struct Counter {
    pub count: u64,
    pub on_reset: Box<dyn Fn() -> u64>,
}

impl Counter {
    pub fn bump(&mut self) {
        self.count += 2;
    }
}

pub async fn double(value: u64) -> u64 {
    value * 2
}

pub fn digits(value: u64) -> Option<impl Iterator<Item = u64>> {
    (value > 0).then(|| [value / 10, value % 10].into_iter())
}

pub fn repeated(value: u64) -> Option<impl Iterator<Item = u64>> {
    Some([value, value].into_iter())
}

pub fn adder(amount: u64) -> impl Fn(u64) -> u64 {
    move |value| value + amount
}

pub fn outer(value: u64) -> u64 {
    inner(value) + 1
}

pub fn inner(value: u64) -> u64 {
    value + RandomState::new().hash_one(0) % 1000
}

#[cfg(test)]
mod tests {
    use std::task::{Context, Poll, Waker};

    use super::*;

    #[test]
    fn random() {
        assert!((10..14).contains(&jitter(10)));
        assert!(backoff(5000) >= 5000);
    }

    #[test]
    fn elections() {
        assert!(election(1).0 > 1);
    }

    #[test]
    fn nested() {
        assert!(outer(5000) > 5000);
    }

    #[test]
    fn tickets() {
        let first = ticket();
        skip_tickets(2);
        assert_eq!(ticket(), first + 3);
    }

    #[test]
    fn files() {
        let path = std::env::temp_dir().join(format!("append-{}", std::process::id()));
        append(&std::fs::File::create(&path).unwrap(), 7);
        assert_eq!(std::fs::read(&path).unwrap(), [7]);
        std::fs::remove_file(path).unwrap();
    }

    #[test]
    fn closures() {
        let mut heard = Vec::new();
        notify(&mut |value| heard.push(value), 2);
        let mut counter = Counter { count: 1, on_reset: Box::new(move || heard[0]) };
        counter.bump();
        assert_eq!((counter.count, (counter.on_reset)(), adder(2)(3)), (3, 4, 5));
    }

    #[test]
    fn hidden_types() {
        let polled = std::pin::pin!(double(4)).poll(&mut Context::from_waker(Waker::noop()));
        assert_eq!(polled, Poll::Ready(8));
        assert!(digits(42).unwrap().eq([4, 2]));
    }

    #[test]
    fn repeats() {
        assert!(repeated(3).unwrap().eq([3, 3]));
    }
}
