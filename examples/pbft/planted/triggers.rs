//! One test for each planted bug, named by its id. Each fails only when its own bug is planted.

use std::collections::BTreeMap;

use pbft::Phase::{Commit, Prepare};
use pbft::*;

use crate::fixtures::*;

#[test]
fn clients_share_a_key() {
    let mut shared = keys();
    shared[6] = shared[5];
    assert_eq!(Config::new(shared, 4, INTERVAL), Err(Error::Malformed));
}

#[test]
fn null_proposal_unsigned() {
    let mut forged = sign(2, gap(0, 1));
    forged.signer = 0;
    let message = Message::PrePrepare(forged);
    assert_refused(&mut replica(1), message, Error::BadSignature);
}

#[test]
fn certificate_from_a_future_view() {
    let message = Message::ViewChange(view_change(0, 1, 0, &[proposal(2, 1, 1)]));
    assert_refused(&mut replica(1), message, Error::BadProof);
}

#[test]
fn new_view_trusts_nested_evidence() {
    let mut changes = [0, 1, 2].map(|id| view_change(id, 1, 0, &[]));
    let mut unproven = changes[1].body.clone();
    unproven.stable.body.sequence = 2;
    changes[1] = sign(1, unproven);
    assert_refused(&mut replica(3), new_view(1, &changes), Error::BadProof);
}

#[test]
fn deposed_primary_still_proposes() {
    let node = &mut replica(3);
    node.receive(opens(1)).unwrap();
    assert_refused(node, pre_prepare(&proposal(0, 1, 1)), Error::WrongView);
}

#[test]
fn votes_for_executed_slots_refused() {
    let (node, again) = (&mut replica(3), proposal(1, 1, 1));
    node.receive(committed(1, 1)).unwrap();
    let changes = [0, 1, 2].map(|id| view_change(id, 1, 0, &[proposal(0, 1, 1)]));
    node.receive(new_view(1, &changes)).unwrap();
    node.receive(vote(1, Prepare, &again)).unwrap();
    let sent = answers(node, vote(2, Prepare, &again), 1);
    assert_eq!(sent, [vote(3, Commit, &again)]);
}

#[test]
fn late_vote_erases_commit_certificate() {
    let node = &mut replica(1);
    node.receive(committed(2, 2)).unwrap();
    node.receive(vote(0, Commit, &proposal(0, 2, 2))).unwrap();
    node.receive(committed(1, 1)).unwrap();
    assert_eq!(node.state().executed, 2);
}

#[test]
fn first_prepare_certificate_kept() {
    let node = &mut replica(2);
    prepare(node, &proposal(0, 1, 1));
    let changes = [0, 1, 3].map(|id| view_change(id, 1, 0, &[]));
    node.receive(new_view(1, &changes)).unwrap();
    prepare(node, &proposal(1, 1, 2));
    let own = view_change(2, 3, 0, &[proposal(1, 1, 2)]);
    assert_eq!(join(node, 3), [Message::ViewChange(own)]);
}

#[test]
fn only_last_client_times_out() {
    let node = &mut replica(2);
    node.receive(Message::Request(request(4, 1))).unwrap();
    (1..TIMEOUT).for_each(|_| node.tick());
    node.receive(Message::Request(request(5, 1))).unwrap();
    node.tick();
    assert_eq!(node.view(), 1);
}

#[test]
fn no_checkpoint_after_a_no_op() {
    let node = &mut replica(1);
    node.receive(committed(1, 1)).unwrap();
    let sent = answers(node, committed(2, 1), 0);
    let (sequence, digest) = (2, digest(node.state()));
    let own = sign(1, Checkpoint { sequence, digest });
    assert_eq!(sent, [Message::Checkpoint(own)]);
}

#[test]
fn lagging_primary_numbers_from_executed() {
    let node = &mut replica(1);
    for id in [0, 2] {
        let change = view_change(id, 1, 2, &[]);
        node.receive(Message::ViewChange(change)).unwrap();
    }
    let sent = answers(node, Message::Request(request(CLIENT, 3)), 0);
    assert_eq!(sent.first(), Some(&pre_prepare(&proposal(1, 3, 3))));
}

