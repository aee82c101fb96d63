//! The names in a piece of code, and the parts of it that a prompt shows.

use ra_ap_syntax::SyntaxKind;

use super::Names;
use crate::items::index::{Kind, Site};
use crate::sources::model::exchange::shorten;
use crate::syntax;
use crate::workspace::Edition;

pub fn names(text: &str, edition: Edition) -> Names {
    let identifiers = syntax::lex(text, edition).filter(|(kind, _)| *kind == SyntaxKind::IDENT);
    identifiers
        .map(|(_, range)| text[range].to_owned())
        .collect()
}

/// The names that are called, and the last two segments of paths, which may name functions too.
pub fn calls(text: &str, edition: Edition) -> Names {
    let tokens: Vec<_> = syntax::lex(text, edition)
        .map(|(_, range)| &text[range])
        .collect();
    let qualified = tokens
        .windows(4)
        .filter(|it| it[1..3] == [":", ":"])
        .map(<[_]>::concat);
    let called = tokens.windows(4).filter_map(|window| match *window {
        ["fn", ..] => None,
        [_, name, "(", _] | [_, name, ":", ":"] | [":", ":", name, _] => Some(name.to_owned()),
        _ => None,
    });
    called.chain(qualified).collect()
}

/// What a prompt shows of a declaration, which is never a body. `members` are those that it holds.
pub fn definition<'a>(
    kind: &Kind,
    site: &Site,
    members: impl Iterator<Item = (&'a Kind, &'a Site)>,
    file: &str,
) -> Option<String> {
    let (start, text) = (site.range.start, &file[site.range.clone()]);
    match kind {
        Kind::Impl => {
            let members: String = members
                .filter(|(kind, _)| matches!(kind, Kind::Constant | Kind::Alias(_)))
                .map(|(_, site)| format!("    {}\n", shorten(&file[site.range.clone()], 600)))
                .collect();
            let header = &file[start..site.body.as_ref()?.start];
            (!members.is_empty()).then(|| format!("{header}{{\n{members}}}"))
        }
        Kind::Trait => {
            let functions = members.filter(|(kind, _)| matches!(kind, Kind::Function { .. }));
            let bodies = functions.filter_map(|(_, site)| site.body.as_ref());
            let edits = bodies.map(|it| (it.start - start..it.end - start, "{ … }".to_owned()));
            Some(syntax::splice(text, edits.collect()))
        }
        Kind::Constant | Kind::Static { .. } | Kind::Macro(_) => Some(shorten(text, 1200)),
        Kind::Type | Kind::Alias(_) => Some(text.to_owned()),
        _ => None,
    }
}
