//! The variables that a pattern binds.

use syn::Pat;

use super::inference::{Knowledge, member_name};
use super::types::Type;
use crate::syntax::strict::{self, last_name, name};

impl Knowledge<'_> {
    /// Whether that is pure. A variable takes its value, and drops it when its scope ends.
    pub(super) fn bind(&mut self, pattern: &Pat, ty: &Type) -> bool {
        let outer = self.variables.len();
        self.declare(pattern, ty);
        let mut bound = self.variables[outer..].iter();
        bound.all(|(_, ty)| self.facts.is_inert(ty))
    }

    fn declare(&mut self, pattern: &Pat, ty: &Type) {
        let facts = self.facts;
        let part = |path: Option<&syn::Path>, field: &str| {
            let variant = path.map(last_name).unwrap_or_default();
            let part = facts.field(ty.peeled(), &variant, field);
            if ty.is_reference() {
                part.reference()
            } else {
                part
            }
        };
        match pattern {
            Pat::Ident(binding) => {
                // `mut` on a binding inside a reference copies the value.
                let is_reset = binding.mutability.is_some() && ty.is_reference();
                let own = match binding.by_ref {
                    None if !is_reset => ty.clone(),
                    Some(_) if !ty.is_reference() && *ty != Type::Unknown => ty.clone().reference(),
                    _ => Type::Unknown,
                };
                if !name(&binding.ident).starts_with(char::is_uppercase) {
                    self.variables.push((name(&binding.ident), own));
                }
                binding
                    .subpat
                    .iter()
                    .for_each(|(_, inner)| self.declare(inner, ty));
            }
            Pat::Type(typed) => self.declare(&typed.pat, &self.resolve(&typed.ty)),
            Pat::Paren(inner) => self.declare(&inner.pat, ty),
            Pat::Reference(inner) => self.declare(&inner.pat, &ty.dereferenced()),
            Pat::Or(cases) => cases.cases.iter().for_each(|case| self.declare(case, ty)),
            Pat::Slice(slice) => slice
                .elems
                .iter()
                .for_each(|inner| self.declare(inner, &Type::Unknown)),
            Pat::Struct(fields) => {
                for field in &fields.fields {
                    self.declare(
                        &field.pat,
                        &part(Some(&fields.path), &member_name(&field.member)),
                    );
                }
            }
            Pat::Tuple(syn::PatTuple { elems, .. })
            | Pat::TupleStruct(syn::PatTupleStruct { elems, .. }) => {
                let path = match pattern {
                    Pat::TupleStruct(variant) => Some(&variant.path),
                    _ => None,
                };
                let known = elems
                    .iter()
                    .take_while(|inner| !matches!(inner, Pat::Rest(_)))
                    .count();
                for (index, inner) in elems.iter().enumerate() {
                    let ty = (index < known).then(|| part(path, &index.to_string()));
                    self.declare(inner, &ty.unwrap_or_default());
                }
            }
            Pat::Macro(call) => {
                let names = strict::words(call.mac.tokens.clone()).into_iter();
                self.variables
                    .extend(names.map(|name| (name, Type::Unknown)));
            }
            _ => {}
        }
    }
}
