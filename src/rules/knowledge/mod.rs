//! What the source alone tells about types and effects. Whatever it cannot tell is unknown, and a
//! rule that needs to know refuses.

mod calls;
mod captures;
mod effects;
mod expressions;
mod facts;
mod inference;
mod jumps;
mod library;
mod members;
mod names;
mod operators;
mod patterns;
mod properties;
mod scan;
mod types;

pub use effects::{is_place, is_variable, mentions, root};
pub use facts::Facts;
pub use inference::Knowledge;
pub use jumps::{escapes, escapes_only_by_failing, hides_jumps};
pub use scan::read_facts;
pub use types::Type;
