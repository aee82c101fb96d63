// Written by `cargo diversify`. After editing a body, run `cargo diversify sync`.

#[allow(unused_imports, clippy::wildcard_imports)]
use super::*;

impl State {
    pub fn execute(&mut self, request: Option<&Signed<Request>>) -> Option<Reply> {
        self.executed += 1;
        request
            .filter(|signed| !self.has_answered(signed))
            .map(|Signed { signer, body, .. }| Reply {
                outcome: self.store.apply(&body.operation),
                timestamp: body.timestamp,
                client: *signer,
            })
            .map(|reply| {
                let cached = self.replies.entry(reply.client).insert_entry(reply);
                cached.get().clone()
            })
    }

    pub fn has_answered(&self, request: &Signed<Request>) -> bool {
        self.replies
            .range(..=request.signer)
            .next_back()
            .filter(|(client, _)| **client == request.signer)
            .and_then(|(_, last)| last.timestamp.checked_sub(request.body.timestamp))
            .is_some()
    }
}
