// Written by `cargo diversify`. After editing a body, run `cargo diversify sync`.

#[allow(unused_imports, clippy::wildcard_imports)]
use super::*;

impl Proposal {
    pub fn vote(&self, phase: Phase) -> Vote {
        let Self {
            view,
            sequence,
            request,
        } = self.clone();
        let digest = digest(&request);
        Vote {
            phase,
            view,
            sequence,
            digest,
        }
    }
}

impl Slot {
    pub(crate) fn record(&mut self, vote: Signed<Vote>) -> Result<(), Error> {
        use std::cmp::Ordering;
        use std::collections::btree_map::Entry;

        match self.votes.entry((vote.signer, vote.body.phase)) {
            Entry::Vacant(place) => {
                place.insert(vote);
                Ok(())
            }
            Entry::Occupied(mut place) => {
                let earlier = &place.get().body;
                match vote.body.view.cmp(&earlier.view) {
                    Ordering::Greater => {
                        place.insert(vote);
                        Ok(())
                    }
                    Ordering::Equal if earlier.digest != vote.body.digest => {
                        Err(Error::Equivocation)
                    }
                    _ => Err(Error::Stale),
                }
            }
        }
    }

    pub(crate) fn certificate(&self, phase: Phase, quorum: usize) -> Option<Certificate> {
        self.proposal.as_ref().and_then(|proposal| {
            let wanted = proposal.vote(phase);
            let mut candidates = Vec::from_iter(self.votes.values());
            candidates.retain(|it| it.body.phase == phase);
            Quorum::gather(&wanted, &candidates, quorum).map(|votes| Certificate {
                request: proposal.request.clone(),
                votes,
            })
        })
    }

    pub(crate) fn prepare(&mut self, quorum: usize) -> Option<Vote> {
        let held_view = self.prepared.as_ref().map(|it| it.votes.body.view);
        let mut fresh = self.certificate(Phase::Prepare, quorum);
        if fresh.as_ref().map(|it| it.votes.body.view) == held_view {
            fresh = None;
        }
        fresh.map(|certificate| {
            let mut commit = self.prepared.insert(certificate).votes.body;
            commit.phase = Phase::Commit;
            commit
        })
    }
}
