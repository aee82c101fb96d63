//! Groups of options. Each field is a flag, and a key under the same name. Unset is `None`,
//! `false` or empty, so that flags can be laid over keys.

use std::ops::RangeInclusive;
use std::time::Duration;

use camino::Utf8PathBuf;
use serde::{Deserialize, Serialize};

use super::Settings;
use crate::domain::decision::Policy;
use crate::domain::{Evidence, Exit, Origin, Problem, Variant};
use crate::pipeline::{JudgeOptions, Reuse};
use crate::workspace::{CargoFlags, FeatureSelection};

const DEFAULT_COMMAND_TIMEOUT: u64 = 3600;
const MOST_REPLICAS: f64 = 10_000.0;

#[derive(Clone, Debug, Default, clap::Args, Serialize, Deserialize)]
#[command(next_help_heading = "Cargo")]
#[serde(default, rename_all = "kebab-case")]
pub struct CargoOptions {
    /// Features to activate, separated by spaces or commas
    #[arg(short = 'F', long, global = true)]
    pub features: Vec<String>,
    /// Activate all features, except those that this tool adds
    #[arg(long, global = true)]
    pub all_features: bool,
    /// Do not activate the `default` feature
    #[arg(long, global = true)]
    pub no_default_features: bool,
    /// Build for this target triple
    #[arg(long, global = true, value_name = "TRIPLE")]
    pub target: Option<String>,
    /// Require Cargo.lock to be up to date
    #[arg(long, global = true)]
    pub locked: bool,
    /// Keep cargo off the network
    #[arg(long, global = true)]
    pub offline: bool,
    /// Number of parallel jobs
    #[arg(
        short,
        long,
        global = true,
        value_name = "N",
        allow_negative_numbers = true
    )]
    pub jobs: Option<i32>,
}

#[derive(Clone, Debug, Default, clap::Args, Serialize, Deserialize)]
#[command(next_help_heading = "Items")]
#[serde(default, rename_all = "kebab-case")]
pub struct FilterOptions {
    /// Only items whose name matches (repeatable)
    #[arg(long, global = true, value_name = "REGEX")]
    pub item: Vec<String>,
    /// Leave out items whose name matches (repeatable)
    #[arg(long, global = true, value_name = "REGEX")]
    pub skip: Vec<String>,
    /// Only items in files that match (repeatable)
    #[arg(long, global = true, value_name = "GLOB")]
    pub file: Vec<String>,
}

#[derive(Clone, Debug, Default, clap::Args, Serialize, Deserialize)]
#[command(next_help_heading = "Protected share")]
#[serde(default, rename_all = "kebab-case")]
pub struct ClusterOptions {
    /// Replicas in the cluster, for which enough variants are made [default: one per build]
    #[arg(long, global = true, value_name = "N")]
    pub replicas: Option<usize>,
    /// Faulty replicas that the protocol tolerates [default: 1]
    #[arg(long, global = true, value_name = "F")]
    pub faults: Option<usize>,
}

#[derive(Clone, Debug, Default, clap::Args, Serialize, Deserialize)]
#[command(next_help_heading = "Sources")]
#[serde(default, rename_all = "kebab-case")]
pub struct SourceOptions {
    /// How many variants to make, 1 to 8 [default: as many as the lock holds or --replicas needs,
    /// whichever is more, else 2]
    #[arg(long, value_name = "N")]
    pub variants: Option<usize>,
    /// Take candidates from a folder that mirrors the package (repeatable)
    #[arg(long, value_name = "DIR")]
    pub from: Vec<Utf8PathBuf>,
    /// Let the built-in rewriter fill what other sources leave
    #[arg(long)]
    pub rules: bool,
    /// Replace at most N more lines in this run
    #[arg(long, value_name = "N")]
    pub max_lines: Option<usize>,
}

#[derive(Clone, Debug, Default, clap::Args, Serialize, Deserialize)]
#[command(next_help_heading = "Gates")]
#[serde(default, rename_all = "kebab-case")]
pub struct GateOptions {
    /// Least source distance, 0 to 1 [default: 0.2]
    #[arg(long, value_name = "X")]
    pub min_distance: Option<f64>,
    /// Count only your own rulings and no model's, and reject new recursion
    #[arg(long)]
    pub strict: bool,
    /// Least evidence to accept [default: compared]
    #[arg(long, value_name = "EVIDENCE")]
    pub min_evidence: Option<Evidence>,
    /// Another selection in which each variant must build and pass the tests: exactly these
    /// features, with `default` only if it is named (repeatable)
    #[arg(long, value_name = "FEATURES")]
    pub also_features: Vec<String>,
    /// Seed for everything random on our side [default: 0]
    #[arg(long, value_name = "N")]
    pub seed: Option<u64>,
    /// Judge again, ignoring the verdicts of earlier runs
    #[arg(long)]
    pub no_cache: bool,
}

