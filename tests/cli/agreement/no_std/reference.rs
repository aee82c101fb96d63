//! A window of sequence numbers.
#![no_std]
#![forbid(unsafe_code, unused, missing_docs)]

/// The numbers from `start` on.
pub struct Window<'a, const N: usize = 4> {
    /// The first.
    pub start: u32,
    /// Which have arrived.
    pub seen: &'a mut [bool; N],
    #[cfg(any())]
    never: Missing,
}

impl<'a, const N: usize> Window<'a, N> {
    /// Whether `number` is in it.
    pub fn holds(&self, number: u32) -> bool {
        number >= self.start && ((number - self.start) as usize) < N
    }

    /// Whether all have arrived.
    pub fn is_full(&self) -> bool {
        self.seen.iter().all(|seen| *seen)
    }
}

/// ```
/// assert_eq!(demo::middle(2, 6), 4);
/// ```
pub fn middle(low: u32, high: u32) -> u32 {
    low + (high - low) / 2
}

#[test]
fn window() {
    let window = Window { start: 5, seen: &mut [true; 4] };
    assert!(window.holds(6) && window.is_full());
}
