impl State {
    // Departure:
    // Rule: The reply to every request that is applied must be "cached under the signer" (the
    // function's doc), whatever its outcome. `State::replies` is "the last reply to each client",
    // and a request is to be executed once.
    // Case: A request that has not been answered has the outcome `Refused`, such as an `Add`
    // without a sum.
    // Harm: Without the cached reply `has_answered` stays false. The request stays pending, which
    // leads to needless view changes, and it can be executed again, perhaps taking effect after the
    // client was told that it was refused.
    pub fn execute(&mut self, request: Option<&Signed<Request>>) -> Option<Reply> {
        self.executed += 1;
        let fresh = request.filter(|it| !self.has_answered(it));
        fresh.map(|Signed { signer, body, .. }| {
            let outcome = self.store.apply(&body.operation);
            let answer = Reply {
                client: *signer,
                timestamp: body.timestamp,
                outcome,
            };
            self.replies.insert(*signer, answer.clone());
            answer
        })
    }
}
