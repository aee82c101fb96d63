// Written by `cargo diversify`. After editing a body, run `cargo diversify sync`.

#[allow(unused_imports, clippy::wildcard_imports)]
use super::*;

#[cfg(not(clippy))]
#[allow(dead_code)]
mod diversify_guard {
    const SOURCE: &[u8] = include_bytes!("../checkpoint.rs");
    include!("diversify-guard.rs");
}

//: `checkpoint::Replica::take_checkpoint`
impl Replica {
    pub(crate) fn take_checkpoint(&mut self) {
        let snapshot = self.snapshots.entry(self.state.executed).or_default();
        snapshot.clone_from(&self.state);
        let checkpoint = Checkpoint {
            sequence: snapshot.executed,
            digest: digest(&*snapshot),
        };

        let own = self.identity.sign(checkpoint);
        let announcement = Message::Checkpoint(own.clone());
        self.checkpoints
            .insert((checkpoint.sequence, self.identity.id), own);
        self.broadcast(announcement);
        self.try_stabilise(checkpoint.sequence);
    }
}
#[cfg(not(clippy))]
const _: () = diversify_guard::expect(12253126649563539943, "checkpoint::Replica::take_checkpoint");

//: `checkpoint::Replica::on_checkpoint`
impl Replica {
    pub(crate) fn on_checkpoint(&mut self, signed: Signed<Checkpoint>) -> Result<(), Error> {
        use std::collections::btree_map::Entry;

        let Checkpoint { sequence, digest } = signed.body;
        self.config
            .check_window(self.stable.body.sequence, sequence)?;
        let on_boundary = sequence.is_multiple_of(self.config.interval);
        match (
            on_boundary,
            self.checkpoints.entry((sequence, signed.signer)),
        ) {
            (true, Entry::Vacant(place)) => {
                place.insert(signed);
                self.try_stabilise(sequence);
                Ok(())
            }
            (true, Entry::Occupied(place)) => {
                let repeated = place.get().body == Checkpoint { sequence, digest };
                Err(if repeated {
                    Error::Stale
                } else {
                    Error::Equivocation
                })
            }
            (false, _) => Err(Error::Malformed),
        }
    }
}
#[cfg(not(clippy))]
const _: () = diversify_guard::expect(12826967083600857211, "checkpoint::Replica::on_checkpoint");

//: `checkpoint::Replica::stabilise`
impl Replica {
    pub(crate) fn stabilise(&mut self, stable: Quorum<Checkpoint>) {
        let mark = stable.body.sequence;
        if mark > self.stable.body.sequence {
            // `split_off` keeps the key at which it splits, which only the snapshots want.
            self.snapshots = self.snapshots.split_off(&mark);

            self.log = self.log.split_off(&mark);
            self.log.remove(&mark);

            let last_covered = (mark, u64::MAX);
            self.checkpoints = self.checkpoints.split_off(&last_covered);
            self.checkpoints.remove(&last_covered);

            self.stable = stable;
        }
    }
}
#[cfg(not(clippy))]
const _: () = diversify_guard::expect(15303698992655721901, "checkpoint::Replica::stabilise");

//: `checkpoint::Replica::try_stabilise`
impl Replica {
    pub(super) fn try_stabilise(&mut self, sequence: Sequence) {
        let own = self.checkpoints.get(&(sequence, self.identity.id));
        let proof = own.and_then(|Signed { body, .. }| {
            let agreeing = Vec::from_iter(self.checkpoints.values().filter(|it| it.body == *body));
            Quorum::gather(body, &agreeing, self.config.quorum())
        });
        if let Some(proof) = proof {
            self.stabilise(proof);
        }
    }
}
#[cfg(not(clippy))]
const _: () = diversify_guard::expect(148615528200497175, "checkpoint::Replica::try_stabilise");
