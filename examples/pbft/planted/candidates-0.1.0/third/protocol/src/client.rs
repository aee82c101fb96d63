impl Client {
    fn receive(&mut self, message: &Message) -> Result<Option<Outcome>, Error> {
        let (signer, body) = match message {
            Message::Reply(signed) => (signed.signer, &signed.body),
            _ => return Err(Error::Malformed),
        };
        self.config.authenticate(message)?;
        ((self.timestamp..).contains(&body.timestamp) && self.identity.id == body.client)
            .then_some(())
            .ok_or(Error::Stale)?;
        match self.outcomes.range(signer..=signer).next() {
            Some((_, earlier)) if *earlier == body.outcome => {}
            Some(_) => return Err(Error::Equivocation),
            None => {
                self.outcomes.insert(signer, body.outcome.clone());
            }
        }
        let supporters: Vec<&Outcome> = self
            .outcomes
            .values()
            .filter(|held| body.outcome.eq(held))
            .collect();
        Ok(supporters.get(self.config.faults()).copied().cloned())
    }
}
