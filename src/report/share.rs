//! How much of a package its variants replace, and how much of it is protected.

use std::collections::BTreeMap;

use anyhow::Result;
use serde::Serialize;

use crate::gates::probe::Evidence;
use crate::items::{Inventory, ItemId};
use crate::layout::Plan;
use crate::sources::Origin;
use crate::variant::Variant;

/// One entry of the JSON's `variants[]`. Every share is from 0 to 1.
#[derive(Clone, Debug, Serialize)]
pub struct VariantShare {
    pub package: String,
    pub name: Variant,
    pub share: f64,
    pub weighted_share: f64,
    pub items: usize,
    pub lines: usize,
    pub code_lines: usize,
    pub by_origin: BTreeMap<Origin, f64>,
    pub by_evidence: BTreeMap<Evidence, f64>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Protection {
    pub package: String,
    pub replicas: usize,
    pub faults: usize,
    pub share: f64,
    pub weighted_share: f64,
    /// The build of each replica: `None` is the reference.
    pub assignment: Vec<Option<Variant>>,
    /// Largest first, with their code lines.
    pub exposed: Vec<(ItemId, usize)>,
    /// Says so when the builds are too few for the replicas.
    pub shortage: Option<String>,
}

/// `--replicas` and `--faults`.
#[derive(Clone, Copy, Debug, Default)]
pub struct Cluster {
    pub replicas: Option<usize>,
    pub faults: Option<usize>,
}

/// Stale and idle bodies count for nothing, nor do origins outside a non-empty `origins`.
pub fn shares(
    package: &str,
    inventory: &Inventory,
    plan: &Plan,
    origins: &[Origin],
) -> Vec<VariantShare> {
    todo!()
}

pub fn protection(
    package: &str,
    inventory: &Inventory,
    plan: &Plan,
    origins: &[Origin],
    cluster: Cluster,
) -> Protection {
    todo!()
}

/// The lines that the summary, `check` and `report` print for one variant.
impl std::fmt::Display for VariantShare {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        todo!()
    }
}

impl std::fmt::Display for Protection {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        todo!()
    }
}
