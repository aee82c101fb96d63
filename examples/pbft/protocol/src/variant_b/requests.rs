// Written by `cargo diversify`. After editing a body, run `cargo diversify sync`.

#[allow(unused_imports, clippy::wildcard_imports)]
use super::*;

impl Replica {
    pub(crate) fn on_request(&mut self, request: Signed<Request>) -> Result<(), Error> {
        use std::cmp::Ordering::{Equal, Greater, Less};

        let client = request.signer;
        let age_of = |known: u64| known.cmp(&request.body.timestamp);
        let waiting = self.pending.get(&client);
        let waiting = waiting.map(|it| age_of(it.request.body.timestamp));
        let cached = self.state.replies.get(&client);
        let cached = cached.map(|reply| (age_of(reply.timestamp), reply));
        match (cached, waiting) {
            (None | Some((Less, _)), None | Some(Less)) => {
                self.pending.insert(client, Pending { request, age: 0 });
                Ok(())
            }
            (Some((Equal, reply)), _) => {
                let message = Message::Reply(self.identity.sign(reply.clone()));
                self.outbox.push((client, message));
                Ok(())
            }
            (Some((Greater, _)), _) | (_, Some(Equal | Greater)) => Err(Error::Stale),
        }
    }

    pub(crate) fn propose_pending(&mut self) {
        let leading = self.active && self.is_primary();
        let mut queue = if leading {
            self.unproposed()
        } else {
            Vec::new()
        };
        queue.reverse();
        while let request @ Some(_) = queue.pop() {
            let sequence = self.next_sequence();
            let room = self
                .config
                .check_window(self.stable.body.sequence, sequence);
            match room {
                Ok(()) => {
                    let signed = self.identity.sign(Proposal {
                        request,
                        sequence,
                        view: self.view,
                    });
                    let own = signed.body.clone();
                    self.broadcast(Message::PrePrepare(signed));
                    self.accept(own);
                }
                Err(_) => return,
            }
        }
    }

    pub(crate) fn relay_pending(&mut self) {
        let leader = self.config.primary(self.view);
        if leader != self.identity.id {
            let requests = self.unproposed().into_iter().map(Message::Request);
            let mut batch: Vec<_> = requests.map(|message| (leader, message)).collect();
            self.outbox.append(&mut batch);
        }
    }

    pub(crate) fn age_pending(&mut self) -> bool {
        // Whoever is at most one tick short of the timeout now will have reached it afterwards.
        let brink = self.timeout() - 1;
        let due = self.pending.iter().rev().any(|(_, held)| brink <= held.age);
        for Pending { age, .. } in self.pending.values_mut() {
            *age += 1;
        }
        due
    }

    pub(crate) fn execute_committed(&mut self) {
        loop {
            let sequence = self.state.executed + 1;
            let slot = self.log.get(&sequence);
            let Some(certificate) = slot.and_then(|it| it.committed.as_ref()) else {
                break;
            };
            let reply = self.state.execute(certificate.request.as_ref());
            if let Some(signed) = reply.map(|it| self.identity.sign(it)) {
                self.attempts = 0;
                self.outbox
                    .push((signed.body.client, Message::Reply(signed)));
            }
            if sequence.checked_rem(self.config.interval) == Some(0) {
                self.take_checkpoint();
            }
        }
        let answered: Vec<_> = self
            .pending
            .iter()
            .filter(|(_, held)| self.state.has_answered(&held.request))
            .map(|(&client, _)| client)
            .collect();
        for client in answered {
            self.pending.remove(&client);
        }
    }

    pub(super) fn unproposed(&self) -> Vec<Signed<Request>> {
        let proposed: Vec<_> = self
            .log
            .values()
            .filter_map(|slot| slot.proposal.as_ref()?.request.as_ref())
            .collect();
        // Keyed by the gap to the greatest possible age, so that the oldest comes first.
        let mut queue = std::collections::BTreeMap::new();
        for (&client, Pending { request, age }) in &self.pending {
            if !proposed.contains(&request) {
                queue.insert((u64::MAX - age, client), request);
            }
        }
        queue.into_values().cloned().collect()
    }

    pub(super) fn next_sequence(&self) -> Sequence {
        let mut taken = self.stable.body.sequence;
        for (&number, slot) in &self.log {
            if slot.proposal.is_some() {
                taken = number;
            }
        }
        taken + 1
    }
}
