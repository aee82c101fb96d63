//! Times `list` on generated crates of two sizes.

use std::path::Path;
use std::process::Command;

use anyhow::Result;

use crate::measure::Measured;

const FUNCTIONS_PER_FILE: usize = 50;

pub fn measure(tool: &Path) -> Result<()> {
    for files in [20, 200] {
        let dir = tempfile::tempdir()?;
        let lines = generate(dir.path(), files)?;
        let run = Measured::of(Command::new(tool).arg("list").current_dir(dir.path()))?;
        println!("list, {lines} lines: {}", run.succeeded()?);
    }
    Ok(())
}

fn generate(dir: &Path, files: usize) -> Result<usize> {
    let module: String = (0..FUNCTIONS_PER_FILE).map(function).collect();
    let root: String = (0..files)
        .map(|file| format!("pub mod m{file};\n"))
        .collect();
    fs_err::create_dir(dir.join("src"))?;
    fs_err::write(
        dir.join("Cargo.toml"),
        "[package]\nname = \"large\"\nedition = \"2024\"\n[workspace]\n",
    )?;
    fs_err::write(dir.join("src/lib.rs"), root)?;
    for file in 0..files {
        fs_err::write(dir.join(format!("src/m{file}.rs")), &module)?;
    }
    Ok(files * module.lines().count())
}

fn function(number: usize) -> String {
    format!(
        "pub fn quorum_{number}(acks: &[u64], index: u64) -> Option<usize> {{
    let mut count = 0;
    for ack in acks.iter().filter(|ack| **ack != {number}) {{
        if *ack >= index {{
            count += 1;
        }}
    }}
    let needed = acks.len() / 2 + 1;
    (count >= needed).then_some(count)
}}
"
    )
}
