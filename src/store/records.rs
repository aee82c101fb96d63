//! What the store's files hold.

use std::collections::BTreeSet;
use std::fmt;

use camino::Utf8PathBuf;
use serde::{Deserialize, Serialize};

use super::folder::Record;
use crate::domain::{
    Author, Branch, Conclusion, Digest, Dispute, Driver, ItemId, Origin, Slot, Variant,
};
use crate::items::bypassed::{self, Bypassed};
use crate::items::{Inventory, Item};
use crate::layout::{InstalledPackage, Orphan};

/// The name by which a user refers to a record.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
pub struct Id(String);

/// A candidate or a former body that is kept outside the variants.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Kept {
    pub item: ItemId,
    /// The fingerprint of the reference that it was last judged against.
    pub reference: Digest,
    pub fingerprint: Digest,
    /// The variants that it was meant for, the best first.
    pub variants: Vec<Variant>,
    pub code: String,
    pub author: Author,
    /// The helpers whose work it does itself, as they were when it was last judged.
    #[serde(default, skip_serializing_if = "Bypassed::is_empty")]
    pub bypassed: Bypassed,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct DisputeRecord {
    pub state: DisputeState,
    /// The reference has come to do what the candidate does.
    #[serde(default)]
    pub is_fixed: bool,
    /// The reference no longer breaks the rules that the author named.
    #[serde(default)]
    pub departures_are_met: bool,
    pub found: Occasion,
    pub candidate: Kept,
    pub dispute: Dispute,
}

/// What a search depends on. On the same occasion it finds the same differences.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Occasion {
    /// The digest of the package's sources.
    pub sources: Digest,
    /// It is text, since TOML's integers are signed.
    pub seed: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum DisputeState {
    Open,
    Settled,
}

/// A candidate with no known difference that cannot be filed yet.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Held {
    /// Why it could not run beside the reference.
    pub uncompared: Option<String>,
    #[serde(default)]
    pub unrun: BTreeSet<Branch>,
    pub candidate: Kept,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Dropped {
    pub reason: DropReason,
    /// What the gate said, where one failed it.
    pub detail: String,
    /// It counts up among the dropped bodies of one item.
    pub order: u32,
    pub candidate: Kept,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum DropReason {
    Stale,
    /// The user took it out.
    Removed,
    /// It no longer compiles.
    Broken,
    /// It fails another gate.
    Failed,
    /// A body of a better origin took its place.
    Replaced,
    /// Its item is gone.
    Orphaned,
}

/// The user's word that a branch cannot run.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct BranchRuling {
    pub item: ItemId,
    pub reference: Digest,
    /// The fingerprint of the body whose branch it is. A branch of the reference has none.
    pub body: Option<Digest>,
    pub branch: Branch,
    /// Its first line, for the reader.
    pub text: String,
    pub reason: String,
}

/// A reference as it was when a body was accepted, to show what has changed since.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PastReference {
    pub item: ItemId,
    pub fingerprint: Digest,
    pub attributes: Vec<String>,
    pub function: String,
}

/// A body that the user has since edited. Its text is gone, but its source may offer it again.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Superseded {
    pub item: ItemId,
    /// The name that its function had, which is part of its fingerprint.
    pub name: String,
    pub reference: Digest,
    pub body: Digest,
    #[serde(default, skip_serializing_if = "Bypassed::is_empty")]
    pub bypassed: Bypassed,
}

/// A model-written test that only makes calls.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct DriverRecord {
    /// The first of the items that it was written for.
    pub item: ItemId,
    /// The file to whose module it belongs, from the package's folder.
    pub file: Utf8PathBuf,
    /// The model that wrote it.
    pub source: String,
    pub code: String,
}

impl DriverRecord {
    /// Where its file is gone, it follows its item.
    pub fn driver(&self, installed: &InstalledPackage) -> Driver {
        let (inventory, file) = (&installed.inventory, installed.package.dir.join(&self.file));
        let moved = inventory
            .item(&self.item)
            .filter(|_| !inventory.files.contains_key(&file));
        Driver {
            file: moved.map_or(file, |item| item.file.clone()),
            code: self.code.clone(),
        }
    }
}

impl Id {
    pub fn of_candidate(item: &ItemId, fingerprint: &Digest) -> Self {
        Self::of([item.0.as_str(), fingerprint.as_str()])
    }

    pub fn of_reference(fingerprint: &Digest) -> Self {
        Self::of([fingerprint.as_str()])
    }

    pub(super) fn of_digest(digest: &Digest) -> Self {
        Self::of([digest.as_str()])
    }

    /// `body` is the fingerprint of the candidate beside which the branch did not run.
    pub fn of_branch(item: &Item, body: &Digest, branch: Branch) -> Self {
        BranchRuling::new(item, body, branch).id()
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    fn of<const N: usize>(parts: [&str; N]) -> Self {
        Self(Digest::of(parts).as_str()[..8].to_owned())
    }
}

impl Kept {
    /// The body of `slot` as it is written in its file, with its comments.
    pub fn of_body(installed: &InstalledPackage, slot: &Slot) -> Option<Self> {
        let body = installed.plan.bodies.get(slot)?;
        let mut author = body.author.clone();
        if installed.is_edited(slot) {
            author.origin = Origin::Edited;
        }
        Some(Self {
            item: slot.item.clone(),
            reference: body.reference.clone(),
            fingerprint: body.function.fingerprint(installed.inventory.edition),
            variants: vec![slot.variant],
            code: installed.written_text(slot)?.replace("\r\n", "\n"),
            author,
            bypassed: body.bypassed.clone(),
        })
    }

