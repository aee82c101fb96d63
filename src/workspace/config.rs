//! The parts of cargo's own configuration that we must know.

use std::env;

use anyhow::Result;
use camino::{Utf8Path, Utf8PathBuf};
use cargo_metadata::cargo_platform::{Cfg, Platform};
use itertools::Itertools;
use toml_edit::{DocumentMut, Item};

use super::manifest::{self, Patch, entries, lookup};
use super::paths::normalize;

/// The configuration files that cargo reads, the one that wins first.
pub struct CargoConfig {
    pub files: Vec<ConfigFile>,
}

pub struct ConfigFile {
    pub path: Utf8PathBuf,
    pub document: DocumentMut,
    /// What its relative paths start from.
    pub base: Utf8PathBuf,
}

impl CargoConfig {
    pub fn read(dir: &Utf8Path) -> Self {
        let mut folders: Vec<_> = dir.ancestors().map(|dir| dir.join(".cargo")).collect();
        folders.extend(cargo_home().filter(|home| !folders.contains(home)));
        let mut config = Self { files: Vec::new() };
        for folder in folders {
            let paths = ["config", "config.toml"].map(|name| folder.join(name));
            if let Some(path) = paths.into_iter().find(|path| path.is_file()) {
                config.load(path);
            }
        }
        config
    }

    /// The program that a key of `[build]`, or its variable, names.
    pub fn program(&self, key: &str) -> Option<Utf8PathBuf> {
        let variable = key.to_uppercase().replace('-', "_");
        let set = env::var(&variable).or_else(|_| env::var(format!("CARGO_BUILD_{variable}")));
        let program = set.ok().or_else(|| {
            let (file, name) = self.get(&["build", key])?;
            Some(file.locate(name.as_str()?))
        })?;
        (!program.is_empty()).then(|| program.into())
    }

    pub fn targets(&self) -> Vec<String> {
        if let Ok(target) = env::var("CARGO_BUILD_TARGET") {
            return vec![target];
        }
        let target = self.get(&["build", "target"]);
        target.map(|(_, it)| words(it)).unwrap_or_default()
    }

    /// The command that runs executables for `triple`, or nothing.
    pub fn runner(
        &self,
        triple: &str,
        cfgs: impl FnOnce() -> Result<Vec<Cfg>>,
    ) -> Result<Vec<String>> {
        let name = triple.to_uppercase().replace(['-', '.'], "_");
        if let Ok(runner) = env::var(format!("CARGO_TARGET_{name}_RUNNER")) {
            return Ok(runner.split_whitespace().map(str::to_owned).collect());
        }
        let mut runners = Vec::new();
        for file in &self.files {
            let targets = file.document.get("target").and_then(Item::as_table_like);
            for (key, table) in targets.iter().flat_map(|targets| targets.iter()) {
                let mut runner = table.get("runner").map(words).unwrap_or_default();
                if let Some(program) = runner.first_mut() {
                    *program = file.locate(program);
                    runners.push((key, runner));
                }
            }
        }
        let mut found = runners.iter().find(|(key, _)| *key == triple);
        if found.is_none() && !runners.is_empty() {
            let cfgs = cfgs()?;
            let fits = |platform: Platform| platform.matches(triple, &cfgs);
            found = runners.iter().find(|(key, _)| key.parse().is_ok_and(fits));
        }
        Ok(found.map(|(_, runner)| runner.clone()).unwrap_or_default())
    }

    /// Lists the patches that have a path and that no other file overrides.
    pub fn patches(&self) -> Vec<Patch> {
        (self.files.iter())
            .flat_map(|file| manifest::patches(&file.document, &file.base))
            .unique_by(|patch| (patch.source.clone(), patch.key.clone()))
            .collect()
    }

    /// Lists the variables that `[env]` sets to a `relative` path, each with its absolute one.
    pub fn path_variables(&self) -> Vec<(&str, Utf8PathBuf)> {
        let variables = (self.files.iter())
            .flat_map(|file| entries(file.document.get("env")).map(move |entry| (file, entry)))
            .unique_by(|(_, (name, _))| *name);
        let paths = variables.filter_map(|(file, (name, entry))| {
            let path = file.base.join(entry.get("value")?.as_str()?);
            entry.get("relative")?.as_bool()?.then_some((name, path))
        });
        paths.collect()
    }

