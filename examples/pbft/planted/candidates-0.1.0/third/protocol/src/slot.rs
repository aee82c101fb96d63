impl Slot {
    fn prepare(&mut self, quorum: usize) -> Option<Vote> {
        let earlier = self.prepared.as_ref().map(|it| it.votes.body.view);
        self.certificate(Phase::Prepare, quorum)
            .filter(|fresh| earlier != Some(fresh.votes.body.view))
            .map(|fresh| {
                let mut ballot = fresh.votes.body;
                ballot.phase = Phase::Commit;
                self.prepared = self.prepared.take().into_iter().chain([fresh]).next();
                ballot
            })
    }
}
