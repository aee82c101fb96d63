//! The commands that talk to a running cluster.

use std::io;
use std::net::SocketAddr;
use std::sync::mpsc::{Sender, channel};
use std::thread;
use std::time::{Duration, Instant, SystemTime};

use pbft::{Client, Message, NodeId, Operation, Outcome, Proposal, Sequence, Signed};

use crate::Result;
use crate::cluster::{CLIENT, Cluster};
use crate::frame::{self, Frame};

const RETRY: Duration = Duration::from_secs(1);
const GIVE_UP: Duration = Duration::from_secs(20);

/// Has the cluster execute `operation`, and returns the outcome as text.
pub fn submit(cluster: &Cluster, operation: Operation) -> Result<String> {
    // The clock makes timestamps rise from one run to the next.
    let timestamp = SystemTime::UNIX_EPOCH.elapsed()?.as_micros() as u64;
    let mut client = Client::new(cluster.config.clone(), cluster.identity(CLIENT)?, timestamp);
    let request = client.request(operation);
    match cluster.config.authenticate(&request) {
        Ok(()) => {}
        Err(pbft::Error::Malformed) => return Err("the operation is over 4096 bytes".into()),
        Err(_) => return Err(format!("{CLIENT}.key does not match `members`").into()),
    }

    let start = Instant::now();
    while start.elapsed() < GIVE_UP {
        let (sender, replies) = channel();
        for &address in &cluster.addresses {
            let (request, sender) = (request.clone(), sender.clone());
            thread::spawn(move || ask(address, request, &sender));
        }
        drop(sender);
        let retry_at = Instant::now() + RETRY;
        let remaining = || retry_at.saturating_duration_since(Instant::now());
        while let Ok(reply) = replies.recv_timeout(remaining()) {
            match client.receive(&reply) {
                Ok(Some(Outcome::Value(value))) => return Ok(value),
                Ok(Some(Outcome::Absent)) => return Ok("(absent)".into()),
                Ok(Some(Outcome::Refused)) => return Err("not a number, or too large".into()),
                Ok(None) | Err(_) if remaining().is_zero() => break,
                Ok(None) | Err(_) => {}
            }
        }
        if cluster
            .addresses
            .iter()
            .all(|&it| frame::connect(it).is_err())
        {
            return Err("no replica is running".into());
        }
        thread::sleep(remaining());
    }
    Err("too few replicas answered; the request may still be executed".into())
}

/// Asks replica `id` for its report.
pub fn status(cluster: &Cluster, id: NodeId) -> Result<String> {
    let answer = frame::connect(cluster.address(id)?).and_then(|stream| {
        stream.set_read_timeout(Some(frame::PATIENCE))?;
        Frame::Query.write(&stream)?;
        Frame::read(&stream)
    });
    match answer {
        Ok(Frame::Report(line)) => Ok(line.escape_debug().to_string()),
        Ok(_) => Err(format!("replica {id} did not send a report").into()),
        Err(error) => Err(format!("replica {id} does not answer: {error}").into()),
    }
}

/// Proposes a gap in the name of the first primary, as anybody on the network could.
pub fn forge(cluster: &Cluster, sequence: Sequence) -> Result<()> {
    let forgery = Frame::Message(Box::new(Message::PrePrepare(Signed {
        signer: 0,
        body: Proposal {
            view: 0,
            sequence,
            request: None,
        },
        signature: [0; 64],
    })));
    for &address in &cluster.addresses {
        // A replica takes the frames of one connection in order, so its answer follows the forgery.
        let stream = frame::connect(address)?;
        stream.set_read_timeout(Some(frame::PATIENCE))?;
        forgery.write(&stream)?;
        Frame::Query.write(&stream)?;
        Frame::read(&stream)?;
    }
    Ok(())
}

/// Sends `request` to one replica, and passes on its replies for as long as they are wanted.
fn ask(address: SocketAddr, request: Message, replies: &Sender<Message>) -> io::Result<()> {
    let stream = frame::connect(address)?;
    stream.set_read_timeout(Some(RETRY))?;
    Frame::Subscribe.write(&stream)?;
    Frame::Message(Box::new(request)).write(&stream)?;
    while let Frame::Message(reply) = Frame::read(&stream)? {
        if replies.send(*reply).is_err() {
            break;
        }
    }
    Ok(())
}
