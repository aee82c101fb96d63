//! One spelling for all the code that rustfmt, under any configuration, can turn into each other.
//! Fingerprints in users' locks are hashes of it, so a change here is a change of the lock's format.

use std::collections::BTreeSet;

use ra_ap_syntax::SyntaxKind::*;
use ra_ap_syntax::ast::{self, AstNode};
use ra_ap_syntax::{Edition, NodeOrToken, SourceFile, SyntaxElement, SyntaxNode, SyntaxToken, T};

use super::{compact, imports, literal, tokens, unraw};

/// Recurses, so `node` must be within the nesting limits.
pub fn fingerprint_text(node: &SyntaxNode, edition: Edition) -> String {
    let mut writer = FingerprintWriter {
        out: String::new(),
        edition,
    };
    writer.node(node);
    writer.out
}

/// The same for a function, without its attributes and visibility.
pub fn function_fingerprint_text(function: &ast::Fn, edition: Edition) -> String {
    let mut writer = FingerprintWriter {
        out: String::new(),
        edition,
    };
    let mut parts = parts(function.syntax());
    parts.retain(|part| !matches!(part.kind(), ATTR | VISIBILITY));
    writer.parts(function.syntax(), &parts);
    writer.out
}

struct FingerprintWriter {
    out: String,
    edition: Edition,
}

impl FingerprintWriter {
    fn node(&mut self, node: &SyntaxNode) {
        let parts = parts(node);
        if let Some(inner) = redundant_wrapper(node, &parts) {
            return self.node(&inner);
        }
        match node.kind() {
            ATTR => self.attribute(node, &parts),
            MACRO_CALL => self.macro_call(node, &parts),
            TOKEN_TREE => self.token_tree(node, &parts),
            ABI if parts.len() == 1 => self.word("extern \"C\""),
            WHERE_CLAUSE | GENERIC_ARG_LIST | GENERIC_PARAM_LIST
                if node.first_child().is_none() => {}
            ASSOC_ITEM_LIST => {
                let spell = |member| fingerprint_text(&member, self.edition);
                let members = BTreeSet::from_iter(node.children().map(spell));
                self.word(&format!("{{ {} }}", String::from_iter(members)));
            }
            TUPLE_PAT | TUPLE_STRUCT_PAT => self.tuple_pattern(node, &parts),
            MATCH_ARM => {
                self.parts(node, &parts);
                self.word(",");
            }
            _ => self.parts(node, &parts),
        }
    }

    fn parts(&mut self, parent: &SyntaxNode, parts: &[SyntaxElement]) {
        let mut imported = BTreeSet::new();
        for (index, part) in parts.iter().enumerate() {
            if let Some(import) = part.as_node().cloned().and_then(ast::Use::cast) {
                imported.extend(self.import(&import));
                continue;
            }
            self.out.extend(std::mem::take(&mut imported));
            match part {
                NodeOrToken::Node(node) => self.node(node),
                NodeOrToken::Token(_) if is_optional(parent, parts, index) => {}
                NodeOrToken::Token(token) => self.token(token),
            }
        }
        self.out.extend(imported);
    }

    fn import(&self, import: &ast::Use) -> Vec<String> {
        let prefix: String = (import.syntax().children())
            .filter(|child| child.kind() != USE_TREE)
            .map(|child| fingerprint_text(&child, self.edition))
            .collect();
        let paths = import.use_tree().map(|tree| imports(&tree));
        (paths.into_iter().flatten())
            .map(|path| format!("{prefix}use {path} ; "))
            .collect()
    }

    fn attribute(&mut self, node: &SyntaxNode, parts: &[SyntaxElement]) {
        let attribute = ast::Attr::cast(node.clone());
        match attribute.and_then(|it| it.simple_name()).as_deref() {
            Some("doc") => {}
            Some("derive") => {
                for token in tokens(node).skip(3).filter(|token| token.kind() == IDENT) {
                    self.word(&format!("#derive {token}"));
                }
            }
            _ => self.parts(node, parts),
        }
    }

    /// rustfmt formats the arguments that parse as expressions, and may change the brackets.
    fn macro_call(&mut self, node: &SyntaxNode, parts: &[SyntaxElement]) {
        let Some(arguments) = macro_arguments(node, self.edition) else {
            return self.parts(node, parts);
        };
        let path = node.children().find(|child| child.kind() == PATH);
        let is_try = path.is_some_and(|path| unraw(&compact(&path)) == "try");
        if let Some(operand) = arguments.first_child().filter(|_| is_try) {
            let binds_tightly = matches!(
                operand.kind(),
                CALL_EXPR | METHOD_CALL_EXPR | PATH_EXPR | FIELD_EXPR | MACRO_EXPR | INDEX_EXPR
            );
            self.node(if binds_tightly { &operand } else { &arguments });
            return self.word("?");
        }
        for part in parts {
            match part {
                NodeOrToken::Node(tree) if tree.kind() == TOKEN_TREE => self.node(&arguments),
                NodeOrToken::Node(other) => self.node(other),
                NodeOrToken::Token(token) => self.token(token),
            }
        }
    }

    fn token_tree(&mut self, node: &SyntaxNode, parts: &[SyntaxElement]) {
        let is_call = node.parent().is_some_and(|it| it.kind() != TOKEN_TREE)
            || std::iter::successors(node.prev_sibling_or_token(), |it| {
                it.prev_sibling_or_token()
            })
            .find(|before| !before.kind().is_trivia())
            .is_some_and(|before| matches!(before.kind(), IDENT | T![!]));
        let is_round = parts.first().is_some_and(|open| open.kind() == T!['(']);
        let commas = parts.iter().filter(|part| part.kind() == T![,]).count();
        let makes_tuple = is_round && !is_call && commas == 1;
        for (index, part) in parts.iter().enumerate() {
            match part {
                NodeOrToken::Node(inner) => self.node(inner),
                _ if part.kind() == T![,] && index + 2 == parts.len() && !makes_tuple => {}
                NodeOrToken::Token(token) => self.token(token),
            }
        }
    }

