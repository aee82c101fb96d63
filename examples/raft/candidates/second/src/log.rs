impl Log {
    fn last(&self) -> Position {
        match self.entries.as_slice() {
            [] => Position { term: 0, index: 0 },
            [earlier @ .., newest] => Position {
                term: newest.term,
                index: earlier.len() as Index + 1,
            },
        }
    }

    fn term_at(&self, index: Index) -> Option<Term> {
        let up_to_index = self.entries.get(..index as usize)?;
        Some(up_to_index.last().map_or(0, |entry| entry.term))
    }

    fn after(&self, index: Index, limit: usize) -> &[Entry] {
        let skipped = index as usize;
        let end = skipped.saturating_add(limit).min(self.entries.len());
        self.entries.get(skipped..end).unwrap_or_default()
    }

    fn push(&mut self, entry: Entry) -> Index {
        let index = self.last().index + 1;
        self.entries.extend([entry]);
        index
    }

    fn is_covered_by(&self, other: Position) -> bool {
        let Position { term, index } = self.last();
        term.cmp(&other.term).then(index.cmp(&other.index)).is_le()
    }

    fn conflict_with(&self, position: Position) -> Option<Conflict> {
        match self.term_at(position.index) {
            Some(term) if term == position.term => None,
            Some(term) => {
                let earlier = self.after(0, position.index.saturating_sub(1) as usize);
                let run = earlier
                    .iter()
                    .rev()
                    .take_while(|entry| entry.term == term)
                    .count();
                Some(Conflict::OtherTerm {
                    term,
                    first: position.index - run as Index,
                })
            }
            None => Some(Conflict::TooShort {
                last: self.last().index,
            }),
        }
    }

    fn merge(&mut self, previous: Index, entries: Vec<Entry>) -> Index {
        let end = previous + entries.len() as Index;
        let agreed = self
            .after(previous, entries.len())
            .iter()
            .zip(&entries)
            .take_while(|(held, sent)| held.term == sent.term)
            .count();
        if agreed < entries.len() {
            self.entries.truncate(previous as usize + agreed);
            self.entries.extend(entries.into_iter().skip(agreed));
        }
        end
    }

    fn resume_index(&self, conflict: Conflict) -> Index {
        match conflict {
            Conflict::OtherTerm { term, first } => (1..=self.last().index)
                .rfind(|&index| self.term_at(index) == Some(term))
                .map_or(first, |index| index + 1),
            Conflict::TooShort { last } => last.saturating_add(1),
        }
    }
}
