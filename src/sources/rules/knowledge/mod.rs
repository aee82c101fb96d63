//! What the source alone tells about types and effects. Whatever it cannot tell is unknown, and a
//! rule that needs to know refuses.

mod calls;
mod effects;
mod expressions;
mod facts;
mod inference;
mod library;
mod patterns;
mod scan;
mod types;

pub use effects::{escapes, is_place, mentions};
pub use facts::Facts;
pub use inference::Knowledge;
pub use types::Type;
