impl Progress {
    fn advance(&mut self, matched: Index) -> bool {
        let is_news = matched > self.matched;
        self.matched = self.matched.max(matched);
        if is_news && self.next <= matched {
            self.next = matched + 1;
        }
        is_news
    }

    fn back_off(&mut self, resume: Index) -> bool {
        let lowest = self.matched + 1;
        let before = self.next;
        if lowest < before {
            self.next = resume.clamp(lowest, before);
        }
        self.next != before
    }
}

fn majority_index(own: Index, followers: &BTreeMap<NodeId, Progress>) -> Index {
    let mut held: Vec<Index> = std::iter::once(own)
        .chain(followers.values().map(|follower| follower.matched))
        .collect();
    // More than half of the members are at or above the lower median.
    let (_, lower_median, _) = held.select_nth_unstable(followers.len() / 2);
    *lower_median
}
