impl Config {
    // Departure:
    // Rule: The proposal's signature is always checked; only the check of the request depends on
    // there being one (the function's docs; `authenticate` "checks every signature").
    // Case: A proposal with `request: None` that names the primary as its signer but has an invalid
    // signature.
    // Harm: If it passes, anybody on the network can forge empty pre-prepares. Replicas fill their
    // slots with them and refuse the true primary's proposals as `Equivocation`, which blocks
    // progress in every view.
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
    // Rule: Each certificate must be "of an earlier view" than the view change, or else the result
    // is `BadProof` (the function's docs; a `ViewChange` reports on the views before `view`).
    // Case: A certificate whose `votes.body.view` is greater than the view change's `view`.
    // Harm: If it is accepted, a faulty replica can put a later view's certificate into a view
    // change for an older view. There it outranks every legitimate certificate for its sequence
    // number, and decides that view's proposal on evidence which the protocol forbids.
    fn verify_view_change(&self, signed: &Signed<ViewChange>) -> Result<(), Error> {
        let ViewChange {
            view,
            stable,
            prepared,
        } = &signed.body;
        self.verify_replica(signed)?;
        let at_start = stable.signatures.is_empty() && stable.body == Checkpoint::default();
        if !at_start {
            self.verify_quorum(stable)?;
        }

        let low = stable.body.sequence;
        let floors = std::iter::once(low).chain(prepared.iter().map(|it| it.votes.body.sequence));
        prepared
            .iter()
            .zip(floors)
            .try_for_each(|(evidence, floor)| {
                let claim = &evidence.votes.body;
                if claim.view < *view && claim.sequence > floor {
                    self.check_window(low, claim.sequence)
                        .and_then(|()| self.verify_certificate(evidence, Phase::Prepare))
                } else {
                    Err(Error::BadProof)
                }
            })
    }

    // Departure:
    // Rule: Each view change in a new view must be valid (the function's docs), and `authenticate`
    // "checks every signature and all evidence". That is `verify_view_change`, which covers the
    // stable checkpoint and the prepare certificates as well as the outer signature.
    // Case: A `NewView` holds a view change that is correctly signed, for instance by the faulty
    // primary itself, but whose `stable` quorum or prepare certificates are forged, out of order,
    // out of the window or not of an earlier view.
    // Harm: If only the signature is checked, backups derive the view's checkpoint and proposals
    // from invented evidence. One faulty primary can replace a committed request or make replicas
    // stabilise a checkpoint that never existed.
    fn verify_new_view(&self, signed: &Signed<NewView>) -> Result<(), Error> {
        let opening = &signed.body;
        if self.primary(opening.view) != signed.signer {
            return Err(Error::WrongSigner);
        }
        self.verify_replica(signed)?;

        let changes = &opening.view_changes;
        if changes.len() < self.quorum() {
            return Err(Error::BadProof);
        }
        changes.iter().enumerate().try_for_each(|(at, change)| {
            let ascending = at == 0 || changes[at - 1].signer < change.signer;
            if ascending && change.body.view == opening.view {
                self.verify_view_change(change)
            } else {
                Err(Error::BadProof)
            }
        })
    }
}
