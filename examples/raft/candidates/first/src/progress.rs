impl Progress {
    fn advance(&mut self, matched: Index) -> bool {
        let known = self.matched;
        self.matched = known.max(matched);
        let news = self.matched != known;
        if news && self.next <= matched {
            self.next = matched.saturating_add(1);
        }
        news
    }

    fn back_off(&mut self, resume: Index) -> bool {
        let before = self.next;
        let lowest = before.min(self.matched.saturating_add(1));
        self.next = resume.clamp(lowest, before);
        self.next != before
    }
}

fn majority_index(own: Index, followers: &BTreeMap<NodeId, Progress>) -> Index {
    let mut ends: Vec<Index> = followers
        .values()
        .map(|follower| follower.matched)
        .chain(std::iter::once(own))
        .collect();
    // The largest minority may lag behind the result.
    let minority = followers.len() / 2;
    let (_, median, _) = ends.select_nth_unstable(minority);
    *median
}
