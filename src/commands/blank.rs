//! `cargo diversify blank`.

use anyhow::Result;

use super::Context;
use crate::problem::Exit;

#[derive(Debug, clap::Args)]
pub struct BlankArgs {}

pub fn run(context: &Context, args: &BlankArgs) -> Result<Exit> {
    todo!()
}
