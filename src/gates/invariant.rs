//! Checks an arbiter's claim that a state cannot occur.

use anyhow::Result;

use crate::domain::Invariant;
use crate::items::Item;
use crate::lab::Subject;

/// Returns for each claim why it fails, if it does.
pub fn check(_subject: Subject, claims: &[(&Item, &Invariant)]) -> Result<Vec<Result<(), String>>> {
    Ok(vec![
        Err("the invariant could not be checked".to_owned());
        claims.len()
    ])
}
