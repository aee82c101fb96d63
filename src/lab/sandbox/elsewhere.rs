//! Systems on which we have no sandbox.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, bail};

use super::Refused;
use super::grants::Grants;

pub fn isolate_network(_: &mut Command) -> Result<()> {
    bail!("only Linux has network namespaces")
}

pub fn hide_sockets(_: &mut Command, _: BTreeSet<PathBuf>) -> Result<()> {
    bail!("only Linux has mount namespaces")
}

pub fn replace_shared_memory(_: &mut Command, _: &Path) -> Result<()> {
    bail!("only Linux has mount namespaces")
}

pub fn refuse_sockets(_: &mut Command, _: Refused) -> Result<()> {
    bail!("only Linux has seccomp")
}

pub fn restrict_files(_: &mut Command, grants: &Grants, _: &Path) -> Result<()> {
    let _ = (&grants.readable, &grants.writable);
    bail!("only Linux has Landlock")
}
