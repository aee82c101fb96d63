//! What a function can do beyond computing with its arguments.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use proc_macro2::{TokenStream, TokenTree};

use super::mentions::{Mention, Role, last, mentions};
use super::names::{Declarations, Scope};
use crate::gates::syntax::{self, is_punct, word, words};
use crate::variant::Variant;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Power {
    /// One of the kinds below, as the words that complete "it …".
    Kind(&'static str),
    Static(String),
    /// A `cfg` predicate.
    Condition(String),
    /// A file or a variable that is read during the build.
    BuildInput(String),
    /// A name that this tool generates.
    Reserved(String),
}

const UNSAFE: &str = "uses `unsafe`";
const FOREIGN: &str = "links to foreign code";
const ASSEMBLY: &str = "uses assembly";
const PROCESSES: &str = "controls processes";
const FILES: &str = "uses files";
const NETWORK: &str = "uses the network";
const ENVIRONMENT: &str = "uses the environment";
const CLOCK: &str = "reads a clock";
const SLEEP: &str = "sleeps";
const THREADS: &str = "uses threads";
const STATICS: &str = "declares a static";
const TERMINAL: &str = "uses the standard streams";
const OPAQUE: &str = "hides a value from the optimiser";
const PANICS: &str = "intercepts panics";
const LOCATION: &str = "looks at where it was compiled";
const NAMES: &str = "defines a macro that can put names together";

/// Crates whose modules are named like those of `std`.
const RUNTIMES: &str = "std core alloc tokio async_std smol";

/// Modules of a runtime, each with the members that a glob import of it brings in.
#[rustfmt::skip]
const MODULES: &[(&str, &str, &str)] = &[
    ("process", PROCESSES, "Command Child abort exit id"),
    ("fs", FILES, "File OpenOptions DirBuilder copy create_dir create_dir_all exists hard_link metadata read read_dir read_to_string remove_dir remove_dir_all remove_file rename set_permissions write"),
    ("path", FILES, "Path PathBuf absolute"),
    ("os", FILES, "fd linux unix windows"),
    ("net", NETWORK, "TcpListener TcpStream UdpSocket UnixDatagram UnixListener UnixStream"),
    ("env", ENVIRONMENT, "args args_os consts current_dir current_exe home_dir remove_var set_current_dir set_var temp_dir var var_os vars vars_os"),
    ("thread", THREADS, "Builder available_parallelism current panicking park scope sleep spawn yield_now"),
    ("task", THREADS, "spawn spawn_blocking spawn_local"),
    ("arch", ASSEMBLY, "aarch64 x86 x86_64"),
    ("backtrace", LOCATION, "Backtrace"),
];

/// Members of those modules that are plain data.
const HARMLESS: &str = "AddrParseError IpAddr Ipv4Addr Ipv6Addr SocketAddr SocketAddrV4 SocketAddrV6 Context Poll Waker ready Result";

/// Functions that are known by their name alone, wherever they come from.
#[rustfmt::skip]
const FUNCTIONS: &[(&str, &str)] = &[
    (CLOCK, "now now_utc now_local elapsed"),
    (SLEEP, "sleep sleep_ms sleep_until park park_timeout recv_timeout wait_timeout"),
    (THREADS, "spawn spawn_blocking par_iter into_par_iter"),
    (NETWORK, "to_socket_addrs"),
    (FILES, "read_dir read_link try_exists symlink_metadata"),
    (TERMINAL, "stdin stdout stderr"),
    (OPAQUE, "black_box"),
    (PANICS, "catch_unwind set_hook take_hook"),
    (LOCATION, "type_name type_name_of_val"),
];

#[rustfmt::skip]
const MACROS: &[(&str, &str)] = &[
    (ASSEMBLY, "asm global_asm naked_asm is_x86_feature_detected is_aarch64_feature_detected"),
    (STATICS, "thread_local lazy_static"),
    (TERMINAL, "print println eprint eprintln dbg"),
    (LOCATION, "file line column module_path"),
    (NAMES, "paste concat_idents"),
];

#[rustfmt::skip]
const CRATES: &[(&str, &str)] = &[
    (FOREIGN, "libc nix rustix winapi windows_sys libloading"),
    (NETWORK, "reqwest ureq hyper mio socket2"),
    (FILES, "tempfile fs_err"),
    (THREADS, "rayon"),
];

/// Each power, with the first words through which the function has it.
pub fn of(function: TokenStream, scope: &Scope) -> BTreeMap<Power, String> {
    let mut search = Search {
        scope,
        found: BTreeMap::new(),
        expanded: BTreeSet::new(),
    };
    search.tokens(function);
    search.found
}

/// Whether `use module::*` can bring in a `name` that matters here.
pub fn may_export(module: &str, name: &str) -> bool {
    MODULES.iter().any(|&(known, _, members)| {
        (known == module && lists(members, name)) || (known == name && lists(RUNTIMES, module))
    })
}

/// Whether `name` is one of the words of `list`.
pub fn lists(list: &str, name: &str) -> bool {
    list.split(' ').any(|entry| entry == name)
}

struct Search<'a> {
    scope: &'a Scope<'a>,
    found: BTreeMap<Power, String>,
    expanded: BTreeSet<String>,
}