    /// The folders that any `rustflags` name with `-L`. Rustc starts in `root`.
    pub fn library_folders(&self, root: &Utf8Path) -> Vec<Utf8PathBuf> {
        let tables = self.files.iter().flat_map(|file| {
            let targets = entries(file.document.get("target")).map(|(_, table)| table);
            targets.chain(file.document.get("build"))
        });
        let mut flags: Vec<_> = (tables.filter_map(|it| it.get("rustflags")))
            .flat_map(words)
            .collect();
        for (name, value) in env::vars_os() {
            let (name, value) = (name.to_string_lossy(), value.to_string_lossy());
            if name == "CARGO_ENCODED_RUSTFLAGS" {
                flags.extend(value.split('\x1f').map(str::to_owned));
            } else if name.ends_with("RUSTFLAGS") {
                flags.extend(value.split_whitespace().map(str::to_owned));
            }
        }
        let folders = searched(&flags).map(|folder| normalize(&root.join(folder)));
        folders.collect()
    }

    pub fn has_runner_string(&self, triple: &str) -> bool {
        let runner = self.get(&["target", triple, "runner"]);
        runner.is_some_and(|(_, it)| it.is_str())
    }

    /// Finds the value that wins, and the file that sets it.
    fn get(&self, path: &[&str]) -> Option<(&ConfigFile, &Item)> {
        let mut files = self.files.iter();
        files.find_map(|file| Some((file, lookup(file.document.as_item(), path)?)))
    }

    /// Cargo has already refused a file that does not parse.
    fn load(&mut self, path: Utf8PathBuf) {
        let text = std::fs::read_to_string(&path).ok();
        let document = text.and_then(|text| text.parse::<DocumentMut>().ok());
        let is_new = self.files.iter().all(|file| file.path != path);
        let (Some(document), Some(folder), true) = (document, path.parent(), is_new) else {
            return;
        };
        let includes = document.get("include").and_then(Item::as_array);
        let includes: Vec<_> = (includes.into_iter().flatten())
            .filter_map(|it| {
                it.as_str()
                    .or_else(|| it.as_inline_table()?.get("path")?.as_str())
            })
            .map(|include| normalize(&folder.join(include)))
            .collect();
        let base = folder.parent().unwrap_or(folder).to_owned();
        self.files.push(ConfigFile {
            path,
            document,
            base,
        });
        includes.into_iter().rev().for_each(|path| self.load(path));
    }
}

impl ConfigFile {
    /// The folders that replace a registry.
    pub fn local_sources(&self) -> impl Iterator<Item = Utf8PathBuf> {
        let sources = self.document.get("source").and_then(Item::as_table_like);
        (sources.into_iter().flat_map(|sources| sources.iter()))
            .filter_map(|(_, it)| it.get("directory").or(it.get("local-registry"))?.as_str())
            .map(|dir| self.base.join(dir))
    }

    fn locate(&self, program: &str) -> String {
        if program.contains('/') {
            self.base.join(program).into()
        } else {
            program.to_owned()
        }
    }
}

/// Cargo runs where the user did, unless that is outside the workspace at `root`.
pub fn working_dir(root: &Utf8Path) -> Utf8PathBuf {
    let current = env::current_dir().ok();
    let current = current.and_then(|dir| Utf8PathBuf::try_from(dir).ok());
    let dir = current.filter(|dir| dir.starts_with(root));
    dir.unwrap_or_else(|| root.to_owned())
}

/// The folders that follow `-L` among rustc's `flags`, for rustc itself or for the linker.
pub fn searched(flags: &[String]) -> impl Iterator<Item = &str> {
    flags.iter().enumerate().filter_map(|(index, flag)| {
        let flag = flag.split_once("link-arg=").map_or(&**flag, |(_, it)| it);
        let value = match flag.strip_prefix("-L")? {
            "" => flags.get(index + 1)?.as_str(),
            joined => joined,
        };
        Some(value.split_once('=').map_or(value, |(_kind, it)| it))
    })
}

pub fn cargo_home() -> Option<Utf8PathBuf> {
    tool_home("CARGO_HOME", ".cargo")
}

pub fn rustup_home() -> Option<Utf8PathBuf> {
    tool_home("RUSTUP_HOME", ".rustup")
}

fn tool_home(variable: &str, default: &str) -> Option<Utf8PathBuf> {
    let named = env::var(variable).ok().filter(|home| !home.is_empty());
    let default = || Some(Utf8PathBuf::from(env::var("HOME").ok()?).join(default));
    named.map(Utf8PathBuf::from).or_else(default)
}

/// A list of strings, or one string of words.
fn words(item: &Item) -> Vec<String> {
    let listed = item.as_array().into_iter().flatten();
    let spaced = item.as_str().unwrap_or_default().split_whitespace();
    (listed.filter_map(|word| word.as_str()).chain(spaced))
        .map(str::to_owned)
        .collect()
}
