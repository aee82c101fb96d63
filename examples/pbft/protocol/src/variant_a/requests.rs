// Written by `cargo diversify`. After editing a body, run `cargo diversify sync`.

#[allow(unused_imports, clippy::wildcard_imports)]
use super::*;

impl Replica {
    pub(crate) fn on_request(&mut self, request: Signed<Request>) -> Result<(), Error> {
        use std::collections::btree_map::Entry;

        let (sender, time) = (request.signer, request.body.timestamp);
        let cached = self
            .state
            .replies
            .get(&sender)
            .filter(|it| it.timestamp == time);
        match (cached, self.pending.entry(sender)) {
            (Some(reply), _) => {
                let again = Message::Reply(self.identity.sign(reply.clone()));
                self.outbox.push((sender, again));
            }
            (None, Entry::Occupied(held)) if time <= held.get().request.body.timestamp => {
                return Err(Error::Stale);
            }
            (None, _) if self.state.has_answered(&request) => return Err(Error::Stale),
            (None, place) => {
                place.insert_entry(Pending { age: 0, request });
            }
        }
        Ok(())
    }

    pub(crate) fn propose_pending(&mut self) {
        use std::collections::VecDeque;

        let mut queue = if self.active && self.is_primary() {
            VecDeque::from(self.unproposed())
        } else {
            VecDeque::new()
        };
        while !queue.is_empty() {
            let sequence = self.next_sequence();
            let Ok(()) = self
                .config
                .check_window(self.stable.body.sequence, sequence)
            else {
                return;
            };
            let signed = self.identity.sign(Proposal {
                request: queue.pop_front(),
                sequence,
                view: self.view,
            });
            let own = signed.body.clone();
            self.broadcast(Message::PrePrepare(signed));
            self.accept(own);
        }
    }

    pub(crate) fn relay_pending(&mut self) {
        let relayed = (!self.is_primary())
            .then(|| (self.config.primary(self.view), self.unproposed()))
            .into_iter()
            .flat_map(|(leader, requests)| {
                requests
                    .into_iter()
                    .map(move |it| (leader, Message::Request(it)))
            });
        self.outbox.extend(relayed);
    }

    pub(crate) fn age_pending(&mut self) -> bool {
        self.pending.values_mut().for_each(|it| it.age += 1);
        let oldest = self.pending.values().map(|it| it.age).max();
        oldest >= Some(self.timeout())
    }

    pub(crate) fn execute_committed(&mut self) {
        while let Some(answer) = self
            .log
            .get(&(self.state.executed + 1))
            .and_then(|slot| slot.committed.as_ref())
            .map(|certificate| self.state.execute(certificate.request.as_ref()))
        {
            self.attempts = answer.as_ref().map_or(self.attempts, |_| 0);
            let addressed = answer.map(|it| (it.client, Message::Reply(self.identity.sign(it))));
            self.outbox.extend(addressed);
            if self.state.executed.is_multiple_of(self.config.interval) {
                self.take_checkpoint();
            }
        }
        self.pending = std::mem::take(&mut self.pending)
            .into_iter()
            .filter(|(_, waiting)| !self.state.has_answered(&waiting.request))
            .collect();
    }

    pub(super) fn unproposed(&self) -> Vec<Signed<Request>> {
        let mut candidates: Vec<_> = self.pending.values().rev().collect();
        for slot in self.log.values().rev() {
            if let Some(Proposal {
                request: Some(proposed),
                ..
            }) = &slot.proposal
            {
                candidates.retain(|it| it.request != *proposed);
            }
        }
        // The sort is stable, so equal ages stay in descending order of client until reversed.
        candidates.sort_by_key(|it| it.age);
        candidates
            .into_iter()
            .rev()
            .map(|it| &it.request)
            .cloned()
            .collect()
    }

    pub(super) fn next_sequence(&self) -> Sequence {
        let highest = self
            .log
            .iter()
            .filter_map(|(&at, slot)| slot.proposal.as_ref().map(|_| at))
            .max();
        highest.unwrap_or(self.stable.body.sequence) + 1
    }
}