#[test]
fn client_counts_later_replies() {
    let mut client = Client::new(config(), identity(CLIENT), 0);
    client.request(Operation::Get("n".into()));
    assert_eq!(client.receive(&reply(0, CLIENT, 2, "1")), Err(Error::Stale));
}

#[test]
fn later_snapshots_collected() {
    let node = &mut replica(1);
    for sequence in 1..=4 {
        node.receive(committed(sequence, sequence)).unwrap();
    }
    for (id, sequence) in [(0, 2), (2, 2), (0, 4), (2, 4)] {
        let checkpoint = sign(id, snapshot(sequence).0.body);
        node.receive(Message::Checkpoint(checkpoint)).unwrap();
    }
    let (stable, state) = snapshot(4);
    let sent = answers(node, status(3, 1, 0, 0), 3);
    assert_eq!(sent, [Message::Snapshot(stable, state)]);
}

#[test]
fn view_opened_with_two_f_plus_one() {
    let five = Config::new(keys(), 5, INTERVAL).unwrap();
    let node = &mut Replica::new(five, identity(1)).unwrap();
    node.receive(asks(0, 1)).unwrap();
    assert_eq!(answers(node, asks(2, 1), 0), [asks(1, 1)]);
}

#[test]
fn later_view_changes_forgotten() {
    let node = &mut replica(3);
    node.receive(asks(0, 2)).unwrap();
    node.receive(opens(1)).unwrap();
    node.receive(asks(1, 2)).unwrap();
    assert_eq!(node.view(), 2);
}

#[test]
fn older_request_beats_later_gap() {
    let changes = [
        view_change(0, 2, 0, &[proposal(0, 1, 1)]),
        view_change(1, 2, 0, &[gap(1, 1)]),
        view_change(2, 2, 0, &[]),
    ];
    let sent = answers(&mut replica(3), new_view(2, &changes), 0);
    assert_eq!(sent, [vote(3, Prepare, &gap(2, 1))]);
}

#[test]
fn second_view_change_loses_certificates() {
    let node = &mut replica(2);
    prepare(node, &proposal(0, 1, 1));
    join(node, 1);
    let own = view_change(2, 3, 0, &[proposal(0, 1, 1)]);
    assert_eq!(join(node, 3), [Message::ViewChange(own)]);
}

#[test]
fn timer_stops_when_a_peer_moves_on() {
    let node = &mut replica(3);
    join(node, 1);
    node.receive(asks(0, 2)).unwrap();
    (0..2 * TIMEOUT).for_each(|_| node.tick());
    assert_eq!(node.view(), 2);
}

#[test]
fn map_order_checked_against_first_key() {
    let repeated = from_bytes::<BTreeMap<u64, u64>>(&[3, 1, 0, 2, 0, 2, 0]);
    assert_eq!(repeated, Err(Error::Malformed));
}

#[test]
fn refusal_not_cached() {
    let (mut state, add) = (State::default(), request(CLIENT, 1));
    state.store.apply(&Operation::Put("n".into(), "x".into()));
    assert_eq!(state.execute(Some(&add)).unwrap().outcome, Outcome::Refused);
    state.store.apply(&Operation::Delete("n".into()));
    assert_eq!(state.execute(Some(&add)), None);
}

fn gap(view: View, sequence: Sequence) -> Proposal {
    Proposal {
        view,
        sequence,
        request: None,
    }
}

fn committed(sequence: Sequence, timestamp: u64) -> Message {
    Message::Committed(certificate(Commit, &proposal(0, sequence, timestamp)))
}

fn asks(signer: NodeId, view: View) -> Message {
    Message::ViewChange(view_change(signer, view, 0, &[]))
}

fn opens(view: View) -> Message {
    new_view(view, &[0, 1, 2].map(|id| view_change(id, view, 0, &[])))
}

/// Delivers `proposal` and the prepare votes of replicas 0 and 1.
fn prepare(node: &mut Replica, proposal: &Proposal) {
    node.receive(pre_prepare(proposal)).unwrap();
    node.receive(vote(0, Prepare, proposal)).unwrap();
    node.receive(vote(1, Prepare, proposal)).unwrap();
}

/// Has replicas 0 and 1 ask for `view`, and returns what that made the replica send to 0.
fn join(node: &mut Replica, view: View) -> Vec<Message> {
    node.receive(asks(0, view)).unwrap();
    answers(node, asks(1, view), 0)
}
