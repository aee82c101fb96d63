//! One replica leaving a view and entering another.

use pbft::Phase::Prepare;
use pbft::*;

use crate::fixtures::*;

#[test]
fn a_replica_that_times_out_reports_what_it_prepared_and_stops_voting() {
    let (node, prepared, open) = (&mut replica(2), proposal(0, 1, 1), proposal(0, 2, 2));
    node.receive(Message::Request(request(CLIENT, 1))).unwrap();
    for proposal in [&prepared, &open] {
        node.receive(pre_prepare(proposal)).unwrap();
        node.receive(vote(0, Prepare, proposal)).unwrap();
    }
    node.receive(vote(1, Prepare, &prepared)).unwrap();
    assert_eq!(ticks_until_next_view(node), Some(TIMEOUT));

    let own = Message::ViewChange(view_change(2, 1, 0, &[prepared]));
    assert_eq!(sent_to(node, 0).last(), Some(&own));
    assert_eq!(answers(node, status(0, 1, 0, 0), 0), [own]);
    assert_eq!(answers(node, status(0, 2, 0, 0), 0), []);
    assert_refused(node, vote(1, Prepare, &open), Error::WrongView);
    assert_refused(node, pre_prepare(&proposal(1, 3, 3)), Error::WrongView);
    assert_eq!(ticks_until_next_view(node), None, "it is alone");
}

#[test]
fn the_timeout_doubles_until_a_request_is_answered() {
    let node = &mut replica(3);
    node.receive(asks(0, 1)).unwrap();
    node.receive(asks(2, 1)).unwrap();
    assert_eq!(ticks_until_next_view(node), Some(2 * TIMEOUT));

    node.receive(Message::Request(request(5, 1))).unwrap();
    node.receive(opens(2)).unwrap();
    let certificate = certificate(Phase::Commit, &proposal(2, 1, 1));
    node.receive(Message::Committed(certificate)).unwrap();
    assert_eq!(ticks_until_next_view(node), Some(TIMEOUT));

    node.receive(opens(4)).unwrap();
    assert_eq!(ticks_until_next_view(node), Some(2 * TIMEOUT));
}

#[test]
fn one_replica_cannot_force_a_view_change_but_two_can() {
    let node = &mut replica(3);
    assert_refused(node, asks(0, 0), Error::WrongView);
    assert_eq!(answers(node, asks(0, 1), 0), []);
    assert_eq!(answers(node, asks(0, u64::MAX), 0), []);
    assert_refused(node, asks(0, u64::MAX), Error::Stale);
    assert_refused(node, asks(0, 2), Error::Stale);
    assert_eq!(answers(node, asks(1, 2), 0), [asks(3, 2)]);
}

#[test]
fn the_primary_opens_its_view_with_a_quorum_for_exactly_that_view() {
    let node = &mut replica(1);
    node.receive(asks(3, 2)).unwrap();
    assert_eq!(answers(node, asks(0, 1), 0), [asks(1, 1)]);
    assert_eq!(answers(node, Message::Request(request(CLIENT, 1)), 0), []);
    let first = proposal(1, 1, 1);
    let expected = [opens(1), pre_prepare(&first), vote(1, Prepare, &first)];
    assert_eq!(answers(node, asks(2, 1), 0), expected);
    assert_eq!(answers(node, status(3, 1, 0, 0), 3), expected);
    assert_refused(node, opens(1), Error::WrongView);
    assert_eq!(answers(node, asks(3, 3), 0), []);
}

#[test]
fn a_new_view_keeps_the_latest_prepared_requests_and_fills_the_gaps() {
    let changes = [
        view_change(0, 2, 0, &[proposal(0, 1, 1), proposal(0, 3, 30)]),
        view_change(1, 2, 2, &[proposal(1, 3, 31), proposal(0, 5, 5)]),
        view_change(2, 2, 0, &[proposal(0, 3, 30)]),
    ];
    let mut gap = proposal(2, 4, 0);
    gap.request = None;
    let votes = [proposal(2, 3, 31), gap, proposal(2, 5, 5)].map(|it| vote(3, Prepare, &it));

    let node = &mut replica(3);
    node.receive(pre_prepare(&proposal(0, 4, 4))).unwrap();
    assert_eq!(answers(node, new_view(2, &changes), 0), votes);
    assert_eq!((node.status().stable, node.status().executed), (2, 0));
    assert_eq!(answers(node, status(0, 3, 0, 0), 0), votes);
    assert_refused(node, pre_prepare(&proposal(2, 3, 30)), Error::Equivocation);
    assert_refused(node, pre_prepare(&proposal(2, 1, 9)), Error::OutsideWindow);
    let (stable, state) = snapshot(2);
    node.receive(Message::Snapshot(stable, state)).unwrap();
    assert_eq!(node.status().executed, 2);

    let ahead = &mut replica(3);
    let (stable, state) = snapshot(4);
    ahead.receive(Message::Snapshot(stable, state)).unwrap();
    assert_eq!(answers(ahead, new_view(2, &changes), 0), votes[2..]);
    assert_eq!(ahead.status().stable, 4);
}

#[test]
fn a_new_view_forgets_old_proposals_and_counts_votes_that_came_early() {
    let (node, next) = (&mut replica(3), proposal(1, 1, 2));
    node.receive(pre_prepare(&proposal(0, 1, 1))).unwrap();
    node.receive(vote(1, Prepare, &next)).unwrap();
    node.receive(vote(2, Prepare, &next)).unwrap();
    node.receive(opens(1)).unwrap();
    let votes = [Prepare, Phase::Commit].map(|phase| vote(3, phase, &next));
    assert_eq!(answers(node, pre_prepare(&next), 0), votes);
}

fn asks(signer: NodeId, view: View) -> Message {
    Message::ViewChange(view_change(signer, view, 0, &[]))
}

fn opens(view: View) -> Message {
    new_view(view, &[0, 1, 2].map(|id| view_change(id, view, 0, &[])))
}

fn ticks_until_next_view(node: &mut Replica) -> Option<usize> {
    let view = node.view();
    (1..=3 * TIMEOUT).find(|_| {
        node.tick();
        node.view() == view + 1
    })
}
