//! Why a comparison is no evidence.

use std::fmt;

use super::Message;

messages! {
    /// Why a candidate is only tested. Of several reasons, the first is reported.
    enum Uncompared {
        UntraceableConst,
        HiddenType,
        Platform,
        TrackCaller,
        UsesStatic(name: String),
        Uninstrumented(error: String),
        SideEffects,
        Stalled,
        Unrecorded(what: String),
        CannotFail(what: String),
        Unobservable(type_name: String),
        Uncopyable(why: String),
        Unsteady,
        ChangesStatic,
        ChangesSharedState,
        HashOrder,
        TooSlow,
        MoreDifferences,
        OutsideDomain,
        CannotFork(error: String),
        CannotConfine(error: String),
        NotRepeated,
        IncompleteJournal,
    }
}

impl fmt::Display for Uncompared {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::UntraceableConst => "this toolchain cannot trace a `const fn`",
            Self::HiddenType => "its result holds an `impl Trait`",
            Self::Platform => {
                "comparing needs 64-bit Linux and a toolchain that compiles its runtime"
            }
            Self::TrackCaller => "it is `#[track_caller]`",
            Self::UsesStatic(name) => return write!(f, "it uses the static `{name}`"),
            Self::Uninstrumented(why) => {
                return write!(f, "its instrumented form does not compile: {why}");
            }
            Self::SideEffects => "it has side effects that cannot be repeated",
            Self::Stalled => "it stalls: it waits for something that does not come in a comparison",
            Self::Unrecorded(what) => return write!(f, "its effects cannot be recorded in {what}"),
            Self::CannotFail(what) => {
                return write!(f, "one of its effects cannot be made to fail: `{what}`");
            }
            Self::Unobservable(name) => {
                return write!(f, "it uses a `{name}`, which cannot be copied and observed");
            }
            Self::Uncopyable(why) => why,
            Self::Unsteady => "the reference disagrees with itself from one run to the next",
            Self::ChangesStatic => "it changes a static",
            Self::ChangesSharedState => "it changes state that its arguments share with others",
            Self::HashOrder => "what the reference does depends on hash order",
            Self::TooSlow => "it runs too long to compare",
            Self::MoreDifferences => "it may differ in more ways than are shown",
            Self::OutsideDomain => "the tests call it only outside its domain",
            Self::CannotFork(why) => return write!(f, "the test cannot be forked: {why}"),
            Self::CannotConfine(why) => {
                return write!(f, "a forked test cannot be confined: {why}");
            }
            Self::NotRepeated => "the tests did not repeat the calls that were picked",
            Self::IncompleteJournal => "the record of its comparison is incomplete",
        })
    }
}
