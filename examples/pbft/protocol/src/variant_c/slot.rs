// Written by `cargo diversify`. After editing a body, run `cargo diversify sync`.

#[allow(unused_imports, clippy::wildcard_imports)]
use super::*;

impl Proposal {
    pub fn vote(&self, phase: Phase) -> Vote {
        let Self { view, sequence, .. } = *self;
        let ballot = |request: &Option<Signed<crate::Request>>| Vote {
            digest: digest(request),
            sequence,
            view,
            phase,
        };
        if self.request.is_none() {
            return ballot(&None);
        }
        ballot(&self.request)
    }
}

impl Slot {
    pub(crate) fn record(&mut self, vote: Signed<Vote>) -> Result<(), Error> {
        let Vote {
            phase,
            view,
            digest,
            ..
        } = vote.body;
        let place = (vote.signer, phase);
        let refusal = self
            .votes
            .range(place..=place)
            .map(|(_, earlier)| &earlier.body)
            .find_map(|earlier| {
                earlier
                    .view
                    .checked_sub(view)
                    .map(|lead| (lead, earlier.digest))
            })
            .map(|(lead, voted)| {
                if lead > 0 || voted == digest {
                    Error::Stale
                } else {
                    Error::Equivocation
                }
            });
        refusal.map_or(Ok(()), Err)?;
        self.votes.extend([(place, vote)]);
        Ok(())
    }

    pub(crate) fn certificate(&self, phase: Phase, quorum: usize) -> Option<Certificate> {
        let proposal = self.proposal.as_ref()?;
        let mut votes = Quorum {
            body: proposal.vote(phase),
            signatures: BTreeMap::new(),
        };
        for cast in self.votes.values() {
            if cast.body == votes.body {
                votes.signatures.insert(cast.signer, cast.signature);
            }
        }
        (votes.signatures.len() >= quorum).then(|| Certificate {
            votes,
            request: proposal.request.clone(),
        })
    }

    pub(crate) fn prepare(&mut self, quorum: usize) -> Option<Vote> {
        let view = self.proposal.as_ref()?.view;
        if matches!(&self.prepared, Some(held) if held.votes.body.view == view) {
            return None;
        }
        let fresh = self.certificate(Phase::Prepare, quorum)?;
        let mut vote = self.prepared.insert(fresh).votes.body;
        vote.phase = Phase::Commit;
        Some(vote)
    }
}
