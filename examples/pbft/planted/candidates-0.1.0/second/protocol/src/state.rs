impl State {
    fn execute(&mut self, request: Option<&Signed<Request>>) -> Option<Reply> {
        self.executed += 1;
        request
            .filter(|it| !self.has_answered(it))
            .map(|Signed { signer, body, .. }| Reply {
                outcome: self.store.apply(&body.operation),
                timestamp: body.timestamp,
                client: *signer,
            })
            .inspect(|answer| {
                std::iter::once(answer)
                    .filter(|it| !matches!(it.outcome, crate::Outcome::Refused))
                    .for_each(|it| {
                        self.replies
                            .entry(it.client)
                            .and_modify(|held| held.clone_from(it))
                            .or_insert_with(|| it.clone());
                    });
            })
    }
}
