//! The options of a run: flags, laid over `[package.metadata.diversify]`, laid over
//! `[workspace.metadata.diversify]`.

mod filter;
mod keys;
mod options;

pub use filter::ItemFilter;
pub use options::{
    CargoOptions, ClusterOptions, FilterOptions, GateOptions, ReleaseOptions, SourceOptions,
    Thresholds,
};

use crate::lab::LabOptions;
use crate::sources::model::ModelOptions;

#[derive(Clone, Debug, Default)]
pub struct Settings {
    pub cargo: CargoOptions,
    pub filter: FilterOptions,
    pub cluster: ClusterOptions,
    pub sources: SourceOptions,
    pub models: ModelOptions,
    pub gates: GateOptions,
    pub lab: LabOptions,
    pub release: ReleaseOptions,
    pub thresholds: Thresholds,
}
