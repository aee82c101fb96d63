//! Guard clauses, to and from branches.

use itertools::Itertools;
use syn::{BinOp, Block, Expr, Stmt};

use super::parts::{binds, else_of, jumps, lone_if, negated, operands, require, same};
use crate::rules::knowledge::{Type, mentions};
use crate::rules::site::{Edit, Exit, Rest, Site, inside, range};
use crate::syntax::Panicking;
use crate::syntax::strict::{self, macro_name};

/// More levels than this are harder to read than the guards.
const MOST_NESTED: usize = 5;

/// `if c { return v; } rest` becomes `if !c { rest } else { v }`, and `let … else` an `if let`.
pub fn nest_guards(site: &Site, rest: Rest) -> Option<Edit> {
    let (test, otherwise) = match rest.first {
        Stmt::Local(local) => {
            let init = local.init.as_ref()?;
            let Expr::Block(otherwise) = &*init.diverge.as_ref()?.1 else {
                return None;
            };
            require(
                !matches!(local.pat, syn::Pat::Type(_)) && site.can_hold(&local.pat, &init.expr),
            )?;
            (
                format!(
                    "let {} = {}",
                    site.text(&local.pat),
                    site.operand(&init.expr)
                ),
                &otherwise.block,
            )
        }
        other => {
            let branch = lone_if(other)?;
            (negated(site, &branch.cond)?, &branch.then_branch)
        }
    };
    let is_guard = |statement: &&Stmt| match statement {
        Stmt::Local(local) => local
            .init
            .as_ref()
            .is_some_and(|init| init.diverge.is_some()),
        other => lone_if(other).is_some_and(|branch| jumps(&branch.then_branch)),
    };
    require(rest.others.iter().filter(is_guard).count() < MOST_NESTED)?;
    let (otherwise, then) = (
        without_exit(site, otherwise, rest.exit?)?,
        remainder(site, rest)?,
    );
    if !otherwise.trim().is_empty() {
        return Some((
            rest.whole(),
            format!("if {test} {{{then}}} else {{{otherwise}}}\n"),
        ));
    }
    // Clippy wants an `if` that holds only another to be joined with it.
    let inner = strict::parse::<syn::ExprIf>(&then, site.edition()).ok();
    let text = match inner.filter(|inner| inner.else_branch.is_none()) {
        Some(inner) if binds(&inner.cond) || matches!(rest.first, Stmt::Local(_)) => return None,
        Some(inner) => {
            let (condition, body) = (&then[range(&inner.cond)], &then[range(&inner.then_branch)]);
            format!("if {test} && ({condition}) {body}\n")
        }
        None => format!("if {test} {{{then}}}\n"),
    };
    Some((rest.whole(), text))
}

/// `if c { return v; } rest` becomes `if c { v } else { rest }`.
pub fn chain_guards(site: &Site, rest: Rest) -> Option<Edit> {
    let branch = lone_if(rest.first)?;
    require(match &*branch.cond {
        Expr::Let(test) => site.can_hold(&test.pat, &test.expr),
        other => !binds(other),
    })?;
    let (then, otherwise) = (
        without_exit(site, &branch.then_branch, rest.exit?)?,
        remainder(site, rest)?,
    );
    require(!then.trim().is_empty())?;
    // Clippy wants `map` for a choice between `Some` and `None`.
    require(!binds(&branch.cond) || otherwise.trim() != "None")?;
    // Clippy wants equal branches to be merged.
    let next = rest.others.first().and_then(lone_if);
    require(!next.is_some_and(|next| same(&next.then_branch, &branch.then_branch)))?;
    Some((
        rest.whole(),
        format!(
            "if {} {{{then}}} else {{{otherwise}}}\n",
            site.text(&branch.cond)
        ),
    ))
}

