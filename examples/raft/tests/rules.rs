//! Single rules of the protocol, each on one node whose peers are played by the test.

use raft_example::{
    Body, Conflict, Durable, Entry, Index, Log, Message, Node, NodeId, NotLeader, Position, Term,
};

#[test]
fn a_node_votes_once_per_term_even_across_a_restart() {
    let mut node = follower(&[]);
    assert!(votes_for(&mut node, 2, 1, at(0, 0)));
    let mut node = start(node.durable().clone());
    assert!(!votes_for(&mut node, 3, 1, at(0, 0)));
    assert!(votes_for(&mut node, 2, 1, at(0, 0)));
    assert!(votes_for(&mut node, 3, 2, at(0, 0)));
    assert!(!votes_for(&mut node, 3, 1, at(0, 0)));
}

#[test]
fn a_candidate_whose_log_is_behind_gets_no_vote() {
    let granted = |last| votes_for(&mut follower(&[1, 2]), 2, 4, last);
    assert!(!granted(at(1, 9)));
    assert!(!granted(at(2, 1)));
    assert!(granted(at(2, 2)));
    assert!(granted(at(3, 1)));
}

#[test]
fn strangers_and_messages_for_others_are_ignored() {
    let mut node = follower(&[1]);
    for (from, to) in [(9, 1), (2, 3)] {
        node.receive(Message {
            from: NodeId(from),
            to: NodeId(to),
            term: 5,
            body: Body::RequestVote { last: at(4, 4) },
        });
    }
    assert_eq!(node, follower(&[1]));
}

#[test]
fn a_follower_points_clients_to_its_leader() {
    let mut node = follower(&[]);
    assert_eq!(node.propose(vec![]), Err(NotLeader { leader: None }));
    deliver(&mut node, 2, 1, append(at(0, 0), &[], 0));
    let leader = Some(NodeId(2));
    assert_eq!(node.propose(vec![]), Err(NotLeader { leader }));
}

#[test]
fn only_a_conflict_removes_entries() {
    let mut log = log_of(&[1, 1, 2, 2]);
    assert_eq!(log.merge(1, entries(&[1])), 2);
    assert_eq!(log, log_of(&[1, 1, 2, 2]));
    assert_eq!(log.merge(1, entries(&[1, 3])), 3);
    assert_eq!(log, log_of(&[1, 1, 3]));
}

#[test]
fn back_off_skips_a_whole_term() {
    let leader = log_of(&[1, 1, 4, 4, 4]);
    let resume = |terms| Some(leader.resume_index(log_of(terms).conflict_with(leader.last())?));
    assert_eq!(resume(&[1]), Some(2));
    assert_eq!(resume(&[1, 2, 2, 2, 2]), Some(2));
    assert_eq!(resume(&[1, 1, 1, 1, 1]), Some(3));
    assert_eq!(resume(&[1, 1, 4, 4, 4]), None);
}

#[test]
fn a_rejection_is_answered_at_once_and_only_once() {
    let mut node = leader(&[1, 1, 1]);
    let conflict = Conflict::TooShort { last: 1 };
    let answers = deliver(&mut node, 2, 2, Body::Rejected { conflict });
    assert!(matches!(answers[..], [Body::Append { previous, .. }] if previous == at(1, 1)));
    assert_eq!(deliver(&mut node, 2, 2, Body::Rejected { conflict }), []);
}

#[test]
fn a_follower_commits_only_what_it_knows_to_be_the_leaders() {
    let mut node = follower(&[1, 1, 1]);
    let answers = deliver(&mut node, 2, 2, append(at(1, 1), &[], 3));
    assert_eq!(answers, [Body::Accepted { matched: 1 }]);
    assert_eq!(node.take_committed(), [(1, vec![1])]);
}

#[test]
fn an_old_entry_commits_only_behind_one_of_the_current_term() {
    let mut node = leader(&[1]);
    for matched in [1, 99] {
        deliver(&mut node, 2, 2, Body::Accepted { matched });
        assert_eq!(node.take_committed(), []);
    }
    deliver(&mut node, 2, 2, Body::Accepted { matched: 2 });
    assert_eq!(node.take_committed(), [(1, vec![1])]);
}

fn at(term: Term, index: Index) -> Position {
    Position { term, index }
}

fn entries(terms: &[Term]) -> Vec<Entry> {
    let entry = |&term| Entry {
        term,
        command: Some(vec![term as u8]),
    };
    terms.iter().map(entry).collect()
}

fn log_of(terms: &[Term]) -> Log {
    let mut log = Log::default();
    log.merge(0, entries(terms));
    log
}

fn append(previous: Position, terms: &[Term], commit: Index) -> Body {
    Body::Append {
        previous,
        entries: entries(terms),
        commit,
    }
}

/// Node 1 of three.
fn start(durable: Durable) -> Node {
    Node::new(NodeId(1), &[1, 2, 3].map(NodeId), durable, 0)
}

fn follower(terms: &[Term]) -> Node {
    let log = log_of(terms);
    start(Durable {
        term: log.last().term,
        voted_for: None,
        log,
    })
}

/// The winner of the term after the last of `terms`.
fn leader(terms: &[Term]) -> Node {
    let mut node = follower(terms);
    let term = node.durable().term + 1;
    (0..19).for_each(|_| node.tick());
    deliver(&mut node, 2, term, Body::Vote { granted: false });
    assert!(!node.is_leader());
    deliver(&mut node, 3, term, Body::Vote { granted: true });
    assert!(node.is_leader());
    node
}

fn deliver(node: &mut Node, from: u64, term: Term, body: Body) -> Vec<Body> {
    node.receive(Message {
        from: NodeId(from),
        to: NodeId(1),
        term,
        body,
    });
    node.take_messages().into_iter().map(|it| it.body).collect()
}

fn votes_for(node: &mut Node, candidate: u64, term: Term, last: Position) -> bool {
    match deliver(node, candidate, term, Body::RequestVote { last })[..] {
        [Body::Vote { granted }] => granted,
        ref other => panic!("expected one vote, got {other:?}"),
    }
}
