// Written by `cargo diversify`. After editing a body, run `cargo diversify sync`.

#[allow(unused_imports, clippy::wildcard_imports)]
use super::*;

impl Replica {
    pub(crate) fn on_request(&mut self, request: Signed<Request>) -> Result<(), Error> {
        use std::cmp::Ordering;
        let (client, timestamp) = (request.signer, request.body.timestamp);
        let cached = self
            .state
            .replies
            .get(&client)
            .map(|reply| (reply.timestamp.cmp(&timestamp), reply));
        let waiting = self
            .pending
            .get(&client)
            .map(|it| it.request.body.timestamp);
        match cached {
            Some((Ordering::Equal, reply)) => {
                let again = self.identity.sign(reply.clone());
                self.outbox.push((client, Message::Reply(again)));
            }
            Some((Ordering::Less, _)) | None if waiting < Some(timestamp) => {
                self.pending.insert(client, Pending { request, age: 0 });
            }
            _ => return Err(Error::Stale),
        }
        Ok(())
    }

    pub(crate) fn propose_pending(&mut self) {
        if self.active && self.is_primary() {
            let mut queue = std::collections::VecDeque::from(self.unproposed());
            while let request @ Some(_) = queue.pop_front() {
                let proposal = Proposal {
                    view: self.view,
                    sequence: self.next_sequence(),
                    request,
                };
                let Ok(()) = self
                    .config
                    .check_window(self.stable.body.sequence, proposal.sequence)
                else {
                    break;
                };
                let signed = self.identity.sign(proposal);
                self.broadcast(Message::PrePrepare(signed.clone()));
                self.accept(signed.body);
            }
        }
    }

    pub(crate) fn relay_pending(&mut self) {
        let leader = self.config.primary(self.view);
        if leader == self.identity.id {
            return;
        }
        let relayed = self.unproposed().into_iter().map(Message::Request);
        self.outbox.extend(std::iter::repeat(leader).zip(relayed));
    }

    pub(crate) fn age_pending(&mut self) -> bool {
        let oldest = self
            .pending
            .values_mut()
            .map(|waiting| {
                waiting.age += 1;
                waiting.age
            })
            .max();
        oldest >= Some(self.timeout())
    }

    pub(crate) fn execute_committed(&mut self) {
        loop {
            let next = self.state.executed + 1;
            let request = match self.log.get(&next).map(|slot| &slot.committed) {
                Some(Some(certificate)) => certificate.request.as_ref(),
                _ => break,
            };
            if let Some(signed) = self
                .state
                .execute(request)
                .map(|reply| self.identity.sign(reply))
            {
                self.attempts = 0;
                self.outbox
                    .push((signed.body.client, Message::Reply(signed)));
            }
            if next.is_multiple_of(self.config.interval) {
                self.take_checkpoint();
            }
        }
        self.pending = std::mem::take(&mut self.pending)
            .into_iter()
            .filter(|(_, waiting)| !self.state.has_answered(&waiting.request))
            .collect();
    }

    pub(super) fn unproposed(&self) -> Vec<Signed<Request>> {
        use std::{cmp::Reverse, collections::BTreeMap};
        let mut queue: BTreeMap<_, _> = self
            .pending
            .iter()
            .map(|(&client, waiting)| ((Reverse(waiting.age), client), &waiting.request))
            .collect();
        for proposed in self
            .log
            .values()
            .filter_map(|slot| slot.proposal.as_ref()?.request.as_ref())
        {
            queue.retain(|_, request| *request != proposed);
        }
        queue.into_values().cloned().collect()
    }

    pub(super) fn next_sequence(&self) -> Sequence {
        let highest = self
            .log
            .iter()
            .fold(self.stable.body.sequence, |highest, (&sequence, slot)| {
                slot.proposal.as_ref().map_or(highest, |_| sequence)
            });
        highest + 1
    }
}
