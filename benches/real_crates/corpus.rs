//! The crates to measure: downloaded from the registry, or copied from `examples`.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, bail};
use cargo_metadata::MetadataCommand;
use walkdir::WalkDir;

pub const NAMES: [&str; 5] = ["raft-example", "noraft", "vrf-pbft", "foca", "hotstuff_rs"];

pub struct Checkout {
    pub dir: PathBuf,
    pub test_args: &'static [&'static str],
}

impl Checkout {
    /// Keeps the builds of an earlier benchmark, and none of its verdicts.
    pub fn fresh(name: &str) -> Result<Self> {
        let (source, test_args): (_, &[&str]) = match name {
            "raft-example" => (example("raft"), &[]),
            "pbft-example" => (example("pbft"), &[]),
            "noraft" => (download(name, "0.7.1")?, &[]),
            "vrf-pbft" => (download(name, "0.1.0")?, &[]),
            "foca" => (download(name, "2.0.0")?, &[]),
            // This test often hangs on the untouched crate.
            "hotstuff_rs" => (
                download(name, "0.4.0")?,
                &["--skip", "progress_and_validator_set_update"],
            ),
            _ => bail!("unknown crate `{name}`: choose from {}", NAMES.join(", ")),
        };
        let dir = home().join(name);
        fs_err::create_dir_all(&dir)?;
        let sources = fs_err::read_dir(&dir)?
            .flatten()
            .map(|entry| entry.path())
            .filter(|path| !path.ends_with("target"));
        for path in sources
            .chain([dir.join("target/diversify/verdicts")])
            .filter(|path| path.exists())
        {
            if path.is_dir() {
                fs_err::remove_dir_all(path)?
            } else {
                fs_err::remove_file(path)?
            }
        }
        copy(&source, &dir)?;
        Ok(Self { dir, test_args })
    }

    /// Only for a dry run, which leaves the sources alone.
    pub fn in_place(dir: &Path) -> Result<Self> {
        Ok(Self {
            dir: fs_err::canonicalize(dir)?,
            test_args: &[],
        })
    }

    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        // Without a seed, noraft's random tests take theirs from the clock.
        command
            .current_dir(&self.dir)
            .env("NORAFT_PBT_SEED", "1")
            .env_remove("CARGO_TARGET_DIR");
        command
    }
}

/// Outside this repository, whose workspace would claim the crates.
pub fn home() -> PathBuf {
    std::env::temp_dir().join("cargo-diversify-bench")
}

fn example(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("examples")
        .join(name)
}

/// Lets cargo fetch the crate, and returns where it unpacked it.
fn download(name: &str, version: &str) -> Result<PathBuf> {
    let dir = tempfile::tempdir()?;
    let manifest = format!(
        "[package]\nname = \"fetch\"\nedition = \"2024\"\n[lib]\npath = \"lib.rs\"\n[dependencies]\n{name} = \"={version}\"\n[workspace]\n"
    );
    fs_err::write(dir.path().join("Cargo.toml"), manifest)?;
    let metadata = MetadataCommand::new().current_dir(dir.path()).exec()?;
    let package = metadata
        .packages
        .iter()
        .find(|package| package.name.as_str() == name);
    Ok(package
        .and_then(|package| package.manifest_path.parent())
        .context("cargo did not fetch it")?
        .into())
}

fn copy(source: &Path, destination: &Path) -> Result<()> {
    for entry in WalkDir::new(source)
        .into_iter()
        .filter_entry(|entry| entry.file_name() != "target")
    {
        let entry = entry?;
        let target = destination.join(entry.path().strip_prefix(source)?);
        if entry.file_type().is_dir() {
            fs_err::create_dir_all(target)?;
        } else {
            fs_err::write(target, fs_err::read(entry.path())?)?;
        }
    }
    Ok(())
}
