//! Whether one printed value may be shown. A value must be explained by public text, or be too
//! plain to be a secret. What is known to be private only narrows that further.

use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;

use super::knowledge::{Knowledge, Public, WORD, neighbours};

/// Smaller numbers occur in every counterexample.
const LEAST_SECRET_NUMBER: u128 = 1000;
const LEAST_UNEXPLAINED_NUMBER: u128 = 100_000;
/// So many irregular elements make a list a possible key, and so many scraps a string.
const LEAST_IRREGULAR: usize = 4;

static ESCAPE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"\\+(?:u\{[0-9a-f]+\}|x[0-9a-f]{2}|[nrt0])?").expect("the pattern is valid")
});

pub struct Values<'a> {
    pub knowledge: &'a Knowledge,
    /// The code that a model wrote.
    pub written: &'a Public,
}

impl Values<'_> {
    /// Whether a program may be seen to print this word.
    pub fn allows_word(&self, word: &str) -> bool {
        let lower = word.to_lowercase();
        if self.is_public(&lower) {
            return true;
        }
        if let Ok(number) = word.parse() {
            return self.allows_number(number);
        }
        let stems = ["s", "ed", "d", "ing"].map(|ending| lower.strip_suffix(ending));
        let is_inflected = stems.into_iter().flatten().any(|it| self.is_public(it));
        let is_compound =
            pieces(word).len() <= 3 && pieces(word).iter().all(|it| self.is_piece(it));
        let is_dull = lower.chars().count() <= 2 || lower.chars().unique().count() <= 2;
        let is_ordinal = ["st", "nd", "rd", "th"].iter().any(|ending| {
            let number = lower.strip_suffix(ending).and_then(|it| it.parse().ok());
            number.is_some_and(|it| it < LEAST_UNEXPLAINED_NUMBER && self.allows_number(it))
        });
        (is_inflected || is_compound || is_dull || is_ordinal) && !self.knowledge.is_secret(&lower)
    }

    /// Whether it may stand in a sentence or name a type: a word of the language passes too.
    pub fn allows_name(&self, word: &str) -> bool {
        let lower = word.to_lowercase();
        let is_error_code = word.len() == 5 && word.starts_with("E0");
        let reads_well = word.len() <= 32
            && word.chars().all(char::is_alphabetic)
            && pieces(word).iter().all(|it| (2..=16).contains(&it.len()));
        let is_private = self.knowledge.is_secret(&lower)
            || (word.len() >= 7 && self.knowledge.resembles_secret(&lower));
        self.allows_word(word) || is_error_code || (reads_well && !is_private)
    }

    /// `text` is what stands between the quotes.
    pub fn allows_string(&self, text: &str) -> bool {
        let text = text.trim_end_matches('…');
        let plain = ESCAPE.replace_all(text, "\u{fffd}");
        if self.holds_secret(&plain) {
            return false;
        }
        let words = Vec::from_iter(WORD.find_iter(&plain).map(|it| it.as_str()));
        let is_perturbed = |word: &str| {
            let lower = word.to_lowercase();
            word.parse::<u128>().is_err() && neighbours(&lower).any(|it| self.is_public(&it))
        };
        let scraps = words.iter().filter(|it| it.len() <= 2).unique().count();
        let symbols = plain.chars().filter(|c| !c.is_alphanumeric() && *c != ' ');
        let escapes = ESCAPE
            .find_iter(text)
            .map(|it| it.as_str())
            .unique()
            .count();
        let noise = scraps + symbols.unique().count() + escapes;
        let substance = words.iter().filter(|it| it.len() > 2).count();
        let mut strange = words.iter().filter(|it| !self.allows_word(it));
        let is_explained =
            strange.next().is_none_or(|it| is_perturbed(it)) && strange.next().is_none();
        (is_explained && noise <= LEAST_IRREGULAR + 2 * substance) || self.is_quoted(text)
    }

    /// The elements are bytes, characters or other small numbers.
    pub fn allows_list(&self, elements: &[u32]) -> bool {
        let is_regular = |(before, element): (u32, u32)| {
            element < 32
                || element.abs_diff(before) <= 1
                || element.is_multiple_of(10)
                || near_power_of_two(element.into(), 1)
        };
        let pairs = std::iter::once(0)
            .chain(elements.iter().copied())
            .tuple_windows();
        let irregular = pairs.filter(|pair| !is_regular(*pair)).count();
        let is_sorted = elements.is_sorted() || elements.iter().rev().is_sorted();
        // One perturbed element leaves one half as the source has it.
        let is_listed = || {
            let mut halves = elements.chunks(elements.len().div_ceil(2).max(3));
            halves.any(|half| half.len() > 2 && self.is_quoted(&half.iter().join(", ")))
        };
        !self.spells_secret(elements)
            && (irregular < LEAST_IRREGULAR
                || is_sorted
                || as_text(elements).is_some_and(|text| self.allows_string(&text))
                || is_listed())
    }

    pub fn spells_secret(&self, elements: &[u32]) -> bool {
        as_text(elements).is_some_and(|text| self.holds_secret(&text))
    }

    pub fn has_secret_phrase(&self, text: &str) -> bool {
        self.knowledge.has_secret_phrase(text) && !self.written.text.contains(text)
    }

    fn holds_secret(&self, text: &str) -> bool {
        let is_private = |word: &str| {
            let lower = word.to_lowercase();
            match word.parse() {
                _ if self.is_public(&lower) || word.len() <= 2 => false,
                Ok(number) => self.is_secret_number(number),
                Err(_) if word.len() == 3 => self.knowledge.is_secret(&lower),
                Err(_) => self.knowledge.resembles_secret(&lower),
            }
        };
        self.has_secret_phrase(text) || WORD.find_iter(text).any(|it| is_private(it.as_str()))
    }

    fn allows_number(&self, number: u128) -> bool {
        let is_round = |it: &String| it.trim_end_matches('0').len() <= 3;
        let is_explained = number < LEAST_UNEXPLAINED_NUMBER
            || near_power_of_two(number, 1024)
            || around(number).any(|it| is_round(&it) || self.is_public(&it));
        is_explained && !self.is_secret_number(number)
    }

    fn is_secret_number(&self, number: u128) -> bool {
        number >= LEAST_SECRET_NUMBER
            && !near_power_of_two(number, 2)
            && around(number).any(|it| self.knowledge.is_secret(&it))
    }

    /// A part of a name such as `NotFound` or `node12`.
    fn is_piece(&self, piece: &str) -> bool {
        let is_small = piece.parse::<u8>().is_ok();
        is_small || (piece.len() > 2 && self.is_public(&piece.to_lowercase()))
    }

    fn is_public(&self, word: &str) -> bool {
        self.knowledge.public.words.contains(word) || self.written.words.contains(word)
    }

    fn is_quoted(&self, text: &str) -> bool {
        self.written.text.contains(text) || self.knowledge.public.text.contains(text)
    }
}

