impl Slot {
    // Departure:
    // Rule: When `prepared` is not already of the same view, the function "stores it there" (its
    // docs), replacing what was held. `Slot::prepared` is "the certificate from the latest view in
    // which this replica prepared".
    // Case: `prepared` holds a certificate of another, earlier view, and the present proposal gains
    // a prepare certificate.
    // Harm: If the old certificate stays, the replica casts a commit vote in the new view but
    // reports the outdated certificate in its next view change. A later view can then replace a
    // request that has committed. The commit vote is also returned again on every further call.
    pub(crate) fn prepare(&mut self, quorum: usize) -> Option<Vote> {
        let held_view = self.prepared.as_ref().map(|held| held.votes.body.view);
        self.certificate(Phase::Prepare, quorum)
            .filter(|fresh| held_view != Some(fresh.votes.body.view))
            .map(|fresh| Vote {
                phase: Phase::Commit,
                ..self.prepared.insert(fresh).votes.body
            })
    }
}
