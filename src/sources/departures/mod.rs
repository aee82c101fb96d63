//! Reads the departures that an author declares. A body with a departure is never filed, so a text
//! that may declare one does.

#[cfg(test)]
mod tests;

use std::collections::HashSet;
use std::sync::LazyLock;

use itertools::Itertools;
use ra_ap_parser::LexedStr;
use ra_ap_syntax::SyntaxKind;
use regex::Regex;

use crate::domain::{Departure, wording};
use crate::items::{Inventory, Item};

const MOST_DEPARTURES: usize = 4;
const MOST_CHARACTERS: usize = 600;
/// It stands for the code between two comments. Like any heading, it ends a departure.
const GAP: &str = "\n## Code\n";

macro_rules! pattern {
    ($($piece:literal),+) => {
        LazyLock::new(|| Regex::new(concat!("(?i)", $($piece),+)).expect("the pattern is valid"))
    };
}

/// A label and what follows it, however Markdown or JSON dresses them.
static LABEL: LazyLock<Regex> = pattern!(
    r#"^[^a-z]*(?:(?:declared|my|list of|broken|the|first|second) )?"#,
    r#"(departure|deviation|rule|case|harm)(?:s|\(s\))?(?: broken| from the (?:original|reference))?"#,
    r#"[ #0-9]*[*_`">\]]*\s*(?:[:=(.–—]|- |$)[*_\s]*(.*)$"#
);
/// The whole first clause of a text that declares nothing.
static NONE: LazyLock<Regex> = pattern!(
    r"^(?:(?:there (?:are|is|were)|i (?:have|found|find|make|made|declare|see)) )?",
    r"(?:none|no|nil|null|nothing|n/?a|0|zero|empty|not applicable)",
    r"(?: (?:known|intentional|intended|deliberate|behaviou?ral|departures?|deviations?|differences?",
    r"|changes?|bugs?|(?:are|is|was|were)|found|needed|identified|required|declared|made|necessary",
    r"|at all|here|to (?:declare|report|list)|in behaviou?r|from the (?:original|reference)))*$"
);
static RESERVATION: LazyLock<Regex> = pattern!(
    r"^\W*(?:but|although|though|only)\b|\b(?:except|however|apart from|other than|aside from)\b"
);
/// A sentence that claims a difference without keeping to the format.
static CLAIM: LazyLock<Regex> = pattern!(
    r"\b(?:original|reference)(?: code| function| implementation| version)?",
    r"(?: (?:has|had|contains) an? [\w -]{0,30}(?:bug|error|flaw|mistake)",
    r"| (?:is|was|looks|seems) (?:wrong|buggy|incorrect)| (?:wrongly|incorrectly|mistakenly)|'s bug)",
    r"|\b(?:bug|flaw|mistake|error) in the (?:original|reference)",
    r"|\b(?:depart|deviat)\w* from the (?:original|reference)|\bi (?:depart|deviate)",
    r"|\b(?:one|a|two|following) (?:\w+ )?(?:departure|deviation)s?\s*:",
    r"|\bfix(?:es|ed)? (?:an?|the|this|that|one) [\w -]{0,30}bug"
);
static NEGATION: LazyLock<Regex> =
    pattern!(r"\b(?:no|not|nor|none|nothing|never|without|whether|if|any|cannot)\b|n['’]t\b");
static REFERENCE: LazyLock<Regex> = pattern!(
    r"\bthe (?:original|reference)(?:(?: code| function| implementation| version| body)\b",
    r"|('s|\s*[,.;:]|\s*$| (?:\w+ly|\w*[^\Ws]s|can|may|will|would|never|also|did|had)\b))"
);
static CANDIDATE: LazyLock<Regex> =
    pattern!(r"\b(?:my|our|the new) (?:code|function|implementation|version|body)\b|\bmine\b");

