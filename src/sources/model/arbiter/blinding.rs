//! Takes out of a case all that shows which implementation is the reference.

use std::cell::RefCell;
use std::collections::{BTreeSet, HashMap};
use std::sync::LazyLock;

use ra_ap_syntax::SyntaxKind;
use regex::{Captures, Regex};

use crate::domain::{Counterexample, Digest};
use crate::items::{Function, Inventory};
use crate::layout::Rustfmt;
use crate::sources::model::Case;
use crate::syntax::{splice, text};
use crate::workspace::Edition;

const ONE: &str = "one implementation";

/// Which of the labels A and B the reference has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sides {
    ReferenceIsA,
    ReferenceIsB,
}

/// Replaces the words with which an author, a test or this tool names a side.
pub struct Neutraliser {
    /// The words in the names that the two implementations use.
    names: BTreeSet<String>,
    /// In an election, "the candidate" is a node.
    has_candidates: bool,
}

/// Numbers withheld values in the order in which they are shown. The redactor meets the
/// reference's first, so its numbers would tell the sides apart.
#[derive(Default)]
pub struct Marks(RefCell<HashMap<String, usize>>);

impl Marks {
    pub fn renumber(&self, text: &str) -> String {
        static MARK: LazyLock<Regex> = LazyLock::new(|| pattern(r"<withheld \d+>"));
        let mut numbers = self.0.borrow_mut();
        let replace = |found: &Captures| {
            let next = numbers.len() + 1;
            let number = numbers.entry(found[0].to_owned()).or_insert(next);
            format!("<withheld {number}>")
        };
        MARK.replace_all(text, replace).into_owned()
    }
}

impl Sides {
    /// Each function is hashed with the pair, so the order knows nothing of their roles.
    pub fn of(case: &Case, edition: Edition) -> Self {
        let pair = [&case.item.function, case.candidate].map(|it| it.fingerprint(edition));
        let [low, high] = [(&pair[0]).min(&pair[1]), (&pair[0]).max(&pair[1])];
        let rank = |own: &Digest| Digest::of([low, high, own].map(Digest::as_str));
        if rank(&pair[0]) < rank(&pair[1]) {
            Self::ReferenceIsA
        } else {
            Self::ReferenceIsB
        }
    }

    /// Returns A's, then B's.
    pub fn order<T>(self, reference: T, candidate: T) -> [T; 2] {
        match self {
            Self::ReferenceIsA => [reference, candidate],
            Self::ReferenceIsB => [candidate, reference],
        }
    }

    /// Puts A in the reference's place, and B in the candidate's.
    pub fn arrange(self, mut example: Counterexample) -> Counterexample {
        [example.reference, example.candidate] = self.order(example.reference, example.candidate);
        example.story = example.story.map(|mut story| {
            [story.reference, story.candidate] = self.order(story.reference, story.candidate);
            story
        });
        example
    }

    /// Returns the reference's label, then the candidate's.
    pub fn labels(self) -> [&'static str; 2] {
        self.order("A", "B")
    }

    /// Has a text about A and B speak of the reference and the candidate.
    pub fn unblind(self, text: &str) -> String {
        static LABEL: LazyLock<Regex> = LazyLock::new(|| {
            let noun = r"(?:[Ii]mplementation|[Ii]mpl|[Vv]ersion|[Ff]unction) ";
            pattern(&format!(
                r"(?:{noun})?\[(?<marked>[AB])\]|{noun}(?<named>[AB])\b|`[^`\n]*`|\b(?<bare>[AB])\b"
            ))
        });
        // A model that marks its labels means something else by a bare letter.
        let marks = text.contains("[A]") || text.contains("[B]");
        let replace = |found: &Captures| {
            let whole = found.get(0).expect("a match has its whole text");
            let (before, after) = (&text[..whole.start()], &text[whole.end()..]);
            let bare = found.name("bare");
            let bare = bare.filter(|it| !marks && is_label(before, it.as_str(), after));
            let Some(label) = found.name("marked").or(found.name("named")).or(bare) else {
                return whole.as_str().to_owned();
            };
            let article = if starts_sentence(before) {
                "The"
            } else {
                "the"
            };
            let [a, b] = self.order("reference", "candidate");
            format!("{article} {}", if label.as_str() == "A" { a } else { b })
        };
        LABEL.replace_all(text, replace).into_owned()
    }
}

impl Neutraliser {
    pub fn new(inventory: &Inventory, functions: [&Function; 2]) -> Self {
        let tokens = functions.into_iter().flat_map(|it| text::tokens(it.text()));
        let names = tokens.filter(|token| token.kind == SyntaxKind::IDENT);
        let words = names.flat_map(|name| name.text.split('_').map(str::to_lowercase));
        let mut files = inventory.files.keys().map(|file| inventory.text(file));
        Self {
            names: words.collect(),
            has_candidates: files.any(|it| it.contains("candidate") || it.contains("Candidate")),
        }
    }

