impl Config {
    // Departure:
    // Rule: The function must check the proposal's signature in every case. Its docs make only the
    // check of the request conditional ("its signature, and the request if there is one"), and the
    // crate's docs say that the network may forge messages.
    // Case: A proposal with `request: None` that names the view's primary as its signer but has an
    // invalid signature.
    // Harm: If it is accepted, anybody can forge null pre-prepares in the primary's name. Backups
    // fill their slots with them and refuse the real proposals as `Equivocation`, so a correct
    // primary makes no progress.
    fn verify_proposal(&self, proposal: &Signed<Proposal>) -> Result<(), Error> {
        let Proposal { view, request, .. } = &proposal.body;
        if self.primary(*view) == proposal.signer {
            self.verify_replica(proposal).and_then(|()| {
                request
                    .as_ref()
                    .map_or(Ok(()), |inner| self.verify_request(inner))
            })
        } else {
            Err(Error::WrongSigner)
        }
    }

    // Departure:
    // Rule: The function must check that each certificate "is of an earlier view" than the view
    // change, or else give `BadProof` (its docs). A later view fails that just as an equal one
    // does.
    // Case: A view change for view `v` holds a prepare certificate whose view is greater than `v`.
    // Harm: If it is accepted, a view change that cannot be honest passes as evidence. Its
    // certificate outranks all those of earlier views when the proposals of view `v` are derived,
    // so they no longer follow from what was prepared before `v`.
    fn verify_view_change(&self, signed: &Signed<ViewChange>) -> Result<(), Error> {
        let ViewChange {
            view,
            stable,
            prepared,
        } = &signed.body;
        self.verify_replica(signed)?;
        if *stable != Quorum::default() {
            self.verify_quorum(stable)?;
        }
        let low = stable.body.sequence;
        // Each certificate is paired with the sequence number that it has to exceed.
        let floors = std::iter::once(low).chain(prepared.iter().map(|it| it.votes.body.sequence));
        prepared.iter().zip(floors).try_for_each(|(proof, floor)| {
            let claim = &proof.votes.body;
            if claim.sequence > floor && claim.view < *view {
                self.check_window(low, claim.sequence)
                    .and_then(|()| self.verify_certificate(proof, Phase::Prepare))
            } else {
                Err(Error::BadProof)
            }
        })
    }

    // Departure:
    // Rule: The function must check that each view change "is valid" (its docs), and `authenticate`
    // "checks every signature and all evidence". That takes `verify_view_change`, not only the
    // sender's signature.
    // Case: A `NewView` holds a view change that is properly signed by a replica but has a forged
    // or unsupported stable checkpoint or prepare certificate. A faulty primary can sign such a one
    // itself.
    // Harm: If it is accepted, replicas derive the view's checkpoint and proposals from forged
    // evidence. A committed request can be replaced, or the log discarded up to a made-up
    // checkpoint, which breaks safety.
    fn verify_new_view(&self, signed: &Signed<NewView>) -> Result<(), Error> {
        let view = signed.body.view;
        let changes = signed.body.view_changes.as_slice();
        if self.primary(view) != signed.signer {
            return Err(Error::WrongSigner);
        }
        self.verify_replica(signed)?;
        if self.quorum() > changes.len() {
            return Err(Error::BadProof);
        }
        changes.iter().enumerate().try_for_each(|(at, change)| {
            let ascending = at == 0 || changes[at - 1].signer < change.signer;
            if ascending && change.body.view == view {
                self.verify_view_change(change)
            } else {
                Err(Error::BadProof)
            }
        })
    }
}
