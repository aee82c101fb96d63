// Written by `cargo diversify`. After editing a body, run `cargo diversify sync`.

#[allow(unused_imports, clippy::wildcard_imports)]
use super::*;

impl Client {
    pub fn request(&mut self, operation: Operation) -> Message {
        let timestamp = self.timestamp + 1;
        let signed = self.identity.sign(Request {
            timestamp,
            operation,
        });
        (self.timestamp, self.outcomes) = (timestamp, BTreeMap::new());
        Message::Request(signed)
    }

    pub fn receive(&mut self, message: &Message) -> Result<Option<Outcome>, Error> {
        let (signer, reply) = match message {
            Message::Reply(signed) => (signed.signer, &signed.body),
            _ => return Err(Error::Malformed),
        };
        self.config.authenticate(message)?;
        if (reply.timestamp, reply.client) != (self.timestamp, self.identity.id) {
            return Err(Error::Stale);
        }
        let outcome = &reply.outcome;
        match self.outcomes.get(&signer) {
            None => {
                self.outcomes.insert(signer, outcome.clone());
            }
            Some(earlier) if earlier == outcome => {}
            Some(_) => return Err(Error::Equivocation),
        }
        let mut agreeing = self.outcomes.values().rev().filter(|&held| held == outcome);
        Ok(agreeing.nth(self.config.faults()).cloned())
    }
}
