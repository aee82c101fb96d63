//! Reads the functions of object files and executables.

mod aarch64;
mod instruction;
mod lister;
mod listing;
mod name;
mod object_file;
mod program;
mod shape;
#[cfg(test)]
mod tests;
mod x86;

pub use lister::list;
pub use listing::Listing;
pub use name::without_generics;
pub use object_file::{FunctionName, ObjectFile};
pub use program::LinkedCode;
