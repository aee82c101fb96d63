//! The sending side of log replication, and the commit rule.

use crate::log::{Conflict, Entry, Index, Position};
use crate::message::{Body, NodeId};
use crate::node::{Node, Role};
use crate::progress::{Progress, majority_index};

const ENTRIES_PER_MESSAGE: usize = 8;

impl Node {
    /// Appends an entry of the current term, commits what can be, broadcasts, and returns the
    /// entry's index.
    pub(crate) fn append(&mut self, command: Option<Vec<u8>>) -> Index {
        let term = self.durable.term;
        let index = self.durable.log.push(Entry { term, command });
        self.advance_commit();
        self.broadcast();
        index
    }

    /// Replicates to each peer in order of id, and sets the heartbeat timer.
    pub(crate) fn broadcast(&mut self) {
        for peer in self.peers.clone() {
            self.replicate_to(peer);
        }
        self.timer.await_heartbeat();
    }

    /// Records how much of the log `peer` holds. If that is news, commits what can be, and then
    /// replicates to the peer if it still lacks entries. An index past the log's end is ignored.
    pub(crate) fn on_accepted(&mut self, peer: NodeId, matched: Index) {
        let last = self.durable.log.last().index;
        let Some(progress) = self.progress_of(peer) else {
            return;
        };
        if matched > last || !progress.advance(matched) {
            return;
        }
        self.advance_commit();
        if matched < last {
            self.replicate_to(peer);
        }
    }

    /// Backs `peer` off to where `conflict` suggests, and replicates to it if that moved `next`.
    pub(crate) fn on_rejected(&mut self, peer: NodeId, conflict: Conflict) {
        let resume = self.durable.log.resume_index(conflict);
        let Some(progress) = self.progress_of(peer) else {
            return;
        };
        if progress.back_off(resume) {
            self.replicate_to(peer);
        }
    }

    /// Sends `peer` one `Append` with up to `ENTRIES_PER_MESSAGE` entries from its `next` on.
    /// Sends nothing without progress for the peer, or if the log lacks the entry before `next`.
    fn replicate_to(&mut self, peer: NodeId) {
        let Some(progress) = self.progress_of(peer) else {
            return;
        };
        let index = progress.next.saturating_sub(1);
        let log = &self.durable.log;
        let Some(term) = log.term_at(index) else {
            return;
        };
        let body = Body::Append {
            previous: Position { term, index },
            entries: log.after(index, ENTRIES_PER_MESSAGE).to_vec(),
            commit: self.commit,
        };
        self.send(peer, body);
    }

    /// On a leader, raises the commit index to the highest that a majority holds, if that entry
    /// is of the current term. An older entry can still be overwritten while a majority holds it.
    fn advance_commit(&mut self) {
        let Role::Leader(followers) = &self.role else {
            return;
        };
        let log = &self.durable.log;
        let index = majority_index(log.last().index, followers);
        if index > self.commit && log.term_at(index) == Some(self.durable.term) {
            self.commit = index;
        }
    }

    /// The progress of `peer`, if this node leads and has such a follower.
    fn progress_of(&mut self, peer: NodeId) -> Option<&mut Progress> {
        match &mut self.role {
            Role::Leader(followers) => followers.get_mut(&peer),
            Role::Follower(_) | Role::Candidate(_) => None,
        }
    }
}
