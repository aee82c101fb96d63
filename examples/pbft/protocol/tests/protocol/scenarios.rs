//! Whole clusters under crashes, loss and a lying primary.

use pbft::*;

use crate::cluster::{Cluster, Random};
use crate::fixtures::*;

#[test]
fn requests_commit_beyond_the_first_window() {
    let mut cluster = Cluster::new();
    (1..=5).for_each(|count| cluster.count_to(count));
    for replica in &cluster.replicas {
        assert_eq!(*replica.state(), snapshot(5).1);
        assert_eq!((replica.view(), replica.status().stable), (0, 4));
    }
}

#[test]
fn a_crashed_primary_is_replaced_and_catches_up_when_it_returns() {
    let mut cluster = Cluster::new();
    cluster.count_to(1);
    cluster.isolate(0);
    (2..=5).for_each(|count| cluster.count_to(count));
    assert_eq!(cluster.views(), [0, 1, 1, 1]);
    assert_eq!(cluster.executed(), [1, 5, 5, 5]);

    cluster.heal();
    cluster.tick();
    assert_eq!(cluster.views(), [1; 4]);
    assert_eq!(cluster.executed(), [5; 4]);
    cluster.isolate(3);
    cluster.count_to(6);
    assert_eq!(cluster.views(), [1; 4]);
}

#[test]
fn a_request_that_one_replica_executed_keeps_its_place_in_the_next_view() {
    let mut cluster = Cluster::new();
    cluster.loses = Box::new(|_, to, message| {
        to != 0 && matches!(message, Message::Vote(vote) if vote.body.phase == Phase::Commit)
    });
    cluster.send(6, &[0], &Message::Request(request(6, 1)));
    assert_eq!(cluster.executed(), [1, 0, 0, 0]);

    cluster.isolate(0);
    cluster.count_to(2);
    assert_eq!(cluster.executed(), [1, 2, 2, 2]);
}

#[test]
fn a_primary_that_tells_each_backup_something_else_is_replaced() {
    let mut cluster = Cluster::new();
    cluster.loses = Box::new(|_, to, _| to == 0);
    for backup in 1..4 {
        let lie = proposal(0, 1, 10 + backup);
        cluster.send(0, &[backup], &pre_prepare(&lie));
        cluster.send(0, &[backup], &vote(0, Phase::Prepare, &lie));
        cluster.send(0, &[backup], &vote(0, Phase::Commit, &lie));
    }
    assert_eq!(cluster.executed(), [0; 4]);
    cluster.count_to(1);
    assert_eq!(cluster.views(), [0, 1, 1, 1]);
}

#[test]
fn a_request_sent_to_one_backup_is_relayed() {
    let mut cluster = Cluster::new();
    cluster.send(CLIENT, &[2], &Message::Request(request(CLIENT, 1)));
    cluster.tick();
    assert_eq!(cluster.executed(), [1; 4]);
}

#[test]
fn a_full_window_holds_requests_back_and_then_serves_the_oldest_first() {
    let mut cluster = Cluster::new();
    cluster.loses = Box::new(|_, _, message| matches!(message, Message::Checkpoint(_)));
    (1..=4).for_each(|count| cluster.count_to(count));
    cluster.send(6, &[0], &Message::Request(request(6, 1)));
    cluster.tick();
    cluster.send(5, &[0], &Message::Request(request(5, 1)));
    cluster.send(4, &[0], &Message::Request(request(4, 5)));
    assert_eq!(cluster.executed(), [4; 4]);

    cluster.heal();
    (0..2).for_each(|_| cluster.tick());
    assert_eq!(cluster.executed(), [7; 4]);
    let replies = &cluster.replicas[1].state().replies;
    for (client, count) in [(6, "5"), (4, "6"), (5, "7")] {
        assert_eq!(replies[&client].outcome, Outcome::Value(count.into()));
    }
}

#[test]
fn replicas_agree_and_progress_under_loss_reordering_and_a_crash() {
    for seed in 0..2 {
        println!("seed {seed}");
        let mut cluster = Cluster::new();
        cluster.shuffle = Some(Random(seed));
        cluster.count_to(1);
        let mut random = Random(seed + 100);
        cluster.loses =
            Box::new(move |from, to, _| from == seed || to == seed || random.below(100) < 20);
        (2..=5).for_each(|count| cluster.count_to(count));

        cluster.heal();
        (0..2).for_each(|_| cluster.tick());
        for replica in &cluster.replicas {
            assert_eq!(replica.state().store, snapshot(5).1.store);
        }
    }
}
