//! `cargo diversify diff`.

use anyhow::Result;

use super::Context;
use crate::problem::Exit;

#[derive(Debug, clap::Args)]
pub struct DiffArgs {}

pub fn run(context: &Context, args: &DiffArgs) -> Result<Exit> {
    todo!()
}
