//! Takes the function and its departures out of a reply, however the model dressed it.

mod blocks;
#[cfg(test)]
mod tests;

use std::collections::HashSet;

use itertools::Itertools;
use ra_ap_syntax::SourceFile;
use ra_ap_syntax::ast::{self, AstNode};

use super::exchange::{Ending, Reply};
use super::outline::Outline;
use crate::domain::Departure;
use crate::items::{Function, Item};
use crate::sources::contents::{self, name};
use crate::sources::departures;
use crate::sources::helpers::Helpers;
use crate::syntax::{self, nesting};
use crate::workspace::Edition;
use blocks::Found;
pub use blocks::{answer, fenced};

/// The limit applies to what follows the reasoning.
pub const MOST_BYTES: usize = 256 << 10;
/// The answer is among the last ones, if anywhere.
const MOST_BLOCKS: usize = 32;

/// The whole function, with the helpers and imports that it needs in its body, or why there is
/// none. The model's words are not quoted, as the reason goes into later prompts.
pub fn function(reply: &Reply, item: &Item, outline: &Outline) -> Result<String, String> {
    if reply.ending == Ending::Refused {
        return Err("the model refused to answer".to_owned());
    }
    let text = blocks::answer(&reply.text);
    if text.len() > MOST_BYTES {
        return Err(format!("the reply is longer than {} KiB", MOST_BYTES >> 10));
    }
    let reader = Reader::new(text, item, outline);
    let cut_off = "the reply was cut off before its function ended: write less, or raise \
                   `--max-reply-tokens`";
    let named = reader.named();
    if let Some(code) = named.as_ref().filter(|code| !reader.is_echo(code)) {
        return Ok(code.clone());
    }
    let echo = match blocks::function_named(text, &item.ident, reader.edition) {
        // It may have syntax errors, which the `shape` gate explains.
        Found::Whole(code) if !reader.is_echo(code) => {
            let nesting = nesting::check(code, reader.edition, nesting::Limits::FUNCTION);
            return nesting.map(|()| code.to_owned()).map_err(|it| it.message);
        }
        _ if reply.ending == Ending::CutOff => return Err(cut_off.to_owned()),
        Found::Unfinished => return Err("the reply ends before its function does".to_owned()),
        Found::Whole(code) => Some(code.to_owned()),
        Found::Nothing => None,
    };
    let found = reader.renamed().or_else(|| reader.body());
    match found.or(named).or(echo) {
        Some(code) => Ok(code),
        None if text.trim().is_empty() => Err("the reply is empty".to_owned()),
        None => Err(format!("the reply holds no function `{}`", item.ident)),
    }
}

/// What the reply declares in its prose, or in the comments of its code. `code` is its function.
pub fn departures(reply: &Reply, code: &str, item: &Item, outline: &Outline) -> Vec<Departure> {
    let text = blocks::answer(&reply.text);
    let files = Reader::new(text, item, outline).files;
    let blocks = files.iter().map(ToString::to_string);
    let code = blocks.chain([code.to_owned()]).join("\n");
    let code_lines: HashSet<_> = code.lines().map(str::trim).collect();
    let is_code = |line: &str| code_lines.contains(line.trim());
    let prose = text.lines().map(|it| if is_code(it) { "" } else { it });
    departures::read(
        &prose.format("\n").to_string(),
        &code,
        item,
        outline.inventory,
    )
}

struct Reader<'a> {
    text: &'a str,
    item: &'a Item,
    outline: &'a Outline<'a>,
    edition: Edition,
    fenced: Vec<String>,
    /// The blocks that parse as items.
    files: Vec<SourceFile>,
}

impl<'a> Reader<'a> {
    fn new(text: &'a str, item: &'a Item, outline: &'a Outline<'a>) -> Self {
        let mut fenced = blocks::fenced(text);
        fenced.drain(..fenced.len().saturating_sub(MOST_BLOCKS));
        let unfenced = blocks::unfenced(text).filter(|_| fenced.is_empty());
        let edition = outline.inventory.edition;
        let blocks = fenced.iter().chain(&unfenced);
        let files = blocks.filter_map(|block| parse(block, edition));
        Self {
            text,
            item,
            outline,
            edition,
            files: files.collect(),
            fenced,
        }
    }

