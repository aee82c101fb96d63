impl Replica {
    fn stabilise(&mut self, stable: Quorum<Checkpoint>) {
        use std::cmp::Ordering::{Equal, Greater, Less};
        let mark = stable.body.sequence;
        match (mark.cmp(&self.stable.body.sequence), mark.checked_add(1)) {
            (Less | Equal, _) => return,
            (Greater, Some(above)) => {
                self.log = self.log.split_off(&above);
                self.checkpoints = self.checkpoints.split_off(&(above, 0));
            }
            (Greater, None) => {
                self.log.clear();
                self.checkpoints.clear();
            }
        }
        let kept = self.snapshots.remove_entry(&mark);
        self.snapshots = kept.into_iter().collect();
        self.stable = stable;
    }
}
