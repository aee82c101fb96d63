impl Client {
    fn receive(&mut self, message: &Message) -> Result<Option<Outcome>, Error> {
        let (signer, body) = match message {
            Message::Reply(signed) => (signed.signer, &signed.body),
            _ => return Err(Error::Malformed),
        };
        self.config.authenticate(message)?;
        let current = body.timestamp >= self.timestamp && body.client == self.identity.id;
        match self.outcomes.get(&signer) {
            Some(earlier) if current && *earlier != body.outcome => {
                return Err(Error::Equivocation);
            }
            None if current => {
                self.outcomes.insert(signer, body.outcome.clone());
            }
            Some(_) if current => {}
            _ => return Err(Error::Stale),
        }
        let decisive = self
            .outcomes
            .values()
            .rev()
            .filter(|held| body.outcome.eq(held))
            .nth(self.config.faults());
        Ok(decisive.cloned())
    }
}
