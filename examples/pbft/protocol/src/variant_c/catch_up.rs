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
impl Replica {
    pub fn status(&self) -> Status {
        let Self { view, .. } = *self;
        let Checkpoint {
            sequence: stable, ..
        } = self.stable.body;
        let &State { executed, .. } = Self::state(self);

        // The lowest view that can still begin is at most one step from the present one.
        let step = u64::from(Self::next_view(self) != view);
        Status {
            stable,
            executed,
            next_view: view + step,
        }
    }
}
#[cfg(not(clippy))]
const _: () = diversify_guard::expect(2348536561824569639, "catch_up::Replica::status");

//: `catch_up::Replica::on_status`
impl Replica {
    pub(crate) fn on_status(&mut self, peer: NodeId, status: Status) {
        use std::collections::VecDeque;

        if self.identity.id != peer {
            // The slots go behind the checkpoints, and the view in front of them.
            let mut queue = VecDeque::from(self.missing_checkpoints(status));
            queue.append(&mut self.missing_slots(status).into());
            if let Some(view) = self.missing_view(status) {
                queue.push_front(view);
            }
            let letters = std::iter::from_fn(|| Some(peer).zip(queue.pop_front()));
            self.outbox.extend(letters);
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
        let me = self.identity.id;
        // At most one of these two gives a message, and nothing is copied until it is asked for.
        let opening = self
            .new_view
            .iter()
            .take(usize::from(self.active))
            .map(|it| Message::NewView(it.clone()));
        let leaving = self
            .view_changes
            .range(me..=me)
            .take(usize::from(!self.active))
            .map(|(_, it)| Message::ViewChange(it.clone()));

        let lead = self.view.checked_sub(peer.next_view);
        lead.and_then(|_| opening.chain(leaving).next())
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
