//! Reads a ruling out of a reply. It forgives decoration, and refuses whatever could be read in
//! two ways.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;

use super::blinding::Sides;
use super::may_be_impossible;
use crate::domain::wording::printable;
use crate::domain::{Conclusion, Invariant, Ruling};
use crate::gates::guard;
use crate::items::{Function, Inventory};
use crate::sources::model::Case;
use crate::sources::model::exchange::shorten;
use crate::syntax::strict;

const MOST_PROSE_BYTES: usize = 3000;
const MOST_PREDICATE_BYTES: usize = 8 << 10;

/// What a reply is an answer to.
pub struct Expected<'a> {
    pub case: &'a Case<'a>,
    pub inventory: &'a Inventory,
    /// Only what follows `RULING` and this is the arbiter's own word.
    pub tag: &'a str,
    pub arbiter: &'a str,
}

/// The text after each label of one ruling.
#[derive(Default)]
struct Fields(BTreeMap<String, String>);

impl Expected<'_> {
    /// No error quotes the reply, as it goes into the next prompt.
    pub fn read(&self, reply: &str) -> Result<Ruling, String> {
        let heading = format!(r"(?im)^[\W_]*ruling[\W_]+{}[\W_&&[^\n]]*$", self.tag);
        let heading = Regex::new(&heading).expect("the tag is hexadecimal");
        let sections = heading.split(reply).skip(1);
        let mut rulings: Vec<_> = sections.map(|it| self.ruling(it)).try_collect()?;
        if !rulings.iter().map(Ruling::firm_conclusion).all_equal() {
            return Err("the reply holds rulings that differ".to_owned());
        }
        let missing = "the reply lacks the line that starts with `RULING`, as the task gives it";
        rulings.pop().ok_or_else(|| missing.to_owned())
    }

    fn ruling(&self, section: &str) -> Result<Ruling, String> {
        let (fields, dispute) = (Fields::read(section)?, self.case.dispute);
        let sides = Sides::of(self.case, self.inventory.edition);
        let conclusion = conclusion(fields.line("verdict")?, sides)
            .ok_or("the verdict is not exactly one of those offered")?;
        let invariant = match conclusion {
            Conclusion::Impossible if may_be_impossible(dispute) => Some(self.invariant(&fields)?),
            Conclusion::Impossible => return Err("that verdict was not offered".to_owned()),
            _ => None,
        };
        let prose = |text: &str| printable(sides.unblind(&shorten(text, MOST_PROSE_BYTES)));
        let is_empty = |harm: &&str| matches!(&*words(harm), "" | "none" | "no harm" | "n a");
        Ok(Ruling {
            arbiter: Some(self.arbiter.to_owned()),
            conclusion,
            confidence: confidence(fields.line("confidence")?)
                .ok_or("the confidence is not one number from 0 to 1")?,
            ground: prose(fields.text("ground")?),
            harm: fields
                .text("harm")
                .ok()
                .filter(|it| !is_empty(it))
                .map(prose),
            invariant,
            covers: dispute
                .disagreements
                .iter()
                .map(|it| it.class.clone())
                .collect(),
        })
    }

    fn invariant(&self, fields: &Fields) -> Result<Invariant, String> {
        static PATH: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r"^((?:\w+::)*\w+)(?:<.*>)?$").expect("the pattern is valid")
        });
        let on = PATH.captures(fields.line("type")?.trim_matches(['`', '*', '.']));
        let on = on.ok_or("`type` is not the name of one type")?[1].to_owned();
        let text = fields.text("invariant")?.trim_matches('`').trim();
        if text.len() > MOST_PREDICATE_BYTES {
            return Err("the invariant is too long".to_owned());
        }
        let edition = self.inventory.edition;
        let function = Function::parse(&format!("fn holds(&self) -> bool {{{text}\n}}"), edition);
        let function = if text.starts_with("fn ") {
            Function::parse(text, edition)
        } else {
            function
        };
        let function = function.map_err(|_| "the invariant is not a Rust expression")?;
        let predicate = function.body()[1..function.body().len() - 1].trim();
        let judged = strict::on_deep_stack(|| {
            let tokens = strict::lex(predicate, edition).map_err(|error| error.to_string())?;
            guard::judge_test(self.inventory, self.case.item, tokens)
        });
        judged.map_err(|reason| format!("the invariant is refused: {reason}"))?;
        Ok(Invariant {
            on,
            predicate: predicate.to_owned(),
        })
    }
}

