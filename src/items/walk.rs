//! The walk over a package's module trees, one file at a time.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use anyhow::{Result, bail};
use camino::{Utf8Path, Utf8PathBuf};
use ra_ap_syntax::ast::{self, AstNode, HasAttrs};
use ra_ap_syntax::{SyntaxKind, SyntaxNode};

use super::attributes::Standing;
use super::cfg::{self, Configuration};
use super::code_lines::CodeLines;
use super::location::Location;
use super::macros::{Macros, Scope};
use super::scan::{Module, Scan};
use super::{Inventory, Item, Reference, SourceFile, Unread, addition, naming};
use crate::domain::{Exit, Problem, Variant};
use crate::syntax;
use crate::syntax::nesting::Limits;
use crate::workspace::{CrateRoot, FeatureSelection, Package, Workspace, paths};

/// How many modules may lie one inside another.
pub const MOST_MODULE_LEVELS: usize = 256;

/// The files that some tests are built from.
pub type Sources = BTreeMap<Utf8PathBuf, Source>;

pub struct Source {
    pub text: String,
    /// It has the offsets of `text`, but may have blanks in place of some of it.
    pub tree: SyntaxNode,
}

/// Which modules a walk enters.
#[derive(Clone, Copy)]
pub enum Reach<'a> {
    /// It enters those of the library and the binaries, and collects their items.
    Shipped,
    /// It enters test code too, and only collects files. Those of the inventory are its reference.
    Tested(&'a Inventory),
}

/// The files of these packages and of their tests and examples. A file that cannot be read, is past
/// the limits, or lies behind a link is left out.
pub fn tested_sources(workspace: &Workspace, packages: &[&Package], known: &Inventory) -> Sources {
    let mut sources = Sources::new();
    for package in packages {
        let mut walk = Walk::new(
            workspace,
            package,
            &Default::default(),
            Reach::Tested(known),
        );
        for file in tested_roots(workspace, package) {
            let mut standing = Standing {
                is_optional: true,
                ..Standing::default()
            };
            standing.skip("it is only read for its types");
            // What was read before a fault is kept.
            _ = walk.root(0, &file, standing);
        }
        sources.append(&mut walk.sources);
    }
    // A link could give one file two names.
    let root = workspace.root.canonicalize_utf8().unwrap_or_default();
    let is_plain = |path: Utf8PathBuf| {
        path.starts_with(&root) && path.canonicalize_utf8().is_ok_and(|real| real == path)
    };
    sources.retain(|file, _| known.files.contains_key(file) || is_plain(root.join(file)));
    sources
}

/// The root of each of its crates that can be part of a test.
pub fn tested_roots(workspace: &Workspace, package: &Package) -> Vec<Utf8PathBuf> {
    let declared = (workspace.metadata.packages.iter()).filter(|it| it.id == package.id);
    declared
        .flat_map(|it| &it.targets)
        .filter(|it| !(it.is_proc_macro() || it.is_custom_build() || it.is_bench()))
        .map(|it| paths::relative(&workspace.root, &it.src_path))
        .collect()
}

pub struct Walk<'a> {
    pub package: &'a Package,
    pub configuration: Configuration<'a>,
    pub reach: Reach<'a>,
    sources: Sources,
    pub macros: Macros,
    pub scopes: Vec<Scope>,
    pub found: Vec<Found>,
    pub unread: Vec<Unread>,
    /// The lines of files that `include!` brings in.
    included: BTreeMap<Utf8PathBuf, usize>,
    files: BTreeMap<Utf8PathBuf, SourceFile>,
    /// For each real path, the file's name and the macros that it leaves in scope.
    visited: HashMap<Utf8PathBuf, (Utf8PathBuf, Scope)>,
    parents: HashMap<Utf8PathBuf, Utf8PathBuf>,
    shared: BTreeSet<Utf8PathBuf>,
    no_std: bool,
}

/// An item, with what decides its name and its skip once the whole package is known.
pub struct Found {
    pub item: Item,
    pub conditions: Vec<String>,
    pub macro_calls: BTreeSet<String>,
    pub scope: usize,
}

/// The file and the line on disk of a `mod` declaration.
pub type Declaration<'a> = Option<(&'a Utf8Path, usize)>;

impl<'a> Walk<'a> {
    pub fn new(
        workspace: &'a Workspace,
        package: &'a Package,
        features: &FeatureSelection,
        reach: Reach<'a>,
    ) -> Self {
        Self {
            package,
            configuration: Configuration {
                workspace,
                features: package.active_features(features),
            },
            reach,
            sources: Sources::new(),
            macros: Macros::default(),
            scopes: Vec::new(),
            found: Vec::new(),
            unread: Vec::new(),
            included: BTreeMap::new(),
            files: BTreeMap::new(),
            visited: HashMap::new(),
            parents: HashMap::new(),
            shared: BTreeSet::new(),
            no_std: false,
        }
    }

