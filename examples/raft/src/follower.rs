//! The receiving side of log replication.

use crate::log::{Conflict, Entry, Index, Position};
use crate::message::{Body, NodeId};
use crate::node::{Node, Role};

impl Node {
    /// Follows `leader`, sets the election timer and answers an `Append` of the current term.
    ///
    /// A log that does not hold `previous` stays as it is, and the answer names the conflict.
    /// Otherwise the entries are merged and accepted. The commit index then rises to `commit`,
    /// but not past the last entry sent, since those after it may not be the leader's.
    pub(crate) fn on_append(
        &mut self,
        leader: NodeId,
        previous: Position,
        entries: Vec<Entry>,
        commit: Index,
    ) {
        self.role = Role::Follower(Some(leader));
        self.timer.await_election();
        if let Some(conflict) = self.durable.log.conflict_with(previous) {
            self.send(leader, Body::Rejected { conflict });
            return;
        }
        let matched = self.durable.log.merge(previous.index, entries);
        self.commit = self.commit.max(commit.min(matched));
        self.send(leader, Body::Accepted { matched });
    }

    /// Refuses a request of an earlier term, so that its sender learns of the current one.
    /// `RequestVote` is denied and `Append` is rejected as `TooShort`. Answers get no answer.
    pub(crate) fn refuse_stale(&mut self, sender: NodeId, body: &Body) {
        let refusal = match body {
            Body::RequestVote { .. } => Body::Vote { granted: false },
            Body::Append { .. } => {
                let last = self.durable.log.last().index;
                let conflict = Conflict::TooShort { last };
                Body::Rejected { conflict }
            }
            Body::Vote { .. } | Body::Accepted { .. } | Body::Rejected { .. } => return,
        };
        self.send(sender, refusal);
    }
}
