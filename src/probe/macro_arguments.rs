//! The arguments of a macro call, where they are plain expressions that can hold branches.

use std::ops::Range;

use itertools::Itertools;
use ra_ap_syntax::{AstNode, SourceFile, SyntaxElement, SyntaxKind, T, ast};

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
    /// The macro awaits it.
    Future,
    /// It runs if its future is the first of a `select!` to end.
    Arm,
}

pub fn name(call: &ast::MacroCall) -> Option<String> {
    let segment = call.path()?.segment()?.to_string();
    Some(syntax::unraw(&segment).to_owned())
}

/// Nothing in an assertion, a panic or a log reaches the outcome.
pub fn is_inert(name: &str) -> bool {
    Panicking::of(name).is_some() || syntax::LOGGING.contains(&name) || QUOTING.contains(&name)
}

/// An inert macro has none.
pub fn of(call: &ast::MacroCall, edition: Edition) -> Vec<Argument> {
    let (Some(name), Some(tree)) = (name(call), call.token_tree()) else {
        return Vec::new();
    };
    let name = name.as_str();
    if is_inert(name) {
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
        ("join" | "try_join", _) => parse(inner, Role::Future),
        ("select" | "select_biased", _) => {
            let one = |(range, role)| parse(range, role).into_iter().exactly_one().ok();
            let parts = select_parts(&tree).unwrap_or_default();
            parts
                .into_iter()
                .map(one)
                .collect::<Option<_>>()
                .unwrap_or_default()
        }
        _ => parse(inner, Role::Value),
    }
}

/// Reads arms of the form `pattern = future, if condition => code`, and ones such as `else => code`.
fn select_parts(tree: &ast::TokenTree) -> Option<Vec<(Range<usize>, Role)>> {
    let mut elements = tree
        .syntax()
        .children_with_tokens()
        .filter(|it| !it.kind().is_trivia())
        .skip(1)
        .collect_vec();
    elements.pop();
    let span = |part: &[SyntaxElement]| {
        Some(syntax::bytes(
            part.first()?.text_range().cover(part.last()?.text_range()),
        ))
    };
    let comma = |part: &[SyntaxElement]| part.iter().position(|it| it.kind() == T![,]);
    let (mut rest, mut parts) = (&elements[..], Vec::new());
    while !rest.is_empty() {
        let arrow = rest
            .windows(2)
            .position(|it| (it[0].kind(), it[1].kind()) == (T![=], T![>]))?;
        let (head, tail) = (&rest[..arrow], &rest[arrow + 2..]);
        if let Some(equals) = head.iter().position(|it| it.kind() == T![=]) {
            let (future, condition) = head[equals + 1..]
                .split_at(comma(&head[equals + 1..]).unwrap_or(arrow - equals - 1));
            // The macro of `futures` needs the type that `fuse` gives.
            let is_fused = future.iter().any(|it| it.to_string() == "fuse");
            parts.push((
                span(future)?,
                if is_fused { Role::Value } else { Role::Future },
            ));
            parts.extend(
                condition
                    .get(2..)
                    .and_then(span)
                    .map(|it| (it, Role::Value)),
            );
        } else if head.len() > 1 {
            return None;
        }
        let is_block = tail.first()?.to_string().starts_with('{');
        let (code, later) = tail.split_at(if is_block {
            1
        } else {
            comma(tail).unwrap_or(tail.len())
        });
        parts.push((span(code)?, Role::Arm));
        rest = &later[usize::from(comma(later) == Some(0))..];
    }
    Some(parts)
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
