//! Four replicas on a simulated network.

use std::collections::{BTreeMap, VecDeque};

use pbft::*;

use crate::fixtures::*;

/// Decides from its sender, recipient and content whether a message is lost.
type Loss = Box<dyn FnMut(NodeId, NodeId, &Message) -> bool>;

pub struct Cluster {
    pub replicas: Vec<Replica>,
    pub loses: Loss,
    /// With a generator, messages arrive in random order.
    pub shuffle: Option<Random>,
    in_flight: VecDeque<(NodeId, NodeId, Message)>,
    replies: Vec<Message>,
    /// The first state that any replica had at each sequence number.
    history: BTreeMap<Sequence, State>,
}

impl Cluster {
    pub fn new() -> Self {
        Self {
            replicas: (0..4).map(replica).collect(),
            loses: Box::new(|_, _, _| false),
            shuffle: None,
            in_flight: VecDeque::new(),
            replies: Vec::new(),
            history: BTreeMap::new(),
        }
    }

    pub fn isolate(&mut self, id: NodeId) {
        self.loses = Box::new(move |from, to, _| from == id || to == id);
    }

    pub fn heal(&mut self) {
        self.loses = Box::new(|_, _, _| false);
    }

    /// Adds 1 to the key `n` as a client would, and checks that this gives `count`.
    pub fn count_to(&mut self, count: u64) {
        let mut client = Client::new(config(), identity(CLIENT), count - 1);
        let request = client.request(Operation::Add("n".into(), 1));
        for _ in 0..20 * TIMEOUT {
            self.send(CLIENT, &[0, 1, 2, 3], &request);
            for reply in std::mem::take(&mut self.replies) {
                if let Ok(Some(outcome)) = client.receive(&reply) {
                    return assert_eq!(outcome, Outcome::Value(count.to_string()));
                }
            }
            self.tick();
        }
        panic!("request {count} was never answered");
    }

    /// Sends `message`, and runs until the network is quiet.
    pub fn send(&mut self, from: NodeId, recipients: &[NodeId], message: &Message) {
        for &to in recipients {
            self.in_flight.push_back((from, to, message.clone()));
        }
        self.settle();
    }

    pub fn tick(&mut self) {
        for id in 0..4 {
            self.replicas[id as usize].tick();
            self.collect(id);
        }
        self.settle();
    }

    pub fn executed(&self) -> Vec<Sequence> {
        self.replicas.iter().map(|it| it.state().executed).collect()
    }

    pub fn views(&self) -> Vec<View> {
        self.replicas.iter().map(Replica::view).collect()
    }

    fn settle(&mut self) {
        while !self.in_flight.is_empty() {
            let waiting = self.in_flight.len();
            let at = self.shuffle.as_mut().map_or(0, |it| it.below(waiting));
            let (from, to, message) = self.in_flight.remove(at).unwrap();
            if (self.loses)(from, to, &message) {
                continue;
            }
            let Some(replica) = self.replicas.get_mut(to as usize) else {
                self.replies.push(message);
                continue;
            };
            match replica.receive(message) {
                Ok(()) | Err(Error::Stale | Error::WrongView | Error::OutsideWindow) => {}
                Err(error) => panic!("replica {to} refused a message from {from}: {error:?}"),
            }
            self.collect(to);
        }
    }

    /// Takes a replica's output, and checks that its state agrees with every other's.
    fn collect(&mut self, id: NodeId) {
        let replica = &mut self.replicas[id as usize];
        for (to, message) in replica.take_messages() {
            assert_ne!(to, id, "a replica wrote to itself");
            self.in_flight.push_back((id, to, message));
        }
        let state = replica.state();
        let first = self.history.entry(state.executed);
        assert_eq!(first.or_insert_with(|| state.clone()), state);
    }
}

/// A linear congruential generator.
pub struct Random(pub u64);

impl Random {
    pub fn below(&mut self, bound: usize) -> usize {
        self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005);
        self.0 = self.0.wrapping_add(1_442_695_040_888_963_407);
        (self.0 >> 33) as usize % bound
    }
}
