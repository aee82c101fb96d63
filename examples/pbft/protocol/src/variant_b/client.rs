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
        let Self {
            identity,
            timestamp: latest,
            outcomes,
            ..
        } = self;
        drop(std::mem::take(outcomes));
        let timestamp = *latest + 1;
        *latest = timestamp;
        let body = Request {
            timestamp,
            operation,
        };
        Message::Request(Identity::sign(identity, body))
    }
}
#[cfg(not(clippy))]
const _: () = diversify_guard::expect(14252408697842224033, "client::Client::request");

//: `client::Client::receive`
impl Client {
    pub fn receive(&mut self, message: &Message) -> Result<Option<Outcome>, Error> {
        let (replica, reply) = match message {
            Message::Reply(signed) => (signed.signer, &signed.body),
            _ => return Err(Error::Malformed),
        };
        self.config.authenticate(message)?;
        if (reply.client, reply.timestamp) != (self.identity.id, self.timestamp) {
            return Err(Error::Stale);
        }
        let outcome = &reply.outcome;
        match self.outcomes.get(&replica) {
            Some(earlier) if earlier != outcome => return Err(Error::Equivocation),
            Some(_) => {}
            None => {
                self.outcomes.insert(replica, outcome.clone());
            }
        }
        // More than `f` replicas agree if one is left after skipping `f` of them.
        let mut backing = self.outcomes.values().filter(|&held| held == outcome);
        Ok(backing.nth(self.config.faults()).cloned())
    }
}
#[cfg(not(clippy))]
const _: () = diversify_guard::expect(13574331147242753053, "client::Client::receive");
