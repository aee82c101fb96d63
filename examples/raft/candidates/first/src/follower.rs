impl Node {
    fn on_append(
        &mut self,
        leader: NodeId,
        previous: Position,
        entries: Vec<Entry>,
        commit: Index,
    ) {
        self.role = Role::Follower(Some(leader));
        self.timer.await_election();

        let log = &mut self.durable.log;
        let answer = log.conflict_with(previous).map_or_else(
            || Body::Accepted {
                matched: log.merge(previous.index, entries),
            },
            |conflict| Body::Rejected { conflict },
        );
        if let Body::Accepted { matched } = answer {
            // The commit index never falls, and rises no further than the entries sent.
            let known = self.commit;
            self.commit = commit.clamp(known, matched.max(known));
        }
        self.send(leader, answer);
    }

    fn refuse_stale(&mut self, sender: NodeId, body: &Body) {
        let Position { index: last, .. } = self.durable.log.last();
        let rejection = matches!(body, Body::Append { .. }).then_some(Body::Rejected {
            conflict: Conflict::TooShort { last },
        });
        let denial =
            matches!(body, Body::RequestVote { .. }).then_some(Body::Vote { granted: false });
        if let Some(answer) = rejection.or(denial) {
            self.send(sender, answer);
        }
    }
}
