//! What a candidate file defines or imports and the reference does not. A variant holds only
//! functions, so each candidate takes what it needs of these into its body.

use std::collections::{BTreeSet, HashSet};

use ra_ap_syntax::ast::{self, AstNode, HasGenericParams, HasName};
use ra_ap_syntax::{SyntaxKind, SyntaxNode, T};

use super::matching::modules_around;
use crate::items::{Function, cfg};
use crate::syntax;

pub struct Helpers {
    helpers: Vec<Helper>,
    /// The methods and macros that the reference calls without any new import.
    known_calls: BTreeSet<String>,
    moved: HashSet<SyntaxNode>,
}

struct Helper {
    node: SyntaxNode,
    modules: Vec<String>,
    /// `None` for an import that nothing names: a trait or a glob.
    name: Option<String>,
    /// The calls that need it, for an import from the standard library.
    methods: Vec<String>,
    text: String,
    mentions: BTreeSet<String>,
}

impl Helpers {
    /// `unmatched` are the functions of `file` that match no item.
    pub fn new(file: &ast::SourceFile, reference: &ast::SourceFile, unmatched: &[ast::Fn]) -> Self {
        let known: HashSet<_> = (definitions(reference).iter())
            .flat_map(|node| {
                keys(node)
                    .into_iter()
                    .map(|key| (modules_around(node), key))
            })
            .collect();
        let is_new =
            |node: &SyntaxNode, key: &String| !known.contains(&(modules_around(node), key.clone()));
        let nodes = definitions(file);
        let is_code = |node: &&SyntaxNode| node.kind() != SyntaxKind::USE;
        let named: BTreeSet<_> = nodes.iter().filter(is_code).flat_map(mentions).collect();
        let new_names: BTreeSet<_> = (nodes.iter().filter(is_code))
            .flat_map(|node| keys(node).into_iter().filter(move |key| is_new(node, key)))
            .collect();

        let mut helpers = Vec::new();
        for node in &nodes {
            let Some(block) = ast::Impl::cast(node.clone()) else {
                let new = keys(node).into_iter().filter(|key| is_new(node, key));
                helpers.extend(new.map(|key| match node.kind() {
                    SyntaxKind::USE => Helper::import(node, &key, &named),
                    _ => Helper::new(node, key, without_visibility(node)),
                }));
                continue;
            };
            let header = [block.self_ty(), block.trait_()].into_iter().flatten();
            let mut header = header.flat_map(|ty| mentions(ty.syntax()));
            if let Some(name) = header.find(|name| new_names.contains(name)) {
                helpers.push(Helper::new(node, name, node.to_string()));
            } else if block.trait_().is_none() {
                let methods = unmatched
                    .iter()
                    .filter(|it| it.syntax().ancestors().any(|it| it == *node));
                helpers.extend(methods.filter_map(|method| Helper::method(&block, method)));
            }
        }
        Self {
            helpers,
            known_calls: calls(reference.syntax()),
            moved: HashSet::new(),
        }
    }

    /// The text of `function` with all that it needs at the start of its body.
    pub fn move_into(&mut self, syntax: &ast::Fn, function: &Function) -> String {
        let Some(body) = syntax.body().and_then(|body| body.stmt_list()) else {
            return function.text().to_owned();
        };
        let modules = modules_around(syntax.syntax());
        let own: BTreeSet<_> = body.syntax().children().flat_map(|it| keys(&it)).collect();
        let mut wanted = &mentions(body.syntax()) - &own;
        let mut called = calls(body.syntax());
        let mut taken = BTreeSet::new();
        while let Some(index) = (0..self.helpers.len()).find(|index| {
            let helper = &self.helpers[*index];
            let is_needed = match &helper.name {
                Some(name) => wanted.contains(name),
                // An unused import would fail the `compile` gate, so this is the last resort.
                None => helper.methods.is_empty() && !called.is_subset(&self.known_calls),
            };
            let lends_method = helper.methods.iter().any(|method| called.contains(method));
            (is_needed || lends_method) && helper.modules == modules && !taken.contains(index)
        }) {
            taken.insert(index);
            wanted.extend(self.helpers[index].mentions.iter().cloned());
            called.extend(calls(&self.helpers[index].node));
            self.moved.insert(self.helpers[index].node.clone());
        }
        let inner_attribute = body
            .syntax()
            .children()
            .filter(|it| it.kind() == SyntaxKind::ATTR)
            .last();
        let start = syntax::bytes(body.syntax().text_range()).start;
        let opening = inner_attribute.map_or(1, |it| syntax::bytes(it.text_range()).end - start);
        let offset = function.text().len() - function.body().len() + opening;
        let moved = taken
            .iter()
            .map(|index| format!("\n{}\n", self.helpers[*index].text));
        let mut text = function.text().to_owned();
        text.insert_str(offset, &moved.collect::<String>());
        text
    }

    pub fn was_moved(&self, function: &ast::Fn) -> bool {
        function
            .syntax()
            .ancestors()
            .any(|node| self.moved.contains(&node))
    }
}

