//! The messages of a process that checks an invariant.

use super::Message;

/// The variable that holds the path of a `Check`. The journal lies beside it.
pub const CHECK_VARIABLE: &str = "CARGO_DIVERSIFY_CHECK";

messages! {
    /// The process checks one invariant, and no other has a say.
    struct Check {
        invariant: usize,
        /// The function at whose every entry it must hold.
        disputed: usize,
        watched: Vec<Watched>,
        /// The names of the types whose values may hold one of the predicate's type.
        holders: Vec<String>,
        /// The numbers that the predicate names.
        constants: Vec<u64>,
        seed: u64,
    }

    /// A position counts the parameters from 0, and the one after them is the result.
    struct Watched {
        function: usize,
        name: String,
        parameters: Vec<String>,
        /// The positions that may hold a value of the type.
        holders: Vec<usize>,
        /// The positions that are still there after the call.
        lasting: Vec<usize>,
        role: Role,
    }

    #[derive(Copy)]
    enum Role {
        Observed,
        /// It is searched once, and takes part in the sequences of others.
        Sampled,
        /// It may write what the predicate reads, so it is searched again and again.
        Searched,
    }

    enum CheckEvent {
        /// The predicate ran on a value.
        Seen,
        Called(function: usize),
        Searched(function: usize),
        /// The words complete "the invariant", and may go on for several lines.
        Failed(why: String),
    }
}
