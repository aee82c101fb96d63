//! Finds our additions in a source file by their tokens.

use std::ops::Range;

use super::{Addition, AttrStyle, Kind, allow, gate, guard, switch};
use crate::domain::Variant;
use crate::items::Reference;
use crate::syntax::text::{self, Token, group_length};

/// Takes our additions out of a file, which need not parse, however rustfmt has wrapped them.
pub fn strip(text: &str) -> Reference {
    let additions = find(text);
    let mut inserted_lines = Vec::new();
    let (mut line, mut counted) = (1, 0);
    for extent in additions.iter().map(|addition| &addition.extent) {
        line += text[counted..extent.start].matches('\n').count();
        counted = extent.end;
        let lines = text[extent.clone()].matches('\n').count();
        // One that begins inside a line leaves that line in place.
        let first = line + usize::from(text::line_start(text, extent.start) != extent.start);
        inserted_lines.extend(first..first + lines);
        line += lines;
    }
    inserted_lines.dedup();
    Reference {
        text: without(text, &additions),
        inserted_lines,
    }
}

pub fn without<'a>(text: &str, additions: impl IntoIterator<Item = &'a Addition>) -> String {
    let cuts = additions
        .into_iter()
        .map(|addition| (addition.extent.clone(), String::new()));
    text::splice(text, cuts.collect())
}

/// Returns the additions in the order of the file, with extents that do not overlap.
pub fn find(text: &str) -> Vec<Addition> {
    if !text.contains("\"variant_") {
        return Vec::new();
    }
    let found = if text::lexes(text) {
        recognise_all(&text::significant(text))
    } else {
        recognise_despite_stray_quotes(text)
    };
    let mut additions: Vec<Addition> = Vec::new();
    for (kind, variant, range) in found {
        let taken = additions.last().map_or(0, |last| last.extent.end);
        if range.start >= taken {
            let extent = extent(text, kind, &range);
            additions.push(Addition {
                kind,
                variant,
                range,
                extent: extent.start.max(taken)..extent.end,
            });
        }
    }
    additions
}

/// The lints that the `allow`s in `text` name.
pub fn allowed_lints(text: &str) -> Vec<String> {
    let tokens = text::significant(text);
    let allows = (0..tokens.len()).filter(|index| tokens[*index].text == "allow");
    allows.map(|index| lint(&tokens[index..])).collect()
}

type Recognised = (Kind, Variant, Range<usize>);

fn recognise_all(tokens: &[Token]) -> Vec<Recognised> {
    (0..tokens.len())
        .filter_map(|index| recognise(&tokens[index..]))
        .collect()
}

/// Starts afresh at each attribute, so that an unclosed string hides nothing.
fn recognise_despite_stray_quotes(text: &str) -> Vec<Recognised> {
    const LONGEST: usize = 4096;
    let attribute = |start: &usize| {
        let commented = text[text::line_start(text, *start)..*start].contains("//");
        let rest = text[*start..].trim_start_matches(['#', '!']);
        !commented && rest.starts_with("[cfg")
    };
    let starts = text.match_indices('#').map(|(start, _)| start);
    let found = starts.filter(attribute).filter_map(|start| {
        let window = &text[start..text.floor_char_boundary(start + LONGEST)];
        let (kind, variant, range) = recognise(&text::significant(window))?;
        Some((kind, variant, start..start + range.end))
    });
    found.collect()
}

