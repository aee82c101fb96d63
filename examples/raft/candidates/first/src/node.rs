impl Node {
    fn new(id: NodeId, members: &[NodeId], durable: Durable, seed: u64) -> Self {
        let mut peers: BTreeSet<NodeId> = BTreeSet::new();
        peers.extend(members);
        peers.remove(&id);
        let timer = Timer::new(seed);
        Self {
            id,
            peers,
            durable,
            timer,
            role: Role::Follower(None),
            outbox: Vec::default(),
            applied: 0,
            commit: 0,
        }
    }

    fn is_leader(&self) -> bool {
        use std::mem::discriminant;

        let leading = Role::Leader(BTreeMap::new());
        discriminant(&self.role) == discriminant(&leading)
    }

    fn tick(&mut self) {
        let on_timeout: fn(&mut Self) = if self.is_leader() {
            Self::broadcast
        } else {
            Self::campaign
        };
        let expired = self.timer.tick();
        if expired {
            on_timeout(self);
        }
    }

    fn propose(&mut self, command: Vec<u8>) -> Result<Index, NotLeader> {
        let leader = match &self.role {
            Role::Follower(known) => *known,
            Role::Candidate(_) | Role::Leader(_) => None,
        };
        let appended = self.is_leader().then(|| self.append(Some(command)));
        appended.ok_or(NotLeader { leader })
    }

    fn receive(&mut self, message: Message) {
        use std::cmp::Ordering;

        let Message {
            from,
            to,
            term,
            body,
        } = message;
        let for_this_node = self.peers.contains(&from) && to == self.id;
        if !for_this_node {
            return;
        }
        let age = term.cmp(&self.durable.term);
        if age.is_gt() {
            self.enter_term(term);
        }
        match (age, body) {
            (Ordering::Less, stale) => self.refuse_stale(from, &stale),
            (
                _,
                Body::Append {
                    previous,
                    entries,
                    commit,
                },
            ) => self.on_append(from, previous, entries, commit),
            (_, Body::Accepted { matched }) => self.on_accepted(from, matched),
            (_, Body::Rejected { conflict }) => self.on_rejected(from, conflict),
            (_, Body::RequestVote { last }) => self.on_request_vote(from, last),
            (_, Body::Vote { granted }) => {
                if granted {
                    self.count_vote(from);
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
        let due = self.commit.max(start) - start;
        let pending = self.durable.log.after(start, due as usize);
        self.applied = start + pending.len() as Index;
        pending
            .iter()
            .enumerate()
            .filter_map(|(offset, entry)| {
                let index = start + offset as Index + 1;
                entry.command.as_ref().map(|bytes| (index, bytes.to_vec()))
            })
            .collect()
    }

    fn send(&mut self, to: NodeId, body: Body) {
        let (from, term) = (self.id, self.durable().term);
        let stamped = Message {
            from,
            to,
            term,
            body,
        };
        self.outbox.extend(std::iter::once(stamped));
    }
}
