//! What nodes say to each other.

use crate::log::{Conflict, Entry, Index, Position, Term};

/// The name of a member of the cluster.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct NodeId(pub u64);

/// One message. The network may lose, repeat and reorder messages, but not alter them.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Message {
    pub from: NodeId,
    pub to: NodeId,
    /// The sender's term.
    pub term: Term,
    pub body: Body,
}

/// The requests of Raft and their answers.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Body {
    /// A candidate whose log ends at `last` asks for a vote.
    RequestVote { last: Position },
    /// The answer to `RequestVote`.
    Vote { granted: bool },
    /// The leader sends the entries that follow `previous`. With none, it is a heartbeat.
    Append {
        previous: Position,
        entries: Vec<Entry>,
        commit: Index,
    },
    /// The follower's log equals the leader's up to and including `matched`.
    Accepted { matched: Index },
    /// The follower does not hold the entry that an `Append` named as `previous`.
    Rejected { conflict: Conflict },
}
