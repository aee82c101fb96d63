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
        let running = self.active.then_some(self.view);
        running.filter(|&it| it == view).ok_or(Error::WrongView)?;
        self.config
            .check_window(self.stable.body.sequence, sequence)?;

        // A slot that is created here is empty, so the proposal goes into it.
        let Some(earlier) = &self.log.entry(sequence).or_default().proposal else {
            self.accept(proposal);
            return Ok(());
        };
        Err(if *earlier == proposal {
            Error::Stale
        } else {
            Error::Equivocation
        })
    }
}
#[cfg(not(clippy))]
const _: () = diversify_guard::expect(8571518496086023901, "ordering::Replica::on_pre_prepare");

//: `ordering::Replica::on_vote`
impl Replica {
    pub(crate) fn on_vote(&mut self, vote: Signed<Vote>) -> Result<(), Error> {
        let at = vote.body.sequence;
        let timely = (vote.body.view >= self.view).then_some(());
        timely
            .ok_or(Error::WrongView)
            .and_then(|()| self.config.check_window(self.stable.body.sequence, at))?;

        let mut slot = self.log.remove(&at).unwrap_or_default();
        let verdict = slot.record(vote);
        self.log.insert(at, slot);
        if verdict.is_ok() {
            self.advance(at);
        }
        verdict
    }
}
#[cfg(not(clippy))]
const _: () = diversify_guard::expect(8665752945689775331, "ordering::Replica::on_vote");

//: `ordering::Replica::accept`
impl Replica {
    pub(crate) fn accept(&mut self, proposal: Proposal) {
        let at = proposal.sequence;
        let place = &mut self.log.entry(at).or_default().proposal;
        let prepare = place.insert(proposal).vote(Phase::Prepare);
        self.cast(prepare);
        self.advance(at);
    }
}
#[cfg(not(clippy))]
const _: () = diversify_guard::expect(14419326011542255413, "ordering::Replica::accept");

//: `ordering::Replica::advance`
impl Replica {
    pub(super) fn advance(&mut self, sequence: Sequence) {
        let needed = self.config.quorum();
        let Some(slot) = self.log.get_mut(&sequence) else {
            return;
        };
        let undecided = slot.committed.is_none();
        if let Some(vote) = slot.prepare(needed) {
            self.cast(vote);
        }
        // The vote just cast may be the one that completes the commit certificate.
        if undecided {
            self.log
                .entry(sequence)
                .and_modify(|it| it.committed = it.certificate(Phase::Commit, needed));
        }
    }
}
#[cfg(not(clippy))]
const _: () = diversify_guard::expect(16405785520832999913, "ordering::Replica::advance");

//: `ordering::Replica::cast`
impl Replica {
    pub(super) fn cast(&mut self, vote: Vote) {
        let own = self.identity.sign(vote);
        let verdict = match self.log.get_mut(&vote.sequence) {
            Some(slot) => slot.record(own.clone()),
            None => {
                let mut fresh = crate::slot::Slot::default();
                let verdict = fresh.record(own.clone());
                self.log.insert(vote.sequence, fresh);
                verdict
            }
        };
        if verdict == Ok(()) {
            self.broadcast(Message::Vote(own));
        }
    }
}
#[cfg(not(clippy))]
const _: () = diversify_guard::expect(5791967999458337515, "ordering::Replica::cast");
