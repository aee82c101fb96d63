//! The arguments of a macro call, where they are plain expressions that can hold branches.

use std::ops::Range;

use ra_ap_syntax::{AstNode, SourceFile, SyntaxKind, T, ast};

use crate::syntax::{self, Panicking};
use crate::workspace::Edition;

/// They quote their arguments, or do not run them.
const QUOTING: [&str; 5] = ["stringify", "dbg", "cfg", "concat", "quote"];
const LIST_START: &str = "const _: () = [";

pub struct Argument {
    pub code: ast::Expr,
    /// It leads from an offset of `code` to one of the call's tree.
    pub shift: isize,
    pub role: Role,
}

#[derive(Clone, Copy)]
pub enum Role {
    Value,
    /// It follows the pattern of `matches!`.
    Guard,
    /// The macro is the old spelling of `?`.
    Tried,
    /// The macro returns an error unless it holds.
    Demanded,
}

pub fn name(call: &ast::MacroCall) -> Option<String> {
    let segment = call.path()?.segment()?.to_string();
    Some(syntax::unraw(&segment).to_owned())
}

/// Assertions, panics and logs have none, as nothing in them reaches the outcome.
pub fn of(call: &ast::MacroCall, edition: Edition) -> Vec<Argument> {
    let (Some(name), Some(tree)) = (name(call), call.token_tree()) else {
        return Vec::new();
    };
    let name = name.as_str();
    if Panicking::of(name).is_some() || syntax::LOGGING.contains(&name) || QUOTING.contains(&name) {
        return Vec::new();
    }
    let whole = syntax::bytes(tree.syntax().text_range());
    let inner = whole.start + 1..whole.end - 1;
    let parse = |range, role| list(&tree, range, role, edition);
    let find = |kind: SyntaxKind, from: usize| {
        let tokens = tree
            .syntax()
            .children_with_tokens()
            .filter(|it| it.kind() == kind);
        tokens
            .map(|it| syntax::bytes(it.text_range()))
            .find(|it| it.start >= from)
    };
    match (name, find(T![,], 0)) {
        ("matches", Some(comma)) => {
            let mut arguments = parse(inner.start..comma.start, Role::Value);
            if let Some(keyword) = find(T![if], comma.end) {
                arguments.extend(parse(keyword.end..inner.end, Role::Guard));
            }
            arguments
        }
        ("ensure", Some(comma)) => parse(inner.start..comma.start, Role::Demanded),
        // Without a message, it quotes its condition.
        ("ensure", None) => Vec::new(),
        ("try", _) => parse(inner, Role::Tried),
        _ => parse(inner, Role::Value),
    }
}

/// Returns none unless this part of the call's tree reads as the elements of an array.
fn list(tree: &ast::TokenTree, range: Range<usize>, role: Role, edition: Edition) -> Vec<Argument> {
    let start = usize::from(tree.syntax().text_range().start());
    let text = tree.to_string();
    let elements = text
        .get(range.start - start..range.end - start)
        .unwrap_or_default();
    let parsed = SourceFile::parse(&format!("{LIST_START}{elements}\n];"), edition);
    let array = parsed
        .syntax_node()
        .descendants()
        .find_map(ast::ArrayExpr::cast);
    let Some(array) = array.filter(|_| parsed.errors().is_empty()) else {
        return Vec::new();
    };
    let shift = range.start as isize - LIST_START.len() as isize;
    array
        .exprs()
        .map(|code| Argument { code, shift, role })
        .collect()
}