impl Helper {
    fn new(node: &SyntaxNode, name: String, text: String) -> Self {
        Self {
            node: node.clone(),
            modules: modules_around(node),
            name: Some(name),
            methods: Vec::new(),
            text,
            mentions: mentions(node),
        }
    }

    fn import(node: &SyntaxNode, path: &str, named: &BTreeSet<String>) -> Self {
        let name = path
            .rsplit([':', ' '])
            .next()
            .filter(|name| named.contains(*name));
        Self {
            name: name.map(str::to_owned),
            methods: standard_methods(path),
            mentions: path.split("::").take(1).map(str::to_owned).collect(),
            ..Self::new(node, String::new(), format!("use {path};"))
        }
    }

    /// A new method becomes a local trait, since an inherent impl in a body would be seen outside.
    fn method(block: &ast::Impl, method: &ast::Fn) -> Option<Self> {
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
        let text = format!(
            "trait {name}{parameters}: Sized {bounds} {{ {}; }}\n\
             impl{parameters} {name}{arguments} for {own} {bounds} {{ {} }}",
            declaration(method),
            function.text().trim_start_matches("const "),
        );
        Some(Self::new(method.syntax(), ident, text))
    }
}

/// The methods and macros that work only where the standard trait at `path` is imported.
fn standard_methods(path: &str) -> Vec<String> {
    let path = path.trim_end_matches(" as _");
    let Some(("std" | "core" | "alloc", rest)) = path.trim_start_matches("::").split_once("::")
    else {
        return Vec::new();
    };
    let methods = match rest {
        "fmt::Write" => "write writeln write_str write_char write_fmt",
        "io::Write" => "write writeln write_all write_fmt flush",
        "io::Read" => "read read_exact read_to_end read_to_string",
        "io::BufRead" => "read_line read_until fill_buf",
        "hash::Hash" => "hash",
        "hash::Hasher" => "finish write write_u8 write_u32 write_u64 write_usize",
        "hash::BuildHasher" => "build_hasher hash_one",
        "str::FromStr" => "from_str",
        "convert::TryFrom" => "try_from",
        "convert::TryInto" => "try_into",
        "iter::FromIterator" => "from_iter",
        "borrow::Borrow" => "borrow",
        "borrow::ToOwned" => "to_owned",
        "string::ToString" => "to_string",
        "ops::RangeBounds" => "start_bound end_bound",
        "ops::Add" | "ops::Sub" | "ops::Mul" | "ops::Div" | "ops::Rem" | "ops::Neg"
        | "ops::Not" | "ops::Deref" => &rest["ops::".len()..].to_lowercase(),
        _ => "",
    };
    methods.split_whitespace().map(str::to_owned).collect()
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

/// The items of a file and of its inline modules, test code left out.
fn definitions(file: &ast::SourceFile) -> Vec<SyntaxNode> {
    let mut found = Vec::new();
    let mut lists = vec![file.syntax().clone()];
    while let Some(list) = lists.pop() {
        for node in list
            .children()
            .filter(|it| ast::Item::can_cast(it.kind()) && !cfg::is_test_code(it))
        {
            match ast::Module::cast(node.clone()) {
                Some(module) => lists.extend(module.item_list().map(|it| it.syntax().clone())),
                None => found.push(node),
            }
        }
    }
    found
}

/// The name that `node` defines, or the paths that it imports.
fn keys(node: &SyntaxNode) -> Vec<String> {
    match ast::Use::cast(node.clone()) {
        Some(import) => import.use_tree().iter().flat_map(syntax::imports).collect(),
        None => node
            .children()
            .filter_map(ast::Name::cast)
            .map(|it| it.to_string())
            .collect(),
    }
}

/// Its identifiers, with those that format strings capture.
fn mentions(node: &SyntaxNode) -> BTreeSet<String> {
    let mut names = BTreeSet::new();
    for token in syntax::tokens(node) {
        match token.kind() {
            SyntaxKind::IDENT => _ = names.insert(token.text().to_owned()),
            SyntaxKind::STRING => {
                let captures = token.text().split('{').skip(1);
                names.extend(
                    captures
                        .filter_map(|it| it.split(['}', ':']).next())
                        .map(str::to_owned),
                );
            }
            _ => {}
        }
    }
    names
}

/// The names before `(` or `!`.
fn calls(node: &SyntaxNode) -> BTreeSet<String> {
    let tokens: Vec<_> = syntax::tokens(node).collect();
    let calls = tokens.windows(2).filter(|pair| {
        pair[0].kind() == SyntaxKind::IDENT && matches!(pair[1].kind(), T!['('] | T![!])
    });
    calls.map(|pair| pair[0].text().to_owned()).collect()
}

fn without_visibility(node: &SyntaxNode) -> String {
    let parts = node
        .children_with_tokens()
        .filter(|it| it.kind() != SyntaxKind::VISIBILITY);
    parts
        .map(|part| part.to_string())
        .collect::<String>()
        .trim()
        .to_owned()
}
