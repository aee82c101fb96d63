//! One replica on the network. The main thread owns the protocol, and each connection has threads
//! of its own, so a slow or dead peer holds nobody up.

use std::io;
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::panic::{self, AssertUnwindSafe};
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender, SyncSender, TrySendError};
use std::sync::mpsc::{channel, sync_channel};
use std::thread;
use std::time::{Duration, Instant};

use pbft::{NodeId, Replica};

use crate::cluster::{Cluster, hex};
use crate::frame::{self, Frame};
use crate::{Result, VARIANT};

const TICK: Duration = Duration::from_millis(100);
/// Frames to send are dropped when this many are queued. The protocol recovers from loss.
const QUEUE: usize = 1024;

/// A frame that arrived, and the way back to its sender.
type Arrival = (Frame, SyncSender<Frame>);

/// Runs replica `id` until the process ends.
pub fn serve(cluster: &Cluster, id: NodeId) -> Result<()> {
    let address = cluster.address(id)?;
    let mut replica = Replica::new(cluster.config.clone(), cluster.identity(id)?)
        .map_err(|_| format!("{id}.key does not match the public key in `members`"))?;
    let listener = TcpListener::bind(address)
        .map_err(|error| format!("cannot listen on {address}: {error}"))?;
    eprintln!("replica {id}, built as {VARIANT}, listens on {address}");

    let (arrivals, inbox) = sync_channel(QUEUE);
    thread::spawn(move || {
        for stream in listener.incoming().flatten() {
            let arrivals = arrivals.clone();
            // If no thread can be had, the connection is dropped and its sender tries again.
            let _ = thread::Builder::new().spawn(move || read_from(stream, &arrivals));
        }
    });
    let (sending, all_sent) = channel();
    let addresses = cluster.addresses.iter();
    let mut links = Links {
        peers: addresses.map(|&it| dial(it, sending.clone())).collect(),
        subscribers: Vec::new(),
    };
    let ended = panic::catch_unwind(AssertUnwindSafe(|| run(&mut replica, &inbox, &mut links)));

    // A vote can be cast in the very step that panics. It is as good as any other, and the peers
    // may be waiting for it, so send what is queued before dying.
    links.send(&mut replica);
    drop((links, sending));
    let _ = all_sent.recv_timeout(frame::PATIENCE);
    ended.unwrap_or_else(|cause| panic::resume_unwind(cause))
}

fn run(replica: &mut Replica, inbox: &Receiver<Arrival>, links: &mut Links) -> Result<()> {
    let mut next_tick = Instant::now() + TICK;
    loop {
        match inbox.recv_timeout(next_tick.saturating_duration_since(Instant::now())) {
            // Refusals are routine: most are duplicates.
            Ok((Frame::Message(message), _)) => _ = replica.receive(*message),
            Ok((Frame::Subscribe, back)) => links.subscribers.push(back),
            Ok((Frame::Query, back)) => _ = back.try_send(report(replica)),
            Ok((Frame::Report(_), _)) | Err(RecvTimeoutError::Timeout) => {}
            Err(RecvTimeoutError::Disconnected) => return Err("the listener stopped".into()),
        }
        if Instant::now() >= next_tick {
            replica.tick();
            next_tick = Instant::now() + TICK;
        }
        links.send(replica);
    }
}

/// The queues to each replica, by id, and to the connections that want the client's replies.
struct Links {
    peers: Vec<SyncSender<Frame>>,
    subscribers: Vec<SyncSender<Frame>>,
}

impl Links {
    fn send(&mut self, replica: &mut Replica) {
        for (to, message) in replica.take_messages() {
            let frame = Frame::Message(Box::new(message));
            match self.peers.get(to as usize) {
                Some(peer) => _ = peer.try_send(frame),
                None => self.subscribers.retain(|subscriber| {
                    let sent = subscriber.try_send(frame.clone());
                    !matches!(sent, Err(TrySendError::Disconnected(_)))
                }),
            }
        }
    }
}

fn report(replica: &Replica) -> Frame {
    let (view, executed) = (replica.view(), replica.state().executed);
    let digest = hex(&pbft::digest(replica.state()));
    Frame::Report(format!(
        "variant={VARIANT} view={view} executed={executed} digest={digest}"
    ))
}

/// Passes on the frames of an accepted connection, until it closes or sends something malformed.
fn read_from(stream: TcpStream, arrivals: &SyncSender<Arrival>) -> io::Result<()> {
    let stream = frame::prepare(stream)?;
    let writer = stream.try_clone()?;
    let (back, answers) = sync_channel::<Frame>(QUEUE);
    thread::Builder::new().spawn(move || answers.iter().try_for_each(|it| it.write(&writer)))?;
    while arrivals.send((Frame::read(&stream)?, back.clone())).is_ok() {}
    Ok(())
}

/// A queue of frames for `address`, which connects when it has something to send. `sending` is
/// dropped once the queue is closed and empty.
fn dial(address: SocketAddr, sending: Sender<()>) -> SyncSender<Frame> {
    let (queue, frames) = sync_channel::<Frame>(QUEUE);
    thread::spawn(move || {
        let mut connection = None;
        for frame in frames {
            let stream = connection.or_else(|| frame::connect(address).ok());
            connection = stream.filter(|stream| frame.write(stream).is_ok());
        }
        drop(sending);
    });
    queue
}
