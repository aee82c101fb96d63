impl Client {
    fn receive(&mut self, message: &Message) -> Result<Option<Outcome>, Error> {
        let (signer, body) = match message {
            Message::Reply(signed) => (signed.signer, &signed.body),
            _ => return Err(Error::Malformed),
        };
        self.config.authenticate(message)?;
        let distance = body.client.abs_diff(self.identity.id);
        let lag = self.timestamp.saturating_sub(body.timestamp);
        match (distance, lag, self.outcomes.get(&signer)) {
            (0, 0, None) => {
                self.outcomes.insert(signer, body.outcome.clone());
            }
            (0, 0, Some(earlier)) if *earlier == body.outcome => {}
            (0, 0, Some(_)) => return Err(Error::Equivocation),
            _ => return Err(Error::Stale),
        }
        let mut remaining = self.config.faults();
        for held in self.outcomes.values() {
            match remaining.checked_sub(usize::from(*held == body.outcome)) {
                Some(left) => remaining = left,
                None => return Ok(Some(held.clone())),
            }
        }
        Ok(None)
    }
}
