impl Replica {
    // Departure:
    // Rule: The view change must carry "the latest prepare certificate of each sequence number
    // after `stable`" (docs of `ViewChange::prepared`), whether or not the slot has a proposal at
    // present.
    // Case: A slot has `prepared` but no `proposal`. That is so for every prepared slot in a second
    // view change in a row, since the first one cleared the proposals.
    // Harm: If such certificates are left out, the new view does not learn of requests that may
    // have committed. It can give their sequence numbers to other requests, so that correct
    // replicas diverge.
    pub(crate) fn start_view_change(&mut self, view: View) {
        let certificates = self.log.values().filter_map(|slot| slot.prepared.as_ref());
        let report = ViewChange {
            view,
            prepared: certificates.cloned().collect(),
            stable: self.stable.clone(),
        };

        self.log.values_mut().for_each(|slot| slot.proposal = None);
        self.attempts = self.attempts.saturating_add(1);
        (self.view, self.active, self.stalled) = (view, false, 0);

        let own = self.identity.sign(report);
        let message = Message::ViewChange(own.clone());
        self.view_changes.insert(own.signer, own);
        self.broadcast(message);
        self.try_open_view();
    }

    // Departure:
    // Rule: The function must count the view changes that are "for this view or a later one" (its
    // docs).
    // Case: A quorum of the view changes held are for `self.view` or later, but fewer than a quorum
    // for exactly `self.view`. That happens when one peer times out first and its newer view change
    // replaces the one held.
    // Harm: If only equal views count, the timer stops. The view cannot open, and fewer than `f +
    // 1` replicas ask for the next, so nobody joins that either: the replicas wait for ever.
    pub(crate) fn age_view_change(&mut self) -> bool {
        let mut missing = self.config.quorum();
        for change in self.view_changes.values() {
            if change.body.view >= self.view {
                missing -= 1;
                if missing == 0 {
                    self.stalled += 1;
                    return self.timeout() <= self.stalled;
                }
            }
        }
        false
    }
}
