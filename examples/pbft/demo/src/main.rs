//! Shows a bug that was planted before any variant was written: on a live cluster, in a dispute,
//! and gone from a mixed cluster.

mod builds;
mod cluster;
mod cost;
mod planted;

use std::path::Path;
use std::process::{Command, ExitCode};

use builds::BUILDS;
use cluster::Cluster;
use planted::Planted;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

fn main() -> ExitCode {
    let workspace = Path::new(env!("CARGO_MANIFEST_DIR")).join("..");
    let arguments: Vec<_> = std::env::args_os().skip(1).collect();
    let result = match &arguments[..] {
        [] => show(&workspace),
        [command] if command == "cost" => cost::print(&workspace),
        _ => Err("usage: demo [cost]".into()),
    };
    match result {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}

fn show(workspace: &Path) -> Result<()> {
    println!("1. A copy of the example gets a bug that its tests miss");
    let planted = Planted::new(workspace)?;
    println!("   {}", planted.description);
    let (scratch, target) = (tempfile::tempdir()?, workspace.join("target/demo"));
    let build = |name| builds::build(planted.path(), &target, scratch.path(), name);

    println!("\n2. Four replicas share it, so one forged message gets past them all");
    let cluster = Cluster::start(&vec![build(BUILDS[0])?; BUILDS.len()])?;
    cluster.count(1..=3)?;
    cluster.expect_executed(3)?;
    cluster.forge(4)?;
    cluster.expect_executed(4)?;
    drop(cluster);

    println!("\n3. Three authors wrote that function again, and were told of no bug");
    let disputes = planted.judge_candidates()?;
    println!(
        "   {} disputes are open, and nothing is filed",
        disputes.len()
    );

    println!("\n4. The maintainer fixes it");
    let variants = planted.settle(&disputes)?;

    println!("\n5. The fixed reference and its variants refuse the same message");
    let builds = [BUILDS[0]].into_iter().chain(variants);
    let binaries: Vec<_> = builds.map(build).collect::<Result<_>>()?;
    let replicas: Vec<_> = binaries.into_iter().cycle().take(BUILDS.len()).collect();
    let cluster = Cluster::start(&replicas)?;
    cluster.count(1..=3)?;
    cluster.expect_executed(3)?;
    cluster.forge(4)?;
    // Had the forgery taken its slot, these requests would end at 7.
    cluster.count(4..=6)?;
    cluster.expect_executed(6)
}

/// The start of a quiet `cargo build`.
fn cargo(workspace: &Path, target: &Path) -> Command {
    let mut cargo = Command::new(std::env::var_os("CARGO").unwrap_or("cargo".into()));
    cargo.args(["build", "--quiet", "--manifest-path"]);
    cargo.arg(workspace.join("Cargo.toml"));
    cargo.arg("--target-dir").arg(target);
    cargo
}

/// Runs `command` and returns its trimmed stdout, or an error that holds its stderr.
fn output_of(command: &mut Command) -> Result<String> {
    let output = command.output();
    let output = output.map_err(|error| format!("cannot run {command:?}: {error}"))?;
    if !output.status.success() {
        let stderr = String::from_utf8_lossy(&output.stderr);
        return Err(format!("{command:?} failed\n{}", stderr.trim_end()).into());
    }
    Ok(String::from_utf8(output.stdout)?.trim().to_owned())
}
