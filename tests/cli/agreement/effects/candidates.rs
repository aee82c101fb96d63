impl<D: Disk> Node<D> {
    // Node::vote => agreement: self.network.send(1, 3)
    pub fn vote(&mut self, candidate: u8) -> io::Result<()> {
        let term = self.term;
        self.network.send(candidate, term).and_then(|()| self.disk.save(term))
    }

    // Node::recover => agreement: load()` fails
    pub fn recover(&mut self) -> io::Result<()> {
        self.term = self.disk.load().unwrap_or_default();
        Ok(())
    }

    // Node::heartbeat => agreement: fails
    pub fn heartbeat(&mut self, peers: &[u8]) -> usize {
        let mut reached = 0;
        while reached < peers.len() && self.network.send(peers[reached], self.term).is_ok() {
            reached += 1;
        }
        reached
    }

    // Node::advance => compared
    pub fn advance(&mut self) -> io::Result<u64> {
        let stored = self.disk.load()?;
        let last = if stored > self.term { stored } else { self.term };
        let next = last + u64::from(last < u64::MAX);
        self.disk.save(next).map(|()| self.term = next).map(|()| next)
    }
}

// announce => agreement: clients.send(5)
pub fn announce(log: &Sender<u64>, clients: &Sender<u64>, index: u64) {
    for listener in [clients, log] {
        listener.send(index).ok();
    }
}

// apply => agreement: machine(2)
pub fn apply(entries: &[u64], machine: impl FnMut(u64)) {
    entries.iter().rev().copied().for_each(machine);
}

// either => agreement: attempt(1)
pub fn either(mut attempt: impl FnMut(u8) -> Option<u8>) -> Option<u8> {
    let results = [attempt(0), attempt(1)];
    results.into_iter().flatten().next()
}

// tagged => compared
pub fn tagged<T: Wire>(tag: u8, value: &T, out: &mut Vec<u8>) {
    let mut frame = vec![tag];
    value.encode(&mut frame);
    out.append(&mut frame);
}

// untagged => compared
pub fn untagged<T: Wire>(input: &[u8]) -> Result<(u8, T), u8> {
    let (&tag, rest) = input.split_first().ok_or(0)?;
    let decode: fn(&[u8]) -> Result<u8, u8> = |it| it.first().copied().ok_or(0);
    T::decode(rest).map(|value| (decode(&[tag]).unwrap_or(tag), value))
}

// gossip => compared
pub fn gossip(peers: &mut impl Peers, events: &Sender<(u8, u64)>, term: u64) {
    let event = (1, term);
    peers.broadcast(format!("{term:o}").bytes().last().map_or(0, |digit| (digit - b'0').into()));
    events.send(event).unwrap_or(());
}

// is_stopped => agreement: try_recv
pub fn is_stopped(signal: &Receiver<()>) -> bool {
    signal.try_recv().is_ok()
}

// every_other => agreement: an input from the tests
pub fn every_other(queue: &Receiver<u8>) -> Option<u8> {
    queue.try_recv().ok()
}

// raise => compared
pub fn raise(commit: &AtomicU64, index: u64) {
    let mut seen = commit.load(SeqCst);
    while let Err(now) = commit.compare_exchange_weak(seen, seen.max(index), SeqCst, SeqCst) {
        seen = now;
    }
}

impl<S: Store> Leader<S> {
    // Leader::assign => agreement: write(1)
    pub async fn assign(&self) -> io::Result<u64> {
        let slot = self.next.get().wrapping_add(1);
        let written = self.store.write(slot).await;
        self.next.set(slot);
        written.map(|()| slot)
    }

    // Leader::fill => compared
    pub async fn fill(&self, slots: u8) -> io::Result<()> {
        let (mut slot, mut result) = (0, Ok(()));
        while result.is_ok() && slot < 3 && slot < u64::from(slots) {
            result = self.store.write(slot).await;
            slot += 1;
        }
        result
    }
}
