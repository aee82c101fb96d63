//! What a leader knows about its followers' logs.

use std::collections::BTreeMap;

use crate::log::Index;
use crate::message::NodeId;

/// How far one follower has come. `matched` is always below `next`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Progress {
    /// The last index known to equal the leader's log.
    pub(crate) matched: Index,
    /// The first index to send.
    pub(crate) next: Index,
}

impl Progress {
    /// Records that the follower holds everything up to `matched`, and tells whether that is
    /// news. If it is, `next` rises to at least the index after it. If not, nothing changes.
    pub(crate) fn advance(&mut self, matched: Index) -> bool {
        if matched <= self.matched {
            return false;
        }
        self.matched = matched;
        self.next = self.next.max(matched.saturating_add(1));
        true
    }

    /// Lowers `next` to `resume`, but never to `matched` or below, and tells whether it moved.
    pub(crate) fn back_off(&mut self, resume: Index) -> bool {
        let target = resume.max(self.matched.saturating_add(1));
        if target >= self.next {
            return false;
        }
        self.next = target;
        true
    }
}

/// The highest index held by a majority of the followers and their leader, whose log ends at `own`.
pub(crate) fn majority_index(own: Index, followers: &BTreeMap<NodeId, Progress>) -> Index {
    let mut held = vec![own];
    for progress in followers.values() {
        held.push(progress.matched);
    }
    held.sort_unstable();
    held[(held.len() - 1) / 2]
}
