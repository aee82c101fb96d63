impl Replica {
    fn try_open_view(&mut self) {
        let mut opening = None;
        if !self.active && self.is_primary() {
            let mut missing = self.config.faults() * 2 + 1;
            let mut body = NewView {
                view: self.view,
                view_changes: Vec::new(),
            };
            for change in self.view_changes.values() {
                if change.body.view == body.view {
                    missing = missing.saturating_sub(1);
                    body.view_changes.push(change.clone());
                }
            }
            if missing == 0 {
                opening = Some(body);
            }
        }
        if let Some(own) = opening.map(|body| self.identity.sign(body)) {
            self.broadcast(Message::NewView(own.clone()));
            self.enter_view(own);
        }
    }

    fn enter_view(&mut self, signed: Signed<NewView>) {
        let opening = &signed.body;
        self.log
            .iter_mut()
            .for_each(|(_, held)| held.proposal = None);
        self.pending
            .iter_mut()
            .for_each(|(_, waiting)| waiting.age = 0);
        let mut remaining = self.view_changes.len();
        while let Some(fewer) = remaining.checked_sub(1) {
            self.view_changes.pop_first();
            remaining = fewer;
        }
        (self.active, self.view) = (true, opening.view);
        self.stabilise(opening.checkpoint());
        opening.proposals().into_iter().for_each(|next| {
            let gap = next.sequence.checked_sub(self.stable.body.sequence);
            if let Some(1..) = gap {
                self.accept(next);
            }
        });
        self.new_view.replace(signed);
    }
}

impl NewView {
    fn latest_certificate(&self, sequence: Sequence) -> Option<&Certificate> {
        let mut changes = self.view_changes.as_slice();
        let mut certificates: &[Certificate] = &[];
        let mut best = None;
        let mut floor = 0;
        loop {
            match (certificates, changes) {
                ([front @ .., last], _) => {
                    let vote = last.votes.body;
                    if last.request.is_some() && vote.view >= floor && vote.sequence == sequence {
                        floor = vote.view;
                        best = Some(last);
                    }
                    certificates = front;
                }
                ([], [front @ .., last]) => {
                    certificates = last.body.prepared.as_slice();
                    changes = front;
                }
                ([], []) => return best,
            }
        }
    }
}
