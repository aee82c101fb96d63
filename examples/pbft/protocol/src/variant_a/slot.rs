// Written by `cargo diversify`. After editing a body, run `cargo diversify sync`.

#[allow(unused_imports, clippy::wildcard_imports)]
use super::*;

#[cfg(not(clippy))]
#[allow(dead_code)]
mod diversify_guard {
    const SOURCE: &[u8] = include_bytes!("../slot.rs");
    include!("diversify-guard.rs");
}

//: `slot::Proposal::vote`

//: `slot::Slot::record`
impl Slot {
    pub(crate) fn record(&mut self, vote: Signed<Vote>) -> Result<(), Error> {
        use std::cmp::Ordering;
        use std::collections::btree_map::Entry;

        let held = match self.votes.entry((vote.signer, vote.body.phase)) {
            Entry::Occupied(place) => place.into_mut(),
            Entry::Vacant(place) => {
                place.insert(vote);
                return Ok(());
            }
        };
        match vote.body.view.cmp(&held.body.view) {
            Ordering::Greater => {
                *held = vote;
                Ok(())
            }
            Ordering::Equal if vote.body.digest != held.body.digest => Err(Error::Equivocation),
            Ordering::Equal | Ordering::Less => Err(Error::Stale),
        }
    }
}
#[cfg(not(clippy))]
const _: () = diversify_guard::expect(4155538977508078795, "slot::Slot::record");

//: `slot::Slot::certificate`
impl Slot {
    pub(crate) fn certificate(&self, phase: Phase, quorum: usize) -> Option<Certificate> {
        self.proposal.as_ref().and_then(|accepted| {
            let wanted = accepted.vote(phase);
            let in_phase = Vec::from_iter(self.votes.values().filter(|it| it.body.phase == phase));
            Quorum::gather(&wanted, &in_phase, quorum).map(|votes| Certificate {
                request: accepted.request.clone(),
                votes,
            })
        })
    }
}
#[cfg(not(clippy))]
const _: () = diversify_guard::expect(11359837135028055929, "slot::Slot::certificate");

//: `slot::Slot::prepare`
