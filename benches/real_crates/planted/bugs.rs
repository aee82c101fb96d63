//! The bugs of `examples/pbft/planted`: putting them into a copy, and seeing which a build has.

use std::collections::BTreeSet;
use std::ops::Range;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use syn::spanned::Spanned;
use syn::visit::Visit;

use crate::corpus::Checkout;
use crate::measure::Measured;

const TESTS: &str = "protocol/tests/protocol";

#[derive(Deserialize)]
pub struct Bug {
    /// It is also the name of the test that triggers it.
    pub id: String,
    pub item: String,
    file: String,
    original: String,
    planted: String,
}

pub fn read(folder: &Path) -> Result<Vec<Bug>> {
    #[derive(Deserialize)]
    struct File {
        bug: Vec<Bug>,
    }
    let text = fs_err::read_to_string(folder.join("bugs.toml"))?;
    Ok(toml_edit::de::from_str::<File>(&text)?.bug)
}

impl Bug {
    pub fn plant(&self, workspace: &Path) -> Result<()> {
        let path = workspace.join(&self.file);
        let source = fs_err::read_to_string(&path)?;
        let places = source.matches(&self.original).count();
        ensure!(places == 1, "`{}` fits {places} places", self.id);
        Ok(fs_err::write(
            path,
            source.replace(&self.original, &self.planted),
        )?)
    }

    /// Puts an author's function in place of the sound one, or else plants the bug.
    pub fn install(&self, workspace: &Path, author: &Path) -> Result<()> {
        let name = self.item.rsplit("::").next().unwrap_or_default();
        let offer = author.join(&self.file);
        let offer = if offer.exists() {
            fs_err::read_to_string(offer)?
        } else {
            String::new()
        };
        let Some(own) = functions(&offer, name)?.pop() else {
            return self.plant(workspace);
        };
        let path = workspace.join(&self.file);
        let mut source = fs_err::read_to_string(&path)?;
        let holds_it = |it: &Range<usize>| source[it.clone()].contains(&self.original);
        let place = functions(&source, name)?.into_iter().find(holds_it);
        let place = place.with_context(|| format!("`{}` fits no function", self.id))?;
        source.replace_range(place, &offer[own]);
        Ok(fs_err::write(path, source)?)
    }
}

/// No author or gate may see these tests, so they are added last.
pub fn add_triggers(folder: &Path, workspace: &Path) -> Result<()> {
    let tests = workspace.join(TESTS);
    fs_err::write(
        tests.join("triggers.rs"),
        fs_err::read(folder.join("triggers.rs"))?,
    )?;
    let main = fs_err::read_to_string(tests.join("main.rs"))?;
    Ok(fs_err::write(
        tests.join("main.rs"),
        main + "mod triggers;\n",
    )?)
}

/// The ids of the bugs whose triggers pass in this build.
pub fn absent(checkout: &Checkout, features: &str) -> Result<BTreeSet<String>> {
    let mut cargo = checkout.command(env!("CARGO"));
    cargo.args([
        "test",
        "-p",
        "pbft",
        "--test",
        "protocol",
        "--features",
        features,
    ]);
    let run = Measured::of(cargo.arg("triggers::"))?;
    let has_run = run.stdout.contains("test result:");
    ensure!(has_run, "the triggers did not run:\n{}", run.stderr);
    let passed = |line: &str| {
        let name = line.strip_prefix("test triggers::")?;
        Some(name.strip_suffix(" ... ok")?.to_owned())
    };
    Ok(run.stdout.lines().filter_map(passed).collect())
}

/// Where each method of this name stands, from its signature on.
fn functions(source: &str, name: &str) -> Result<Vec<Range<usize>>> {
    struct Named<'a>(&'a str, Vec<Range<usize>>);
    impl Visit<'_> for Named<'_> {
        fn visit_impl_item_fn(&mut self, function: &syn::ImplItemFn) {
            if function.sig.ident == self.0 {
                let [first, last] = [function.sig.span(), function.block.span()];
                self.1.push(first.byte_range().start..last.byte_range().end);
            }
        }
    }
    let mut named = Named(name, Vec::new());
    named.visit_file(&syn::parse_str(source)?);
    Ok(named.1)
}