    pub fn inventory(mut self) -> Result<Inventory> {
        for (index, root) in self.package.roots.iter().enumerate() {
            self.root(index, &root.file, self.root_standing(root))?;
        }
        Ok(self.finish())
    }

    /// Whether the walk passes over this item or file.
    pub fn skips(&self, node: &SyntaxNode) -> bool {
        match self.reach {
            Reach::Shipped => cfg::is_test_code(node),
            Reach::Tested(_) if node.kind() == SyntaxKind::MODULE => {
                syntax::item_name(node).is_some_and(|name| name.parse::<Variant>().is_ok())
            }
            Reach::Tested(_) => node.kind() != SyntaxKind::SOURCE_FILE,
        }
    }

    fn root(&mut self, root: usize, file: &Utf8Path, standing: Standing) -> Result<Scope> {
        let module = Module {
            root,
            path: Vec::new(),
            inline: Vec::new(),
            location: Location::beside(file),
            standing,
        };
        self.file(file, module, None)
    }

    /// Reads a module's file and those below it. Returns the macros that it leaves in scope.
    pub fn file(
        &mut self,
        file: &Utf8Path,
        mut module: Module,
        from: Declaration,
    ) -> Result<Scope> {
        let real = match self.absolute(file).canonicalize_utf8() {
            Ok(real) => real,
            Err(_) if module.standing.is_optional => return Ok(Scope::new()),
            Err(error) => {
                let problem = broken(format!("cannot read the module file {file}: {error}"));
                bail!(match from {
                    Some((parent, line)) => problem.at(parent, line),
                    None => problem.in_file(self.package.manifest()),
                })
            }
        };
        if let Some((first, scope)) = self.visited.get(&real) {
            self.shared.insert(first.clone());
            return Ok(scope.clone());
        }
        let (reference, tree, is_shallow) = match self.parse(file) {
            Ok(parsed) => parsed,
            Err(problem) if module.standing.is_optional && module.standing.skip.is_some() => {
                self.include(file);
                self.unread.push(Unread {
                    file: file.to_owned(),
                    line: problem.line.unwrap_or(1),
                    reason: problem.message,
                });
                return Ok(Scope::new());
            }
            Err(problem) => bail!(problem),
        };
        if self.skips(tree.syntax()) {
            return Ok(Scope::new());
        }
        if let Reach::Tested(_) = self.reach {
            let (text, tree) = (reference.text.clone(), tree.syntax().clone());
            self.sources.insert(file.to_owned(), Source { text, tree });
        }
        self.visited
            .insert(real.clone(), (file.to_owned(), Scope::new()));
        self.parents
            .extend(from.map(|(parent, _)| (file.to_owned(), parent.to_owned())));
        // It counts under any `cfg_attr`, as a variant must also build where there is no `std`.
        self.no_std |=
            from.is_none() && module.root == 0 && cfg::has_attribute(tree.syntax(), "no_std");
        module.standing = module.standing.inside(tree.syntax(), &self.configuration);
        let foreign = self.foreign(file, &real);
        let is_foreign = foreign.is_some();
        module.standing.skip = module.standing.skip.or(foreign);

        let mut scan = Scan {
            file,
            reference: &reference,
            code: CodeLines::of(&reference.text, tree.syntax()),
            is_shallow,
            walk: self,
        };
        let scope = scan.module(tree.syntax(), &module)?;
        let source = SourceFile {
            code_lines: scan.code.total(),
            reference,
            root: module.root,
            module: module.path,
            attributes: tree
                .attrs()
                .map(|it| syntax::compact(it.syntax()))
                .collect(),
            skip: module.standing.skip,
            is_foreign,
        };
        self.files.insert(file.to_owned(), source);
        self.visited.insert(real, (file.to_owned(), scope.clone()));
        Ok(scope)
    }

    /// Counts the lines of a file that is compiled, but that we do not parse.
    pub fn include(&mut self, file: &Utf8Path) {
        if let Ok(text) = self.read(file) {
            let tokens = syntax::lex(&text, self.package.edition).map(|(_, range)| range);
            let lines = CodeLines::of_tokens(&text, tokens).total();
            self.included.insert(file.to_owned(), lines);
        }
    }

    fn absolute(&self, file: &Utf8Path) -> Utf8PathBuf {
        self.configuration.workspace.root.join(file)
    }

    fn root_standing(&self, root: &CrateRoot) -> Standing {
        let mut standing = Standing::default();
        if root.is_proc_macro {
            standing.skip("a procedural macro runs in the compiler, not in a replica");
        }
        let is_off = |name: &&String| {
            self.package.features.contains_key(*name)
                && !self.configuration.features.contains(*name)
        };
        if let Some(feature) = root.required_features.iter().find(is_off) {
            standing.skip(format!("its binary needs the feature `{feature}`"));
            standing.is_optional = true;
        }
        standing
    }

