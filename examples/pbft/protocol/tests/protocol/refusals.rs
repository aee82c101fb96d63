//! One replica within one view, fed authentic messages, among them late and lying ones.

use pbft::Phase::{Commit, Prepare};
use pbft::*;

use crate::fixtures::*;

#[test]
fn each_phase_waits_for_a_quorum_of_matching_votes() {
    let (node, good, other) = (&mut replica(1), proposal(0, 1, 1), proposal(0, 1, 2));
    let own = |phase| [vote(1, phase, &good)];
    assert_eq!(answers(node, pre_prepare(&good), 0), own(Prepare));
    assert_eq!(answers(node, vote(3, Prepare, &other), 0), []);
    assert_eq!(answers(node, vote(0, Prepare, &good), 0), []);
    assert_eq!(answers(node, vote(2, Prepare, &good), 0), own(Commit));
    assert_eq!(answers(node, vote(3, Commit, &other), CLIENT), []);
    assert_eq!(answers(node, vote(0, Commit, &good), CLIENT), []);
    let replies = answers(node, vote(2, Commit, &good), CLIENT);
    assert_eq!(replies, [reply(1, CLIENT, 1, "1")]);
}

#[test]
fn only_the_first_proposal_in_the_view_and_window_is_accepted() {
    let node = &mut replica(1);
    node.receive(pre_prepare(&proposal(0, 4, 1))).unwrap();
    for (view, sequence, timestamp, error) in [
        (0, 4, 1, Error::Stale),
        (0, 4, 2, Error::Equivocation),
        (2, 9, 1, Error::WrongView),
        (0, 0, 1, Error::OutsideWindow),
        (0, 5, 1, Error::OutsideWindow),
        (0, u64::MAX, 1, Error::OutsideWindow),
    ] {
        let message = pre_prepare(&proposal(view, sequence, timestamp));
        assert_refused(node, message, error);
    }
}

#[test]
fn a_replica_has_one_vote_per_view_and_phase() {
    let node = &mut replica(1);
    node.receive(vote(2, Prepare, &proposal(0, 1, 1))).unwrap();
    node.receive(vote(2, Prepare, &proposal(1, 1, 2))).unwrap();
    for (view, sequence, timestamp, error) in [
        (1, 1, 2, Error::Stale),
        (0, 1, 1, Error::Stale),
        (1, 1, 1, Error::Equivocation),
        (0, 5, 1, Error::OutsideWindow),
    ] {
        let message = vote(2, Prepare, &proposal(view, sequence, timestamp));
        assert_refused(node, message, error);
    }
}

#[test]
fn a_replica_does_not_contradict_a_vote_of_its_own_that_was_replayed_to_it() {
    let node = &mut replica(1);
    node.receive(vote(1, Prepare, &proposal(0, 1, 1))).unwrap();
    assert_eq!(answers(node, pre_prepare(&proposal(0, 1, 2)), 0), []);
}

#[test]
fn execution_is_in_order_and_runs_a_request_once() {
    let node = &mut replica(1);
    assert_eq!(answers(node, committed(3, 6), CLIENT), []);
    assert_eq!(answers(node, committed(2, 5), CLIENT), []);
    let replies = [reply(1, CLIENT, 5, "1"), reply(1, CLIENT, 6, "2")];
    assert_eq!(answers(node, committed(1, 5), CLIENT), replies);
    assert_refused(node, committed(1, 5), Error::Stale);
    assert_refused(node, committed(5, 7), Error::OutsideWindow);
}

