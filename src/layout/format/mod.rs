//! How each thing that we write is spelled, and how it is recognised again. No I/O.

mod async_trait;
pub mod attribute;
pub mod comment;
pub mod conflict;
pub mod frame;
pub mod guard;
pub mod lock;
pub mod manifest;
pub mod mirror;
pub mod naming;
pub mod rebase;
pub mod site;
pub mod variant_file;
