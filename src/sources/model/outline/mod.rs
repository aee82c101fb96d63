//! What a package and its dependencies declare, and what the names in a function refer to. Each
//! table is built once, at its first use, so that one item costs the same in a crate of any size.

mod excerpts;
mod packages;
mod resolver;
mod table;
mod types;
mod uses;
mod written;

use std::collections::{BTreeSet, HashMap};
use std::sync::OnceLock;

use camino::Utf8Path;
use itertools::Itertools;

use self::packages::Dependency;
pub use self::resolver::{Reach, Resolver, Target};
use self::table::Table;
pub use self::table::{Contents, Definition, Entry};
pub use self::uses::Uses;
use crate::items::{Inventory, Item};
use crate::workspace::{Package, Workspace};

pub type Names = BTreeSet<String>;

pub struct Outline<'a> {
    pub inventory: &'a Inventory,
    pub package: &'a Package,
    pub workspace: &'a Workspace,
    own: OnceLock<Table>,
    dependencies: OnceLock<Vec<Dependency>>,
    /// The positions of the functions that call each function, by its place and its name.
    callers: OnceLock<HashMap<(Place, String), Vec<usize>>>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Module {
    /// The user's package is 0, and its dependencies follow.
    pub package: usize,
    /// The position of its crate in `Package::roots`.
    root: usize,
    pub path: Vec<String>,
}

/// Where a function or a definition stands.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Place {
    pub module: Module,
    /// The header of the `impl` or `trait`.
    pub header: Option<String>,
}

/// Which names of a reply exist already around its item, so that repeating them adds nothing.
pub struct Scope {
    /// Rust that has the module's imports, and defines each of those names.
    pub declarations: String,
    pub functions: Names,
    pub methods: Names,
}

impl<'a> Outline<'a> {
    pub fn new(workspace: &'a Workspace, package: &'a Package, inventory: &'a Inventory) -> Self {
        Self {
            inventory,
            package,
            workspace,
            own: OnceLock::new(),
            dependencies: OnceLock::new(),
            callers: OnceLock::new(),
        }
    }

