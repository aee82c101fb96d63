//! What a test may consist of, given that it may be written into the user's source.

use std::collections::BTreeSet;

use quote::ToTokens;
use syn::visit::Visit;
use syn::{File, ItemFn, ItemImpl, ReturnType, Type};

use crate::gates::{guard, shape};
use crate::items::{Inventory, Item};
use crate::syntax::nesting::{self, Limits};
use crate::syntax::strict;

const MOST_BYTES: usize = 32 << 10;
/// Any other could skip the test, invert it, or run a procedural macro that hides code.
const ATTRIBUTES: [&str; 6] = [
    "allow",
    "async_trait",
    "default",
    "derive",
    "doc",
    "track_caller",
];

/// Accepts imports, helpers and exactly one test, which only compute.
pub fn check(inventory: &Inventory, item: &Item, code: &str) -> Result<(), String> {
    let refuse = |reason: String| format!("the test is refused: {reason}");
    if code.len() > MOST_BYTES {
        return Err(refuse(format!(
            "it is larger than {} KiB",
            MOST_BYTES >> 10
        )));
    }
    nesting::check(code, inventory.edition, Limits::FUNCTION).map_err(|it| refuse(it.message))?;
    shape::check_characters(code, "").map_err(refuse)?;
    strict::on_deep_stack(|| {
        let tokens = strict::lex(code, inventory.edition)
            .map_err(|_| "the test does not parse: its brackets or quotes do not match")?;
        let mut file: File = syn::parse2(tokens).map_err(|error| {
            let line = error.span().start().line;
            format!("the test does not parse: {error} (line {line})")
        })?;
        // A test in a `no_std` crate needs these, and the guard takes any `extern` for foreign code.
        file.items.retain(|it| !links_standard_library(it));
        check_attributes(&file).map_err(refuse)?;
        check_items(&file).map_err(refuse)?;
        guard::judge_test(inventory, item, file.to_token_stream()).map_err(refuse)
    })
}

/// Tells whether an attribute with this path is `#[test]`, or a runtime's, as `#[tokio::test]` is.
fn is_test_attribute(path: &[impl AsRef<str>]) -> bool {
    path.last().is_some_and(|name| name.as_ref() == "test")
}

fn links_standard_library(item: &syn::Item) -> bool {
    matches!(item, syn::Item::ExternCrate(it)
        if (it.ident == "std" || it.ident == "alloc") && it.rename.is_none() && it.attrs.is_empty())
}

fn check_attributes(file: &File) -> Result<(), String> {
    if !file.attrs.is_empty() {
        return Err("it has an inner attribute".to_owned());
    }
    let mut paths: Vec<Vec<String>> = Vec::new();
    strict::each_level(file.to_token_stream(), &mut |level| {
        for attribute in strict::attributes(level) {
            let path = (attribute.iter())
                .filter(|token| !strict::is_punct(Some(token), ':'))
                .map_while(|token| strict::word(Some(token)));
            paths.push(path.collect());
        }
    });
    let (tests, others): (Vec<_>, Vec<_>) = paths.iter().partition(|it| is_test_attribute(it));
    let is_known = |path: &[String]| path.last().is_some_and(|it| ATTRIBUTES.contains(&&**it));
    if let Some(unknown) = others.iter().find(|path| !is_known(path)) {
        return Err(format!("it has the attribute `{}`", unknown.join("::")));
    }
    let mut functions = file.items.iter().filter_map(|item| match item {
        syn::Item::Fn(function) => Some(function),
        _ => None,
    });
    match functions.find(|function| is_test(function)) {
        Some(test) if tests.len() == 1 && test.sig.output == ReturnType::Default => Ok(()),
        Some(_) if tests.len() == 1 => {
            Err("it must fail by a panic, and return nothing".to_owned())
        }
        _ => Err("it must hold exactly one `#[test]` function, outside any module".to_owned()),
    }
}

fn is_test(function: &ItemFn) -> bool {
    function.attrs.iter().any(|attribute| {
        let path = attribute.path().segments.iter();
        is_test_attribute(&Vec::from_iter(path.map(|it| strict::name(&it.ident))))
    })
}

/// An `impl` reaches beyond its module, so one for the crate's types could change what the crate
/// and the other tests do.
fn check_items(file: &File) -> Result<(), String> {
    let (mut own, mut blocks) = (BTreeSet::new(), Vec::new());
    for item in &file.items {
        match item {
            syn::Item::Struct(syn::ItemStruct { ident, .. })
            | syn::Item::Enum(syn::ItemEnum { ident, .. })
            | syn::Item::Trait(syn::ItemTrait { ident, .. }) => own.extend([ident]),
            syn::Item::Impl(block) => blocks.push(block),
            syn::Item::Use(_) | syn::Item::Fn(_) | syn::Item::Const(_) | syn::Item::Type(_) => {}
            _ => return Err("it may hold only imports, functions, types and constants".to_owned()),
        }
    }
    let is_own = |path: &syn::Path| {
        path.leading_colon.is_none()
            && path.segments.len() == 1
            && own.contains(&path.segments[0].ident)
    };
    let stays_inside = |block: &&ItemImpl| {
        matches!(&*block.self_ty, Type::Path(it) if it.qself.is_none() && is_own(&it.path))
            || (block.trait_.as_ref()).is_some_and(|(_, path, _)| is_own(path))
    };
    let mut all = Blocks(0);
    all.visit_file(file);
    if all.0 > blocks.into_iter().filter(stays_inside).count() {
        return Err(
            "an `impl` must be at its top level, and for a type that it defines".to_owned(),
        );
    }
    Ok(())
}

/// Counts the `impl` blocks at any depth, and the macros that may hold one.
struct Blocks(usize);

impl Visit<'_> for Blocks {
    fn visit_item_impl(&mut self, block: &ItemImpl) {
        self.0 += 1;
        syn::visit::visit_item_impl(self, block);
    }

    fn visit_macro(&mut self, call: &syn::Macro) {
        let words = strict::words(call.tokens.clone());
        self.0 += usize::from(words.iter().any(|word| word == "impl"));
    }
}
