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
        let Self {
            identity,
            state,
            snapshots,
            checkpoints,
            ..
        } = self;
        let at = state.executed;
        let kept = snapshots.entry(at).insert_entry(state.to_owned());
        let stored = checkpoints
            .entry((at, identity.id))
            .insert_entry(identity.sign(Checkpoint {
                digest: digest(kept.get()),
                sequence: at,
            }));
        let announcement = Message::Checkpoint(stored.get().to_owned());
        self.broadcast(announcement);
        self.try_stabilise(at);
    }
}
#[cfg(not(clippy))]
const _: () = diversify_guard::expect(12253126649563539943, "checkpoint::Replica::take_checkpoint");

//: `checkpoint::Replica::on_checkpoint`
impl Replica {
    pub(crate) fn on_checkpoint(&mut self, signed: Signed<Checkpoint>) -> Result<(), Error> {
        use std::collections::btree_map::Entry;

        let claim = signed.body;
        self.config
            .check_window(self.stable.body.sequence, claim.sequence)?;
        let aligned = claim.sequence.is_multiple_of(self.config.interval);
        match self.checkpoints.entry((claim.sequence, signed.signer)) {
            _ if !aligned => Err(Error::Malformed),
            Entry::Vacant(free) => {
                free.insert(signed);
                self.try_stabilise(claim.sequence);
                Ok(())
            }
            Entry::Occupied(earlier) => Err(if earlier.get().body == claim {
                Error::Stale
            } else {
                Error::Equivocation
            }),
        }
    }
}
#[cfg(not(clippy))]
const _: () = diversify_guard::expect(12826967083600857211, "checkpoint::Replica::on_checkpoint");

//: `checkpoint::Replica::stabilise`
impl Replica {
    pub(crate) fn stabilise(&mut self, stable: Quorum<Checkpoint>) {
        use std::collections::BTreeMap;

        /// Removes the lowest entries for as long as their keys are `obsolete`.
        fn trim<K: Ord, V>(map: &mut BTreeMap<K, V>, obsolete: impl Fn(&K) -> bool) {
            while let Some(lowest) = map.first_entry().filter(|it| obsolete(it.key())) {
                lowest.remove();
            }
        }

        let Checkpoint { sequence, .. } = stable.body;
        if self.stable.body.sequence < sequence {
            let covered = ..=sequence;
            trim(&mut self.log, |at| covered.contains(at));
            trim(&mut self.checkpoints, |key| covered.contains(&key.0));
            trim(&mut self.snapshots, |at| *at < sequence);
            self.stable = stable;
        }
    }
}
#[cfg(not(clippy))]
const _: () = diversify_guard::expect(15303698992655721901, "checkpoint::Replica::stabilise");

//: `checkpoint::Replica::try_stabilise`
impl Replica {
    pub(super) fn try_stabilise(&mut self, sequence: Sequence) {
        // One pass lists the messages and picks out this replica's own claim.
        let mut claim = None;
        let mut messages = Vec::with_capacity(self.checkpoints.len());
        for (&(at, signer), signed) in &self.checkpoints {
            if at == sequence && signer == self.identity.id {
                claim = Some(signed.body);
            }
            messages.push(signed);
        }
        if let Some(claim) = claim
            && let Some(proof) = Quorum::gather(&claim, &messages, self.config.quorum())
        {
            self.stabilise(proof);
        }
    }
}
#[cfg(not(clippy))]
const _: () = diversify_guard::expect(148615528200497175, "checkpoint::Replica::try_stabilise");
