//! Types as they are declared, without references, smart pointers and locks.

const MOST_PARTS: usize = 32;

#[rustfmt::skip]
const SCALARS: &[&str] = &[
    "u8", "u16", "u32", "u64", "u128", "usize", "i8", "i16", "i32", "i64", "i128", "isize", "bool",
    "char", "str", "String", "Duration",
];
#[rustfmt::skip]
const CONTAINERS: &[&str] = &[
    "Vec", "VecDeque", "BinaryHeap", "LinkedList", "BTreeMap", "BTreeSet", "Option", "Result",
    "Reverse", Type::TUPLE, Type::ITERATOR,
];

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Type {
    /// It is empty if the type is unknown. A slice or an array is a `Vec`.
    pub name: String,
    arguments: Vec<Type>,
}

impl Type {
    pub const TUPLE: &str = "()";
    pub const ITERATOR: &str = "Iterator";

    pub fn new(name: &str, arguments: impl IntoIterator<Item = Self>) -> Self {
        let name = name.to_owned();
        let arguments = Vec::from_iter(arguments);
        let mut ty = Self { name, arguments };
        if ty.parts() > MOST_PARTS {
            ty.arguments.clear();
        }
        ty
    }

    pub fn plain(name: &str) -> Self {
        Self::new(name, [])
    }

    pub fn argument(&self, index: usize) -> Self {
        self.arguments.get(index).cloned().unwrap_or_default()
    }

    pub fn is_unknown(&self) -> bool {
        self.name.is_empty()
    }

    pub fn is_optional(&self) -> bool {
        matches!(&*self.name, "Option" | "Result")
    }

    pub fn is_hashed(&self) -> bool {
        let kinds = ["HashMap", "HashSet", "DashMap", "DashSet"];
        kinds.iter().any(|it| self.name.ends_with(it))
    }

    pub fn is_heap(&self) -> bool {
        self.name == "BinaryHeap"
    }

    /// Whether it is a set or a map, which forgets the order in which it was filled.
    pub fn is_keyed(&self) -> bool {
        self.is_hashed() || matches!(&*self.name, "BTreeMap" | "BTreeSet")
    }

    /// Its own name, and those of all its arguments.
    pub fn names(&self) -> Vec<&str> {
        let inner = self.arguments.iter().flat_map(Self::names);
        inner.chain([&*self.name]).collect()
    }

    pub fn is_map(&self) -> bool {
        self.name == "BTreeMap" || self.is_hashed() && self.name.ends_with("Map")
    }

    /// Whether it is a number, a text or a collection of the standard library.
    pub fn is_data(&self) -> bool {
        let name = &&*self.name;
        SCALARS.contains(name)
            || CONTAINERS.contains(name)
            || matches!(*name, "f32" | "f64")
            || self.is_hashed()
    }

    /// What iterating over it yields.
    pub fn element(&self) -> Self {
        if self.is_map() {
            Self::new(Self::TUPLE, [self.argument(0), self.argument(1)])
        } else {
            self.stored()
        }
    }

    /// What indexing it gives.
    pub fn stored(&self) -> Self {
        if self.is_data() {
            self.argument(usize::from(self.is_map()))
        } else {
            Self::default()
        }
    }

    /// Fills what is unknown from another account of the same type.
    pub fn or(self, other: Self) -> Self {
        if !self.is_unknown() && !other.is_unknown() && self.name != other.name {
            return self;
        }
        let count = self.arguments.len().max(other.arguments.len());
        let arguments = (0..count).map(|at| self.argument(at).or(other.argument(at)));
        let name = if self.is_unknown() { &other } else { &self };
        Self::new(&name.name, arguments)
    }

    fn parts(&self) -> usize {
        1 + self.arguments.iter().map(Self::parts).sum::<usize>()
    }
}