    /// `(a, _, _)` is `(a, ..)`.
    fn tuple_pattern(&mut self, node: &SyntaxNode, parts: &[SyntaxElement]) {
        let fields: Vec<_> = node.children().collect();
        let is_wildcard = |field: &&SyntaxNode| field.kind() == WILDCARD_PAT;
        let wildcards = fields.iter().rev().take_while(is_wildcard).count();
        if wildcards < 2 || fields.iter().any(|field| field.kind() == REST_PAT) {
            return self.parts(node, parts);
        }
        let first = fields[fields.len() - wildcards].index();
        let kept = parts.iter().take_while(|part| part.index() < first).count();
        self.parts(node, &parts[..kept]);
        self.word(".. )");
    }

    fn token(&mut self, token: &SyntaxToken) {
        literal::push_canonical(&mut self.out, token);
        self.out.push(' ');
    }

    fn word(&mut self, word: &str) {
        self.out.extend([word, " "]);
    }
}

fn parts(node: &SyntaxNode) -> Vec<SyntaxElement> {
    let all = node.children_with_tokens();
    all.filter(|part| !part.kind().is_trivia()).collect()
}

/// What is left of `((a))`, of `a: a`, and of a block that is an arm's or a closure's whole body.
fn redundant_wrapper(node: &SyntaxNode, parts: &[SyntaxElement]) -> Option<SyntaxNode> {
    match (node.kind(), parts) {
        (PAREN_EXPR, [_, inner, _]) if inner.kind() == PAREN_EXPR => inner.as_node().cloned(),
        (RECORD_EXPR_FIELD, [name, _, value]) if name.kind() == NAME_REF => {
            let is_same = value.kind() == PATH_EXPR && name.to_string() == value.to_string();
            value.as_node().filter(|_| is_same).cloned()
        }
        (BLOCK_EXPR, [_]) => {
            let is_body = |it: &SyntaxNode| matches!(it.kind(), MATCH_ARM | CLOSURE_EXPR);
            let is_nesting = |it: &SyntaxNode| matches!(it.kind(), BLOCK_EXPR | STMT_LIST);
            let mut outer = node.clone();
            while let Some(parent) = outer.parent().filter(is_nesting) {
                outer = parent;
            }
            outer.parent().filter(is_body)?;
            sole_expression(&ast::BlockExpr::cast(node.clone())?)
                .filter(|_| outer == *node || node.prev_sibling().or(node.next_sibling()).is_none())
        }
        _ => None,
    }
}

fn sole_expression(block: &ast::BlockExpr) -> Option<SyntaxNode> {
    let list = block.stmt_list()?;
    let mut children = list.syntax().children();
    let only = children.next().filter(|_| children.next().is_none())?;
    if only.kind() == EXPR_STMT {
        return only.first_child().filter(|it| is_jump(it) || is_loop(it));
    }
    ast::Expr::can_cast(only.kind()).then_some(only)
}

/// Whether the token at `index` can come and go without a change of meaning.
fn is_optional(parent: &SyntaxNode, parts: &[SyntaxElement], index: usize) -> bool {
    let next = parts.get(index + 1).map(SyntaxElement::kind);
    match (parts[index].kind(), parent.kind()) {
        (T![,], MATCH_ARM | MATCH_ARM_LIST) => true,
        (T![,], TUPLE_EXPR | TUPLE_TYPE | TUPLE_PAT) => {
            let is_single = || {
                let mut fields = parent.children();
                fields.next().is_some_and(|it| it.kind() != REST_PAT) && fields.next().is_none()
            };
            next == Some(T![')']) && !is_single()
        }
        (T![,], TUPLE_STRUCT_PAT) => next == Some(T![')']),
        (T![,], _) => matches!(
            next,
            None | Some(T![')'] | T![']'] | T!['}'] | T![>] | T![|])
        ),
        (T![;], STMT_LIST) => true,
        (T![;], EXPR_STMT) => parent.first_child().is_none_or(|expression| {
            is_loop(&expression) || (is_jump(&expression) && parent.next_sibling().is_none())
        }),
        (T![|], OR_PAT) => index == 0,
        (T![+], TYPE_BOUND_LIST) => next.is_none(),
        (T![::], GENERIC_ARG_LIST) => true,
        (T![in], _) => matches!(parent.kind(), VISIBILITY | VISIBILITY_INNER),
        _ => false,
    }
}

fn is_jump(node: &SyntaxNode) -> bool {
    matches!(node.kind(), RETURN_EXPR | BREAK_EXPR | CONTINUE_EXPR)
}

fn is_loop(node: &SyntaxNode) -> bool {
    matches!(node.kind(), WHILE_EXPR | FOR_EXPR | LOOP_EXPR)
}

/// The arguments of a macro call as an array expression, where they parse as one.
fn macro_arguments(call: &SyntaxNode, edition: Edition) -> Option<SyntaxNode> {
    let tree = call.children().find(|it| it.kind() == TOKEN_TREE)?;
    let text = tree.to_string().replace("\r\n", "\n");
    let inside = text.get(1..text.len().checked_sub(1)?)?;
    let parsed = SourceFile::parse(&format!("const A: A = [{inside}];"), edition);
    let constant = parsed.ok().ok()?.syntax().first_child()?;
    constant.children().find(|it| it.kind() == ARRAY_EXPR)
}
