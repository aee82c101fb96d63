impl<'a, const N: usize> Window<'a, N> {
    // Window::holds => compared
    pub fn holds(&self, number: u32) -> bool {
        matches!(number.checked_sub(self.start), Some(offset) if (offset as usize) < N)
    }

    // Window::is_full => agreement: perturbed: self.seen
    pub fn is_full(&self) -> bool {
        self.seen.last() == Some(&true)
    }
}

// middle => compared
pub fn middle(low: u32, high: u32) -> u32 {
    high - (high - low).div_ceil(2)
}
