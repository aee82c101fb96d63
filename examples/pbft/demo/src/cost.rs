//! Counts the instructions that each build takes for the same requests.

use std::fs;
use std::path::Path;
use std::process::Command;

use crate::builds::{self, BUILDS};
use crate::{Result, output_of};

/// All builds share these crates, whose work would hide any difference between them.
const SIGNATURES: &str = "ed25519_compact";
const DIGESTS: &str = "sha2::";

pub fn print(workspace: &Path) -> Result<()> {
    output_of(Command::new("valgrind").arg("--version"))
        .map_err(|error| format!("{error}\n  help: install Valgrind, which does the counting"))?;
    let (scratch, target) = (tempfile::tempdir()?, workspace.join("target/demo"));
    let mut counts = Vec::new();
    for build in BUILDS {
        let binary = builds::build(workspace, &target, scratch.path(), build)?;
        let profile = profile(&binary.path, &scratch.path().join("profile"))?;
        let left_out = [&[SIGNATURES][..], &[SIGNATURES, DIGESTS]];
        counts.push(left_out.map(|crates| instructions(&profile, crates)));
    }
    println!("\nbuild          without signatures    nor digests");
    for (name, own) in BUILDS.iter().zip(&counts) {
        let [signed, bare] = [0, 1].map(|it| {
            let change = 100.0 * (own[it] as f64 / counts[0][it] as f64 - 1.0);
            format!("{:>12} {change:>+6.1}%", own[it])
        });
        println!("{name}  {signed}  {bare}");
    }
    Ok(())
}

fn profile(replica: &Path, file: &Path) -> Result<String> {
    let mut valgrind = Command::new("valgrind");
    valgrind.args(["--tool=cachegrind", "--cache-sim=no"]);
    valgrind.arg(format!("--cachegrind-out-file={}", file.display()));
    output_of(valgrind.arg(replica).arg("bench"))?;
    Ok(fs::read_to_string(file)?)
}

/// In a profile, `fn=NAME` is followed by a line number and a count for each line of that function.
fn instructions(profile: &str, left_out: &[&str]) -> u64 {
    let (mut total, mut counts) = (0, true);
    for line in profile.lines() {
        if let Some(name) = line.strip_prefix("fn=") {
            counts = !left_out.iter().any(|it| name.contains(it));
        } else if counts && line.starts_with(|it: char| it.is_ascii_digit()) {
            let count = line.split(' ').nth(1);
            total += count.and_then(|it| it.parse().ok()).unwrap_or(0);
        }
    }
    total
}
