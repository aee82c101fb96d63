impl Replica {
    // Departure:
    // Rule: The view is opened only with a quorum of view changes (the function's docs, and those
    // of `NewView::view_changes`). The crate's quorum is `Config::quorum()`, which equals `2f + 1`
    // only when there are exactly `3f + 1` replicas.
    // Case: A cluster of another size, such as 5 or 6 replicas (`f` is 1, the quorum is 4), whose
    // primary holds at least `2f + 1` view changes for its view but fewer than `quorum()`.
    // Harm: A `NewView` sent then has too little evidence, so backups refuse it while the primary
    // becomes active alone, and the view is lost. So few view changes also need not include a
    // correct replica that prepared a committed request.
    pub(crate) fn try_open_view(&mut self) {
        if !self.active && self.is_primary() {
            let mut supporters = Vec::new();
            for change in self.view_changes.values() {
                if change.body.view == self.view {
                    supporters.push(change);
                }
            }
            if supporters.len() >= self.config.quorum() {
                let opening = self.identity.sign(NewView {
                    view: self.view,
                    view_changes: supporters.into_iter().cloned().collect(),
                });
                self.broadcast(Message::NewView(opening.clone()));
                self.enter_view(opening);
            }
        }
    }

    // Departure:
    // Rule: Only the view changes "up to and including that view" are dropped (the function's
    // docs). `Replica::view_changes` keeps each "until that view or a later one begins here".
    // Case: The replica holds a view change for a view later than the one that it enters.
    // Harm: If that is dropped too, the replica forgets that a peer has already left for the later
    // view. The peer no longer counts towards joining, timing or opening that view, so the next
    // view change is delayed or stalls for want of a quorum.
    fn enter_view(&mut self, signed: Signed<NewView>) {
        let opening = &signed.body;
        (self.view, self.active) = (opening.view, true);
        self.view_changes
            .retain(|_, change| change.body.view > opening.view);
        self.pending
            .values_mut()
            .for_each(|waiting| waiting.age = 0);

        self.stabilise(opening.checkpoint());
        self.log.values_mut().for_each(|slot| slot.proposal = None);

        let low = self.stable.body.sequence;
        opening
            .proposals()
            .into_iter()
            .filter(|carried| carried.sequence > low)
            .for_each(|carried| self.accept(carried));
        self.new_view = Some(signed);
    }
}

impl NewView {
    // Departure:
    // Rule: The result is the certificate for `sequence` with the highest view (the function's
    // docs, and PBFT's new-view rule), whether or not it holds a request.
    // Case: The highest certificate for the number has `request: None`, a gap filler that was
    // prepared, while another view change may hold a certificate of an older view with a request.
    // Harm: If certificates without a request are passed over, the new view proposes the older
    // request at a number where the gap filler may have committed. Some replicas then execute the
    // request and others nothing, and their states diverge.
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
