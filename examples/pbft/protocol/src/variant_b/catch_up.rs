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
        let batches = (peer != self.identity.id).then(|| {
            [
                self.missing_view(status).into_iter().collect::<Vec<_>>(),
                self.missing_checkpoints(status),
                self.missing_slots(status),
            ]
        });
        let mut addressed: Vec<_> = batches
            .unwrap_or_default()
            .into_iter()
            .flatten()
            .map(|message| (peer, message))
            .collect();
        self.outbox.append(&mut addressed);
    }
}
#[cfg(not(clippy))]
const _: () = diversify_guard::expect(1975758575208143871, "catch_up::Replica::on_status");

//: `catch_up::Replica::on_committed`
impl Replica {
    pub(crate) fn on_committed(&mut self, certificate: Certificate) -> Result<(), Error> {
        use crate::slot::Slot;

        let Vote { sequence, .. } = certificate.votes.body;
        let in_window = self
            .config
            .check_window(self.stable.body.sequence, sequence);
        in_window.and_then(|()| match self.log.get_mut(&sequence) {
            Some(Slot {
                committed: Some(_), ..
            }) => Err(Error::Stale),
            Some(Slot {
                committed: free, ..
            }) => {
                free.replace(certificate);
                Ok(())
            }
            None => {
                let fresh = Slot {
                    committed: Some(certificate),
                    ..Slot::default()
                };
                self.log.insert(sequence, fresh);
                Ok(())
            }
        })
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
        use std::cmp::Ordering;

        let at = stable.body.sequence;
        match at.cmp(&self.stable.body.sequence) {
            Ordering::Greater => self.stabilise(stable),
            // The checkpoint is stable already, and only its state is missing.
            Ordering::Equal if !self.snapshots.contains_key(&at) => {}
            Ordering::Equal | Ordering::Less => return Err(Error::Stale),
        }
        if self.state.executed < state.executed {
            self.snapshots.insert(at, state.clone());
            self.state = state;
        } else {
            self.snapshots.insert(at, state);
        }
        Ok(())
    }
}
#[cfg(not(clippy))]
const _: () = diversify_guard::expect(7781926206977965753, "catch_up::Replica::on_snapshot");

//: `catch_up::Replica::missing_view`
impl Replica {
    pub(super) fn missing_view(&self, peer: Status) -> Option<Message> {
        let useful = peer.next_view <= self.view;
        match (self.active, &self.new_view) {
            (true, Some(opening)) => useful.then(|| Message::NewView(opening.clone())),
            (true, None) => None,
            (false, _) => self
                .view_changes
                .get(&self.identity.id)
                .filter(|_| useful)
                .cloned()
                .map(Message::ViewChange),
        }
    }
}
#[cfg(not(clippy))]
const _: () = diversify_guard::expect(13362070338733947653, "catch_up::Replica::missing_view");

//: `catch_up::Replica::missing_checkpoints`
impl Replica {
    pub(super) fn missing_checkpoints(&self, peer: Status) -> Vec<Message> {
        use std::collections::VecDeque;

        // Walk down from the newest checkpoint until one is reached that the peer has passed.
        let mut lacking = VecDeque::new();
        for (key, signed) in self.checkpoints.iter().rev() {
            if key.0 <= peer.stable {
                break;
            }
            if key.1 == self.identity.id {
                lacking.push_front(Message::Checkpoint(signed.to_owned()));
            }
        }
        match self.snapshots.get_key_value(&self.stable.body.sequence) {
            Some((at, state))
                if [peer.stable, peer.executed]
                    .iter()
                    .any(|reached| reached < at) =>
            {
                lacking.push_front(Message::Snapshot(self.stable.to_owned(), state.to_owned()));
            }
            _ => {}
        }
        lacking.into()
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
        use std::collections::VecDeque;

        // The list is built from its end, starting at the highest slot.
        let unexecuted = self
            .log
            .iter()
            .rev()
            .take_while(|entry| peer.executed < *entry.0);
        let mut lacking = VecDeque::new();
        for (_, slot) in unexecuted {
            if let Some(proof) = slot.committed.to_owned() {
                lacking.push_front(Message::Committed(proof));
                continue;
            }
            let Some(open) = slot.proposal.as_ref() else {
                continue;
            };
            [Phase::Commit, Phase::Prepare]
                .into_iter()
                .filter_map(|phase| slot.votes.get(&(self.identity.id, phase)))
                .for_each(|own| lacking.push_front(Message::Vote(own.to_owned())));
            if self.is_primary() {
                let signed = self.identity.sign(open.to_owned());
                lacking.push_front(Message::PrePrepare(signed));
            }
        }
        lacking.into()
    }
}
#[cfg(not(clippy))]
const _: () = diversify_guard::expect(13113229455394566663, "catch_up::Replica::missing_slots");
