//! Forged signatures and evidence that does not hold.

use pbft::Error::{BadProof, BadSignature, Malformed, OutsideWindow, WrongSigner};
use pbft::Phase::{Commit, Prepare};
use pbft::*;

use crate::fixtures::*;

#[test]
fn every_signed_kind_of_message_has_its_signature_checked() {
    let proposal = proposal(0, 1, 1);
    for message in [
        Message::Request(request(CLIENT, 1)),
        reply(0, CLIENT, 1, "1"),
        pre_prepare(&proposal),
        vote(0, Prepare, &proposal),
        Message::Checkpoint(sign(0, Checkpoint::default())),
        Message::ViewChange(view_change(0, 1, 0, &[])),
        new_view(1, &[]),
        status(0, 1, 0, 0),
    ] {
        let mut bytes = Vec::new();
        message.encode(&mut bytes);
        *bytes.last_mut().unwrap() ^= 1;
        check(from_bytes(&bytes).unwrap(), BadSignature);
    }
}

#[test]
fn clients_and_replicas_cannot_speak_for_each_other() {
    check(Message::Request(request(3, 1)), WrongSigner);
    check(vote(CLIENT, Prepare, &proposal(0, 1, 1)), WrongSigner);
    for (signer, error) in [(5, BadSignature), (7, WrongSigner), (u64::MAX, WrongSigner)] {
        let mut forged = request(CLIENT, 1);
        forged.signer = signer;
        check(Message::Request(forged), error);
    }
}

#[test]
fn an_operation_takes_at_most_4096_bytes() {
    let get = |length| {
        let mut body = request(CLIENT, 1).body;
        body.operation = Operation::Get("k".repeat(length));
        Message::Request(sign(CLIENT, body))
    };
    assert_eq!(config().authenticate(&get(4093)), Ok(()));
    check(get(4094), Malformed);
}

#[test]
fn a_proposal_needs_the_primary_and_a_real_request() {
    let mut proposal = proposal(0, 1, 1);
    check(Message::PrePrepare(sign(2, proposal.clone())), WrongSigner);
    proposal.request.as_mut().unwrap().body.timestamp = 2;
    check(pre_prepare(&proposal), BadSignature);
    proposal.request = None;
    assert_eq!(config().authenticate(&pre_prepare(&proposal)), Ok(()));
}

#[test]
fn a_certificate_needs_a_quorum_for_its_phase_and_request() {
    let good = certificate(Commit, &proposal(0, 1, 1));
    let altered = |change: &dyn Fn(&mut Certificate), error| {
        let mut certificate = good.clone();
        change(&mut certificate);
        check(Message::Committed(certificate), error);
    };
    let body = good.votes.body;
    altered(&|it| it.request = None, BadProof);
    altered(&|it| it.votes.body.phase = Prepare, BadProof);
    altered(&|it| it.votes.body.sequence = 2, BadSignature);
    altered(&|it| it.votes = quorum(&[0, 1], body), BadProof);
    altered(&|it| it.votes = quorum(&[0, 1, CLIENT], body), WrongSigner);
    altered(
        &|it| _ = it.votes.signatures.insert(3, [0; 64]),
        BadSignature,
    );
}

#[test]
fn a_snapshot_must_be_the_state_that_a_quorum_signed() {
    let (stable, state) = snapshot(2);
    let mut altered = state.clone();
    altered.replies.clear();
    check(Message::Snapshot(stable.clone(), altered), BadProof);
    let too_few = quorum(&[0, 1], stable.body);
    check(Message::Snapshot(too_few, state.clone()), BadProof);
    let mut misplaced = stable.body;
    misplaced.sequence = 4;
    let misplaced = quorum(&[0, 1, 2], misplaced);
    check(Message::Snapshot(misplaced, state), BadProof);
}

#[test]
fn a_view_change_must_back_every_claim() {
    let claims = |stable, prepared: &[_]| Message::ViewChange(view_change(0, 1, stable, prepared));
    check(claims(0, &[proposal(1, 1, 1)]), BadProof);
    check(claims(0, &[proposal(0, 1, 1), proposal(0, 1, 1)]), BadProof);
    check(claims(2, &[proposal(0, 2, 1)]), BadProof);
    check(claims(2, &[proposal(0, 7, 1)]), OutsideWindow);

    let mut change = view_change(0, 1, 0, &[]).body;
    change.prepared = vec![certificate(Commit, &proposal(0, 1, 1))];
    check(Message::ViewChange(sign(0, change.clone())), BadProof);
    change.prepared.clear();
    change.stable.body.sequence = 2;
    check(Message::ViewChange(sign(0, change)), BadProof);
}

#[test]
fn a_new_view_needs_its_primary_and_a_quorum_of_untouched_view_changes() {
    let from = |signer, view| view_change(signer, view, 0, &[]);
    check(new_view(1, &[from(0, 1), from(2, 1)]), BadProof);
    check(new_view(1, &[from(0, 1), from(2, 1), from(2, 1)]), BadProof);
    check(new_view(1, &[from(2, 1), from(0, 1), from(3, 1)]), BadProof);
    check(new_view(1, &[from(0, 1), from(2, 1), from(3, 2)]), BadProof);

    let mut censored = view_change(3, 1, 0, &[proposal(0, 1, 1)]);
    censored.body.prepared.clear();
    let changes = [from(0, 1), from(2, 1), censored];
    check(new_view(1, &changes), BadSignature);

    let (view, view_changes) = (1, vec![from(0, 1), from(2, 1), from(3, 1)]);
    let usurped = sign(2, NewView { view, view_changes });
    check(Message::NewView(usurped), WrongSigner);
}

#[track_caller]
fn check(message: Message, error: Error) {
    assert_refused(&mut replica(1), message, error);
}
