impl Replica {
    // Departure:
    // Rule: The view may be opened only with "a quorum of view changes" (the docs of the function
    // and of `NewView::view_changes`). The crate's quorum is `Config::quorum()`, which equals `2f +
    // 1` only when there are exactly `3f + 1` replicas.
    // Case: A cluster of another size, such as 5 or 6 replicas (`f` is 1 and a quorum is 4), whose
    // primary holds 3 view changes for its view.
    // Harm: The primary enters the view and broadcasts a `NewView` with less than a quorum. The
    // other replicas refuse it as `BadProof`, and the primary, now active, never sends a valid one,
    // so view changes fail. So few view changes may also miss a committed request.
    pub(crate) fn try_open_view(&mut self) {
        if !self.active && self.is_primary() {
            let mut opening = NewView {
                view: self.view,
                view_changes: Vec::new(),
            };
            for change in self.view_changes.values() {
                if change.body.view == opening.view {
                    opening.view_changes.push(change.clone());
                }
            }
            if opening.view_changes.len() >= self.config.quorum() {
                let announcement = self.identity.sign(opening);
                self.broadcast(Message::NewView(announcement.clone()));
                self.enter_view(announcement);
            }
        }
    }

    // Departure:
    // Rule: The function must drop only "the view changes up to and including that view" (its doc).
    // The field `view_changes` keeps each one "until that view or a later one begins here", so
    // those for later views must stay.
    // Case: `view_changes` holds a view change for a view above the one that is entered.
    // Harm: If it is dropped, the replica forgets that the peer has already moved on. It no longer
    // counts towards joining the later view or towards the quorum that opens it, so that view
    // change is delayed or stalls.
    fn enter_view(&mut self, signed: Signed<NewView>) {
        let opening = &signed.body;
        self.log.values_mut().for_each(|slot| slot.proposal = None);
        self.pending.values_mut().for_each(|it| it.age = 0);
        self.view_changes
            .retain(|_, change| change.body.view > opening.view);
        self.active = true;
        self.view = opening.view;

        self.stabilise(opening.checkpoint());
        let low = self.stable.body.sequence;
        opening
            .proposals()
            .into_iter()
            .filter(|proposal| proposal.sequence > low)
            .for_each(|proposal| self.accept(proposal));
        self.new_view = Some(signed);
    }
}

impl NewView {
    // Departure:
    // Rule: The function must return the certificate for `sequence` "with the highest view" (its
    // doc), also when its `request` is `None`. A gap filler is prepared and committed like any
    // other proposal.
    // Case: The certificate with the highest view for `sequence` has `request: None`, in particular
    // when a certificate of an earlier view for that number holds a request.
    // Harm: If the empty certificate is passed over, the new view proposes the older request at a
    // number where the gap filler may have committed. Some correct replicas then execute the
    // request there and others nothing, so their states diverge.
    fn latest_certificate(&self, sequence: Sequence) -> Option<&Certificate> {
        use std::cmp::Reverse;

        // `min_by_key` keeps the first of equals.
        self.view_changes
            .iter()
            .flat_map(|change| &change.body.prepared)
            .filter(|it| it.votes.body.sequence == sequence)
            .min_by_key(|it| Reverse(it.votes.body.view))
    }
}
