//! The state of a replica, and the calls that drive it.

use crate::{requests::Pending, slot::Slot, *};
use std::collections::BTreeMap;

/// One replica of the key-value store.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Replica {
    pub(crate) config: Config,
    pub(crate) identity: Identity,
    pub(crate) state: State,
    /// Each client's latest request, until it is answered.
    pub(crate) pending: BTreeMap<NodeId, Pending>,
    /// The slots between the watermarks.
    pub(crate) log: BTreeMap<Sequence, Slot>,
    /// The latest stable checkpoint, which is the low watermark. It may be ahead of `state`.
    pub(crate) stable: Quorum<Checkpoint>,
    /// The checkpoint messages above `stable`, by sequence number and signer.
    pub(crate) checkpoints: BTreeMap<(Sequence, NodeId), Signed<Checkpoint>>,
    /// The state at `stable` and at later checkpoints, as far as this replica has had it.
    pub(crate) snapshots: BTreeMap<Sequence, State>,
    pub(crate) view: View,
    /// Whether `view` has begun here. If not, the replica waits for its `NewView`.
    pub(crate) active: bool,
    /// Each replica's latest view change, until that view or a later one begins here.
    pub(crate) view_changes: BTreeMap<NodeId, Signed<ViewChange>>,
    /// The message that opened the last view to begin here.
    pub(crate) new_view: Option<Signed<NewView>>,
    /// The ticks spent waiting for `view` to begin since a quorum asked for it.
    pub(crate) stalled: u64,
    /// The view changes started since a request was last answered.
    pub(crate) attempts: u32,
    pub(crate) outbox: Vec<(NodeId, Message)>,
}

impl Replica {
    /// A replica that is active in view 0, with everything else empty or zero. `WrongSigner` unless
    /// `config` lists the identity's public key for a replica of that id.
    #[cfg_attr(not(any(doc, feature = "reference")), cfg(not(feature = "variant_a")))]
    #[cfg_attr(not(any(doc, feature = "reference")), cfg(not(feature = "variant_b")))]
    #[cfg_attr(not(any(doc, feature = "reference")), cfg(not(feature = "variant_c")))]
    pub fn new(config: Config, identity: Identity) -> Result<Self, Error> {
        if *config.replica_key(identity.id)? != identity.public_key() {
            return Err(Error::WrongSigner);
        }
        Ok(Self {
            config,
            identity,
            state: State::default(),
            pending: BTreeMap::new(),
            log: BTreeMap::new(),
            stable: Quorum::default(),
            checkpoints: BTreeMap::new(),
            snapshots: BTreeMap::new(),
            view: 0,
            active: true,
            view_changes: BTreeMap::new(),
            new_view: None,
            stalled: 0,
            attempts: 0,
            outbox: Vec::new(),
        })
    }

    /// The state after everything executed so far.
    pub fn state(&self) -> &State {
        &self.state
    }

    /// The view that this replica is in, or is changing to.
    pub fn view(&self) -> View {
        self.view
    }

    /// Authenticates `message` and passes it to the `on_` function for its kind. A reply is
    /// `Malformed` here. If neither step refuses it, executes what has committed and then proposes
    /// what is pending.
    #[cfg_attr(not(any(doc, feature = "reference")), cfg(not(feature = "variant_a")))]
    #[cfg_attr(not(any(doc, feature = "reference")), cfg(not(feature = "variant_b")))]
    #[cfg_attr(not(any(doc, feature = "reference")), cfg(not(feature = "variant_c")))]
    pub fn receive(&mut self, message: Message) -> Result<(), Error> {
        self.config.authenticate(&message)?;
        match message {
            Message::Request(request) => self.on_request(request)?,
            Message::Reply(_) => return Err(Error::Malformed),
            Message::PrePrepare(proposal) => self.on_pre_prepare(proposal.body)?,
            Message::Vote(vote) => self.on_vote(vote)?,
            Message::Checkpoint(checkpoint) => self.on_checkpoint(checkpoint)?,
            Message::ViewChange(change) => self.on_view_change(change)?,
            Message::NewView(new_view) => self.on_new_view(new_view)?,
            Message::Status(status) => self.on_status(status.signer, status.body),
            Message::Committed(certificate) => self.on_committed(certificate)?,
            Message::Snapshot(stable, state) => self.on_snapshot(stable, state)?,
        }
        self.execute_committed();
        self.propose_pending();
        Ok(())
    }

    /// Lets one tick pass, which should be well above the network's round trip.
    ///
    /// Broadcasts the signed status first. An active replica then relays and ages its pending
    /// requests, and any other ages its view change. If that ran out of time, it starts the change
    /// to the next view.
    #[cfg_attr(not(any(doc, feature = "reference")), cfg(not(feature = "variant_a")))]
    #[cfg_attr(not(any(doc, feature = "reference")), cfg(not(feature = "variant_b")))]
    #[cfg_attr(not(any(doc, feature = "reference")), cfg(not(feature = "variant_c")))]
    pub fn tick(&mut self) {
        let status = self.identity.sign(self.status());
        self.broadcast(Message::Status(status));
        let expired = if self.active {
            self.relay_pending();
            self.age_pending()
        } else {
            self.age_view_change()
        };
        if expired {
            self.start_view_change(self.view.saturating_add(1));
        }
    }

    /// Removes and returns the messages to send, each with its recipient, oldest first.
    pub fn take_messages(&mut self) -> Vec<(NodeId, Message)> {
        std::mem::take(&mut self.outbox)
    }

    /// Queues `message` for every other replica, in order of id.
    #[cfg_attr(not(any(doc, feature = "reference")), cfg(not(feature = "variant_a")))]
    #[cfg_attr(not(any(doc, feature = "reference")), cfg(not(feature = "variant_b")))]
    #[cfg_attr(not(any(doc, feature = "reference")), cfg(not(feature = "variant_c")))]
    pub(crate) fn broadcast(&mut self, message: Message) {
        for peer in 0..self.config.replicas {
            if peer != self.identity.id {
                self.outbox.push((peer, message.clone()));
            }
        }
    }

    /// Whether this replica is the primary of `view`, begun or not.
    pub(crate) fn is_primary(&self) -> bool {
        self.config.primary(self.view) == self.identity.id
    }
}

#[cfg(all(feature = "variant_a", not(any(doc, feature = "reference"))))]
#[doc(hidden)]
#[path = "variant_a/replica.rs"]
mod variant_a;

#[cfg(all(feature = "variant_b", not(any(doc, feature = "reference"))))]
#[doc(hidden)]
#[path = "variant_b/replica.rs"]
mod variant_b;

#[cfg(all(feature = "variant_c", not(any(doc, feature = "reference"))))]
#[doc(hidden)]
#[path = "variant_c/replica.rs"]
mod variant_c;