fn recognise(tokens: &[Token]) -> Option<Recognised> {
    let length = attribute_length(tokens)?;
    let attribute = &tokens[..length];
    let literals = attribute.iter().filter_map(|it| it.text.strip_prefix('"'));
    let mut named = literals.filter_map(|it| it.strip_suffix('"')?.parse().ok());
    let variant: Variant = named.next()?;
    let spelled = |ours: &str| {
        let ours = text::significant(ours);
        let ours = ours.iter().take(attribute_length(&ours).unwrap_or(0));
        ours.map(|token| token.text)
            .eq(attribute.iter().map(|token| token.text))
    };
    let (kind, length) = if spelled(&switch(variant)) {
        (Kind::Switch, length)
    } else if [AttrStyle::Outer, AttrStyle::Inner]
        .iter()
        .any(|it| spelled(&allow(variant, &lint(attribute), *it)))
    {
        (Kind::Allow, length)
    } else if spelled(&gate(variant)) {
        gated_item(tokens, variant).filter(|(kind, _)| *kind != Kind::Guard)?
    } else if spelled(&guard(variant, named)?) {
        gated_item(tokens, variant).filter(|(kind, _)| *kind == Kind::Guard)?
    } else {
        return None;
    };
    Some((kind, variant, tokens[0].start..tokens[length - 1].end()))
}

fn lint(tokens: &[Token]) -> String {
    let words = tokens.iter().map(|token| token.text);
    let inside = words.skip_while(|word| *word != "allow").skip(2);
    inside.take_while(|word| *word != ")").collect()
}

/// Recognises only the shapes that we write: the user's own item under the same cfg is theirs.
fn gated_item(tokens: &[Token], variant: Variant) -> Option<(Kind, usize)> {
    let mut start = 0;
    while let Some(length) = attribute_length(&tokens[start..]) {
        start += length;
    }
    let mut end = start;
    loop {
        match tokens.get(end)?.text {
            ";" => break end += 1,
            "{" => break end += group_length(&tokens[end..])?,
            "(" | "[" => end += group_length(&tokens[end..])?,
            "}" => return None,
            _ => end += 1,
        }
    }
    let name = variant.to_string();
    let words: Vec<_> = tokens[start..end].iter().map(|token| token.text).collect();
    let kind = match words.as_slice() {
        ["compile_error", "!", "(", _, ")", ";"] => Kind::Guard,
        ["mod", module, ";"] if *module == name => Kind::Module,
        ["mod", module, "{", "include", "!", "(", _, ")", ";", "}"] if *module == name => {
            Kind::Module
        }
        [.., "use", "self", ":", ":", module, ":", ":", _, ";"] if *module == name => Kind::Import,
        [.., "!", "(", ")", ";"] if words.iter().any(|word| word.starts_with(&name)) => {
            Kind::MacroCall
        }
        _ if words.contains(&"fn") && only_forwards(&words, &name) => Kind::Forwarder,
        _ => return None,
    };
    Some((kind, end))
}

fn only_forwards(words: &[&str], variant: &str) -> bool {
    let body = words.iter().skip_while(|word| **word != "{");
    let mut body = body.skip_while(|word| ["{", "unsafe", "self", "Self", ":"].contains(word));
    body.next().is_some_and(|word| word.starts_with(variant)) && body.all(|word| *word != ";")
}

fn attribute_length(tokens: &[Token]) -> Option<usize> {
    let open = match tokens {
        [hash, bang, ..] if hash.text == "#" && bang.text == "!" => 2,
        [hash, ..] if hash.text == "#" => 1,
        _ => return None,
    };
    (tokens.get(open)?.text == "[").then_some(())?;
    Some(open + group_length(&tokens[open..])?)
}

/// An addition takes whole lines where it has them to itself. In a shared line, an attribute came
/// with the space after it and an item with the space before it.
fn extent(text: &str, kind: Kind, range: &Range<usize>) -> Range<usize> {
    let starts_line = text::starts_line(text, range.start);
    let next_line = text::next_line(text, range.end).unwrap_or(text.len());
    if starts_line && text[range.end..next_line].trim().is_empty() {
        let start = text::line_start(text, range.start);
        let above = text::line_start(text, start.saturating_sub(1));
        let after_blank = text[..start].ends_with('\n') && text[above..start].trim().is_empty();
        if kind.stands_apart() && after_blank {
            above..next_line
        } else {
            start..next_line
        }
    } else if starts_line || kind.is_attribute() {
        range.start..range.end + usize::from(text[range.end..].starts_with(' '))
    } else {
        range.start - usize::from(text[..range.start].ends_with(' '))..range.end
    }
}
