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

//: `client::Client::receive`
impl Client {
    pub fn receive(&mut self, message: &Message) -> Result<Option<Outcome>, Error> {
        use crate::{Reply, Signed};

        let Message::Reply(Signed { signer, body, .. }) = message else {
            return Err(Error::Malformed);
        };
        let Reply {
            client,
            timestamp,
            outcome,
        } = body;
        self.config.authenticate(message)?;

        let awaited = *timestamp == self.timestamp && *client == self.identity.id;
        let (agreeing, dissenting): (BTreeMap<_, _>, BTreeMap<_, _>) =
            self.outcomes.iter().partition(|(_, held)| *held == outcome);
        let backers = agreeing.len() + usize::from(!agreeing.contains_key(&signer));
        let contradicts = dissenting.contains_key(&signer);

        match (awaited, contradicts) {
            (false, _) => Err(Error::Stale),
            (true, true) => Err(Error::Equivocation),
            (true, false) => {
                self.outcomes.insert(*signer, outcome.clone());
                let believed = backers > self.config.faults();
                Ok(believed.then_some(outcome).cloned())
            }
        }
    }
}
#[cfg(not(clippy))]
const _: () = diversify_guard::expect(13574331147242753053, "client::Client::receive");
