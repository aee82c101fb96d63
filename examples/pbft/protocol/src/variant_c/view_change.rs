// Written by `cargo diversify`. After editing a body, run `cargo diversify sync`.

#[allow(unused_imports, clippy::wildcard_imports)]
use super::*;

#[cfg(not(clippy))]
#[allow(dead_code)]
mod diversify_guard {
    const SOURCE: &[u8] = include_bytes!("../view_change.rs");
    include!("diversify-guard.rs");
}

//: `view_change::Replica::timeout`
impl Replica {
    pub(crate) fn timeout(&self) -> u64 {
        let factor = 2u64.saturating_pow(self.attempts);
        let greatest = 2u64.pow(MAX_DOUBLINGS);
        factor.min(greatest) * TIMEOUT_TICKS
    }
}
#[cfg(not(clippy))]
const _: () = diversify_guard::expect(14184472090074736127, "view_change::Replica::timeout");

//: `view_change::Replica::next_view`
impl Replica {
    pub(crate) fn next_view(&self) -> View {
        let moves_on = self.active && self.view < View::MAX;
        if moves_on { self.view + 1 } else { self.view }
    }
}
#[cfg(not(clippy))]
const _: () = diversify_guard::expect(5322095965942366683, "view_change::Replica::next_view");

//: `view_change::Replica::age_view_change`
impl Replica {
    pub(crate) fn age_view_change(&mut self) -> bool {
        // A quorum remains as long as the outdated view changes do not outnumber the spare ones.
        let Some(spare) = self.view_changes.len().checked_sub(self.config.quorum()) else {
            return false;
        };
        let outdated: usize = self
            .view_changes
            .values()
            .map(|change| usize::from(change.body.view < self.view))
            .sum();
        if outdated <= spare {
            self.stalled += 1;
            self.timeout().saturating_sub(self.stalled) == 0
        } else {
            false
        }
    }
}
#[cfg(not(clippy))]
const _: () = diversify_guard::expect(8076941704250206505, "view_change::Replica::age_view_change");

//: `view_change::Replica::start_view_change`
impl Replica {
    pub(crate) fn start_view_change(&mut self, view: View) {
        use crate::slot::Slot;
        use std::collections::VecDeque;

        // The log is walked downwards, so each certificate goes in front of those found before.
        let mut evidence = VecDeque::new();
        for Slot {
            proposal, prepared, ..
        } in self.log.values_mut().rev()
        {
            proposal.take();
            if let Some(certificate) = prepared {
                evidence.push_front(certificate.clone());
            }
        }
        let own = self.identity.sign(ViewChange {
            prepared: evidence.into(),
            stable: self.stable.clone(),
            view,
        });

        let me = self.identity.id;
        self.view_changes.insert(me, own);
        let announcement = Message::ViewChange(self.view_changes[&me].clone());
        self.broadcast(announcement);

        if let Some(more) = self.attempts.checked_add(1) {
            self.attempts = more;
        }
        (self.stalled, self.active, self.view) = (0, false, view);
        self.try_open_view();
    }
}
#[cfg(not(clippy))]
const _: () = diversify_guard::expect(
    2212113286716876761,
    "view_change::Replica::start_view_change",
);

//: `view_change::Replica::on_view_change`
impl Replica {
    pub(crate) fn on_view_change(&mut self, change: Signed<ViewChange>) -> Result<(), Error> {
        let offered = change.body.view;
        let known = self.view_changes.get(&change.signer).map(|it| it.body.view);
        // The grounds for refusal, in order of precedence. `None` is below every view.
        let grounds = [
            (self.next_view() > offered, Error::WrongView),
            (known >= Some(offered), Error::Stale),
        ];
        let refusal = grounds
            .into_iter()
            .find_map(|(applies, error)| applies.then_some(error));
        if refusal.is_none() {
            self.view_changes.insert(change.signer, change);
            if let Some(ahead) = self.view_to_join() {
                self.start_view_change(ahead);
            } else {
                self.try_open_view();
            }
        }
        refusal.map_or(Ok(()), Err)
    }
}
#[cfg(not(clippy))]
const _: () = diversify_guard::expect(11728452679073577619, "view_change::Replica::on_view_change");

//: `view_change::Replica::view_to_join`
impl Replica {
    pub(super) fn view_to_join(&self) -> Option<View> {
        // Keep only the `f + 1` replicas that are furthest ahead. All have reached the lowest's view.
        let needed = self.config.faults() + 1;
        let mut leaders = std::collections::BTreeSet::new();
        for (signer, change) in &self.view_changes {
            leaders.insert((change.body.view, signer));
            if leaders.len() > needed {
                leaders.pop_first();
            }
        }
        match leaders.first() {
            Some(&(lowest, _)) if leaders.len() == needed && self.view < lowest => Some(lowest),
            _ => None,
        }
    }
}
#[cfg(not(clippy))]
const _: () = diversify_guard::expect(11566405597110174179, "view_change::Replica::view_to_join");
