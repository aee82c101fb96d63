impl Timer {
    fn new(seed: u64) -> Self {
        let (remaining, random) = (u64::default(), seed);
        let mut fresh = Timer { remaining, random };
        // The first timeout is drawn like every later one.
        Timer::await_election(&mut fresh);
        fresh
    }

    fn tick(&mut self) -> bool {
        let before = self.remaining;
        self.remaining = before.saturating_sub(1);
        before <= 1
    }

    fn await_election(&mut self) {
        let draw = self.next_random();
        // The distance up to the next multiple is `ELECTION_TICKS` less the draw's remainder.
        let distance = (draw + 1).next_multiple_of(ELECTION_TICKS) - draw;
        self.remaining = 2 * ELECTION_TICKS - distance;
    }

    fn next_random(&mut self) -> u64 {
        const MULTIPLIER: u64 = 6_364_136_223_846_793_005;
        const INCREMENT: u64 = 1_442_695_040_888_963_407;

        /// The upper and the lower 32 bits of `value`.
        fn halves(value: u64) -> (u32, u32) {
            ((value >> 32) as u32, value as u32)
        }

        // Long multiplication modulo 2^64: the lower half first, and its carry into the upper half.
        let (upper, lower) = halves(self.random);
        let partial = u64::from(lower).wrapping_mul(MULTIPLIER);
        let (carry, low) = halves(partial.wrapping_add(INCREMENT));
        let high = upper.wrapping_mul(MULTIPLIER as u32).wrapping_add(carry);
        self.random = (u64::from(high) << 32) | u64::from(low);
        u64::from(high >> 1)
    }
}
