impl Client {
    // Departure:
    // Rule: The function must refuse a reply "for another client or timestamp" as `Stale` (its
    // doc). That covers a later timestamp as well as an earlier one.
    // Case: An authentic reply for this client whose timestamp is above `self.timestamp`, for
    // instance a replayed one after the client was created again with a lower timestamp, or one
    // from a faulty replica.
    // Harm: If it is recorded, the outcome of another request counts towards the open one. The
    // client can return a wrong outcome, and the same replica's real reply is then refused as
    // `Equivocation`.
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
        // The outcome is believed once it has a backer beyond the first `f`.
        let mut backers = self.outcomes.values().filter(|held| *held == outcome);
        Ok(backers.nth(self.config.faults()).cloned())
    }
}
