//! Takes a test and a fix out of a reply, however the model dressed them.

use itertools::Itertools;
use ra_ap_syntax::ast::{self, AstNode, HasModuleItem, HasName};
use ra_ap_syntax::{SourceFile, SyntaxNode};

use super::Proof;
use crate::items::{Function, Item, cfg};
use crate::sources::model::reply;
use crate::syntax::nesting::Limits;
use crate::syntax::{self, splice, text};
use crate::workspace::{CrateRoot, Edition};

/// The answer is among the last ones, if anywhere.
const MOST_BLOCKS: usize = 16;

/// Models show drafts and quote the reference, so the last test and the last new function count.
pub fn read(reply: &str, item: &Item, root: &CrateRoot, edition: Edition) -> Result<Proof, String> {
    let blocks = reply::fenced(reply).into_iter().tail(MOST_BLOCKS);
    let (mut test, mut fix) = (None, None);
    for block in blocks {
        let Ok(file) = syntax::parse_within(&block, edition, Limits::FUNCTION) else {
            // The gate says what is wrong with it.
            test = block.contains("test]").then_some(block).or(test);
            continue;
        };
        let has_test = file.syntax().descendants().any(|node| is_test(&node));
        let found = file
            .items()
            .filter_map(|it| Some((function_in(&it, item)?, it)));
        // Beside a test, an `impl` for another type is a test double with a method of that name.
        let own = found
            .filter(|(_, it)| !has_test || is_items_place(it, item))
            .last();
        if has_test {
            let cut = own
                .iter()
                .map(|(_, it)| (syntax::bytes(it.syntax().text_range()), String::new()));
            test = Some(unwrapped(&splice(&block, cut.collect()), edition));
        }
        let is_new = |it: &Function| it.fingerprint(edition) != item.function.fingerprint(edition);
        fix = own.map(|(function, _)| function).filter(is_new).or(fix);
    }
    let test = test.ok_or("the reply holds no `#[test]` function in a ```rust block")?;
    Ok(Proof {
        test: within_crate(test.trim(), root),
        fix: fix.map(|it| it.text().to_owned()),
    })
}

fn is_test(node: &SyntaxNode) -> bool {
    ast::Fn::can_cast(node.kind()) && cfg::is_test_code(node)
}

/// Finds a function with the item's name, alone or in an `impl` or a trait.
fn function_in(written: &ast::Item, item: &Item) -> Option<Function> {
    let functions = match written {
        ast::Item::Fn(function) => vec![function.clone()],
        ast::Item::Impl(_) | ast::Item::Trait(_) => {
            let list = written
                .syntax()
                .children()
                .find_map(ast::AssocItemList::cast)?;
            list.syntax().children().filter_map(ast::Fn::cast).collect()
        }
        _ => return None,
    };
    let is_named = |it: &&ast::Fn| it.name().is_some_and(|name| name.to_string() == item.ident);
    Function::of(
        functions
            .iter()
            .filter(is_named)
            .find(|it| !is_test(it.syntax()))?,
    )
}

fn is_items_place(written: &ast::Item, item: &Item) -> bool {
    let owner = item.owner.block().and_then(|block| block.name.clone());
    matches!(written, ast::Item::Fn(_)) || syntax::item_name(written.syntax()) == owner
}

/// Takes off a `mod tests { … }` that holds everything.
pub fn unwrapped(code: &str, edition: Edition) -> String {
    let inside = |file: SourceFile| {
        let ast::Item::Module(module) = file.items().exactly_one().ok()? else {
            return None;
        };
        let braces = syntax::bytes(module.item_list()?.syntax().text_range());
        let inside = code[braces.start + 1..braces.end - 1].trim_start_matches(['\r', '\n']);
        Some(text::reindent(
            inside.trim(),
            text::indentation(inside, 0),
            "",
        ))
    };
    let file = syntax::parse_within(code, edition, Limits::FUNCTION).ok();
    file.and_then(inside).unwrap_or_else(|| code.to_owned())
}

/// A model that copies an integration test imports the library by its name, which is unknown inside it.
pub fn within_crate(test: &str, root: &CrateRoot) -> String {
    if root.is_binary {
        return test.to_owned();
    }
    let import = format!("use {}::", root.name.replace('-', "_"));
    text::replace_tokens(test, &import, "use crate::")
}
