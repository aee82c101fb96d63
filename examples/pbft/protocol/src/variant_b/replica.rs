// Written by `cargo diversify`. After editing a body, run `cargo diversify sync`.

#[allow(unused_imports, clippy::wildcard_imports)]
use super::*;

#[cfg(not(clippy))]
#[allow(dead_code)]
mod diversify_guard {
    const SOURCE: &[u8] = include_bytes!("../replica.rs");
    include!("diversify-guard.rs");
}

//: `replica::Replica::new`
impl Replica {
    pub fn new(config: Config, identity: Identity) -> Result<Self, Error> {
        fn empty<K, V>() -> BTreeMap<K, V> {
            BTreeMap::default()
        }

        let own_key = identity.public_key();
        config
            .replica_key(identity.id)
            .ok()
            .filter(|listed| std::iter::zip(listed.iter(), &own_key).all(|(a, b)| a == b))
            .ok_or(Error::WrongSigner)?;

        let stable = Quorum {
            body: Checkpoint::default(),
            signatures: empty(),
        };
        let state = State {
            executed: 0,
            store: Default::default(),
            replies: empty(),
        };
        Ok(Self {
            outbox: vec![],
            attempts: 0,
            stalled: 0,
            new_view: None,
            view_changes: empty(),
            active: true,
            view: 0,
            snapshots: empty(),
            checkpoints: empty(),
            stable,
            log: empty(),
            pending: empty(),
            state,
            identity,
            config,
        })
    }
}
#[cfg(not(clippy))]
const _: () = diversify_guard::expect(7431457719543466293, "replica::Replica::new");

//: `replica::Replica::state`

//: `replica::Replica::view`

//: `replica::Replica::receive`
impl Replica {
    pub fn receive(&mut self, message: Message) -> Result<(), Error> {
        fn deliver(replica: &mut Replica, message: Message) -> Result<&mut Replica, Error> {
            let handled = match message {
                Message::Vote(vote) => replica.on_vote(vote),
                Message::Committed(certificate) => replica.on_committed(certificate),
                Message::Request(request) => replica.on_request(request),
                Message::PrePrepare(Signed { body, .. }) => replica.on_pre_prepare(body),
                Message::ViewChange(change) => replica.on_view_change(change),
                Message::NewView(opening) => replica.on_new_view(opening),
                Message::Checkpoint(checkpoint) => replica.on_checkpoint(checkpoint),
                Message::Snapshot(proof, state) => replica.on_snapshot(proof, state),
                Message::Reply(_) => Err(Error::Malformed),
                Message::Status(Signed { signer, body, .. }) => {
                    replica.on_status(signer, body);
                    Ok(())
                }
            };
            handled.and(Ok(replica))
        }

        fn make_progress(replica: &mut Replica) {
            replica.execute_committed();
            replica.propose_pending();
        }

        Config::authenticate(&self.config, &message)
            .and(Ok(self))
            .and_then(|replica| deliver(replica, message))
            .map(make_progress)
    }
}
#[cfg(not(clippy))]
const _: () = diversify_guard::expect(8110460349515375391, "replica::Replica::receive");

//: `replica::Replica::tick`
impl Replica {
    pub fn tick(&mut self) {
        let Self {
            ref identity,
            active,
            view,
            ..
        } = *self;
        let heartbeat = Message::Status(Identity::sign(identity, Self::status(self)));
        Self::broadcast(self, heartbeat);

        let in_time = if !active {
            !Self::age_view_change(self)
        } else {
            Self::relay_pending(self);
            !Self::age_pending(self)
        };
        if in_time {
            return;
        }
        let successor = view.checked_add(1).unwrap_or(view);
        Self::start_view_change(self, successor);
    }
}
#[cfg(not(clippy))]
const _: () = diversify_guard::expect(11539776121722293395, "replica::Replica::tick");

//: `replica::Replica::take_messages`

//: `replica::Replica::broadcast`
impl Replica {
    pub(crate) fn broadcast(&mut self, message: Message) {
        let mut recipients = Vec::from_iter(0..self.config.replicas);
        recipients.retain(|id| *id != self.identity.id);
        let copies = vec![message; recipients.len()];
        self.outbox.extend(std::iter::zip(recipients, copies));
    }
}
#[cfg(not(clippy))]
const _: () = diversify_guard::expect(4810070878484515897, "replica::Replica::broadcast");

//: `replica::Replica::is_primary`
