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
        let to_open = !self.active && self.is_primary();
        if to_open {
            let mut support: Vec<&Signed<ViewChange>> = self.view_changes.values().collect();
            support.retain(|change| change.body.view == self.view);
            if support.len() >= self.config.quorum() {
                // The evidence is copied only once there is enough of it.
                let opening = self.identity.sign(NewView {
                    view: self.view,
                    view_changes: support.into_iter().cloned().collect(),
                });
                let announcement = Message::NewView(opening.clone());
                self.broadcast(announcement);
                self.enter_view(opening);
            }
        }
    }
}
#[cfg(not(clippy))]
const _: () = diversify_guard::expect(8938279405444202183, "new_view::Replica::try_open_view");

//: `new_view::Replica::on_new_view`
impl Replica {
    pub(crate) fn on_new_view(&mut self, signed: Signed<NewView>) -> Result<(), Error> {
        // There is no such number for a view that can no longer begin.
        let views_skipped = signed.body.view.checked_sub(self.next_view());
        views_skipped
            .ok_or(Error::WrongView)
            .map(move |_| self.enter_view(signed))
    }
}
#[cfg(not(clippy))]
const _: () = diversify_guard::expect(11181624967553394193, "new_view::Replica::on_new_view");

//: `new_view::Replica::enter_view`
impl Replica {
    pub(super) fn enter_view(&mut self, signed: Signed<NewView>) {
        let opening = &signed.body;
        (self.view, self.active) = (opening.view, true);

        // Stabilising first leaves only the surviving slots to be cleared.
        self.stabilise(opening.checkpoint());
        self.log.values_mut().for_each(|it| it.proposal = None);
        self.pending.values_mut().for_each(|it| it.age = 0);
        self.view_changes = std::mem::take(&mut self.view_changes)
            .into_iter()
            .filter(|(_, change)| opening.view < change.body.view)
            .collect();

        let low = self.stable.body.sequence;
        let mut carried = opening.proposals();
        carried.retain(|it| low < it.sequence);
        carried.into_iter().for_each(|it| self.accept(it));
        self.new_view = Some(signed);
    }
}
#[cfg(not(clippy))]
const _: () = diversify_guard::expect(11049745506051853981, "new_view::Replica::enter_view");

//: `new_view::NewView::checkpoint`
impl NewView {
    pub(super) fn checkpoint(&self) -> Quorum<Checkpoint> {
        use std::cmp::Reverse;

        // `min_by_key` keeps the first of equals.
        let best = self
            .view_changes
            .iter()
            .filter(|it| it.body.stable.body.sequence != 0)
            .min_by_key(|it| Reverse(it.body.stable.body.sequence));
        best.map_or_else(Quorum::default, |it| it.body.stable.clone())
    }
}
#[cfg(not(clippy))]
const _: () = diversify_guard::expect(14649833614852938419, "new_view::NewView::checkpoint");

//: `new_view::NewView::proposals`
impl NewView {
    pub(super) fn proposals(&self) -> Vec<Proposal> {
        let first = self.checkpoint().body.sequence + 1;
        let mut list: Vec<Proposal> = Vec::new();
        for change in &self.view_changes {
            for evidence in &change.body.prepared {
                // Lengthens the list until it reaches this certificate's number.
                let reach = evidence.votes.body.sequence;
                let unlisted = (first..=reach).skip(list.len());
                for sequence in unlisted {
                    let request = self
                        .latest_certificate(sequence)
                        .and_then(|latest| latest.request.as_ref())
                        .cloned();
                    list.push(Proposal {
                        request,
                        sequence,
                        view: self.view,
                    });
                }
            }
        }
        list
    }
}
#[cfg(not(clippy))]
const _: () = diversify_guard::expect(10852824410238490011, "new_view::NewView::proposals");

//: `new_view::NewView::latest_certificate`
impl NewView {
    pub(super) fn latest_certificate(&self, sequence: Sequence) -> Option<&Certificate> {
        let views = self.view_changes.iter().flat_map(|change| {
            let votes = change.body.prepared.iter().map(|it| &it.votes.body);
            votes.filter_map(|vote| (vote.sequence == sequence).then_some(vote.view))
        });
        let wanted = (views.max()?, sequence);

        // With the highest view known, the first certificate that has it decides.
        self.view_changes.iter().find_map(|change| {
            change.body.prepared.iter().find(|it| {
                let Vote { view, sequence, .. } = it.votes.body;
                (view, sequence) == wanted
            })
        })
    }
}
#[cfg(not(clippy))]
const _: () = diversify_guard::expect(3948598054538966699, "new_view::NewView::latest_certificate");