impl Fields {
    /// A field runs to the next label, or to a fence that follows its text.
    fn read(section: &str) -> Result<Self, String> {
        static LABEL: LazyLock<Regex> = LazyLock::new(|| {
            let names = "verdict|confidence|ground|harm|type|invariant";
            Regex::new(&format!(
                r"(?i)^[\s>#*_`-]*({names})s?[*_`]*\s*:(?:\*\*|__)?(.*)$"
            ))
            .expect("the pattern is valid")
        });
        let mut fields = Self::default();
        let mut open = None;
        for line in section.lines() {
            if let Some(found) = LABEL.captures(line) {
                let name = found[1].to_lowercase();
                let start = Some(found[2].trim()).filter(|it| !is_fence(it));
                let earlier = fields
                    .0
                    .insert(name.clone(), start.unwrap_or_default().to_owned());
                if earlier.is_some() {
                    return Err(format!("it gives `{name}` twice"));
                }
                open = Some(name);
            } else if let Some(text) = open.as_ref().and_then(|name| fields.0.get_mut(name)) {
                if !is_fence(line.trim()) {
                    text.extend(["\n", line]);
                } else if !text.trim().is_empty() {
                    open = None;
                }
            }
        }
        Ok(fields)
    }

    fn text(&self, name: &str) -> Result<&str, String> {
        let text = self.0.get(name).map(|it| it.trim());
        text.filter(|it| !it.is_empty())
            .ok_or_else(|| format!("it gives no `{name}`"))
    }

    fn line(&self, name: &str) -> Result<&str, String> {
        Ok(self.text(name)?.lines().next().unwrap_or_default().trim())
    }
}

fn is_fence(line: &str) -> bool {
    let info = line
        .strip_prefix("```")
        .map(|it| it.trim_start_matches('`'));
    info.is_some_and(|info| info.chars().all(char::is_alphanumeric))
}

/// The whole line must be one verdict, so that no hedge or negation is read past.
fn conclusion(line: &str, sides: Sides) -> Option<Conclusion> {
    let [a, b] = sides.order(Conclusion::ReferenceWrong, Conclusion::CandidateWrong);
    let words = words(line);
    let is_filler = |word: &&str| matches!(*word, "is" | "are" | "the" | "implementation");
    match &*words.split(' ').filter(|word| !is_filler(word)).join(" ") {
        "a wrong" => Some(a),
        "b wrong" => Some(b),
        "both acceptable" => Some(Conclusion::BothAcceptable),
        "input cannot occur" | "cannot occur" | "impossible" => Some(Conclusion::Impossible),
        // Where both are wrong the candidate must not be repaired to match, nor filed.
        "unsure" | "both wrong" => Some(Conclusion::Unsure),
        _ => None,
    }
}

fn confidence(line: &str) -> Option<f64> {
    let (number, remark) = line.split_once('(').unwrap_or((line, ""));
    if remark.contains(|it: char| it.is_ascii_digit()) {
        return None;
    }
    let number = number
        .trim_matches(['`', '*', '"', ' '])
        .trim_end_matches('.');
    let value = match number.strip_suffix('%') {
        Some(percent) => percent.trim_end().parse::<f64>().ok()? / 100.0,
        None => number.parse().ok()?,
    };
    (0.0..=1.0).contains(&value).then_some(value)
}

/// Returns the words in lower case, without any punctuation but a question mark.
fn words(text: &str) -> String {
    let words = text.split(|it: char| !it.is_alphanumeric() && it != '?');
    words.filter(|it| !it.is_empty()).join(" ").to_lowercase()
}
