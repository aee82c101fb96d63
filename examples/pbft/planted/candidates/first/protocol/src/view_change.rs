impl Replica {
    // Departure:
    // Rule: The view change must carry "the latest prepare certificate of each sequence number
    // after `stable`" (docs of `ViewChange::prepared`, and PBFT's set P), whether or not the slot
    // has a proposal at present.
    // Case: A slot has `prepared` but no `proposal`. That is so in a second view change in a row,
    // since the first cleared every proposal, and after a new view that did not propose that number
    // again.
    // Harm: If the certificate is left out, a request that has committed can be missing from the
    // `NewView`. Its sequence number is then given to another request or to a gap, and correct
    // replicas diverge.
    pub(crate) fn start_view_change(&mut self, view: View) {
        let certificates = self.log.values().filter_map(|slot| slot.prepared.as_ref());
        let report = ViewChange {
            prepared: certificates.cloned().collect(),
            stable: self.stable.clone(),
            view,
        };
        let own = self.identity.sign(report);
        self.broadcast(Message::ViewChange(own.clone()));
        self.view_changes.insert(self.identity.id, own);

        self.log.values_mut().for_each(|slot| slot.proposal = None);
        self.attempts = self.attempts.saturating_add(1);
        (self.view, self.active, self.stalled) = (view, false, 0);
        self.try_open_view();
    }

    // Departure:
    // Rule: View changes "for this view or a later one" count towards the quorum (the function's
    // docs).
    // Case: A quorum of the held view changes are for `self.view` or later, but fewer than a quorum
    // for exactly `self.view`. This happens when one replica times out first, and its change for
    // the next view replaces its stored one.
    // Harm: If later views do not count, the timers of the remaining replicas stop. With at most
    // `f` replicas ahead they do not join the later view either, so the cluster waits for ever on a
    // faulty primary.
    pub(crate) fn age_view_change(&mut self) -> bool {
        let mut missing = self.config.quorum();
        for change in self.view_changes.values() {
            missing -= usize::from(change.body.view >= self.view);
            if missing == 0 {
                self.stalled += 1;
                return self.timeout() <= self.stalled;
            }
        }
        false
    }
}
