//! How a replica is compiled. One value describes what the lab tests and what `build` ships.

use std::fmt;

use super::Objects;
use crate::domain::Variant;
use crate::workspace::FeatureSelection;

/// The default is what the user's own `cargo test` builds.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct BuildConfig {
    pub profile: Profile,
    /// This replaces the selection on the user's command line.
    pub selection: Option<FeatureSelection>,
    pub variant: Option<Variant>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Profile {
    /// Cargo chooses `dev` or `test`.
    #[default]
    Debug,
    /// Only the workspace's members lose them, so that dependencies are not built again.
    WithoutDebugAssertions,
    /// The members lose them and keep their overflow checks. Those only add panics, so what agrees
    /// with them agrees without, and they show which inputs are outside the reference's domain.
    OnlyOverflowChecks,
    /// The same, with the members optimised as for a release.
    Optimised,
    /// The members are optimised and not linked.
    Objects(Objects),
    /// Cargo knows it by this name, such as `release`.
    Named(String),
}

impl Profile {
    /// What the workspace's members are compiled with, beside the arguments of cargo's profile.
    pub(super) fn rustc_args(&self) -> &[&str] {
        match self {
            Self::WithoutDebugAssertions => &["-Cdebug-assertions=off"],
            Self::OnlyOverflowChecks => &["-Cdebug-assertions=off", "-Coverflow-checks=on"],
            Self::Optimised => &[
                "-Cdebug-assertions=off",
                "-Coverflow-checks=on",
                "-Copt-level=3",
            ],
            Self::Debug | Self::Objects(_) | Self::Named(_) => &[],
        }
    }
}

impl BuildConfig {
    pub(super) fn objects(&self) -> Option<&Objects> {
        match &self.profile {
            Profile::Objects(objects) => Some(objects),
            _ => None,
        }
    }
}

/// The text is empty for the usual configuration, so that it can end any sentence.
impl fmt::Display for BuildConfig {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(selection) = &self.selection {
            match selection.features.join(",") {
                names if names.is_empty() && selection.no_default => {
                    f.write_str(" with no features")?
                }
                names => write!(f, " under the features `{names}`")?,
            }
        }
        match &self.profile {
            Profile::Debug => Ok(()),
            Profile::WithoutDebugAssertions | Profile::OnlyOverflowChecks => {
                f.write_str(" without debug assertions")
            }
            Profile::Optimised | Profile::Objects(_) => f.write_str(" when optimised"),
            Profile::Named(name) => write!(f, " in the profile `{name}`"),
        }
    }
}
