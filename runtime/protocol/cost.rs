//! What runs cost, in counts that are the same on every machine.

use super::Message;

/// A search begins no new ladder after this much work on others.
pub const GROWTH_BUDGET: u64 = 400_000;
/// A count grows at least linearly if a rung adds so many times what the one before it added.
pub const LINEAR_PACE: f64 = 2.5;

messages! {
    #[derive(Copy, Default)]
    struct Cost {
        /// How many basic blocks ran, of the workspace and of the generic code that it uses.
        steps: u64,
        /// These three are in bytes.
        moved: u64,
        allocated: u64,
        stack: u64,
    }

    /// What both sides cost as one collection of an input grows, fourfold from rung to rung. Each
    /// side has its worst over several ways to fill the collection.
    struct Ladder {
        /// The collection's name, such as `self.log`.
        what: String,
        /// Much of the work on bytes and text is done in code that has no counters.
        is_text: bool,
        rungs: Vec<Rung>,
    }

    #[derive(Copy)]
    struct Rung {
        length: u64,
        reference: Cost,
        candidate: Cost,
    }

    /// One input on which the candidate costs far more than the reference.
    struct Excess {
        /// How many parts the input has.
        size: usize,
        input: String,
        reference: Cost,
        demand: Demand,
    }

    #[derive(Copy)]
    enum Demand {
        /// It allocated at least so many bytes.
        Memory(bytes: u64),
        /// It took at least so many steps.
        Steps(steps: u64),
    }
}

impl Cost {
    /// Its steps, with one more for each word that it moved or allocated.
    pub fn work(self) -> u64 {
        self.steps + (self.moved + self.allocated) / 8
    }

    /// The larger of each count.
    pub fn or_worse(self, other: Self) -> Self {
        Self {
            steps: self.steps.max(other.steps),
            moved: self.moved.max(other.moved),
            allocated: self.allocated.max(other.allocated),
            stack: self.stack.max(other.stack),
        }
    }
}
