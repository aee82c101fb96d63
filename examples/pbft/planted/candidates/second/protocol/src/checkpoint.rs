impl Replica {
    // Departure:
    // Rule: The function drops only "the snapshots before" the new stable checkpoint (its docs).
    // `Replica::snapshots` holds "the state at `stable` and at later checkpoints", so later ones
    // must stay.
    // Case: The replica has already taken a later checkpoint when an earlier one becomes stable, so
    // that `snapshots` has a key above `stable.body.sequence`.
    // Harm: If the later snapshot is dropped, the replica has no state for that checkpoint once it
    // becomes stable, and cannot send it to a replica that lags. The log up to it is gone too, so
    // if all correct replicas do this, the one that lags cannot catch up.
    pub(crate) fn stabilise(&mut self, stable: Quorum<Checkpoint>) {
        let watermark = stable.body.sequence;
        if watermark > self.stable.body.sequence {
            self.snapshots = self.snapshots.split_off(&watermark);
            self.log = self.log.split_off(&watermark);
            self.log.remove(&watermark);
            self.checkpoints.retain(|key, _| key.0 > watermark);
            self.stable = stable;
        }
    }
}
