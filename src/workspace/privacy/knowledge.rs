//! The words that are known to be public, and those that are known to be private.

use std::collections::{BTreeSet, HashSet};
use std::hash::{BuildHasher, RandomState};
use std::io::Read;
use std::ops::Bound;
use std::path::Path;
use std::sync::LazyLock;

use camino::Utf8Path;
use itertools::Itertools;
use regex::Regex;
use walkdir::WalkDir;

use super::files::{Files, is_generated};

/// The words of Rust, of its tools' messages and of ours.
const VOCABULARY: &str = include_str!("vocabulary.txt");
/// What lies past these limits is not known as public, and so is withheld like any unknown value.
const MOST_FILE_BYTES: u64 = 1 << 20;
const MOST_BYTES: usize = 16 << 20;
const MOST_ENTRIES: usize = 20_000;
/// A longer run of words between two separators is a sentence, and no value.
const LONGEST_VALUE: usize = 3;

/// An IPv4 address is one word.
pub static WORD: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"[0-9]{1,3}(?:\.[0-9]{1,3}){3}|[\p{L}\p{N}]+").expect("the pattern is valid")
});

/// Words are kept in lower case.
#[derive(Debug, Default)]
pub struct Knowledge {
    pub public: Public,
    /// The words of the values in private files and in the environment that are not public too.
    secrets: BTreeSet<String>,
    /// The hashes of the pairs of neighbouring words that only private texts have.
    secret_pairs: HashSet<u64>,
    hasher: RandomState,
}

#[derive(Debug, Default)]
pub struct Public {
    pub text: String,
    pub words: HashSet<String>,
}

impl Knowledge {
    pub fn read(files: &Files, environment: impl Iterator<Item = String>) -> Self {
        let mut knowledge = Self::default();
        let mut shared = Vec::from_iter(files.below("".into()).filter(|it| is_public(files, it)));
        shared.sort_by_key(|file| file.extension() != Some("rs"));
        knowledge.public.add(VOCABULARY);
        for text in within_limit(
            shared
                .iter()
                .map(|file| read(files.root.join(file).as_ref())),
        ) {
            knowledge.public.add(&text);
        }
        let public_pairs: HashSet<_> = knowledge.pairs(&knowledge.public.text).collect();

        let walk = WalkDir::new(&files.root).sort_by_key(|it| it.file_type().is_dir());
        let entries = (walk.into_iter())
            .filter_entry(|it| it.depth() == 0 || !is_generated(it.path(), &files.target))
            .flatten();
        let is_private = |path: &Path| {
            let file = path
                .strip_prefix(&files.root)
                .ok()
                .and_then(Utf8Path::from_path);
            file.is_none_or(|file| !is_public(files, file))
        };
        let paths = entries.map(walkdir::DirEntry::into_path);
        let private = paths.filter(|path| is_private(path)).take(MOST_ENTRIES);
        let mut private = Vec::from_iter(private.filter(|path| path.is_file()));
        private.sort_by_cached_key(|path| path.metadata().map_or(0, |it| it.len()));
        for text in within_limit(environment.chain(private.iter().map(|path| read(path)))) {
            let pairs = Vec::from_iter(
                knowledge
                    .pairs(&text)
                    .filter(|it| !public_pairs.contains(it)),
            );
            knowledge.secret_pairs.extend(pairs);
            let values = text.split(['\n', '"', '\'', '=', ':', ',']);
            let values = values.filter(|it| it.split_whitespace().nth(LONGEST_VALUE).is_none());
            let is_secret = |word: &String| !knowledge.public.words.contains(word);
            (knowledge.secrets).extend(values.flat_map(words).filter(is_secret));
        }
        knowledge
    }

    pub fn is_secret(&self, word: &str) -> bool {
        self.secrets.contains(word)
    }

    /// Whether it is a secret, the start of one, or one with a character changed.
    pub fn resembles_secret(&self, word: &str) -> bool {
        let mut later = (self.secrets).range::<str, _>((Bound::Included(word), Bound::Unbounded));
        later.next().is_some_and(|secret| secret.starts_with(word))
            || neighbours(word).any(|it| self.is_secret(&it))
    }

    /// A secret may consist of words each of which is public.
    pub fn has_secret_phrase(&self, text: &str) -> bool {
        self.pairs(text).any(|it| self.secret_pairs.contains(&it))
    }

    fn pairs(&self, text: &str) -> impl Iterator<Item = u64> {
        let pairs = text
            .lines()
            .flat_map(|it| words(it).tuple_windows::<(_, _)>());
        pairs.map(|pair| self.hasher.hash_one(pair))
    }
}

impl Public {
    pub fn add(&mut self, text: &str) {
        self.text += text;
        self.text.push('\n');
        self.words.extend(words(text));
        // A program prints a number in decimal, however the source spells it.
        let literals = text.split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
        let literals = literals.filter(|it| it.starts_with(|c: char| c.is_ascii_digit()));
        let numbers = literals.filter_map(|literal| {
            let digits = literal.split(['u', 'i']).next()?.replace('_', "");
            match digits.strip_prefix("0x") {
                Some(hex) => u128::from_str_radix(hex, 16).ok(),
                None => digits.parse().ok(),
            }
        });
        self.words.extend(numbers.map(|number| number.to_string()));
    }
}

pub fn words(text: &str) -> impl Iterator<Item = String> {
    WORD.find_iter(text).map(|it| it.as_str().to_lowercase())
}

/// The words that differ from a short one by one character.
pub fn neighbours(word: &str) -> impl Iterator<Item = String> {
    let cuts = word.char_indices().map(|(at, _)| at).chain([word.len()]);
    cuts.filter(|_| word.len() <= 40).flat_map(|at| {
        let (before, rest) = word.split_at(at);
        let after = &rest[rest.ceil_char_boundary(1)..];
        let characters = ('a'..='z').chain('0'..='9');
        let changed =
            characters.flat_map(move |c| [rest, after].map(|it| format!("{before}{c}{it}")));
        changed.chain([format!("{before}{after}")])
    })
}

/// A file that git does not track yet, or any file where there is no git, is public only if it is
/// source. Nobody has said that the data beside it may be shared.
fn is_public(files: &Files, file: &Utf8Path) -> bool {
    let is_source = matches!(file.extension(), Some("rs" | "md"))
        || matches!(file.file_name(), Some("Cargo.toml" | "diversify.lock"));
    let is_hidden = file.iter().any(|name| name.starts_with('.'));
    let is_candidate = files.is_tracked(file) || (is_source && !is_hidden);
    // A link may lead to any file of the machine.
    is_candidate && !files.root.join(file).is_symlink() && files.is_shareable(file)
}

fn within_limit(texts: impl Iterator<Item = String>) -> impl Iterator<Item = String> {
    let mut bytes = 0;
    texts.take_while(move |text| {
        bytes += text.len();
        bytes <= MOST_BYTES
    })
}

fn read(path: &Path) -> String {
    let mut bytes = Vec::new();
    _ = std::fs::File::open(path).and_then(|it| it.take(MOST_FILE_BYTES).read_to_end(&mut bytes));
    String::from_utf8_lossy(&bytes).into_owned()
}
