//! The name of the macro, or of the inherent method, that holds the body of a trait's method.

use crate::domain::Digest;
use crate::items::{Inventory, Item, ItemPath};
use crate::syntax::{self, text};

/// Gives `term_add` for `<Term as Add>::add`, with a suffix if the file has another use for that name.
pub fn helper_name(inventory: &Inventory, item: &Item) -> String {
    let name = plain_name(item);
    let neighbours = inventory.items_in(&item.file).iter();
    let mut neighbours = neighbours.filter(|it| it.id != item.id && it.owner.block().is_some());
    let source = &inventory.files[&item.file].reference.text;
    let is_taken = neighbours
        .any(|other| name.ends_with(syntax::unraw(&other.ident)) && plain_name(other) == name)
        || source.contains(&name) && text::tokens(source).iter().any(|token| token.text == name);
    if is_taken {
        format!("{name}_{}", &Digest::of([&item.id.0]).as_str()[..6])
    } else {
        name
    }
}

fn plain_name(item: &Item) -> String {
    let path = ItemPath::of(&item.id);
    let mut name = String::new();
    for letter in path.types.first().map_or("of", |own| own).chars() {
        if letter.is_uppercase() && name.ends_with(|last: char| last != '_') {
            name.push('_');
        }
        name.extend(letter.to_lowercase());
    }
    let method = syntax::unraw(&item.ident).trim_start_matches('_');
    format!("{}_{method}", name.trim_matches('_'))
}
