impl Node {
    fn on_append(
        &mut self,
        leader: NodeId,
        previous: Position,
        entries: Vec<Entry>,
        commit: Index,
    ) {
        self.timer.await_election();
        self.role = Role::Follower(Some(leader));
        let log = &mut self.durable.log;
        let answer = match log.conflict_with(previous) {
            None => {
                let matched = log.merge(previous.index, entries);
                if matched > self.commit {
                    self.commit = commit.clamp(self.commit, matched);
                }
                Body::Accepted { matched }
            }
            Some(conflict) => Body::Rejected { conflict },
        };
        self.send(leader, answer);
    }

    fn refuse_stale(&mut self, sender: NodeId, body: &Body) {
        if matches!(body, Body::Append { .. }) {
            let Position { index: last, .. } = self.durable.log.last();
            let conflict = Conflict::TooShort { last };
            self.send(sender, Body::Rejected { conflict });
        } else if matches!(body, Body::RequestVote { .. }) {
            self.send(sender, Body::Vote { granted: false });
        }
    }
}
