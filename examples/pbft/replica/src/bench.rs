//! A fixed load for the protocol library alone: four replicas and a client on one thread, with
//! every message encoded and decoded, and no sockets.

use std::collections::VecDeque;

use pbft::{Client, Config, Identity, Operation, Outcome, Replica, Wire};

use crate::Result;
use crate::cluster::{CHECKPOINT_INTERVAL, CLIENT, REPLICAS};

const REQUESTS: u64 = 8 * CHECKPOINT_INTERVAL;

pub fn run() -> Result<()> {
    let identity = |id| Identity::new(id, [id as u8 + 1; 32]);
    let mut keys = Vec::new();
    for id in 0..=CLIENT {
        keys.push(identity(id)?.public_key());
    }
    let config = Config::new(keys, REPLICAS, CHECKPOINT_INTERVAL)?;
    let mut replicas = Vec::new();
    for id in 0..REPLICAS {
        replicas.push(Replica::new(config.clone(), identity(id)?)?);
    }
    let mut client = Client::new(config, identity(CLIENT)?, 0);

    for count in 1..=REQUESTS {
        if increment(&mut client, &mut replicas)? != Some(Outcome::Value(count.to_string())) {
            return Err(format!("request {count} had the wrong outcome").into());
        }
    }
    Ok(())
}

/// Sends one request to every replica, and delivers messages until none is left.
fn increment(client: &mut Client, replicas: &mut [Replica]) -> Result<Option<Outcome>> {
    let request = client.request(Operation::Add("count".into(), 1));
    let mut network: VecDeque<_> = (0..REPLICAS).map(|id| (id, request.clone())).collect();
    let mut outcome = None;
    while let Some((to, message)) = network.pop_front() {
        let mut bytes = Vec::new();
        message.encode(&mut bytes);
        let message = pbft::from_bytes(&bytes)?;
        if let Some(replica) = replicas.get_mut(to as usize) {
            // The last votes and checkpoints arrive after the window has moved, and are refused.
            let _ = replica.receive(message);
            network.extend(replica.take_messages());
        } else if outcome.is_none() {
            outcome = client.receive(&message)?;
        }
    }
    Ok(outcome)
}
