impl State {
    // Departure:
    // Rule: The reply to every request that is applied is cached under the signer, whatever its
    // outcome (the function's docs; `State::replies` is "the last reply to each client", without
    // which "a request could run twice").
    // Case: An unanswered request whose outcome is `Outcome::Refused`, such as an `Add` that has no
    // sum.
    // Harm: If that reply is not cached, `has_answered` stays false. The request stays pending and
    // causes view changes, and it can be ordered and executed again, perhaps taking effect after
    // the client was told that it was refused.
    pub fn execute(&mut self, request: Option<&Signed<Request>>) -> Option<Reply> {
        self.executed += 1;
        request.filter(|it| !self.has_answered(it)).map(|fresh| {
            let Request {
                timestamp,
                operation,
            } = &fresh.body;
            let outcome = self.store.apply(operation);
            let answer = Reply {
                outcome,
                timestamp: *timestamp,
                client: fresh.signer,
            };
            self.replies.insert(answer.client, answer.clone());
            answer
        })
    }
}
