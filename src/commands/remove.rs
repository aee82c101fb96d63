//! `cargo diversify remove`.

use anyhow::Result;

use super::Context;
use crate::problem::Exit;

#[derive(Debug, clap::Args)]
pub struct RemoveArgs {}

pub fn run(context: &Context, args: &RemoveArgs) -> Result<Exit> {
    todo!()
}
