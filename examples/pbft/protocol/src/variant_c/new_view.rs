// Written by `cargo diversify`. After editing a body, run `cargo diversify sync`.

#[allow(unused_imports, clippy::wildcard_imports)]
use super::*;

impl Replica {
    pub(crate) fn try_open_view(&mut self) {
        let view = self.view;
        let supporting = self.view_changes.values().filter(|it| it.body.view == view);
        if !self.active && self.is_primary() && supporting.clone().count() >= self.config.quorum() {
            let opening = self.identity.sign(NewView {
                view,
                view_changes: supporting.cloned().collect(),
            });
            self.broadcast(Message::NewView(opening.clone()));
            self.enter_view(opening);
        }
    }

    pub(super) fn enter_view(&mut self, signed: Signed<NewView>) {
        let (view, checkpoint, mut proposals) = (
            signed.body.view,
            signed.body.checkpoint(),
            signed.body.proposals(),
        );
        (self.view, self.active, self.new_view) = (view, true, Some(signed));
        self.view_changes = std::mem::take(&mut self.view_changes)
            .into_iter()
            .filter(|(_, change)| change.body.view > view)
            .collect();
        self.log.values_mut().for_each(|slot| slot.proposal = None);
        self.pending
            .values_mut()
            .for_each(|waiting| waiting.age = 0);
        self.stabilise(checkpoint);
        let settled = proposals.partition_point(|it| it.sequence <= self.stable.body.sequence);
        for proposal in proposals.drain(settled..) {
            self.accept(proposal);
        }
    }
}

impl NewView {
    pub(super) fn checkpoint(&self) -> Quorum<Checkpoint> {
        let mut ranked = Vec::from_iter(self.view_changes.iter().map(|it| &it.body.stable));
        ranked.retain(|proof| proof.body.sequence > 0);
        // The sort is stable, so the first of equals stays in front.
        ranked.sort_by_key(|proof| std::cmp::Reverse(proof.body.sequence));
        ranked
            .first()
            .copied()
            .map_or_else(Quorum::default, Quorum::clone)
    }

    pub(super) fn proposals(&self) -> Vec<Proposal> {
        let low = self.checkpoint().body.sequence;
        let certified: std::collections::BTreeSet<Sequence> = self
            .view_changes
            .iter()
            .flat_map(|it| &it.body.prepared)
            .map(|it| it.votes.body.sequence)
            .collect();
        let high = certified.last().copied().unwrap_or(low);
        (low..high)
            .map(|before| {
                let sequence = before + 1;
                let request = certified
                    .get(&sequence)
                    .and_then(|&at| self.latest_certificate(at)?.request.clone());
                Proposal {
                    view: self.view,
                    sequence,
                    request,
                }
            })
            .collect()
    }

    pub(super) fn latest_certificate(&self, sequence: Sequence) -> Option<&Certificate> {
        self.view_changes
            .iter()
            .rev()
            .flat_map(|change| change.body.prepared.iter().rev())
            .filter(|it| it.votes.body.sequence == sequence)
            .max_by_key(|it| it.votes.body.view)
    }
}
