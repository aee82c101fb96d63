//! Systems on which we have no sandbox.

use std::path::Path;
use std::process::Command;

use anyhow::{Result, bail};

use super::grants::Grants;

pub fn isolate_network(_: &mut Command) -> Result<()> {
    bail!("only Linux has network namespaces")
}

pub fn restrict_files(_: &mut Command, grants: &Grants, _: &Path) -> Result<()> {
    let _ = (&grants.readable, &grants.writable);
    bail!("only Linux has Landlock")
}
