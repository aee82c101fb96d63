// Written by `cargo diversify`. After editing a body, run `cargo diversify sync`.

#[allow(unused_imports, clippy::wildcard_imports)]
use super::*;

#[cfg(not(clippy))]
#[allow(dead_code)]
mod diversify_guard {
    const SOURCE: &[u8] = include_bytes!("../requests.rs");
    include!("diversify-guard.rs");
}

//: `requests::Replica::on_request`
impl Replica {
    pub(crate) fn on_request(&mut self, request: Signed<Request>) -> Result<(), Error> {
        use std::collections::btree_map::Entry;

        let client = request.signer;
        if self.state.has_answered(&request) {
            // Only the latest answer is cached, so an older one cannot be repeated.
            let cached = self.state.replies.get(&client);
            let reply = cached
                .filter(|it| it.timestamp == request.body.timestamp)
                .ok_or(Error::Stale)?;
            let message = Message::Reply(self.identity.sign(reply.clone()));
            self.outbox.push((client, message));
            return Ok(());
        }
        let fresh = Pending { request, age: 0 };
        match self.pending.entry(client) {
            Entry::Vacant(free) => {
                free.insert(fresh);
            }
            Entry::Occupied(mut held) => {
                if fresh.request.body.timestamp <= held.get().request.body.timestamp {
                    return Err(Error::Stale);
                }
                held.insert(fresh);
            }
        }
        Ok(())
    }
}
#[cfg(not(clippy))]
const _: () = diversify_guard::expect(484317113822970767, "requests::Replica::on_request");

//: `requests::Replica::propose_pending`
impl Replica {
    pub(crate) fn propose_pending(&mut self) {
        let queue = (self.active && self.is_primary()).then(|| self.unproposed());
        // The log is searched only once: each later proposal follows the one before it.
        let mut last_used: Option<Sequence> = None;
        for request in queue.into_iter().flatten() {
            let sequence = last_used.map_or_else(|| self.next_sequence(), |used| used + 1);
            let Ok(()) = self
                .config
                .check_window(self.stable.body.sequence, sequence)
            else {
                return;
            };
            last_used.replace(sequence);
            let signed = self.identity.sign(Proposal {
                sequence,
                request: request.into(),
                view: self.view,
            });
            self.broadcast(Message::PrePrepare(signed.to_owned()));
            self.accept(signed.body);
        }
    }
}
#[cfg(not(clippy))]
const _: () = diversify_guard::expect(15805162894827828923, "requests::Replica::propose_pending");

//: `requests::Replica::relay_pending`
impl Replica {
    pub(crate) fn relay_pending(&mut self) {
        let mut letters: Vec<_> = match self.config.primary(self.view) {
            leader if leader == self.identity.id => Vec::new(),
            leader => {
                let address = |request| (leader, Message::Request(request));
                self.unproposed().into_iter().map(address).collect()
            }
        };
        self.outbox.append(&mut letters);
    }
}
#[cfg(not(clippy))]
const _: () = diversify_guard::expect(17580823988575180087, "requests::Replica::relay_pending");

//: `requests::Replica::age_pending`
impl Replica {
    pub(crate) fn age_pending(&mut self) -> bool {
        // A request of this age or more has reached the timeout once the tick is added.
        let critical = self.timeout() - 1;
        let all_in_time = self
            .pending
            .values()
            .all(|Pending { age, .. }| *age < critical);
        for Pending { age, .. } in self.pending.values_mut() {
            *age += 1;
        }
        !all_in_time
    }
}
#[cfg(not(clippy))]
const _: () = diversify_guard::expect(6195073035482937351, "requests::Replica::age_pending");

//: `requests::Replica::execute_committed`
impl Replica {
    pub(crate) fn execute_committed(&mut self) {
        use crate::{Certificate, slot::Slot};

        while let Some(Slot {
            committed: Some(Certificate { request, .. }),
            ..
        }) = self.log.get(&(self.state.executed + 1))
        {
            let queued = self.outbox.len();
            let answer = self.state.execute(request.as_ref());
            self.outbox
                .extend(answer.map(|it| (it.client, Message::Reply(self.identity.sign(it)))));
            if self.outbox.len() > queued {
                self.attempts = 0;
            }
            if self.state.executed.checked_rem(self.config.interval) == Some(0) {
                self.take_checkpoint();
            }
        }
        self.pending = std::mem::take(&mut self.pending)
            .into_iter()
            .filter(|(_, Pending { request, .. })| !self.state.has_answered(request))
            .collect();
    }
}
#[cfg(not(clippy))]
const _: () = diversify_guard::expect(5317019841595363865, "requests::Replica::execute_committed");

//: `requests::Replica::unproposed`
impl Replica {
    pub(super) fn unproposed(&self) -> Vec<Signed<Request>> {
        use std::cmp::Reverse;
        use std::collections::BTreeMap;

        // The keys put the oldest first, and then the lowest client id.
        let mut queue: BTreeMap<_, _> = self
            .pending
            .iter()
            .map(|(client, it)| ((Reverse(it.age), *client), &it.request))
            .collect();
        for slot in self.log.values() {
            if let Some(Proposal {
                request: Some(proposed),
                ..
            }) = &slot.proposal
            {
                queue.retain(|_, request| *request != proposed);
            }
        }
        queue.into_values().cloned().collect()
    }
}
#[cfg(not(clippy))]
const _: () = diversify_guard::expect(14724830365501599921, "requests::Replica::unproposed");

//: `requests::Replica::next_sequence`
impl Replica {
    pub(super) fn next_sequence(&self) -> Sequence {
        // Count the slots at the top of the log that have no proposal. The next one down has one.
        let from_top = self.log.values().rev();
        let idle = from_top.take_while(|slot| slot.proposal.is_none()).count();
        let last_used = self.log.keys().nth_back(idle).copied();
        1 + last_used.unwrap_or(self.stable.body.sequence)
    }
}
#[cfg(not(clippy))]
const _: () = diversify_guard::expect(4995075125247264399, "requests::Replica::next_sequence");
