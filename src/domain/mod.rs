//! The words of the product as types, and the rules between them. Nothing here does I/O.

mod author;
mod bisect;
mod branch;
mod cost;
pub mod decision;
mod digest;
mod dispute;
mod driver;
mod events;
mod evidence;
mod input;
mod problem;
#[path = "../../runtime/protocol/mod.rs"]
pub mod protocol;
mod shard;
mod slot;
pub mod story;
mod trial;
mod variant;
mod verdict;
pub mod wording;

pub use author::{Attempt, Author, Origin};
pub use bisect::shortest_failing_prefix;
pub use branch::Branch;
pub use cost::{Costs, Counts, Growth};
pub use digest::{Digest, hex};
pub use dispute::{
    Conclusion, Departure, Disagreement, Dispute, InputReach, Invariant, Ruling, Witness,
};
pub use driver::{Driven, Driver};
pub use events::{Event, Events, Observer, Progress};
pub use evidence::{Evidence, Standard};
pub use input::{Lead, Replay, StoredInput};
pub use problem::{Exit, Problem};
pub use protocol::Uncompared;
pub use shard::Shard;
pub use slot::{ItemId, Slot};
pub use story::Story;
pub use trial::{Branches, Counterexample, Finding, Trial};
pub use variant::{REFERENCE_FEATURE, Variant, is_our_feature};
pub use verdict::{Gate, Rejection, RejectionKind, Verdict};