    /// Models quote the original and show drafts, so the last one that is new counts.
    fn named(&self) -> Option<String> {
        let functions = self.files.iter().flat_map(contents::functions);
        let best = functions
            .filter(|function| name(function) == self.item.ident)
            .max_by_key(|function| {
                let is_own = self.item.id.0.contains(&contents::qualified_name(function));
                (!self.is_echo(&function.to_string()), is_own)
            });
        self.with_helpers(&best?)
    }

    /// The only function with the item's types, under the item's name.
    fn renamed(&self) -> Option<String> {
        let wanted = types(&self.item.function.syntax(self.edition));
        let mut functions: Vec<_> = self.files.iter().flat_map(contents::functions).collect();
        let scope = self.outline.scope(self.item, self.text);
        functions.retain(|it| types(it) == wanted && !scope.functions.contains(&name(it)));
        let [function] = &functions[..] else {
            return None;
        };
        let code = self.with_helpers(function)?;
        let [old, new] = [&name(function), &self.item.ident].map(|it| format!("fn {it}"));
        Some(code.replacen(&old, &new, 1))
    }

    /// Statements alone, with or without their braces.
    fn body(&self) -> Option<String> {
        // A word or two of prose would parse as an expression.
        let bare = self.fenced.is_empty() && self.text.contains([';', '(', '{']);
        let fenced = self.fenced.iter().map(String::as_str);
        let blocks = fenced.chain(bare.then_some(self.text));
        let signature = self.item.function.signature();
        let is_statements = |block: &&str| parse(block, self.edition).is_none();
        blocks.rev().filter(is_statements).find_map(|block| {
            let spellings = [
                format!("{signature} {block}"),
                format!("{signature} {{\n{block}\n}}"),
            ];
            spellings
                .into_iter()
                .find(|code| Function::parse(code, self.edition).is_ok())
        })
    }

    /// Helpers may stand beside `function`, or in blocks of their own.
    fn with_helpers(&self, function: &ast::Fn) -> Option<String> {
        let root = function.syntax().ancestors().last()?;
        let is_draft = |file| {
            contents::functions(file)
                .iter()
                .map(name)
                .contains(&name(function))
        };
        let others = self.files.iter().filter(|file| !is_draft(file));
        let joined = std::iter::once(&root)
            .chain(others.map(AstNode::syntax))
            .join("\n");
        let file = parse(&joined, self.edition).or_else(|| SourceFile::cast(root))?;

        let scope = self.outline.scope(self.item, self.text);
        let mut others = contents::functions(&file);
        let range = function.syntax().text_range();
        let is_own = |it: &ast::Fn| it.syntax().text_range() == range;
        let own = others.remove(others.iter().position(is_own)?);
        others.retain(|other| !scope.methods.contains(&name(other)));
        let known = SourceFile::parse(&scope.declarations, self.edition).tree();
        Some(Helpers::new(&file, &known, &others).move_into(&own, &Function::of(&own)?))
    }

    /// Whether `code` only repeats the prompt: the reference, or its signature over no body.
    fn is_echo(&self, code: &str) -> bool {
        Function::parse(code, self.edition).is_ok_and(|function| {
            syntax::lex(function.body(), self.edition).count() == 2
                || function.fingerprint(self.edition)
                    == self.item.function.fingerprint(self.edition)
        })
    }
}

fn parse(text: &str, edition: Edition) -> Option<SourceFile> {
    let file = syntax::parse_within(text, edition, nesting::Limits::FUNCTION).ok()?;
    (contents::count_definitions(&file) <= contents::SPARE_DEFINITIONS).then_some(file)
}

/// Lists the types of its receiver, its parameters and its result.
fn types(function: &ast::Fn) -> Vec<String> {
    let list = function.param_list();
    let receiver = list.as_ref().and_then(|list| list.self_param());
    let receiver = receiver.map(|it| it.syntax().clone());
    let parameters = list.iter().flat_map(|list| list.params());
    let parameters = parameters.filter_map(|it| Some(it.ty()?.syntax().clone()));
    let result = function.ret_type().map(|it| it.syntax().clone());
    (receiver.into_iter().chain(parameters).chain(result))
        .map(|it| syntax::compact(&it))
        .collect()
}