/// What a `Rule:` with no heading above it and no harm below it is taken for.
#[derive(Clone, Copy, PartialEq, Eq)]
enum BareRule {
    Departure,
    /// Comments cite a protocol's rules, and so does a reply that goes on to declare none.
    Remark,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Part {
    /// The text between a heading and the first label.
    Opening,
    Rule,
    Case,
    Harm,
}

#[derive(Default)]
struct Draft {
    has_heading: bool,
    /// The texts, by `Part`.
    parts: [String; 4],
}

/// Reads `prose` and the comments in `code`, but for those that the reference has too.
pub fn read(prose: &str, code: &str, item: &Item, inventory: &Inventory) -> Vec<Departure> {
    let reference = &inventory.text(&item.file)[item.range.clone()];
    let inherited: HashSet<_> = comments(reference, inventory).into_iter().collect();
    let lines = comments(code, inventory).into_iter();
    let own = lines.filter(|line| line.is_empty() || line == GAP || !inherited.contains(line));
    let comments = own.format("\n").to_string();
    let (in_prose, in_comments) = (drafts(prose), drafts(&comments));
    let says_none = |it: &Draft| it.has_heading && !it.parts[0].is_empty() && is_none(&it.parts[0]);
    let bare_rule = if in_prose.iter().any(says_none) {
        BareRule::Remark
    } else {
        BareRule::Departure
    };
    let in_prose = in_prose.iter().filter_map(|it| it.finish(bare_rule));
    let declared = in_prose.chain(
        in_comments
            .iter()
            .filter_map(|it| it.finish(BareRule::Remark)),
    );
    let mut found = Vec::new();
    for departure in declared {
        if found.len() < MOST_DEPARTURES && !found.contains(&departure) {
            found.push(departure);
        }
    }
    if found.is_empty() {
        found.extend(claim(prose).or_else(|| claim(&comments)));
    }
    found
}

/// The lines of the comments without their marks, with a `GAP` wherever code lies between.
fn comments(code: &str, inventory: &Inventory) -> Vec<String> {
    let (tokens, mut lines) = (LexedStr::new(inventory.edition, code), Vec::<String>::new());
    for at in 0..tokens.len() {
        if tokens.kind(at) == SyntaxKind::COMMENT {
            let bare = |line: &str| line.trim_matches(['/', '*', '!', ' ', '\t']).to_owned();
            lines.extend(tokens.text(at).lines().map(bare));
        } else if !tokens.kind(at).is_trivia() && lines.last().is_some_and(|it| it != GAP) {
            lines.push(GAP.to_owned());
        }
    }
    lines
}

fn drafts(text: &str) -> Vec<Draft> {
    let mut drafts = vec![Draft::default()];
    let mut current = None;
    for line in text.lines().map(str::trim) {
        let label = LABEL.captures(line);
        let last = drafts.last().expect("it starts with one");
        let rest = label
            .as_ref()
            .map_or(line, |it| it.get(2).map_or("", |it| it.as_str()));
        if let Some(label) = &label {
            let part = match label[1].to_lowercase().as_str() {
                "rule" => Part::Rule,
                "case" => Part::Case,
                "harm" => Part::Harm,
                _ => Part::Opening,
            };
            if part == Part::Opening || !last.parts[part as usize].is_empty() {
                drafts.push(Draft {
                    has_heading: part == Part::Opening,
                    ..Draft::default()
                });
            }
            current = Some(part);
        } else if line.is_empty() || line.starts_with("```") || line.starts_with("~~~") {
            // A label may have a paragraph of its own.
            current = current.filter(|part| last.parts[*part as usize].is_empty());
            continue;
        } else if line.starts_with("## ") {
            drafts.push(Draft::default());
            current = None;
        }
        if let (Some(part), Some(draft)) = (current, drafts.last_mut()) {
            let text = &mut draft.parts[part as usize];
            if !rest.is_empty() && text.len() < 4 * MOST_CHARACTERS {
                *text += &format!("{rest}\n");
            }
        }
    }
    drafts
}

impl Draft {
    fn finish(&self, bare_rule: BareRule) -> Option<Departure> {
        let [opening, rule, case, harm] = &self.parts;
        let [has_opening, has_rule, has_case, has_harm] =
            self.parts.each_ref().map(|it| !is_none(it));
        let is_declared = has_harm
            || (self.has_heading && (has_opening || has_rule || has_case))
            || (has_rule && (has_case || bare_rule == BareRule::Departure));
        is_declared.then(|| Departure {
            rule: tidy(if has_rule { rule } else { opening }),
            case: tidy(case),
            harm: tidy(harm),
        })
    }
}

/// "None" may be followed by an explanation, but not by an exception.
fn is_none(text: &str) -> bool {
    let text = text.trim_start_matches(|c: char| !c.is_alphanumeric());
    let end = text.find(['.', ',', ';', ':', '(', ')', '!', '\n', '–', '—']);
    let end = [end, text.find(" - ")].into_iter().flatten().min();
    let (clause, rest) = text.split_at(end.unwrap_or(text.len()));
    let clause = clause.trim_end_matches(|c: char| !c.is_alphanumeric());
    text.is_empty() || (NONE.is_match(clause) && !RESERVATION.is_match(rest))
}

fn claim(text: &str) -> Option<Departure> {
    // Most candidates have no comment, and the pattern is dear to compile.
    if text.is_empty() {
        return None;
    }
    let text = text
        .split("\n\n")
        .map(|it| it.replace('\n', " "))
        .join(". ");
    let is_claim = |sentence: &&str| {
        let found = CLAIM.find(sentence);
        found.is_some_and(|it| !NEGATION.is_match(&sentence[..it.end()]))
    };
    let sentence = text.split(". ").find(is_claim)?;
    Some(Departure {
        rule: tidy(sentence),
        ..Departure::default()
    })
}

/// Makes one short line that does not tell an arbiter which implementation is whose.
fn tidy(text: &str) -> String {
    let line = wording::printable(text).split_whitespace().join(" ");
    let line = REFERENCE.replace_all(&line, "one implementation$1");
    let line = CANDIDATE.replace_all(&line, "the other implementation");
    match line.char_indices().nth(MOST_CHARACTERS) {
        Some((end, _)) => format!("{}…", &line[..end]),
        None => line.into_owned(),
    }
}
