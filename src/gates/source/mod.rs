//! The `source` gate: a candidate reads differently from the reference.
//!
//! Each step of the normalisation only forgets things, so a doubt lowers the distance.

pub mod copy;
mod dead_code;
mod evaluation;
mod locals;
mod macros;
mod operations;
mod spelling;
#[cfg(test)]
mod tests;
mod unused_items;
mod wrappers;

use std::hash::{DefaultHasher, Hash, Hasher};

use similar::{Algorithm, capture_diff_slices};
use syn::ItemFn;

pub use self::dead_code::{Discarded, remove_dead_code};
use crate::domain::{Gate, Verdict};
use crate::items::{Candidate, Function};
use crate::syntax::strict;
use crate::workspace::Edition;

/// Past this many tokens in two bodies, the diff trades exactness for bounded time.
const MOST_EXACT_TOKENS: usize = 8_000;

/// A shorter body is an idiom, which may turn up in any other.
const FEWEST_COPIED_TOKENS: usize = 12;

/// Returns its distance from the reference.
pub fn judge(candidate: Candidate, edition: Edition, least: f64) -> Verdict<f64> {
    let [reference, own] = [&candidate.item.function, candidate.function]
        .map(|function| Normalised::of(function.text(), edition));
    let distance = reference.distance(&own);
    if distance >= least && least > 0.0 && own.holds(&reference) {
        let rejection = Gate::Source.reject("it holds the whole reference, and only adds to it");
        return Err(rejection.with_detail("Replace the original's statements with others."));
    }
    if distance >= least {
        return Ok(distance);
    }
    // Rounded down, so that it never reads as equal to the minimum.
    let shown = (distance * 100.0).floor() / 100.0;
    let reason = if least < 0.005 {
        "it is a copy of the reference".to_owned()
    } else {
        format!("its distance from the reference is {shown:.2}, below {least}")
    };
    Err(Gate::Source.reject(reason).with_detail(
        "Local names, messages, comments, layout, mirrored comparisons, wrappers and unused code \
         do not count. Use another algorithm or another structure.",
    ))
}

/// The distance is symmetric, and goes from 0, for the same normalised tokens, to 1.
pub fn distance(one: &Function, other: &Function, edition: Edition) -> f64 {
    let [one, other] = [one, other].map(|function| Normalised::of(function.text(), edition));
    one.distance(&other)
}

/// The normalised tokens of a body, for measuring it against many others.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Normalised {
    /// Syntax cannot tell whether `let _ = f();` does anything, so both readings are measured.
    readings: [Reading; 2],
}

/// The tokens of each statement.
type Reading = Vec<Vec<u64>>;

impl Normalised {
    /// A function that does not parse has no tokens.
    pub fn of(function: &str, edition: Edition) -> Self {
        strict::on_deep_stack(|| {
            let Ok(mut function) = strict::parse::<ItemFn>(function, edition) else {
                return Self::default();
            };
            macros::expand(&mut function.block);
            locals::number(&mut function);
            let readings = [Discarded::Kept, Discarded::Dropped].map(|discarded| {
                let mut body = (*function.block).clone();
                remove_dead_code(&mut body, discarded);
                wrappers::remove(&mut body);
                let statements = spelling::statements(body).into_iter();
                statements.map(|it| it.iter().map(hash).collect()).collect()
            });
            Self { readings }
        })
    }

    pub fn distance(&self, other: &Self) -> f64 {
        let [[one, lean], [other, other_lean]] =
            &[self, other].map(|it| it.readings.each_ref().map(|it| it.concat()));
        if one == lean && other == other_lean {
            return token_distance(one, other);
        }
        token_distance(one, other).min(token_distance(lean, other_lean))
    }

    /// Whether every statement of `other` stands in this body, in order and at any depth. Padding
    /// raises the distance, and leaves every bug in place.
    fn holds(&self, other: &Self) -> bool {
        self.readings
            .iter()
            .zip(&other.readings)
            .any(|(own, statements)| {
                let own = own.concat();
                let mut statements = statements.iter().filter(|it| !it.is_empty());
                statements.clone().flatten().count() >= FEWEST_COPIED_TOKENS
                    && statements
                        .try_fold(&own[..], |rest, statement| {
                            let start = rest
                                .windows(statement.len())
                                .position(|it| it == statement)?;
                            Some(&rest[start + statement.len()..])
                        })
                        .is_some()
            })
    }
}

fn token_distance(one: &[u64], other: &[u64]) -> f64 {
    let total = one.len() + other.len();
    if one == other {
        return 0.0;
    }
    let algorithm = match total {
        ..=MOST_EXACT_TOKENS => Algorithm::RawMyers,
        _ => Algorithm::Myers,
    };
    // This is 1 − `similar::diff_ratio`, without the rounding that would put 0.2 below 0.2.
    let changed: usize = capture_diff_slices(algorithm, one.min(other), one.max(other))
        .iter()
        .filter(|change| change.tag() != similar::DiffTag::Equal)
        .map(|change| change.old_range().len() + change.new_range().len())
        .sum();
    changed as f64 / total as f64
}

fn hash(token: &String) -> u64 {
    let mut hasher = DefaultHasher::new();
    token.hash(&mut hasher);
    hasher.finish()
}
