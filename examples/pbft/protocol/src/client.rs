//! The client's side: sign a request, and believe an outcome once a correct replica must back it.

use crate::{Config, Error, Identity, Message, NodeId, Operation, Outcome, Request};
use std::collections::BTreeMap;

/// A client with one request open at a time.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Client {
    config: Config,
    identity: Identity,
    timestamp: u64,
    outcomes: BTreeMap<NodeId, Outcome>,
}

impl Client {
    /// A client with no outcomes yet. `timestamp` must be at least the last that this identity used.
    pub fn new(config: Config, identity: Identity, timestamp: u64) -> Self {
        Self {
            config,
            identity,
            timestamp,
            outcomes: BTreeMap::new(),
        }
    }

    /// Raises the timestamp by one, forgets earlier outcomes, and returns the signed request.
    /// Send it to every replica, again and again until [`Client::receive`] gives an outcome.
    #[cfg_attr(not(any(doc, feature = "reference")), cfg(not(feature = "variant_a")))]
    #[cfg_attr(not(any(doc, feature = "reference")), cfg(not(feature = "variant_b")))]
    pub fn request(&mut self, operation: Operation) -> Message {
        self.timestamp += 1;
        self.outcomes.clear();
        let request = Request {
            timestamp: self.timestamp,
            operation,
        };
        Message::Request(self.identity.sign(request))
    }

    /// Records a replica's reply, and returns its outcome if more than `f` replicas now agree on it.
    ///
    /// Refuses, in this order: a message that is no reply (`Malformed`), one that is not authentic,
    /// one for another client or timestamp (`Stale`), and one that differs from the same replica's
    /// earlier outcome (`Equivocation`). A repeated reply counts once.
    #[cfg_attr(not(any(doc, feature = "reference")), cfg(not(feature = "variant_a")))]
    #[cfg_attr(not(any(doc, feature = "reference")), cfg(not(feature = "variant_b")))]
    #[cfg_attr(not(any(doc, feature = "reference")), cfg(not(feature = "variant_c")))]
    pub fn receive(&mut self, message: &Message) -> Result<Option<Outcome>, Error> {
        let Message::Reply(signed) = message else {
            return Err(Error::Malformed);
        };
        self.config.authenticate(message)?;
        let reply = &signed.body;
        if reply.client != self.identity.id || reply.timestamp != self.timestamp {
            return Err(Error::Stale);
        }
        let first = self.outcomes.entry(signed.signer);
        if *first.or_insert_with(|| reply.outcome.clone()) != reply.outcome {
            return Err(Error::Equivocation);
        }
        let agreeing = self.outcomes.values().filter(|it| **it == reply.outcome);
        if agreeing.count() > self.config.faults() {
            Ok(Some(reply.outcome.clone()))
        } else {
            Ok(None)
        }
    }
}

#[cfg(all(feature = "variant_a", not(any(doc, feature = "reference"))))]
#[doc(hidden)]
#[path = "variant_a/client.rs"]
mod variant_a;

#[cfg(all(feature = "variant_b", not(any(doc, feature = "reference"))))]
#[doc(hidden)]
#[path = "variant_b/client.rs"]
mod variant_b;

#[cfg(all(feature = "variant_c", not(any(doc, feature = "reference"))))]
#[doc(hidden)]
#[path = "variant_c/client.rs"]
mod variant_c;
