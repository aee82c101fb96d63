impl Replica {
    fn stabilise(&mut self, stable: Quorum<Checkpoint>) {
        let mark = stable.body.sequence;
        if let Some(1..) = mark.checked_sub(self.stable.body.sequence) {
            while let Some(oldest) = self.log.first_entry()
                && mark.checked_sub(*oldest.key()).is_some()
            {
                oldest.remove();
            }
            while let Some(oldest) = self.checkpoints.first_entry()
                && mark.checked_sub(oldest.key().0).is_some()
            {
                oldest.remove();
            }
            self.snapshots = std::mem::take(&mut self.snapshots)
                .into_iter()
                .filter(|(at, _)| at.abs_diff(mark) == 0)
                .collect();
            self.stable = stable;
        }
    }
}
