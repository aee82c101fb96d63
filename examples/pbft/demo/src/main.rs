//! Builds the reference and three variants of the replica, and shows what mixing them buys.

mod builds;
mod cluster;
mod plant;

use std::path::Path;
use std::process::{Command, ExitCode};

use builds::{BUILDS, Binary};
use cluster::Cluster;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

fn main() -> ExitCode {
    let workspace = Path::new(env!("CARGO_MANIFEST_DIR")).join("..");
    let arguments: Vec<_> = std::env::args_os().skip(1).collect();
    let result = match &arguments[..] {
        [] => show(&workspace),
        [command] if command == "cost" => cost(&workspace),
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
    // This comes first because it fails at once, and helpfully, when there are no variants.
    let planted = plant::copy_with_crash(workspace)?;
    let scratch = tempfile::tempdir()?;

    println!("1. Four different replicas outlive their primary");
    let target = workspace.join("target/demo");
    let mut binaries = builds::build_all(workspace, &target, &scratch.path().join("sound"))?;
    mixed_cluster_outlives_its_primary(&binaries)?;

    println!("\n2. A crash is planted in the reference's `Store::apply`, in a scratch copy");
    let target = planted.path().join("target");
    // In the copy the variants are stale. None of them compiles the reference's `Store::apply`, so
    // those of the first part stand for them.
    let folder = scratch.path().join("planted");
    binaries[0] = builds::build_one(planted.path(), &target, &folder, BUILDS[0])?;
    uniform_cluster_dies(&binaries[0])?;

    println!("\n3. The same crash and the same request, in a mixed cluster");
    mixed_cluster_loses_one(&binaries)?;

    println!("\nOne bug stopped four identical replicas, and one of four different ones.");
    Ok(())
}

fn mixed_cluster_outlives_its_primary(binaries: &[Binary]) -> Result<()> {
    let mut cluster = Cluster::start(binaries)?;
    cluster.count(1..=10)?;
    let view = cluster.view()?;
    cluster.kill(view as usize % BUILDS.len())?;
    cluster.count(11..=20)?;
    if cluster.view()? <= view {
        return Err("the view did not change after the primary was killed".into());
    }
    cluster.expect_equal_state(3)
}

fn uniform_cluster_dies(reference: &Binary) -> Result<()> {
    let mut cluster = Cluster::start(&vec![reference.clone(); BUILDS.len()])?;
    cluster.count(1..=3)?;
    println!("   sending `{}`", plant::TRIGGER.join(" "));
    if cluster.request(&plant::TRIGGER).is_ok() {
        return Err("the reference replicas answered the request that should crash them".into());
    }
    (0..BUILDS.len()).try_for_each(|id| cluster.expect_crash(id, plant::MESSAGE))
}

fn mixed_cluster_loses_one(binaries: &[Binary]) -> Result<()> {
    let mut cluster = Cluster::start(binaries)?;
    cluster.count(1..=3)?;
    println!("   sending `{}`", plant::TRIGGER.join(" "));
    cluster.request(&plant::TRIGGER)?;
    cluster.expect_crash(0, plant::MESSAGE)?;
    let [_, key, value] = plant::TRIGGER;
    if cluster.request(&["get", key])? != value {
        return Err("the request that crashed the reference was not executed".into());
    }
    println!("   the others executed that request");
    cluster.count(4..=13)?;
    cluster.expect_equal_state(3)
}

/// Prints the throughput of each build. They take turns, so that a busy spell hits them alike.
fn cost(workspace: &Path) -> Result<()> {
    let scratch = tempfile::tempdir()?;
    let binaries = builds::build_all(workspace, &workspace.join("target/demo"), scratch.path())?;
    let mut rates = [0.0_f64; BUILDS.len()];
    for _ in 0..3 {
        for (binary, best) in binaries.iter().zip(&mut rates) {
            let rate = output_of(Command::new(&binary.path).arg("bench"))?;
            *best = best.max(rate.parse()?);
        }
    }
    println!("\nbuild      requests/s  of reference");
    for (name, rate) in BUILDS.iter().zip(rates) {
        println!("{name}  {rate:>10.0}  {:>11.0}%", 100.0 * rate / rates[0]);
    }
    Ok(())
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
