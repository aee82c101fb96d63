//! The `shape` gate: a candidate parses, keeps the signature, and is no stub.

mod leaks;
mod signature;
#[cfg(test)]
mod tests;

use std::collections::BTreeSet;

use quote::ToTokens;
use syn::{Block, Expr, ItemFn, Stmt};

use crate::domain::{Gate, Verdict};
use crate::items::{Function, Inventory, Item};
use crate::syntax::Panicking;
use crate::syntax::nesting::{self, Limits};
use crate::syntax::strict::{self, is_punct, macro_name, word};
use crate::workspace::Edition;

/// Some later steps take quadratic time, so a candidate's size is tied to its reference's.
const SPARE_BYTES: usize = 64 << 10;
const GROWTH: usize = 4;

/// Returns the candidate under the reference's own signature, with the candidate's parameter
/// patterns. Past this gate a body is within the size and nesting limits.
pub fn judge(inventory: &Inventory, item: &Item, code: &str) -> Verdict<Function> {
    check_text(code, item.function.text(), inventory.edition)
        .map_err(|reason| Gate::Shape.reject(reason))?;
    strict::on_deep_stack(|| check_tree(inventory, item, code))
}

pub(super) fn check_text(code: &str, reference: &str, edition: Edition) -> Result<(), String> {
    nesting::check(code, edition, Limits::FUNCTION).map_err(|invalid| invalid.message)?;
    if code.len() > SPARE_BYTES + GROWTH * reference.len() {
        let spare = SPARE_BYTES >> 10;
        return Err(format!(
            "it is larger than {GROWTH} times the reference and {spare} KiB"
        ));
    }
    check_characters(code, reference)
}

/// Refuses a character that misleads a reader, unless `reference` has it too.
pub(super) fn check_characters(code: &str, reference: &str) -> Result<(), String> {
    if let Some(&hidden) = hidden_characters(code)
        .difference(&hidden_characters(reference))
        .next()
    {
        let code = u32::from(hidden);
        return Err(format!("it holds the invisible character U+{code:04X}"));
    }
    Ok(())
}

/// The characters that reorder or hide text in an editor or a terminal.
fn hidden_characters(code: &str) -> BTreeSet<char> {
    let misleads = |&c: &char| {
        let directs_text = matches!(c, '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
        let has_no_width = matches!(c, '\u{200b}'..='\u{200d}' | '\u{2060}'..='\u{2064}' | '\u{feff}' | '\u{e0000}'..='\u{e007f}');
        directs_text || has_no_width || (c.is_control() && c != '\t')
    };
    code.lines().flat_map(str::chars).filter(misleads).collect()
}

fn check_tree(inventory: &Inventory, item: &Item, code: &str) -> Verdict<Function> {
    let edition = inventory.edition;
    let reject = |reason: String| Gate::Shape.reject(reason);
    let candidate: ItemFn = strict::parse(code, edition).map_err(|error| {
        let line = error.span().start().line;
        reject("it does not parse as one function".into())
            .with_detail(format!("line {line}: {error}"))
    })?;
    let reference: ItemFn = strict::parse(item.function.text(), edition)
        .map_err(|error| reject(format!("the reference uses unsupported syntax: {error}")))?;

    if !signature::same(inventory, item, &reference.sig, &candidate.sig) {
        let expected = format!("the signature must be `{}`", item.function.signature());
        return Err(reject("it changes the signature".into()).with_detail(expected));
    }
    if let Some(stub) = stub(&candidate.block, &reference.block) {
        return Err(reject(format!("it is a stub: {stub}")));
    }
    let text = signature::transplant(item.function.text(), &reference, code, &candidate);
    let function = Function::parse(&text, edition).map_err(reject)?;
    // Later gates and the layout see this text, so it is the one to check.
    let kept: ItemFn = strict::parse(function.text(), edition)
        .map_err(|error| reject(format!("its parameters do not parse: {error}")))?;
    leaks::check(item, &reference, &kept, edition).map_err(reject)?;
    Ok(function)
}

fn stub(candidate: &Block, reference: &Block) -> Option<&'static str> {
    if placeholders(candidate) > placeholders(reference) {
        Some("it holds `todo!` or `unimplemented!`")
    } else if candidate.stmts.is_empty() && !reference.stmts.is_empty() {
        Some("its body is empty")
    } else if only_panics(candidate) && !only_panics(reference) {
        Some("it only panics")
    } else {
        None
    }
}

fn placeholders(body: &Block) -> usize {
    let mut count = 0;
    strict::each_level(body.to_token_stream(), &mut |level| {
        let calls = level.windows(3).filter(|call| {
            word(call.first()).and_then(|name| Panicking::of(&name)) == Some(Panicking::Placeholder)
                && is_punct(call.get(1), '!')
                && !is_punct(call.get(2), '=')
        });
        count += calls.count();
    });
    count
}

fn only_panics(body: &Block) -> bool {
    let call = match body.stmts.first() {
        Some(Stmt::Macro(statement)) => &statement.mac,
        Some(Stmt::Expr(Expr::Macro(expression), _)) => &expression.mac,
        _ => return false,
    };
    Panicking::is_deliberate(&macro_name(call))
}
