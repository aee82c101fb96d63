// Written by `cargo diversify`. After editing a body, run `cargo diversify sync`.

#[allow(unused_imports, clippy::wildcard_imports)]
use super::*;

impl Replica {
    pub(crate) fn on_status(&mut self, peer: NodeId, status: Status) {
        let batches = if peer == self.identity.id {
            return;
        } else {
            [
                self.missing_view(status).into_iter().collect(),
                self.missing_checkpoints(status),
                self.missing_slots(status),
            ]
        };
        self.outbox.reserve(batches.iter().map(Vec::len).sum());
        for batch in batches {
            self.outbox
                .extend(batch.into_iter().map(|message| (peer, message)));
        }
    }

    pub(crate) fn on_committed(&mut self, certificate: Certificate) -> Result<(), Error> {
        let at = certificate.votes.body.sequence;
        self.config.check_window(self.stable.body.sequence, at)?;
        match self.log.get(&at).and_then(|slot| slot.committed.as_ref()) {
            None => {
                self.log.entry(at).or_default().committed = Some(certificate);
                Ok(())
            }
            Some(_) => Err(Error::Stale),
        }
    }

    pub(crate) fn on_snapshot(
        &mut self,
        stable: Quorum<Checkpoint>,
        state: State,
    ) -> Result<(), Error> {
        use std::cmp::Ordering::{Equal, Greater};
        use std::collections::btree_map::Entry;

        let offered = stable.body.sequence;
        let place = self.snapshots.entry(offered);
        let kept = match (place, offered.cmp(&self.stable.body.sequence)) {
            (place, Greater) | (place @ Entry::Vacant(_), Equal) => place.insert_entry(state),
            _ => return Err(Error::Stale),
        };
        let snapshot = kept.get();
        if self.state.executed < snapshot.executed {
            self.state.clone_from(snapshot);
        }
        self.stabilise(stable);
        Ok(())
    }

    pub(super) fn missing_view(&self, peer: Status) -> Option<Message> {
        let mut opening = self.new_view.as_ref();
        let mut change = None;
        if !self.active {
            (opening, change) = (None, self.view_changes.get(&self.identity.id));
        }
        if peer.next_view > self.view {
            (opening, change) = (None, None);
        }
        let message = change.cloned().map(Message::ViewChange);
        message.or_else(|| opening.cloned().map(Message::NewView))
    }

    pub(super) fn missing_checkpoints(&self, peer: Status) -> Vec<Message> {
        use std::ops::Bound::{Excluded, Unbounded};

        let stable = &self.stable;
        let behind = peer.executed < stable.body.sequence || peer.stable < stable.body.sequence;
        let snapshot = self.snapshots.get(&stable.body.sequence).filter(|_| behind);
        let snapshot = snapshot.map(|state| Message::Snapshot(stable.clone(), state.clone()));
        let later = (Excluded((peer.stable, u64::MAX)), Unbounded);
        let own = self
            .checkpoints
            .range(later)
            .filter(|(key, _)| key.1 == self.identity.id)
            .map(|(_, signed)| Message::Checkpoint(signed.clone()));
        snapshot.into_iter().chain(own).collect()
    }

    pub(super) fn missing_slots(&self, peer: Status) -> Vec<Message> {
        let id = self.identity.id;
        let newest_first = self.log.iter().rev();
        // Built back to front, and turned round at the end.
        let mut missing = Vec::new();
        for (_, slot) in newest_first.take_while(|&(&sequence, _)| sequence > peer.executed) {
            match (&slot.proposal, &slot.committed) {
                (Some(proposal), None) => {
                    let own = slot.votes.range((id, Phase::Prepare)..=(id, Phase::Commit));
                    missing.extend(own.rev().map(|(_, vote)| Message::Vote(vote.clone())));
                    if self.is_primary() {
                        let signed = self.identity.sign(proposal.clone());
                        missing.push(Message::PrePrepare(signed));
                    }
                }
                (_, committed) => missing.extend(committed.clone().map(Message::Committed)),
            }
        }
        missing.reverse();
        missing
    }
}
