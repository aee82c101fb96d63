impl Node {
    fn enter_term(&mut self, term: Term) {
        let former = std::mem::replace(&mut self.role, Role::Follower(None));
        let durable = &mut self.durable;
        (durable.term, durable.voted_for) = (term, None);
        if matches!(former, Role::Leader(_)) {
            self.timer.await_election();
        }
    }

    fn campaign(&mut self) {
        let candidate = self.id;
        let electorate: Vec<NodeId> = self.peers.iter().copied().collect();
        let request = Body::RequestVote {
            last: self.durable.log.last(),
        };

        self.role = Role::Candidate(BTreeSet::new());
        let durable = &mut self.durable;
        (durable.term, durable.voted_for) = (durable.term + 1, Some(candidate));
        self.timer.await_election();

        for voter in electorate {
            self.send(voter, request.clone());
        }
        self.count_vote(candidate);
    }

    fn on_request_vote(&mut self, candidate: NodeId, last: Position) {
        let durable = &mut self.durable;
        // An up-to-date candidate takes the vote if it is free, and keeps it if it has it already.
        let granted = durable.log.is_covered_by(last)
            && *durable.voted_for.get_or_insert(candidate) == candidate;
        if granted {
            self.timer.await_election();
        }
        self.send(candidate, Body::Vote { granted });
    }

    fn count_vote(&mut self, voter: NodeId) {
        let members = self.peers.len() + 1;
        let elected = match &mut self.role {
            Role::Candidate(supporters) => {
                supporters.insert(voter);
                let others = members.saturating_sub(supporters.len());
                supporters.len() > others
            }
            Role::Follower(_) | Role::Leader(_) => false,
        };
        if elected {
            self.take_lead();
        }
    }

    fn take_lead(&mut self) {
        let initial = Progress {
            matched: 0,
            next: self.durable.log.last().index + 1,
        };
        let table: BTreeMap<NodeId, Progress> =
            self.peers.iter().map(|&id| (id, initial)).collect();
        self.role = Role::Leader(table);
        self.append(None);
    }
}
