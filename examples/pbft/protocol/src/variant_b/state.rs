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
        let fresh = request.filter(|it| !self.has_answered(it));
        self.executed += 1;
        fresh.map(|Signed { signer, body, .. }| {
            let outcome = self.store.apply(&body.operation);
            let cached = self.replies.entry(*signer).insert_entry(Reply {
                outcome,
                timestamp: body.timestamp,
                client: *signer,
            });
            cached.get().clone()
        })
    }
}
#[cfg(not(clippy))]
const _: () = diversify_guard::expect(9948035590693115815, "state::State::execute");

//: `state::State::has_answered`
impl State {
    pub fn has_answered(&self, request: &Signed<Request>) -> bool {
        // `None` is below every `Some`, so a client without a reply has had nothing answered.
        let answered_up_to = self.replies.get(&request.signer).map(|it| it.timestamp);
        Some(request.body.timestamp) <= answered_up_to
    }
}
#[cfg(not(clippy))]
const _: () = diversify_guard::expect(9380625220744383197, "state::State::has_answered");
