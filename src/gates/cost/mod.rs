//! The `cost` gate: no count of a candidate's grows faster than the reference's, and no single input
//! costs it far more. A Byzantine peer chooses the sizes.

#[cfg(test)]
mod tests;

use std::collections::BTreeSet;

use itertools::Itertools;

use crate::domain::protocol::{Cost, Demand, Excess, LINEAR_PACE, Ladder, Rung};
use crate::domain::{Costs, Counts, Gate, Growth, Rejection, Verdict};
use crate::probe::Comparison;

/// A ladder's lengths grow fourfold, so what a rung adds grows about 1, 4, 16 or 64 times. A sort
/// comes to 5 or 6.
const PACES: [(f64, Growth); 3] = [
    (32.0, Growth::Steeper),
    (7.5, Growth::Quadratic),
    (LINEAR_PACE, Growth::Linear),
];
/// Nothing logarithmic adds so many times the least that counts.
const SURELY_LINEAR: u64 = 8;
/// Nothing quadratic adds less than the square of the length over this.
const SURELY_QUADRATIC: u64 = 8;
/// The last rung must add so many times as much for the candidate as for the reference.
const LEAST_LEAD: u64 = 2;

#[derive(Clone, Copy, PartialEq)]
enum Measure {
    Work,
    Memory,
    Stack,
}

type Side = fn(&Rung) -> Cost;
const REFERENCE: Side = |it| it.reference;
const CANDIDATE: Side = |it| it.candidate;

pub fn judge(comparison: &Comparison) -> Verdict {
    let smallest = (comparison.excesses.iter()).min_by_key(|it| (it.size, it.input.len()));
    smallest.map_or(Ok(()), |it| Err(excessive(it)))?;
    let ladders = &comparison.ladders;
    let measures = [Measure::Work, Measure::Stack, Measure::Memory];
    for (measure, ladder) in measures.into_iter().cartesian_product(ladders) {
        let (growth, allowed) = (
            certain_growth(ladder, measure),
            allowed(ladders, ladder, measure),
        );
        let last = |side| increments(ladder, measure, side).pop().unwrap_or(0);
        if growth > allowed && last(CANDIDATE) >= LEAST_LEAD * last(REFERENCE) {
            return Err(outgrown(ladder, measure, growth));
        }
    }
    Ok(())
}

/// Returns `None` where nothing was counted.
pub fn summarise(comparison: &Comparison) -> Option<Costs> {
    let counts = |index: usize, side| {
        let usual = comparison.usual_costs.iter().map(|it| it[index]);
        let usual = usual.reduce(Cost::or_worse)?;
        let growths = (comparison.ladders.iter()).map(|it| growth(it, Measure::Work, side));
        Some(Counts {
            steps: usual.steps,
            allocated_bytes: usual.allocated,
            stack_bytes: usual.stack,
            growth: growths.max().unwrap_or_default(),
        })
    };
    Some(Costs {
        reference: counts(0, REFERENCE)?,
        candidate: counts(1, CANDIDATE)?,
    })
}

/// The reference's worst growth with this collection, at any call. It may stop early where the
/// candidate does not, and a peer would not choose that input.
fn allowed(all: &BTreeSet<Ladder>, ladder: &Ladder, measure: Measure) -> Growth {
    let alike = all.iter().filter(|it| it.what == ladder.what);
    let of = |measure| (alike.clone().map(move |it| growth(it, measure, REFERENCE))).max();
    let work = of(Measure::Work).max(ladder.is_text.then_some(Growth::Linear));
    let allowed = match measure {
        Measure::Work => work,
        // What goes through a collection may keep a copy of it: the input takes as much already.
        Measure::Memory => of(Measure::Memory).max(work.min(Some(Growth::Linear))),
        Measure::Stack => of(Measure::Stack),
    };
    allowed.unwrap_or_default()
}

