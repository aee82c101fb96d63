impl Node {
    fn append(&mut self, command: Option<Vec<u8>>) -> Index {
        let durable = &mut self.durable;
        let entry = Entry {
            term: durable.term,
            command,
        };
        durable.log.push(entry);
        self.advance_commit();
        self.broadcast();
        self.durable.log.last().index
    }

    fn broadcast(&mut self) {
        let recipients: Vec<NodeId> = self.peers.iter().copied().collect();
        recipients.iter().for_each(|&id| self.replicate_to(id));
        self.timer.await_heartbeat();
    }

    fn on_accepted(&mut self, peer: NodeId, matched: Index) {
        let Some(lacking) = self.durable.log.last().index.checked_sub(matched) else {
            return;
        };
        let is_news = self
            .progress_of(peer)
            .is_some_and(|follower| follower.advance(matched));
        if is_news {
            self.advance_commit();
            if lacking > 0 {
                self.replicate_to(peer);
            }
        }
    }

    fn on_rejected(&mut self, peer: NodeId, conflict: Conflict) {
        let suggested = self.durable.log.resume_index(conflict);
        let moved = self.progress_of(peer).is_some_and(|follower| {
            let before = follower.next;
            follower.back_off(suggested);
            follower.next != before
        });
        if moved {
            self.replicate_to(peer);
        }
    }

    fn replicate_to(&mut self, peer: NodeId) {
        let before_next = self
            .progress_of(peer)
            .and_then(|follower| follower.next.checked_sub(1));
        let log = &self.durable.log;
        let anchor =
            before_next.and_then(|index| log.term_at(index).map(|term| Position { term, index }));
        if let Some(previous) = anchor {
            let entries = Vec::from(log.after(previous.index, ENTRIES_PER_MESSAGE));
            let commit = self.commit;
            self.send(
                peer,
                Body::Append {
                    previous,
                    entries,
                    commit,
                },
            );
        }
    }

    fn advance_commit(&mut self) {
        if let Role::Leader(progress) = &self.role {
            let durable = &self.durable;
            let held = majority_index(durable.log.last().index, progress);
            let is_current = durable
                .log
                .term_at(held)
                .is_some_and(|term| term == durable.term);
            if is_current {
                self.commit = self.commit.max(held);
            }
        }
    }

    fn progress_of(&mut self, peer: NodeId) -> Option<&mut Progress> {
        let Role::Leader(followers) = &mut self.role else {
            return None;
        };
        let (_, progress) = followers.range_mut(peer..=peer).next()?;
        Some(progress)
    }
}
