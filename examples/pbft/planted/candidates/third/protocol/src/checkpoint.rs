impl Replica {
    // Departure:
    // Rule: The function must drop only "the snapshots before" the new stable checkpoint (its doc).
    // The field `snapshots` holds "the state at `stable` and at later checkpoints", so later ones
    // must stay.
    // Case: The replica has a snapshot above the checkpoint that becomes stable, as when it has
    // executed through the next checkpoint before the earlier one gets its quorum.
    // Harm: When the later checkpoint becomes stable, the replica has no state for it and cannot
    // send a snapshot to a replica that is behind. The log up to there is gone too, so that replica
    // may be unable to catch up.
    pub(crate) fn stabilise(&mut self, stable: Quorum<Checkpoint>) {
        let sequence = stable.body.sequence;
        if sequence > self.stable.body.sequence {
            self.snapshots = self.snapshots.split_off(&sequence);

            // `split_off` keeps the key at which it splits, so that key is removed first.
            self.log.remove(&sequence);
            self.log = self.log.split_off(&sequence);
            let last_covered = (sequence, u64::MAX);
            self.checkpoints.remove(&last_covered);
            self.checkpoints = self.checkpoints.split_off(&last_covered);

            self.stable = stable;
        }
    }
}
