//! Leaving a view whose primary makes no progress.

use crate::{Error, Message, Replica, Signed, View, ViewChange};

const TIMEOUT_TICKS: u64 = 8;
const MAX_DOUBLINGS: u32 = 16;

impl Replica {
    /// The ticks to wait for progress: `TIMEOUT_TICKS`, doubled for each of `attempts` up to
    /// `MAX_DOUBLINGS` times, so that a slow network is given enough time in the end.
    #[cfg_attr(not(any(doc, feature = "reference")), cfg(not(feature = "variant_a")))]
    #[cfg_attr(not(any(doc, feature = "reference")), cfg(not(feature = "variant_b")))]
    #[cfg_attr(not(any(doc, feature = "reference")), cfg(not(feature = "variant_c")))]
    pub(crate) fn timeout(&self) -> u64 {
        TIMEOUT_TICKS << self.attempts.min(MAX_DOUBLINGS)
    }

    /// The lowest view that could still begin here: the next if active, or else the present one.
    #[cfg_attr(not(any(doc, feature = "reference")), cfg(not(feature = "variant_a")))]
    #[cfg_attr(not(any(doc, feature = "reference")), cfg(not(feature = "variant_b")))]
    #[cfg_attr(not(any(doc, feature = "reference")), cfg(not(feature = "variant_c")))]
    pub(crate) fn next_view(&self) -> View {
        self.view.saturating_add(u64::from(self.active))
    }

    /// If a quorum of the view changes held are for this view or a later one, adds a tick to
    /// `stalled` and tells whether it has reached the timeout. Otherwise gives `false`, so that a
    /// replica that is cut off does not run ahead through the views.
    #[cfg_attr(not(any(doc, feature = "reference")), cfg(not(feature = "variant_a")))]
    #[cfg_attr(not(any(doc, feature = "reference")), cfg(not(feature = "variant_b")))]
    #[cfg_attr(not(any(doc, feature = "reference")), cfg(not(feature = "variant_c")))]
    pub(crate) fn age_view_change(&mut self) -> bool {
        let changes = self.view_changes.values();
        let asking = changes.filter(|it| it.body.view >= self.view).count();
        if asking < self.config.quorum() {
            return false;
        }
        self.stalled += 1;
        self.stalled >= self.timeout()
    }

    /// Moves to `view` and stops being active. Sets `stalled` to 0, counts one more attempt, and
    /// clears every slot's proposal, which ends all voting.
    ///
    /// Then signs its view change, stores it among the others, broadcasts it, and tries to open
    /// the view.
    #[cfg_attr(not(any(doc, feature = "reference")), cfg(not(feature = "variant_a")))]
    #[cfg_attr(not(any(doc, feature = "reference")), cfg(not(feature = "variant_b")))]
    #[cfg_attr(not(any(doc, feature = "reference")), cfg(not(feature = "variant_c")))]
    pub(crate) fn start_view_change(&mut self, view: View) {
        self.view = view;
        self.active = false;
        self.stalled = 0;
        self.attempts = self.attempts.saturating_add(1);
        let mut prepared = Vec::new();
        for slot in self.log.values_mut() {
            slot.proposal = None;
            prepared.extend(slot.prepared.clone());
        }
        let signed = self.identity.sign(ViewChange {
            view,
            stable: self.stable.clone(),
            prepared,
        });
        self.view_changes.insert(signed.signer, signed.clone());
        self.broadcast(Message::ViewChange(signed));
        self.try_open_view();
    }

    /// Stores a view change as its signer's latest. Then starts the change to the `view_to_join`
    /// if there is one, or else tries to open the present view.
    ///
    /// Refuses, in this order: one below `next_view` (`WrongView`), and one whose view is no later
    /// than that of the signer's stored one (`Stale`).
    #[cfg_attr(not(any(doc, feature = "reference")), cfg(not(feature = "variant_a")))]
    #[cfg_attr(not(any(doc, feature = "reference")), cfg(not(feature = "variant_b")))]
    #[cfg_attr(not(any(doc, feature = "reference")), cfg(not(feature = "variant_c")))]
    pub(crate) fn on_view_change(&mut self, change: Signed<ViewChange>) -> Result<(), Error> {
        if change.body.view < self.next_view() {
            return Err(Error::WrongView);
        }
        if let Some(held) = self.view_changes.get(&change.signer)
            && held.body.view >= change.body.view
        {
            return Err(Error::Stale);
        }
        self.view_changes.insert(change.signer, change);
        match self.view_to_join() {
            Some(view) => self.start_view_change(view),
            None => self.try_open_view(),
        }
        Ok(())
    }

    /// The highest view above the present one that more than `f` of the stored view changes have
    /// reached or passed. At least one of those comes from a correct replica.
    #[cfg_attr(not(any(doc, feature = "reference")), cfg(not(feature = "variant_a")))]
    #[cfg_attr(not(any(doc, feature = "reference")), cfg(not(feature = "variant_b")))]
    #[cfg_attr(not(any(doc, feature = "reference")), cfg(not(feature = "variant_c")))]
    fn view_to_join(&self) -> Option<View> {
        let mut later = Vec::new();
        for change in self.view_changes.values() {
            if change.body.view > self.view {
                later.push(change.body.view);
            }
        }
        later.sort_unstable();
        later.into_iter().nth_back(self.config.faults())
    }
}

#[cfg(all(feature = "variant_a", not(any(doc, feature = "reference"))))]
#[doc(hidden)]
#[path = "variant_a/view_change.rs"]
mod variant_a;

#[cfg(all(feature = "variant_b", not(any(doc, feature = "reference"))))]
#[doc(hidden)]
#[path = "variant_b/view_change.rs"]
mod variant_b;

#[cfg(all(feature = "variant_c", not(any(doc, feature = "reference"))))]
#[doc(hidden)]
#[path = "variant_c/view_change.rs"]
mod variant_c;
