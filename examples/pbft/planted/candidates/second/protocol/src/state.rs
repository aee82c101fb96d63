impl State {
    // Departure:
    // Rule: The reply to every request that is applied "is cached under the signer and returned"
    // (the function's docs). `State::replies` is "the last reply to each client", and a request is
    // to be executed once. `Refused` is no exception.
    // Case: A request that has not been answered and whose outcome is `Refused`, such as an `Add`
    // for which there is no sum.
    // Harm: If the reply is not cached, `has_answered` stays false. The request stays pending, so
    // it is proposed again or times out into view changes, and it can run a second time and take
    // effect after the client was told that it was refused.
    pub fn execute(&mut self, request: Option<&Signed<Request>>) -> Option<Reply> {
        self.executed += 1;
        let fresh = request.filter(|signed| !self.has_answered(signed));
        fresh.map(|Signed { signer, body, .. }| {
            let outcome = self.store.apply(&body.operation);
            let answer = Reply {
                client: *signer,
                timestamp: body.timestamp,
                outcome,
            };
            self.replies.insert(answer.client, answer.clone());
            answer
        })
    }
}
