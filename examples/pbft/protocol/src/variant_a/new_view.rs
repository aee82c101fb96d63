// Written by `cargo diversify`. After editing a body, run `cargo diversify sync`.

#[allow(unused_imports, clippy::wildcard_imports)]
use super::*;

#[cfg(not(clippy))]
#[allow(dead_code)]
mod diversify_guard {
    const SOURCE: &[u8] = include_bytes!("../new_view.rs");
    include!("diversify-guard.rs");
}

//: `new_view::Replica::try_open_view`
impl Replica {
    pub(crate) fn try_open_view(&mut self) {
        let asking = self
            .view_changes
            .values()
            .filter(|change| change.body.view == self.view);
        let ready =
            !self.active && self.is_primary() && asking.clone().count() >= self.config.quorum();
        if ready {
            let opening = self.identity.sign(NewView {
                view: self.view,
                view_changes: Vec::from_iter(asking.cloned()),
            });
            let announcement = Message::NewView(opening.clone());
            self.broadcast(announcement);
            self.enter_view(opening);
        }
    }
}
#[cfg(not(clippy))]
const _: () = diversify_guard::expect(8938279405444202183, "new_view::Replica::try_open_view");

//: `new_view::Replica::on_new_view`
impl Replica {
    pub(crate) fn on_new_view(&mut self, signed: Signed<NewView>) -> Result<(), Error> {
        let open = self.next_view()..;
        let opening = Some(signed)
            .filter(|it| open.contains(&it.body.view))
            .ok_or(Error::WrongView)?;
        self.enter_view(opening);
        Ok(())
    }
}
#[cfg(not(clippy))]
const _: () = diversify_guard::expect(11181624967553394193, "new_view::Replica::on_new_view");

//: `new_view::Replica::enter_view`
impl Replica {
    pub(super) fn enter_view(&mut self, signed: Signed<NewView>) {
        let opening = &signed.body;
        (self.view, self.active) = (opening.view, true);
        self.view_changes = std::mem::take(&mut self.view_changes)
            .into_iter()
            .filter(|(_, change)| change.body.view > opening.view)
            .collect();
        self.pending.values_mut().for_each(|it| it.age = 0);
        self.log.values_mut().for_each(|it| it.proposal = None);
        self.stabilise(opening.checkpoint());

        // Accepting a proposal does not move the low watermark.
        let low = self.stable.body.sequence;
        let mut carried = opening.proposals();
        carried.retain(|proposal| proposal.sequence > low);
        self.new_view = Some(signed);
        for proposal in carried {
            self.accept(proposal);
        }
    }
}
#[cfg(not(clippy))]
const _: () = diversify_guard::expect(11049745506051853981, "new_view::Replica::enter_view");

//: `new_view::NewView::checkpoint`
impl NewView {
    pub(super) fn checkpoint(&self) -> Quorum<Checkpoint> {
        // `max_by_key` gives the last of equals, so the search runs backwards.
        self.view_changes
            .iter()
            .rev()
            .map(|change| &change.body.stable)
            .max_by_key(|stable| stable.body.sequence)
            .filter(|stable| stable.body.sequence > 0)
            .cloned()
            .unwrap_or_default()
    }
}
#[cfg(not(clippy))]
const _: () = diversify_guard::expect(14649833614852938419, "new_view::NewView::checkpoint");

//: `new_view::NewView::proposals`
impl NewView {
    pub(super) fn proposals(&self) -> Vec<Proposal> {
        let first = self.checkpoint().body.sequence + 1;
        // Without any certificate this stays below `first`, and the range is empty.
        let mut last: Sequence = 0;
        for change in &self.view_changes {
            for certificate in &change.body.prepared {
                last = last.max(certificate.votes.body.sequence);
            }
        }
        (first..=last)
            .map(|sequence| Proposal {
                request: self
                    .latest_certificate(sequence)
                    .and_then(|certificate| certificate.request.as_ref())
                    .cloned(),
                sequence,
                view: self.view,
            })
            .collect()
    }
}
#[cfg(not(clippy))]
const _: () = diversify_guard::expect(10852824410238490011, "new_view::NewView::proposals");

//: `new_view::NewView::latest_certificate`
impl NewView {
    pub(super) fn latest_certificate(&self, sequence: Sequence) -> Option<&Certificate> {
        use std::cmp::Reverse;

        // `min_by_key` gives the first of equals.
        self.view_changes
            .iter()
            .flat_map(|change| &change.body.prepared)
            .filter(|certificate| certificate.votes.body.sequence == sequence)
            .min_by_key(|certificate| Reverse(certificate.votes.body.view))
    }
}
#[cfg(not(clippy))]
const _: () = diversify_guard::expect(3948598054538966699, "new_view::NewView::latest_certificate");
