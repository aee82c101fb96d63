impl Timer {
    fn new(seed: u64) -> Self {
        let (random, remaining) = (seed, ELECTION_TICKS);
        let mut waiting = Timer { remaining, random };
        Self::await_election(&mut waiting);
        waiting
    }

    fn tick(&mut self) -> bool {
        match self.remaining {
            0 => true,
            left => {
                self.remaining = left - 1;
                left == 1
            }
        }
    }

    fn await_election(&mut self) {
        // The generator yields 31 bits, so the remainder can be taken in 32 bits.
        let draw = self.next_random() as u32;
        let spread = draw.rem_euclid(ELECTION_TICKS as u32);
        self.remaining = u64::from(spread) + ELECTION_TICKS;
    }

    fn next_random(&mut self) -> u64 {
        const MULTIPLIER: u128 = 6_364_136_223_846_793_005;
        const INCREMENT: u128 = 1_442_695_040_888_963_407;
        const OUTPUT_BITS: u32 = 31;

        // Narrowing to 64 bits applies the generator's modulus.
        let state = (u128::from(self.random) * MULTIPLIER + INCREMENT) as u64;
        self.random = state;
        state >> (u64::BITS - OUTPUT_BITS)
    }
}
