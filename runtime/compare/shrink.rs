//! Undoing the changes to a test's input that do not matter.

use super::perturb::{self, Change};
use super::runner::Runner;
use super::session::Session;
use super::tree::Node;

const MOST_SHRINKS: usize = 12;

impl Session<'_> {
    /// Undoes each change without which `still_shows` gives a result. Returns `None` if it needs all.
    pub fn shrink<R>(
        &mut self,
        settled: &Node,
        mut still_shows: impl FnMut(&mut Runner, &Node) -> Option<R>,
    ) -> Option<(Node, R)> {
        let changes = perturb::changed_places(&self.original, settled);
        let mut needed = changes.len();
        let mut shrunk: Option<(Node, R)> = None;
        for path in changes.iter().take(MOST_SHRINKS) {
            if needed == 1 || self.runner.must_stop || self.only_replays() {
                break;
            }
            let mut simpler = shrunk.as_ref().map_or(settled, |(input, _)| input).clone();
            undo(&self.original, &mut simpler, path);
            if let Some(result) = still_shows(&mut self.runner, &simpler) {
                shrunk = Some((simpler, result));
                needed -= 1;
            }
        }
        shrunk
    }
}

/// The input with only the changes that a caller could make, if it has both kinds.
pub(super) fn unforged(original: &Node, settled: &Node) -> Option<Node> {
    let changes = perturb::changed_places(original, settled).into_iter();
    let (forged, others): (Vec<_>, Vec<_>) =
        changes.partition(|path| perturb::is_forged_at(settled, path));
    if forged.is_empty() || others.is_empty() {
        return None;
    }
    let mut input = settled.clone();
    forged
        .iter()
        .for_each(|path| undo(original, &mut input, path));
    Some(input)
}

fn undo(original: &Node, input: &mut Node, path: &[usize]) {
    if let Some(before) = original.at(path) {
        Change::Become(before.clone()).apply(input, path);
    }
}
