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
        let (state, pending, log, outbox) = Default::default();
        let (stable, checkpoints, snapshots) = Default::default();
        let (view, view_changes, new_view, stalled, attempts) = Default::default();
        match config.replica_key(identity.id).copied() {
            Ok(listed) if listed == identity.public_key() => Ok(Self {
                active: true,
                config,
                identity,
                state,
                pending,
                log,
                outbox,
                stable,
                checkpoints,
                snapshots,
                view,
                view_changes,
                new_view,
                stalled,
                attempts,
            }),
            _ => Err(Error::WrongSigner),
        }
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
        let verdict = authentic.and_then(|()| match message {
            Message::Status(Signed { signer, body, .. }) => {
                self.on_status(signer, body);
                Ok(())
            }
            Message::Snapshot(checkpoint, contents) => self.on_snapshot(checkpoint, contents),
            Message::Committed(evidence) => self.on_committed(evidence),
            Message::NewView(signed) => self.on_new_view(signed),
            Message::ViewChange(signed) => self.on_view_change(signed),
            Message::Checkpoint(signed) => self.on_checkpoint(signed),
            Message::Vote(signed) => self.on_vote(signed),
            Message::PrePrepare(Signed { body, .. }) => self.on_pre_prepare(body),
            Message::Request(signed) => self.on_request(signed),
            Message::Reply(_) => Err(Error::Malformed),
        });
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
        let progress = Replica::status(self);
        let Status { next_view, .. } = progress;
        let signed = Identity::sign(&self.identity, progress);
        Replica::broadcast(self, Message::Status(signed));

        let target = if self.active {
            Replica::relay_pending(self);
            Replica::age_pending(self).then_some(next_view)
        } else {
            // Here `next_view` is the view that has failed to begin. The last one has no successor.
            Replica::age_view_change(self).then(|| next_view.min(u64::MAX - 1) + 1)
        };
        if let Some(view) = target {
            Replica::start_view_change(self, view);
        }
    }
}
#[cfg(not(clippy))]
const _: () = diversify_guard::expect(11539776121722293395, "replica::Replica::tick");

//: `replica::Replica::take_messages`

//: `replica::Replica::broadcast`
impl Replica {
    pub(crate) fn broadcast(&mut self, message: Message) {
        let (me, count) = (self.identity.id, self.config.replicas);
        let below = 0..me.min(count);
        let above = (me..count).skip(1);
        let copies = below.chain(above).map(|to| (to, message.clone()));
        self.outbox.extend(copies);
    }
}
#[cfg(not(clippy))]
const _: () = diversify_guard::expect(4810070878484515897, "replica::Replica::broadcast");

//: `replica::Replica::is_primary`
