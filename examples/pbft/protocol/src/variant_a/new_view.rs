// Written by `cargo diversify`. After editing a body, run `cargo diversify sync`.

#[allow(unused_imports, clippy::wildcard_imports)]
use super::*;

impl Replica {
    pub(crate) fn try_open_view(&mut self) {
        if !self.active && self.is_primary() {
            let mut rest = self
                .view_changes
                .values()
                .filter(|it| it.body.view == self.view);
            let mut opening = NewView {
                view: self.view,
                view_changes: Vec::new(),
            };
            for _ in 0..self.config.quorum() {
                let Some(change) = rest.next() else {
                    return;
                };
                opening.view_changes.push(change.clone());
            }
            opening.view_changes.extend(rest.cloned());
            let opening = self.identity.sign(opening);
            self.broadcast(Message::NewView(opening.clone()));
            self.enter_view(opening);
        }
    }

    pub(crate) fn on_new_view(&mut self, signed: Signed<NewView>) -> Result<(), Error> {
        let views_behind = self.next_view().saturating_sub(signed.body.view);
        (views_behind == 0)
            .then(|| self.enter_view(signed))
            .ok_or(Error::WrongView)
    }

    pub(super) fn enter_view(&mut self, signed: Signed<NewView>) {
        let opening = &signed.body;
        self.log
            .values_mut()
            .rev()
            .for_each(|slot| slot.proposal = None);
        self.pending.values_mut().rev().for_each(|it| it.age = 0);
        let held = std::mem::take(&mut self.view_changes);
        for (signer, change) in held.into_iter().rev() {
            if opening.view < change.body.view {
                self.view_changes.insert(signer, change);
            }
        }
        (self.active, self.view) = (true, opening.view);
        self.stabilise(opening.checkpoint());
        for proposal in opening.proposals() {
            if proposal.sequence <= self.stable.body.sequence {
                continue;
            }
            self.accept(proposal);
        }
        self.new_view = Some(signed);
    }
}

impl NewView {
    pub(super) fn checkpoint(&self) -> Quorum<Checkpoint> {
        // `max_by_key` keeps the last of equals, which is the first when walking backwards.
        self.view_changes
            .iter()
            .rev()
            .map(|change| &change.body.stable)
            .max_by_key(|stable| stable.body.sequence)
            .filter(|stable| stable.body.sequence != 0)
            .cloned()
            .unwrap_or_default()
    }

    pub(super) fn proposals(&self) -> Vec<Proposal> {
        let first = self.checkpoint().body.sequence + 1;
        self.view_changes
            .iter()
            .filter_map(|change| {
                change
                    .body
                    .prepared
                    .iter()
                    .map(|it| it.votes.body.sequence)
                    .max()
            })
            .max()
            .into_iter()
            .flat_map(|last| first..=last)
            .map(|sequence| Proposal {
                request: self
                    .latest_certificate(sequence)
                    .and_then(|latest| latest.request.as_ref())
                    .cloned(),
                sequence,
                view: self.view,
            })
            .collect()
    }

    pub(super) fn latest_certificate(&self, sequence: Sequence) -> Option<&Certificate> {
        let mut candidates = self
            .view_changes
            .iter()
            .flat_map(|change| &change.body.prepared)
            .filter(|it| it.votes.body.sequence == sequence);
        let highest = candidates.clone().map(|it| it.votes.body.view).max()?;
        candidates.find(|it| it.votes.body.view == highest)
    }
}
