//! One release binary of the replica per build.

use std::env::consts::EXE_SUFFIX;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::{Result, cargo, output_of};

pub const BUILDS: [&str; 4] = ["reference", "variant_a", "variant_b", "variant_c"];

#[derive(Clone)]
pub struct Binary {
    pub build: &'static str,
    pub path: PathBuf,
}

/// Builds one of `BUILDS` into `folder`, since the next build overwrites it in `target`.
pub fn build(
    workspace: &Path,
    target: &Path,
    folder: &Path,
    build: &'static str,
) -> Result<Binary> {
    println!("   building {build}");
    let mut command = cargo(workspace, target);
    command.args(["--release", "--package", "pbft-replica"]);
    if build != BUILDS[0] {
        command.args(["--features", build]);
    }
    output_of(&mut command)?;
    let path = folder.join(format!("{build}{EXE_SUFFIX}"));
    fs::copy(
        target.join(format!("release/pbft-replica{EXE_SUFFIX}")),
        &path,
    )?;
    let reported = output_of(Command::new(&path).arg("variant"))?;
    if reported != build {
        return Err(format!("the {build} binary says that it is {reported}").into());
    }
    Ok(Binary { build, path })
}
