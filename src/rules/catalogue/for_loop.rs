//! A `for` loop that is read, to be written with the methods of its iterator.

use quote::ToTokens;
use syn::{Block, Expr, Pat, Stmt};

use super::parts::require;
use crate::rules::knowledge::{Type, is_place, is_variable, mentions};
use crate::rules::site::Site;
use crate::syntax::strict::{name, words};

pub struct ForLoop<'a> {
    pub pattern: &'a Pat,
    pub body: &'a Block,
    pub item: Type,
    /// What `for` makes of its source, as an expression.
    pub iterator: String,
    source: &'a Expr,
}

impl<'a> ForLoop<'a> {
    pub fn of(site: &Site, statement: &'a Stmt) -> Option<Self> {
        let Stmt::Expr(Expr::ForLoop(each), _) = statement else {
            return None;
        };
        let item = site.ty(&each.expr).item();
        require(each.label.is_none() && !matches!(*each.pat, Pat::Or(_)))?;
        require(is_variable(&each.pat) || site.facts.is_inert(&item))?;
        // Before edition 2021 a closure borrows all of `self`, and the iterator holds a part of it.
        let mut words = words(each.expr.to_token_stream()).into_iter();
        let root = words.find(|word| word.starts_with(char::is_alphabetic));
        let is_shared = root.is_some_and(|root| mentions(&each.body, &root));
        require(site.edition().at_least_2021() || !is_shared)?;
        Some(Self {
            pattern: &each.pat,
            body: &each.body,
            item,
            iterator: iterator(site, &each.expr)?,
            source: &each.expr,
        })
    }

    /// Whether a method that only borrows the iterator can stop it early. It then lives as long as
    /// any temporary.
    pub fn can_stop(&self, site: &Site) -> bool {
        let ty = site.ty(self.source);
        let is_stored = ty.iteration().is_some() && is_place(self.source);
        !is_stored && site.facts.is_inert(ty) && site.has_inert_temporaries(self.source)
    }

    /// The parameter of a closure that is lent the item, such as `filter` takes.
    pub fn lent_to(&self, site: &Site, test: &Expr) -> Option<String> {
        let is_mutable = ["mut", "iter_mut", "values_mut"].map(|word| mentions(self.source, word));
        require(site.facts.is_copy(&self.item) && !is_mutable.contains(&true))?;
        let pattern = self.pattern_for(test).filter(|pattern| pattern != "_")?;
        Some(format!("&{pattern}"))
    }

    /// The pattern, with `_` for what `code` does not use.
    pub fn pattern_for(&self, code: &impl ToTokens) -> Option<String> {
        used_part(self.pattern, code)
    }
}

fn iterator(site: &Site, source: &Expr) -> Option<String> {
    let ty = site.ty(source);
    let (collection, method) = match (source, ty) {
        (_, Type::Iterator(..)) => return Some(site.operand(source)),
        (Expr::Reference(inner), _) if inner.mutability.is_some() => (&*inner.expr, "iter_mut"),
        (Expr::Reference(inner), _) => (&*inner.expr, "iter"),
        // If the reference is mutable and the body needs that, the compiler refuses.
        (_, Type::Reference(_)) => (source, "iter"),
        // It used to walk an array by reference.
        (_, Type::Slice(_)) if !site.edition().at_least_2021() => return None,
        _ => (source, "into_iter"),
    };
    let collection = match collection {
        Expr::Unary(inner) if ty.is_reference() && site.ty(&inner.expr).is_reference() => {
            &inner.expr
        }
        _ => collection,
    };
    let is_known = ty.peeled().is_collection();
    is_known.then(|| format!("{}.{method}()", site.operand(collection)))
}

fn used_part(pattern: &Pat, code: &impl ToTokens) -> Option<String> {
    let (parts, text) = match pattern {
        Pat::Ident(binding) if is_variable(pattern) && binding.mutability.is_none() => {
            let is_used = mentions(code, &name(&binding.ident));
            return Some(if is_used {
                binding.ident.to_string()
            } else {
                "_".into()
            });
        }
        Pat::Wild(_) => return Some("_".into()),
        Pat::Reference(inner) if inner.mutability.is_none() => {
            let part = used_part(&inner.pat, code)?;
            (vec![part.clone()], format!("&{part}"))
        }
        Pat::Tuple(tuple) if tuple.elems.len() > 1 => {
            let parts = tuple.elems.iter().map(|part| used_part(part, code));
            let parts: Vec<_> = parts.collect::<Option<_>>()?;
            let text = format!("({})", parts.join(", "));
            (parts, text)
        }
        _ => return None,
    };
    let is_used = parts.iter().any(|part| part != "_");
    Some(if is_used { text } else { "_".into() })
}
