// Written by `cargo diversify`. After editing a body, run `cargo diversify sync`.

#[allow(unused_imports, clippy::wildcard_imports)]
use super::*;

impl Replica {
    pub(crate) fn take_checkpoint(&mut self) {
        let place = self.snapshots.entry(self.state.executed);
        let snapshot = place.insert_entry(self.state.clone());
        let body = Checkpoint {
            digest: digest(snapshot.get()),
            sequence: *snapshot.key(),
        };
        let announcement = self
            .checkpoints
            .entry((body.sequence, self.identity.id))
            .insert_entry(self.identity.sign(body))
            .get()
            .clone();
        self.broadcast(Message::Checkpoint(announcement));
        self.try_stabilise(body.sequence);
    }

    pub(crate) fn on_checkpoint(&mut self, signed: Signed<Checkpoint>) -> Result<(), Error> {
        use std::collections::btree_map::Entry;

        let Checkpoint { sequence, .. } = signed.body;
        self.config
            .check_window(self.stable.body.sequence, sequence)?;
        let remainder = sequence.checked_rem(self.config.interval);
        let vacancy = match (remainder, self.checkpoints.entry((sequence, signed.signer))) {
            (Some(0), Entry::Vacant(place)) => Ok(place),
            (Some(0), Entry::Occupied(held)) if held.get().body != signed.body => {
                Err(Error::Equivocation)
            }
            (Some(0), Entry::Occupied(_)) => Err(Error::Stale),
            _ => Err(Error::Malformed),
        };
        vacancy?.insert(signed);
        self.try_stabilise(sequence);
        Ok(())
    }

    pub(crate) fn stabilise(&mut self, stable: Quorum<Checkpoint>) {
        let mark = stable.body.sequence;
        if mark > self.stable.body.sequence {
            self.snapshots = self.snapshots.split_off(&mark);
            // Splitting keeps the key itself, so that is removed afterwards.
            let last_message = (mark, u64::MAX);
            self.checkpoints = self.checkpoints.split_off(&last_message);
            self.checkpoints.remove(&last_message);
            self.log = self.log.split_off(&mark);
            self.log.remove(&mark);
            self.stable = stable;
        }
    }

    pub(super) fn try_stabilise(&mut self, sequence: Sequence) {
        let own_key = (sequence, self.identity.id);
        let mut own = None;
        let mut votes = Vec::with_capacity(self.checkpoints.len());
        for (key, signed) in &self.checkpoints {
            if *key == own_key {
                own = Some(&signed.body);
            }
            votes.push(signed);
        }
        let proof = own.and_then(|body| Quorum::gather(body, &votes, self.config.quorum()));
        if let Some(proof) = proof {
            self.stabilise(proof);
        }
    }
}
