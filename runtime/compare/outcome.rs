//! What one implementation did with one input.

use std::collections::BTreeSet;

use super::effects::step;
use super::perturb::{self, Change};
use super::tree::{digest_bytes, mix, Node, Shape};
use super::wording;

#[derive(Clone)]
pub(super) enum Outcome {
    /// The result, then all that the caller can still see, then the effects.
    Returned(Node),
    Panicked(String),
    /// A panic that a release build does not have: an overflow or a debug assertion.
    DebugPanicked(String),
    Terminated(Termination),
    /// The input or the outcome is beyond us, for this reason.
    Unobserved(String),
}

/// How an implementation ended its process.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Termination {
    Timeout,
    /// A system call that could be felt outside, or that waits for another thread.
    SideEffect,
    Crash,
    /// A live run waits for something that does not come. That may be our doing.
    Stall,
    /// It asked for more memory at once than any run may have.
    Reserves,
    /// It took more steps than this run was allowed.
    Overruns,
}

impl Outcome {
    /// The result of a future that the test did not wait for.
    pub const DROPPED: &'static str = "(never ends)";

    pub fn is_dropped(&self) -> bool {
        let result = self.tree().and_then(|it| it.child(0));
        result.is_some_and(
            |it| matches!(it.shape, Shape::Composite(variant, _) if variant.name == Self::DROPPED),
        )
    }

    /// The trace of its effects.
    pub fn steps(&self) -> Option<&[Node]> {
        self.tree().map(step::steps)
    }

    fn tree(&self) -> Option<&Node> {
        match self {
            Self::Returned(tree) => Some(tree),
            _ => None,
        }
    }

    /// Equal for outcomes that count as the same behaviour.
    pub fn digest(&self) -> u64 {
        match self {
            Self::Returned(tree) => tree.digest(),
            Self::Panicked(_) => 1,
            Self::DebugPanicked(_) => 2,
            Self::Unobserved(_) => 3,
            Self::Terminated(termination) => mix(4, *termination as u64),
        }
    }

    /// Whether it is behaviour that a candidate must keep.
    pub fn is_defined(&self) -> bool {
        matches!(self, Self::Returned(_) | Self::Panicked(_))
    }

    /// The paths of the parts in which the two differ. The empty path is the whole outcome.
    pub fn changed_places(&self, other: &Self) -> Vec<Vec<usize>> {
        match (self, other) {
            (Self::Returned(one), Self::Returned(other)) => perturb::changed_places(one, other),
            _ => vec![Vec::new()],
        }
    }

    /// With one blank at each of these paths.
    pub fn masked(&self, mask: &BTreeSet<Vec<usize>>) -> Self {
        let blank = Node::fresh(0, None);
        match self {
            _ if mask.contains(&Vec::new()) => Self::Returned(blank),
            Self::Returned(tree) => {
                let mut tree = tree.clone();
                let blank = Change::Become(blank);
                mask.iter().for_each(|path| blank.apply(&mut tree, path));
                Self::Returned(tree)
            }
            _ => self.clone(),
        }
    }

    /// The type of a part that points to memory which we cannot observe.
    pub fn blind_spot(&self) -> Option<&'static str> {
        let mut found = None;
        self.visit(&mut |node| match &node.shape {
            Shape::Opaque(opaque) if opaque.blind => found = found.or(Some(node.type_name)),
            _ => {}
        });
        found
    }

    /// The type of a part that differs in a way that may mean nothing: unequal bytes may be
    /// padding, and another order may be a hash table's.
    pub fn unsure_difference(&self, other: &Self) -> Option<&'static str> {
        let mut pairs = self.unsure_parts().into_iter().zip(other.unsure_parts());
        pairs
            .find(|(one, other)| one != other)
            .map(|((name, _), _)| name)
    }

    fn unsure_parts(&self) -> Vec<(&'static str, u64)> {
        let mut parts = Vec::new();
        self.visit(&mut |node| match &node.shape {
            Shape::Opaque(opaque) => parts.push((node.type_name, digest_bytes(&opaque.bytes))),
            Shape::Foreign(foreign) => parts.push((node.type_name, foreign.order)),
            _ => {}
        });
        parts
    }

    /// What each did, cut down to where they differ.
    pub fn contrast(&self, other: &Self) -> [String; 2] {
        let (Self::Returned(one), Self::Returned(other)) = (self, other) else {
            return [self.summary(), other.summary()];
        };
        let differences = wording::differences(one, other);
        [0, 1].map(|side| {
            let lines = differences
                .iter()
                .map(|it| format!("{} = {}", it.path, it.sides[side]));
            lines.collect::<Vec<_>>().join("\n")
        })
    }

    pub fn summary(&self) -> String {
        match self {
            Self::Returned(tree) => {
                format!(
                    "returns {}",
                    wording::show(tree.child(0).unwrap_or(tree), 240)
                )
            }
            Self::Panicked(message) => format!("panics: {message}"),
            Self::DebugPanicked(message) => format!("panics in a debug build: {message}"),
            Self::Terminated(Termination::Timeout | Termination::Overruns) => {
                "never returns".to_owned()
            }
            Self::Terminated(Termination::SideEffect) => {
                "has a side effect, or waits for a lock".to_owned()
            }
            Self::Terminated(Termination::Crash | Termination::Reserves) => {
                "crashes, or runs out of stack or memory".to_owned()
            }
            Self::Terminated(Termination::Stall) => "stalls".to_owned(),
            Self::Unobserved(why) => why.clone(),
        }
    }

    fn visit(&self, visitor: &mut dyn FnMut(&Node)) {
        if let Self::Returned(tree) = self {
            tree.visit(&mut |node| visitor(node));
        }
    }
}
