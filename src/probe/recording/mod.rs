//! The hooks through which the runtime records effects. They need no types, and change no line
//! numbers.

mod boundary;
mod calls;
mod closures;
mod expressions;
mod names;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use camino::{Utf8Path, Utf8PathBuf};
use ra_ap_syntax::{AstNode, SyntaxKind, SyntaxNode, ast};

pub use self::boundary::Boundary;
pub use self::calls::{Place, unrecorded_hook};
pub use self::closures::stateful_callbacks;
pub use self::names::Names;
use crate::items::{Function, Index, Sources, cfg};
use crate::lab::Subject;
use crate::syntax;
use crate::workspace::Edition;

/// What the sources say about the calls in any of their functions.
pub struct Recording<'a> {
    /// A build without comparisons needs no hooks.
    pub is_wanted: bool,
    pub names: Names<'a>,
    /// By the file and the start of their functions.
    boundaries: BTreeMap<(&'a Utf8Path, usize), Boundary>,
    pub others: Vec<Other>,
}

/// A function with hooks that is no item: it is a test double's, or another package's.
pub struct Other {
    pub name: String,
    pub file: Utf8PathBuf,
    pub range: Range<usize>,
    /// The text with all hooks comes first, and then ever simpler ones.
    pub texts: Vec<String>,
}

/// Whose a function is.
#[derive(Clone, Copy, PartialEq)]
enum Origin {
    Item,
    /// It ships in a member that the package depends on.
    Dependency,
    Tests,
}

impl<'a> Recording<'a> {
    pub fn new(subject: Subject, sources: &'a Sources, index: &'a Index) -> Self {
        let functions = functions(subject, sources);
        let used_as_objects = boundary::traits_used_as_objects(sources);
        let mut boundaries = BTreeMap::new();
        let mut methods = BTreeSet::new();
        for (file, function, origin) in &functions {
            let is_double = *origin == Origin::Tests;
            if let Some(boundary) = Boundary::of(function, is_double, &used_as_objects, index) {
                methods.insert(boundary.name.clone());
                boundaries.insert((*file, start(function)), boundary);
            }
        }
        let names = Names { index, methods };
        let mut others = Vec::new();
        for (file, syntax, origin) in functions.iter().filter(|it| it.2 != Origin::Item) {
            let boundary = boundaries.get(&(*file, start(syntax)));
            let Some(function) = Function::of(syntax) else {
                continue;
            };
            let place = Place {
                number: subject.inventory.items.len() + others.len(),
                implementation: 0,
                is_inherent: boundary::block_of(syntax).is_some_and(|it| it.trait_().is_none()),
            };
            let range = start(syntax)..start(syntax) + function.text().len();
            let texts = texts(
                &function,
                *origin,
                boundary,
                &names,
                place,
                subject.inventory.edition,
            );
            if texts[0] != function.text() {
                let name = syntax::item_name(syntax.syntax()).unwrap_or_default();
                others.push(Other {
                    name,
                    file: file.to_path_buf(),
                    range,
                    texts,
                });
            }
        }
        Self {
            is_wanted: !sources.is_empty(),
            names,
            boundaries,
            others,
        }
    }

    pub fn boundary(&self, file: &Utf8Path, function_start: usize) -> Option<Boundary> {
        self.boundaries.get(&(file, function_start)).cloned()
    }
}

/// What a test double calls is behind its boundary, and needs no hooks.
fn texts(
    function: &Function,
    origin: Origin,
    boundary: Option<&Boundary>,
    names: &Names,
    place: Place,
    edition: Edition,
) -> Vec<String> {
    let entered = |body: &str| match boundary {
        Some(boundary) => boundary.around(function, body, edition),
        None => format!(
            "{}{body}",
            function
                .text()
                .strip_suffix(function.body())
                .unwrap_or_default()
        ),
    };
    let recorded = (origin == Origin::Dependency).then(|| names.record(function, place, edition));
    match recorded.flatten().filter(|it| it != function) {
        None => vec![entered(function.body())],
        Some(recorded) => {
            let name = function.syntax(edition).syntax().clone();
            let hook = unrecorded_hook(&syntax::item_name(&name).unwrap_or_default());
            vec![
                entered(recorded.body()),
                entered(&format!("{{ {hook} {} }}", function.body())),
            ]
        }
    }
}

/// Whether no function around `node` gets new text. A test may declare its doubles inside itself.
pub fn is_outside_rewriting(node: &SyntaxNode) -> bool {
    let mut around = node
        .ancestors()
        .skip(1)
        .filter(|it| it.kind() == SyntaxKind::FN);
    let is_method = |it: &SyntaxNode| {
        it.parent()
            .is_some_and(|it| it.kind() == SyntaxKind::ASSOC_ITEM_LIST)
    };
    around.all(|it| !is_method(&it) && it.ancestors().any(|it| cfg::is_test_code(&it)))
}

fn functions<'a>(subject: Subject, sources: &'a Sources) -> Vec<(&'a Utf8Path, ast::Fn, Origin)> {
    let Subject {
        workspace,
        package,
        inventory,
        ..
    } = subject;
    let is_dependency = |file: &Utf8Path| {
        let holders = workspace
            .members
            .iter()
            .filter(|it| file.starts_with(&it.dir));
        holders
            .max_by_key(|it| it.dir.as_str().len())
            .is_some_and(|holder| {
                let is_test = ["tests", "examples"]
                    .iter()
                    .any(|it| file.starts_with(holder.dir.join(it)));
                let is_used = workspace
                    .linked(package)
                    .iter()
                    .any(|it| it.name == holder.name);
                holder.name != package.name && is_used && !is_test
            })
    };
    let mut functions = Vec::new();
    for (file, source) in sources {
        let (items, ships) = (inventory.items_in(file), is_dependency(file));
        for function in source.tree.descendants().filter_map(ast::Fn::cast) {
            if function.body().is_none() || !is_outside_rewriting(function.syntax()) {
                continue;
            }
            let origin = if items.iter().any(|it| it.range.contains(&start(&function))) {
                Origin::Item
            } else if ships
                && !function
                    .syntax()
                    .ancestors()
                    .any(|it| cfg::is_test_code(&it))
            {
                Origin::Dependency
            } else {
                Origin::Tests
            };
            functions.push((file.as_path(), function, origin));
        }
    }
    functions
}

fn start(function: &ast::Fn) -> usize {
    syntax::start_after_visibility(function.syntax())
}
