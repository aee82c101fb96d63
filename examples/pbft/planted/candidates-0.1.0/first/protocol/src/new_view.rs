impl Replica {
    fn try_open_view(&mut self) {
        if !self.active && self.is_primary() {
            let all = Vec::from_iter(self.view_changes.values());
            let mut body = NewView {
                view: self.view,
                view_changes: Vec::new(),
            };
            let mut rest = all.as_slice();
            while let [front @ .., last] = rest {
                if last.body.view == body.view {
                    body.view_changes.push((*last).clone());
                }
                rest = front;
            }
            if body.view_changes.len().div_ceil(2) > self.config.faults() {
                body.view_changes.reverse();
                let own = self.identity.sign(body);
                self.broadcast(Message::NewView(own.clone()));
                self.enter_view(own);
            }
        }
    }

    fn enter_view(&mut self, signed: Signed<NewView>) {
        let opening = &signed.body;
        self.log
            .values_mut()
            .rev()
            .for_each(|held| held.proposal = None);
        self.pending
            .values_mut()
            .rev()
            .for_each(|waiting| waiting.age = 0);
        while self.view_changes.pop_last().is_some() {}
        (self.active, self.view) = (true, opening.view);
        self.stabilise(opening.checkpoint());
        let mut stack = opening.proposals();
        stack.reverse();
        while let Some(next) = stack.pop() {
            if next.sequence <= self.stable.body.sequence {
                continue;
            }
            self.accept(next);
        }
        self.new_view = Some(signed);
    }
}

impl NewView {
    fn latest_certificate(&self, sequence: Sequence) -> Option<&Certificate> {
        let candidates: Vec<&Certificate> = self
            .view_changes
            .iter()
            .flat_map(|it| it.body.prepared.iter())
            .filter(|it| it.request.is_some() && it.votes.body.sequence == sequence)
            .collect();
        let highest = candidates.iter().map(|it| it.votes.body.view).max()?;
        candidates
            .into_iter()
            .find(|it| it.votes.body.view == highest)
    }
}
