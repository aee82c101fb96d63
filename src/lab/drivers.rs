//! The suites of drivers. Each runs one module of the package's unit tests, whichever tests and
//! runner the user has chosen.

use anyhow::Result;
use camino::{Utf8Path, Utf8PathBuf};
use cargo_metadata::Artifact;

use super::process::Invocation;
use super::{BuiltSuite, Lab, SuiteKind, shim};

/// A driver does nothing without this, so no other suite runs it.
pub const DRIVING_VARIABLE: &str = "CARGO_DIVERSIFY_DRIVING";

/// Where a driver stands in the inventory of a `Subject`.
#[derive(Clone, Debug)]
pub struct DriverModule {
    pub id: String,
    pub file: Utf8PathBuf,
    /// The root file of its crate.
    pub root: Utf8PathBuf,
}

impl DriverModule {
    pub fn name(&self) -> String {
        format!("diversify_driver_{}", self.id)
    }

    /// The name of its suite, as messages show it.
    pub fn suite(&self) -> String {
        format!("driver {}", self.id)
    }
}

impl Lab<'_> {
    /// A driver whose crate has no unit tests under libtest gets no suite.
    pub(super) fn driver_suites(
        &self,
        drivers: &[DriverModule],
        artifacts: &[Artifact],
        recording: &Utf8Path,
    ) -> Result<Vec<BuiltSuite>> {
        let (package, mut suites) = (self.cargo.package, Vec::new());
        let recorded = std::fs::read_to_string(recording).unwrap_or_default();
        for line in recorded.lines().filter(|_| !drivers.is_empty()) {
            let mut invocation: Invocation = serde_json::from_str(line)?;
            invocation.env.remove(shim::RECORD_VARIABLE);
            let program = Utf8Path::new(&invocation.words[0]);
            let is_run = |it: &&Artifact| it.executable.as_deref() == Some(program);
            let is_ours = invocation.env.get("CARGO_PKG_NAME") == Some(&package.name);
            let Some(artifact) = artifacts.iter().find(is_run).filter(|_| is_ours) else {
                continue;
            };
            let is_inside = |it: &&DriverModule| artifact.target.src_path.ends_with(&it.root);
            for driver in drivers.iter().filter(is_inside) {
                let mut built = self.executable(package, artifact, invocation.clone());
                let name = driver.suite();
                let is_new = suites.iter().all(|it: &BuiltSuite| it.suite.name != name);
                if built.suite.kind == SuiteKind::Libtest && is_new {
                    (built.suite.name, built.suite.kind) = (name, SuiteKind::Driver);
                    built.invocation.args([format!("{}::", driver.name())]);
                    built.invocation.set(DRIVING_VARIABLE, "1");
                    suites.push(built);
                }
            }
        }
        Ok(suites)
    }
}
