// Written by `cargo diversify`. After editing a body, run `cargo diversify sync`.

#[allow(unused_imports, clippy::wildcard_imports)]
use super::*;

impl Replica {
    pub fn status(&self) -> Status {
        let mut next_view = View::MAX;
        // No view follows the last one, whether or not it has begun.
        if self.view < next_view {
            next_view = self.next_view();
        }
        let (stable, executed) = (self.stable.body.sequence, self.state.executed);
        Status {
            next_view,
            stable,
            executed,
        }
    }

    pub(crate) fn on_status(&mut self, peer: NodeId, status: Status) {
        if peer != self.identity.id {
            let addressed = |message| (peer, message);
            let opening = self.missing_view(status).map(addressed);
            let mut backlog = self.missing_checkpoints(status);
            backlog.append(&mut self.missing_slots(status));
            let mut letters: Vec<_> = backlog.into_iter().map(addressed).collect();
            self.outbox.extend(opening);
            self.outbox.append(&mut letters);
        }
    }

    pub(crate) fn on_committed(&mut self, certificate: Certificate) -> Result<(), Error> {
        let place = certificate.votes.body.sequence;
        let inside = self.config.check_window(self.stable.body.sequence, place);
        inside.and_then(|()| {
            if self
                .log
                .range(place..=place)
                .any(|(_, held)| held.committed.is_some())
            {
                return Err(Error::Stale);
            }
            let mut slot = self.log.remove(&place).unwrap_or_default();
            slot.committed.get_or_insert(certificate);
            self.log.insert(place, slot);
            Ok(())
        })
    }

    pub(crate) fn on_snapshot(
        &mut self,
        stable: Quorum<Checkpoint>,
        state: State,
    ) -> Result<(), Error> {
        use std::cmp::Ordering;
        let sequence = stable.body.sequence;
        let wanted = match sequence.cmp(&self.stable.body.sequence) {
            Ordering::Less => false,
            Ordering::Equal => !self.snapshots.contains_key(&sequence),
            Ordering::Greater => true,
        };
        if !wanted {
            return Err(Error::Stale);
        }
        let kept = self
            .snapshots
            .entry(sequence)
            .insert_entry(state)
            .into_mut();
        if self.state.executed < kept.executed {
            self.state.clone_from(kept);
        }
        self.stabilise(stable);
        Ok(())
    }

    pub(super) fn missing_view(&self, peer: Status) -> Option<Message> {
        match (peer.next_view <= self.view, self.active, &self.new_view) {
            (true, true, Some(opening)) => Some(Message::NewView(opening.clone())),
            (true, false, _) => self
                .view_changes
                .iter()
                .find(|(id, _)| **id == self.identity.id)
                .map(|(_, own)| Message::ViewChange(own.clone())),
            _ => None,
        }
    }

    pub(super) fn missing_checkpoints(&self, peer: Status) -> Vec<Message> {
        let low = self.stable.body.sequence;
        let mut newest_first: Vec<Message> = self
            .checkpoints
            .iter()
            .rev()
            .take_while(|((sequence, _), _)| *sequence > peer.stable)
            .filter(|((_, signer), _)| *signer == self.identity.id)
            .map(|(_, own)| Message::Checkpoint(own.clone()))
            .collect();
        if let Some(state) = self
            .snapshots
            .get(&low)
            .filter(|_| peer.stable < low || peer.executed < low)
        {
            newest_first.push(Message::Snapshot(self.stable.clone(), state.clone()));
        }
        newest_first.reverse();
        newest_first
    }

    pub(super) fn missing_slots(&self, peer: Status) -> Vec<Message> {
        let own = self.identity.id;
        let lacking = self
            .log
            .iter()
            .skip_while(|(sequence, _)| **sequence <= peer.executed);
        lacking
            .flat_map(|(_, slot)| {
                let stored = |phase| slot.votes.get(&(own, phase)).cloned().map(Message::Vote);
                match (&slot.committed, &slot.proposal) {
                    (Some(proof), _) => [Some(Message::Committed(proof.clone())), None, None],
                    (None, Some(proposal)) => [
                        self.is_primary()
                            .then(|| Message::PrePrepare(self.identity.sign(proposal.clone()))),
                        stored(Phase::Prepare),
                        stored(Phase::Commit),
                    ],
                    (None, None) => [None, None, None],
                }
            })
            .flatten()
            .collect()
    }
}
