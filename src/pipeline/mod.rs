//! The order of the work: sync what is filed, fill the gaps, test each whole variant, write.

mod aims;
mod arbitration;
mod assembly;
mod assessment;
mod assignment;
pub mod audit;
mod authors;
mod blame;
mod cache;
mod chance;
mod drafts;
mod drivers;
mod driving;
mod fill;
mod forecast;
mod held;
mod history;
mod inputs;
mod job;
mod judge;
mod measured;
pub mod rehearsal;
mod rejected;
pub mod removal;
pub mod resolution;
mod review;
mod shipping;
pub mod soak;
mod staleness;
mod strays;
mod sync;

use camino::Utf8PathBuf;

pub use self::assessment::Assessment;
pub use self::cache::Reuse;
pub use self::chance::Chance;
pub use self::forecast::{Bill, Forecast};
pub use self::job::{Job, Outcome};
pub use self::measured::{Measured, last_findings};
pub use self::sync::Upkeep;
use crate::domain::decision::Policy;
use crate::lab::LabOptions;
use crate::share::Cluster;
use crate::workspace::{CargoFlags, FeatureSelection};

/// How candidates are built, run and weighed.
pub struct JudgeOptions {
    pub policy: Policy,
    pub flags: CargoFlags,
    pub selection: FeatureSelection,
    /// Further selections under which each whole variant is tested.
    pub other_selections: Vec<FeatureSelection>,
    pub lab: LabOptions,
    pub seed: u64,
    pub reuse: Reuse,
}

/// Where candidates come from, beside the models, and how many are wanted.
#[derive(Default)]
pub struct FillOptions {
    pub variants: Option<usize>,
    /// Without `variants`, it says how many are needed.
    pub cluster: Cluster,
    pub folders: Vec<Utf8PathBuf>,
    pub rules: bool,
    /// The user chose the items by name, so an author reads even those that cannot be filed.
    pub items_are_named: bool,
    pub max_lines: Option<usize>,
}
