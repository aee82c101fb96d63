// Written by `cargo diversify`. After editing a body, run `cargo diversify sync`.

#[allow(unused_imports, clippy::wildcard_imports)]
use super::*;

impl Replica {
    pub fn status(&self) -> Status {
        let mut status = Status {
            executed: self.state.executed,
            stable: self.stable.body.sequence,
            next_view: self.view,
        };
        // An inactive replica can still enter its present view.
        if self.active {
            status.next_view = self.next_view();
        }
        status
    }

    pub(crate) fn on_status(&mut self, peer: NodeId, status: Status) {
        if self.identity.id != peer {
            let missing = self
                .missing_view(status)
                .into_iter()
                .chain(self.missing_checkpoints(status))
                .chain(self.missing_slots(status));
            self.outbox.extend(std::iter::repeat(peer).zip(missing));
        }
    }

    pub(crate) fn on_committed(&mut self, certificate: Certificate) -> Result<(), Error> {
        let at = certificate.votes.body.sequence;
        let vacant = self
            .log
            .get(&at)
            .is_none_or(|slot| slot.committed.is_none());
        match (
            vacant,
            self.config.check_window(self.stable.body.sequence, at),
        ) {
            (true, Ok(())) => {
                self.log.entry(at).or_default().committed = Some(certificate);
                Ok(())
            }
            (false, Ok(())) => Err(Error::Stale),
            (_, outside) => outside,
        }
    }

    pub(crate) fn on_snapshot(
        &mut self,
        stable: Quorum<Checkpoint>,
        state: State,
    ) -> Result<(), Error> {
        use std::cmp::Ordering;

        let at = stable.body.sequence;
        let wanted = match at.cmp(&self.stable.body.sequence) {
            Ordering::Greater => true,
            Ordering::Equal => !self.snapshots.contains_key(&at),
            Ordering::Less => false,
        };
        let snapshot = match (wanted, state.executed.cmp(&self.state.executed)) {
            (false, _) => return Err(Error::Stale),
            (true, Ordering::Greater) => {
                self.state = state;
                self.state.clone()
            }
            (true, _) => state,
        };
        self.snapshots.entry(at).insert_entry(snapshot);
        self.stabilise(stable);
        Ok(())
    }

    pub(super) fn missing_view(&self, peer: Status) -> Option<Message> {
        let wanted = peer.next_view <= self.view;
        if !self.active {
            return self
                .view_changes
                .get(&self.identity.id)
                .filter(|_| wanted)
                .cloned()
                .map(Message::ViewChange);
        }
        let opening = self.new_view.as_ref()?;
        wanted.then(|| Message::NewView(opening.clone()))
    }

    pub(super) fn missing_checkpoints(&self, peer: Status) -> Vec<Message> {
        use std::ops::Bound::{Excluded, Unbounded};

        let at = self.stable.body.sequence;
        let snapshot = match (
            self.snapshots.get(&at),
            peer.stable < at,
            peer.executed < at,
        ) {
            (None, _, _) | (_, false, false) => None,
            (Some(held), _, _) => Some(Message::Snapshot(self.stable.clone(), held.clone())),
        };
        let own = self
            .checkpoints
            .range((Excluded((peer.stable, u64::MAX)), Unbounded))
            .filter(|(key, _)| key.1 == self.identity.id)
            .map(|(_, signed)| Message::Checkpoint(signed.clone()));
        snapshot.into_iter().chain(own).collect()
    }

    pub(super) fn missing_slots(&self, peer: Status) -> Vec<Message> {
        use std::ops::Bound::{Excluded, Unbounded};

        let id = self.identity.id;
        let mut missing = Vec::new();
        for (_, slot) in self.log.range((Excluded(peer.executed), Unbounded)) {
            match (&slot.committed, &slot.proposal) {
                (None, None) => {}
                (None, Some(proposal)) => {
                    let signed = self
                        .is_primary()
                        .then(|| self.identity.sign(proposal.clone()));
                    missing.extend(signed.map(Message::PrePrepare));
                    let own = slot.votes.range((id, Phase::Prepare)..=(id, Phase::Commit));
                    missing.extend(own.map(|(_, vote)| Message::Vote(vote.clone())));
                }
                (Some(proof), _) => missing.push(Message::Committed(proof.clone())),
            }
        }
        missing
    }
}
