// Written by `cargo diversify`. After editing a body, run `cargo diversify sync`.

#[allow(unused_imports, clippy::wildcard_imports)]
use super::*;

#[cfg(not(clippy))]
#[allow(dead_code)]
mod diversify_guard {
    const SOURCE: &[u8] = include_bytes!("../state.rs");
    include!("diversify-guard.rs");
}

//: `state::State::execute`
impl State {
    pub fn execute(&mut self, request: Option<&Signed<Request>>) -> Option<Reply> {
        let fresh = request.filter(|signed| !self.has_answered(signed));
        self.executed += 1;
        let answer = fresh.map(|Signed { signer, body, .. }| Reply {
            outcome: self.store.apply(&body.operation),
            timestamp: body.timestamp,
            client: *signer,
        });
        let cached = answer.iter().map(|reply| (reply.client, reply.clone()));
        self.replies.extend(cached);
        answer
    }
}
#[cfg(not(clippy))]
const _: () = diversify_guard::expect(9948035590693115815, "state::State::execute");

//: `state::State::has_answered`
impl State {
    pub fn has_answered(&self, request: &Signed<Request>) -> bool {
        let Signed { signer, body, .. } = request;
        self.replies
            .range(*signer..=*signer)
            .any(|(_, cached)| body.timestamp <= cached.timestamp)
    }
}
#[cfg(not(clippy))]
const _: () = diversify_guard::expect(9380625220744383197, "state::State::has_answered");
