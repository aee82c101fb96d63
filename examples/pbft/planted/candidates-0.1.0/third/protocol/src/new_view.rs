impl Replica {
    fn try_open_view(&mut self) {
        let target = self.view;
        let leading = usize::from(!self.active && self.is_primary());
        let support: usize = self
            .view_changes
            .values()
            .map(|change| usize::from(change.body.view == target))
            .sum();
        let surplus = (leading * support).saturating_sub(self.config.faults() * 2);
        if surplus != 0 {
            let mut body = NewView {
                view: target,
                view_changes: self.view_changes.values().cloned().collect(),
            };
            body.view_changes
                .retain(|change| change.body.view == target);
            let own = self.identity.sign(body);
            self.broadcast(Message::NewView(own.clone()));
            self.enter_view(own);
        }
    }

    fn enter_view(&mut self, signed: Signed<NewView>) {
        let opening = &signed.body;
        (self.view, self.active) = (opening.view, true);
        while self.view_changes.pop_first().is_some() {}
        self.pending
            .range_mut(0..)
            .for_each(|(_, waiting)| waiting.age = 0);
        self.log.retain(|_, held| {
            held.proposal.take();
            true
        });
        self.stabilise(opening.checkpoint());
        let mut queue = std::collections::VecDeque::from(opening.proposals());
        while let Some(next) = queue.pop_front() {
            if self.stable.body.sequence.cmp(&next.sequence).is_lt() {
                self.accept(next);
            }
        }
        self.new_view.replace(signed);
    }
}

impl NewView {
    fn latest_certificate(&self, sequence: Sequence) -> Option<&Certificate> {
        let mut choice = None;
        let mut floor = View::MIN;
        let all = self.view_changes.iter().flat_map(|it| &it.body.prepared);
        for candidate in all.rev().filter(|it| it.request.is_some()) {
            let ballot = candidate.votes.body;
            if ballot.sequence != sequence {
                continue;
            }
            floor = floor.max(ballot.view);
            if floor == ballot.view {
                choice = Some(candidate);
            }
        }
        choice
    }
}
