//! What the attributes of a function, or of what holds it, mean for replacing it.

use itertools::Itertools;
use ra_ap_syntax::ast::{self, AstNode, AstToken, CfgPredicate, Meta};
use ra_ap_syntax::{SyntaxKind, SyntaxNode};

use super::cfg::{self, Configuration};
use crate::syntax;
use crate::workspace::Edition;

/// Attributes, and namespaces of them, that change nothing that a function does.
const INERT: [&str; 17] = [
    "allow",
    "automatically_derived",
    "clippy",
    "cold",
    "coverage",
    "deny",
    "deprecated",
    "diagnostic",
    "doc",
    "expect",
    "forbid",
    "inline",
    "must_use",
    "mutants",
    "rust_analyzer",
    "rustfmt",
    "warn",
];

/// Attributes that mean the same on a variant as on the reference.
const PORTABLE: [&str; 6] = [
    "async_trait",
    "instrument",
    "macro_use",
    "no_implicit_prelude",
    "path",
    "track_caller",
];

/// What a function inherits from the modules and the block around it.
#[derive(Clone, Debug, Default)]
pub struct Standing {
    /// The first reason not to replace it.
    pub skip: Option<String>,
    /// Its `cfg` conditions, outermost first, which tell namesakes apart.
    pub conditions: Vec<String>,
    /// The selected build may leave it out, so its file need not exist or parse.
    pub is_optional: bool,
}

impl Standing {
    /// The standing of `node`, which lies directly in what has this one.
    pub fn inside(&self, node: &SyntaxNode, configuration: &Configuration) -> Self {
        let mut standing = self.clone();
        for meta in cfg::attributes(node).filter_map(|attribute| attribute.meta()) {
            standing.apply(&meta, node, configuration);
        }
        standing
    }

    pub fn skip(&mut self, reason: impl Into<String>) {
        self.skip.get_or_insert_with(|| reason.into());
    }

    pub fn require(&mut self, condition: &CfgPredicate, configuration: &Configuration) {
        let text = syntax::compact(condition.syntax()).replace(",)", ")");
        let holds = configuration.holds(condition);
        if holds == Some(false) {
            self.skip(format!("this build leaves out `cfg({text})`"));
        }
        self.is_optional |= holds != Some(true);
        self.conditions.push(text);
    }

    fn apply(&mut self, meta: &Meta, node: &SyntaxNode, configuration: &Configuration) {
        match meta {
            Meta::CfgMeta(cfg) => {
                if let Some(condition) = cfg.cfg_predicate() {
                    self.require(&condition, configuration);
                }
            }
            Meta::CfgAttrMeta(choice) => {
                let Some(condition) = choice.cfg_predicate() else {
                    return;
                };
                let is_certain = configuration.holds(&condition) == Some(true);
                let applies = |inner: &Meta| match inner {
                    Meta::CfgMeta(_) | Meta::CfgAttrMeta(_) => is_certain,
                    _ => configuration.may_hold(&condition),
                };
                for inner in choice.metas().filter(applies) {
                    self.apply(&inner, node, configuration);
                }
            }
            // A file's own attributes are the compiler's: macros are not allowed there.
            _ if node.kind() == SyntaxKind::SOURCE_FILE => {}
            _ => self.skip = self.skip.take().or_else(|| obstacle(meta)),
        }
    }
}

/// The attributes of `node` as written, without documentation.
pub fn as_written(node: &SyntaxNode) -> Vec<String> {
    let attributes = node.children().filter_map(ast::Attr::cast);
    let kept = attributes.filter(|attribute| !is_doc(attribute));
    kept.map(|attribute| attribute.to_string()).collect()
}

/// The text of its doc comments and `#[doc = "…"]` attributes, without their marks.
pub fn docs(node: &SyntaxNode) -> String {
    let parts = node.children_with_tokens().filter_map(|child| match child {
        ra_ap_syntax::NodeOrToken::Token(token) => {
            Some(ast::Comment::cast(token)?.doc_comment()?.0.to_owned())
        }
        ra_ap_syntax::NodeOrToken::Node(node) => {
            cfg::string_in(ast::Attr::cast(node).filter(is_doc)?.syntax())
        }
    });
    let mut lines = parts.map(|it| it.strip_prefix(' ').unwrap_or(&it).trim_end().to_owned());
    lines.join("\n")
}

/// `#[doc = …]`, which is a comment in another spelling.
pub fn is_doc(attribute: &ast::Attr) -> bool {
    matches!(attribute.meta(), Some(Meta::KeyValueMeta(_)))
        && attribute.simple_name().as_deref() == Some("doc")
}

/// The canonical text of those attributes of `node` that can change what a function does.
pub fn significant(node: &SyntaxNode, edition: Edition) -> String {
    let attributes = node.children().filter_map(ast::Attr::cast);
    attributes
        .filter(|attribute| !attribute.skip_cfg_attrs().iter().all(is_inert))
        .map(|attribute| syntax::fingerprint_text(attribute.syntax(), edition))
        .collect()
}

/// Whether the attribute with this text does the same whatever a function's locals are called.
pub fn ignores_names(attribute: &str, edition: Edition) -> bool {
    let is_plain = |meta: &Meta| {
        let name = cfg::last_name(meta).unwrap_or_default();
        matches!(meta, Meta::CfgMeta(_))
            || is_inert(meta)
            || ["async_trait", "track_caller"].contains(&name.as_str())
    };
    syntax::parse(&format!("{attribute}\nfn f() {{}}"), edition).is_ok_and(|file| {
        let mut attributes = file.syntax().descendants().filter_map(ast::Attr::cast);
        attributes.all(|it| it.skip_cfg_attrs().iter().all(is_plain))
    })
}

fn is_inert(meta: &Meta) -> bool {
    let first = meta.path().and_then(|path| path.first_segment());
    first.is_some_and(|name| INERT.contains(&name.to_string().as_str()))
}

fn obstacle(meta: &Meta) -> Option<String> {
    let name = cfg::last_name(meta)?;
    let path = syntax::compact(meta.path()?.syntax());
    let why = match name.as_str() {
        _ if is_inert(meta) || PORTABLE.contains(&name.as_str()) => return None,
        "no_mangle" | "export_name" | "link_section" | "panic_handler" => {
            "fixes its symbol, which two versions cannot share"
        }
        "naked" | "target_feature" | "instruction_set" => "ties it to one kind of processor",
        _ => "is an attribute macro, whose expansion we cannot see",
    };
    Some(format!("`#[{path}]` {why}"))
}
