//! What a piece of code names, and which settings of a build it can notice.

use std::collections::BTreeSet;

use ra_ap_syntax::SyntaxKind;

use crate::items::Index;
use crate::syntax::text::{self, Token};

/// Std's macros that are the same with and without debug assertions.
const STEADY_MACROS: &str = "assert assert_eq assert_ne cfg column concat env eprint eprintln file \
    format format_args include_bytes include_str line macro_rules matches module_path option_env \
    panic print println stringify thread_local todo unimplemented unreachable vec write writeln";
/// Through these a program can see addresses, or do what has no defined meaning.
const LOW_LEVEL: &str = "unsafe ptr as_ptr as_mut_ptr as_ptr_range ptr_eq addr into_raw";

/// The features that one `cfg` names.
pub type Condition = BTreeSet<String>;

/// How far a build must go towards a release to show all that some code can do.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Sensitivity {
    /// Safe code without floats means the same in every profile, unless it overflows.
    #[default]
    None,
    Assertions,
    Optimisation,
}

#[derive(Default)]
pub struct Uses {
    pub names: BTreeSet<String>,
    /// The macros that it calls, but for the steady ones.
    pub macros: BTreeSet<String>,
    pub conditions: BTreeSet<Condition>,
    pub sensitivity: Sensitivity,
    pub has_trait_object: bool,
}

impl Uses {
    pub fn of(code: &str) -> Self {
        let (tokens, mut uses) = (text::tokens(code), Self::default());
        for (at, token) in tokens.iter().enumerate() {
            let before = at.checked_sub(1).map_or("", |it| tokens[it].text);
            let rest = &tokens[at + 1..];
            uses.sensitivity = uses.sensitivity.max(sensitivity(before, token));
            if token.kind == SyntaxKind::STRING {
                uses.names.extend(captures(token.text).map(str::to_owned));
            }
            let Some(word) = token.word() else { continue };
            let is_call =
                matches!(rest, [bang, open, ..] if bang.text == "!" && "([{".contains(open.text));
            if is_call && token.kind == SyntaxKind::IDENT && !is_among(STEADY_MACROS, word) {
                uses.macros.insert(word.to_owned());
            }
            if word.starts_with("cfg") {
                uses.conditions
                    .extend(condition(word, &rest[usize::from(is_call)..]));
            }
            uses.has_trait_object |= word == "dyn";
            if before != "fn" {
                uses.names.insert(word.to_owned());
            }
        }
        uses
    }
}

/// The names that a macro call may declare. One that takes no declarations may declare any of
/// its words.
pub fn declared(call: &str) -> Vec<String> {
    let index = Index::of_tokens(call);
    let mut names = BTreeSet::from_iter(index.all().iter().map(|it| it.name.clone()));
    let tokens = text::tokens(call);
    let constants = tokens.windows(2).filter(|pair| pair[0].text == "const");
    names.extend(constants.filter_map(|pair| Some(pair[1].word()?.to_owned())));
    if names.is_empty() {
        let plain = tokens.iter().filter(|it| it.kind == SyntaxKind::IDENT);
        names.extend(plain.filter_map(|it| Some(it.word()?.to_owned())));
    }
    names.into_iter().collect()
}

fn sensitivity(before: &str, token: &Token) -> Sensitivity {
    let word = token.word().unwrap_or_default();
    // `pair.0.1` is lexed with a float in it.
    let is_float = (token.kind == SyntaxKind::FLOAT_NUMBER && before != ".")
        || word.ends_with("f32")
        || word.ends_with("f64");
    let is_pointer = before == "*" && matches!(word, "const" | "mut");
    if is_float || is_pointer || is_among(LOW_LEVEL, word) {
        Sensitivity::Optimisation
    } else if word.starts_with("debug_assert") {
        Sensitivity::Assertions
    } else {
        Sensitivity::None
    }
}

/// A `cfg_attr` mostly adds derives, docs and lints, which change nothing that builds either way.
fn condition(word: &str, rest: &[Token]) -> Option<Condition> {
    let group = &rest[..text::group_length(rest)?];
    let changes_meaning = |it: &Token| matches!(it.text, "repr" | "path" | "default" | "cfg");
    if word == "cfg_attr" && !group.iter().any(changes_meaning) {
        return None;
    }
    let named = (group.windows(3)).filter(|it| it[0].text == "feature" && it[1].text == "=");
    let features = named.map(|it| it[2].text.trim_matches('"').to_owned());
    Some(Condition::from_iter(features)).filter(|it| !it.is_empty())
}

/// The names that a format string may capture.
fn captures(literal: &str) -> impl Iterator<Item = &str> {
    let inside = literal.split('{').skip(1);
    let specs = inside.filter_map(|it| Some(it.split_once('}')?.0));
    specs.flat_map(|it| it.split(|letter: char| !letter.is_alphanumeric() && letter != '_'))
}

fn is_among(words: &str, word: &str) -> bool {
    words.split(' ').any(|it| it == word)
}
