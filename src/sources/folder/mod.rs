//! `--from DIR`: candidates written elsewhere.

pub mod declaration;
mod matching;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;

use anyhow::{Result, bail};
use camino::{Utf8Path, Utf8PathBuf};
use ra_ap_syntax::Direction;
use ra_ap_syntax::ast::{self, AstNode};
use walkdir::{DirEntry, WalkDir};

use self::declaration::Declaration;
use super::helpers::Helpers;
use super::{Proposal, contents, departures};
use crate::domain::{Events, Problem, Variant};
use crate::items::{Function, Inventory, Item, addition};
use crate::syntax::nesting::{self, Limits};
use crate::syntax::{self, Lines};
use crate::workspace::{Edition, Package, Workspace};

/// A file may be this many times as large as its reference, and the spare bytes larger.
const GROWTH: usize = 4;
const SPARE_BYTES: usize = 256 << 10;
const MIRRORING: &str =
    "name a folder that mirrors the package, as `DIR/src/lib.rs` does `src/lib.rs`";

/// Reads the candidates in `dir`, and warns of each function there that matches no item.
pub fn read<'a>(
    dir: &Utf8Path,
    workspace: &Workspace,
    package: &Package,
    inventory: &'a Inventory,
) -> Result<Vec<Proposal<'a>>> {
    if !dir.is_dir() {
        bail!(Problem::new(format!("`--from {dir}` is not a folder")).help(MIRRORING));
    }
    let declaration = Declaration::read(dir, package)?;
    let mut items: BTreeMap<&Utf8Path, Vec<&Item>> = BTreeMap::new();
    for item in &inventory.items {
        items.entry(&item.file).or_default().push(item);
    }
    let (events, edition) = (&workspace.events, inventory.edition);
    let mut proposals = Vec::new();
    // A mirror of the workspace need not have a folder for each member.
    let is_for_others = !package.dir.as_str().is_empty()
        && (workspace.members.iter()).any(|member| has_folder_for(dir, member));
    for (name, source) in inventory.files.iter().filter(|_| !is_for_others) {
        let path = dir.join(package.relative(name));
        // For a file outside the package, this path leaves `dir`.
        if !is_inside(name, package) || !path.exists() {
            continue;
        }
        let items = items.get(name.as_path()).map_or(&[][..], Vec::as_slice);
        match candidates(&path, &source.reference.text, items, edition, events) {
            Ok(found) => proposals.extend(found.into_iter().map(|(item, above, code)| Proposal {
                item,
                departures: departures::read("", &(above + &code), item, inventory),
                code: Ok(code),
                author: declaration.author_of(item),
            })),
            Err(problem) => events.warning(&problem),
        }
    }
    let strays = unclaimed(dir, workspace, package);
    if let Some(stray) = strays.first()
        && !workspace.members.iter().any(|member| mirrors(dir, member))
    {
        let problem = Problem::new(format!("`--from {dir}` holds no file that the package has"));
        bail!(problem.in_file(stray).help(MIRRORING));
    }
    for stray in strays {
        let problem = Problem::new("the package has no such file, so its functions match no item");
        events.warning(&problem.in_file(stray).help(MIRRORING));
    }
    Ok(proposals)
}

/// The functions of one file that differ from the reference, each with the comments above it and
/// with the helpers that it needs.
fn candidates<'a>(
    path: &Utf8Path,
    reference: &str,
    items: &[&'a Item],
    edition: Edition,
    events: &Events,
) -> Result<Vec<(&'a Item, String, String)>, Problem> {
    let unusable = |why: &dyn std::fmt::Display| {
        Problem::new(format!("no candidate is taken from this file: {why}")).in_file(path)
    };
    let most_bytes = SPARE_BYTES + GROWTH * reference.len();
    let text = read_within(path, most_bytes).map_err(|why| unusable(&why))?;
    let stripped = addition::strip(&text);
    let file = syntax::parse(&stripped.text, edition).map_err(|invalid| {
        unusable(&invalid.message).at(path, stripped.line_on_disk(invalid.line))
    })?;
    let reference = syntax::parse(reference, edition).map_err(|invalid| unusable(&invalid))?;
    let most = contents::SPARE_DEFINITIONS + GROWTH * contents::count_definitions(&reference);
    if contents::count_definitions(&file) > most {
        return Err(unusable(&format!("it has more than {most} definitions")));
    }

    let (matched, unmatched) = matching::pair(&file, items, edition);
    let mut helpers = Helpers::new(&file, &reference, &unmatched);
    let mut found = Vec::new();
    for (item, syntax) in matched {
        let Some(function) = Function::of(&syntax) else {
            continue;
        };
        // Past the limits it has no fingerprint, and the `shape` gate refuses it.
        let is_reference = function == item.function
            || nesting::check(function.text(), edition, Limits::FUNCTION).is_ok()
                && function.fingerprint(edition) == item.function.fingerprint(edition);
        if !is_reference && !is_blank(&syntax) {
            found.push((
                item,
                comments_above(&syntax),
                helpers.move_into(&syntax, &function),
            ));
        }
    }
    let lines = Lines::of(&stripped.text);
    for function in unmatched.iter().filter(|it| !helpers.was_moved(it)) {
        let start = function.fn_token().map(|it| it.text_range().start());
        let line = stripped.line_on_disk(lines.number(start.map_or(0, usize::from)));
        let name = contents::qualified_name(function);
        let problem = Problem::new(format!("`{name}` matches no item")).at(path, line);
        events.warning(&problem.help("keep the reference's file, function name and `impl` header"));
    }
    Ok(found)
}

