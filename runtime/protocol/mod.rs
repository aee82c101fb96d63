//! What the tool and the runtime tell each other. Both include this module.
//!
//! The tool writes a `Plan` for each test process, and the runtime answers with a journal of
//! `Event`s.

#[macro_use]
mod encoding;
mod check;
mod cost;
mod uncompared;

use std::time::Duration;

pub use self::check::*;
pub use self::cost::*;
pub use self::encoding::Message;
pub use self::uncompared::Uncompared;

/// The variable that holds the path of the plan. The journal lies beside it.
pub const PLAN_VARIABLE: &str = "CARGO_DIVERSIFY_PLAN";
pub const JOURNAL_EXTENSION: &str = "journal";
/// The variable that holds the seed of all that a test draws from the system's randomness.
pub const SEED_VARIABLE: &str = "CARGO_DIVERSIFY_TEST_SEED";
/// The path of a sighting has a bit for each branch, modulo this. The rest is the kind of its result.
pub const PATH_BITS: usize = 120;

/// The low bits of a call's site hold these flags.
pub const SITE_FLAG_BITS: u32 = 5;
/// It calls a path that the workspace does not define.
pub const SITE_IS_FOREIGN: u64 = 1;
/// The workspace defines a function of its name.
pub const SITE_IS_OWN: u64 = 2;
/// That function may be a boundary.
pub const SITE_MAY_BE_TRAITS: u64 = 4;
/// Some of its arguments cannot be read, such as a closure.
pub const SITE_HIDES_ARGUMENTS: u64 = 8;
/// Its path names a type, and so goes through no generic parameter.
pub const SITE_IS_CONCRETE: u64 = 16;

/// The flags of a trait's method. Without this one, it is a boundary only for a generic argument.
pub const METHOD_IS_ALWAYS_BOUNDARY: u64 = 1;
pub const METHOD_IS_ASYNC: u64 = 2;
pub const METHOD_MUTATES: u64 = 4;
pub const METHOD_RETURNS_NOTHING: u64 = 8;
pub const METHOD_CAN_FAIL: u64 = 16;
/// It gives its result in a `&mut` argument, as an encoder does, and is no test double's.
pub const METHOD_FILLS: u64 = 32;

