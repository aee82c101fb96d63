//! The checks that a candidate must pass.

pub mod binary;
pub mod compile;
pub mod guard;
pub mod memo;
pub mod probe;
pub mod recursion;
pub mod shape;
pub mod source;
pub mod syntax;
pub mod twins;
mod verdict;

pub use verdict::{Gate, Ground, Rejection, Verdict};

use crate::items::{Function, Inventory, Item};
use crate::lab::{Baseline, Lab};
use crate::workspace::{Package, Workspace};

/// One proposed body for one item.
#[derive(Clone, Copy, Debug)]
pub struct Candidate<'a> {
    pub item: &'a Item,
    pub function: &'a Function,
}

/// The package that is judged, and the lab that builds it. A gate that builds takes all the
/// candidates at once, and returns one verdict for each, in order.
#[derive(Clone, Copy)]
pub struct Subject<'a> {
    pub workspace: &'a Workspace,
    pub package: &'a Package,
    pub inventory: &'a Inventory,
    pub lab: &'a Lab<'a>,
    pub baseline: &'a Baseline,
    pub seed: u64,
}
