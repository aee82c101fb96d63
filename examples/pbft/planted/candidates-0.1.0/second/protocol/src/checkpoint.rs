impl Replica {
    fn stabilise(&mut self, stable: Quorum<Checkpoint>) {
        let mark = stable.body.sequence;
        if self.stable.body.sequence < mark {
            let kept = self.snapshots.remove_entry(&mark);
            self.snapshots.clear();
            self.snapshots.extend(kept);
            let boundary = (mark, u64::MAX);
            self.checkpoints = self.checkpoints.split_off(&boundary);
            self.checkpoints.remove(&boundary);
            self.log = self.log.split_off(&mark);
            self.log.remove(&mark);
            self.stable = stable;
        }
    }
}