#[derive(Clone, Debug, Default, clap::Args, Serialize, Deserialize)]
#[command(next_help_heading = "Thresholds")]
#[serde(default, rename_all = "kebab-case")]
pub struct Thresholds {
    /// Fail when a variant's share is below this percentage
    #[arg(long, value_name = "PERCENT")]
    pub min_share: Option<f64>,
    /// Fail when the protected share is below this percentage
    #[arg(long, value_name = "PERCENT")]
    pub min_protected: Option<f64>,
    /// Count only bodies of these origins towards the thresholds
    #[arg(long, value_delimiter = ',')]
    pub origin: Vec<Origin>,
    /// Fail while a dispute is open
    #[arg(long)]
    pub deny_disputes: bool,
}

#[derive(Clone, Debug, Default, clap::Args, Serialize, Deserialize)]
#[command(next_help_heading = "Release binaries")]
#[serde(default, rename_all = "kebab-case")]
pub struct ReleaseOptions {
    /// Run this shell command on each binary, which is "$1", and compare what it prints
    #[arg(long, value_name = "CMD")]
    pub replay_command: Option<String>,
    /// Run this shell command on mixed sets of the binaries, which are "$@"
    #[arg(long, value_name = "CMD")]
    pub cluster_command: Option<String>,
    /// Stop one run of either command after this long [default: 3600]
    #[arg(long, value_name = "SECONDS", value_parser = clap::value_parser!(u64).range(1..))]
    pub command_timeout: Option<u64>,
}

impl ReleaseOptions {
    pub fn limit(&self) -> Duration {
        Duration::from_secs(self.command_timeout.unwrap_or(DEFAULT_COMMAND_TIMEOUT))
    }
}

impl CargoOptions {
    pub fn flags(&self) -> CargoFlags {
        CargoFlags {
            target: self.target.clone(),
            locked: self.locked,
            offline: self.offline,
            jobs: self.jobs.map(|jobs| jobs.to_string()),
        }
    }

    pub fn selection(&self) -> FeatureSelection {
        FeatureSelection {
            features: self.features.iter().flat_map(|list| names(list)).collect(),
            all: self.all_features,
            no_default: self.no_default_features,
        }
    }
}

impl GateOptions {
    pub fn seed(&self) -> u64 {
        self.seed.unwrap_or_default()
    }

    pub fn other_selections(&self) -> impl Iterator<Item = FeatureSelection> {
        self.also_features.iter().map(|list| {
            let (default, features): (Vec<_>, _) = names(list).partition(|name| name == "default");
            FeatureSelection {
                features,
                all: false,
                no_default: default.is_empty(),
            }
        })
    }
}

impl Settings {
    pub fn for_judging(&self) -> JudgeOptions {
        let gates = &self.gates;
        JudgeOptions {
            policy: Policy {
                least_distance: gates.min_distance,
                least_evidence: gates.min_evidence,
                strict: gates.strict,
                upholds_record: false,
            },
            flags: self.cargo.flags(),
            selection: self.cargo.selection(),
            other_selections: gates.other_selections().collect(),
            lab: self.lab.clone(),
            seed: gates.seed(),
            reuse: if gates.no_cache {
                Reuse::Nothing
            } else {
                Reuse::Verdicts
            },
        }
    }

    /// Checks flags and keys alike.
    pub fn validate(&self) -> Result<(), Problem> {
        let number = |count: Option<usize>| count.map(|count| count as f64);
        within(
            "variants",
            number(self.sources.variants),
            1.0..=Variant::MOST.into(),
        )?;
        within(
            "replicas",
            number(self.cluster.replicas),
            1.0..=MOST_REPLICAS,
        )?;
        within("faults", number(self.cluster.faults), 1.0..=MOST_REPLICAS)?;
        if let (Some(replicas), Some(faults)) = (self.cluster.replicas, self.cluster.faults)
            && faults >= replicas
        {
            return Err(Problem::new(format!(
                "no protocol tolerates {faults} of {replicas} replicas failing"
            ))
            .help("give fewer `--faults` than `--replicas`")
            .exit(Exit::Usage));
        }
        within("min-distance", self.gates.min_distance, 0.0..=1.0)?;
        within("min-share", self.thresholds.min_share, 0.0..=100.0)?;
        within("min-protected", self.thresholds.min_protected, 0.0..=100.0)?;
        let others = self.gates.other_selections();
        let mut features = others
            .chain([self.cargo.selection()])
            .flat_map(|set| set.features);
        let is_variant = |name: &String| {
            name.rsplit('/')
                .take(1)
                .any(|last| last.parse::<Variant>().is_ok())
        };
        match features.find(is_variant) {
            Some(name) => Err(Problem::new(format!(
                "`{name}` cannot be among the selected features"
            ))
            .help("leave it out: each variant is switched on in turn")
            .exit(Exit::Usage)),
            None => Ok(()),
        }
    }
}

fn within(name: &str, value: Option<f64>, range: RangeInclusive<f64>) -> Result<(), Problem> {
    match value {
        Some(value) if !range.contains(&value) => {
            Err(Problem::new(format!("`{name}` cannot be {value}"))
                .help(format!(
                    "give a number from {} to {}",
                    range.start(),
                    range.end()
                ))
                .exit(Exit::Usage))
        }
        _ => Ok(()),
    }
}

fn names(list: &str) -> impl Iterator<Item = String> {
    list.split([' ', ','])
        .filter(|name| !name.is_empty())
        .map(str::to_owned)
}
