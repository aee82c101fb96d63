//! The `reach` gate: some test calls the item.

use crate::domain::{Gate, Verdict};
use crate::probe::Reach;

pub fn conclude(reach: &Reach) -> Verdict {
    match reach {
        Reach::Reached => Ok(()),
        Reach::Unreached => Err(Gate::Reach.reject("no test reaches it")),
        Reach::Untraceable(why) => Err(Gate::Reach.reject(why.to_string())),
    }
}
