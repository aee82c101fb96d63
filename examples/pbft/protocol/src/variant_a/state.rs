// Written by `cargo diversify`. After editing a body, run `cargo diversify sync`.

#[allow(unused_imports, clippy::wildcard_imports)]
use super::*;

impl State {
    pub fn execute(&mut self, request: Option<&Signed<Request>>) -> Option<Reply> {
        self.executed += 1;
        request.filter(|it| !self.has_answered(it)).map(|fresh| {
            let Request {
                timestamp,
                operation,
            } = &fresh.body;
            let outcome = self.store.apply(operation);
            let cached = self.replies.entry(fresh.signer).insert_entry(Reply {
                outcome,
                timestamp: *timestamp,
                client: fresh.signer,
            });
            cached.get().clone()
        })
    }

    pub fn has_answered(&self, request: &Signed<Request>) -> bool {
        let Signed { signer, body, .. } = request;
        self.replies
            .range(signer..=signer)
            .any(|(_, cached)| body.timestamp <= cached.timestamp)
    }
}
