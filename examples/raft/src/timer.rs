//! The one timer of a node, counted in ticks.

const HEARTBEAT_TICKS: u64 = 3;
const ELECTION_TICKS: u64 = 10;

/// Counts down to the next heartbeat on a leader, and to the next election on other nodes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Timer {
    remaining: u64,
    random: u64,
}

impl Timer {
    /// A timer that waits for an election, with `seed` as the state of its generator.
    pub(crate) fn new(seed: u64) -> Self {
        let mut timer = Self {
            remaining: 0,
            random: seed,
        };
        timer.await_election();
        timer
    }

    /// Lets one tick pass, and tells whether the time is up. It stays up until it is set again.
    pub(crate) fn tick(&mut self) -> bool {
        if self.remaining > 0 {
            self.remaining -= 1;
        }
        self.remaining == 0
    }

    /// Sets the timer to the heartbeat interval.
    pub(crate) fn await_heartbeat(&mut self) {
        self.remaining = HEARTBEAT_TICKS;
    }

    /// Sets the timer to `ELECTION_TICKS` plus the next random number modulo `ELECTION_TICKS`.
    /// The spread keeps candidates from splitting the vote again and again.
    pub(crate) fn await_election(&mut self) {
        self.remaining = ELECTION_TICKS + self.next_random() % ELECTION_TICKS;
    }

    /// Steps Knuth's MMIX linear congruential generator and returns its top 31 bits.
    fn next_random(&mut self) -> u64 {
        self.random = self
            .random
            .wrapping_mul(6_364_136_223_846_793_005)
            .wrapping_add(1_442_695_040_888_963_407);
        self.random >> 33
    }
}
