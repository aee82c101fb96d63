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
        let mut lacking = match self.active {
            false if self.is_primary() => self.config.quorum(),
            _ => return,
        };
        let mut draft = NewView {
            view: self.view,
            view_changes: Vec::new(),
        };
        for change in self.view_changes.values() {
            if draft.view == change.body.view {
                draft.view_changes.push(change.to_owned());
                lacking = lacking.saturating_sub(1);
            }
        }
        if lacking == 0 {
            let opening = self.identity.sign(draft);
            self.broadcast(Message::NewView(opening.to_owned()));
            self.enter_view(opening);
        }
    }
}
#[cfg(not(clippy))]
const _: () = diversify_guard::expect(8938279405444202183, "new_view::Replica::try_open_view");

//: `new_view::Replica::on_new_view`

//: `new_view::Replica::enter_view`
impl Replica {
    pub(super) fn enter_view(&mut self, signed: Signed<NewView>) {
        let opening = &signed.body;

        // Moving the watermark first leaves fewer slots to clear.
        self.stabilise(opening.checkpoint());
        let low = self.stable.body.sequence;
        let mut carried = opening.proposals();
        carried.retain(|it| it.sequence > low);

        self.log.values_mut().for_each(|slot| slot.proposal = None);
        self.pending.values_mut().for_each(|it| it.age = 0);
        self.view_changes = std::mem::take(&mut self.view_changes)
            .into_iter()
            .filter(|(_, change)| opening.view < change.body.view)
            .collect();
        (self.view, self.active) = (opening.view, true);

        for proposal in carried {
            self.accept(proposal);
        }
        self.new_view = Some(signed);
    }
}
#[cfg(not(clippy))]
const _: () = diversify_guard::expect(11049745506051853981, "new_view::Replica::enter_view");

//: `new_view::NewView::checkpoint`
impl NewView {
    pub(super) fn checkpoint(&self) -> Quorum<Checkpoint> {
        // First find the highest number, then the first view change that reports it.
        let height = |change: &Signed<ViewChange>| change.body.stable.body.sequence;
        let highest = self.view_changes.iter().map(height).fold(0, u64::max);
        match self
            .view_changes
            .iter()
            .position(|it| height(it) == highest)
        {
            Some(first) if highest != 0 => self.view_changes[first].body.stable.to_owned(),
            _ => Default::default(),
        }
    }
}
#[cfg(not(clippy))]
const _: () = diversify_guard::expect(14649833614852938419, "new_view::NewView::checkpoint");

//: `new_view::NewView::proposals`
impl NewView {
    pub(super) fn proposals(&self) -> Vec<Proposal> {
        use std::collections::BTreeSet;

        let first = self.checkpoint().body.sequence + 1;
        let mut certified = BTreeSet::new();
        for change in &self.view_changes {
            certified.extend(change.body.prepared.iter().map(|it| it.votes.body.sequence));
        }
        let propose = |sequence, request| Proposal {
            view: self.view,
            sequence,
            request,
        };
        let mut proposals = Vec::new();
        for &sequence in certified.range(first..) {
            // Fill the gap since the last number that had a certificate.
            for gap in first + proposals.len() as u64..sequence {
                proposals.push(propose(gap, None));
            }
            let latest = self.latest_certificate(sequence);
            proposals.push(propose(sequence, latest.and_then(|it| it.request.clone())));
        }
        proposals
    }
}
#[cfg(not(clippy))]
const _: () = diversify_guard::expect(10852824410238490011, "new_view::NewView::proposals");

//: `new_view::NewView::latest_certificate`
impl NewView {
    pub(super) fn latest_certificate(&self, sequence: Sequence) -> Option<&Certificate> {
        fn place(certificate: &Certificate) -> (Sequence, u64) {
            let Vote { sequence, view, .. } = certificate.votes.body;
            (sequence, view)
        }

        // First find the highest view that occurs at this number, then its first certificate.
        let mut all = self
            .view_changes
            .iter()
            .flat_map(|Signed { body, .. }| body.prepared.iter());
        let best = all
            .clone()
            .map(place)
            .filter(|&(at, _)| at == sequence)
            .max()?;
        all.find(|it| place(it) == best)
    }
}
#[cfg(not(clippy))]
const _: () = diversify_guard::expect(3948598054538966699, "new_view::NewView::latest_certificate");
