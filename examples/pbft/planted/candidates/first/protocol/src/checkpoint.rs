impl Replica {
    // Departure:
    // Rule: Only the snapshots before the new stable checkpoint are dropped (the function's docs).
    // `Replica::snapshots` holds the state "at `stable` and at later checkpoints".
    // Case: The replica has already taken a snapshot at a later checkpoint when an earlier one
    // becomes stable.
    // Harm: If the later snapshot is dropped, the replica has no state for that checkpoint once it
    // becomes stable. It cannot send a snapshot to a lagging replica, although the log up to there
    // is gone, so that replica may be unable to catch up.
    pub(crate) fn stabilise(&mut self, stable: Quorum<Checkpoint>) {
        let mark = stable.body.sequence;
        if mark > self.stable.body.sequence {
            self.snapshots = self.snapshots.split_off(&mark);

            // `split_off` keeps the key at which it splits, so that one is removed separately.
            self.log = self.log.split_off(&mark);
            self.log.remove(&mark);
            let last_covered = (mark, crate::NodeId::MAX);
            self.checkpoints = self.checkpoints.split_off(&last_covered);
            self.checkpoints.remove(&last_covered);

            self.stable = stable;
        }
    }
}
