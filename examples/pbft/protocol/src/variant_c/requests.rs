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
        let Signed { signer, body, .. } = &request;
        let sender = *signer;
        let cached = self.state.replies.get(signer);
        let waiting = self.pending.get(signer).map(|it| &it.request.body);
        // `None`, for a client with nothing pending, orders below every timestamp.
        let newest = waiting.map(|it| it.timestamp) < Some(body.timestamp);

        match (cached, self.state.has_answered(&request), newest) {
            (_, false, true) => {
                self.pending.extend([(sender, Pending { age: 0, request })]);
                Ok(())
            }
            (Some(last), true, _) if last.timestamp <= body.timestamp => {
                let again = self.identity.sign(last.to_owned());
                self.outbox.extend([(sender, Message::Reply(again))]);
                Ok(())
            }
            _ => Err(Error::Stale),
        }
    }
}
#[cfg(not(clippy))]
const _: () = diversify_guard::expect(484317113822970767, "requests::Replica::on_request");

//: `requests::Replica::propose_pending`
impl Replica {
    pub(crate) fn propose_pending(&mut self) {
        /// The signed proposal of `request` at the next free number, if that is in the window.
        fn draft(primary: &Replica, request: Signed<Request>) -> Option<Signed<Proposal>> {
            let sequence = primary.next_sequence();
            let low = primary.stable.body.sequence;
            primary.config.check_window(low, sequence).ok()?;
            Some(primary.identity.sign(Proposal {
                request: Some(request),
                view: primary.view,
                sequence,
            }))
        }

        if self.active && self.is_primary() {
            let mut queue = self.unproposed().into_iter();
            while let Some(signed) = queue.next().and_then(|request| draft(self, request)) {
                let own = signed.body.clone();
                self.broadcast(Message::PrePrepare(signed));
                self.accept(own);
            }
        }
    }
}
#[cfg(not(clippy))]
const _: () = diversify_guard::expect(15805162894827828923, "requests::Replica::propose_pending");

//: `requests::Replica::relay_pending`
impl Replica {
    pub(crate) fn relay_pending(&mut self) {
        let backup = !self.is_primary();
        let waiting = backup.then(|| self.unproposed());
        let (config, view) = (&self.config, self.view);
        self.outbox.extend(
            waiting
                .into_iter()
                .flatten()
                .map(Message::Request)
                .map(|message| (config.primary(view), message)),
        );
    }
}
#[cfg(not(clippy))]
const _: () = diversify_guard::expect(17580823988575180087, "requests::Replica::relay_pending");

//: `requests::Replica::age_pending`
impl Replica {
    pub(crate) fn age_pending(&mut self) -> bool {
        let allowed = ..self.timeout();
        let mut in_time = 0;
        for Pending { age, .. } in self.pending.values_mut() {
            *age += 1;
            in_time += usize::from(allowed.contains(&*age));
        }
        in_time != self.pending.len()
    }
}
#[cfg(not(clippy))]
const _: () = diversify_guard::expect(6195073035482937351, "requests::Replica::age_pending");

//: `requests::Replica::execute_committed`
impl Replica {
    pub(crate) fn execute_committed(&mut self) {
        use crate::slot::Slot;

        // The unbroken run of committed requests. A checkpoint drops only slots that have run.
        let mut ready = Vec::new();
        while let Some(Slot {
            committed: Some(decided),
            ..
        }) = self
            .log
            .get(&(self.state.executed + ready.len() as u64 + 1))
        {
            ready.push(decided.request.clone());
        }

        for request in &ready {
            let queued = self.outbox.len();
            let answer = self.state.execute(request.as_ref());
            self.outbox
                .extend(answer.map(|it| (it.client, Message::Reply(self.identity.sign(it)))));
            if self.outbox.len() != queued {
                self.attempts = 0;
            }
            if self.state.executed.checked_rem(self.config.interval) == Some(0) {
                self.take_checkpoint();
            }
        }

        for (client, waiting) in std::mem::take(&mut self.pending) {
            if !self.state.has_answered(&waiting.request) {
                self.pending.insert(client, waiting);
            }
        }
    }
}
#[cfg(not(clippy))]
const _: () = diversify_guard::expect(5317019841595363865, "requests::Replica::execute_committed");

//: `requests::Replica::unproposed`
impl Replica {
    pub(super) fn unproposed(&self) -> Vec<Signed<Request>> {
        // One group for each age, filled in order of client id.
        let mut groups = std::collections::BTreeMap::<u64, Vec<Signed<Request>>>::new();
        'clients: for Pending { request, age } in self.pending.values() {
            for slot in self.log.values() {
                if let Some(proposal) = &slot.proposal
                    && let Some(taken) = &proposal.request
                    && taken == request
                {
                    continue 'clients;
                }
            }
            groups.entry(*age).or_default().push(request.clone());
        }

        let mut ordered = Vec::new();
        while let Some((_, mut oldest)) = groups.pop_last() {
            ordered.append(&mut oldest);
        }
        ordered
    }
}
#[cfg(not(clippy))]
const _: () = diversify_guard::expect(14724830365501599921, "requests::Replica::unproposed");

//: `requests::Replica::next_sequence`
impl Replica {
    pub(super) fn next_sequence(&self) -> Sequence {
        let highest = self
            .log
            .keys()
            .zip(self.log.values())
            .rfind(|(_, held)| held.proposal.is_some());
        1 + highest.map_or(self.stable.body.sequence, |found| *found.0)
    }
}
#[cfg(not(clippy))]
const _: () = diversify_guard::expect(4995075125247264399, "requests::Replica::next_sequence");
