//! The package's helpers that a reference uses and a body does not. The body does their work
//! itself, so a fix to one of them misses it.

#[cfg(test)]
mod tests;
mod uses;

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::{Arc, Mutex, PoisonError};

use itertools::Itertools;
use ra_ap_syntax::AstNode;

use self::uses::Uses;
use super::index::{Declaration, Kind};
use super::{Candidate, Function, Inventory};
use crate::domain::Digest;
use crate::syntax::{self, text, unraw};

/// The digest of each helper, by its name: `Owner::name`, or `name` for a free one. Namesakes in
/// other modules or under another `cfg` count as one helper.
pub type Bypassed = BTreeMap<String, Digest>;

/// The helpers that have been read so far.
#[derive(Debug, Default)]
pub(super) struct Helpers(Mutex<HashMap<String, Option<Arc<Helper>>>>);

#[derive(Debug)]
struct Helper {
    digest: Digest,
    uses: BTreeSet<String>,
}

/// What the reference uses and the candidate does not, directly or through such a helper.
pub fn of(inventory: &Inventory, candidate: Candidate) -> Bypassed {
    let (item, index) = (candidate.item, inventory.index());
    let owner = item.owner.block().and_then(|it| it.name.as_deref());
    let [reference, own] =
        [&item.function, candidate.function].map(|it| Uses::of(index, it.text(), owner));
    let mut kept = own.certain_beside(&reference);
    kept.insert(qualified(owner, unraw(&item.ident)));
    let mut pending = Vec::from_iter(reference.possible());
    let mut bypassed = Bypassed::new();
    while let Some(name) = pending.pop() {
        if !kept.contains(&name)
            && !bypassed.contains_key(&name)
            && let Some(helper) = helper(inventory, &name)
        {
            pending.extend(helper.uses.iter().cloned());
            bypassed.insert(name, helper.digest.clone());
        }
    }
    bypassed
}

/// The helpers of `recorded` that are not what they were. One that is only renamed is unchanged.
pub fn changed(inventory: &Inventory, recorded: &Bypassed) -> Vec<String> {
    let is_unchanged = |name: &str, digest: &Digest| match helper(inventory, name) {
        Some(helper) => helper.digest == *digest,
        None => (inventory.index().all().iter())
            .filter_map(|it| helper(inventory, &name_of(it)?))
            .any(|it| it.digest == *digest),
    };
    let all = recorded
        .iter()
        .filter(|(name, digest)| !is_unchanged(name, digest));
    all.map(|(name, _)| name.clone()).collect()
}

/// Says that a body lacks the changes to these helpers.
pub fn describe(changed: &[String]) -> String {
    let verb = if changed.len() == 1 { "has" } else { "have" };
    format!(
        "it does the work of `{}`, which {verb} changed since",
        changed.join("`, `")
    )
}

fn helper(inventory: &Inventory, name: &str) -> Option<Arc<Helper>> {
    let mut known = (inventory.helpers.0.lock()).unwrap_or_else(PoisonError::into_inner);
    let entry = known.entry(name.to_owned());
    entry.or_insert_with(|| read(inventory, name)).clone()
}

fn read(inventory: &Inventory, name: &str) -> Option<Arc<Helper>> {
    let (index, edition) = (inventory.index(), inventory.edition);
    let namesakes = index.named(name.rsplit("::").next()?);
    let (mut texts, mut uses) = (Vec::new(), BTreeSet::new());
    for declaration in namesakes.filter(|it| name_of(it).as_deref() == Some(name)) {
        let site = declaration.site.as_ref()?;
        let code = &inventory.text(&declaration.file)[site.range.clone()];
        uses.extend(Uses::of(index, code, site.owner.as_deref()).possible());
        texts.push(match Function::parse(code, edition) {
            Ok(function) => canonical(&text::rename_function(function.text(), "f"), inventory),
            Err(_) => canonical(code, inventory),
        });
    }
    let digest = Digest::of(texts.iter().sorted());
    (!texts.is_empty()).then(|| Arc::new(Helper { digest, uses }))
}

fn canonical(code: &str, inventory: &Inventory) -> String {
    let edition = inventory.edition;
    let tree = syntax::parse(code, edition);
    tree.map_or_else(
        |_| code.to_owned(),
        |it| syntax::fingerprint_text(it.syntax(), edition),
    )
}

/// The name of a function, constant, static or macro that other code outside the tests can use.
fn name_of(declaration: &Declaration) -> Option<String> {
    let site = declaration.site.as_ref().filter(|it| !it.is_test)?;
    let is_helper = match declaration.kind {
        Kind::Function { .. } => site.body.is_some(),
        Kind::Constant | Kind::Static { .. } | Kind::Macro(_) => true,
        _ => false,
    };
    let is_nested = site.holder.is_some() && site.owner.is_none();
    (is_helper && !is_nested).then(|| qualified(site.owner.as_deref(), &declaration.name))
}

fn qualified(owner: Option<&str>, name: &str) -> String {
    owner.into_iter().chain([name]).join("::")
}
