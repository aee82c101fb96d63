//! From byte offsets to line numbers.

/// Where each line of a text starts.
#[derive(Debug, Default)]
pub struct Lines(Vec<usize>);

impl Lines {
    pub fn of(text: &str) -> Self {
        let later = text.match_indices('\n').map(|(offset, _)| offset + 1);
        Self(std::iter::once(0).chain(later).collect())
    }

    /// The line that holds `offset`, counted from 1.
    pub fn number(&self, offset: usize) -> usize {
        self.0.partition_point(|start| *start <= offset)
    }
}
