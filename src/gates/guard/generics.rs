//! What a generic function asks of its type parameters. It is compared only at the types that the
//! tests use, where the size of a `T` may happen to be its `T::LEN`.

use std::collections::BTreeSet;

use proc_macro2::{TokenStream, TokenTree};
use quote::ToTokens;
use syn::visit::{self, Visit};

use super::Reading;
use super::mentions::{Mention, Role, last, mentions};
use crate::domain::{Gate, Verdict};
use crate::items::{Item, Owner};
use crate::syntax::strict::{self, is_punct, name, word};
use crate::workspace::Edition;

/// Each thing that can be learnt of any type, with the names that tell it.
#[rustfmt::skip]
const PROPERTIES: &[(&str, &[&str])] = &[
    ("size", &["size_of", "size_of_val"]),
    ("alignment", &["align_of", "align_of_val"]),
    ("layout", &["Layout::new", "Layout::array", "Layout::for_value"]),
    ("name", &["type_name", "type_name_of_val"]),
    ("identity", &["TypeId::of", "type_id", "downcast", "downcast_ref", "downcast_mut"]),
    ("destructor", &["needs_drop"]),
];

/// The standard library calls each of these functions of a type through the names beside it.
#[rustfmt::skip]
const CALLERS: &[(&str, &[&str])] = &[
    ("default", &["unwrap_or_default", "or_default", "take"]),
    ("from", &["into"]),
    ("try_from", &["try_into"]),
    ("from_str", &["parse"]),
    ("from_iter", &["collect"]),
    ("clone", &["cloned", "to_owned", "to_vec"]),
];

type Names = BTreeSet<String>;

pub fn judge(item: &Item, edition: Edition, old: &Reading, new: &Reading) -> Verdict {
    let Some(parameters) = parameters(item, edition) else {
        return Ok(());
    };
    let reject = |reason: String| {
        Err(Gate::Guard.reject(reason).with_detail(
            "A generic function is compared only at the types that the tests use. \
             Ask of a type parameter just what the original asks.",
        ))
    };
    let asked = properties(old, &parameters);
    if let Some(property) = properties(new, &parameters).difference(&asked).next() {
        return reject(format!(
            "it depends on the {property} of a type parameter, and the reference does not"
        ));
    }
    let (kept, called) = (members(&new.live, &parameters), called_names(&new.live));
    for (parameter, member) in members(&old.live, &parameters).difference(&kept) {
        let callers = CALLERS
            .iter()
            .filter(|it| it.0 == member)
            .flat_map(|it| it.1);
        let mut ways = callers.copied().chain([&**member]);
        if is_constant(member) || !ways.any(|it| called.contains(it)) {
            return reject(format!(
                "it does not use `{parameter}::{member}`, and the reference does"
            ));
        }
    }
    Ok(())
}

/// The names of the item's type parameters. There are none if it is not generic, and an
/// `impl Trait` argument makes it generic without a name.
fn parameters(item: &Item, edition: Edition) -> Option<Names> {
    let mut found = Declared::default();
    if let Ok(signature) = strict::parse::<syn::Signature>(item.function.signature(), edition) {
        found.visit_generics(&signature.generics);
        (signature.inputs.iter()).for_each(|it| found.visit_fn_arg(it));
    }
    if let Some(block) = item.owner.block()
        && let Ok(block) = strict::parse(&format!("{}\n{{}}", block.header), edition)
    {
        found.visit_item(&block);
    }
    if matches!(item.owner, Owner::TraitDefault(_)) {
        found.names.insert("Self".to_owned());
    }
    (found.has_unnamed || !found.names.is_empty()).then_some(found.names)
}

/// The names that some code declares for types that it does not spell out.
#[derive(Default)]
struct Declared {
    names: Names,
    has_unnamed: bool,
}

impl Visit<'_> for Declared {
    fn visit_type_param(&mut self, parameter: &syn::TypeParam) {
        self.names.insert(name(&parameter.ident));
    }

    fn visit_type_impl_trait(&mut self, _: &syn::TypeImplTrait) {
        self.has_unnamed = true;
    }

    fn visit_item_type(&mut self, alias: &syn::ItemType) {
        self.names.insert(name(&alias.ident));
        visit::visit_item_type(self, alias);
    }
}

