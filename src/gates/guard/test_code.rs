//! The capabilities that a model's test may have. It has no reference to be measured against.

use proc_macro2::TokenStream;

use super::capabilities::{self, Capability};
use super::catalogue::{CLOCK, OPAQUE, PANICS, SLEEP, STATICS, TERMINAL, THREADS};
use super::names::Scope;
use crate::items::{Inventory, Item};
use crate::syntax::strict;

/// Protocol code takes instants and runs in tasks, and none of these reaches outside the process.
const HARMLESS: [&str; 7] = [CLOCK, OPAQUE, PANICS, SLEEP, STATICS, TERMINAL, THREADS];
/// These have a harmless kind, but would disturb the other tests of a process, or wait for a user.
const DISTURBING: [&str; 3] = ["set_hook", "take_hook", "stdin"];

/// Judges code that will stand in the item's module. It must be within the nesting limit.
pub fn judge_test(inventory: &Inventory, item: &Item, code: TokenStream) -> Result<(), String> {
    let words = strict::words(code.clone());
    if let Some(word) = words.iter().find(|it| DISTURBING.contains(&it.as_str())) {
        return Err(format!("it uses `{word}`"));
    }
    let scope = Scope::new(inventory.index(), &item.file, &code.to_string());
    let is_harmless = |capability: &Capability| match capability {
        Capability::Kind(kind) => HARMLESS.contains(kind),
        Capability::Static(_) | Capability::DebugEffect(_) => true,
        _ => false,
    };
    let mut found = capabilities::of(code, &scope).into_iter();
    match found.find(|(capability, _)| !is_harmless(capability)) {
        Some((capability, through)) => Err(format!("it {capability} (`{through}`)")),
        None => Ok(()),
    }
}
