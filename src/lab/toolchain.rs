//! The compiler and the configuration that the user's own `cargo test` would use.

use std::process::Command;

use anyhow::{Context, Result};
use camino::{Utf8Path, Utf8PathBuf};

use crate::domain::{Digest, Problem};
use crate::workspace::CargoFlags;
use crate::workspace::config::{CargoConfig, working_dir};

pub struct Toolchain {
    /// Where cargo runs. It lies in the user's tree and not in the copy, so that cargo and rustup
    /// find each of the user's configuration files exactly once.
    pub dir: Utf8PathBuf,
    pub config: CargoConfig,
    pub sysroot: Utf8PathBuf,
    pub host: String,
    /// The triple that tests are built for.
    pub target: String,
    pub runner: Vec<String>,
    pub version: String,
}

impl Toolchain {
    pub fn find(root: &Utf8Path, flags: &CargoFlags) -> Result<Self> {
        let dir = working_dir(root);
        let config = CargoConfig::read(&dir);
        let rustc = config.program("rustc").unwrap_or_else(|| "rustc".into());
        let ask = |args: &[&str]| ask(Command::new(&rustc).args(args).current_dir(&dir));

        let version = ask(&["-vV"])?;
        let host = version.lines().find_map(|line| line.strip_prefix("host: "));
        let host = host.context("`rustc -vV` names no host")?.to_owned();
        let target = match (&flags.target, config.targets().as_slice()) {
            (Some(target), _) | (None, [target]) => target.replace("host-tuple", &host),
            (None, []) => host.clone(),
            (None, _) => Err(Problem::new("cargo is configured for several targets")
                .help("choose one with `--target`"))?,
        };
        let runner = config.runner(&target, || {
            let cfgs = ask(&["--print=cfg", "--target", &target])?;
            Ok(cfgs.lines().filter_map(|cfg| cfg.parse().ok()).collect())
        })?;
        let sysroot = ask(&["--print=sysroot"])?.trim_end().into();
        Ok(Self {
            dir,
            config,
            sysroot,
            host,
            target,
            runner,
            version,
        })
    }

    pub fn digest(&self) -> Digest {
        let config = self.config.files.iter().map(|it| it.document.to_string());
        let clippy = self.installed("clippy-driver").is_some().to_string();
        Digest::of(config.chain([self.version.clone(), clippy]))
    }

    pub fn program(&self, name: &str) -> Utf8PathBuf {
        let found = self.config.program(name).or_else(|| self.installed(name));
        found.unwrap_or_else(|| name.into())
    }

    pub fn installed(&self, name: &str) -> Option<Utf8PathBuf> {
        Some(self.sysroot.join("bin").join(name)).filter(|path| path.is_file())
    }
}

fn ask(rustc: &mut Command) -> Result<String> {
    let failure = |cause: String| {
        Problem::new("could not run rustc")
            .note(cause)
            .help("check that `cargo build` works here")
    };
    let output = rustc.output().map_err(|error| failure(error.to_string()))?;
    if !output.status.success() {
        return Err(failure(String::from_utf8_lossy(&output.stderr).into()).into());
    }
    Ok(String::from_utf8(output.stdout)?)
}