    fn read(&self, file: &Utf8Path) -> Result<String, Problem> {
        let path = self.absolute(file);
        let unreadable = |why: String| broken(format!("cannot read {file}: {why}")).in_file(file);
        let metadata = path.metadata().map_err(|it| unreadable(it.to_string()))?;
        if !metadata.is_file() {
            return Err(unreadable("it is not a regular file".to_owned()));
        }
        if metadata.len() > Limits::FILE.bytes as u64 {
            let why = format!("it is larger than {} MiB", Limits::FILE.bytes >> 20);
            return Err(past_limits(file, &why).in_file(file));
        }
        let bytes = std::fs::read(path).map_err(|it| unreadable(it.to_string()))?;
        let text = String::from_utf8(bytes).map_err(|_| {
            unreadable("it is not UTF-8".to_owned()).help("save it as UTF-8, as rustc demands")
        })?;
        if syntax::text::ends_lines_in_bare_returns(&text) {
            let why = "its lines end in a bare carriage return".to_owned();
            return Err(unreadable(why).help("save it with LF or CRLF line endings"));
        }
        Ok(text)
    }

    /// The result also tells whether the whole file is within the limits for one function.
    fn parse(&self, file: &Utf8Path) -> Result<(Reference, ast::SourceFile, bool), Problem> {
        let edition = self.package.edition;
        let reference = match self.reach {
            Reach::Shipped => addition::strip(&self.read(file)?),
            Reach::Tested(known) => match known.files.get(file) {
                Some(known) => known.reference.clone(),
                None => Reference {
                    text: self.read(file)?,
                    ..Reference::default()
                },
            },
        };
        let (parsed, is_shallow) =
            match syntax::parse_within(&reference.text, edition, Limits::FUNCTION) {
                Err(invalid) if invalid.past_limits => {
                    (syntax::parse(&reference.text, edition), false)
                }
                parsed => (parsed, true),
            };
        let tree = parsed.map_err(|invalid| {
            let problem = if invalid.past_limits {
                past_limits(file, &invalid.message)
            } else {
                broken(format!("syntax error: {}", invalid.message))
            };
            problem.at(file, reference.line_on_disk(invalid.line))
        })?;
        Ok((reference, tree, is_shallow))
    }

    /// Why the file is not this package's to edit.
    fn foreign(&self, file: &Utf8Path, real: &Utf8Path) -> Option<String> {
        let workspace = self.configuration.workspace;
        let home = self.absolute(&self.package.dir).canonicalize_utf8().ok()?;
        let inside = file.strip_prefix(&self.package.dir).ok();
        let why = match inside.filter(|path| !path.starts_with("..")) {
            _ if file.starts_with("..") => "lies outside the workspace's folder",
            None => "lies outside the package",
            Some(_) if !real.starts_with(&home) => "is a symbolic link that leaves the package",
            Some(path) if home.join(path) != real => "is reached through a symbolic link",
            Some(_) => &format!(
                "is also compiled by the package `{}`",
                workspace.borrower(self.package, real)?
            ),
        };
        Some(format!("{file} {why}"))
    }

    fn finish(mut self) -> Inventory {
        for (name, file) in &mut self.files {
            let mut lineage = std::iter::successors(Some(name), |it| self.parents.get(*it));
            if let Some(shared) = lineage.find(|it| self.shared.contains(*it)) {
                let why = format!("{shared} is compiled as more than one module");
                file.skip.get_or_insert(why);
            }
        }
        self.found
            .sort_by(|one, other| one.item.file.cmp(&other.item.file));
        let (mut items, mut conditions) = (Vec::new(), Vec::new());
        for mut found in self.found {
            let (item, scope) = (&mut found.item, &self.scopes[found.scope]);
            item.skip = (item.skip.take())
                .or_else(|| self.files[&item.file].skip.clone())
                .or_else(|| {
                    self.macros
                        .hazard(&found.macro_calls, scope, item.range.start)
                });
            items.push(found.item);
            conditions.push(found.conditions);
        }
        naming::disambiguate(&mut items, &conditions);
        self.unread.sort_by(|one, other| one.file.cmp(&other.file));
        let parsed = self.files.values().map(|file| file.code_lines);
        Inventory {
            edition: self.package.edition,
            no_std: self.no_std,
            code_lines: parsed.chain(self.included.into_values()).sum(),
            files: self.files,
            positions: (items.iter().map(|item| item.id.clone()).zip(0..)).collect(),
            items,
            unread: self.unread,
            index: Default::default(),
            helpers: Default::default(),
        }
    }
}

fn broken(message: String) -> Problem {
    Problem::new(message)
        .help("the crate must build as it is: see what `cargo check` says")
        .exit(Exit::ReferenceBroken)
}

pub fn past_limits(file: &Utf8Path, why: &str) -> Problem {
    Problem::new(format!("{file} is past the limits of this tool: {why}"))
        .help("split it up, or bring generated code in with `include!`")
}
