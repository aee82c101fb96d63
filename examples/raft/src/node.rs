//! The state of a node, and the calls that drive it.

use std::collections::{BTreeMap, BTreeSet};

use crate::log::{Index, Log, Term};
use crate::message::{Body, Message, NodeId};
use crate::progress::Progress;
use crate::timer::Timer;

/// The state that must survive a restart.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Durable {
    pub term: Term,
    pub voted_for: Option<NodeId>,
    pub log: Log,
}

/// A command was proposed to a node that does not lead.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct NotLeader {
    /// The leader of the node's term, if it has heard from one.
    pub leader: Option<NodeId>,
}

/// One member of a Raft cluster.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Node {
    pub(crate) id: NodeId,
    pub(crate) peers: BTreeSet<NodeId>,
    pub(crate) durable: Durable,
    pub(crate) role: Role,
    pub(crate) commit: Index,
    pub(crate) timer: Timer,
    applied: Index,
    outbox: Vec<Message>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    Follower(Option<NodeId>),
    Candidate(BTreeSet<NodeId>),
    Leader(BTreeMap<NodeId, Progress>),
}

impl Node {
    /// A follower that knows of no leader and no commits. Its peers are the `members` other than
    /// `id`. Give each node a different `seed`, which decides its election timeouts.
    pub fn new(id: NodeId, members: &[NodeId], durable: Durable, seed: u64) -> Self {
        Self {
            id,
            peers: members.iter().copied().filter(|&peer| peer != id).collect(),
            durable,
            role: Role::Follower(None),
            commit: 0,
            timer: Timer::new(seed),
            applied: 0,
            outbox: Vec::new(),
        }
    }

    /// Whether this node leads its term. A later term may already have another leader.
    pub fn is_leader(&self) -> bool {
        matches!(self.role, Role::Leader(_))
    }

    /// The state to save before sending messages.
    pub fn durable(&self) -> &Durable {
        &self.durable
    }

    /// Lets one tick pass. When the timer is up a leader broadcasts, and any other node campaigns.
    pub fn tick(&mut self) {
        if !self.timer.tick() {
            return;
        }
        if self.is_leader() {
            self.broadcast();
        } else {
            self.campaign();
        }
    }

    /// Appends `command` to a leader's log and returns its index. If the leader is deposed before
    /// that index commits, another entry may take its place.
    pub fn propose(&mut self, command: Vec<u8>) -> Result<Index, NotLeader> {
        match self.role {
            Role::Leader(_) => Ok(self.append(Some(command))),
            Role::Follower(leader) => Err(NotLeader { leader }),
            Role::Candidate(_) => Err(NotLeader { leader: None }),
        }
    }

    /// Handles `message`, unless it is addressed to another node or does not come from a peer.
    ///
    /// A later term is entered first. A message of an earlier term is only refused.
    pub fn receive(&mut self, message: Message) {
        let from = message.from;
        if message.to != self.id || !self.peers.contains(&from) {
            return;
        }
        if message.term < self.durable.term {
            return self.refuse_stale(from, &message.body);
        }
        if message.term > self.durable.term {
            self.enter_term(message.term);
        }
        match message.body {
            Body::RequestVote { last } => self.on_request_vote(from, last),
            Body::Vote { granted: true } => self.count_vote(from),
            Body::Vote { granted: false } => {}
            Body::Append {
                previous,
                entries,
                commit,
            } => self.on_append(from, previous, entries, commit),
            Body::Accepted { matched } => self.on_accepted(from, matched),
            Body::Rejected { conflict } => self.on_rejected(from, conflict),
        }
    }

    /// Removes and returns the messages to send, oldest first.
    pub fn take_messages(&mut self) -> Vec<Message> {
        std::mem::take(&mut self.outbox)
    }

    /// The commands committed since the last call, with their indices, in order. Entries without
    /// a command are passed over. After a restart they begin again at the start of the log.
    pub fn take_committed(&mut self) -> Vec<(Index, Vec<u8>)> {
        let mut commands = Vec::new();
        let count = self.commit.saturating_sub(self.applied) as usize;
        for entry in self.durable.log.after(self.applied, count) {
            self.applied += 1;
            if let Some(command) = &entry.command {
                commands.push((self.applied, command.clone()));
            }
        }
        commands
    }

    /// Queues `body` for `to`, stamped with the current term.
    pub(crate) fn send(&mut self, to: NodeId, body: Body) {
        self.outbox.push(Message {
            from: self.id,
            to,
            term: self.durable.term,
            body,
        });
    }
}
