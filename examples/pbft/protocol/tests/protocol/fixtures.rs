//! Four replicas, 0 to 3, and three clients, 4 to 6. The tests hold every key, so they can play
//! any node and say anything.

use std::sync::LazyLock;

use pbft::*;

pub const CLIENT: NodeId = 4;
/// Small, so that a few requests cross the watermarks.
pub const INTERVAL: u64 = 2;
pub const TIMEOUT: usize = 8;

static IDENTITIES: LazyLock<Vec<Identity>> = LazyLock::new(|| {
    let identity = |id| Identity::new(id, [id as u8 + 1; 32]).unwrap();
    (0..7).map(identity).collect()
});

pub fn identity(id: NodeId) -> Identity {
    IDENTITIES[id as usize].clone()
}

pub fn keys() -> Vec<PublicKey> {
    IDENTITIES.iter().map(Identity::public_key).collect()
}

pub fn config() -> Config {
    Config::new(keys(), 4, INTERVAL).unwrap()
}

pub fn replica(id: NodeId) -> Replica {
    Replica::new(config(), identity(id)).unwrap()
}

pub fn sign<T: Record>(signer: NodeId, body: T) -> Signed<T> {
    identity(signer).sign(body)
}

pub fn quorum<T: Record + Clone>(signers: &[NodeId], body: T) -> Quorum<T> {
    let signature = |&id| (id, sign(id, body.clone()).signature);
    let signatures = signers.iter().map(signature).collect();
    Quorum { body, signatures }
}

/// A request that adds 1 to the key `n`, so that running it twice shows.
pub fn request(client: NodeId, timestamp: u64) -> Signed<Request> {
    let operation = Operation::Add("n".into(), 1);
    let request = Request {
        timestamp,
        operation,
    };
    sign(client, request)
}

pub fn reply(signer: NodeId, client: NodeId, timestamp: u64, value: &str) -> Message {
    let outcome = Outcome::Value(value.into());
    let reply = Reply {
        client,
        timestamp,
        outcome,
    };
    Message::Reply(sign(signer, reply))
}

/// A proposal of the request that `CLIENT` made at `timestamp`.
pub fn proposal(view: View, sequence: Sequence, timestamp: u64) -> Proposal {
    let request = Some(request(CLIENT, timestamp));
    Proposal {
        view,
        sequence,
        request,
    }
}

pub fn pre_prepare(proposal: &Proposal) -> Message {
    Message::PrePrepare(sign(proposal.view % 4, proposal.clone()))
}

pub fn vote(signer: NodeId, phase: Phase, proposal: &Proposal) -> Message {
    Message::Vote(sign(signer, proposal.vote(phase)))
}

pub fn certificate(phase: Phase, proposal: &Proposal) -> Certificate {
    Certificate {
        votes: quorum(&[0, 1, 2], proposal.vote(phase)),
        request: proposal.request.clone(),
    }
}

/// The state after the first `count` requests of `CLIENT`, and its stable checkpoint.
pub fn snapshot(count: u64) -> (Quorum<Checkpoint>, State) {
    let mut state = State::default();
    for timestamp in 1..=count {
        state.execute(Some(&request(CLIENT, timestamp)));
    }
    let (sequence, digest) = (count, digest(&state));
    (quorum(&[0, 1, 2], Checkpoint { sequence, digest }), state)
}

pub fn view_change(
    signer: NodeId,
    view: View,
    stable: Sequence,
    prepared: &[Proposal],
) -> Signed<ViewChange> {
    let certify = |proposal| certificate(Phase::Prepare, proposal);
    let change = ViewChange {
        view,
        stable: match stable {
            0 => Quorum::default(),
            _ => snapshot(stable).0,
        },
        prepared: prepared.iter().map(certify).collect(),
    };
    sign(signer, change)
}

pub fn new_view(view: View, view_changes: &[Signed<ViewChange>]) -> Message {
    let view_changes = view_changes.to_vec();
    Message::NewView(sign(view % 4, NewView { view, view_changes }))
}

pub fn status(signer: NodeId, next_view: View, stable: Sequence, executed: Sequence) -> Message {
    let status = Status {
        next_view,
        stable,
        executed,
    };
    Message::Status(sign(signer, status))
}

/// Empties the replica's outbox, and returns what was in it for `recipient`.
pub fn sent_to(replica: &mut Replica, recipient: NodeId) -> Vec<Message> {
    let messages = replica.take_messages().into_iter();
    let wanted = messages.filter(|(to, _)| *to == recipient);
    wanted.map(|(_, message)| message).collect()
}

/// Delivers a message that must be accepted, and returns what it made the replica send to `peer`.
#[track_caller]
pub fn answers(replica: &mut Replica, message: Message, peer: NodeId) -> Vec<Message> {
    replica.take_messages();
    assert_eq!(replica.receive(message), Ok(()));
    sent_to(replica, peer)
}

#[track_caller]
pub fn assert_refused(replica: &mut Replica, message: Message, error: Error) {
    let before = replica.clone();
    assert_eq!(replica.receive(message), Err(error));
    assert_eq!(*replica, before, "a refused message changed the replica");
}
