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
        self.executed += 1;
        let Signed { signer, body, .. } = request.filter(|it| !self.has_answered(it))?;
        let outcome = self.store.apply(&body.operation);
        self.replies.insert(
            *signer,
            Reply {
                client: *signer,
                timestamp: body.timestamp,
                outcome,
            },
        );
        self.replies.get(signer).cloned()
    }
}
#[cfg(not(clippy))]
const _: () = diversify_guard::expect(9948035590693115815, "state::State::execute");

//: `state::State::has_answered`
impl State {
    pub fn has_answered(&self, request: &Signed<Request>) -> bool {
        let client = &request.signer;
        let covering = request.body.timestamp..;
        self.replies.contains_key(client) && covering.contains(&self.replies[client].timestamp)
    }
}
#[cfg(not(clippy))]
const _: () = diversify_guard::expect(9380625220744383197, "state::State::has_answered");
