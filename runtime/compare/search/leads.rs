//! The inputs that a search changes further, and what makes an input worth that.

use std::collections::BTreeSet;

use crate::compare::perturb::Site;
use crate::compare::session::Trace;
use crate::compare::tree::{mix, Node};
use crate::footprint::{Bits, Footprint};
use crate::protocol::{Branch, InputKind};

pub(in crate::compare) struct Lead {
    pub input: Node,
    pub trace: Trace,
    pub sites: Vec<Site>,
    pub novelty: Novelty,
    /// How often it was chosen to be changed.
    pub turns: usize,
    /// Whether its single changes were tried in order.
    pub is_swept: bool,
}

/// What was new about a run. The most telling comes first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(in crate::compare) enum Novelty {
    /// One of the implementation's own branches ran for the first time, or for the first time twice.
    Branch,
    /// It combined the implementation's own branches in a new way.
    Path,
    CalleeBranch,
    CalleePath,
}

/// What one implementation has done so far.
#[derive(Default)]
pub(super) struct Seen {
    by_callers: Footprints,
    by_any: Footprints,
}

#[derive(Default)]
struct Footprints {
    own: Bits,
    repeated: Bits,
    callees: Bits,
    paths: BTreeSet<u64>,
}

impl Lead {
    /// How many branches lie between its own and the nearest goal. The branches of one `if`,
    /// `match` or `?` have adjacent indices, so an input that came close to a goal has a small one.
    pub fn distance(&self, goals: &[Branch]) -> usize {
        let to = |goal: &Branch| {
            let ran = match goal.number {
                0 => &self.trace.reference.own,
                _ => &self.trace.candidate.own,
            };
            ran.iter().map(|index| index.abs_diff(goal.index)).min()
        };
        goals.iter().filter_map(to).min().unwrap_or(usize::MAX)
    }

    /// The lead with the least is the next to be changed.
    pub fn wear(&self) -> usize {
        (self.turns + 1) * (self.novelty as usize + 1)
    }
}

impl Seen {
    /// Everything counts once for inputs that a caller could make, and once for forged ones.
    pub fn note(&mut self, footprint: &Footprint, kind: InputKind) -> Option<Novelty> {
        let to_any = self.by_any.note(footprint);
        match kind {
            InputKind::Forged => to_any,
            InputKind::Original | InputKind::Perturbed => self.by_callers.note(footprint),
        }
    }
}

impl Footprints {
    fn note(&mut self, footprint: &Footprint) -> Option<Novelty> {
        let Footprint {
            own,
            repeated,
            callees,
            ..
        } = footprint;
        let digest = |start, bits: &Bits| bits.words().iter().fold(start, |sum, it| mix(sum, *it));
        let path = digest(0, own);
        let news = [
            (self.own.add(own), Novelty::Branch),
            // Order can matter only in a loop that has gone round twice.
            (self.repeated.add(repeated), Novelty::Branch),
            (self.paths.insert(path), Novelty::Path),
            (self.callees.add(callees), Novelty::CalleeBranch),
            (
                self.paths.insert(digest(path, callees)),
                Novelty::CalleePath,
            ),
        ];
        news.into_iter().find(|it| it.0).map(|it| it.1)
    }
}
