//! Bodies compiled beside their item under other names, so that one build holds them all.

mod attributes;
mod draft;
mod helper_trait;
mod signature;

use std::sync::LazyLock;

use regex::Regex;

pub use draft::{Draft, Part, Staged, blame, lines};
pub use signature::{Async, Signature};

use crate::items::{Inventory, Item, Owner};
use crate::workspace::Edition;
use helper_trait::HelperTrait;

/// Matches the name of any sibling or helper trait.
pub static NAMES: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"diversify_twin_\d+_\d+|DiversifyTwins\d+").expect("the pattern is valid")
});

/// An item, and how its siblings are named and declared.
pub struct Family<'a> {
    pub item: &'a Item,
    /// The item's place in the inventory, so that names are the same in every batch.
    ordinal: usize,
    /// A trait impl can hold no extra method, and one more in a trait would change its vtable.
    helper: Option<HelperTrait>,
}

/// One function to declare beside an item.
pub struct Sibling {
    /// Tells it from the item's other siblings.
    pub number: usize,
    /// The text from its qualifiers to its closing brace, under any name.
    pub function: String,
    pub role: Role,
}

/// Decides which of the item's attributes a sibling carries.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// It is compiled as the item would be.
    Faithful,
    /// It is compiled as the item would be, but never inlined.
    OutOfLine,
    /// It is our own code, which exists only where the item does. It is never inlined.
    Scaffold,
}

impl<'a> Family<'a> {
    /// Returns `None` when the header of the item's block is beyond us.
    pub fn new(inventory: &Inventory, item: &'a Item) -> Option<Self> {
        let ordinal = inventory.position(&item.id)?;
        let name = format!("DiversifyTwins{ordinal}");
        let helper = match &item.owner {
            Owner::Free | Owner::Inherent(_) => None,
            Owner::TraitImpl(block) => Some(HelperTrait::for_impl(&name, block, inventory)?),
            Owner::TraitDefault(block) => Some(HelperTrait::for_trait(&name, block, inventory)?),
        };
        Some(Self {
            item,
            ordinal,
            helper,
        })
    }

    /// All names have one length, because a macro may put its function's name into a string.
    pub fn name(&self, number: usize) -> String {
        format!("diversify_twin_{number:04}_{}", self.ordinal)
    }

    /// Whether `#[async_trait]` turns the item into one that returns a boxed future.
    pub fn is_boxed(&self) -> bool {
        let signature = self.item.function.signature();
        let mut qualifiers = signature.split_whitespace().take_while(|it| *it != "fn");
        let block = self.item.owner.block();
        block.is_some_and(|block| !attributes::async_trait(block).is_empty())
            && qualifiers.any(|it| it == "async")
    }

    /// Names a sibling from the body of the item or of another sibling, without the function's own
    /// generic arguments. A receiver is passed as the first argument.
    pub fn path(&self, number: usize) -> String {
        let name = self.name(number);
        match (&self.helper, &self.item.owner) {
            (Some(helper), _) => format!("<Self as {}>::{name}", helper.path()),
            (None, Owner::Free) => name,
            (None, _) => format!("Self::{name}"),
        }
    }
}

/// The path of the `core` crate, or of a crate that re-exports it.
pub fn core_path(inventory: &Inventory) -> &'static str {
    if inventory.edition == Edition::Edition2015 && !inventory.no_std {
        "::std"
    } else {
        "::core"
    }
}
