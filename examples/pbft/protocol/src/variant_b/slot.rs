// Written by `cargo diversify`. After editing a body, run `cargo diversify sync`.

#[allow(unused_imports, clippy::wildcard_imports)]
use super::*;

impl Slot {
    pub(crate) fn record(&mut self, vote: Signed<Vote>) -> Result<(), Error> {
        use std::cmp::Ordering::{Equal, Greater, Less};
        use std::collections::btree_map::Entry;

        let new = vote.body;
        let place = self.votes.entry((vote.signer, new.phase));
        let (recency, same_digest) = match &place {
            Entry::Vacant(_) => (Greater, false),
            Entry::Occupied(entry) => {
                let old = &entry.get().body;
                (new.view.cmp(&old.view), new.digest == old.digest)
            }
        };
        match (recency, same_digest) {
            (Greater, _) => {
                place.insert_entry(vote);
                Ok(())
            }
            (Less, _) | (Equal, true) => Err(Error::Stale),
            (Equal, false) => Err(Error::Equivocation),
        }
    }

    pub(crate) fn certificate(&self, phase: Phase, quorum: usize) -> Option<Certificate> {
        match (&self.proposal, self.votes.len() >= quorum) {
            (Some(proposal @ Proposal { request, .. }), true) => {
                let mut ballots = Vec::with_capacity(self.votes.len());
                ballots.extend(self.votes.values());
                Some(Certificate {
                    votes: Quorum::gather(&proposal.vote(phase), &ballots, quorum)?,
                    request: request.clone(),
                })
            }
            // Without a proposal, or with too few votes of any kind, there is nothing to count.
            _ => None,
        }
    }

    pub(crate) fn prepare(&mut self, quorum: usize) -> Option<Vote> {
        let proposed_in = self.proposal.as_ref()?.view;
        let prepared_in = self.prepared.as_ref().map(|it| it.votes.body.view);
        if prepared_in == Some(proposed_in) {
            return None;
        }
        self.certificate(Phase::Prepare, quorum).map(|fresh| {
            let mut commit = self.prepared.insert(fresh).votes.body;
            commit.phase = Phase::Commit;
            commit
        })
    }
}
