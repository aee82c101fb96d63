//! Whether a change to a function provably keeps its meaning. In doubt it does not.
//!
//! Two functions mean the same if they differ only in formatting, redundant parentheses, shorthand
//! for fields, and a consistent renaming of their locals and parameters.

mod format;
mod locals;
#[cfg(test)]
mod tests;

use quote::ToTokens;
use ra_ap_syntax::SourceFile;
use ra_ap_syntax::ast::{self, AstNode};
use syn::ItemFn;
use syn::visit_mut::VisitMut;

use self::locals::{Locals, Naming};
use super::index::{GLOB, Kind};
use super::{Function, Index, Inventory, Item, attributes};
use crate::syntax::{self, strict, text};
use crate::workspace::Edition;

const STANDARD_CRATES: [&str; 3] = ["std", "core", "alloc"];

/// What a package's declarations say about the names in its functions.
pub struct Meanings<'a> {
    index: &'a Index,
    edition: Edition,
    /// A glob import may bring in constants or variants that the index does not list.
    has_unlisted_names: bool,
}

impl<'a> Meanings<'a> {
    pub fn of(inventory: &'a Inventory) -> Self {
        let index = inventory.index();
        let is_listed = |path: &Vec<String>| {
            let is_relative = |name: &str| ["crate", "self", "super"].contains(&name);
            let is_module =
                |name| is_relative(name) || index.declares(name, |it| *it == Kind::Module);
            STANDARD_CRATES.contains(&path[0].as_str()) || path.iter().all(|it| is_module(it))
        };
        let globs = index.named(GLOB);
        let shipped = globs.filter(|it| it.site.as_ref().is_none_or(|site| !site.is_test));
        Self {
            index,
            edition: inventory.edition,
            has_unlisted_names: !shipped.flat_map(|it| it.targets()).all(is_listed),
        }
    }

    /// Whether `past`, under the attributes and the header of `item`, does just what `item` does.
    pub fn are_same(&self, item: &Item, past: &Function) -> bool {
        let tokens = text::tokens(past.text());
        let uses = |name: &str| tokens.iter().filter(|it| it.text == name).count();
        let after_fn = tokens.iter().skip_while(|it| it.text != "fn").nth(1);
        let old_name = after_fn.map_or("", |it| it.text);
        // Under another name, the same call may turn from a recursive one into another.
        if old_name != item.ident && (uses(old_name) > 1 || uses(&item.ident) > 0) {
            return false;
        }
        // An attribute such as `instrument` reads the names of the parameters.
        let outer = item.owner.block().into_iter().flat_map(|it| &it.attributes);
        let is_plain = |it: &String| attributes::ignores_names(it, self.edition);
        let may_rename = item.attributes.iter().chain(outer).all(is_plain);
        let past = text::rename_function(past.text(), &item.ident);
        let are_equal = |naming| {
            let [old, new] = [&past, item.function.text()].map(|it| self.canonical(it, naming));
            old.is_some() && old == new
        };
        strict::on_deep_stack(|| {
            are_equal(Naming::AsWritten) || (may_rename && are_equal(Naming::Numbered))
        })
    }

    fn canonical(&self, code: &str, naming: Naming) -> Option<String> {
        let mut function: ItemFn = strict::parse(code, self.edition).ok()?;
        let mut locals = Locals::new(self, naming);
        locals.visit_item_fn_mut(&mut function);
        if naming == Naming::Numbered && !locals.is_certain() {
            return None;
        }
        let file = SourceFile::parse(&function.to_token_stream().to_string(), self.edition);
        let function = file.syntax_node().children().find_map(ast::Fn::cast)?;
        Some(syntax::function_fingerprint_text(&function, self.edition))
    }

    /// Whether a pattern of this name may be a constant, a unit struct or a variant.
    fn may_be_an_item(&self, name: &str) -> bool {
        let is_lowercase = name.trim_start_matches('_').starts_with(char::is_lowercase);
        let can_be_a_pattern = |kind: &Kind| {
            matches!(
                kind,
                Kind::Constant | Kind::Static { .. } | Kind::Type | Kind::Import(_)
            )
        };
        !is_lowercase || self.index.declares(name, can_be_a_pattern)
    }

    /// The name of the macro, unless the package may mean another than the standard library's.
    fn standard_macro(&self, path: &syn::Path) -> Option<String> {
        let name = strict::last_name(path);
        let is_standard = |root: &str| STANDARD_CRATES.contains(&root);
        let shadows = |kind: &Kind| match kind {
            Kind::Import(path) => !is_standard(&path[0]) || path.last() != Some(&name),
            Kind::Macro(_) => true,
            _ => false,
        };
        let is_known = match path.segments.len() {
            1 => !self.index.declares(&name, shadows),
            _ => is_standard(&strict::name(&path.segments[0].ident)),
        };
        is_known.then_some(name)
    }
}
