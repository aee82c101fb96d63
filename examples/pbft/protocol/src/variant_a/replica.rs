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
        let own_key = identity.public_key();
        let listed = config
            .replica_key(identity.id)
            .is_ok_and(|key| key.iter().eq(own_key.iter()));
        let replica = Self {
            view: 0,
            active: true,
            stalled: 0,
            attempts: 0,
            new_view: None,
            view_changes: Default::default(),
            stable: Default::default(),
            checkpoints: Default::default(),
            snapshots: Default::default(),
            state: Default::default(),
            log: Default::default(),
            pending: Default::default(),
            outbox: Default::default(),
            identity,
            config,
        };
        listed.then_some(replica).ok_or(Error::WrongSigner)
    }
}
#[cfg(not(clippy))]
const _: () = diversify_guard::expect(7431457719543466293, "replica::Replica::new");

//: `replica::Replica::state`

//: `replica::Replica::view`

//: `replica::Replica::receive`
impl Replica {
    pub fn receive(&mut self, message: Message) -> Result<(), Error> {
        let authentic = self.config.authenticate(&message);
        let verdict = match (authentic, message) {
            (Err(error), _) => Err(error),
            (Ok(()), Message::Reply(_)) => Err(Error::Malformed),
            (Ok(()), Message::Status(Signed { signer, body, .. })) => {
                self.on_status(signer, body);
                Ok(())
            }
            (Ok(()), Message::Snapshot(proof, state)) => self.on_snapshot(proof, state),
            (Ok(()), Message::Committed(proof)) => self.on_committed(proof),
            (Ok(()), Message::NewView(signed)) => self.on_new_view(signed),
            (Ok(()), Message::ViewChange(signed)) => self.on_view_change(signed),
            (Ok(()), Message::Checkpoint(signed)) => self.on_checkpoint(signed),
            (Ok(()), Message::Vote(signed)) => self.on_vote(signed),
            (Ok(()), Message::PrePrepare(Signed { body, .. })) => self.on_pre_prepare(body),
            (Ok(()), Message::Request(signed)) => self.on_request(signed),
        };
        if verdict.is_ok() {
            self.execute_committed();
            self.propose_pending();
        }
        verdict
    }
}
#[cfg(not(clippy))]
const _: () = diversify_guard::expect(8110460349515375391, "replica::Replica::receive");

//: `replica::Replica::tick`
impl Replica {
    pub fn tick(&mut self) {
        let Self { view, active, .. } = *self;
        let report = Identity::sign(&self.identity, self.status());
        self.broadcast(Message::Status(report));

        match active {
            true => {
                self.relay_pending();
                if self.age_pending() {
                    self.start_view_change(self.next_view());
                }
            }
            false if self.age_view_change() => {
                // The last view has no successor, and is asked for again.
                self.start_view_change(view + u64::from(view != u64::MAX));
            }
            false => {}
        }
    }
}
#[cfg(not(clippy))]
const _: () = diversify_guard::expect(11539776121722293395, "replica::Replica::tick");

//: `replica::Replica::take_messages`

//: `replica::Replica::broadcast`
impl Replica {
    pub(crate) fn broadcast(&mut self, message: Message) {
        let own = self.identity.id;
        let others = (0..self.config.replicas).filter(|&id| id != own);
        self.outbox.extend(others.zip(std::iter::repeat(message)));
    }
}
#[cfg(not(clippy))]
const _: () = diversify_guard::expect(4810070878484515897, "replica::Replica::broadcast");

//: `replica::Replica::is_primary`
