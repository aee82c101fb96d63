//! How each thing that we write is spelled, and how it is recognised again. No I/O.

mod async_trait;
pub mod attribute;
pub mod conflict;
pub mod frame;
mod helper_name;
pub mod lock;
pub mod manifest;
pub mod mirror;
mod rebase;
pub mod site;
pub mod variant_file;
