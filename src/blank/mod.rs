//! A copy of the workspace without function bodies, for an author who must not see them.

mod copy;
mod evaluated;
mod stub;

use std::collections::HashSet;

use anyhow::{Result, bail};
use camino::Utf8Path;
use ra_ap_syntax::ast::{self, AstNode};

use self::copy::WorkspaceCopy;
use self::evaluated::Evaluated;
use crate::domain::{Events, Problem};
use crate::items::Item;
use crate::layout::InstalledPackage;
use crate::sources::folder::declaration;
use crate::syntax::{self, Patch, text};
use crate::workspace::{Files, Workspace};

const BRIEF_FILE: &str = "DIVERSIFY-BRIEF.md";
const BRIEF: &str = include_str!("../../templates/brief.md");
/// Blank bodies leave most of a crate unused, which must not fail under `deny(warnings)`.
const ALLOWANCE: &str = "#![allow(unused, unfulfilled_lint_expectations, unreachable_code)]";
/// A shorter body may well be written twice by chance.
const LEAST_TELLING_LINES: usize = 4;

#[derive(Default)]
pub struct Blank<'a> {
    pub hidden: Vec<&'a Item>,
    /// The bodies that the copy needs in order to compile, and why.
    pub kept: Vec<(&'a Item, &'static str)>,
}

impl<'a> Blank<'a> {
    /// `wanted` are the items of each package whose bodies are to go.
    pub fn write(
        workspace: &Workspace,
        wanted: &[(&'a InstalledPackage, Vec<&'a Item>)],
        dir: &Utf8Path,
    ) -> Result<Self> {
        if dir.exists() && !dir.read_dir().is_ok_and(|mut it| it.next().is_none()) {
            bail!(Problem::new(format!("{dir} is not an empty folder")).help("name a new folder"));
        }
        let mut copy = WorkspaceCopy::read(workspace)?;
        let evaluated = Evaluated::find(copy.sources());
        let mut blank = Self::default();
        for (installed, items) in wanted {
            let mut items = items.clone();
            items.retain(|item| workspace.files().is_shareable(&item.file));
            blank.empty_bodies(installed, &items, &evaluated, &mut copy);
        }
        warn_of_ignored_sources(workspace, wanted);
        blank.warn_of_leaks(&copy, &workspace.events);
        copy.add(BRIEF_FILE, BRIEF.to_owned());
        copy.add(
            declaration::FILE,
            blank.declaration(workspace.files(), wanted),
        );
        copy.write(workspace, dir)?;
        Ok(blank)
    }

    fn empty_bodies(
        &mut self,
        installed: &InstalledPackage,
        items: &[&'a Item],
        evaluated: &Evaluated,
        copy: &mut WorkspaceCopy,
    ) {
        let edition = installed.inventory.edition;
        let mut patch = Patch::new();
        for item in items.iter().rev() {
            let text = installed.inventory.text(&item.file);
            let body = match stub::body(&item.function.syntax(edition)) {
                _ if !copy.holds(&item.file) => Err("its file is not the workspace's own"),
                _ if evaluated.contains(item) => Err("constants need it at compile time"),
                body => body.ok_or("no stand-in is known for the `impl Trait` that it returns"),
            };
            match body {
                Ok(body) => {
                    let end = item.function_start + item.function.text().len();
                    let range = end - item.function.body().len()..end;
                    let block = block(&body, text, item.function_start);
                    patch.add(&item.file, (range, block), ());
                    self.hidden.push(item);
                }
                Err(why) => self.kept.push((item, why)),
            }
        }
        for (file, text) in patch.apply(|file| installed.inventory.text(file)).changes {
            copy.add(file, text.unwrap_or_default());
        }
        for root in &installed.package.roots {
            if let Some(text) = copy.text_mut(&root.file)
                && let Ok(file) = syntax::parse(text, edition)
            {
                allow_unused(text, &file);
            }
        }
    }

    /// A second copy of the sources, as in a folder of candidates, would show what we just hid.
    fn warn_of_leaks(&self, copy: &WorkspaceCopy, events: &Events) {
        let telling = self
            .hidden
            .iter()
            .filter(|it| it.code_lines >= LEAST_TELLING_LINES);
        let bodies: HashSet<_> = telling.map(|item| item.function.body()).collect();
        for (file, _, tree) in copy.sources() {
            let functions = tree.descendants().filter_map(ast::Fn::cast);
            if functions
                .filter_map(|it| it.body())
                .any(|it| bodies.contains(&*it.to_string()))
            {
                let problem = Problem::new("this file of the copy repeats a hidden body");
                let help = "edit or delete it before you hand the copy on";
                events.warning(&problem.in_file(file).help(help));
            }
        }
    }

    fn declaration(&self, files: &Files, wanted: &[(&InstalledPackage, Vec<&Item>)]) -> String {
        let hidden: HashSet<_> = self
            .hidden
            .iter()
            .map(|item| (&item.file, &item.id))
            .collect();
        let all = wanted
            .iter()
            .flat_map(|(installed, _)| &installed.inventory.items);
        let all = all.filter(|item| files.is_shareable(&item.file));
        let shown = all.filter(|item| !hidden.contains(&(&item.file, &item.id)));
        let shown: String = shown
            .map(|item| format!("    {},\n", toml_edit::Value::from(&item.id.0)))
            .collect();
        format!(
            "# Set this to false if the author saw the original bodies.\nblind = true\n\
             # Who wrote the bodies. Left empty, it is this folder's name.\nauthor = \"\"\n\
             # The items whose bodies this copy shows. They do not count as blind.\nshown = [\n{shown}]\n"
        )
    }
}

fn warn_of_ignored_sources(workspace: &Workspace, wanted: &[(&InstalledPackage, Vec<&Item>)]) {
    let sources = wanted.iter().flat_map(|(it, _)| it.inventory.files.keys());
    for file in sources.filter(|file| !workspace.files().is_shareable(file)) {
        let problem = Problem::new("git ignores this source file, so the copy lacks it");
        let help = "the copy will not compile until you add a file that the author may see";
        workspace.events.warning(&problem.in_file(file).help(help));
    }
}

/// `lines` in braces, indented like the line of `text` that holds `offset`.
fn block(lines: &str, text: &str, offset: usize) -> String {
    let margin = text::indentation(text, offset);
    let lines: String = lines
        .lines()
        .map(|it| format!("{margin}    {it}\n"))
        .collect();
    format!("{{\n{lines}{margin}}}").replace('\n', text::newline(text))
}

/// Our line comes after the crate's own attributes, so that it overrides them.
fn allow_unused(text: &mut String, root: &ast::SourceFile) {
    let first = root
        .syntax()
        .children()
        .find(|it| ast::Item::can_cast(it.kind()));
    if let Some(first) = first {
        let line = format!("{ALLOWANCE}\n\n").replace('\n', text::newline(text));
        text.insert_str(first.text_range().start().into(), &line);
    }
}
