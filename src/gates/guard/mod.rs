//! The `guard` gate: a candidate gains no capability, and loses no check or log call.
//!
//! It reads tokens, not trees, so that macro arguments and definitions hide nothing. Only what
//! depends on the order of calls is read from a tree, by `flow`.

mod atomics;
mod capabilities;
mod catalogue;
mod conditional;
mod debug_only;
mod effects;
mod flow;
#[cfg(test)]
mod flow_tests;
mod generics;
mod hash_order;
mod listed;
mod locks;
mod mentions;
mod names;
mod obligations;
mod test_code;
#[cfg(test)]
mod tests;
mod ties;

use camino::Utf8Path;
use proc_macro2::TokenStream;
use quote::ToTokens;

use self::flow::Flow;
pub use self::listed::Quote;
use self::names::Scope;
use self::obligations::Obligations;
pub use self::test_code::judge_test;
use super::source;
use crate::domain::{Gate, Rejection, Verdict};
use crate::items::{Candidate, Function, Index, Inventory, Item};
use crate::syntax::strict;
use crate::workspace::Edition;

pub fn judge(inventory: &Inventory, candidate: Candidate) -> Verdict {
    strict::on_deep_stack(|| {
        let (old, new) = Reading::pair(inventory, candidate)?;
        new.gains_nothing_over(&old)?;
        (old.obligations()).are_kept_by(&new.obligations(), candidate.item.function.text())
    })
}

/// What the calls of a candidate show, beside those of the reference.
#[derive(Default)]
pub struct Conduct {
    /// A fault that no single run would show.
    pub hazard: Option<Rejection>,
    /// How it departs from the reference's effectful calls.
    pub changed_effects: Option<String>,
}

pub fn conduct(inventory: &Inventory, candidate: Candidate) -> Conduct {
    strict::on_deep_stack(|| {
        let Some([old, new]) = Flow::pair(inventory, candidate) else {
            let reason = "its helpers call each other too often for its calls to be followed";
            return Conduct {
                hazard: Some(Gate::Guard.reject(reason)),
                changed_effects: None,
            };
        };
        let concurrency = atomics::compare(&old, &new).and_then(|()| locks::compare(&old, &new));
        let hazard = (concurrency.map_err(|reason| Gate::Guard.reject(reason)))
            .and_then(|()| ties::judge(inventory, candidate, &old, &new))
            .and_then(|()| hash_order::judge(&old, &new))
            .and_then(|()| Reading::pair(inventory, candidate))
            .and_then(|(old, new)| generics::judge(candidate.item, inventory.edition, &old, &new));
        Conduct {
            hazard: hazard.err(),
            changed_effects: effects::compare(&old, &new).err(),
        }
    })
}

/// Judges only what a function gains, for one that may lose a check.
pub fn judge_capabilities(inventory: &Inventory, candidate: Candidate) -> Verdict {
    strict::on_deep_stack(|| {
        let (old, new) = Reading::pair(inventory, candidate)?;
        new.gains_nothing_over(&old)
    })
}

/// A predicate that is to stand in `file` has no capability at all.
pub(super) fn judge_predicate(
    index: &Index,
    file: &Utf8Path,
    function: &str,
    edition: Edition,
) -> Result<(), String> {
    strict::on_deep_stack(|| {
        let tree: syn::ItemFn = strict::parse(function, edition)
            .map_err(|error| format!("it cannot be read: {error}"))?;
        let scope = Scope::new(index, file, function);
        let first = capabilities::of(tree.to_token_stream(), &scope).pop_first();
        first.map_or(Ok(()), |(capability, through)| {
            Err(format!("it {capability} (`{through}`)"))
        })
    })
}

/// The assertions, log calls, metrics, fail points and `cfg` blocks that a candidate must keep, as
/// the reference writes them.
pub fn obligations(inventory: &Inventory, item: &Item) -> Vec<Quote> {
    strict::on_deep_stack(|| {
        Reading::new(inventory, item, &item.function)
            .map(|reference| reference.obligations().quote(item.function.text()))
            .unwrap_or_default()
    })
}

/// One function, ready to be searched.
struct Reading<'a> {
    all: TokenStream,
    /// This lacks the code that never runs, where a check or a log call is as good as lost.
    live: TokenStream,
    scope: Scope<'a>,
}

impl<'a> Reading<'a> {
    fn new(inventory: &'a Inventory, item: &'a Item, function: &Function) -> Result<Self, String> {
        let mut tree: syn::ItemFn = strict::parse(function.text(), inventory.edition)
            .map_err(|error| format!("it cannot be read: {error}"))?;
        let all = tree.to_token_stream();
        source::remove_dead_code(&mut tree.block, source::Discarded::Kept);
        Ok(Self {
            scope: Scope::new(inventory.index(), &item.file, function.text()),
            live: tree.to_token_stream(),
            all,
        })
    }

    /// Reads the reference, then the candidate.
    fn pair(inventory: &'a Inventory, candidate: Candidate<'a>) -> Verdict<(Self, Self)> {
        let read = |function| {
            Self::new(inventory, candidate.item, function).map_err(|why| Gate::Guard.reject(why))
        };
        Ok((read(&candidate.item.function)?, read(candidate.function)?))
    }

    fn gains_nothing_over(&self, reference: &Self) -> Verdict {
        let had = capabilities::of(reference.all.clone(), &reference.scope);
        let mut has = capabilities::of(self.all.clone(), &self.scope).into_iter();
        match has.find(|(capability, _)| !had.contains_key(capability)) {
            Some((capability, through)) => Err(Gate::Guard.reject(format!(
                "it {capability} (`{through}`), and the reference does not"
            ))),
            None => Ok(()),
        }
    }

    fn obligations(&self) -> Obligations {
        Obligations::of(self.all.clone(), self.live.clone(), &self.scope)
    }
}
