impl Node {
    fn append(&mut self, command: Option<Vec<u8>>) -> Index {
        let durable = &mut self.durable;
        durable.log.push(Entry {
            command,
            term: durable.term,
        });
        self.advance_commit();
        self.broadcast();
        // Neither step changes the log, so the new entry is still its last.
        self.durable.log.last().index
    }

    fn broadcast(&mut self) {
        // A stack of the peers still to serve, with the lowest id on top.
        let mut waiting: Vec<NodeId> = self.peers.iter().rev().copied().collect();
        while let Some(follower) = waiting.pop() {
            self.replicate_to(follower);
        }
        self.timer.await_heartbeat();
    }

    fn on_accepted(&mut self, peer: NodeId, matched: Index) {
        // How many entries the peer still lacks, provided that the report is valid and is news.
        let end = self.durable.log.last();
        let lacking = end.index.checked_sub(matched).filter(|_| {
            self.progress_of(peer)
                .is_some_and(|follower| follower.advance(matched))
        });
        if let Some(count) = lacking {
            self.advance_commit();
            if count != 0 {
                self.replicate_to(peer);
            }
        }
    }

    fn on_rejected(&mut self, peer: NodeId, conflict: Conflict) {
        // Only a leader has a reason to search its log.
        let moved = self
            .is_leader()
            .then(|| self.durable.log.resume_index(conflict))
            .zip(self.progress_of(peer))
            .is_some_and(|(resume, follower)| follower.back_off(resume));
        if moved {
            self.replicate_to(peer);
        }
    }

    fn replicate_to(&mut self, peer: NodeId) {
        let before_next = self
            .progress_of(peer)
            .map(|follower| follower.next.max(1) - 1);
        let (log, commit) = (&self.durable.log, self.commit);
        let request = before_next
            .and_then(|index| log.term_at(index).map(|term| Position { term, index }))
            .map(|previous| {
                let mut entries = Vec::new();
                entries.extend_from_slice(log.after(previous.index, ENTRIES_PER_MESSAGE));
                Body::Append {
                    previous,
                    entries,
                    commit,
                }
            });
        if let Some(append) = request {
            self.send(peer, append);
        }
    }

    fn advance_commit(&mut self) {
        let durable = &self.durable;
        let replicated = match &self.role {
            Role::Leader(followers) => Some(majority_index(durable.log.last().index, followers)),
            Role::Follower(_) | Role::Candidate(_) => None,
        };
        let committable = replicated
            .filter(|&held| durable.log.term_at(held) == Some(durable.term))
            .unwrap_or(0);
        self.commit = self.commit.max(committable);
    }

    fn progress_of(&mut self, peer: NodeId) -> Option<&mut Progress> {
        let Role::Leader(followers) = &mut self.role else {
            return None;
        };
        let (_, progress) = followers.range_mut(peer..=peer).next()?;
        Some(progress)
    }
}
