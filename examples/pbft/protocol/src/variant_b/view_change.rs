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
        const LONGEST: u64 = TIMEOUT_TICKS * (1 << MAX_DOUBLINGS);

        // The longest wait, halved for each doubling that is still to come.
        let still_to_come = MAX_DOUBLINGS.saturating_sub(self.attempts);
        LONGEST >> still_to_come
    }
}
#[cfg(not(clippy))]
const _: () = diversify_guard::expect(14184472090074736127, "view_change::Replica::timeout");

//: `view_change::Replica::next_view`
impl Replica {
    pub(crate) fn next_view(&self) -> View {
        match self.view.checked_add(1) {
            Some(following) if self.active => following,
            _ => self.view,
        }
    }
}
#[cfg(not(clippy))]
const _: () = diversify_guard::expect(5322095965942366683, "view_change::Replica::next_view");

//: `view_change::Replica::age_view_change`
impl Replica {
    pub(crate) fn age_view_change(&mut self) -> bool {
        let mut lacking = self.config.quorum();
        for change in self.view_changes.values() {
            lacking -= usize::from(self.view <= change.body.view);
            if lacking == 0 {
                self.stalled += 1;
                return self.timeout() <= self.stalled;
            }
        }
        false
    }
}
#[cfg(not(clippy))]
const _: () = diversify_guard::expect(8076941704250206505, "view_change::Replica::age_view_change");

//: `view_change::Replica::start_view_change`
impl Replica {
    pub(crate) fn start_view_change(&mut self, view: View) {
        let report = ViewChange {
            prepared: self
                .log
                .values()
                .filter_map(|slot| slot.prepared.as_ref())
                .cloned()
                .collect(),
            stable: self.stable.clone(),
            view,
        };
        let own = self.identity.sign(report);

        self.log.values_mut().for_each(|slot| slot.proposal = None);
        self.attempts = self.attempts.saturating_add(1);
        (self.view, self.active, self.stalled) = (view, false, 0);

        self.broadcast(Message::ViewChange(own.clone()));
        self.view_changes.insert(self.identity.id, own);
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
        let (sender, wanted) = (change.signer, change.body.view);
        let over = ..self.next_view();
        match self.view_changes.get_mut(&sender) {
            _ if over.contains(&wanted) => return Err(Error::WrongView),
            Some(latest) if wanted > latest.body.view => *latest = change,
            Some(_) => return Err(Error::Stale),
            None => self.view_changes.extend([(sender, change)]),
        }
        let Some(target) = self.view_to_join() else {
            self.try_open_view();
            return Ok(());
        };
        self.start_view_change(target);
        Ok(())
    }
}
#[cfg(not(clippy))]
const _: () = diversify_guard::expect(11728452679073577619, "view_change::Replica::on_view_change");

//: `view_change::Replica::view_to_join`
impl Replica {
    pub(super) fn view_to_join(&self) -> Option<View> {
        use std::collections::BinaryHeap;

        let mut asked: BinaryHeap<View> =
            self.view_changes.values().map(|it| it.body.view).collect();
        // The `f` highest views may all come from faulty replicas.
        std::iter::from_fn(|| asked.pop())
            .nth(self.config.faults())
            .filter(|&view| view > self.view)
    }
}
#[cfg(not(clippy))]
const _: () = diversify_guard::expect(11566405597110174179, "view_change::Replica::view_to_join");
