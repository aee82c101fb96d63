//! The state on which all correct replicas agree.

use crate::{NodeId, Reply, Request, Sequence, Signed, Store};
use std::collections::BTreeMap;

/// The result of executing every sequence number up to `executed`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct State {
    pub executed: Sequence,
    pub store: Store,
    /// The last reply to each client. A snapshot must carry it, or a request could run twice.
    pub replies: BTreeMap<NodeId, Reply>,
}

impl State {
    /// Executes the next sequence number: `executed` always rises by one.
    ///
    /// A request that has not been answered is applied to the store, and its reply is cached under
    /// the signer and returned. With an answered request, or none, the result is `None`.
    #[cfg_attr(not(any(doc, feature = "reference")), cfg(not(feature = "variant_a")))]
    #[cfg_attr(not(any(doc, feature = "reference")), cfg(not(feature = "variant_b")))]
    #[cfg_attr(not(any(doc, feature = "reference")), cfg(not(feature = "variant_c")))]
    pub fn execute(&mut self, request: Option<&Signed<Request>>) -> Option<Reply> {
        self.executed += 1;
        let request = request?;
        if self.has_answered(request) {
            return None;
        }
        let reply = Reply {
            client: request.signer,
            timestamp: request.body.timestamp,
            outcome: self.store.apply(&request.body.operation),
        };
        self.replies.insert(request.signer, reply.clone());
        Some(reply)
    }

    /// Whether the reply cached under the signer has the request's timestamp or a later one.
    #[cfg_attr(not(any(doc, feature = "reference")), cfg(not(feature = "variant_a")))]
    #[cfg_attr(not(any(doc, feature = "reference")), cfg(not(feature = "variant_b")))]
    #[cfg_attr(not(any(doc, feature = "reference")), cfg(not(feature = "variant_c")))]
    pub fn has_answered(&self, request: &Signed<Request>) -> bool {
        match self.replies.get(&request.signer) {
            Some(reply) => reply.timestamp >= request.body.timestamp,
            None => false,
        }
    }
}

#[cfg(all(feature = "variant_a", not(any(doc, feature = "reference"))))]
#[doc(hidden)]
#[path = "variant_a/state.rs"]
mod variant_a;

#[cfg(all(feature = "variant_b", not(any(doc, feature = "reference"))))]
#[doc(hidden)]
#[path = "variant_b/state.rs"]
mod variant_b;

#[cfg(all(feature = "variant_c", not(any(doc, feature = "reference"))))]
#[doc(hidden)]
#[path = "variant_c/state.rs"]
mod variant_c;
