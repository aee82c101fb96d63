//! `cargo diversify list`.

use anyhow::Result;

use super::Context;
use crate::problem::Exit;

#[derive(Debug, clap::Args)]
pub struct ListArgs {}

pub fn run(context: &Context, args: &ListArgs) -> Result<Exit> {
    todo!()
}
