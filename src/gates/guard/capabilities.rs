//! What a function can do beyond computing with its arguments.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use proc_macro2::{TokenStream, TokenTree};

use super::catalogue::{self, FOREIGN, NAMES, STATICS, UNSAFE};
use super::debug_only;
use super::mentions::{Mention, Path, Role, last, mentions};
use super::names::Scope;
use crate::domain::Variant;
use crate::items::index::{GLOB, Index};
use crate::syntax::Panicking;
use crate::syntax::strict::{self, stream, word, words};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Capability {
    /// One of the catalogue's.
    Kind(&'static str),
    Static(String),
    /// A `cfg` predicate.
    Condition(String),
    /// A file or a variable that is read during the build.
    BuildInput(String),
    /// A name that this tool generates.
    Reserved(String),
    /// A macro of the package that holds an `impl`, or makes a path of its arguments.
    Macro(String),
    /// A word in a debug assertion that may change something.
    DebugEffect(String),
    /// A name with more aliases than we follow.
    Untraceable(String),
}

/// Each capability, with the first words through which the function has it.
pub fn of(function: TokenStream, scope: &Scope) -> BTreeMap<Capability, String> {
    let mut search = Search {
        scope,
        found: BTreeMap::new(),
        expanded: BTreeSet::new(),
    };
    search.tokens(function);
    search.found
}

struct Search<'a> {
    scope: &'a Scope<'a>,
    found: BTreeMap<Capability, String>,
    expanded: BTreeSet<String>,
}

