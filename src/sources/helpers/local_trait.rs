//! A new method as a local trait, since an inherent impl in a body would be seen outside it.

use ra_ap_syntax::ast::{self, AstNode, HasGenericParams, HasName};
use ra_ap_syntax::{SyntaxKind, SyntaxNode, T};

use crate::items::Function;
use crate::sources::contents::mentions;
use crate::syntax;

/// The trait and its impl, for a `method` of the inherent `block`.
pub fn of(block: &ast::Impl, method: &ast::Fn) -> Option<String> {
    let ident = method.name()?.to_string();
    let capitalise = |word: &str| {
        let mut letters = word.chars();
        let first = letters.next().into_iter().flat_map(char::to_uppercase);
        first.chain(letters).collect::<String>()
    };
    let words: String = syntax::unraw(&ident).split('_').map(capitalise).collect();
    let own = block.self_ty()?;
    let owner = mentions(own.syntax())
        .into_iter()
        .map(|it| capitalise(&it))
        .collect::<String>();
    let name = format!("{owner}{words}");
    let list = block.generic_param_list();
    let arguments = list
        .iter()
        .flat_map(|it| it.generic_params())
        .filter_map(|parameter| {
            let is_name =
                |it: &SyntaxNode| matches!(it.kind(), SyntaxKind::NAME | SyntaxKind::LIFETIME);
            Some(parameter.syntax().children().find(is_name)?.to_string())
        });
    let arguments = match &list {
        Some(_) => format!("<{}>", arguments.collect::<Vec<_>>().join(", ")),
        None => String::new(),
    };
    let parameters = list.map(|it| it.to_string()).unwrap_or_default();
    let bounds = block
        .where_clause()
        .map(|it| it.to_string())
        .unwrap_or_default();
    let function = Function::of(method)?;
    Some(format!(
        "trait {name}{parameters}: Sized {bounds} {{ {}; }}\n\
             impl{parameters} {name}{arguments} for {own} {bounds} {{ {} }}",
        declaration(method),
        function.text().trim_start_matches("const "),
    ))
}

/// The signature of `method` as a trait declares it: not `const`, and without patterns.
fn declaration(method: &ast::Fn) -> String {
    let mut text = String::new();
    for part in method.syntax().children_with_tokens() {
        match part.as_node().cloned().and_then(ast::ParamList::cast) {
            Some(list) => {
                let receiver = list.self_param().map(|it| it.to_string());
                let receiver = receiver.map(|it| it.trim_start_matches("mut ").to_owned());
                let others = list
                    .params()
                    .filter_map(|it| Some(format!("_: {}", it.ty()?)));
                text += &format!(
                    "({})",
                    receiver
                        .into_iter()
                        .chain(others)
                        .collect::<Vec<_>>()
                        .join(", ")
                );
            }
            None => match part.kind() {
                SyntaxKind::ATTR | SyntaxKind::VISIBILITY | SyntaxKind::BLOCK_EXPR => {}
                SyntaxKind::COMMENT | T![const] => {}
                _ => text += &part.to_string(),
            },
        }
    }
    text.trim().to_owned()
}
