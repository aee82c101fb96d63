//! The branches that one run took.

/// The branches of all callees are hashed into this many bits.
const CALLEE_BITS: usize = 1021;

/// Every reference of the package has marks, so a footprint is the same in any batch.
#[derive(Clone, Default)]
pub struct Footprint {
    /// The branches of the implementation that was tried, by their indices.
    pub own: Bits,
    /// Those of them that ran more than once.
    pub repeated: Bits,
    pub callees: Bits,
    /// How often a branch ran, of either kind.
    pub steps: u64,
}

impl Footprint {
    pub fn note_own(&mut self, branch: usize) {
        if !self.own.insert(branch) {
            self.repeated.insert(branch);
        }
        self.steps += 1;
    }

    pub fn note_callee(&mut self, item: usize, branch: usize) {
        self.callees.insert((item * 389 + branch) % CALLEE_BITS);
        self.steps += 1;
    }
}

/// A set of small numbers.
#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Bits(Vec<u64>);

impl Bits {
    pub fn of_words(words: Vec<u64>) -> Self {
        Self(words)
    }

    /// Returns true if it is new.
    pub fn insert(&mut self, number: usize) -> bool {
        if self.0.len() <= number / 64 {
            #[cfg(feature = "compare")]
            let _uncounted = crate::compare::meter::Switch::off();
            self.0.resize(number / 64 + 1, 0);
        }
        let (word, bit) = (&mut self.0[number / 64], 1 << (number % 64));
        std::mem::replace(word, *word | bit) & bit == 0
    }

    pub fn contains(&self, number: usize) -> bool {
        let word = self.0.get(number / 64);
        word.is_some_and(|word| word >> (number % 64) & 1 == 1)
    }

    /// Returns true if any of `other` is new.
    pub fn add(&mut self, other: &Self) -> bool {
        self.0.resize(self.0.len().max(other.0.len()), 0);
        let mut is_new = false;
        for (word, more) in self.0.iter_mut().zip(&other.0) {
            is_new |= more & !*word != 0;
            *word |= more;
        }
        is_new
    }

    pub fn iter(&self) -> impl Iterator<Item = usize> + '_ {
        (0..self.0.len() * 64).filter(|number| self.contains(*number))
    }

    pub fn words(&self) -> &[u64] {
        &self.0
    }
}