impl Search<'_> {
    fn tokens(&mut self, tokens: TokenStream) {
        let index = Index::of_tokens(&tokens.to_string());
        let declared = index.all().iter().flat_map(|it| {
            it.targets()
                .iter()
                .map(|path| (it.name == GLOB, &it.name, path))
        });
        for (.., import) in BTreeSet::from_iter(declared) {
            for meaning in self.meanings(import) {
                self.path(&meaning, catalogue::of_path(&meaning));
            }
        }
        strict::each_level(tokens, &mut |level| {
            strict::attributes(level).for_each(|attribute| self.attribute(&attribute));
            for mention in mentions(level) {
                self.mention(&mention, level);
            }
        });
    }

    fn mention(&mut self, mention: &Mention, level: &[TokenTree]) {
        let name = mention.name();
        for segment in mention.path.iter().filter(|segment| is_reserved(segment)) {
            self.add(Capability::Reserved(segment.clone()), segment);
        }
        match (mention.role, name) {
            (Role::Member { is_called: true }, _) => self.kind(catalogue::of_function(name), name),
            (Role::Member { .. }, _) => {}
            (Role::Macro(arguments), _) => {
                for meaning in self.meanings(&mention.path) {
                    let name = last(&meaning);
                    if name != "cfg" || !debug_only::only_panics(mention, level, self.scope) {
                        self.call(name, arguments.stream());
                    }
                }
            }
            (_, "unsafe") => self.kind(Some(UNSAFE), name),
            (_, "extern") => self.kind(Some(FOREIGN), name),
            (_, "static") => self.kind(Some(STATICS), name),
            (_, "macro_rules") => {
                let rules = level.iter().skip(mention.end + 2).take(1).cloned();
                self.kind(takes_pieces(&words(rules.collect())).then_some(NAMES), name);
            }
            _ => {
                for meaning in self.meanings(&mention.path) {
                    self.path(&meaning, catalogue::of_mention(&meaning));
                }
            }
        }
    }

    fn meanings(&mut self, path: &[String]) -> BTreeSet<Path> {
        let meanings = self.scope.meanings(path);
        if !meanings.are_complete {
            self.add(Capability::Untraceable(path[0].clone()), &path[0]);
        }
        meanings.paths
    }

    fn path(&mut self, path: &[String], kind: Option<&'static str>) {
        self.statics(path);
        self.kind(kind, &path.join("::"));
    }

    fn statics(&mut self, path: &[String]) {
        let name = last(path);
        if self.scope.is_static(name) {
            self.add(Capability::Static(name.into()), name);
        }
    }

    fn call(&mut self, name: &str, arguments: TokenStream) {
        let through = format!("{name}!");
        self.kind(catalogue::of_macro(name), &through);
        if Panicking::is_debug_assertion(name) {
            for effect in debug_only::effects(arguments.clone(), self.scope) {
                self.add(Capability::DebugEffect(effect.clone()), &effect);
            }
        }
        match name {
            "cfg" | "cfg_select" => self.condition(arguments),
            "env" | "option_env" | "include" | "include_str" | "include_bytes" => {
                let input = format!("{through}({})", words(arguments).concat());
                self.add(Capability::BuildInput(input), &through);
            }
            // A format string reads the names in its braces.
            _ => {
                for text in words(arguments).iter().filter(|word| word.contains('"')) {
                    for capture in strict::captures(text) {
                        for meaning in self.meanings(&[capture]) {
                            self.statics(&meaning);
                        }
                    }
                }
            }
        }
        if self.expanded.insert(name.into())
            && let Some(rules) = self.scope.definition(name)
        {
            if hides_its_effect(&words(rules.clone())) {
                self.add(Capability::Macro(name.into()), &through);
            }
            self.tokens(rules);
        }
    }

    fn attribute(&mut self, tokens: &[TokenTree]) {
        let name = word(tokens.first()).unwrap_or_default();
        match (name.as_str(), tokens.get(1)) {
            ("cfg", Some(TokenTree::Group(predicate))) => self.condition(predicate.stream()),
            ("cfg_attr", Some(TokenTree::Group(list))) => {
                if let Some((predicate, rest)) = strict::entries(list.stream()).split_first() {
                    self.condition(stream(predicate));
                    rest.iter().for_each(|entry| self.attribute(entry));
                }
            }
            ("path", _) => {
                let input = words(stream(tokens)).concat();
                self.add(Capability::BuildInput(input), "#[path]");
            }
            ("export_name" | "link" | "link_section" | "no_mangle", _) => {
                self.kind(Some(FOREIGN), &name);
            }
            _ => {}
        }
    }

    fn condition(&mut self, predicate: TokenStream) {
        let predicate = words(predicate).concat();
        let through = format!("cfg({predicate})");
        self.add(Capability::Condition(predicate), &through);
    }

    fn kind(&mut self, kind: Option<&'static str>, through: &str) {
        if let Some(kind) = kind {
            self.add(Capability::Kind(kind), through);
        }
    }

    fn add(&mut self, capability: Capability, through: &str) {
        self.found
            .entry(capability)
            .or_insert_with(|| through.into());
    }
}

/// Whether a macro's rules take parts of paths, or repeat tokens, which can split a path too.
fn takes_pieces(rules: &[String]) -> bool {
    rules.windows(4).any(|it| {
        it[0] == "$"
            && (it[1] == "("
                || (it[2] == ":" && matches!(&*it[3], "ident" | "tt" | "path" | "meta")))
    })
}

fn hides_its_effect(rules: &[String]) -> bool {
    rules
        .windows(3)
        .any(|it| match [&*it[0], &*it[1], &*it[2]] {
            ["$", name, "::" | "!"] => name != "crate",
            ["::", "$", _] | ["{" | "}" | "]", "impl", _] => true,
            _ => false,
        })
}

fn is_reserved(name: &str) -> bool {
    let name = name.to_lowercase();
    name.starts_with("__")
        || name.contains("diversify")
        || (name.starts_with("variant_") && name.parse::<Variant>().is_ok())
}

impl fmt::Display for Capability {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Kind(kind) => kind,
            Self::Static(_) => "uses a static",
            Self::Condition(_) => "depends on the build's configuration",
            Self::BuildInput(_) => "reads from outside the source at build time",
            Self::Reserved(_) => "uses a name of this tool's own",
            Self::Macro(_) => "calls a macro that can put names together or add an `impl`",
            Self::DebugEffect(_) => "may change something only where debug assertions are on",
            Self::Untraceable(_) => "uses a name with too many aliases to follow",
        })
    }
}
