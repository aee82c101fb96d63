// Written by `cargo diversify`. After editing a body, run `cargo diversify sync`.

#[allow(unused_imports, clippy::wildcard_imports)]
use super::*;

impl Replica {
    pub(crate) fn take_checkpoint(&mut self) {
        let at = self.state.executed;
        let snapshot = self.snapshots.entry(at).insert_entry(self.state.clone());
        let body = Checkpoint {
            digest: digest(snapshot.get()),
            sequence: at,
        };
        let own = self.identity.sign(body);
        self.broadcast(Message::Checkpoint(own.clone()));
        self.checkpoints.insert((at, self.identity.id), own);
        self.try_stabilise(at);
    }

    pub(crate) fn on_checkpoint(&mut self, signed: Signed<Checkpoint>) -> Result<(), Error> {
        let at = signed.body.sequence;
        let place = (at, signed.signer);
        let repeated = self
            .checkpoints
            .get(&place)
            .map(|it| it.body == signed.body);
        let aligned = at.is_multiple_of(self.config.interval);
        let window = self.config.check_window(self.stable.body.sequence, at);
        match (window, aligned, repeated) {
            (Ok(()), true, None) => {
                self.checkpoints.insert(place, signed);
                self.try_stabilise(at);
                Ok(())
            }
            (Ok(()), true, Some(false)) => Err(Error::Equivocation),
            (Ok(()), true, Some(true)) => Err(Error::Stale),
            (Ok(()), false, _) => Err(Error::Malformed),
            (Err(outside), _, _) => Err(outside),
        }
    }

    pub(crate) fn stabilise(&mut self, stable: Quorum<Checkpoint>) {
        let mark = stable.body.sequence;
        let progress = mark.saturating_sub(self.stable.body.sequence);
        if progress != 0 {
            self.snapshots = self.snapshots.split_off(&mark);
            if let Some(next) = mark.checked_add(1) {
                self.checkpoints = self.checkpoints.split_off(&(next, 0));
                self.log = self.log.split_off(&next);
            } else {
                self.checkpoints.clear();
                self.log.clear();
            }
            self.stable = stable;
        }
    }

    pub(super) fn try_stabilise(&mut self, sequence: Sequence) {
        let key = (sequence, self.identity.id);
        let proof = self.checkpoints.get(&key).and_then(|own| {
            let mut agreeing = Vec::new();
            let mut rest = self.checkpoints.values();
            while let Some(vote) = rest.rfind(|it| it.body == own.body) {
                agreeing.push(vote);
            }
            agreeing.reverse();
            Quorum::gather(&own.body, &agreeing, self.config.quorum())
        });
        if let Some(proof) = proof {
            self.stabilise(proof);
        }
    }
}
