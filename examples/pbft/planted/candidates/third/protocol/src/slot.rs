impl Slot {
    // Departure:
    // Rule: When the proposal has a prepare certificate and `prepared` is of another view, the
    // function must replace `prepared` with the new certificate. Its doc says "stores it there",
    // and the field is "the certificate from the latest view in which this replica prepared".
    // Case: `prepared` holds a certificate of an earlier view, and the slot gathers a quorum of
    // prepare votes in a later view.
    // Harm: If the old certificate stays, the replica votes to commit in the later view but reports
    // the outdated certificate in its next view change. A request that has committed can then be
    // replaced by another. The commit vote is also returned again on every later call.
    pub(crate) fn prepare(&mut self, quorum: usize) -> Option<Vote> {
        let current = self.proposal.as_ref()?.view;
        let prepared_in = self.prepared.as_ref().map(|it| it.votes.body.view);
        if prepared_in == Some(current) {
            return None;
        }
        self.certificate(Phase::Prepare, quorum).map(|fresh| {
            let stored = self.prepared.insert(fresh);
            Vote {
                phase: Phase::Commit,
                ..stored.votes.body
            }
        })
    }
}