/// All that stands between the function's keyword and the definition before it.
fn comments_above(function: &ast::Fn) -> String {
    let node = function.syntax();
    let earlier = node.siblings_with_tokens(Direction::Prev).skip(1);
    let earlier = earlier.take_while(|it| it.kind().is_trivia());
    let mut above = Vec::from_iter(earlier.map(|it| it.to_string()));
    above.reverse();
    let length = syntax::start_after_visibility(node) - syntax::bytes(node.text_range()).start;
    above.concat() + &node.to_string()[..length]
}

fn read_within(path: &Utf8Path, most_bytes: usize) -> Result<String, String> {
    let is_plain = |it: std::fs::Metadata| it.is_file() && it.len() <= most_bytes as u64;
    if !path.metadata().is_ok_and(is_plain) {
        let most = most_bytes >> 10;
        return Err(format!("it is not a regular file of at most {most} KiB"));
    }
    std::fs::read_to_string(path).map_err(|error| error.to_string())
}

/// Whether its body starts with `todo!()`, as `blank` left it.
fn is_blank(function: &ast::Fn) -> bool {
    function.body().is_some_and(|body| {
        let tokens = syntax::tokens(body.syntax()).skip(1).take(2);
        tokens
            .map(|token| token.text().to_owned())
            .eq(["todo", "!"])
    })
}

/// Whether `dir` has the package's source folder, as seen from the package or from the workspace.
fn mirrors(dir: &Utf8Path, package: &Package) -> bool {
    let mut folders = package.roots.iter().filter_map(|root| root.file.parent());
    folders.any(|folder| dir.join(folder).is_dir() || dir.join(package.relative(folder)).is_dir())
}

/// Whether `dir` has the source folder of a member that lies below the workspace's root.
fn has_folder_for(dir: &Utf8Path, member: &Package) -> bool {
    let mut folders = member.roots.iter().filter_map(|root| root.file.parent());
    !member.dir.as_str().is_empty() && folders.any(|folder| dir.join(folder).is_dir())
}

/// The files of `dir` that neither the package nor another member has a use for.
fn unclaimed(dir: &Utf8Path, workspace: &Workspace, package: &Package) -> Vec<Utf8PathBuf> {
    let mut strays = strays(dir, &workspace.root.join(&package.dir), package.edition);
    strays.retain(|stray| {
        let file = stray.strip_prefix(dir).unwrap_or(stray);
        let is_meant_for = |member: &Package| {
            (!member.dir.as_str().is_empty() && file.starts_with(&member.dir))
                || workspace.root.join(&member.dir).join(file).exists()
        };
        let mut others = workspace.members.iter().filter(|it| it.id != package.id);
        !others.any(is_meant_for)
    });
    strays
}

fn is_inside(file: &Utf8Path, package: &Package) -> bool {
    file.strip_prefix(&package.dir)
        .is_ok_and(|rest| !rest.starts_with(".."))
}

/// The files of `dir` with functions that are no tests, and that the package in `home` lacks.
fn strays(dir: &Utf8Path, home: &Utf8Path, edition: Edition) -> Vec<Utf8PathBuf> {
    let is_source = |entry: &DirEntry| {
        let name = entry.file_name().to_string_lossy();
        let is_other_target = matches!(&*name, "tests" | "benches" | "examples" | "build.rs");
        let is_apart = ["Cargo.toml", "CACHEDIR.TAG"].map(|it| entry.path().join(it).exists());
        entry.depth() == 0
            || !(name.starts_with('.')
                || name.parse::<Variant>().is_ok()
                || is_apart.contains(&true)
                || (entry.depth() == 1 && is_other_target))
    };
    let entries = WalkDir::new(dir).sort_by_file_name().into_iter();
    let files = entries.filter_entry(is_source).flatten();
    files
        .filter(|entry| entry.file_type().is_file())
        .filter_map(|entry| Utf8PathBuf::from_path_buf(entry.path().to_owned()).ok())
        .filter(|path| path.extension() == Some("rs"))
        .filter(|path| !home.join(path.strip_prefix(dir).unwrap_or(path)).exists())
        .filter(|path| {
            let text = read_within(path, SPARE_BYTES).unwrap_or_default();
            let file = syntax::parse(&text, edition);
            !text.contains("#[test]") && file.is_ok_and(|it| !contents::functions(&it).is_empty())
        })
        .collect()
}
