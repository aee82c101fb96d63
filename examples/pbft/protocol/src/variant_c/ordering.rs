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
        let Proposal { view, sequence, .. } = proposal;
        let open_view = self.active.then_some(self.view);
        if open_view != Some(view) {
            return Err(Error::WrongView);
        }
        self.config
            .check_window(self.stable.body.sequence, sequence)?;

        // The slot's earlier proposal, if any, is either this one again or a rival.
        let repeated = self
            .log
            .get(&sequence)
            .and_then(|it| it.proposal.as_ref().map(|earlier| *earlier == proposal));
        if let Some(same) = repeated {
            return Err(if same {
                Error::Stale
            } else {
                Error::Equivocation
            });
        }
        self.accept(proposal);
        Ok(())
    }
}
#[cfg(not(clippy))]
const _: () = diversify_guard::expect(8571518496086023901, "ordering::Replica::on_pre_prepare");

//: `ordering::Replica::on_vote`
impl Replica {
    pub(crate) fn on_vote(&mut self, vote: Signed<Vote>) -> Result<(), Error> {
        use crate::slot::Slot;

        let body = vote.body;
        body.view.checked_sub(self.view).ok_or(Error::WrongView)?;
        self.config
            .check_window(self.stable.body.sequence, body.sequence)?;

        let Some(known) = self.log.get_mut(&body.sequence) else {
            // The first message for this number starts its slot.
            let mut fresh = Slot::default();
            let verdict = fresh.record(vote);
            self.log.insert(body.sequence, fresh);
            self.advance(body.sequence);
            return verdict;
        };
        known.record(vote).inspect(|()| self.advance(body.sequence))
    }
}
#[cfg(not(clippy))]
const _: () = diversify_guard::expect(8665752945689775331, "ordering::Replica::on_vote");

//: `ordering::Replica::accept`
impl Replica {
    pub(crate) fn accept(&mut self, proposal: Proposal) {
        use crate::slot::Slot;

        let prepare @ Vote { sequence: at, .. } = proposal.vote(Phase::Prepare);
        // Whatever else is known about this number is carried over.
        let updated = Slot {
            proposal: Some(proposal),
            ..self.log.remove(&at).unwrap_or_default()
        };
        self.log.insert(at, updated);
        self.cast(prepare);
        self.advance(at);
    }
}
#[cfg(not(clippy))]
const _: () = diversify_guard::expect(14419326011542255413, "ordering::Replica::accept");

//: `ordering::Replica::advance`
impl Replica {
    pub(super) fn advance(&mut self, sequence: Sequence) {
        let threshold = self.config.quorum();
        match self.log.get_mut(&sequence).map(|it| it.prepare(threshold)) {
            None => return,
            Some(None) => {}
            Some(Some(vote)) => self.cast(vote),
        }
        // The slot exists from here on, and holds any vote just cast.
        let slot = self.log.entry(sequence).or_default();
        if let (None, Some(_)) = (&slot.committed, &slot.proposal) {
            slot.committed = slot.certificate(Phase::Commit, threshold);
        }
    }
}
#[cfg(not(clippy))]
const _: () = diversify_guard::expect(16405785520832999913, "ordering::Replica::advance");

//: `ordering::Replica::cast`
impl Replica {
    pub(super) fn cast(&mut self, vote: Vote) {
        use crate::slot::Slot;
        use std::collections::btree_map::Entry;

        let Self { identity, log, .. } = self;
        let Vote { sequence, .. } = vote;
        let slot = match log.entry(sequence) {
            Entry::Occupied(held) => held.into_mut(),
            Entry::Vacant(gap) => gap.insert(Slot::default()),
        };

        let own = identity.sign(vote);
        let announcement = Message::Vote(own.to_owned());
        let Ok(()) = slot.record(own) else {
            return;
        };
        self.broadcast(announcement);
    }
}
#[cfg(not(clippy))]
const _: () = diversify_guard::expect(5791967999458337515, "ordering::Replica::cast");
