impl Slot {
    fn prepare(&mut self, quorum: usize) -> Option<Vote> {
        let mut fresh = self.certificate(Phase::Prepare, quorum);
        let mut commit = fresh.as_ref().map(|it| it.votes.body);
        if let Some(earlier) = self.prepared.take() {
            commit = commit.filter(|it| it.view != earlier.votes.body.view);
            fresh = Some(earlier);
        }
        if let Some(ballot) = commit.as_mut() {
            ballot.phase = Phase::Commit;
        }
        self.prepared = fresh;
        commit
    }
}
