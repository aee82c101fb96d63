impl Replica {
    // Departure:
    // Rule: The function opens the view only when it "holds a quorum of view changes" (its docs,
    // and those of `NewView::view_changes`). The crate's quorum is `Config::quorum()`, which
    // exceeds `2f + 1` when the number of replicas is not `3f + 1`.
    // Case: A cluster of, say, 5 or 6 replicas, where `f` is 1 and the quorum is 4, and the primary
    // holds 3 view changes for its view.
    // Harm: A view opened with only `2f + 1` view changes has a `NewView` that the backups refuse
    // for lack of a quorum. The primary is active alone and never sends a valid one, so view
    // changes keep failing. So few view changes may also miss a committed request.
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
    // Rule: The function drops only "the view changes up to and including that view" (its docs).
    // `Replica::view_changes` keeps each one "until that view or a later one begins here", so those
    // for later views must stay.
    // Case: `view_changes` holds a view change for a view above the one that `signed` opens.
    // Harm: If it is dropped, the replica forgets that a peer has asked for a later view. It no
    // longer counts towards the `f + 1` needed to join that view, nor towards the quorum that opens
    // it or starts its timer, so the next view change is delayed or stalls.
    fn enter_view(&mut self, signed: Signed<NewView>) {
        let opening = &signed.body;
        self.log.values_mut().for_each(|slot| slot.proposal = None);
        self.pending
            .values_mut()
            .for_each(|waiting| waiting.age = 0);
        self.view_changes
            .retain(|_, change| change.body.view > opening.view);
        (self.view, self.active) = (opening.view, true);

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
    // Rule: The function must give "the certificate for `sequence` with the highest view among the
    // view changes" (its docs). A certificate for a null request (`request: None`) counts like any
    // other.
    // Case: The certificate with the highest view for `sequence` has `request: None`, because a gap
    // was filled. Another view change may hold a certificate of a lower view with a real request.
    // Harm: If null certificates are passed over, the older request is proposed again at a number
    // where the null request may already have committed. Correct replicas then execute different
    // things at one sequence number.
    fn latest_certificate(&self, sequence: Sequence) -> Option<&Certificate> {
        use std::cmp::Reverse;

        // `min_by_key` keeps the first of equals, whereas `max_by_key` keeps the last.
        self.view_changes
            .iter()
            .flat_map(|change| &change.body.prepared)
            .filter(|candidate| candidate.votes.body.sequence == sequence)
            .min_by_key(|candidate| Reverse(candidate.votes.body.view))
    }
}