impl Search<'_> {
    fn tokens(&mut self, tokens: TokenStream) {
        for import in Declarations::of(tokens.clone()).imported() {
            for meaning in self.scope.meanings(import) {
                self.path(&meaning, true);
            }
        }
        syntax::each_level(tokens, &mut |level| {
            for brackets in (0..level.len()).filter_map(|at| syntax::attribute(&level[at..])) {
                self.attribute(&Vec::from_iter(brackets.stream()));
            }
            for mention in mentions(level) {
                self.mention(&mention, level);
            }
        });
    }

    fn mention(&mut self, mention: &Mention, level: &[TokenTree]) {
        let name = mention.name();
        for segment in mention.path.iter().filter(|segment| is_reserved(segment)) {
            self.add(Power::Reserved(segment.clone()), segment);
        }
        match (mention.role, name) {
            (Role::Member { is_called: true }, _) => self.kind(look_up(FUNCTIONS, name), name),
            (Role::Member { .. }, _) => {}
            (Role::Macro(arguments), _) => {
                for meaning in self.scope.meanings(&mention.path) {
                    self.call(last(&meaning), arguments.stream());
                }
            }
            (_, "unsafe") => self.kind(Some(UNSAFE), name),
            (_, "extern") => self.kind(Some(FOREIGN), name),
            (_, "static") => self.kind(Some(STATICS), name),
            (_, "macro_rules") => {
                let rules = words(
                    level
                        .iter()
                        .skip(mention.end + 2)
                        .take(1)
                        .cloned()
                        .collect(),
                );
                let takes_names = |fragment: &[String]| {
                    fragment[0] == "$"
                        && fragment[2] == ":"
                        && lists("ident tt path meta", &fragment[3])
                };
                self.kind(rules.windows(4).any(takes_names).then_some(NAMES), name);
            }
            _ => {
                let is_called =
                    syntax::group(level.get(mention.end), proc_macro2::Delimiter::Parenthesis)
                        .is_some();
                for meaning in self.scope.meanings(&mention.path) {
                    // A lone name is a variable, even if a module or a function shares it.
                    let is_item = mention.path.len() > 1 || meaning.len() > 2 || is_called;
                    let is_variable = !is_called && mention.path.len() == 1 && meaning.len() == 1;
                    if is_variable || !is_item {
                        self.statics(&meaning);
                    } else {
                        self.path(&meaning, false);
                    }
                }
            }
        }
    }

    fn path(&mut self, path: &[String], is_import: bool) {
        self.statics(path);
        let segments: Vec<&str> = path.iter().map(String::as_str).collect();
        let kind = match segments[..] {
            [.., "Location", "caller"] => Some(LOCATION),
            [_, _, member, ..] if lists(HARMLESS, member) => None,
            // The head of `use std::net::{…}`, whose branches are judged as imports.
            [root, _] if lists(RUNTIMES, root) && !is_import => look_up(FUNCTIONS, last(path)),
            [root, module, ..] if lists(RUNTIMES, root) => look_up(FUNCTIONS, last(path))
                .or(MODULES.iter().find(|row| row.0 == module).map(|row| row.1)),
            [root, _, ..] => look_up(CRATES, root).or(look_up(FUNCTIONS, last(path))),
            // A closure or a function of the package can have any name but this one.
            _ => (last(path) == "black_box").then_some(OPAQUE),
        };
        self.kind(kind, &path.join("::"));
    }

    fn statics(&mut self, path: &[String]) {
        let name = last(path);
        if self.scope.is_static(name) {
            self.add(Power::Static(name.into()), name);
        }
    }

    fn call(&mut self, name: &str, arguments: TokenStream) {
        let through = format!("{name}!");
        self.kind(look_up(MACROS, name), &through);
        match name {
            "cfg" | "cfg_select" => self.condition(arguments),
            "env" | "option_env" | "include" | "include_str" | "include_bytes" => {
                let input = format!("{through}({})", words(arguments).concat());
                self.add(Power::BuildInput(input), &through);
            }
            // A format string reads the names in its braces.
            _ => {
                for text in words(arguments).iter().filter(|word| word.contains('"')) {
                    for capture in syntax::captures(text) {
                        for meaning in self.scope.meanings(&[capture]) {
                            self.statics(&meaning);
                        }
                    }
                }
            }
        }
        if self.expanded.insert(name.into())
            && let Some(rules) = self.scope.definition(name)
        {
            self.tokens(rules);
        }
    }

    fn attribute(&mut self, tokens: &[TokenTree]) {
        let name = word(tokens.first()).unwrap_or_default();
        match (name.as_str(), tokens.get(1)) {
            ("cfg", Some(TokenTree::Group(predicate))) => self.condition(predicate.stream()),
            ("cfg_attr", Some(TokenTree::Group(list))) => {
                let list = Vec::from_iter(list.stream());
                let mut entries = list.split(|token| is_punct(Some(token), ','));
                self.condition(entries.next().into_iter().flatten().cloned().collect());
                entries.for_each(|entry| self.attribute(entry));
            }
            ("path", _) => {
                let input = words(tokens.iter().cloned().collect()).concat();
                self.add(Power::BuildInput(input), "#[path]");
            }
            ("export_name" | "link" | "link_section" | "no_mangle", _) => {
                self.kind(Some(FOREIGN), &name);
            }
            _ => {}
        }
    }

    fn condition(&mut self, predicate: TokenStream) {
        let predicate = words(predicate).concat();
        if predicate != "debug_assertions" && predicate != "not(debug_assertions)" {
            let through = format!("cfg({predicate})");
            self.add(Power::Condition(predicate), &through);
        }
    }

    fn kind(&mut self, kind: Option<&'static str>, through: &str) {
        if let Some(kind) = kind {
            self.add(Power::Kind(kind), through);
        }
    }

    fn add(&mut self, power: Power, through: &str) {
        self.found.entry(power).or_insert_with(|| through.into());
    }
}

fn look_up(table: &[(&'static str, &str)], name: &str) -> Option<&'static str> {
    let row = table.iter().find(|(_, names)| lists(names, name));
    row.map(|(kind, _)| *kind)
}

fn is_reserved(name: &str) -> bool {
    let name = name.to_lowercase();
    name.starts_with("__")
        || name.contains("diversify")
        || (name.starts_with("variant_") && name.parse::<Variant>().is_ok())
}

impl fmt::Display for Power {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Kind(kind) => kind,
            Self::Static(_) => "uses a static",
            Self::Condition(_) => "depends on the build's configuration",
            Self::BuildInput(_) => "reads from outside the source at build time",
            Self::Reserved(_) => "uses a name of this tool's own",
        })
    }
}
