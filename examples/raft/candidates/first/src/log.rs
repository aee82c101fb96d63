impl Log {
    fn last(&self) -> Position {
        match self.entries.iter().enumerate().next_back() {
            Some((offset, &Entry { term, .. })) => Position {
                term,
                index: offset as Index + 1,
            },
            None => Position { term: 0, index: 0 },
        }
    }

    fn term_at(&self, index: Index) -> Option<Term> {
        // The entry at `index` is the last of the first `index` entries.
        self.entries
            .get(..index as usize)
            .map(|prefix| prefix.last().map_or(0, |entry| entry.term))
    }

    fn after(&self, index: Index, limit: usize) -> &[Entry] {
        let rest = self.entries.get(index as usize..).unwrap_or_default();
        rest.get(..limit).unwrap_or(rest)
    }

    fn push(&mut self, entry: Entry) -> Index {
        let previous = self.last().index;
        self.entries.extend(std::iter::once(entry));
        previous + 1
    }

    fn is_covered_by(&self, other: Position) -> bool {
        let Position { term, index } = self.last();
        term.cmp(&other.term).then(index.cmp(&other.index)).is_le()
    }

    fn conflict_with(&self, position: Position) -> Option<Conflict> {
        let Position {
            term: wanted,
            index,
        } = position;
        match self.term_at(index) {
            Some(term) => (term != wanted).then(|| {
                let earlier_of_term = (1..index)
                    .rev()
                    .take_while(|&earlier| self.term_at(earlier) == Some(term))
                    .count();
                Conflict::OtherTerm {
                    term,
                    first: index - earlier_of_term as Index,
                }
            }),
            None => Some(Conflict::TooShort {
                last: self.last().index,
            }),
        }
    }

    fn merge(&mut self, previous: Index, entries: Vec<Entry>) -> Index {
        let count = entries.len();
        let end = previous + count as Index;
        let already_held = self
            .after(previous, count)
            .iter()
            .zip(&entries)
            .take_while(|(held, sent)| held.term == sent.term)
            .count();
        if already_held < count {
            self.entries.truncate(previous as usize + already_held);
            self.entries.extend(entries.into_iter().skip(already_held));
        }
        end
    }

    fn resume_index(&self, conflict: Conflict) -> Index {
        // The last index that need not be sent again.
        let kept = match conflict {
            Conflict::OtherTerm { term, first } => {
                let mut indices = 1..=self.last().index;
                let Some(index) = indices.rfind(|&index| self.term_at(index) == Some(term)) else {
                    return first;
                };
                index
            }
            Conflict::TooShort { last } => last,
        };
        kept.saturating_add(1)
    }
}
