//! A request's way in and out: waiting, being proposed, and being executed.

use crate::{Error, Message, Proposal, Replica, Request, Sequence, Signed};

/// A request that has not been answered.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Pending {
    pub(crate) request: Signed<Request>,
    /// The ticks for which it has waited in this view.
    pub(crate) age: u64,
}

impl Replica {
    /// Handles a client's request.
    ///
    /// If the cached reply has its timestamp, that reply is signed and sent again. Otherwise it is
    /// `Stale` if it has been answered, or if the client's pending request is at least as recent.
    /// Otherwise it becomes the client's pending request, at age 0.
    #[cfg_attr(not(any(doc, feature = "reference")), cfg(not(feature = "variant_a")))]
    #[cfg_attr(not(any(doc, feature = "reference")), cfg(not(feature = "variant_b")))]
    #[cfg_attr(not(any(doc, feature = "reference")), cfg(not(feature = "variant_c")))]
    pub(crate) fn on_request(&mut self, request: Signed<Request>) -> Result<(), Error> {
        let (client, timestamp) = (request.signer, request.body.timestamp);
        if let Some(reply) = self.state.replies.get(&client)
            && reply.timestamp == timestamp
        {
            let reply = self.identity.sign(reply.clone());
            self.outbox.push((client, Message::Reply(reply)));
            return Ok(());
        }
        let held = self.pending.get(&client);
        let superseded = held.is_some_and(|held| held.request.body.timestamp >= timestamp);
        if superseded || self.state.has_answered(&request) {
            return Err(Error::Stale);
        }
        self.pending.insert(client, Pending { request, age: 0 });
        Ok(())
    }

    /// On an active primary, proposes the `unproposed` requests in order, each at the next free
    /// sequence number, until that falls outside the window. Each proposal is signed and
    /// broadcast, and then accepted.
    #[cfg_attr(not(any(doc, feature = "reference")), cfg(not(feature = "variant_a")))]
    #[cfg_attr(not(any(doc, feature = "reference")), cfg(not(feature = "variant_b")))]
    #[cfg_attr(not(any(doc, feature = "reference")), cfg(not(feature = "variant_c")))]
    pub(crate) fn propose_pending(&mut self) {
        if !self.active || !self.is_primary() {
            return;
        }
        for request in self.unproposed() {
            let (stable, sequence) = (self.stable.body.sequence, self.next_sequence());
            if self.config.check_window(stable, sequence).is_err() {
                break;
            }
            let proposal = Proposal {
                view: self.view,
                sequence,
                request: Some(request),
            };
            self.broadcast(Message::PrePrepare(self.identity.sign(proposal.clone())));
            self.accept(proposal);
        }
    }

    /// On a backup, sends the `unproposed` requests to the primary in order, in case it lacks them.
    #[cfg_attr(not(any(doc, feature = "reference")), cfg(not(feature = "variant_a")))]
    #[cfg_attr(not(any(doc, feature = "reference")), cfg(not(feature = "variant_b")))]
    #[cfg_attr(not(any(doc, feature = "reference")), cfg(not(feature = "variant_c")))]
    pub(crate) fn relay_pending(&mut self) {
        if self.is_primary() {
            return;
        }
        let primary = self.config.primary(self.view);
        for request in self.unproposed() {
            self.outbox.push((primary, Message::Request(request)));
        }
    }

    /// Adds a tick to the age of every pending request, and tells whether any has reached the
    /// timeout. Each has its own age, so a primary cannot starve one client by serving others.
    #[cfg_attr(not(any(doc, feature = "reference")), cfg(not(feature = "variant_a")))]
    #[cfg_attr(not(any(doc, feature = "reference")), cfg(not(feature = "variant_b")))]
    #[cfg_attr(not(any(doc, feature = "reference")), cfg(not(feature = "variant_c")))]
    pub(crate) fn age_pending(&mut self) -> bool {
        let timeout = self.timeout();
        let mut expired = false;
        for pending in self.pending.values_mut() {
            pending.age += 1;
            expired |= pending.age >= timeout;
        }
        expired
    }

    /// Executes sequence numbers for as long as the next one has a commit certificate.
    ///
    /// For each, a reply is signed and sent to its client, and sets `attempts` to 0. Then a
    /// checkpoint is taken if the number is a multiple of the interval. At the end, whether or not
    /// anything ran, the pending requests that have been answered are dropped.
    #[cfg_attr(not(any(doc, feature = "reference")), cfg(not(feature = "variant_a")))]
    #[cfg_attr(not(any(doc, feature = "reference")), cfg(not(feature = "variant_b")))]
    #[cfg_attr(not(any(doc, feature = "reference")), cfg(not(feature = "variant_c")))]
    pub(crate) fn execute_committed(&mut self) {
        while let Some(slot) = self.log.get(&(self.state.executed + 1))
            && let Some(certificate) = &slot.committed
        {
            if let Some(reply) = self.state.execute(certificate.request.as_ref()) {
                let client = reply.client;
                let reply = self.identity.sign(reply);
                self.outbox.push((client, Message::Reply(reply)));
                self.attempts = 0;
            }
            if self.state.executed.is_multiple_of(self.config.interval) {
                self.take_checkpoint();
            }
        }
        let state = &self.state;
        self.pending
            .retain(|_, it| !state.has_answered(&it.request));
    }

    /// The pending requests that equal the request of no slot's proposal. The highest age comes
    /// first, and among equal ages the lowest client id.
    #[cfg_attr(not(any(doc, feature = "reference")), cfg(not(feature = "variant_a")))]
    #[cfg_attr(not(any(doc, feature = "reference")), cfg(not(feature = "variant_b")))]
    #[cfg_attr(not(any(doc, feature = "reference")), cfg(not(feature = "variant_c")))]
    fn unproposed(&self) -> Vec<Signed<Request>> {
        let mut waiting = Vec::new();
        for pending in self.pending.values() {
            let mut proposals = self.log.values().filter_map(|slot| slot.proposal.as_ref());
            if !proposals.any(|proposal| proposal.request.as_ref() == Some(&pending.request)) {
                waiting.push(pending);
            }
        }
        waiting.sort_by_key(|pending| std::cmp::Reverse(pending.age));
        waiting.iter().map(|it| it.request.clone()).collect()
    }

    /// One above the highest slot that has a proposal, or above the stable checkpoint if none has.
    #[cfg_attr(not(any(doc, feature = "reference")), cfg(not(feature = "variant_a")))]
    #[cfg_attr(not(any(doc, feature = "reference")), cfg(not(feature = "variant_b")))]
    #[cfg_attr(not(any(doc, feature = "reference")), cfg(not(feature = "variant_c")))]
    fn next_sequence(&self) -> Sequence {
        for (sequence, slot) in self.log.iter().rev() {
            if slot.proposal.is_some() {
                return sequence + 1;
            }
        }
        self.stable.body.sequence + 1
    }
}

#[cfg(all(feature = "variant_a", not(any(doc, feature = "reference"))))]
#[doc(hidden)]
#[path = "variant_a/requests.rs"]
mod variant_a;

#[cfg(all(feature = "variant_b", not(any(doc, feature = "reference"))))]
#[doc(hidden)]
#[path = "variant_b/requests.rs"]
mod variant_b;

#[cfg(all(feature = "variant_c", not(any(doc, feature = "reference"))))]
#[doc(hidden)]
#[path = "variant_c/requests.rs"]
mod variant_c;
