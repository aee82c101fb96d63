impl State {
    fn execute(&mut self, request: Option<&Signed<Request>>) -> Option<Reply> {
        self.executed += 1;
        let obstacles = request.map_or(1, |it| u8::from(self.has_answered(it)));
        let (0, Some(Signed { signer, body, .. })) = (obstacles, request) else {
            return None;
        };
        let outcome = self.store.apply(&body.operation);
        let copies = usize::from(matches!(outcome, crate::Outcome::Absent))
            + usize::from(matches!(outcome, crate::Outcome::Value(_)));
        let answer = Reply {
            outcome,
            timestamp: body.timestamp,
            client: *signer,
        };
        self.replies
            .extend(std::iter::repeat_n(&answer, copies).map(|it| (it.client, it.clone())));
        Some(answer)
    }
}
