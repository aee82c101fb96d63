//! Types, as far as the rules tell them apart.

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Type {
    #[default]
    Unknown,
    /// It holds its name, which is empty for a literal without a suffix.
    Integer(String),
    /// A primitive other than an integer, or a type of the standard library.
    Std(&'static str, Vec<Type>),
    /// A struct or an enum of the package, with an argument for each of its parameters.
    Own(String, Vec<Type>),
    /// A parameter of the definition that holds it, by position.
    Parameter(usize),
    Reference(Box<Type>),
    Tuple(Vec<Type>),
    /// A slice or an array.
    Slice(Box<Type>),
    Iterator(Box<Type>, Iteration),
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Iteration {
    /// Advancing it has no effect and cannot panic, and it soon ends.
    pub is_pure: bool,
    /// Nobody can tell when it is dropped.
    pub is_inert: bool,
    pub is_reversible: bool,
}

/// The types of the standard library that the rules know.
pub const STD: &[&str] = &[
    "BTreeMap", "BTreeSet", "Box", "Duration", "HashMap", "HashSet", "Instant", "Option", "Result",
    "String", "Vec", "VecDeque", "bool", "char", "f32", "f64", "str",
];

pub const INTEGERS: &[&str] = &[
    "u8", "u16", "u32", "u64", "u128", "usize", "i8", "i16", "i32", "i64", "i128", "isize",
];

impl Type {
    pub const BOOL: Self = Self::Std("bool", Vec::new());

    pub fn usize() -> Self {
        Self::Integer("usize".into())
    }

    pub fn option(self) -> Self {
        Self::Std("Option", vec![self])
    }

    pub fn reference(self) -> Self {
        Self::Reference(Box::new(self))
    }

    /// What a method call sees through any references.
    pub fn peeled(&self) -> &Self {
        match self {
            Self::Reference(inner) => inner.peeled(),
            _ => self,
        }
    }

    /// What `*` gives.
    pub fn dereferenced(&self) -> Self {
        match self {
            Self::Reference(inner) => (**inner).clone(),
            _ => Self::Unknown,
        }
    }

    pub fn is_reference(&self) -> bool {
        matches!(self, Self::Reference(_))
    }

    /// Its name in the standard library, or nothing.
    pub fn std_name(&self) -> &'static str {
        match self {
            Self::Std(name, _) => name,
            _ => "",
        }
    }

    /// Whether it has the methods of a slice.
    pub fn is_slice(&self) -> bool {
        matches!(self, Self::Slice(_) | Self::Std("Vec", _))
    }

    pub fn is_collection(&self) -> bool {
        let kinds = [
            "BTreeMap", "BTreeSet", "HashMap", "HashSet", "Vec", "VecDeque",
        ];
        matches!(self, Self::Slice(_)) || kinds.contains(&self.std_name())
    }

    /// A type argument, the element of a slice, or the item of an iterator.
    pub fn argument(&self, index: usize) -> Self {
        match self {
            Self::Std(_, parts) | Self::Tuple(parts) => {
                parts.get(index).cloned().unwrap_or_default()
            }
            Self::Slice(element) | Self::Iterator(element, _) => (**element).clone(),
            _ => Self::Unknown,
        }
    }

    pub fn iteration(&self) -> Option<Iteration> {
        match self {
            Self::Iterator(_, iteration) => Some(*iteration),
            _ => None,
        }
    }

    /// What a `for` loop over it yields.
    pub fn item(&self) -> Self {
        let wrap = |part: Self| {
            if self.is_reference() {
                part.reference()
            } else {
                part
            }
        };
        match self.peeled() {
            Self::Iterator(item, _) => (**item).clone(),
            map @ Self::Std("BTreeMap" | "HashMap", _) => {
                Self::Tuple(vec![wrap(map.argument(0)), wrap(map.argument(1))])
            }
            list if list.is_collection() => wrap(list.argument(0)),
            _ => Self::Unknown,
        }
    }

    /// The type of a field, in a value whose type has these arguments.
    pub fn given(&self, arguments: &[Self]) -> Self {
        let all = |parts: &[Self]| parts.iter().map(|part| part.given(arguments)).collect();
        match self {
            Self::Parameter(index) => arguments.get(*index).cloned().unwrap_or_default(),
            Self::Std(name, parts) => Self::Std(name, all(parts)),
            Self::Own(name, parts) => Self::Own(name.clone(), all(parts)),
            Self::Tuple(parts) => Self::Tuple(all(parts)),
            Self::Reference(inner) => inner.given(arguments).reference(),
            Self::Slice(element) => Self::Slice(element.given(arguments).into()),
            Self::Unknown | Self::Integer(_) | Self::Iterator(..) => self.clone(),
        }
    }

    /// The better known of two accounts of one type.
    pub fn or(self, other: Self) -> Self {
        match (self, other) {
            (Self::Unknown, other) => other,
            (Self::Integer(name), other @ Self::Integer(_)) if name.is_empty() => other,
            (one @ Self::Std("Option", _), other @ Self::Std("Option", _)) => {
                one.argument(0).or(other.argument(0)).option()
            }
            (one, _) => one,
        }
    }
}
