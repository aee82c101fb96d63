impl Node {
    fn enter_term(&mut self, term: Term) {
        let former = std::mem::replace(&mut self.role, Role::Follower(None));
        let durable = &mut self.durable;
        (durable.term, durable.voted_for) = (term, None);
        // A leader's timer was counting down to a heartbeat, not to an election.
        if matches!(former, Role::Leader(_)) {
            self.timer.await_election();
        }
    }

    fn campaign(&mut self) {
        let candidate = self.id;
        let durable = &mut self.durable;
        (durable.term, durable.voted_for) = (durable.term + 1, Some(candidate));
        let request = Body::RequestVote {
            last: durable.log.last(),
        };
        let requests: Vec<(NodeId, Body)> = self
            .peers
            .iter()
            .map(|&voter| (voter, request.clone()))
            .collect();

        self.role = Role::Candidate(BTreeSet::default());
        self.timer.await_election();
        for (voter, body) in requests {
            self.send(voter, body);
        }
        self.count_vote(candidate);
    }

    fn on_request_vote(&mut self, candidate: NodeId, last: Position) {
        let durable = &mut self.durable;
        // An up-to-date candidate takes the vote if it is still free, and wins it if it holds it.
        let granted = durable.log.is_covered_by(last)
            && *durable.voted_for.get_or_insert(candidate) == candidate;
        if granted {
            self.timer.await_election();
        }
        self.send(candidate, Body::Vote { granted });
    }

    fn count_vote(&mut self, voter: NodeId) {
        let elected = match &mut self.role {
            Role::Candidate(supporters) => {
                supporters.insert(voter);
                // A majority outnumbers all the other members together.
                let others = (self.peers.len() + 1).saturating_sub(supporters.len());
                supporters.len() > others
            }
            Role::Follower(_) | Role::Leader(_) => false,
        };
        if elected {
            self.take_lead();
        }
    }

    fn take_lead(&mut self) {
        let Position { index: end, .. } = self.durable.log.last();
        let initial = Progress {
            matched: 0,
            next: end + 1,
        };
        let pairs = self.peers.iter().copied().zip(std::iter::repeat(initial));
        self.role = Role::Leader(BTreeMap::from_iter(pairs));
        self.append(None);
    }
}