/// The text that they spell, if no more than one of them is unprintable.
fn as_text(elements: &[u32]) -> Option<String> {
    let text = String::from_iter(elements.iter().filter_map(|it| char::from_u32(*it)));
    let printable = text.chars().filter(|c| matches!(c, ' '..='~')).count();
    (printable + 1 >= elements.len()).then_some(text)
}

/// Cuts before each capital that follows a small letter, and between letters and digits.
fn pieces(word: &str) -> Vec<&str> {
    let pairs = word.char_indices().tuple_windows();
    let cuts = pairs.filter_map(|((_, before), (at, next))| {
        let is_hump = before.is_lowercase() && next.is_uppercase();
        (is_hump || before.is_numeric() != next.is_numeric()).then_some(at)
    });
    let cuts = std::iter::once(0).chain(cuts).chain([word.len()]);
    Vec::from_iter(cuts.tuple_windows().map(|(start, end)| &word[start..end]))
}

fn around(number: u128) -> impl Iterator<Item = String> {
    (number.saturating_sub(2)..=number.saturating_add(2)).map(|it| it.to_string())
}

fn near_power_of_two(number: u128, most: u128) -> bool {
    let mut powers = (0..128).map(|exponent| 1 << exponent).chain([u128::MAX]);
    powers.any(|power| number.abs_diff(power) <= most)
}
