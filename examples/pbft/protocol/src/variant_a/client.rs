// Written by `cargo diversify`. After editing a body, run `cargo diversify sync`.

#[allow(unused_imports, clippy::wildcard_imports)]
use super::*;

#[cfg(not(clippy))]
#[allow(dead_code)]
mod diversify_guard {
    const SOURCE: &[u8] = include_bytes!("../client.rs");
    include!("diversify-guard.rs");
}

//: `client::Client::new`

//: `client::Client::request`
impl Client {
    pub fn request(&mut self, operation: Operation) -> Message {
        let signed = self.identity.sign(Request {
            operation,
            timestamp: self.timestamp + 1,
        });
        (self.timestamp, self.outcomes) = (signed.body.timestamp, BTreeMap::new());
        Message::Request(signed)
    }
}
#[cfg(not(clippy))]
const _: () = diversify_guard::expect(14252408697842224033, "client::Client::request");

//: `client::Client::receive`
impl Client {
    pub fn receive(&mut self, message: &Message) -> Result<Option<Outcome>, Error> {
        let (signer, reply) = match message {
            Message::Reply(signed) => (signed.signer, &signed.body),
            _ => return Err(Error::Malformed),
        };
        self.config.authenticate(message)?;
        if (reply.client, reply.timestamp) != (self.identity.id, self.timestamp) {
            return Err(Error::Stale);
        }

        // Count the other replicas that agree, and check the signer's earlier word on the way.
        let mut others = 0;
        for (&replica, outcome) in &self.outcomes {
            match (replica == signer, *outcome == reply.outcome) {
                (true, false) => return Err(Error::Equivocation),
                (false, true) => others += 1,
                _ => {}
            }
        }
        self.outcomes.insert(signer, reply.outcome.clone());

        // With the signer, `f` others make more than `f`.
        Ok((others >= self.config.faults()).then(|| reply.outcome.clone()))
    }
}
#[cfg(not(clippy))]
const _: () = diversify_guard::expect(13574331147242753053, "client::Client::receive");
