//! `--from DIR`: candidates written elsewhere.

use anyhow::Result;
use camino::Utf8Path;

use super::Proposal;
use crate::items::Inventory;
use crate::workspace::Package;

/// Reads the candidates in `dir`, and warns of each function there that matches no item.
pub fn read<'a>(
    dir: &Utf8Path,
    package: &Package,
    inventory: &'a Inventory,
) -> Result<Vec<Proposal<'a>>> {
    todo!()
}
