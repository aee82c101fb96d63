impl Slot {
    // Departure:
    // Rule: When `prepared` is not of the same view, the new certificate is stored there (the
    // function's docs), for `Slot::prepared` is "the certificate from the latest view in which this
    // replica prepared".
    // Case: `prepared` holds a certificate of an earlier view, and the proposal of the present view
    // gains a prepare quorum.
    // Harm: If the old certificate stays, the replica casts a commit vote but reports the outdated
    // certificate in its next view change, so a committed request can be replaced. The commit vote
    // is also returned again on every later call.
    pub(crate) fn prepare(&mut self, quorum: usize) -> Option<Vote> {
        let known = self.prepared.as_ref().map(|it| it.votes.body.view);
        self.certificate(Phase::Prepare, quorum)
            .filter(|fresh| known != Some(fresh.votes.body.view))
            .map(|fresh| {
                let mut commit = fresh.votes.body;
                commit.phase = Phase::Commit;
                self.prepared = Some(fresh);
                commit
            })
    }
}
