//! `cargo diversify build`.

use anyhow::Result;

use super::Context;
use crate::problem::Exit;

#[derive(Debug, clap::Args)]
pub struct BuildArgs {}

pub fn run(context: &Context, args: &BuildArgs) -> Result<Exit> {
    todo!()
}
