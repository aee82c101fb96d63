// Written by `cargo diversify`. After editing a body, run `cargo diversify sync`.

#[allow(unused_imports, clippy::wildcard_imports)]
use super::*;

impl Replica {
    pub fn new(config: Config, identity: Identity) -> Result<Self, Error> {
        let replica = Self {
            active: true,
            view: 0,
            attempts: 0,
            stalled: 0,
            new_view: None,
            view_changes: BTreeMap::default(),
            outbox: Vec::default(),
            snapshots: BTreeMap::default(),
            checkpoints: BTreeMap::default(),
            stable: Quorum::default(),
            log: BTreeMap::default(),
            pending: BTreeMap::default(),
            state: State::default(),
            identity,
            config,
        };
        let listed = replica.config.replica_key(replica.identity.id)?;
        let own = replica.identity.public_key();
        let genuine = listed.iter().zip(&own).all(|(left, right)| left == right);
        genuine.then_some(replica).ok_or(Error::WrongSigner)
    }

    pub fn receive(&mut self, message: Message) -> Result<(), Error> {
        let verdict = match (self.config.authenticate(&message), message) {
            (Ok(()), Message::Snapshot(stable, state)) => self.on_snapshot(stable, state),
            (Ok(()), Message::Committed(certificate)) => self.on_committed(certificate),
            (Ok(()), Message::Status(Signed { signer, body, .. })) => {
                self.on_status(signer, body);
                Ok(())
            }
            (Ok(()), Message::NewView(signed)) => self.on_new_view(signed),
            (Ok(()), Message::ViewChange(signed)) => self.on_view_change(signed),
            (Ok(()), Message::Checkpoint(signed)) => self.on_checkpoint(signed),
            (Ok(()), Message::Vote(signed)) => self.on_vote(signed),
            (Ok(()), Message::PrePrepare(Signed { body, .. })) => self.on_pre_prepare(body),
            (Ok(()), Message::Request(signed)) => self.on_request(signed),
            (Ok(()), Message::Reply(_)) => Err(Error::Malformed),
            (refusal @ Err(_), _) => refusal,
        };
        if verdict.is_ok() {
            self.execute_committed();
            self.propose_pending();
        }
        verdict
    }

    pub fn tick(&mut self) {
        let status = self.status();
        self.broadcast(Message::Status(self.identity.sign(status)));
        // The view to move to, if time has run out.
        let target = if self.active {
            self.relay_pending();
            self.age_pending().then_some(status.next_view)
        } else {
            let following = status.next_view.saturating_add(1);
            self.age_view_change().then_some(following)
        };
        if let Some(view) = target {
            self.start_view_change(view);
        }
    }

    pub fn take_messages(&mut self) -> Vec<(NodeId, Message)> {
        let mut messages: Vec<_> = std::iter::from_fn(|| self.outbox.pop()).collect();
        messages.reverse();
        messages
    }

    pub(crate) fn broadcast(&mut self, message: Message) {
        let start = self.outbox.len();
        let others = (0..self.config.replicas)
            .rev()
            .filter(|&id| id != self.identity.id);
        self.outbox.extend(others.map(|id| (id, message.clone())));
        self.outbox[start..].reverse();
    }

    pub(crate) fn is_primary(&self) -> bool {
        // A replica leads the views that are a whole number of rounds away from its id.
        let id = self.identity.id;
        let gap = self.view.abs_diff(id);
        self.config.primary(gap) == 0 && id < self.config.replicas
    }
}
