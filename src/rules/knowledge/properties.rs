//! What holds for a type and for all that it holds.

use super::facts::Facts;
use super::types::Type;

/// A type that holds more levels than this is taken to hold anything.
const MOST_LEVELS: usize = 12;

impl Facts {
    /// Whether nobody can tell when a value of this type is dropped.
    pub fn is_inert(&self, ty: &Type) -> bool {
        self.holds_throughout(ty, MOST_LEVELS, &|ty| match ty {
            Type::Reference(_) => Some(true),
            Type::Iterator(_, iteration) => Some(iteration.is_inert),
            // It has no drop of its own, but is `Copy` only if its arguments are.
            Type::Own(own, arguments) if self.derives(own, "Copy") => {
                arguments.is_empty().then_some(true)
            }
            Type::Own(own, _) if self.may_drop(own) => Some(false),
            _ => None,
        })
    }

    /// A mutable reference passes too. The compiler refuses to copy one.
    pub fn is_copy(&self, ty: &Type) -> bool {
        self.holds_throughout(ty, MOST_LEVELS, &|ty| match ty {
            Type::Reference(_) => Some(true),
            Type::Own(own, _) if self.derives(own, "Copy") => None,
            Type::Std("Option" | "Result" | "Duration" | "Instant", _) => None,
            Type::Std("bool" | "char" | "f32" | "f64", _) => None,
            Type::Own(..) | Type::Std(..) => Some(false),
            _ => None,
        })
    }

    /// Whether `==` is the derived one.
    pub fn is_equatable(&self, ty: &Type) -> bool {
        self.derives_throughout(ty, &["PartialEq"])
    }

    /// Whether it also has the derived, total order.
    pub fn is_ordered(&self, ty: &Type) -> bool {
        self.derives_throughout(ty, &["PartialEq", "PartialOrd", "Ord"])
    }

    /// Whether a search for it in a collection of this kind runs only derived code.
    pub fn is_searchable(&self, ty: &Type, kind: &str) -> bool {
        match kind {
            "BTreeMap" | "BTreeSet" => self.is_ordered(ty),
            "HashMap" | "HashSet" => self.derives_throughout(ty, &["PartialEq", "Hash"]),
            _ => self.is_equatable(ty),
        }
    }

    /// Whether it also cannot matter which of two equal keys such a collection keeps.
    pub fn is_plain_key(&self, ty: &Type, kind: &str) -> bool {
        self.is_searchable(ty, kind) && self.is_plain(ty)
    }

    pub fn is_free_of_references(&self, ty: &Type) -> bool {
        self.holds_throughout(ty, MOST_LEVELS, &|ty| ty.is_reference().then_some(false))
    }

    /// Whether equal values are the same in every way. Equal references can point to different
    /// places.
    pub fn is_plain(&self, ty: &Type) -> bool {
        self.is_equatable(ty) && self.is_inert(ty) && self.is_free_of_references(ty)
    }

    fn may_drop(&self, own: &str) -> bool {
        self.has_drop_in_macro || self.has_unread_files || self.droppers.contains(own)
    }

    fn derives(&self, own: &str, name: &str) -> bool {
        self.definitions[own].derives.contains(name)
    }

    fn derives_throughout(&self, ty: &Type, traits: &[&str]) -> bool {
        self.holds_throughout(ty, MOST_LEVELS, &|ty| match ty {
            // Comparing hashed collections runs the `Hash` of their keys.
            Type::Std("f32" | "f64" | "HashMap" | "HashSet", _) => Some(false),
            Type::Own(own, _) if !traits.iter().all(|name| self.derives(own, name)) => Some(false),
            _ => None,
        })
    }

    /// `decide` answers for a type, or leaves the answer to its parts.
    fn holds_throughout(
        &self,
        ty: &Type,
        levels: usize,
        decide: &dyn Fn(&Type) -> Option<bool>,
    ) -> bool {
        let holds = |part: &Type| levels > 0 && self.holds_throughout(part, levels - 1, decide);
        decide(ty).unwrap_or_else(|| match ty {
            Type::Unknown | Type::Parameter(_) | Type::Iterator(..) => false,
            Type::Integer(_) => true,
            Type::Std(_, parts) | Type::Tuple(parts) => parts.iter().all(holds),
            Type::Reference(part) | Type::Slice(part) => holds(part),
            Type::Own(own, arguments) => {
                let variants = self.definitions[own].variants.values();
                let mut fields = variants.flat_map(|fields| fields.values());
                fields.all(|field| holds(&field.given(arguments)))
            }
        })
    }
}
