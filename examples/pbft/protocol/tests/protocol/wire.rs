//! The wire format. Its bytes are pinned, as differently built replicas must understand each other.

use std::collections::BTreeMap;
use std::fmt::Debug;

use pbft::*;

use crate::fixtures::*;

#[test]
fn values_have_these_encodings() {
    check(0_u64, &[0]);
    check(127_u64, &[0x7f]);
    check(128_u64, &[0x80, 1]);
    check(300_u64, &[0xac, 2]);
    check(u64::MAX, &[255, 255, 255, 255, 255, 255, 255, 255, 255, 1]);
    check([7_u8, 8], &[7, 8]);
    check(String::from("é"), &[2, 0xc3, 0xa9]);
    check(None::<u64>, &[0]);
    check(Some(5_u64), &[1, 5]);
    check(vec![9_u64, 4], &[2, 9, 4]);
    check(BTreeMap::from([(2_u64, 6_u64), (1, 7)]), &[2, 1, 7, 2, 6]);
    check(Phase::Prepare, &[0]);
    check(Phase::Commit, &[1]);
    check(Operation::Get("k".into()), b"\x00\x01k");
    check(Operation::Put("k".into(), "v".into()), b"\x01\x01k\x01v");
    check(Operation::Delete("k".into()), b"\x02\x01k");
    check(Operation::Add("k".into(), 9), b"\x03\x01k\x09");
    check(Outcome::Absent, &[0]);
    check(Outcome::Value("v".into()), b"\x01\x01v");
    check(Outcome::Refused, &[2]);
}

#[test]
fn no_value_has_a_second_encoding_and_unknown_tags_are_refused() {
    malformed::<u64>(&[0x80, 0]);
    malformed::<u64>(&[255, 255, 255, 255, 255, 255, 255, 255, 255, 2]);
    malformed::<u64>(&[0x80; 11]);
    malformed::<String>(&[1, 0xff]);
    malformed::<Option<u64>>(&[2]);
    malformed::<BTreeMap<u64, u64>>(&[2, 1, 0, 1, 0]);
    malformed::<BTreeMap<u64, u64>>(&[2, 2, 0, 1, 0]);
    malformed::<Phase>(&[2]);
    malformed::<Operation>(&[4]);
    malformed::<Outcome>(&[3]);
    malformed::<Message>(&[10]);
}

#[test]
fn a_huge_length_is_not_trusted() {
    let huge = encoded(&u64::MAX);
    assert_eq!(from_bytes::<String>(&huge), Err(Error::Truncated));
    assert_eq!(from_bytes::<Vec<u64>>(&huge), Err(Error::Truncated));
    let map = from_bytes::<BTreeMap<u64, u64>>(&huge);
    assert_eq!(map, Err(Error::Truncated));
}

#[test]
fn every_kind_of_message_survives_the_wire_and_damage_causes_no_panic() {
    for (tag, message) in one_of_each_kind().into_iter().enumerate() {
        let bytes = encoded(&message);
        assert_eq!(usize::from(bytes[0]), tag);
        for at in (0..bytes.len()).step_by(13) {
            assert_eq!(from_bytes::<Message>(&bytes[..at]), Err(Error::Truncated));
            let mut damaged = bytes.clone();
            damaged[at] ^= 0x81;
            if let Ok(other) = from_bytes::<Message>(&damaged) {
                assert_eq!(encoded(&other), damaged);
            }
        }
        assert_eq!(from_bytes(&bytes), Ok(message));
    }
}

#[test]
fn digests_and_signatures_do_not_change() {
    assert_eq!(digest(b"abc")[..4], [0xba, 0x78, 0x16, 0xbf]);
    assert_eq!(digest(&one_of_each_kind())[..4], [0x3b, 0x73, 0xfb, 0xa8]);
}

fn one_of_each_kind() -> Vec<Message> {
    let (proposal, (stable, state)) = (proposal(0, 3, 3), snapshot(2));
    let change = view_change(0, 1, 2, std::slice::from_ref(&proposal));
    vec![
        Message::Request(request(CLIENT, 1)),
        reply(0, CLIENT, 1, "1"),
        pre_prepare(&proposal),
        vote(0, Phase::Prepare, &proposal),
        Message::Checkpoint(sign(0, stable.body)),
        Message::ViewChange(change.clone()),
        new_view(1, &[change]),
        status(0, 1, 2, 3),
        Message::Committed(certificate(Phase::Commit, &proposal)),
        Message::Snapshot(stable, state),
    ]
}

fn encoded(value: &impl Wire) -> Vec<u8> {
    let mut bytes = Vec::new();
    value.encode(&mut bytes);
    bytes
}

/// Checks both directions, and that fewer or more bytes are refused.
#[track_caller]
fn check<T: Wire + Debug + PartialEq>(value: T, bytes: &[u8]) {
    assert_eq!(encoded(&value), bytes);
    assert_eq!(from_bytes(bytes), Ok(value));
    for end in 0..bytes.len() {
        assert_eq!(from_bytes::<T>(&bytes[..end]), Err(Error::Truncated));
    }
    malformed::<T>(&[bytes, &[0]].concat());
}

#[track_caller]
fn malformed<T: Wire + Debug + PartialEq>(bytes: &[u8]) {
    assert_eq!(from_bytes::<T>(bytes), Err(Error::Malformed));
}
