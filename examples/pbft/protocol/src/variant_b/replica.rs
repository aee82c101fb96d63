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
        fn handle(replica: &mut Replica, message: Message) -> Result<(), Error> {
            match message {
                Message::Vote(it) => replica.on_vote(it),
                Message::PrePrepare(it) => replica.on_pre_prepare(it.body),
                Message::Committed(it) => replica.on_committed(it),
                Message::Request(it) => replica.on_request(it),
                Message::ViewChange(it) => replica.on_view_change(it),
                Message::NewView(it) => replica.on_new_view(it),
                Message::Checkpoint(it) => replica.on_checkpoint(it),
                Message::Snapshot(proof, contents) => replica.on_snapshot(proof, contents),
                Message::Status(it) => {
                    replica.on_status(it.signer, it.body);
                    Ok(())
                }
                Message::Reply(_) => Err(Error::Malformed),
            }
        }

        let refusal = self
            .config
            .authenticate(&message)
            .err()
            .or_else(|| handle(self, message).err());
        refusal.map_or_else(
            || {
                self.execute_committed();
                self.propose_pending();
                Ok(())
            },
            Err,
        )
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
