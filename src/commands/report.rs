//! `cargo diversify report`.

use anyhow::Result;

use super::Context;
use crate::problem::Exit;

#[derive(Debug, clap::Args)]
pub struct ReportArgs {}

pub fn run(context: &Context, args: &ReportArgs) -> Result<Exit> {
    todo!()
}
