//! A copy of the workspace with a bug in the reference.

use std::fs;
use std::path::Path;

use tempfile::TempDir;

use crate::Result;
use crate::builds::BUILDS;

/// The request on which the reference crashes.
pub const TRIGGER: [&str; 3] = ["put", "poison", "pill"];
pub const MESSAGE: &str = "planted crash";

const FILE: &str = "protocol/src/store.rs";
const SIGNATURE: &str = "pub fn apply(&mut self, operation: &Operation) -> Outcome {";

/// Copies `workspace`, and makes the reference's `Store::apply` panic on `TRIGGER` there.
pub fn copy_with_crash(workspace: &Path) -> Result<TempDir> {
    let source = fs::read_to_string(workspace.join(FILE))?;
    let (before, body) = source
        .split_once(SIGNATURE)
        .ok_or_else(|| format!("{FILE} no longer has `{SIGNATURE}`"))?;
    check_replaced(before)?;
    let key = TRIGGER[1];
    let crash = format!(
        "if matches!(operation, Operation::Put(key, _) if key == {key:?}) {{ panic!({MESSAGE:?}) }}"
    );
    let copy = tempfile::tempdir()?;
    copy_sources(workspace, copy.path())?;
    fs::write(
        copy.path().join(FILE),
        [before, SIGNATURE, &crash, body].concat(),
    )?;
    Ok(copy)
}

/// Checks that the attributes at the end of `before` switch the function off in every variant.
fn check_replaced(before: &str) -> Result<()> {
    let attributes = before.rsplit("\n\n").next().unwrap_or(before);
    for variant in &BUILDS[1..] {
        if !attributes.contains(&format!("cfg(not(feature = \"{variant}\"))")) {
            return Err(format!(
                "{variant} does not replace `Store::apply`, so it would share the crash\n  \
                 help: make three variants with `cargo diversify -p pbft --variants 3`"
            )
            .into());
        }
    }
    Ok(())
}

fn copy_sources(from: &Path, to: &Path) -> Result<()> {
    fs::create_dir_all(to)?;
    for entry in fs::read_dir(from)? {
        let entry = entry?;
        let name = entry.file_name();
        if name == "target" || name == ".git" {
            continue;
        }
        if entry.file_type()?.is_dir() {
            copy_sources(&entry.path(), &to.join(name))?;
        } else {
            fs::copy(entry.path(), to.join(name))?;
        }
    }
    Ok(())
}
