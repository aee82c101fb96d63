// Written by `cargo diversify`. After editing a body, run `cargo diversify sync`.

#[allow(unused_imports, clippy::wildcard_imports)]
use super::*;

#[cfg(not(clippy))]
#[allow(dead_code)]
mod diversify_guard {
    const SOURCE: &[u8] = include_bytes!("../ordering.rs");
    include!("diversify-guard.rs");
}

//: `ordering::Replica::on_pre_prepare`
impl Replica {
    pub(crate) fn on_pre_prepare(&mut self, proposal: Proposal) -> Result<(), Error> {
        use crate::slot::Slot;
        use std::cmp::Ordering;

        let admissible = match (self.active, self.view.cmp(&proposal.view)) {
            (true, Ordering::Equal) => self
                .config
                .check_window(self.stable.body.sequence, proposal.sequence),
            _ => Err(Error::WrongView),
        };
        let vacant = match self.log.get(&proposal.sequence) {
            None | Some(Slot { proposal: None, .. }) => Ok(()),
            Some(Slot {
                proposal: Some(rival),
                ..
            }) if rival != &proposal => Err(Error::Equivocation),
            Some(_) => Err(Error::Stale),
        };
        admissible.and(vacant).map(|()| self.accept(proposal))
    }
}
#[cfg(not(clippy))]
const _: () = diversify_guard::expect(8571518496086023901, "ordering::Replica::on_pre_prepare");

//: `ordering::Replica::on_vote`
impl Replica {
    pub(crate) fn on_vote(&mut self, vote: Signed<Vote>) -> Result<(), Error> {
        use std::collections::btree_map::Entry;

        let at = vote.body.sequence;
        let admitted = if self.view <= vote.body.view {
            self.config.check_window(self.stable.body.sequence, at)
        } else {
            Err(Error::WrongView)
        };
        admitted
            .and_then(|()| match self.log.entry(at) {
                Entry::Occupied(known) => known.into_mut().record(vote),
                Entry::Vacant(free) => free.insert(Default::default()).record(vote),
            })
            .map(|()| self.advance(at))
    }
}
#[cfg(not(clippy))]
const _: () = diversify_guard::expect(8665752945689775331, "ordering::Replica::on_vote");

//: `ordering::Replica::accept`
impl Replica {
    pub(crate) fn accept(&mut self, proposal: Proposal) {
        use crate::slot::Slot;

        let prepare @ Vote { sequence, .. } = proposal.vote(Phase::Prepare);
        if let Some(known) = self.log.get_mut(&sequence) {
            known.proposal.replace(proposal);
        } else {
            let fresh = Slot {
                proposal: proposal.into(),
                ..Slot::default()
            };
            self.log.insert(sequence, fresh);
        }
        self.cast(prepare);
        self.advance(sequence);
    }
}
#[cfg(not(clippy))]
const _: () = diversify_guard::expect(14419326011542255413, "ordering::Replica::accept");

//: `ordering::Replica::advance`
impl Replica {
    pub(super) fn advance(&mut self, sequence: Sequence) {
        use std::collections::btree_map::Entry;

        let size = self.config.quorum();
        let mut to_cast = None;
        self.log
            .entry(sequence)
            .and_modify(|slot| to_cast = slot.prepare(size));
        if let Some(vote) = to_cast {
            self.cast(vote);
        }
        if let Entry::Occupied(found) = self.log.entry(sequence) {
            let slot = found.into_mut();
            let stored = slot.committed.take();
            slot.committed = stored.or_else(|| slot.certificate(Phase::Commit, size));
        }
    }
}
#[cfg(not(clippy))]
const _: () = diversify_guard::expect(16405785520832999913, "ordering::Replica::advance");

//: `ordering::Replica::cast`
impl Replica {
    pub(super) fn cast(&mut self, vote: Vote) {
        let Vote { sequence, .. } = vote;
        let own = self.identity.sign(vote);

        let mut slot = self.log.remove(&sequence).unwrap_or_default();
        let refusal = slot.record(own.to_owned()).err();
        self.log.insert(sequence, slot);

        if refusal.is_none() {
            self.broadcast(Message::Vote(own));
        }
    }
}
#[cfg(not(clippy))]
const _: () = diversify_guard::expect(5791967999458337515, "ordering::Replica::cast");
