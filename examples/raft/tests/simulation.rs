//! Whole clusters on a seeded, unreliable network, with Raft's safety properties checked each round.

use std::collections::BTreeMap;

use raft_example::{Durable, Index, Message, Node, NodeId, Term};

#[test]
fn three_nodes_stay_safe_under_faults_and_then_make_progress() {
    (0..6).for_each(|seed| simulate(3, seed));
}

#[test]
fn five_nodes_stay_safe_under_faults_and_then_make_progress() {
    (6..9).for_each(|seed| simulate(5, seed));
}

fn simulate(size: u64, seed: u64) {
    println!("{size} nodes, seed {seed}");
    let mut cluster = Cluster::new(size, seed);
    for round in 0..400_u32 {
        cluster.inject_faults();
        if cluster.random.chance(20) {
            cluster.propose(&round.to_be_bytes());
        }
        cluster.round(true);
    }
    assert!(cluster.leaders.len() > 1, "the faults deposed no leader");

    cluster.sides.fill(false);
    (0..60).for_each(|_| cluster.round(false));
    cluster.propose(b"last");
    (0..10).for_each(|_| cluster.round(false));
    assert_eq!(cluster.history.last().unwrap().1, b"last");
    for applied in &cluster.applied {
        assert_eq!(*applied, cluster.history.len(), "a node fell behind");
    }
}

struct Cluster {
    members: Vec<NodeId>,
    nodes: Vec<Node>,
    /// The side of the partition that each node is on.
    sides: Vec<bool>,
    in_flight: Vec<Message>,
    random: Random,
    leaders: BTreeMap<Term, NodeId>,
    /// The longest sequence of commands that any node has applied.
    history: Vec<(Index, Vec<u8>)>,
    /// How much of `history` each node has applied since it last started.
    applied: Vec<usize>,
}

impl Cluster {
    fn new(size: u64, seed: u64) -> Self {
        let mut random = Random(seed);
        let members: Vec<_> = (0..size).map(NodeId).collect();
        let start = |&id| Node::new(id, &members, Durable::default(), random.next());
        Self {
            nodes: members.iter().map(start).collect(),
            sides: vec![false; members.len()],
            applied: vec![0; members.len()],
            in_flight: Vec::new(),
            leaders: BTreeMap::new(),
            history: Vec::new(),
            members,
            random,
        }
    }

    fn inject_faults(&mut self) {
        if self.random.chance(3) {
            self.sides.fill_with(|| self.random.chance(40));
        }
        if self.random.chance(3) {
            let at = self.random.below(self.nodes.len());
            let saved = self.nodes[at].durable().clone();
            self.nodes[at] = Node::new(self.members[at], &self.members, saved, self.random.next());
            self.applied[at] = 0;
        }
    }

    /// Offers `command` to every node, so that deposed leaders gather entries that must not commit.
    fn propose(&mut self, command: &[u8]) {
        for node in &mut self.nodes {
            assert_eq!(node.propose(command.to_vec()).is_ok(), node.is_leader());
        }
    }

    fn round(&mut self, lossy: bool) {
        for at in 0..self.nodes.len() {
            self.nodes[at].tick();
            self.collect(at);
        }
        let mut due = std::mem::take(&mut self.in_flight);
        while !due.is_empty() {
            let message = due.swap_remove(self.random.below(due.len()));
            let (from, to) = (message.from.0 as usize, message.to.0 as usize);
            // A copy that stays in flight arrives twice, or late if the original is dropped.
            if lossy && self.random.chance(15) {
                self.in_flight.push(message.clone());
            }
            if self.sides[from] == self.sides[to] && !(lossy && self.random.chance(20)) {
                self.nodes[to].receive(message);
                self.collect(to);
            }
        }
        self.check_log_matching();
    }

    /// Takes a node's output, and checks election safety and state machine safety.
    fn collect(&mut self, at: usize) {
        let (id, node) = (self.members[at], &mut self.nodes[at]);
        self.in_flight.extend(node.take_messages());
        if node.is_leader() {
            let first = self.leaders.entry(node.durable().term).or_insert(id);
            assert_eq!(*first, id, "two leaders in one term");
        }
        for command in node.take_committed() {
            match self.history.get(self.applied[at]) {
                Some(earlier) => assert_eq!(*earlier, command, "state machines diverged"),
                None => self.history.push(command),
            }
            self.applied[at] += 1;
        }
    }

    /// Two logs that hold the same term at an index are equal up to that index.
    fn check_log_matching(&self) {
        for (at, left) in self.nodes.iter().enumerate() {
            for right in &self.nodes[..at] {
                let [left, right] = [left, right].map(|it| it.durable().log.after(0, usize::MAX));
                let shared = left.iter().zip(right).rposition(|(l, r)| l.term == r.term);
                if let Some(end) = shared {
                    assert_eq!(left[..=end], right[..=end], "logs do not match");
                }
            }
        }
    }
}

/// The SplitMix64 generator.
struct Random(u64);

impl Random {
    fn next(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ (self.0 >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        mixed ^ (mixed >> 31)
    }

    fn below(&mut self, bound: usize) -> usize {
        (self.next() % bound as u64) as usize
    }

    fn chance(&mut self, percent: usize) -> bool {
        self.below(100) < percent
    }
}
