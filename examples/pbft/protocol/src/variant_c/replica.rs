// Written by `cargo diversify`. After editing a body, run `cargo diversify sync`.

#[allow(unused_imports, clippy::wildcard_imports)]
use super::*;

impl Replica {
    pub fn new(config: Config, identity: Identity) -> Result<Self, Error> {
        let own_key = identity.public_key();
        let listed = config
            .keys
            .iter()
            .zip(0..config.replicas)
            .any(|(key, id)| id == identity.id && *key == own_key);
        listed
            .then(|| Self {
                config,
                identity,
                active: true,
                view: 0,
                stalled: 0,
                attempts: 0,
                new_view: None,
                state: State::default(),
                stable: Quorum::default(),
                pending: BTreeMap::new(),
                log: BTreeMap::new(),
                checkpoints: BTreeMap::new(),
                snapshots: BTreeMap::new(),
                view_changes: BTreeMap::new(),
                outbox: Vec::new(),
            })
            .ok_or(Error::WrongSigner)
    }

    pub fn receive(&mut self, message: Message) -> Result<(), Error> {
        let mut refusal = self.config.authenticate(&message).err();
        if refusal.is_none() {
            refusal = match message {
                Message::Vote(vote) => self.on_vote(vote).err(),
                Message::PrePrepare(proposal) => self.on_pre_prepare(proposal.body).err(),
                Message::Committed(certificate) => self.on_committed(certificate).err(),
                Message::Request(request) => self.on_request(request).err(),
                Message::Checkpoint(checkpoint) => self.on_checkpoint(checkpoint).err(),
                Message::Snapshot(stable, state) => self.on_snapshot(stable, state).err(),
                Message::ViewChange(change) => self.on_view_change(change).err(),
                Message::NewView(opening) => self.on_new_view(opening).err(),
                Message::Reply(_) => Some(Error::Malformed),
                Message::Status(report) => {
                    self.on_status(report.signer, report.body);
                    None
                }
            };
        }
        refusal.map_or_else(
            || {
                self.execute_committed();
                self.propose_pending();
                Ok(())
            },
            Err,
        )
    }

    pub fn tick(&mut self) {
        self.broadcast(Message::Status(self.identity.sign(self.status())));
        let age: fn(&mut Self) -> bool = if self.active {
            self.relay_pending();
            Self::age_pending
        } else {
            Self::age_view_change
        };
        if let Some(next) = age(self).then(|| self.view + 1) {
            self.start_view_change(next);
        }
    }

    pub fn take_messages(&mut self) -> Vec<(NodeId, Message)> {
        let mut outgoing = Vec::new();
        outgoing.append(&mut self.outbox);
        outgoing
    }

    pub(crate) fn broadcast(&mut self, message: Message) {
        let (own, replicas) = (self.identity.id, self.config.replicas);
        let peers: Vec<NodeId> = (0..own.min(replicas))
            .chain((own..replicas).skip(1))
            .collect();
        let copies = std::iter::repeat_n(message, peers.len());
        self.outbox.extend(peers.into_iter().zip(copies));
    }

    pub(crate) fn is_primary(&self) -> bool {
        // A replica leads the view of its own number, and every view with the same leader as that.
        let own = self.identity.id;
        [own, self.view]
            .into_iter()
            .all(|view| self.config.primary(view) == own)
    }
}
