//! Terms, votes and changes of role.

use std::collections::{BTreeMap, BTreeSet};

use crate::log::{Position, Term};
use crate::message::{Body, NodeId};
use crate::node::{Node, Role};
use crate::progress::Progress;

impl Node {
    /// Enters `term` as a follower with no vote cast and no known leader.
    ///
    /// Only a deposed leader sets its election timer. On other nodes it runs on, or a candidate
    /// that cannot win could keep those that can from ever standing.
    pub(crate) fn enter_term(&mut self, term: Term) {
        if self.is_leader() {
            self.timer.await_election();
        }
        self.durable.term = term;
        self.durable.voted_for = None;
        self.role = Role::Follower(None);
    }

    /// Stands in the next term: votes for itself, sets the election timer, asks each peer in
    /// order of id, and then counts its own vote, which is enough in a cluster of one.
    pub(crate) fn campaign(&mut self) {
        self.durable.term += 1;
        self.durable.voted_for = Some(self.id);
        self.role = Role::Candidate(BTreeSet::new());
        self.timer.await_election();
        let last = self.durable.log.last();
        for peer in self.peers.clone() {
            self.send(peer, Body::RequestVote { last });
        }
        self.count_vote(self.id);
    }

    /// Answers a candidate of the current term. The vote is granted if no other node has it and
    /// the candidate's log is at least as up to date. Granting it sets the election timer.
    pub(crate) fn on_request_vote(&mut self, candidate: NodeId, last: Position) {
        let available = match self.durable.voted_for {
            Some(chosen) => chosen == candidate,
            None => true,
        };
        let granted = available && self.durable.log.is_covered_by(last);
        if granted {
            self.durable.voted_for = Some(candidate);
            self.timer.await_election();
        }
        self.send(candidate, Body::Vote { granted });
    }

    /// On a candidate, records the vote of `voter` and takes the lead once more than half of the
    /// cluster has voted for it. Does nothing in other roles.
    pub(crate) fn count_vote(&mut self, voter: NodeId) {
        let Role::Candidate(votes) = &mut self.role else {
            return;
        };
        votes.insert(voter);
        let cluster_size = self.peers.len() + 1;
        if votes.len() > cluster_size / 2 {
            self.take_lead();
        }
    }

    /// Becomes the leader, with nothing matched and each peer's `next` just past the log's end.
    /// Then appends an entry without a command, through which those of earlier terms can commit.
    fn take_lead(&mut self) {
        let next = self.durable.log.last().index + 1;
        let mut followers = BTreeMap::new();
        for &peer in &self.peers {
            followers.insert(peer, Progress { matched: 0, next });
        }
        self.role = Role::Leader(followers);
        self.append(None);
    }
}