    pub fn resolver(&self, reach: Reach) -> Resolver<'_> {
        Resolver {
            outline: self,
            reach,
            follows_globs: true,
        }
    }

    pub fn place(&self, item: &Item) -> Place {
        let mut module = Module::of(self.inventory, &item.file);
        let inline = item.inline_modules.iter().map(|it| it.name.clone());
        module.path.extend(inline);
        Place::new(module, item.owner.block().map(|it| it.header.as_str()))
    }

    pub fn contents(&self, module: &Module) -> Option<&Contents> {
        self.table(module.package).modules.get(module)
    }

    /// The functions of the package that call this one, tests included.
    pub fn callers(&self, place: &Place, name: &str) -> impl Iterator<Item = &Entry> + use<'_> {
        let functions = &self.table(0).functions;
        let callers = self.callers.get_or_init(|| {
            let mut callers = HashMap::<_, Vec<usize>>::new();
            for (position, caller) in functions.iter().enumerate() {
                let uses = Uses::of(self.resolver(Reach::Package), &caller.place, &caller.text());
                let callees = uses.functions.iter().map(|it| (&it.place, &it.name));
                for (place, name) in callees.unique() {
                    let known = callers.entry((place.clone(), name.clone())).or_default();
                    known.push(position);
                }
            }
            callers
        });
        let positions = callers.get(&(place.clone(), name.to_owned()));
        positions.into_iter().flatten().map(|&at| &functions[at])
    }

    /// The module's path as the user's code would write it.
    pub fn path(&self, module: &Module) -> String {
        let root = match module.package {
            0 => "crate",
            package => &self.dependencies()[package].name,
        };
        let below = module.path.iter().map(String::as_str);
        std::iter::once(root).chain(below).join("::")
    }

    pub fn scope(&self, item: &Item, reply: &str) -> Scope {
        let (table, module) = (self.table(0), self.place(item).module);
        let contents = self.contents(&module);
        let resolve =
            |name: &str| (self.resolver(Reach::Package)).resolve(&module, &[name.to_owned()]);
        let mut scope = Scope {
            declarations: "use super::*;\n".to_owned(),
            functions: Names::new(),
            methods: Names::new(),
        };
        for import in contents.iter().flat_map(|it| &it.imports) {
            scope.declarations += &format!("{import}\n");
        }
        for name in words(reply) {
            let is_method = (table.methods_named.get(&name))
                .is_some_and(|all| all.iter().any(|&at| !table.functions[at].is_test));
            let is_function = matches!(resolve(&name), Some(Target::Function(it)) if !it.is_test);
            let is_defined = (table.definitions_named.get(&name))
                .is_some_and(|all| all.iter().any(|&at| !table.definitions[at].is_test));
            let is_imported = contents.is_some_and(|it| it.imports_name(&name));
            if is_function || is_defined || is_imported {
                scope.declarations += &format!("struct {name};\n");
            }
            scope.methods.extend(is_method.then(|| name.clone()));
            (scope.functions).extend((is_method || is_function).then_some(name));
        }
        scope.declarations += item.function.text();
        scope
    }

    fn table(&self, package: usize) -> &Table {
        if package != 0 {
            return self.dependencies()[package].table(package);
        }
        (self.own).get_or_init(|| packages::own_table(self.workspace, self.package, self.inventory))
    }

    fn dependencies(&self) -> &[Dependency] {
        (self.dependencies).get_or_init(|| packages::dependencies(self.workspace, self.package))
    }

    /// The package whose library the code of the package `from` calls `name`.
    fn package_named(&self, from: usize, name: &str, reach: Reach) -> Option<usize> {
        let library = self.package.roots.first().filter(|root| !root.is_binary);
        if from == 0 && library.is_some_and(|root| root.name == name) {
            return Some(0);
        }
        let is_standard = ["std", "core", "alloc"].contains(&name);
        if reach == Reach::Package || is_standard || name.starts_with(char::is_uppercase) {
            return None;
        }
        self.dependencies().get(from)?.externs.get(name).copied()
    }
}

impl Module {
    pub fn of(inventory: &Inventory, file: &Utf8Path) -> Self {
        let file = &inventory.files[file];
        Self::new(0, file.root, file.module.clone())
    }

    pub fn contains(&self, other: &Self) -> bool {
        (self.package, self.root) == (other.package, other.root)
            && other.path.starts_with(&self.path)
    }

    /// The module around it whose path has so many segments.
    pub fn ancestor(&self, length: usize) -> Self {
        Self::new(self.package, self.root, self.path[..length].to_vec())
    }

    fn child(&self, name: &str) -> Self {
        let mut child = self.clone();
        child.path.push(name.to_owned());
        child
    }

    fn new(package: usize, root: usize, path: Vec<String>) -> Self {
        Self {
            package,
            root,
            path,
        }
    }
}

impl Place {
    pub fn in_module(module: &Module) -> Self {
        Self::new(module.clone(), None)
    }

    /// `code` inside the block, if there is one.
    pub fn around(&self, code: &str) -> String {
        let header = self.header.as_ref();
        header.map_or(code.to_owned(), |header| format!("{header} {{\n{code}\n}}"))
    }

    fn new(module: Module, header: Option<&str>) -> Self {
        let header = header.map(|header| header.trim().replace("\r\n", "\n"));
        Self { module, header }
    }
}

/// The identifiers and keywords of `text`, which need not be Rust.
pub fn words(text: &str) -> Names {
    let words = text.split(|c: char| !c.is_alphanumeric() && c != '_');
    let names = words.filter(|word| word.starts_with(|c: char| !c.is_numeric()));
    names.map(str::to_owned).collect()
}
