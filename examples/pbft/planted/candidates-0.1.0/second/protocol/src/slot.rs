impl Slot {
    fn prepare(&mut self, quorum: usize) -> Option<Vote> {
        let fresh = self.certificate(Phase::Prepare, quorum);
        let commit = fresh.as_ref().map(|it| Vote {
            phase: Phase::Commit,
            ..it.votes.body
        });
        let clashes: usize = self
            .prepared
            .iter()
            .zip(&commit)
            .map(|(earlier, ballot)| usize::from(earlier.votes.body.view == ballot.view))
            .sum();
        self.prepared = self.prepared.take().or(fresh);
        commit.filter(|_| clashes == 0)
    }
}
