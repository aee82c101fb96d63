// Written by `cargo diversify`. After editing a body, run `cargo diversify sync`.

#[allow(unused_imports, clippy::wildcard_imports)]
use super::*;

impl State {
    pub fn execute(&mut self, request: Option<&Signed<Request>>) -> Option<Reply> {
        self.executed += 1;
        let (client, timestamp, operation) = match request {
            Some(signed) if !self.has_answered(signed) => {
                (signed.signer, signed.body.timestamp, &signed.body.operation)
            }
            _ => return None,
        };
        let outcome = self.store.apply(operation);
        self.replies.extend([(
            client,
            Reply {
                client,
                timestamp,
                outcome,
            },
        )]);
        self.replies.get(&client).cloned()
    }

    pub fn has_answered(&self, request: &Signed<Request>) -> bool {
        let answered = self.replies.range(request.signer..=request.signer).next();
        answered.map(|(_, reply)| reply.timestamp) >= Some(request.body.timestamp)
    }
}
