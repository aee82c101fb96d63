//! Whether a model's body for an item could be filed, as far as is known before any is written.

use crate::domain::{Evidence, Uncompared};
use crate::probe::{Callers, Comparable, Prospect};

#[derive(Clone, Debug, PartialEq)]
pub enum Chance {
    /// Every variant has a body.
    Filed,
    Comparable,
    /// The search or a driver has to reach these branches of the reference.
    UnrunBranches(Vec<usize>),
    /// Its comparison with itself broke off, which may not happen again.
    Uncertain,
    /// It cannot be compared, and the policy does not ask for that.
    Tested(Uncompared),
    /// Nothing calls it until a driver does.
    ThroughDrivers,
    Unreached,
    Uncomparable(Uncompared),
    Trivial,
    /// An open dispute blames the reference.
    Disputed,
    Unsendable(&'static str),
}

/// Whether drivers may still be asked for.
#[derive(Clone, Copy, PartialEq)]
pub enum NewDrivers {
    Possible,
    None,
}

impl Chance {
    pub fn of(prospect: Prospect, least: Evidence, drivers: NewDrivers) -> Self {
        match (prospect.callers, prospect.comparable) {
            // A driver asserts nothing, so only the user's tests can stand in for the comparison.
            (Callers::Tests, Comparable::No(why)) if least == Evidence::Tested => Self::Tested(why),
            (_, Comparable::No(why)) => Self::Uncomparable(why),
            (Callers::Nobody, _) if drivers == NewDrivers::Possible => Self::ThroughDrivers,
            (Callers::Nobody | Callers::Untraceable, _) => Self::Unreached,
            (_, Comparable::Unknown) => Self::Uncertain,
            (_, Comparable::Yes(unrun)) if unrun.is_empty() => Self::Comparable,
            (_, Comparable::Yes(unrun)) => Self::UnrunBranches(unrun),
        }
    }

    pub fn is_within_reach(&self) -> bool {
        match self {
            Self::Filed
            | Self::Comparable
            | Self::UnrunBranches(_)
            | Self::Uncertain
            | Self::Tested(_)
            | Self::ThroughDrivers => true,
            Self::Unreached
            | Self::Uncomparable(_)
            | Self::Trivial
            | Self::Disputed
            | Self::Unsendable(_) => false,
        }
    }

    /// Why it is not compared or not asked for, where the chance alone does not say.
    pub fn reason(&self) -> Option<String> {
        match self {
            Self::Tested(why) | Self::Uncomparable(why) => Some(why.to_string()),
            Self::Unsendable(why) => Some((*why).to_owned()),
            _ => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_item_is_within_reach_only_if_the_policy_could_file_a_body() {
        let no = || Comparable::No(Uncompared::TrackCaller);
        let (compared, tested) = (Evidence::Compared, Evidence::Tested);
        let (possible, none) = (NewDrivers::Possible, NewDrivers::None);
        for (callers, comparable, least, drivers, expected) in [
            (
                Callers::Tests,
                Comparable::Yes(vec![1]),
                compared,
                none,
                true,
            ),
            (Callers::Tests, Comparable::Unknown, compared, none, true),
            (Callers::Tests, no(), compared, possible, false),
            (Callers::Tests, no(), tested, none, true),
            (Callers::OnlyDrivers, no(), tested, possible, false),
            (Callers::Untraceable, no(), tested, possible, false),
            (Callers::Nobody, no(), tested, possible, false),
            (
                Callers::Nobody,
                Comparable::Unknown,
                compared,
                possible,
                true,
            ),
            (Callers::Nobody, Comparable::Unknown, tested, none, false),
        ] {
            let chance = Chance::of(
                Prospect {
                    callers,
                    comparable,
                },
                least,
                drivers,
            );
            assert_eq!(chance.is_within_reach(), expected, "{callers:?} {chance:?}");
        }
    }
}
