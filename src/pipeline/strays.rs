//! The former bodies of functions that are gone. Only a filed body lets us follow a rename, so a
//! function may be one of those under a new name, and its source may offer the same body again.

use std::collections::HashMap;

use crate::domain::{Digest, ItemId, Origin};
use crate::items::Function;
use crate::layout::InstalledPackage;
use crate::store::{DropReason, Store, Superseded};
use crate::syntax::text;
use crate::workspace::Edition;

pub struct Strays {
    /// Each is found by its fingerprint under one common name.
    dropped: HashMap<Digest, Vec<(ItemId, DropReason)>>,
    superseded: Vec<Superseded>,
    edition: Edition,
}

impl Strays {
    pub fn of(installed: &InstalledPackage, store: &Store) -> Self {
        let edition = installed.inventory.edition;
        let is_gone = |item: &ItemId| installed.inventory.item(item).is_none();
        let stored = store.dropped.iter();
        let stored = stored.map(|it| (&it.candidate.item, &it.candidate.code, it.reason));
        let orphans =
            (installed.orphans()).map(|it| (&it.slot.item, &it.text, DropReason::Orphaned));
        let mut dropped = HashMap::<_, Vec<_>>::new();
        for (item, code, reason) in stored.chain(orphans).filter(|it| is_gone(it.0)) {
            if let Some(key) = fingerprint_as(code, "f", edition) {
                dropped.entry(key).or_default().push((item.clone(), reason));
            }
        }
        let superseded = store.superseded.iter().filter(|it| is_gone(&it.item));
        Self {
            dropped,
            superseded: superseded.cloned().collect(),
            edition,
        }
    }

    /// The item that `function` was once a body of. The rules derive theirs from today's reference,
    /// so only a removal counts against one of those.
    pub fn former_item(&self, function: &Function, origin: Origin) -> Option<&ItemId> {
        let named = |name: &str| fingerprint_as(function.text(), name, self.edition);
        let edited = (self.superseded.iter()).find(|it| named(&it.name).as_ref() == Some(&it.body));
        if edited.is_some() || self.dropped.is_empty() {
            return edited.map(|it| &it.item);
        }
        let mut same = self.dropped.get(&named("f")?)?.iter();
        let found = same.find(|it| origin != Origin::Rules || it.1 == DropReason::Removed);
        found.map(|it| &it.0)
    }
}

/// The fingerprint that the function in `code` has under this name.
pub fn fingerprint_as(code: &str, name: &str, edition: Edition) -> Option<Digest> {
    let function = Function::parse(&text::rename_function(code, name), edition).ok()?;
    Some(function.fingerprint(edition))
}
