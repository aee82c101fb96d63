//! What running a candidate beside the reference showed.

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::protocol::Message;
use super::{Digest, Evidence, Rejection, Uncompared};

/// What running one candidate showed. It depends on no other candidate, and on no option but the
/// seed: `--strict` and `--min-evidence` are applied to it afterwards.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Trial {
    /// It comes from `reach`, `agreement` or `tests`.
    pub rejection: Option<Rejection>,
    pub evidence: Evidence,
    /// Why it is only `tested`.
    pub uncompared: Option<Uncompared>,
    /// On how many inputs it was compared.
    pub inputs: u64,
    pub branches: Branches,
    /// A disagreement that needed forged private state.
    pub forged: Option<Counterexample>,
    /// All the disagreements on inputs that a caller could make, the simplest first.
    pub disagreements: Vec<Counterexample>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Branches {
    pub total: usize,
    pub ran: usize,
    /// The first line of each branch that never ran, except those that only panic.
    pub never_ran: Vec<String>,
}

/// A disagreement, cut down to the fields that differ.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Counterexample {
    pub input: String,
    pub reference: String,
    pub candidate: String,
    /// It covers the whole input and the candidate's whole outcome, and so is equal where two
    /// candidates agree. JSON keeps the name that it was released under.
    #[serde(rename = "witness")]
    pub digest: Digest,
}

impl Serialize for Uncompared {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.encode().serialize(serializer)
    }
}

/// Release 0.1.0 stored the wording, which `Uncopyable` shows as it is.
impl<'de> Deserialize<'de> for Uncompared {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer)
            .map(|it| Self::decode(&it).unwrap_or(Self::Uncopyable(it)))
    }
}

impl std::fmt::Display for Counterexample {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        writeln!(f, "input: {}", self.input)?;
        writeln!(f, "reference: {}", self.reference)?;
        write!(f, "candidate: {}", self.candidate)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_stored_reason_comes_back_whichever_release_stored_it() {
        let read = |json: &str| serde_json::from_str::<Uncompared>(json).unwrap();
        let why = Uncompared::UsesStatic("CLOCK".to_owned());
        assert_eq!(read(&serde_json::to_string(&why).unwrap()), why);
        assert_eq!(read("\"it is `async`\"").to_string(), "it is `async`");
    }
}
