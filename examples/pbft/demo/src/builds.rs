//! One release binary of the replica per build.

use std::env::consts::EXE_SUFFIX;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::{Result, output_of};

pub const BUILDS: [&str; 4] = ["reference", "variant_a", "variant_b", "variant_c"];

#[derive(Clone)]
pub struct Binary {
    pub build: &'static str,
    pub path: PathBuf,
}

/// Builds each of `BUILDS` into `folder`, and checks that no two files are the same.
pub fn build_all(workspace: &Path, target: &Path, folder: &Path) -> Result<Vec<Binary>> {
    let mut binaries = Vec::new();
    let mut contents = Vec::new();
    for build in BUILDS {
        let binary = build_one(workspace, target, folder, build)?;
        let bytes = fs::read(&binary.path)?;
        if let Some(same) = contents.iter().position(|other| *other == bytes) {
            return Err(format!("{build} and {} are the same file", BUILDS[same]).into());
        }
        contents.push(bytes);
        binaries.push(binary);
    }
    println!("   the four binaries differ");
    Ok(binaries)
}

/// Builds one of `BUILDS` into `folder`.
pub fn build_one(
    workspace: &Path,
    target: &Path,
    folder: &Path,
    build: &'static str,
) -> Result<Binary> {
    println!("   building {build}");
    fs::create_dir_all(folder)?;
    let path = folder.join(format!("{build}{EXE_SUFFIX}"));
    fs::copy(compile(workspace, target, build)?, &path)?;
    let reported = output_of(Command::new(&path).arg("variant"))?;
    if reported != build {
        return Err(format!("the {build} binary says that it is {reported}").into());
    }
    Ok(Binary { build, path })
}

/// Returns the path of the binary, which the next build overwrites.
fn compile(workspace: &Path, target: &Path, build: &str) -> Result<PathBuf> {
    let mut cargo = Command::new(std::env::var_os("CARGO").unwrap_or("cargo".into()));
    cargo.args([
        "build",
        "--quiet",
        "--release",
        "--locked",
        "-p",
        "pbft-replica",
    ]);
    cargo
        .arg("--manifest-path")
        .arg(workspace.join("Cargo.toml"));
    cargo.arg("--target-dir").arg(target);
    if build != BUILDS[0] {
        cargo.args(["--features", build]);
    }
    output_of(&mut cargo)?;
    Ok(target.join(format!("release/pbft-replica{EXE_SUFFIX}")))
}