messages! {
    /// One implementation of one item. Number 0 is the reference.
    #[derive(Copy)]
    struct Implementation {
        item: usize,
        number: usize,
    }

    struct Plan {
        items: usize,
        task: Task,
        /// The items that have invariants.
        constrained: Vec<usize>,
        /// Only then may a comparison run a test again, with real effects.
        is_sandboxed: bool,
        /// They are sorted.
        companies: Vec<Company>,
    }

    /// The candidates that stand in for their items while another one is compared.
    struct Company {
        of: Implementation,
        /// They are sorted.
        companions: Vec<Implementation>,
    }

    enum Task {
        /// The tests see the references, and calls that take a new path are reported.
        Survey,
        /// The process exits after its last pick, or when none has come for so many seconds: a
        /// test with threads need not repeat its calls, and may hang after being held up.
        Compare(picks: Vec<Pick>, idle_seconds: u64, debug_assertions: Vec<Position>),
        /// The tests see these candidates, whose calls are reported as in the survey.
        Test(selected: Vec<Implementation>),
    }

    /// The `number`th call, from 1, that a thread makes to an item.
    struct Call {
        item: usize,
        thread: String,
        number: u64,
    }

    /// A branch of the implementation of this number.
    #[derive(Copy)]
    struct Branch {
        number: usize,
        index: usize,
    }

    /// A call at which the candidate of this number gets a search.
    struct Pick {
        call: Call,
        candidate: usize,
        /// The search ends after this much work. With none, it only tries the inputs of its hints.
        budget: u64,
        seed: u64,
        hints: Hints,
    }

    /// What a search knows besides the arguments of its call.
    #[derive(Default)]
    struct Hints {
        /// The numbers that the reference names.
        constants: Vec<i128>,
        /// The numbers that only the candidate names.
        candidate_constants: Vec<i128>,
        /// The identifiers in the reference, and those that only the candidate has.
        words: Vec<String>,
        candidate_words: Vec<String>,
        /// The branches that earlier searches did not run.
        goals: Vec<Branch>,
        /// The values of enums that earlier searches met.
        samples: Vec<Data>,
        /// What earlier searches stored. These are tried right after the test's own input.
        inputs: Vec<Input>,
        /// The search is to report the inputs that ran a branch which none of those did.
        wants_leads: bool,
        /// After its own budget the search has this much work for inputs far from the tests'.
        far_budget: u64,
        /// It is also to grow the input's collections, and to count what that costs.
        grows: bool,
    }

    /// The arguments of a call, for later searches. The test's own input supplies each `Form::Other`.
    struct Input {
        kind: InputKind,
        /// It was made from this thread's call of this number, whose input had the digest `origin`.
        thread: String,
        call: u64,
        origin: u64,
        arguments: Data,
    }

    struct Position {
        file: String,
        line: u32,
        column: u32,
    }

    enum Event {
        Ran(implementation: Implementation, thread: String),
        /// The inner item was called while the outer one ran.
        Nested(outer: usize, inner: usize),
        /// A call that could be picked took this path through the item's own branches.
        Sighted(call: Call, path: u128),
        /// A search has begun. `Skipped` or `Finished` must close it.
        Began(candidate: Implementation),
        Found(candidate: Implementation, process: u32, finding: Finding),
        Skipped(candidate: Implementation, why: Uncompared),
        Sampled(candidate: Implementation, samples: Vec<Data>),
        /// Only this event is evidence, and only if all the findings of its process were read.
        Finished(candidate: Implementation, process: u32, findings: usize, coverage: Coverage),
    }

    #[derive(Default)]
    struct Coverage {
        inputs: u64,
        /// Each ran on an input on which both implementations returned.
        branches: Vec<Branch>,
        /// Each ran on an input that breaks an invariant.
        excluded: Vec<Branch>,
    }

    enum Finding {
        Disagreement(disagreement: Disagreement),
        Doubt(why: Uncompared),
        Fault(fault: Fault),
        /// The number is equal for the inputs that took the same path.
        Lead(path: u64, input: Input),
        /// What the test's own input cost the reference and the candidate.
        Usual(reference: Cost, candidate: Cost),
        Ladder(ladder: Ladder),
        Excess(excess: Excess),
        /// The name of the function that was compared, with its generic arguments.
        Instance(name: String),
    }

    struct Disagreement {
        kind: InputKind,
        /// It covers the whole input and the candidate's whole outcome.
        digest: u64,
        /// It is equal for the inputs on which the two differ in the same way, forged or not.
        class: u64,
        /// How many parts the input has.
        size: usize,
        input: String,
        /// Beside a story, this and the next hold only result and state, and may be empty.
        reference: String,
        candidate: String,
        /// They are left out where the input is forged or large.
        values: Option<Values>,
        story: Option<Story>,
        stored: Option<Input>,
    }

    /// Two traces of effects that differ. A step is one line, such as `disk.save(5) -> Ok(())`.
    struct Story {
        /// The last few steps before the traces part.
        shared: Vec<String>,
        /// Each side's steps from there on. A side may have none.
        reference: Vec<String>,
        candidate: Vec<String>,
    }

    /// An outcome is absent where the implementation panicked.
    struct Values {
        input: Data,
        reference: Option<Data>,
        candidate: Option<Data>,
    }

    /// The reference panicked or hung on an input that a caller could make.
    struct Fault {
        /// How many parts the input has.
        size: usize,
        input: String,
        outcome: String,
        /// It is a place in the instrumented text. A hang has none.
        at: Option<Position>,
    }

    /// A value outside the process that it was read in.
    struct Data {
        type_name: String,
        form: Form,
    }

    enum Form {
        /// The upper half of `u128` is negative here.
        Integer(value: i128),
        Float(bits: u64),
        Flag(value: bool),
        Text(bytes: Vec<u8>),
        Bytes(order: Order, bytes: Vec<u8>),
        /// A struct, a tuple, or variant `number` of the `of` that an enum has.
        Composite(name: String, number: usize, of: usize, fields: Vec<DataField>),
        List(order: Order, elements: Vec<Data>),
        /// It has a meaning only in its process.
        Other(digest: u64),
    }

    struct DataField {
        name: String,
        /// Whether a caller can set it.
        open: bool,
        data: Data,
    }

    #[derive(Copy)]
    enum Order {
        Array,
        Sequence,
        Set,
        /// Its elements are pairs.
        Map,
    }

    /// The most telling kind comes first.
    #[derive(Copy)]
    enum InputKind {
        Original,
        /// A caller could make it.
        Perturbed,
        Forged,
    }
}

impl Input {
    /// A longer one is not stored.
    pub const MOST_BYTES: usize = 300_000;
}

impl Pick {
    /// A search that takes more processor time spends it in code that counts no work, such as a
    /// signature check. It is stopped, and is no evidence.
    pub fn time_limit(&self) -> Duration {
        let growth = u64::from(self.hints.grows) * GROWTH_BUDGET;
        let work = self.budget + self.hints.far_budget + growth;
        Duration::from_secs(1) + Duration::from_micros(100 * work)
    }
}
