//! Practical Byzantine Fault Tolerance (Castro and Liskov, 1999) around a key-value store.
//!
//! A [`Replica`] does no I/O and reads no clock. Its owner calls [`Replica::tick`] at a steady
//! pace, passes each message to [`Replica::receive`], and delivers [`Replica::take_messages`].
//! The network may lose, repeat, reorder and forge messages. Of `3f + 1` replicas, `f` may do
//! anything at all.

mod catch_up;
mod checkpoint;
mod client;
mod codec;
mod config;
mod crypto;
mod error;
mod message;
mod new_view;
mod ordering;
mod proof;
mod replica;
mod requests;
mod slot;
mod state;
mod store;
mod view_change;
mod wire;

pub use client::Client;
pub use config::Config;
pub use crypto::{Digest, Identity, PublicKey, Quorum, Signature, Signed, digest};
pub use error::Error;
pub use message::*;
pub use replica::Replica;
pub use state::State;
pub use store::{Operation, Outcome, Store};
pub use wire::{Record, Wire, from_bytes};

#[cfg(all(
    feature = "variant_b",
    feature = "variant_a",
    not(any(doc, feature = "reference"))
))]
compile_error!("`variant_b` and another variant are both enabled: choose one");

#[cfg(all(
    feature = "variant_c",
    any(feature = "variant_a", feature = "variant_b"),
    not(any(doc, feature = "reference"))
))]
compile_error!("`variant_c` and another variant are both enabled: choose one");
