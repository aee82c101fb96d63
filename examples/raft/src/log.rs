//! The replicated log.

/// An election period. Term 0 comes before the first election.
pub type Term = u64;

/// A place in the log. The first entry has index 1, and 0 is the place before it.
pub type Index = u64;

/// One entry of the log.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Entry {
    pub term: Term,
    /// `None` in the entry with which a leader opens its term.
    pub command: Option<Vec<u8>>,
}

/// The term and index of an entry, which together identify it across the cluster.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Position {
    pub term: Term,
    pub index: Index,
}

/// Why a follower refused entries. It lets the leader back off by a whole term at a time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Conflict {
    /// The follower's log ends at `last`, before the entry asked for.
    TooShort { last: Index },
    /// The follower's entry is of `term`, and its entries of that term begin at `first`.
    OtherTerm { term: Term, first: Index },
}

/// A sequence of entries whose terms never decrease.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Log {
    entries: Vec<Entry>,
}

impl Log {
    /// The position of the last entry, or term 0 and index 0 in an empty log.
    pub fn last(&self) -> Position {
        Position {
            term: self.entries.last().map_or(0, |entry| entry.term),
            index: self.entries.len() as Index,
        }
    }

    /// The term of the entry at `index`: `Some(0)` at index 0, and `None` past the end.
    pub fn term_at(&self, index: Index) -> Option<Term> {
        if index == 0 {
            return Some(0);
        }
        let entry = self.entries.get(index as usize - 1)?;
        Some(entry.term)
    }

    /// Up to `limit` entries, beginning with the one after `index`. Empty past the end.
    pub fn after(&self, index: Index, limit: usize) -> &[Entry] {
        let start = self.entries.len().min(index as usize);
        let count = limit.min(self.entries.len() - start);
        &self.entries[start..start + count]
    }

    /// Appends `entry` and returns its index.
    pub fn push(&mut self, entry: Entry) -> Index {
        self.entries.push(entry);
        self.entries.len() as Index
    }

    /// Whether a log that ends at `other` is at least as up to date as this one: its last term
    /// is later, or the same and it is no shorter.
    pub fn is_covered_by(&self, other: Position) -> bool {
        let own = self.last();
        if other.term != own.term {
            other.term > own.term
        } else {
            other.index >= own.index
        }
    }

    /// `None` if the log holds `position`, or else the reason why it does not.
    pub fn conflict_with(&self, position: Position) -> Option<Conflict> {
        let Some(term) = self.term_at(position.index) else {
            let last = self.last().index;
            return Some(Conflict::TooShort { last });
        };
        if term == position.term {
            return None;
        }
        let mut first = position.index;
        while first > 1 && self.term_at(first - 1) == Some(term) {
            first -= 1;
        }
        Some(Conflict::OtherTerm { term, first })
    }

    /// Places `entries` after index `previous`, which must not be past the end, and returns
    /// `previous` plus their number.
    ///
    /// An entry already held with the same term stays. One held with another term is removed,
    /// with all that follow it. Nothing else is removed, so a late message loses no entries.
    pub fn merge(&mut self, previous: Index, entries: Vec<Entry>) -> Index {
        let mut index = previous;
        for entry in entries {
            index += 1;
            if self.term_at(index) != Some(entry.term) {
                self.entries.truncate(index as usize - 1);
                self.entries.push(entry);
            }
        }
        index
    }

    /// The index from which a leader with this log resends after `conflict`.
    ///
    /// That is just past the end of a log that was too short. Otherwise it is just past the
    /// leader's last entry of the conflicting term, or `first` if it has none of that term.
    pub fn resume_index(&self, conflict: Conflict) -> Index {
        match conflict {
            Conflict::TooShort { last } => last.saturating_add(1),
            Conflict::OtherTerm { term, first } => {
                match self.entries.iter().rposition(|entry| entry.term == term) {
                    Some(offset) => offset as Index + 2,
                    None => first,
                }
            }
        }
    }
}
