//! The store, the client and the configuration.

use pbft::*;

use crate::fixtures::*;

#[test]
fn the_store_gets_puts_deletes_and_adds() {
    let value = |text: &str| Outcome::Value(text.into());
    let mut store = Store::default();
    for (command, outcome) in [
        ("get a", Outcome::Absent),
        ("put a x", Outcome::Absent),
        ("put a y", value("x")),
        ("add a 1", Outcome::Refused),
        ("get a", value("y")),
        ("delete a", value("y")),
        ("delete a", Outcome::Absent),
        ("add a 2", value("2")),
        ("add a 40", value("42")),
        ("add a 18446744073709551574", Outcome::Refused),
        ("add a 18446744073709551573", value("18446744073709551615")),
        ("put b +007", Outcome::Absent),
        ("add b 0", value("7")),
        ("get b", value("7")),
    ] {
        assert_eq!(store.apply(&parse(command).unwrap()), outcome, "{command}");
    }
}

#[test]
fn other_commands_do_not_parse() {
    for command in ["", "get", "get a b", "GET a", "put a", "add a -1", "pop a"] {
        assert_eq!(parse(command), Err(Error::Malformed), "{command}");
    }
}

#[test]
fn a_gap_or_an_old_request_uses_up_a_sequence_number_and_nothing_else() {
    let (_, mut state) = snapshot(2);
    let mut expected = state.clone();
    expected.executed = 5;
    assert_eq!(state.execute(None), None);
    assert_eq!(state.execute(Some(&request(CLIENT, 1))), None);
    assert_eq!(state.execute(Some(&request(CLIENT, 2))), None);
    assert_eq!(state, expected);
}

#[test]
fn a_client_believes_two_replicas_that_agree() {
    let mut client = Client::new(config(), identity(CLIENT), 6);
    let request = client.request(Operation::Get("n".into()));
    let agreed = Ok(Some(Outcome::Value("true".into())));
    for (message, result) in [
        (request, Err(Error::Malformed)),
        (reply(5, CLIENT, 7, "lie"), Err(Error::WrongSigner)),
        (reply(0, CLIENT, 6, "lie"), Err(Error::Stale)),
        (reply(0, 5, 7, "lie"), Err(Error::Stale)),
        (reply(3, CLIENT, 7, "lie"), Ok(None)),
        (reply(3, CLIENT, 7, "lie"), Ok(None)),
        (reply(0, CLIENT, 7, "true"), Ok(None)),
        (reply(3, CLIENT, 7, "true"), Err(Error::Equivocation)),
        (reply(1, CLIENT, 7, "true"), agreed),
    ] {
        assert_eq!(client.receive(&message), result, "{message:?}");
    }
    client.request(Operation::Get("n".into()));
    assert_eq!(client.receive(&reply(2, CLIENT, 8, "true")), Ok(None));
}

#[test]
fn any_two_quorums_share_a_correct_replica() {
    for (replicas, faults, quorum) in [(4, 1, 3), (5, 1, 4), (6, 1, 4), (7, 2, 5)] {
        let config = Config::new(keys(), replicas, 1024).unwrap();
        assert_eq!((config.faults(), config.quorum()), (faults, quorum));
        assert_eq!(config.primary(replicas + 2), 2);
    }
}

#[test]
fn unusable_configurations_and_keys_are_refused() {
    for (replicas, interval) in [(3, 1), (8, 1), (4, 0), (4, 1025)] {
        let config = Config::new(keys(), replicas, interval);
        assert_eq!(config, Err(Error::Malformed));
    }
    let mut shared = keys();
    shared[6] = shared[1];
    assert_eq!(Config::new(shared, 4, 1), Err(Error::Malformed));
    assert_eq!(Identity::new(0, [0; 32]), Err(Error::Malformed));
    for impostor in [identity(CLIENT), Identity::new(0, [99; 32]).unwrap()] {
        assert_eq!(Replica::new(config(), impostor), Err(Error::WrongSigner));
    }
}

#[test]
fn an_error_displays_as_its_name() {
    assert_eq!(Error::BadSignature.to_string(), "BadSignature");
}

fn parse(command: &str) -> Result<Operation, Error> {
    Operation::parse(&command.split_whitespace().collect::<Vec<_>>())
}
