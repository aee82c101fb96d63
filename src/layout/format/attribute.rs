//! Which of the reference's attributes go onto a body, and how.

use crate::syntax::text;

/// Docs stay with the reference. A candidate need not draw the lint that the reference expects.
pub fn carried(attributes: &[String]) -> impl Iterator<Item = String> {
    attributes.iter().filter_map(|attribute| carry(attribute))
}

pub fn is_condition(attribute: &str) -> bool {
    text::canonical(attribute).contains("cfg (")
}

/// Whether it is a condition or a lint level, as opposed to a macro that rewrites what it is on.
pub fn is_for_compiler(attribute: &str) -> bool {
    let words = text::canonical(attribute);
    let mut kinds = ["cfg", "allow", "warn", "deny", "forbid"].into_iter();
    let is_known = kinds.any(|kind| words.contains(&format!("{kind} (")));
    (is_known || words.contains("[ deprecated")) && !words.contains("async_trait")
}

fn carry(attribute: &str) -> Option<String> {
    let tokens = text::tokens(attribute);
    let triples = tokens.windows(3);
    let expectations = triples.filter(|it| {
        matches!(
            [it[0].text, it[1].text, it[2].text],
            ["[" | ",", "expect", "("]
        )
    });
    let edits = expectations.map(|it| (it[1].range(), "allow".to_owned()));
    let is_doc = tokens.get(2).is_some_and(|name| name.text == "doc");
    (!is_doc).then(|| text::splice(attribute, edits.collect()))
}
