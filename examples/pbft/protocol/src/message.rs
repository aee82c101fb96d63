//! What clients and replicas say to each other.

use crate::{Digest, Operation, Outcome, Quorum, Signed, State};

/// Replicas are numbered from 0, and clients follow them.
pub type NodeId = u64;
/// A period with one primary. The first is 0.
pub type View = u64;
/// A place in the order of execution. The first is 1.
pub type Sequence = u64;

/// Anything that travels over the network.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Message {
    Request(Signed<Request>),
    Reply(Signed<Reply>),
    PrePrepare(Signed<Proposal>),
    Vote(Signed<Vote>),
    Checkpoint(Signed<Checkpoint>),
    ViewChange(Signed<ViewChange>),
    NewView(Signed<NewView>),
    Status(Signed<Status>),
    /// A request with its commit votes, for a replica that missed them.
    Committed(Certificate),
    /// A stable checkpoint and the state at it, for a replica that is further behind.
    Snapshot(Quorum<Checkpoint>, State),
}

/// An operation that a client wants executed once. Each client's timestamps increase.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Request {
    pub timestamp: u64,
    pub operation: Operation,
}

/// The outcome of the request that `client` made at `timestamp`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Reply {
    pub client: NodeId,
    pub timestamp: u64,
    pub outcome: Outcome,
}

/// The primary's choice of request for a sequence number. `None` fills a gap and does nothing.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Proposal {
    pub view: View,
    pub sequence: Sequence,
    pub request: Option<Signed<Request>>,
}

/// The two rounds of voting that follow a pre-prepare.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Phase {
    Prepare,
    Commit,
}

/// A vote for a proposal. `digest` is that of the proposal's whole `request` field.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Vote {
    pub phase: Phase,
    pub view: View,
    pub sequence: Sequence,
    pub digest: Digest,
}

/// Evidence that a request was prepared or committed, according to the phase of the votes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Certificate {
    pub votes: Quorum<Vote>,
    pub request: Option<Signed<Request>>,
}

/// The digest of the [`State`] after executing up to `sequence`. The default value stands for the
/// start, and is stable without signatures.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Checkpoint {
    pub sequence: Sequence,
    pub digest: Digest,
}

/// A replica has left all views before `view`, and reports what may have committed in them.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ViewChange {
    pub view: View,
    pub stable: Quorum<Checkpoint>,
    /// The latest prepare certificate of each sequence number after `stable`, in ascending order.
    pub prepared: Vec<Certificate>,
}

/// The primary opens `view`. Each replica derives the view's first proposals from `view_changes`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct NewView {
    pub view: View,
    /// A quorum of them, in ascending order of signer.
    pub view_changes: Vec<Signed<ViewChange>>,
}

/// How far a replica has come, so that the others can send what it lacks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Status {
    /// The lowest view that it could still enter.
    pub next_view: View,
    pub stable: Sequence,
    pub executed: Sequence,
}
