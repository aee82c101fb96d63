// Written by `cargo diversify`. After editing a body, run `cargo diversify sync`.

#[allow(unused_imports, clippy::wildcard_imports)]
use super::*;

impl Client {
    pub fn receive(&mut self, message: &Message) -> Result<Option<Outcome>, Error> {
        let (replica, reply) = match message {
            Message::Reply(signed) => (signed.signer, &signed.body),
            _ => return Err(Error::Malformed),
        };
        self.config.authenticate(message)?;
        if (reply.timestamp, reply.client) != (self.timestamp, self.identity.id) {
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
        // Each agreeing replica uses up one tolerated fault. One more than that settles it.
        let mut tolerated = self.config.faults();
        for recorded in self.outcomes.values() {
            match tolerated.checked_sub(usize::from(recorded == outcome)) {
                Some(left) => tolerated = left,
                None => return Ok(Some(outcome.clone())),
            }
        }
        Ok(None)
    }
}
