// Written by `cargo diversify`. After editing a body, run `cargo diversify sync`.

#[allow(unused_imports, clippy::wildcard_imports)]
use super::*;

impl Replica {
    pub(crate) fn try_open_view(&mut self) {
        let mut opening = None;
        if !self.active && self.is_primary() {
            let mut support = Vec::from_iter(self.view_changes.values());
            support.retain(|change| change.body.view == self.view);
            if support.len() >= self.config.quorum() {
                opening = Some(NewView {
                    view_changes: support.into_iter().cloned().collect(),
                    view: self.view,
                });
            }
        }
        if let Some(signed) = opening.map(|body| self.identity.sign(body)) {
            self.broadcast(Message::NewView(signed.clone()));
            self.enter_view(signed);
        }
    }

    pub(crate) fn on_new_view(&mut self, signed: Signed<NewView>) -> Result<(), Error> {
        let enterable = self.next_view()..;
        Some(signed)
            .filter(|opening| enterable.contains(&opening.body.view))
            .ok_or(Error::WrongView)
            .map(|opening| self.enter_view(opening))
    }

    pub(super) fn enter_view(&mut self, signed: Signed<NewView>) {
        let opening = &signed.body;
        (self.view, self.active) = (opening.view, true);
        self.log.values_mut().for_each(|it| it.proposal = None);
        self.pending.values_mut().for_each(|it| it.age = 0);
        for (signer, change) in std::mem::take(&mut self.view_changes) {
            let views_ahead = change.body.view.saturating_sub(opening.view);
            if views_ahead != 0 {
                self.view_changes.insert(signer, change);
            }
        }
        self.stabilise(opening.checkpoint());
        for proposal in opening.proposals() {
            let offset = proposal.sequence.checked_sub(self.stable.body.sequence);
            if let Some(1..) = offset {
                self.accept(proposal);
            }
        }
        self.new_view = Some(signed);
    }
}

impl NewView {
    pub(super) fn checkpoint(&self) -> Quorum<Checkpoint> {
        let reported = || self.view_changes.iter().map(|change| &change.body.stable);
        match reported().map(|stable| stable.body.sequence).max() {
            None | Some(0) => Quorum::default(),
            Some(highest) => reported()
                .find(|stable| stable.body.sequence == highest)
                .cloned()
                .unwrap_or_default(),
        }
    }

    pub(super) fn proposals(&self) -> Vec<Proposal> {
        use std::collections::BTreeSet;

        let first = self.checkpoint().body.sequence + 1;
        let mut certified = BTreeSet::new();
        for change in &self.view_changes {
            certified.extend(change.body.prepared.iter().map(|it| it.votes.body.sequence));
        }
        let Some(&last) = certified.last() else {
            return Vec::new();
        };
        // Every number starts as a gap, and those with a certificate are then filled in.
        let gap = |sequence| Proposal {
            view: self.view,
            sequence,
            request: None,
        };
        let mut proposals: Vec<_> = (first..=last).map(gap).collect();
        for &sequence in certified.range(first..) {
            if let Some(latest) = self.latest_certificate(sequence) {
                proposals[(sequence - first) as usize].request = latest.request.clone();
            }
        }
        proposals
    }

    pub(super) fn latest_certificate(&self, sequence: Sequence) -> Option<&Certificate> {
        let mut best = None;
        let mut best_view = 0;
        let mut changes = self.view_changes.as_slice();
        // From the back, so an equal view displaces the one held.
        while let [earlier @ .., change] = changes {
            let mut unseen = change.body.prepared.as_slice();
            while let Some((candidate, front)) = unseen.split_last() {
                let vote = &candidate.votes.body;
                if vote.sequence == sequence && vote.view >= best_view {
                    (best, best_view) = (Some(candidate), vote.view);
                }
                unseen = front;
            }
            changes = earlier;
        }
        best
    }
}
