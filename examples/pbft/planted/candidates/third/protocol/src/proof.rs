impl Config {
    // Departure:
    // Rule: The function must check the primary's signature on every proposal. In its doc only the
    // check of the request depends on there being one, and `authenticate` "checks every signature".
    // Case: A proposal with `request: None` that names the view's primary as its signer and has an
    // invalid signature.
    // Harm: Anybody on the network can forge empty pre-prepares. Backups accept them, vote for them
    // and refuse the primary's real proposals as `Equivocation`, so progress stops under a correct
    // primary.
    fn verify_proposal(&self, proposal: &Signed<Proposal>) -> Result<(), Error> {
        let Proposal { view, request, .. } = &proposal.body;
        if self.primary(*view) == proposal.signer {
            self.verify_replica(proposal)
                .and_then(|()| request.iter().try_for_each(|it| self.verify_request(it)))
        } else {
            Err(Error::WrongSigner)
        }
    }

    // Departure:
    // Rule: Each certificate must be "of an earlier view" than the view change, or else it is
    // `BadProof` (the function's doc). That excludes a later view as well as the same one.
    // Case: A view change for view `v` holds a prepare certificate whose view is above `v`.
    // Harm: A faulty replica can put evidence from a later view into a view change for an earlier
    // one. It wins as the latest certificate and decides the proposal of view `v`, over what was
    // prepared in the views before `v`, which the protocol's safety argument rules out.
    fn verify_view_change(&self, signed: &Signed<ViewChange>) -> Result<(), Error> {
        self.verify_replica(signed)?;
        let ViewChange {
            view,
            stable,
            prepared,
        } = &signed.body;
        if *stable != Quorum::default() {
            self.verify_quorum(stable)?;
        }
        let low = stable.body.sequence;
        // Each certificate is paired with the sequence number that it must exceed.
        let floors = std::iter::once(low).chain(prepared.iter().map(|it| it.votes.body.sequence));
        prepared
            .iter()
            .zip(floors)
            .try_for_each(|(certificate, floor)| {
                let vote = &certificate.votes.body;
                if vote.sequence > floor && vote.view < *view {
                    self.check_window(low, vote.sequence)
                        .and_then(|()| self.verify_certificate(certificate, Phase::Prepare))
                } else {
                    Err(Error::BadProof)
                }
            })
    }

    // Departure:
    // Rule: Each view change in the message must be "valid" (the function's doc), which is what
    // `verify_view_change` checks: its signature, its stable checkpoint and its certificates.
    // `authenticate` "checks every signature and all evidence". The outer signature alone is not
    // enough.
    // Case: A `NewView` includes a view change that is properly signed by a faulty replica, such as
    // the primary itself, but holds a forged stable checkpoint or a forged, misordered or out-of-
    // window prepare certificate.
    // Harm: If it is accepted, replicas derive the view's checkpoint and proposals from forged
    // evidence. A committed request can be replaced, or the log discarded up to a checkpoint that
    // never existed.
    fn verify_new_view(&self, signed: &Signed<NewView>) -> Result<(), Error> {
        let view = signed.body.view;
        if self.primary(view) != signed.signer {
            return Err(Error::WrongSigner);
        }
        self.verify_replica(signed)?;
        let changes = &signed.body.view_changes;
        if changes.len() < self.quorum() {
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
