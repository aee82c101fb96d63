use std::cell::Cell;
use std::io;
use std::rc::Rc;
use std::sync::atomic::{AtomicU64, Ordering::SeqCst};
use std::sync::mpsc::{Receiver, Sender, TryRecvError};

pub trait Disk {
    fn save(&mut self, term: u64) -> io::Result<()>;
    fn load(&self) -> io::Result<u64>;
}

pub trait Network {
    fn send(&mut self, to: u8, term: u64) -> io::Result<()>;
}

pub struct Node<D> {
    pub term: u64,
    pub disk: D,
    pub network: Box<dyn Network>,
}

impl<D: Disk> Node<D> {
    pub fn vote(&mut self, candidate: u8) -> io::Result<()> {
        self.disk.save(self.term)?;
        self.network.send(candidate, self.term)
    }

    pub fn recover(&mut self) -> io::Result<()> {
        self.term = self.disk.load()?;
        Ok(())
    }

    pub fn heartbeat(&mut self, peers: &[u8]) -> usize {
        peers.iter().filter(|it| self.network.send(**it, self.term).is_ok()).count()
    }

    pub fn advance(&mut self) -> io::Result<u64> {
        let next = self.disk.load()?.max(self.term).saturating_add(1);
        self.disk.save(next)?;
        self.term = next;
        Ok(next)
    }
}

pub fn announce(log: &Sender<u64>, clients: &Sender<u64>, index: u64) {
    _ = log.send(index);
    _ = clients.send(index);
}

pub trait Peers {
    fn broadcast(&mut self, term: u64);
}

pub fn gossip(peers: &mut impl Peers, events: &Sender<(u8, u64)>, term: u64) {
    peers.broadcast(term % 8);
    _ = events.send((1, term));
}

pub fn is_stopped(signal: &Receiver<()>) -> bool {
    signal.try_recv() != Err(TryRecvError::Empty)
}

pub fn every_other(queue: &Receiver<u8>) -> Option<u8> {
    let first = queue.try_recv().ok();
    _ = queue.try_recv();
    first
}

pub fn apply(entries: &[u64], mut machine: impl FnMut(u64)) {
    for entry in entries {
        machine(*entry);
    }
}

pub fn either(mut attempt: impl FnMut(u8) -> Option<u8>) -> Option<u8> {
    attempt(0).or_else(|| attempt(1))
}

pub trait Wire: Sized {
    fn encode(&self, out: &mut Vec<u8>);
    fn decode(input: &[u8]) -> Result<Self, u8>;
}

impl Wire for u8 {
    fn encode(&self, out: &mut Vec<u8>) {
        out.push(*self);
    }

    fn decode(input: &[u8]) -> Result<Self, u8> {
        input.first().copied().ok_or(0)
    }
}

pub fn tagged<T: Wire>(tag: u8, value: &T, out: &mut Vec<u8>) {
    out.push(tag);
    value.encode(out);
}

pub fn untagged<T: Wire>(input: &[u8]) -> Result<(u8, T), u8> {
    Ok((u8::decode(input)?, T::decode(&input[1..])?))
}

pub fn raise(commit: &AtomicU64, index: u64) {
    commit.fetch_max(index, SeqCst);
}

pub trait Store {
    fn write(&self, slot: u64) -> impl Future<Output = io::Result<()>>;
}

pub struct Leader<S> {
    pub next: Rc<Cell<u64>>,
    pub store: S,
}

impl<S: Store> Leader<S> {
    pub async fn assign(&self) -> io::Result<u64> {
        let slot = self.next.get().wrapping_add(1);
        self.next.set(slot);
        self.store.write(slot).await?;
        Ok(slot)
    }

    pub async fn fill(&self, slots: u8) -> io::Result<()> {
        for slot in 0..slots.min(3) {
            self.store.write(slot.into()).await?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Mutex;
    use std::task::{Context, Poll, Waker};

    use super::*;

    struct Memory(u64);

    impl Disk for Memory {
        fn save(&mut self, term: u64) -> io::Result<()> {
            self.0 = term;
            Ok(())
        }

        fn load(&self) -> io::Result<u64> {
            Ok(self.0)
        }
    }

    impl Network for Vec<(u8, u64)> {
        fn send(&mut self, to: u8, term: u64) -> io::Result<()> {
            self.push((to, term));
            Ok(())
        }
    }

    struct Hashed(std::collections::HashMap<u8, Sender<u64>>);

    impl Peers for Hashed {
        fn broadcast(&mut self, term: u64) {
            // Each new table has another order.
            let all: std::collections::HashMap<_, _> = self.0.iter().collect();
            for peer in all.values() {
                _ = peer.send(term);
            }
        }
    }

    impl Store for Mutex<Vec<u64>> {
        async fn write(&self, slot: u64) -> io::Result<()> {
            self.lock().unwrap().push(slot);
            Ok(())
        }
    }

    fn ready<T>(future: impl Future<Output = io::Result<T>>) -> T {
        match std::pin::pin!(future).poll(&mut Context::from_waker(Waker::noop())) {
            Poll::Ready(result) => result.unwrap(),
            Poll::Pending => unreachable!(),
        }
    }

    #[test]
    fn nothing_fails() {
        let mut node = Node { term: 3, disk: Memory(2), network: Box::new(Vec::new()) };
        node.vote(1).unwrap();
        node.recover().unwrap();
        assert_eq!((node.heartbeat(&[1, 2]), node.advance().unwrap()), (2, 4));

        let ((log, logged), (clients, told)) = (std::sync::mpsc::channel(), std::sync::mpsc::channel());
        announce(&log, &clients, 5);
        assert_eq!((logged.recv(), told.recv()), (Ok(5), Ok(5)));
        let (events, _seen) = std::sync::mpsc::channel();
        gossip(&mut Hashed([(1, log), (2, clients)].into()), &events, 9);
        let (stop, signal) = std::sync::mpsc::channel();
        stop.send(()).unwrap();
        assert!(is_stopped(&signal));
        let (feed, queue) = std::sync::mpsc::channel();
        (1..4).for_each(|it| feed.send(it).unwrap());
        assert_eq!(every_other(&queue), Some(1));
        let mut sum = 0;
        apply(&[1, 2], |it| sum += it);
        assert_eq!([either(|_| None), either(|it| Some(it + 1))], [None, Some(1)]);
        let mut frame = Vec::new();
        tagged(1, &2, &mut frame);
        assert_eq!(untagged(&frame), Ok((1, 2)));
        let commit = AtomicU64::new(sum);
        raise(&commit, 7);
        assert_eq!((sum, commit.into_inner()), (3, 7));

        let leader = Leader { next: Rc::default(), store: Mutex::new(Vec::new()) };
        assert_eq!(ready(leader.assign()), 1);
        ready(leader.fill(2));
    }
}