/// What the function asks of a type that may be, or may hold, a type parameter.
fn properties(function: &Reading, parameters: &Names) -> BTreeSet<&'static str> {
    let mut open = Declared::default();
    let tree = syn::parse2::<syn::ItemFn>(function.all.clone()).ok();
    tree.iter().for_each(|it| open.visit_item_fn(it));
    let is_open = |word: &String| {
        parameters.contains(word)
            || open.names.contains(word)
            || matches!(&**word, "Self" | "_" | "$" | "impl" | "dyn")
    };
    let inputs = tree.iter().flat_map(|it| &it.sig.inputs);
    let concrete = inputs.filter_map(|input| match input {
        syn::FnArg::Typed(it) if !strict::words(it.ty.to_token_stream()).iter().any(is_open) => {
            strict::words(it.pat.to_token_stream()).pop()
        }
        _ => None,
    });
    let concrete: Names = concrete.chain(["&".to_owned()]).collect();
    let mut found = BTreeSet::new();
    strict::each_level(function.all.clone(), &mut |level| {
        for mention in mentions(level) {
            let rest = &level[mention.end..];
            let may_be_open = match (turbofish(rest), rest.first()) {
                (Some(types), _) => types.iter().any(is_open),
                (None, Some(TokenTree::Group(arguments))) => {
                    let words = strict::words(arguments.stream());
                    words.is_empty() || !words.iter().all(|it| concrete.contains(it))
                }
                (None, _) => false,
            };
            if may_be_open {
                found.extend(told_by(&mention, function));
            }
        }
    });
    found
}

fn told_by(mention: &Mention, function: &Reading) -> Option<&'static str> {
    let meanings = function.scope.meanings(&mention.path).paths;
    let is_meant = |name: &&str| {
        let name = Vec::from_iter(name.split("::").map(str::to_owned));
        meanings.iter().any(|path| path.ends_with(&name))
    };
    let property = PROPERTIES.iter().find(|it| it.1.iter().any(is_meant));
    property.map(|it| it.0)
}

/// The words of the `::<…>` that `tokens` start with.
fn turbofish(tokens: &[TokenTree]) -> Option<Vec<String>> {
    if !is_punct(tokens.first(), ':') || !is_punct(tokens.get(2), '<') {
        return None;
    }
    let mut depth = 0;
    let inside = tokens[2..].iter().take_while(|it| {
        depth += i32::from(is_punct(Some(it), '<')) - i32::from(is_punct(Some(it), '>'));
        depth > 0
    });
    Some(strict::words(inside.cloned().collect()))
}

/// Each associated constant and function that is named through a parameter, with that parameter.
fn members(tokens: &TokenStream, parameters: &Names) -> BTreeSet<(String, String)> {
    let mut found = BTreeSet::new();
    strict::each_level(tokens.clone(), &mut |level| {
        for mention in mentions(level) {
            let owner = match mention.role {
                Role::Path if mention.path.len() > 1 => Some(mention.path[0].clone()),
                Role::Member { .. } => qualified_type(&level[..mention.start]),
                Role::Path | Role::Macro(_) => None,
            };
            let member = last(&mention.path);
            // A capital before small letters names an associated type or a variant.
            if let Some(owner) = owner.filter(|it| parameters.contains(it))
                && (is_constant(member) || !member.starts_with(char::is_uppercase))
            {
                found.insert((owner, member.to_owned()));
            }
        }
    });
    found
}

/// The `T` of the `<T as Trait>::` that `tokens` end with.
fn qualified_type(tokens: &[TokenTree]) -> Option<String> {
    if !is_punct(tokens.last(), ':') {
        return None;
    }
    let mut depth = 0;
    let start = tokens[..tokens.len() - 2].iter().rposition(|it| {
        depth += i32::from(is_punct(Some(it), '>')) - i32::from(is_punct(Some(it), '<'));
        depth == 0
    })?;
    word(tokens.get(start + 1))
}

/// The names of methods and the ends of paths, since `Trait::f` and `x.f()` can stand for `T::f`.
fn called_names(tokens: &TokenStream) -> Names {
    let mut names = Names::new();
    strict::each_level(tokens.clone(), &mut |level| {
        let is_call =
            |it: &Mention| it.path.len() > 1 || matches!(it.role, Role::Member { is_called: true });
        let calls = mentions(level).into_iter().filter(is_call);
        names.extend(calls.map(|it| it.name().to_owned()));
    });
    names
}

fn is_constant(name: &str) -> bool {
    !name.contains(char::is_lowercase)
}
