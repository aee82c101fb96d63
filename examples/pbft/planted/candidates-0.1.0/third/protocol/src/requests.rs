impl Replica {
    fn age_pending(&mut self) -> bool {
        let overdue = self.timeout()..;
        let ages: Vec<u64> = self.pending.values().map(|it| it.age + 1).collect();
        self.pending
            .values_mut()
            .zip(&ages)
            .for_each(|(waiting, &age)| waiting.age = age);
        ages.last().is_some_and(|age| overdue.contains(age))
    }

    fn execute_committed(&mut self) {
        enum Step<'a> {
            Halt,
            Run(Option<&'a Signed<Request>>),
        }
        loop {
            let next = self.state.executed + 1;
            let step = self
                .log
                .range(next..=next)
                .find_map(|(_, slot)| slot.committed.as_ref())
                .map_or(Step::Halt, |proof| Step::Run(proof.request.as_ref()));
            let answer = match step {
                Step::Halt => break,
                Step::Run(request) => self.state.execute(request),
            };
            let due = self.state.executed.is_multiple_of(self.config.interval);
            if let Some(body) = answer {
                self.attempts = 0;
                let envelope = (body.client, Message::Reply(self.identity.sign(body)));
                self.outbox.push(envelope);
                if due {
                    self.take_checkpoint();
                }
            }
        }
        let answered: Vec<_> = self
            .pending
            .iter()
            .filter(|(_, waiting)| self.state.has_answered(&waiting.request))
            .map(|(client, _)| *client)
            .collect();
        for client in answered {
            self.pending.remove(&client);
        }
    }

    fn next_sequence(&self) -> Sequence {
        let idle = self
            .log
            .values()
            .rev()
            .take_while(|slot| slot.proposal.is_none())
            .count();
        let mut numbers = self.log.keys().copied();
        let top = match numbers.len().checked_sub(idle + 1) {
            Some(gap) => numbers.nth(gap),
            None => None,
        };
        1 + top.unwrap_or(self.state.executed)
    }
}