    pub fn of_orphan(orphan: &Orphan) -> Self {
        Self {
            item: orphan.slot.item.clone(),
            reference: orphan.reference.clone(),
            fingerprint: Digest::of([&orphan.text]),
            variants: vec![orphan.slot.variant],
            code: orphan.text.replace("\r\n", "\n"),
            author: orphan.author.clone(),
            bypassed: Bypassed::new(),
        }
    }

    pub fn is_current(&self, item: &Item) -> bool {
        self.reference == item.fingerprint
    }

    /// Whether its reference, or a helper that it bypasses, has changed since it was judged.
    pub fn may_lack_a_fix(&self, item: &Item, inventory: &Inventory) -> bool {
        !self.is_current(item) || !bypassed::changed(inventory, &self.bypassed).is_empty()
    }

    pub fn id(&self) -> Id {
        Id::of_candidate(&self.item, &self.fingerprint)
    }
}

impl DisputeRecord {
    pub fn new(candidate: Kept, found: Occasion) -> Self {
        let (state, dispute) = (DisputeState::Open, Dispute::default());
        Self {
            state,
            is_fixed: false,
            departures_are_met: false,
            found,
            candidate,
            dispute,
        }
    }

    /// Whether it was settled in a way that leaves nothing against the candidate.
    pub fn may_be_filed(&self, item: &Item, inventory: &Inventory) -> bool {
        let is_ruled_out =
            (self.dispute.rulings.last()).is_some_and(|it| it.conclusion == Conclusion::Impossible);
        !self.is_open()
            && !self.candidate.may_lack_a_fix(item, inventory)
            && (self.is_fixed || is_ruled_out)
    }

    pub fn is_open(&self) -> bool {
        self.state == DisputeState::Open
    }

    /// While this holds, any body that agrees with the reference has its bug.
    pub fn blames(&self, item: &Item) -> bool {
        let last = self.dispute.rulings.last();
        self.is_open()
            && self.candidate.is_current(item)
            && last.is_some_and(|it| it.firm_conclusion() == Conclusion::ReferenceWrong)
    }
}

impl BranchRuling {
    pub fn new(item: &Item, body: &Digest, branch: Branch) -> Self {
        Self {
            item: item.id.clone(),
            reference: item.fingerprint.clone(),
            body: matches!(branch, Branch::Body(_)).then(|| body.clone()),
            branch,
            text: String::new(),
            reason: String::new(),
        }
    }

    pub fn applies_to(&self, item: &Item, body: &Digest) -> bool {
        self.reference == item.fingerprint && self.body.as_ref().is_none_or(|own| own == body)
    }
}

impl PastReference {
    pub fn of(item: &Item) -> Self {
        Self {
            item: item.id.clone(),
            fingerprint: item.fingerprint.clone(),
            attributes: item.attributes.clone(),
            function: item.function.text().replace("\r\n", "\n"),
        }
    }
}

impl fmt::Display for Id {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}

macro_rules! record {
    ($type:ty, $about:literal, $($item:ident).+, $id:expr) => {
        impl Record for $type {
            const ABOUT: &str = $about;

            fn item(&self) -> &ItemId {
                &self.$($item).+
            }

            fn item_mut(&mut self) -> &mut ItemId {
                &mut self.$($item).+
            }

            fn id(&self) -> Id {
                let id: fn(&Self) -> Id = $id;
                id(self)
            }
        }
    };
}

record!(
    DisputeRecord,
    "A dispute. It may describe an unfixed bug. Read it with `cargo diversify disputes`.",
    candidate.item,
    |it| it.candidate.id()
);
record!(
    Held,
    "A candidate that waits. `cargo diversify disputes` says on what.",
    candidate.item,
    |it| it.candidate.id()
);
record!(
    Dropped,
    "A former body. `cargo diversify sync --restore` brings it back.",
    candidate.item,
    |it| Id::of([&it.candidate.code, it.candidate.reference.as_str()])
);
record!(
    BranchRuling,
    "A ruling that a branch cannot run. Delete this file to take it back.",
    item,
    |it| {
        let body = it.body.as_ref().map_or("", Digest::as_str);
        Id::of([
            &it.item.0,
            it.reference.as_str(),
            body,
            &it.branch.to_string(),
        ])
    }
);
record!(
    PastReference,
    "A function as it was when a body was accepted for it.",
    item,
    |it| Id::of_reference(&it.fingerprint)
);
record!(
    Superseded,
    "A body before you edited it. It is refused if it is offered after its reference has changed.",
    item,
    |it| Id::of([it.body.as_str(), it.reference.as_str()])
);
record!(
    DriverRecord,
    "A model-written test that makes calls for the comparison. Only `cargo diversify` builds it.",
    item,
    |it| Id::of([&it.code])
);
