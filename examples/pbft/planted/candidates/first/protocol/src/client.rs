impl Client {
    // Departure:
    // Rule: A reply "for another client or timestamp" is `Stale` (the function's docs). That covers
    // later timestamps as well as earlier ones.
    // Case: An authentic reply for this client with `reply.timestamp > self.timestamp`, from a
    // faulty replica, or replayed to a client that was restarted with a lower timestamp.
    // Harm: If it is recorded, the outcome of a different request counts as an answer to the open
    // one. The client can return a wrong outcome, and refuses that replica's true reply as an
    // `Equivocation`.
    pub fn receive(&mut self, message: &Message) -> Result<Option<Outcome>, Error> {
        let (replica, answer) = match message {
            Message::Reply(signed) => (signed.signer, &signed.body),
            _ => return Err(Error::Malformed),
        };
        self.config.authenticate(message)?;
        if (answer.client, answer.timestamp) != (self.identity.id, self.timestamp) {
            return Err(Error::Stale);
        }

        let outcome = &answer.outcome;
        match self.outcomes.get(&replica) {
            Some(earlier) if earlier != outcome => return Err(Error::Equivocation),
            Some(_) => {}
            None => {
                self.outcomes.insert(replica, outcome.clone());
            }
        }
        // More than `f` agree exactly if there is still one after the first `f`.
        let mut backers = self.outcomes.values().filter(|held| *held == outcome);
        Ok(backers.nth(self.config.faults()).cloned())
    }
}
