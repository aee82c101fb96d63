//! A known difference between a candidate and its reference, and how it was settled.

use std::collections::BTreeSet;
use std::fmt;

use serde::{Deserialize, Serialize};

use super::{Counterexample, Digest};

/// Below this an arbiter counts as unsure, whatever it concludes.
const LEAST_CONFIDENCE: f64 = 0.7;

/// All that is known of how one candidate differs from its reference.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Dispute {
    pub departures: Vec<Departure>,
    /// The most telling comes first.
    pub disagreements: Vec<Disagreement>,
    /// Why the candidate failed the crate's tests, where it declared a departure and did.
    pub failing_test: Option<String>,
    pub witness: Option<Witness>,
    /// The reference function after the least change that makes the witness pass.
    pub fix: Option<String>,
    /// The latest comes last.
    pub rulings: Vec<Ruling>,
    /// Why earlier replies settled nothing, for the next request and for the user.
    pub setbacks: Vec<String>,
}

/// A difference that an author declares. No part says which implementation is whose.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Departure {
    /// What a correct function must do.
    pub rule: String,
    /// The inputs on which it matters.
    pub case: String,
    /// What follows when the rule is broken.
    pub harm: String,
}

/// A difference that the comparison found.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Disagreement {
    pub reach: InputReach,
    /// It is equal for the inputs on which the two differ in the same way, from run to run.
    pub class: Digest,
    pub example: Counterexample,
    /// A test that makes this call and expects the candidate's outcome, where one can be written.
    pub test: Option<String>,
    /// The id of the driver from whose calls it was found.
    #[serde(default)]
    pub driver: Option<String>,
}

/// Who can make an input. The most telling comes first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum InputReach {
    /// The tests made it.
    Tests,
    /// A caller could make it.
    Caller,
    /// It needed a change to private state, which may break an invariant.
    Forged,
}

/// A test that was seen to fail on the reference and to pass on the candidate.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Witness {
    /// One `#[test]` function with its imports and helpers, for a child module of the item's.
    pub code: String,
    /// What it printed as it failed on the reference.
    pub failure: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Ruling {
    /// The model that ruled. The user's own rulings have none.
    pub arbiter: Option<String>,
    pub conclusion: Conclusion,
    /// From 0 to 1.
    pub confidence: f64,
    /// It speaks of "the reference" and "the candidate".
    pub ground: String,
    pub harm: Option<String>,
    /// What an impossible input breaks. It is stored only once it has passed its check.
    pub invariant: Option<Invariant>,
    /// The classes of the disagreements that were ruled on.
    pub covers: BTreeSet<Digest>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Conclusion {
    ReferenceWrong,
    CandidateWrong,
    BothAcceptable,
    /// The input cannot occur.
    Impossible,
    Unsure,
}

/// A claim about every value of one of the workspace's types.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Invariant {
    /// The name of a struct or enum, without generics. It may have a module path.
    pub on: String,
    /// The body of `fn holds(&self) -> bool`, without braces. It sees the private fields.
    pub predicate: String,
}

impl Ruling {
    /// The user says that the inputs which it covers cannot occur.
    pub fn is_users_exclusion(&self) -> bool {
        self.arbiter.is_none() && self.conclusion == Conclusion::Impossible
    }

    /// Whether a body may be filed on the strength of it.
    pub fn rules_input_out(&self) -> bool {
        self.conclusion == Conclusion::Impossible
            && (self.arbiter.is_none() || self.invariant.is_some())
    }

    /// What it concludes with enough confidence.
    pub fn firm_conclusion(&self) -> Conclusion {
        if self.confidence >= LEAST_CONFIDENCE {
            self.conclusion
        } else {
            Conclusion::Unsure
        }
    }
}

impl fmt::Display for Ruling {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (who, ground) = (
            self.arbiter.as_deref().unwrap_or("the user"),
            self.ground.replace('\n', " "),
        );
        write!(f, "{who} ruled that {}: {ground}", self.conclusion)?;
        (self.invariant.iter()).try_for_each(|it| {
            write!(
                f,
                " (checked on `{}`: {})",
                it.on,
                it.predicate.replace('\n', " ")
            )
        })
    }
}

impl fmt::Display for Conclusion {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::ReferenceWrong => "the reference is wrong",
            Self::CandidateWrong => "the candidate is wrong",
            Self::BothAcceptable => "both are acceptable",
            Self::Impossible => "the input cannot occur",
            Self::Unsure => "it is unclear which is right",
        })
    }
}
