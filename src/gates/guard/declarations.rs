//! The imports, aliases, statics and macros that a run of tokens declares, at any depth.

use std::collections::{BTreeMap, BTreeSet};

use proc_macro2::{Delimiter, TokenStream, TokenTree};

use super::mentions::{Path, last, mentions};
use crate::syntax::strict::{self, group, is_punct, word, words};

#[derive(Default)]
pub struct Declarations {
    aliases: BTreeMap<String, BTreeSet<Path>>,
    /// The names that `extern crate` gives, which every file can use.
    pub crates: BTreeSet<String>,
    /// The functions with a `&mut` parameter.
    pub mutators: BTreeSet<String>,
    pub globs: BTreeSet<Path>,
    pub modules: BTreeSet<String>,
    pub statics: BTreeSet<String>,
    /// The text of every definition of each macro.
    pub macros: BTreeMap<String, String>,
}

impl Declarations {
    pub fn of(tokens: TokenStream) -> Self {
        let mut declarations = Self::default();
        declarations.add(tokens);
        declarations
    }

    /// Every path that is imported or given another name.
    pub fn imported(&self) -> impl Iterator<Item = &Path> {
        self.aliases.values().flatten().chain(&self.globs)
    }

    pub fn targets(&self, name: &str) -> impl Iterator<Item = &Path> {
        self.aliases.get(name).into_iter().flatten()
    }

    pub fn add(&mut self, tokens: TokenStream) {
        strict::each_level(tokens, &mut |level| {
            for (at, token) in level.iter().enumerate() {
                let is_lifetime = at > 0 && is_punct(level.get(at - 1), '\'');
                if let Some(keyword) = word(Some(token)).filter(|_| !is_lifetime) {
                    self.add_declaration(&keyword, &level[at + 1..]);
                }
            }
        });
    }

    fn add_declaration(&mut self, keyword: &str, rest: &[TokenTree]) {
        let statement = || {
            rest.split(|token| is_punct(Some(token), ';'))
                .next()
                .unwrap_or(rest)
        };
        match (keyword, word(rest.first())) {
            ("use", _) => self.add_import(Vec::new(), statement()),
            ("extern", Some(next)) if next == "crate" => {
                self.add_import(Vec::new(), &statement()[1..]);
                self.crates.extend(word(statement().last()));
            }
            ("fn", Some(name)) => {
                let is_end = |it| is_punct(it, ';') || group(it, Delimiter::Brace).is_some();
                let signature = rest.iter().take_while(|&it| !is_end(Some(it)));
                let lists = signature.filter_map(|it| group(Some(it), Delimiter::Parenthesis));
                let words: Vec<_> = lists.flat_map(|list| words(list.stream())).collect();
                if words
                    .windows(2)
                    .any(|it| it[0].starts_with(['&', '\'']) && it[1] == "mut")
                {
                    self.mutators.insert(name);
                }
            }
            ("mod", Some(name)) => drop(self.modules.insert(name)),
            ("static", Some(name)) if name == "mut" || name == "ref" => {
                self.statics.extend(word(rest.get(1)));
            }
            ("static", Some(name)) => drop(self.statics.insert(name)),
            ("type", Some(name)) => {
                // A parameter's default has an `=` too.
                let sides = statement()
                    .split(|token| is_punct(Some(token), '='))
                    .skip(1);
                let heads = sides.filter_map(|side| mentions(side).into_iter().next());
                let targets = self.aliases.entry(name).or_default();
                targets.extend(heads.map(|head| head.path));
            }
            ("macro_rules", _) => {
                if let (Some(name), Some(rules)) = (word(rest.get(1)), rest.get(2)) {
                    *self.macros.entry(name).or_default() += &rules.to_string();
                }
            }
            _ => {}
        }
    }

    fn add_import(&mut self, mut path: Path, tree: &[TokenTree]) {
        let mut rename = None;
        for (at, token) in tree.iter().enumerate() {
            if let Some(list) = group(Some(token), Delimiter::Brace) {
                for branch in strict::entries(list.stream()) {
                    self.add_import(path.clone(), &branch);
                }
                return;
            }
            match word(Some(token)).as_deref() {
                Some("as") => {
                    rename = word(tree.get(at + 1));
                    break;
                }
                Some("self") if !path.is_empty() => {}
                Some(segment) => path.push(segment.into()),
                None => {}
            }
        }
        if path.is_empty() {
            return;
        }
        if is_punct(tree.last(), '*') {
            self.globs.insert(path);
        } else {
            let name = rename.unwrap_or_else(|| last(&path).into());
            self.aliases.entry(name).or_default().insert(path);
        }
    }
}
