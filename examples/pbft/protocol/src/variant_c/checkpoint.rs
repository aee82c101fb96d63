// Written by `cargo diversify`. After editing a body, run `cargo diversify sync`.

#[allow(unused_imports, clippy::wildcard_imports)]
use super::*;

impl Replica {
    pub(crate) fn take_checkpoint(&mut self) {
        let snapshot = self.state.clone();
        let sequence = snapshot.executed;
        let own = self.identity.sign(Checkpoint {
            sequence,
            digest: digest(&snapshot),
        });
        self.broadcast(Message::Checkpoint(own.clone()));
        self.checkpoints
            .entry((sequence, own.signer))
            .insert_entry(own);
        self.snapshots.entry(sequence).insert_entry(snapshot);
        self.try_stabilise(sequence);
    }

    pub(crate) fn on_checkpoint(&mut self, signed: Signed<Checkpoint>) -> Result<(), Error> {
        use std::collections::btree_map::Entry;
        let sequence = signed.body.sequence;
        self.config
            .check_window(self.stable.body.sequence, sequence)?;
        if !sequence.is_multiple_of(self.config.interval) {
            return Err(Error::Malformed);
        }
        match self.checkpoints.entry((sequence, signed.signer)) {
            Entry::Occupied(first) if first.get().body == signed.body => Err(Error::Stale),
            Entry::Occupied(_) => Err(Error::Equivocation),
            Entry::Vacant(free) => {
                free.insert(signed);
                self.try_stabilise(sequence);
                Ok(())
            }
        }
    }

    pub(crate) fn stabilise(&mut self, stable: Quorum<Checkpoint>) {
        let low = stable.body.sequence;
        if low > self.stable.body.sequence {
            self.snapshots = self.snapshots.split_off(&low);
            while let Some(slot) = self.log.first_entry().filter(|it| *it.key() <= low) {
                slot.remove();
            }
            while let Some(message) = self
                .checkpoints
                .first_entry()
                .filter(|it| it.key().0 <= low)
            {
                message.remove();
            }
            self.stable = stable;
        }
    }

    pub(super) fn try_stabilise(&mut self, sequence: Sequence) {
        let Some(&Signed { body, .. }) = self.checkpoints.get(&(sequence, self.identity.id)) else {
            return;
        };
        let mut proof = Quorum {
            body,
            ..Quorum::default()
        };
        proof.signatures.extend(
            self.checkpoints
                .values()
                .filter(|it| it.body == body)
                .map(|it| (it.signer, it.signature)),
        );
        if proof.signatures.len() >= self.config.quorum() {
            self.stabilise(proof);
        }
    }
}
