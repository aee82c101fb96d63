impl Replica {
    // Departure:
    // Rule: The view change must report the prepare certificate of every slot that has one, whether
    // or not the slot has a proposal now. `ViewChange::prepared` is "the latest prepare certificate
    // of each sequence number after `stable`".
    // Case: A slot has `prepared` set and `proposal` is `None`. This holds for every prepared slot
    // when a second view change starts before the first view has begun, since the first one cleared
    // all proposals.
    // Harm: If such certificates are left out, the new view can give a sequence number at which a
    // request has committed to another request or to none, and correct replicas diverge.
    pub(crate) fn start_view_change(&mut self, view: View) {
        let certificates = self.log.values().filter_map(|slot| slot.prepared.as_ref());
        let report = ViewChange {
            view,
            stable: self.stable.clone(),
            prepared: certificates.cloned().collect(),
        };
        let own = self.identity.sign(report);

        self.log.values_mut().for_each(|slot| slot.proposal = None);
        self.attempts = self.attempts.saturating_add(1);
        self.stalled = 0;
        self.active = false;
        self.view = view;

        let announcement = Message::ViewChange(own.clone());
        self.view_changes.insert(self.identity.id, own);
        self.broadcast(announcement);
        self.try_open_view();
    }

    // Departure:
    // Rule: The function must count the view changes "for this view or a later one" (its doc), not
    // only those for exactly this view.
    // Case: A quorum of the view changes held are for `self.view` or above, but fewer than a quorum
    // for exactly `self.view`. This happens when one peer times out first and its view change for
    // the next view replaces its stored one.
    // Harm: `stalled` stops rising, so the remaining replicas never time out, while too few have
    // moved on for them to join the later view. The view change is stuck for good.
    pub(crate) fn age_view_change(&mut self) -> bool {
        let mut missing = self.config.quorum();
        for change in self.view_changes.values() {
            if change.body.view >= self.view {
                missing -= 1;
                if missing == 0 {
                    self.stalled += 1;
                    return self.stalled >= self.timeout();
                }
            }
        }
        false
    }
}
