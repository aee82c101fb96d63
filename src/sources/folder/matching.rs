//! Which item a function of a candidate file is meant for.

use std::collections::HashMap;

use ra_ap_syntax::ast::{self, AstNode, HasName};
use ra_ap_syntax::{SyntaxKind, SyntaxNode};

use crate::items::{Item, cfg, naming};
use crate::syntax;
use crate::workspace::Edition;

/// Pairs the functions of `file` with `items`, and returns those left over too.
pub fn pair<'a>(
    file: &ast::SourceFile,
    items: &[&'a Item],
    edition: Edition,
) -> (Vec<(&'a Item, ast::Fn)>, Vec<ast::Fn>) {
    let mut targets: HashMap<&str, Vec<(&Item, Address)>> = HashMap::new();
    for item in items {
        if let Some(address) = Address::of_item(item, edition) {
            targets
                .entry(syntax::unraw(&item.ident))
                .or_default()
                .push((item, address));
        }
    }
    let (mut matched, mut unmatched) = (Vec::<(&Item, ast::Fn)>::new(), Vec::new());
    for function in functions(file) {
        let ident = function.name().map(|it| it.to_string()).unwrap_or_default();
        let namesakes = targets
            .get(syntax::unraw(&ident))
            .map_or(&[][..], Vec::as_slice);
        let address = Address::of(&function, edition);
        let mut best: Vec<_> = namesakes
            .iter()
            .filter(|it| address.may_mean(&it.1))
            .collect();
        let is_free = |item: &Item| !matched.iter().any(|(taken, _)| taken.id == item.id);
        // Each preference decides only where the earlier ones leave a choice.
        let preferences: [Preference; 5] = [
            &|_, other| other.holder == address.holder,
            &|_, other| other.conditions == address.conditions,
            &|_, other| other.header == address.header,
            &|item, _| item.skip.is_none() || !address.module_conditions.is_empty(),
            &|item, _| is_free(item),
        ];
        for prefers in preferences {
            if best.len() > 1 && best.iter().any(|(item, other)| prefers(item, other)) {
                best.retain(|(item, other)| prefers(item, other));
            }
        }
        match best.first() {
            Some((item, _)) => matched.push((item, function)),
            None => unmatched.push(function),
        }
    }
    (matched, unmatched)
}

/// The functions with bodies in modules, impls and traits, test code left out.
pub fn functions(file: &ast::SourceFile) -> Vec<ast::Fn> {
    use SyntaxKind::{ASSOC_ITEM_LIST, FN, IMPL, ITEM_LIST, MODULE, SOURCE_FILE, TRAIT};
    let mut functions = Vec::new();
    let mut pending = vec![file.syntax().clone()];
    while let Some(node) = pending.pop() {
        match node.kind() {
            _ if cfg::is_test_code(&node) => {}
            FN => functions.extend(ast::Fn::cast(node).filter(|it| it.body().is_some())),
            SOURCE_FILE | MODULE | ITEM_LIST | IMPL | TRAIT | ASSOC_ITEM_LIST => {
                pending.extend(node.children().collect::<Vec<_>>().into_iter().rev());
            }
            _ => {}
        }
    }
    functions
}

/// As an item would be called, without its module.
pub fn name(function: &ast::Fn) -> String {
    let ident = function.name().map(|it| it.to_string()).unwrap_or_default();
    match block_of(function).as_ref().map(holder_name) {
        Some(holder) => format!("{holder}::{ident}"),
        None => ident,
    }
}

/// The inline modules around `node`, outermost first.
pub fn modules_around(node: &SyntaxNode) -> Vec<String> {
    let modules = node.ancestors().skip(1).filter_map(ast::Module::cast);
    let mut names: Vec<_> = modules
        .filter_map(|it| Some(it.name()?.to_string()))
        .collect();
    names.reverse();
    names
}

type Preference<'a> = &'a dyn Fn(&Item, &Address) -> bool;

/// Where in its file a function lies.
struct Address {
    modules: Vec<String>,
    module_conditions: String,
    /// `Log`, `<Term as Add>`, or empty.
    holder: String,
    header: String,
    conditions: String,
}

impl Address {
    fn of(function: &ast::Fn, edition: Edition) -> Self {
        let block = block_of(function);
        let conditions = |node: SyntaxNode| {
            let all =
                cfg::attributes(&node).filter(|it| it.simple_name().as_deref() == Some("cfg"));
            all.map(|it| syntax::canonical(it.syntax(), edition))
                .collect::<String>()
        };
        let modules = function
            .syntax()
            .ancestors()
            .filter(|it| it.kind() == SyntaxKind::MODULE);
        let header = block.iter().flat_map(SyntaxNode::children);
        let header = header
            .filter(|it| !matches!(it.kind(), SyntaxKind::ATTR | SyntaxKind::ASSOC_ITEM_LIST));
        Self {
            modules: modules_around(function.syntax()),
            module_conditions: modules.map(conditions).collect(),
            holder: block.as_ref().map(holder_name).unwrap_or_default(),
            header: header.map(|it| syntax::canonical(&it, edition)).collect(),
            conditions: block
                .into_iter()
                .chain([function.syntax().clone()])
                .map(conditions)
                .collect(),
        }
    }

    fn of_item(item: &Item, edition: Edition) -> Option<Self> {
        let mut text = format!("{} fn f() {{}}", item.attributes.join("\n"));
        if let Some(block) = item.owner.block() {
            text = format!(
                "{} {}\n{{ {text} }}",
                block.attributes.join("\n"),
                block.header
            );
        }
        let file = ast::SourceFile::parse(&text, edition).tree();
        let function = file
            .syntax()
            .descendants()
            .filter_map(ast::Fn::cast)
            .last()?;
        Some(Self {
            modules: item
                .inline_modules
                .iter()
                .map(|it| it.name.clone())
                .collect(),
            ..Self::of(&function, edition)
        })
    }

    /// The type's arguments may be missing on one side, as in `impl Log` for `impl Log<u8>`.
    fn may_mean(&self, other: &Self) -> bool {
        let ((own, implemented), (other_own, other_implemented)) = (self.parts(), other.parts());
        let is_bare = |bare: &str, full: &str| full.split('<').next() == Some(bare);
        self.modules == other.modules
            && implemented == other_implemented
            && (own == other_own || is_bare(own, other_own) || is_bare(other_own, own))
    }

    fn parts(&self) -> (&str, &str) {
        let holder = self.holder.strip_prefix('<').unwrap_or(&self.holder);
        holder.split_once(" as ").unwrap_or((holder, ""))
    }
}

fn block_of(function: &ast::Fn) -> Option<SyntaxNode> {
    ast::AssocItemList::cast(function.syntax().parent()?)?
        .syntax()
        .parent()
}

fn holder_name(block: &SyntaxNode) -> String {
    let of_impl = ast::Impl::cast(block.clone()).map(|it| naming::impl_name(&it));
    let of_trait = || ast::Trait::cast(block.clone()).map(|it| naming::trait_name(&it));
    of_impl.or_else(of_trait).unwrap_or_default()
}