#[test]
fn only_the_latest_request_of_a_client_is_kept_or_answered_again() {
    let node = &mut replica(1);
    let asks = |timestamp| Message::Request(request(CLIENT, timestamp));
    node.receive(committed(1, 5)).unwrap();
    assert_eq!(answers(node, asks(5), CLIENT), [reply(1, CLIENT, 5, "1")]);
    assert_refused(node, asks(4), Error::Stale);
    assert_eq!(answers(node, asks(6), 0), []);
    assert_eq!(answers(node, asks(8), 0), []);
    assert_refused(node, asks(8), Error::Stale);
    assert_refused(node, asks(7), Error::Stale);
    assert_refused(node, reply(2, CLIENT, 5, "1"), Error::Malformed);
    node.tick();
    assert_eq!(sent_to(node, 0), [status(1, 1, 0, 1), asks(8)]);
}

#[test]
fn a_checkpoint_is_stable_once_a_quorum_shares_the_replicas_own() {
    let node = &mut replica(1);
    let good = snapshot(2).0.body;
    let says =
        |id, sequence, digest| Message::Checkpoint(sign(id, Checkpoint { sequence, digest }));
    node.receive(says(0, 2, good.digest)).unwrap();
    node.receive(says(3, 2, [9; 32])).unwrap();
    assert_refused(node, says(0, 2, good.digest), Error::Stale);
    assert_refused(node, says(3, 2, good.digest), Error::Equivocation);
    assert_refused(node, says(2, 3, good.digest), Error::Malformed);
    assert_refused(node, says(2, 5, good.digest), Error::OutsideWindow);

    node.receive(committed(1, 1)).unwrap();
    let own = || [says(1, 2, good.digest)];
    assert_eq!(answers(node, committed(2, 2), 0), own());
    assert_eq!(answers(node, status(0, 1, 0, 2), 0), own());
    assert_eq!(answers(node, status(0, 1, 2, 2), 0), []);
    assert_eq!(node.status().stable, 0);
    node.receive(says(2, 2, good.digest)).unwrap();
    assert_eq!(node.status().stable, 2);
    assert_refused(node, committed(2, 2), Error::OutsideWindow);
}

#[test]
fn a_snapshot_never_moves_a_replica_back() {
    let node = &mut replica(1);
    for sequence in 1..=3 {
        node.receive(committed(sequence, sequence)).unwrap();
    }
    node.receive(transfer(2)).unwrap();
    assert_eq!((node.status().stable, node.status().executed), (2, 3));
    node.receive(transfer(8)).unwrap();
    assert_eq!(*node.state(), snapshot(8).1);
    assert_refused(node, transfer(8), Error::Stale);
    assert_refused(node, transfer(6), Error::Stale);
}

#[test]
fn a_status_is_answered_with_just_what_its_sender_lacks() {
    let (node, open) = (&mut replica(0), proposal(0, 4, 4));
    node.receive(transfer(2)).unwrap();
    for timestamp in [3, 4] {
        let message = Message::Request(request(CLIENT, timestamp));
        node.receive(message).unwrap();
    }
    node.receive(committed(3, 3)).unwrap();
    node.receive(vote(1, Prepare, &open)).unwrap();
    node.receive(vote(2, Prepare, &open)).unwrap();
    node.receive(vote(2, Prepare, &proposal(0, 5, 5))).unwrap();
    let all = [
        transfer(2),
        committed(3, 3),
        pre_prepare(&open),
        vote(0, Prepare, &open),
        vote(0, Commit, &open),
    ];
    assert_eq!(answers(node, status(3, 1, 0, 2), 3), all);
    assert_eq!(answers(node, status(3, 1, 2, 1), 3), all);
    assert_eq!(answers(node, status(3, 1, 2, 2), 3), all[1..]);
    assert_eq!(answers(node, status(3, 1, 2, 3), 3), all[2..]);
    assert_eq!(answers(node, status(3, 1, u64::MAX, u64::MAX), 3), []);
    assert_eq!(answers(node, status(0, 1, 0, 0), 0), []);
}

fn committed(sequence: Sequence, timestamp: u64) -> Message {
    Message::Committed(certificate(Commit, &proposal(0, sequence, timestamp)))
}

fn transfer(sequence: Sequence) -> Message {
    let (stable, state) = snapshot(sequence);
    Message::Snapshot(stable, state)
}