/// A last `if c { a } else { b }` becomes `if !c { return b; } a`.
pub fn branch_to_guard(site: &Site, rest: Rest) -> Option<Edit> {
    let (Stmt::Expr(Expr::If(branch), None), []) = (rest.first, rest.others) else {
        return None;
    };
    let jump = match rest.exit? {
        Exit::Return => "return",
        Exit::Continue => "continue",
    };
    let leave = match else_of(branch) {
        None => format!("{jump};"),
        Some(Expr::Block(otherwise)) => {
            let block = &otherwise.block;
            let has_value = jump == "return" && site.result != Type::Tuple(Vec::new());
            require(
                !jumps(block)
                    && (drops_tail_first(site, block) || site.has_inert_tail(&block.stmts)),
            )?;
            match block.stmts.last() {
                Some(Stmt::Expr(last, None)) => {
                    let before = site.slice(inside(block).start..range(last).start);
                    if has_value {
                        format!("{before}return {};", site.operand(last))
                    } else {
                        format!("{before}{};\n{jump};", site.text(last))
                    }
                }
                _ if has_value => return None,
                _ => format!("{}\n{jump};", site.slice(inside(block))),
            }
        }
        Some(_) => return None,
    };
    let then = &branch.then_branch;
    require(
        !then.stmts.is_empty()
            && is_movable(site, &then.stmts, range(rest.first).start)
            && !jumps(then),
    )?;
    let (opposite, then) = (negated(site, &branch.cond)?, site.slice(inside(then)));
    Some((
        range(rest.first),
        format!("if {opposite} {{\n{leave}\n}}\n{then}"),
    ))
}

/// Guards in a row that leave in the same way become one.
pub fn merge_guards(site: &Site, rest: Rest) -> Option<Edit> {
    let first =
        lone_if(rest.first).filter(|first| jumps(&first.then_branch) && !binds(&first.cond))?;
    let followers: Vec<_> = (rest.others.iter().map_while(lone_if))
        .take_while(|next| same(&next.then_branch, &first.then_branch) && !binds(&next.cond))
        .collect();
    let end = range(&rest.others[followers.len().checked_sub(1)?]).end;
    let guards = std::iter::once(first).chain(followers);
    let conditions: Vec<_> = guards.map(|guard| site.operand(&guard.cond)).collect();
    let text = format!(
        "if {} {}",
        conditions.join(" || "),
        site.text(&first.then_branch)
    );
    Some((range(rest.first).start..end, text))
}

/// `if a || b { return v; }` becomes two guards.
pub fn split_guard(site: &Site, rest: Rest) -> Option<Edit> {
    let branch = lone_if(rest.first)?;
    let conditions = operands(&branch.cond, BinOp::Or(Default::default()));
    let body = &branch.then_branch;
    require(conditions.len() > 1 && body.stmts.len() == 1 && jumps(body))?;
    // One closure type must not become two.
    require(!mentions(body, "|") && !mentions(body, "||") && !mentions(body, "async"))?;
    let mut guards = conditions
        .iter()
        .map(|condition| format!("if {} {}", site.operand(condition), site.text(body)));
    Some((range(rest.first), guards.join("\n")))
}

/// The inside of a guard's block, for a place where reaching its end does what its jump did.
fn without_exit(site: &Site, block: &Block, exit: Exit) -> Option<String> {
    let last = block.stmts.last()?;
    let value = match (last, exit) {
        (Stmt::Expr(Expr::Return(jump), _), Exit::Return) => match &jump.expr {
            Some(value) => (drops_tail_first(site, block) || site.has_inert_temporaries(value))
                .then(|| site.operand(value))?,
            None => String::new(),
        },
        (Stmt::Expr(Expr::Continue(jump), _), Exit::Continue) if jump.label.is_none() => {
            String::new()
        }
        (
            Stmt::Macro(syn::StmtMacro { mac, .. })
            | Stmt::Expr(Expr::Macro(syn::ExprMacro { mac, .. }), _),
            _,
        ) if Panicking::of(&macro_name(mac)) == Some(Panicking::Unreachable) => site.text(last),
        _ => return None,
    };
    Some(site.slice(inside(block).start..range(last).start) + &value + "\n")
}

/// The statements after the first, if they can move into a block of their own.
fn remainder(site: &Site, rest: Rest) -> Option<String> {
    require(!rest.others.is_empty() && is_movable(site, rest.others, range(rest.first).end))?;
    Some(site.slice(rest.after_first()))
}

/// Whether the temporaries of the block's value are dropped when those of a `return` would be.
fn drops_tail_first(site: &Site, block: &Block) -> bool {
    site.edition().at_least_2024() || block.stmts.len() == 1
}

/// Whether they can enter or leave a block that begins at the offset `start`.
fn is_movable(site: &Site, statements: &[Stmt], start: usize) -> bool {
    // Before edition 2024, the temporaries of a block's value outlive its variables.
    let keeps_drops = site.edition().at_least_2024()
        || site.drops_nothing_before(start)
        || site.has_inert_tail(statements);
    // An item is seen by all of its block, so it has to stay in it.
    let is_item = |statement: &Stmt| matches!(statement, Stmt::Item(_));
    keeps_drops && !statements.iter().any(is_item)
}
