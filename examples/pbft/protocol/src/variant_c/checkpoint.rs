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
        let at = self.state.executed;
        let own = self.identity.sign(Checkpoint {
            digest: digest(&self.state),
            sequence: at,
        });
        let Signed { signer, .. } = own;
        self.broadcast(Message::Checkpoint(own.clone()));

        self.checkpoints.extend([((at, signer), own)]);
        self.state.clone_into(self.snapshots.entry(at).or_default());
        self.try_stabilise(at);
    }
}
#[cfg(not(clippy))]
const _: () = diversify_guard::expect(12253126649563539943, "checkpoint::Replica::take_checkpoint");

//: `checkpoint::Replica::on_checkpoint`
impl Replica {
    pub(crate) fn on_checkpoint(&mut self, signed: Signed<Checkpoint>) -> Result<(), Error> {
        let at = signed.body.sequence;
        let place = (at, signed.signer);
        let window = self.config.check_window(self.stable.body.sequence, at);
        let offset = at.checked_rem(self.config.interval);
        let repeats = self
            .checkpoints
            .get(&place)
            .map(|it| it.body.eq(&signed.body));

        let verdict = window.and(match (offset, repeats) {
            (Some(0), None) => Ok(()),
            (Some(0), Some(true)) => Err(Error::Stale),
            (Some(0), Some(false)) => Err(Error::Equivocation),
            _ => Err(Error::Malformed),
        });
        verdict.inspect(|()| {
            self.checkpoints.entry(place).or_insert(signed);
            self.try_stabilise(at);
        })
    }
}
#[cfg(not(clippy))]
const _: () = diversify_guard::expect(12826967083600857211, "checkpoint::Replica::on_checkpoint");

//: `checkpoint::Replica::stabilise`
impl Replica {
    pub(crate) fn stabilise(&mut self, stable: Quorum<Checkpoint>) {
        use std::mem::take;

        let Some(later) = Some(stable).filter(|it| self.stable.body.sequence < it.body.sequence)
        else {
            return;
        };
        // Each map is rebuilt from what follows its obsolete entries.
        let mark = later.body.sequence;
        self.snapshots = take(&mut self.snapshots)
            .into_iter()
            .skip_while(|entry| entry.0 < mark)
            .collect();
        self.checkpoints = take(&mut self.checkpoints)
            .into_iter()
            .skip_while(|(key, _)| key.0 <= mark)
            .collect();
        self.log = take(&mut self.log)
            .into_iter()
            .skip_while(|entry| entry.0 <= mark)
            .collect();
        self.stable = later;
    }
}
#[cfg(not(clippy))]
const _: () = diversify_guard::expect(15303698992655721901, "checkpoint::Replica::stabilise");

//: `checkpoint::Replica::try_stabilise`
impl Replica {
    pub(super) fn try_stabilise(&mut self, sequence: Sequence) {
        let mine = (sequence, self.identity.id);
        if !self.checkpoints.contains_key(&mine) {
            return;
        }
        let claim = self.checkpoints[&mine].body;
        let mut agreeing = Vec::new();
        for signed in self.checkpoints.values() {
            if signed.body == claim {
                agreeing.push(signed);
            }
        }
        Quorum::gather(&claim, agreeing.as_slice(), self.config.quorum())
            .into_iter()
            .for_each(|proof| self.stabilise(proof));
    }
}
#[cfg(not(clippy))]
const _: () = diversify_guard::expect(148615528200497175, "checkpoint::Replica::try_stabilise");
