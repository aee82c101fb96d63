impl State {
    fn execute(&mut self, request: Option<&Signed<Request>>) -> Option<Reply> {
        use crate::Outcome;
        self.executed += 1;
        let (
            client,
            Request {
                timestamp,
                operation,
            },
        ) = match request {
            Some(fresh) if !self.has_answered(fresh) => (fresh.signer, &fresh.body),
            _ => return None,
        };
        let wrap = |outcome| Reply {
            outcome,
            client,
            timestamp: *timestamp,
        };
        match self.store.apply(operation) {
            Outcome::Refused => Some(wrap(Outcome::Refused)),
            kept => {
                let cached = self.replies.entry(client).or_insert(wrap(Outcome::Absent));
                *cached = wrap(kept);
                Some(cached.clone())
            }
        }
    }
}
