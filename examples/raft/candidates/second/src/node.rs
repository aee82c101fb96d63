impl Node {
    fn new(id: NodeId, members: &[NodeId], durable: Durable, seed: u64) -> Self {
        let mut peers = BTreeSet::new();
        peers.extend(members);
        peers.remove(&id);
        let timer = Timer::new(seed);
        Self {
            id,
            peers,
            durable,
            role: Role::Follower(None),
            commit: 0,
            timer,
            applied: 0,
            outbox: Vec::new(),
        }
    }

    fn is_leader(&self) -> bool {
        match &self.role {
            Role::Follower(_) | Role::Candidate(_) => false,
            Role::Leader(_) => true,
        }
    }

    fn tick(&mut self) {
        let on_timeout: fn(&mut Self) = match self.role {
            Role::Leader(_) => Self::broadcast,
            Role::Follower(_) | Role::Candidate(_) => Self::campaign,
        };
        if self.timer.tick() {
            on_timeout(self);
        }
    }

    fn propose(&mut self, command: Vec<u8>) -> Result<Index, NotLeader> {
        let mut refusal = NotLeader { leader: None };
        if let Role::Follower(known) = &self.role {
            refusal.leader = *known;
        }
        self.is_leader()
            .then(|| self.append(Some(command)))
            .ok_or(refusal)
    }

    fn receive(&mut self, message: Message) {
        use std::cmp::Ordering;

        let Message {
            from: sender,
            to,
            term,
            body,
        } = message;
        let is_ours = self.peers.contains(&sender) && to == self.id;
        if !is_ours {
            return;
        }
        let age = term.cmp(&self.durable.term);
        if age.is_gt() {
            self.enter_term(term);
        }
        match (age, body) {
            (Ordering::Less, stale) => self.refuse_stale(sender, &stale),
            (
                _,
                Body::Append {
                    previous,
                    entries,
                    commit,
                },
            ) => self.on_append(sender, previous, entries, commit),
            (_, Body::Accepted { matched }) => self.on_accepted(sender, matched),
            (_, Body::Rejected { conflict }) => self.on_rejected(sender, conflict),
            (_, Body::RequestVote { last }) => self.on_request_vote(sender, last),
            (_, Body::Vote { granted }) => {
                if granted {
                    self.count_vote(sender);
                }
            }
        }
    }

    fn take_messages(&mut self) -> Vec<Message> {
        let mut messages = Vec::with_capacity(self.outbox.len());
        messages.append(&mut self.outbox);
        messages
    }

    fn take_committed(&mut self) -> Vec<(Index, Vec<u8>)> {
        let start = self.applied;
        if self.commit <= start {
            return Vec::new();
        }
        let fresh = self
            .durable
            .log
            .after(start, (self.commit - start) as usize);
        self.applied = start + fresh.len() as Index;
        fresh
            .iter()
            .zip(start + 1..=self.applied)
            .filter_map(|(entry, index)| entry.command.clone().map(|command| (index, command)))
            .collect()
    }

    fn send(&mut self, to: NodeId, body: Body) {
        let (from, term) = (self.id, self.durable.term);
        let message = Message {
            from,
            to,
            term,
            body,
        };
        self.outbox.extend(std::iter::once(message));
    }
}
