//! Where candidates come from. Nothing that a source returns is trusted.

mod contents;
mod departures;
pub mod folder;
mod helpers;
pub mod model;

use crate::domain::{Author, Departure};
use crate::items::Item;

/// One function as a source offers it, not yet judged.
#[derive(Clone, Debug)]
pub struct Proposal<'a> {
    pub item: &'a Item,
    /// The whole function, with any helpers and imports moved into its body, or why the source's
    /// answer holds none, which the `shape` gate reports.
    pub code: Result<String, String>,
    pub author: Author,
    /// Where its author says that it differs from the reference on purpose.
    pub departures: Vec<Departure>,
}