    pub fn prose(&self, text: &str) -> String {
        static SIDE: LazyLock<Regex> = LazyLock::new(|| {
            pattern(
                r"(?ix) \b(?:
                    (?:(?:the|this|my|our)\s+)?
                    (?:my|our|this|original|reference|candidate|existing|current|given|old|new|fixed
                        |corrected|buggy|proposed|rewritten)
                    \s+(?:implementation|function|code|body|rewrite)
                  | (?:the\s+)?(?:my|our|original|reference|candidate|fixed|corrected|buggy)\s+version
                  | mine | ours | (?:the|my)\s+(?:fix|rewrite) | the\s+(?:whole\s+)?variant
                  | (?-i:I)(?<verb>\s+[a-z]+)
                  | (?:the\s+|^)(?<role>original|reference|candidate)(?<next>[\ ]+\w+)?
                )\b",
            )
        });
        let replace = |found: &Captures| {
            let part = |name| found.name(name).map_or("", |it| it.as_str());
            let is_a_node = self.has_candidates && part("role").eq_ignore_ascii_case("candidate");
            // "The original term" speaks of a value.
            if is_a_node || self.names.contains(part("next").trim_start()) {
                found[0].to_owned()
            } else {
                format!("{ONE}{}{}", part("verb"), part("next"))
            }
        };
        SIDE.replace_all(&without_places(text), replace)
            .into_owned()
    }

    /// A test's comments, name and messages all tend to say which side is at fault.
    pub fn test(&self, code: &str) -> String {
        let code = without_comments(code);
        let tokens = text::tokens(&code);
        let is_attribute =
            |pair: &[text::Token]| pair[0].text == "test" && matches!(pair[1].text, "]" | "(");
        let attribute = tokens.windows(2).position(is_attribute).unwrap_or(0);
        let mut rest = tokens[attribute..].iter().skip_while(|it| it.text != "fn");
        let name = rest.nth(1).map(|name| (name.range(), "check".to_owned()));
        let strings = tokens.iter().filter(|it| it.kind == SyntaxKind::STRING);
        let strings = strings.filter_map(|string| {
            let (opening, rest) = string.text.split_once('"')?;
            Some((string.range(), format!("{opening}\"{}", self.prose(rest))))
        });
        splice(&code, strings.chain(name).collect())
    }
}

/// Returns both functions without comments and blank lines, and in one layout.
pub fn alike(functions: [&Function; 2], rustfmt: &Rustfmt) -> [String; 2] {
    let bare = functions.map(|it| without_comments(it.text()));
    match bare.each_ref().map(|it| rustfmt.format(it)) {
        [Some(a), Some(b)] => [a, b],
        _ => bare,
    }
}

/// Takes out places in source files, and the names that this tool generates.
pub fn without_places(text: &str) -> String {
    static PLACE: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"[\w./-]+\.rs:\d+(:\d+)?|\b_*diversify_\w+|\bvariant_[a-z]\b"));
    PLACE.replace_all(text, "…").into_owned()
}

/// Keeps the line breaks between tokens, and indents each line by its depth in brackets.
fn without_comments(code: &str) -> String {
    let code = text::with_newline(code, "\n");
    let (mut result, mut depth, mut end) = (String::new(), 0_usize, None);
    for token in text::tokens(&code) {
        depth = depth.saturating_sub(usize::from(matches!(token.text, ")" | "]" | "}")));
        let gap = end.map_or("", |end| &code[end..token.start]);
        if gap.contains('\n') {
            result.push('\n');
            result += &"    ".repeat(depth);
        } else if !gap.is_empty() {
            result.push(' ');
        }
        result += token.text;
        depth += usize::from(matches!(token.text, "(" | "[" | "{"));
        end = Some(token.end());
    }
    result
}

/// A bare `A` may be an article, and either letter may name a node.
fn is_label(before: &str, letter: &str, after: &str) -> bool {
    const NODES: [&str; 8] = [
        "node", "replica", "peer", "server", "voter", "member", "leader", "follower",
    ];
    const VERBS: [&str; 16] = [
        "and", "or", "can", "cannot", "could", "may", "might", "will", "would", "must", "did",
        "never", "only", "also", "then", "instead",
    ];
    let previous = before.split_whitespace().next_back().unwrap_or_default();
    let next = after.strip_prefix(' ').and_then(|it| it.split(' ').next());
    let is_verb = |word: &str| {
        let is_inflected =
            word.ends_with('s') && !["ss", "us", "'s"].iter().any(|it| word.ends_with(it));
        VERBS.contains(&word) || is_inflected || word.ends_with("ly")
    };
    let is_article =
        letter == "A" && starts_sentence(before) && next.is_some_and(|it| !is_verb(it));
    !is_article && !NODES.contains(&previous.to_lowercase().as_str())
}

fn starts_sentence(before: &str) -> bool {
    let before = before.trim_end_matches(' ');
    before.is_empty() || before.ends_with(['.', '!', '?', '\n'])
}

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("the pattern is valid")
}
