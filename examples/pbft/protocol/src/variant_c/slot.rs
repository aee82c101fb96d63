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

        let new = vote.body;
        match self.votes.entry((vote.signer, new.phase)) {
            Entry::Vacant(place) => {
                place.insert(vote);
                Ok(())
            }
            Entry::Occupied(mut place) => {
                let old = place.get().body;
                match new.view.cmp(&old.view) {
                    Ordering::Greater => {
                        place.insert(vote);
                        Ok(())
                    }
                    Ordering::Equal if new.digest != old.digest => Err(Error::Equivocation),
                    Ordering::Equal | Ordering::Less => Err(Error::Stale),
                }
            }
        }
    }
}
#[cfg(not(clippy))]
const _: () = diversify_guard::expect(4155538977508078795, "slot::Slot::record");

//: `slot::Slot::certificate`
impl Slot {
    pub(crate) fn certificate(&self, phase: Phase, quorum: usize) -> Option<Certificate> {
        let Self {
            proposal: Some(accepted @ Proposal { request, .. }),
            votes: cast,
            ..
        } = self
        else {
            return None;
        };
        let wanted = accepted.vote(phase);
        let mut agreeing = Vec::new();
        for signed in cast.values() {
            if signed.body == wanted {
                agreeing.push(signed);
            }
        }
        Quorum::gather(&wanted, agreeing.as_slice(), quorum).map(|votes| Certificate {
            votes,
            request: request.to_owned(),
        })
    }
}
#[cfg(not(clippy))]
const _: () = diversify_guard::expect(11359837135028055929, "slot::Slot::certificate");

//: `slot::Slot::prepare`
impl Slot {
    pub(crate) fn prepare(&mut self, quorum: usize) -> Option<Vote> {
        let found = self.certificate(Phase::Prepare, quorum);
        let (view, sequence, digest) = match (&found, &self.prepared) {
            (None, _) => return None,
            (Some(new), Some(old)) if new.votes.body.view == old.votes.body.view => return None,
            (Some(Certificate { votes, .. }), _) => {
                (votes.body.view, votes.body.sequence, votes.body.digest)
            }
        };
        self.prepared = found;
        Some(Vote {
            phase: Phase::Commit,
            view,
            sequence,
            digest,
        })
    }
}
#[cfg(not(clippy))]
const _: () = diversify_guard::expect(1392196006709959851, "slot::Slot::prepare");
