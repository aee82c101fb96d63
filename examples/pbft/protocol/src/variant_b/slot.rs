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
        let Vote {
            phase,
            view,
            digest: voted_for,
            ..
        } = vote.body;
        let place = (vote.signer, phase);

        // By how many views the stored vote is ahead, and whether it agrees. `None` if it is behind.
        let obstacle = self.votes.get(&place).and_then(|Signed { body, .. }| {
            let lead = body.view.checked_sub(view);
            lead.map(|lead| (lead, body.digest == voted_for))
        });
        match obstacle {
            Some((0, false)) => Err(Error::Equivocation),
            Some(_) => Err(Error::Stale),
            None => {
                self.votes.extend([(place, vote)]);
                Ok(())
            }
        }
    }
}
#[cfg(not(clippy))]
const _: () = diversify_guard::expect(4155538977508078795, "slot::Slot::record");

//: `slot::Slot::certificate`
impl Slot {
    pub(crate) fn certificate(&self, phase: Phase, quorum: usize) -> Option<Certificate> {
        // Too few votes of any kind settle the matter before the request is hashed.
        match (self.votes.len() >= quorum, &self.proposal) {
            (true, Some(proposal @ Proposal { request, .. })) => {
                let mut ballots = Vec::with_capacity(self.votes.len());
                ballots.extend(self.votes.values());
                let backing = Quorum::gather(&proposal.vote(phase), ballots.as_slice(), quorum);
                backing.map(|votes| Certificate {
                    votes,
                    request: request.to_owned(),
                })
            }
            _ => None,
        }
    }
}
#[cfg(not(clippy))]
const _: () = diversify_guard::expect(11359837135028055929, "slot::Slot::certificate");

//: `slot::Slot::prepare`
impl Slot {
    pub(crate) fn prepare(&mut self, quorum: usize) -> Option<Vote> {
        let prepared_in = self.prepared.as_ref().map(|held| held.votes.body.view);
        self.certificate(Phase::Prepare, quorum)
            .filter(|fresh| prepared_in != Some(fresh.votes.body.view))
            .map(|fresh| {
                let mut commit = self.prepared.insert(fresh).votes.body;
                commit.phase = Phase::Commit;
                commit
            })
    }
}
#[cfg(not(clippy))]
const _: () = diversify_guard::expect(1392196006709959851, "slot::Slot::prepare");
