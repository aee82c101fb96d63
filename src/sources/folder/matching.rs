//! Which item a function of a candidate file is meant for.

use std::collections::HashMap;

use ra_ap_syntax::ast::{self, AstNode};
use ra_ap_syntax::{SyntaxKind, SyntaxNode};

use crate::items::{Item, cfg};
use crate::sources::contents::{self, block_of, functions, holder_name, modules_around};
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
        let ident = contents::name(&function);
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
            all.map(|it| syntax::fingerprint_text(it.syntax(), edition))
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
            header: header
                .map(|it| syntax::fingerprint_text(&it, edition))
                .collect(),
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
