// Written by `cargo diversify`. After editing a body, run `cargo diversify sync`.

#[allow(unused_imports, clippy::wildcard_imports)]
use super::*;

impl Client {
    pub fn request(&mut self, operation: Operation) -> Message {
        let mut body = Request {
            operation,
            timestamp: self.timestamp,
        };
        body.timestamp += 1;
        self.timestamp = body.timestamp;
        self.outcomes.retain(|_, _| false);
        Message::Request(self.identity.sign(body))
    }

    pub fn receive(&mut self, message: &Message) -> Result<Option<Outcome>, Error> {
        let signed = match message {
            Message::Reply(signed) => self.config.authenticate(message).map(|()| signed),
            _ => Err(Error::Malformed),
        }?;
        let current =
            signed.body.timestamp == self.timestamp && signed.body.client == self.identity.id;
        let claim = current
            .then_some(&signed.body.outcome)
            .ok_or(Error::Stale)?;
        let mut earlier = self.outcomes.range(signed.signer..=signed.signer);
        if earlier.any(|(_, said)| said != claim) {
            return Err(Error::Equivocation);
        }
        self.outcomes.extend([(signed.signer, claim.clone())]);
        let dissenting = self
            .outcomes
            .iter()
            .filter(|&(_, said)| said != claim)
            .count();
        let settled = self.outcomes.len() - dissenting > self.config.faults();
        Ok(settled.then(|| claim.clone()))
    }
}
