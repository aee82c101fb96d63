//! Questions about `syn`'s trees.

use proc_macro2::Ident;
use syn::parse::{Parse, ParseStream};
use syn::punctuated::Punctuated;
use syn::{Expr, Macro, Pat, Token};

use super::name;

/// The arguments of `matches!`.
pub struct Matches {
    pub value: Expr,
    pub pattern: Pat,
    pub guard: Option<Expr>,
}

/// The last segment of the macro's path.
pub fn macro_name(call: &Macro) -> String {
    last_name(&call.path)
}

pub fn last_name(path: &syn::Path) -> String {
    let last = path.segments.last();
    last.map(|last| name(&last.ident)).unwrap_or_default()
}

/// The arguments of a macro that takes expressions.
pub fn macro_arguments(call: &Macro) -> Option<Vec<Expr>> {
    let list = call
        .parse_body_with(Punctuated::<Expr, Token![,]>::parse_terminated)
        .or_else(|_| {
            let list = call.parse_body_with(Punctuated::<Expr, Token![;]>::parse_terminated);
            list.map(|list| list.into_iter().collect())
        });
    Some(list.ok()?.into_iter().collect())
}

/// Shortens `core::cmp::Ordering::Less` to `Ordering::Less`, as an import would.
pub fn drop_modules(path: &mut syn::Path) {
    let is_module = |segment: &&syn::PathSegment| {
        let name = name(&segment.ident);
        let is_number = name.starts_with(['u', 'i', 'f'])
            && (&name[1..] == "size" || name[1..].parse::<u8>().is_ok());
        !is_number && !name.starts_with(char::is_uppercase)
    };
    let modules = path.segments.iter().take_while(is_module).count();
    let dropped = modules.min(path.segments.len().saturating_sub(1));
    path.leading_colon = None;
    path.segments = path.segments.iter().skip(dropped).cloned().collect();
}

/// The names that a format string reads, such as `term` in `"{term:?}"`.
pub fn captures(format: &str) -> Vec<String> {
    let format = format.replace("{{", "");
    let names = format.split('{').skip(1).filter_map(|rest| {
        let name = rest.split(['}', ':']).next()?.trim_end();
        let is_word = name.chars().all(|c| c == '_' || c.is_alphanumeric());
        (is_word && syn::parse_str::<Ident>(name).is_ok()).then(|| name.into())
    });
    names.collect()
}

/// The name, if the expression is nothing else.
pub fn variable(expr: &Expr) -> Option<&Ident> {
    match expr {
        Expr::Path(path) if path.qself.is_none() => path.path.get_ident(),
        _ => None,
    }
}

/// Whether it is `+=` or the like.
pub fn assigns(op: syn::BinOp) -> bool {
    use syn::BinOp::*;
    matches!(
        op,
        AddAssign(_) | SubAssign(_) | MulAssign(_) | DivAssign(_) | RemAssign(_)
    ) || matches!(op, BitXorAssign(_) | BitAndAssign(_) | BitOrAssign(_))
        || matches!(op, ShlAssign(_) | ShrAssign(_))
}

pub fn block_expr(block: syn::Block) -> Expr {
    Expr::Block(syn::ExprBlock {
        attrs: Vec::new(),
        label: None,
        block,
    })
}

impl Matches {
    pub fn of(call: &Macro) -> Option<Self> {
        (macro_name(call) == "matches").then(|| call.parse_body().ok())?
    }
}

impl Parse for Matches {
    fn parse(input: ParseStream) -> syn::Result<Self> {
        let value = input.parse()?;
        input.parse::<Token![,]>()?;
        let pattern = Pat::parse_multi_with_leading_vert(input)?;
        let keyword = input.parse::<Option<Token![if]>>()?;
        let guard = keyword.map(|_| input.parse()).transpose()?;
        input.parse::<Option<Token![,]>>()?;
        Ok(Self {
            value,
            pattern,
            guard,
        })
    }
}
