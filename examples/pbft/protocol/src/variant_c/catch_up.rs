// Written by `cargo diversify`. After editing a body, run `cargo diversify sync`.

#[allow(unused_imports, clippy::wildcard_imports)]
use super::*;

#[cfg(not(clippy))]
#[allow(dead_code)]
mod diversify_guard {
    const SOURCE: &[u8] = include_bytes!("../catch_up.rs");
    include!("diversify-guard.rs");
}

//: `catch_up::Replica::status`

//: `catch_up::Replica::on_status`
impl Replica {
    pub(crate) fn on_status(&mut self, peer: NodeId, status: Status) {
        if self.identity.id != peer {
            let address = |message: Message| (peer, message);
            let view = self.missing_view(status);
            self.outbox.extend(view.map(address));
            for missing in [Self::missing_checkpoints, Self::missing_slots] {
                let batch = missing(self, status);
                self.outbox.extend(batch.into_iter().map(address));
            }
        }
    }
}
#[cfg(not(clippy))]
const _: () = diversify_guard::expect(1975758575208143871, "catch_up::Replica::on_status");

//: `catch_up::Replica::on_committed`
impl Replica {
    pub(crate) fn on_committed(&mut self, certificate: Certificate) -> Result<(), Error> {
        let Vote { sequence: at, .. } = certificate.votes.body;
        let Checkpoint { sequence: low, .. } = self.stable.body;
        self.config.check_window(low, at)?;

        // The slot is taken out and put back. A certificate that it already has is kept.
        let mut taken = self.log.remove(&at).unwrap_or_default();
        let first = taken.committed.is_none();
        taken.committed.get_or_insert(certificate);
        self.log.insert(at, taken);
        first.then_some(()).ok_or(Error::Stale)
    }
}
#[cfg(not(clippy))]
const _: () = diversify_guard::expect(3179842082590196605, "catch_up::Replica::on_committed");

//: `catch_up::Replica::on_snapshot`
impl Replica {
    pub(crate) fn on_snapshot(
        &mut self,
        stable: Quorum<Checkpoint>,
        state: State,
    ) -> Result<(), Error> {
        /// Ordered by checkpoint, and then by whether the state at it is known.
        #[derive(PartialEq, PartialOrd)]
        struct Progress {
            checkpoint: Sequence,
            with_state: bool,
        }

        let held = Progress {
            checkpoint: self.stable.body.sequence,
            with_state: self.snapshots.contains_key(&self.stable.body.sequence),
        };
        let offered = Progress {
            checkpoint: stable.body.sequence,
            with_state: true,
        };
        let gain = state.executed.saturating_sub(self.state.executed);
        (held < offered).then_some(()).ok_or(Error::Stale)?;

        self.stabilise(stable);
        if gain != 0 {
            state.clone_into(&mut self.state);
        }
        *self.snapshots.entry(offered.checkpoint).or_default() = state;
        Ok(())
    }
}
#[cfg(not(clippy))]
const _: () = diversify_guard::expect(7781926206977965753, "catch_up::Replica::on_snapshot");

//: `catch_up::Replica::missing_view`
impl Replica {
    pub(super) fn missing_view(&self, peer: Status) -> Option<Message> {
        use std::cmp::Ordering;

        let message = match (peer.next_view.cmp(&self.view), self.active) {
            (Ordering::Greater, _) => return None,
            (_, false) => {
                let (_, change) = self.view_changes.get_key_value(&self.identity.id)?;
                Message::ViewChange(change.to_owned())
            }
            (_, true) => Message::NewView(self.new_view.as_ref()?.to_owned()),
        };
        Some(message)
    }
}
#[cfg(not(clippy))]
const _: () = diversify_guard::expect(13362070338733947653, "catch_up::Replica::missing_view");

//: `catch_up::Replica::missing_checkpoints`
impl Replica {
    pub(super) fn missing_checkpoints(&self, peer: Status) -> Vec<Message> {
        let Status {
            stable, executed, ..
        } = peer;
        let mut lacking: Vec<Message> = self
            .checkpoints
            .keys()
            .skip_while(|key| key.0 <= stable)
            .filter(|key| key.1 == self.identity.id)
            .map(|key| self.checkpoints[key].clone())
            .map(Message::Checkpoint)
            .collect();

        let at = &self.stable.body.sequence;
        let up_to_date = *at <= stable && *at <= executed;
        if !up_to_date && self.snapshots.contains_key(at) {
            let contents = self.snapshots[at].clone();
            lacking.insert(0, Message::Snapshot(self.stable.clone(), contents));
        }
        lacking
    }
}
#[cfg(not(clippy))]
const _: () = diversify_guard::expect(
    1131378759594112147,
    "catch_up::Replica::missing_checkpoints",
);

//: `catch_up::Replica::missing_slots`
impl Replica {
    pub(super) fn missing_slots(&self, peer: Status) -> Vec<Message> {
        use crate::slot::Slot;
        use std::collections::VecDeque;

        // Built from the last message to the first, down to what the peer has executed.
        let mut lacking = VecDeque::new();
        let mut downwards = self.log.iter().rev();
        while let Some((&at, slot)) = downwards.next()
            && peer.executed < at
        {
            match slot {
                Slot {
                    committed: Some(evidence),
                    ..
                } => lacking.push_front(Message::Committed(evidence.clone())),
                Slot {
                    proposal: Some(open),
                    votes,
                    ..
                } => {
                    let commit = votes.get(&(self.identity.id, Phase::Commit));
                    let prepare = votes.get(&(self.identity.id, Phase::Prepare));
                    for vote in commit.into_iter().chain(prepare) {
                        lacking.push_front(Message::Vote(vote.clone()));
                    }
                    if self.is_primary() {
                        let signed = self.identity.sign(open.clone());
                        lacking.push_front(Message::PrePrepare(signed));
                    }
                }
                _ => {}
            }
        }
        lacking.into()
    }
}
#[cfg(not(clippy))]
const _: () = diversify_guard::expect(13113229455394566663, "catch_up::Replica::missing_slots");
