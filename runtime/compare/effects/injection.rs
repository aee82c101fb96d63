//! What the world may do to a call besides giving it arguments. Each such event is part of an input.

use std::time::Duration;

use super::step;
use crate::compare::perturb::{self, Change, Donors};
use crate::compare::reader::labelled;
use crate::compare::tree::{digest_bytes, mix, Node, Random};
use crate::compare::wording;
use crate::protocol::InputKind;

/// Of the changes to one result.
const MOST_VARIATIONS: usize = 16;

#[derive(Clone)]
pub struct Injection {
    pub fate: Fate,
    /// A call is named by its handle, method, arguments and occurrence, and so is the same call in
    /// both versions. A suspension is named by its number.
    pub key: u64,
    pub label: String,
}

#[derive(Clone)]
pub enum Fate {
    /// The call takes place and reports an error, as when a reply is lost. The number selects the error.
    Fails(u64),
    /// A compare-exchange loses to another thread.
    IsContended,
    /// The future is dropped at a suspension.
    IsCancelled,
    /// During a suspension, another task adds one to the shared integer of this number.
    IsOvertaken(usize),
    /// The call is made so much later than in the test.
    ComesLater(Duration),
    /// It is offered for a call that returns data, and becomes `Returns`.
    Varies,
    Returns(Vec<usize>, Change),
}

/// An injection that would take hold in a run.
#[derive(Clone)]
pub struct Offer {
    pub fate: Fate,
    pub key: u64,
    /// How many equal calls came before, or `None` for a read, which is the same each time.
    pub occurrence: Option<usize>,
    /// The call or the place that it concerns.
    pub step: Node,
}

impl Fate {
    /// Whatever is behind a handle may promise more than its type says, as may other tasks.
    pub fn kind(&self) -> InputKind {
        match self {
            Self::IsOvertaken(_) | Self::Varies | Self::Returns(..) => InputKind::Forged,
            _ => InputKind::Perturbed,
        }
    }

    fn digest(&self) -> u64 {
        match self {
            Self::Fails(way) => mix(0, *way),
            Self::IsContended => 1,
            Self::IsCancelled => 2,
            Self::IsOvertaken(number) => mix(3, *number as u64),
            Self::ComesLater(time) => mix(4, time.as_secs()),
            Self::Varies | Self::Returns(..) => 5,
        }
    }
}

impl Injection {
    pub fn digest(&self) -> u64 {
        mix(
            mix(self.key, self.fate.digest()),
            digest_bytes(self.label.as_bytes()),
        )
    }
}

impl Offer {
    /// Equal for equal offers.
    pub fn digest(&self) -> u64 {
        mix(self.key, self.fate.digest())
    }

    /// Equal for offers that differ only in the arguments of their calls.
    pub fn place(&self) -> u64 {
        mix(
            digest_bytes(step::head(&self.step).as_bytes()),
            self.fate.digest(),
        )
    }

    pub fn is_of_a_result(&self) -> bool {
        matches!(self.fate, Fate::Varies)
    }

    /// The most telling comes first.
    pub fn injections(&self, random: &mut Random) -> Vec<Injection> {
        let call = || match self.occurrence {
            None | Some(0) => format!("`{}`", step::show_call(&self.step)),
            Some(earlier) => format!("call {} of `{}`", earlier + 1, step::show_call(&self.step)),
        };
        let injection = |fate, label| Injection {
            fate,
            key: self.key,
            label,
        };
        let label = match &self.fate {
            Fate::Fails(ways) => {
                return (0..*ways)
                    .map(|way| injection(Fate::Fails(way), format!("{} fails", call())))
                    .collect();
            }
            Fate::Varies | Fate::Returns(..) => {
                let variations =
                    step::result(&self.step).map_or(Vec::new(), |it| variations(it, random));
                let returns =
                    |(fate, shown)| injection(fate, format!("{} returns {shown}", call()));
                return variations.into_iter().map(returns).collect();
            }
            Fate::IsContended => format!("{} loses to another thread", call()),
            Fate::IsCancelled | Fate::IsOvertaken(_) => step::head(&self.step).to_owned(),
            Fate::ComesLater(time) => format!("the call comes {time:?} later"),
        };
        vec![injection(self.fate.clone(), label)]
    }
}

/// Errors are left to `Fails`.
fn variations(result: &Node, random: &mut Random) -> Vec<(Fate, String)> {
    let is_fallible = result.type_name.starts_with("core::result::Result<");
    let holder = labelled("", vec![("0", result.clone())]);
    let mut all = Vec::new();
    for site in perturb::sites(&holder, &Donors::default(), random) {
        if !is_fallible || site.path.len() > 1 {
            let ranked = site.changes.into_iter().enumerate();
            all.extend(ranked.map(|(rank, change)| (rank, site.path[1..].to_vec(), change)));
        }
    }
    all.sort_by_key(|(rank, ..)| *rank);
    let varied = |(_, path, change): (usize, Vec<usize>, Change)| {
        let mut varied = result.clone();
        change.apply(&mut varied, &path);
        (Fate::Returns(path, change), wording::show(&varied, 160))
    };
    all.into_iter().take(MOST_VARIATIONS).map(varied).collect()
}
