// Written by `cargo diversify`. After editing a body, run `cargo diversify sync`.

#[allow(unused_imports, clippy::wildcard_imports)]
use super::*;

impl Replica {
    pub fn new(config: Config, identity: Identity) -> Result<Self, Error> {
        let mut listed = config.replica_key(identity.id)?.as_slice();
        let key = identity.public_key();
        let mut own = key.as_slice();
        while let ([expected, listed_rest @ ..], [actual, own_rest @ ..]) = (listed, own)
            && expected == actual
        {
            (listed, own) = (listed_rest, own_rest);
        }
        match listed {
            [_, ..] => Err(Error::WrongSigner),
            [] => Ok(Self {
                active: true,
                view: 0,
                attempts: 0,
                stalled: 0,
                new_view: None,
                view_changes: BTreeMap::default(),
                snapshots: BTreeMap::default(),
                checkpoints: BTreeMap::default(),
                log: BTreeMap::default(),
                pending: BTreeMap::default(),
                outbox: Vec::default(),
                stable: Quorum::default(),
                state: State::default(),
                identity,
                config,
            }),
        }
    }

    pub fn receive(&mut self, message: Message) -> Result<(), Error> {
        self.config
            .authenticate(&message)
            .and_then(|()| match message {
                Message::Snapshot(proof, snapshot) => self.on_snapshot(proof, snapshot),
                Message::Committed(proof) => self.on_committed(proof),
                Message::Status(Signed { signer, body, .. }) => {
                    self.on_status(signer, body);
                    Ok(())
                }
                Message::NewView(signed) => self.on_new_view(signed),
                Message::ViewChange(signed) => self.on_view_change(signed),
                Message::Checkpoint(signed) => self.on_checkpoint(signed),
                Message::Vote(signed) => self.on_vote(signed),
                Message::PrePrepare(Signed { body, .. }) => self.on_pre_prepare(body),
                Message::Request(signed) => self.on_request(signed),
                Message::Reply(_) => Err(Error::Malformed),
            })
            .map(|()| {
                self.execute_committed();
                self.propose_pending();
            })
    }

    pub fn tick(&mut self) {
        self.broadcast(Message::Status(self.identity.sign(self.status())));
        let age: fn(&mut Self) -> bool = if self.active {
            |replica| {
                replica.relay_pending();
                replica.age_pending()
            }
        } else {
            Self::age_view_change
        };
        age(self)
            .then(|| self.view + u64::from(self.view != View::MAX))
            .into_iter()
            .for_each(|next| self.start_view_change(next));
    }

    pub fn take_messages(&mut self) -> Vec<(NodeId, Message)> {
        self.outbox.split_off(0)
    }

    pub(crate) fn broadcast(&mut self, message: Message) {
        let (own, count) = (self.identity.id, self.config.replicas);
        let below = 0..own.min(count);
        let above = (own..count).skip(1);
        self.outbox
            .extend(below.chain(above).map(|to| (to, message.clone())));
    }

    pub(crate) fn is_primary(&self) -> bool {
        let Self {
            config,
            identity,
            view,
            ..
        } = self;
        identity.id == config.primary(*view)
    }
}
