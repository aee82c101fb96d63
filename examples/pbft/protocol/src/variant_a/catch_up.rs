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
        if peer != self.identity.id {
            let lacking = self
                .missing_view(status)
                .into_iter()
                .chain(self.missing_checkpoints(status))
                .chain(self.missing_slots(status));
            self.outbox.extend(std::iter::repeat(peer).zip(lacking));
        }
    }
}
#[cfg(not(clippy))]
const _: () = diversify_guard::expect(1975758575208143871, "catch_up::Replica::on_status");

//: `catch_up::Replica::on_committed`
impl Replica {
    pub(crate) fn on_committed(&mut self, certificate: Certificate) -> Result<(), Error> {
        let at = certificate.votes.body.sequence;
        let held = self.log.get(&at).and_then(|slot| slot.committed.as_ref());
        match (
            self.config.check_window(self.stable.body.sequence, at),
            held,
        ) {
            (Ok(()), None) => {
                self.log.entry(at).or_default().committed = Some(certificate);
                Ok(())
            }
            (Ok(()), Some(_)) => Err(Error::Stale),
            (Err(outside), _) => Err(outside),
        }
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
        use std::collections::btree_map::Entry;

        let offered = stable.body.sequence;
        let recency = offered.cmp(&self.stable.body.sequence);
        let kept = match (recency, self.snapshots.entry(offered)) {
            (Ordering::Less, _) | (Ordering::Equal, Entry::Occupied(_)) => {
                return Err(Error::Stale);
            }
            (_, place) => place.or_default(),
        };
        *kept = state;
        if self.state.executed < kept.executed {
            self.state.clone_from(kept);
        }
        self.stabilise(stable);
        Ok(())
    }
}
#[cfg(not(clippy))]
const _: () = diversify_guard::expect(7781926206977965753, "catch_up::Replica::on_snapshot");

//: `catch_up::Replica::missing_view`
impl Replica {
    pub(super) fn missing_view(&self, peer: Status) -> Option<Message> {
        let usable = peer.next_view <= self.view;
        let own_change = self.view_changes.get(&self.identity.id);
        match (own_change, &self.new_view, self.active) {
            (Some(change), _, false) => usable.then(|| Message::ViewChange(change.clone())),
            (_, Some(opening), true) => usable.then(|| Message::NewView(opening.clone())),
            _ => None,
        }
    }
}
#[cfg(not(clippy))]
const _: () = diversify_guard::expect(13362070338733947653, "catch_up::Replica::missing_view");

//: `catch_up::Replica::missing_checkpoints`
impl Replica {
    pub(super) fn missing_checkpoints(&self, peer: Status) -> Vec<Message> {
        use std::ops::Bound::{Excluded, Unbounded};

        let stable = self.stable.body.sequence;
        let snapshot = self
            .snapshots
            .get(&stable)
            .filter(|_| peer.stable < stable || peer.executed < stable)
            .map(|state| Message::Snapshot(self.stable.clone(), state.clone()));
        let own = self
            .checkpoints
            .range((Excluded((peer.stable, NodeId::MAX)), Unbounded))
            .filter(|((_, signer), _)| *signer == self.identity.id)
            .map(|(_, signed)| Message::Checkpoint(signed.clone()));
        snapshot.into_iter().chain(own).collect()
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
        use std::ops::Bound::{Excluded, Unbounded};

        let id = self.identity.id;
        self.log
            .range((Excluded(peer.executed), Unbounded))
            .flat_map(|(_, slot)| match (&slot.committed, &slot.proposal) {
                (None, None) => Vec::new(),
                (Some(certificate), _) => vec![Message::Committed(certificate.clone())],
                (None, Some(proposal)) => {
                    let pre_prepare = self
                        .is_primary()
                        .then(|| Message::PrePrepare(self.identity.sign(proposal.clone())));
                    let own_votes = slot
                        .votes
                        .range((id, Phase::Prepare)..=(id, Phase::Commit))
                        .map(|(_, vote)| Message::Vote(vote.clone()));
                    pre_prepare.into_iter().chain(own_votes).collect()
                }
            })
            .collect()
    }
}
#[cfg(not(clippy))]
const _: () = diversify_guard::expect(13113229455394566663, "catch_up::Replica::missing_slots");
