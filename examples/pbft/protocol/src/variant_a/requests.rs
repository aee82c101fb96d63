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
        let asked_at = request.body.timestamp;
        if self.state.has_answered(&request) {
            // Only the last reply is cached, so only that one can be sent again.
            let again = self
                .state
                .replies
                .get(&client)
                .filter(|cached| cached.timestamp == asked_at)
                .map(|cached| Message::Reply(self.identity.sign(cached.clone())))
                .ok_or(Error::Stale)?;
            self.outbox.push((client, again));
        } else {
            let fresh = Pending { request, age: 0 };
            match self.pending.entry(client) {
                Entry::Vacant(place) => {
                    place.insert(fresh);
                }
                Entry::Occupied(mut place) if place.get().request.body.timestamp < asked_at => {
                    place.insert(fresh);
                }
                Entry::Occupied(_) => return Err(Error::Stale),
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
        let waiting = if self.active && self.is_primary() {
            self.unproposed()
        } else {
            Vec::new()
        };
        if waiting.is_empty() {
            return;
        }

        // The requests take consecutive numbers, for as far as the window reaches.
        let first = self.next_sequence();
        let low = self.stable.body.sequence;
        let batch: Vec<Proposal> = waiting
            .into_iter()
            .zip(0_u64..)
            .map(|(request, offset)| Proposal {
                view: self.view,
                sequence: first + offset,
                request: Some(request),
            })
            .take_while(|proposal| self.config.check_window(low, proposal.sequence).is_ok())
            .collect();

        for proposal in batch {
            let signed = self.identity.sign(proposal.clone());
            self.broadcast(Message::PrePrepare(signed));
            self.accept(proposal);
        }
    }
}
#[cfg(not(clippy))]
const _: () = diversify_guard::expect(15805162894827828923, "requests::Replica::propose_pending");

//: `requests::Replica::relay_pending`
impl Replica {
    pub(crate) fn relay_pending(&mut self) {
        if !self.is_primary() {
            let relayed = self.unproposed().into_iter().map(Message::Request);
            let addressee = std::iter::repeat(self.config.primary(self.view));
            self.outbox.extend(addressee.zip(relayed));
        }
    }
}
#[cfg(not(clippy))]
const _: () = diversify_guard::expect(17580823988575180087, "requests::Replica::relay_pending");

//: `requests::Replica::age_pending`
impl Replica {
    pub(crate) fn age_pending(&mut self) -> bool {
        self.pending.values_mut().for_each(|it| it.age += 1);
        let oldest = self.pending.values().map(|it| it.age).max();
        oldest.is_some_and(|age| age >= self.timeout())
    }
}
#[cfg(not(clippy))]
const _: () = diversify_guard::expect(6195073035482937351, "requests::Replica::age_pending");

//: `requests::Replica::execute_committed`
impl Replica {
    pub(crate) fn execute_committed(&mut self) {
        loop {
            let next = self.state.executed + 1;
            let decided = self.log.get(&next).and_then(|slot| slot.committed.as_ref());
            let answer = match decided {
                Some(certificate) => self.state.execute(certificate.request.as_ref()),
                None => break,
            };
            if let Some(signed) = answer.map(|reply| self.identity.sign(reply)) {
                self.attempts = 0;
                self.outbox
                    .push((signed.body.client, Message::Reply(signed)));
            }
            if next.is_multiple_of(self.config.interval) {
                self.take_checkpoint();
            }
        }

        let answered: Vec<_> = self
            .pending
            .iter()
            .filter(|(_, pending)| self.state.has_answered(&pending.request))
            .map(|(&client, _)| client)
            .collect();
        for client in answered {
            self.pending.remove(&client);
        }
    }
}
#[cfg(not(clippy))]
const _: () = diversify_guard::expect(5317019841595363865, "requests::Replica::execute_committed");

//: `requests::Replica::unproposed`
impl Replica {
    pub(super) fn unproposed(&self) -> Vec<Signed<Request>> {
        use std::cmp::Reverse;
        use std::collections::BTreeMap;

        let is_proposed = |request: &Signed<Request>| {
            self.log
                .values()
                .flat_map(|slot| &slot.proposal)
                .flat_map(|proposal| &proposal.request)
                .any(|proposed| proposed == request)
        };
        // The keys put the oldest first, and then the lowest client id.
        let queue: BTreeMap<_, _> = self
            .pending
            .iter()
            .filter(|(_, pending)| !is_proposed(&pending.request))
            .map(|(&client, pending)| ((Reverse(pending.age), client), &pending.request))
            .collect();
        queue.into_values().cloned().collect()
    }
}
#[cfg(not(clippy))]
const _: () = diversify_guard::expect(14724830365501599921, "requests::Replica::unproposed");

//: `requests::Replica::next_sequence`
impl Replica {
    pub(super) fn next_sequence(&self) -> Sequence {
        let taken = self
            .log
            .range(..=Sequence::MAX)
            .filter_map(|(&at, slot)| slot.proposal.as_ref().map(|_| at))
            .next_back();
        taken.unwrap_or(self.stable.body.sequence) + 1
    }
}
#[cfg(not(clippy))]
const _: () = diversify_guard::expect(4995075125247264399, "requests::Replica::next_sequence");
