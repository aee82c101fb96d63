impl Client {
    // Departure:
    // Rule: The function must refuse a reply "for another client or timestamp (`Stale`)", as its
    // docs say. That covers a later timestamp as well as an earlier one.
    // Case: An authentic reply for this client whose timestamp is greater than `self.timestamp`,
    // for instance to a client that was restarted with an earlier timestamp.
    // Harm: If it is recorded, the outcome of a different request counts towards the open one, so
    // the client can believe a wrong outcome. That replica's real reply is then refused as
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
        // More than `f` replicas agree exactly if there is a match after the first `f`.
        let mut matching = self.outcomes.values().filter(|held| *held == outcome);
        Ok(matching.nth(self.config.faults()).cloned())
    }
}