/// The candidate's growth, as far as two steps of the ladder in a row bear it out. One step alone
/// may be a jump, as where a sort's buffer moves to the heap.
fn certain_growth(ladder: &Ladder, measure: Measure) -> Growth {
    match growths(ladder, measure, CANDIDATE)[..] {
        [.., Growth::Flat, _] | [] | [_] => Growth::Flat,
        [.., last] => last,
    }
}

fn growth(ladder: &Ladder, measure: Measure, side: Side) -> Growth {
    growths(ladder, measure, side).pop().unwrap_or_default()
}

/// What each rung from the third on shows.
fn growths(ladder: &Ladder, measure: Measure, side: Side) -> Vec<Growth> {
    let added = increments(ladder, measure, side)
        .into_iter()
        .tuple_windows();
    let of = |((before, after), rung): ((u64, u64), &Rung)| {
        let least = rung.length * measure.least_per_element();
        match of_pace(before, after) {
            _ if after < least / 2 => Growth::Flat,
            _ if before == 0 => Growth::Linear,
            // A sort changes its method as it goes, and so has no steady pace.
            Growth::Flat if after >= SURELY_LINEAR * least => Growth::Linear,
            growth if after < least * rung.length / SURELY_QUADRATIC => growth.min(Growth::Linear),
            growth => growth,
        }
    };
    added.zip(ladder.rungs.iter().skip(2)).map(of).collect()
}

fn of_pace(before: u64, after: u64) -> Growth {
    let pace = after as f64 / before.max(1) as f64;
    let found = PACES.iter().find(|it| pace >= it.0);
    found.map_or(Growth::Flat, |it| it.1)
}

/// What each rung adds. That leaves out all that does not depend on the length.
fn increments(ladder: &Ladder, measure: Measure, side: Side) -> Vec<u64> {
    let counts = ladder.rungs.iter().map(|it| measure.of(side(it)));
    Vec::from_iter(
        counts
            .tuple_windows()
            .map(|(before, after)| after.saturating_sub(before)),
    )
}

impl Measure {
    fn of(self, cost: Cost) -> u64 {
        match self {
            Self::Work => cost.work(),
            Self::Memory => cost.allocated,
            Self::Stack => cost.stack,
        }
    }

    /// Less than this is no cost of each element's.
    fn least_per_element(self) -> u64 {
        match self {
            Self::Work | Self::Memory => 1,
            Self::Stack => 16,
        }
    }
}

fn outgrown(ladder: &Ladder, measure: Measure, growth: Growth) -> Rejection {
    let (subject, unit) = match measure {
        Measure::Work => ("steps grow", "steps"),
        Measure::Memory => ("memory grows", "bytes allocated"),
        Measure::Stack => ("stack grows", "bytes of stack"),
    };
    let row = |name: &str, count: &dyn Fn(&Rung) -> u64| {
        let counts = ladder.rungs.iter().map(count);
        format!(
            "{name:<10}{}",
            counts.format_with("", |it, f| f(&format_args!("{it:>11}")))
        )
    };
    let rows = [
        format!("{unit}, with so many elements added:"),
        row("elements", &|it| it.length),
        row("reference", &|it| measure.of(it.reference)),
        row("candidate", &|it| measure.of(it.candidate)),
    ];
    let reason = format!(
        "its {subject} faster than the reference's with the length of `{}`: the growth is {growth}",
        ladder.what
    );
    Gate::Cost.reject(reason).with_detail(rows.join("\n"))
}

fn excessive(excess: &Excess) -> Rejection {
    let reason = match excess.demand {
        Demand::Memory(bytes) => format!(
            "it reserves at least {bytes} bytes on an input for which the reference allocates {}",
            excess.reference.allocated
        ),
        Demand::Steps(steps) => format!(
            "it takes at least {steps} steps on an input for which the reference takes {}",
            excess.reference.steps
        ),
    };
    let input = format!("input:\n  {}", excess.input.replace('\n', "\n  "));
    Gate::Cost.reject(reason).with_detail(input)
}
