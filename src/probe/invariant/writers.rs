//! Which functions may change what a predicate reads. Names are not resolved, so in doubt one may.

use std::collections::BTreeSet;

use ra_ap_syntax::ast::{self, HasName, HasVisibility};
use ra_ap_syntax::{AstNode, SyntaxKind, SyntaxNode, T, match_ast};

use super::hook::{Hook, Words, words};
use super::predicate::{Code, Predicate, is_test_code};
use crate::items::cfg;
use crate::syntax::{self, Panicking};

/// The methods of `std` that are known to leave their receiver as it is.
#[rustfmt::skip]
const READERS: &[&str] = &[
    "as_deref", "as_ref", "as_slice", "as_str", "back", "binary_search", "checked_add",
    "checked_sub", "clone", "cmp", "contains", "contains_key", "first", "front", "get", "is_empty",
    "is_none", "is_some", "iter", "keys", "last", "len", "max", "min", "range", "saturating_add",
    "saturating_sub", "to_vec", "values",
];
/// A type with one of these in its name can change behind a shared reference.
const CELLS: &[&str] = &["Cell", "Mutex", "Lock", "Atomic"];
/// A result with one of these in its name lets its caller write.
const HANDLES: &[&str] = &["Mut", "Entry", "Guard", "Drain"];
/// A derive with one of these in its name fills each field from outside.
const DECODERS: &[&str] = &[
    "Deserialize",
    "Decode",
    "Decodable",
    "FromBytes",
    "Message",
    "Builder",
];

pub struct Writers<'a> {
    name: String,
    /// The type, and those whose values may hold one of it.
    pub holders: Words,
    /// The fields that the predicate reads.
    fields: Words,
    /// The names through which code makes a value, or takes one apart.
    constructors: Words,
    has_cells: bool,
    predicate: &'a Predicate,
}

struct Field {
    name: String,
    is_public: bool,
    words: Words,
}

impl<'a> Writers<'a> {
    /// The error completes "the invariant", and says how a caller gets past every function.
    pub fn new(code: &Code, predicate: &'a Predicate, hooks: &[Hook]) -> Result<Self, String> {
        let name = predicate.type_name();
        let body = predicate
            .function
            .syntax(code.subject.inventory.edition)
            .body();
        let read = body.and_then(|body| members_read(body.syntax(), &name, hooks));
        let (mut fields, constructors) = parts(&predicate.declared, &name);
        fields.retain(|it| read.as_ref().is_none_or(|read| read.contains(&it.name)));
        let cells = closure(code, predicate, Words::new(), has_cell);
        let has_cells = |field: &Field| has_cell(&field.words) || !field.words.is_disjoint(&cells);
        if let Some(field) = fields.iter().find(|it| it.is_public) {
            return Err(format!(
                "reads `{}`, which is public, so a caller can set it to anything",
                field.name
            ));
        }
        let is_shared = |it: &&Field| it.words.contains("Rc") || it.words.contains("Arc");
        if let Some(field) = fields.iter().filter(is_shared).find(|it| has_cells(it)) {
            return Err(format!(
                "reads `{}`, which its other owners can change",
                field.name
            ));
        }
        let attributes = cfg::attributes(predicate.declared.syntax());
        let mut derives = attributes.flat_map(|it| words(it.syntax()));
        if let Some(derive) = derives.find(|word| DECODERS.iter().any(|it| word.contains(it)))
            && !fields.is_empty()
        {
            return Err(format!(
                "is about a type that derives `{derive}`, so any value can occur"
            ));
        }
        let writers = Self {
            holders: closure(code, predicate, Words::from([name.clone()]), |_| false),
            has_cells: fields.iter().any(has_cells),
            fields: fields.into_iter().map(|it| it.name).collect(),
            name,
            constructors,
            predicate,
        };
        let top = code.sources[&predicate.file].tree.descendants();
        let is_macro = |it: &SyntaxNode| {
            let is_item = it
                .parent()
                .is_some_and(|it| it.kind() != SyntaxKind::MACRO_EXPR);
            matches!(it.kind(), SyntaxKind::MACRO_RULES | SyntaxKind::MACRO_CALL) && is_item
        };
        let mut macros = top.filter(is_macro).filter(|it| !is_test_code(it));
        if macros.any(|it| writers.names_a_field(&it)) {
            return Err(
                "reads a field that a macro names, and what that does cannot be checked".into(),
            );
        }
        Ok(writers)
    }

    /// The numbers of the public functions that write, themselves or through private ones.
    pub fn public(&self, hooks: &[Hook]) -> BTreeSet<usize> {
        let numbers =
            || (0..hooks.len()).filter(|&it| self.predicate.shipped.contains(hooks[it].file));
        let mut found: BTreeSet<usize> = numbers().filter(|&it| self.writes(&hooks[it])).collect();
        let mut pending = Vec::from_iter(found.iter().copied());
        while let Some(callee) = pending.pop().map(|it| &hooks[it]) {
            let may_call = |it: &Hook| {
                it.words.contains(&callee.name) && (it.file == callee.file || self.concerns(it))
            };
            if !callee.is_public() {
                pending.extend(numbers().filter(|&it| may_call(&hooks[it]) && found.insert(it)));
            }
        }
        found.retain(|&it| hooks[it].is_public());
        found
    }

    /// Whether its result may let a caller write later, where no search follows.
    pub fn lends(&self, hook: &Hook) -> bool {
        let is_handle = |word: &String| word == "mut" || HANDLES.iter().any(|it| word.contains(it));
        let borrows = hook.parameters.iter().any(|it| it.is_reference);
        let is_own_type = |word: &String| self.holders.contains(word);
        let may_write = hook.result.iter().any(is_handle) || has_cell(&hook.result);
        let is_plain = hook.syntax.ret_type().is_some_and(|it| {
            !syntax::tokens(it.syntax()).any(|it| matches!(it.kind(), T![&] | T![<]))
        });
        borrows && may_write && !is_plain && !hook.result.iter().any(is_own_type)
    }

    fn concerns(&self, hook: &Hook) -> bool {
        !hook.words.is_disjoint(&self.holders)
    }

    fn writes(&self, hook: &Hook) -> bool {
        let is_own = hook.owner.as_ref() == Some(&self.name);
        let can_change = self.has_cells || hook.words.contains("mut");
        let receiver = hook.syntax.param_list().and_then(|it| it.self_param());
        let self_is_fixed =
            !self.has_cells && receiver.is_some_and(|it| it.kind() == ast::SelfParamKind::Ref);
        let constructs =
            |word: &str| self.constructors.contains(word) || (is_own && word == "Self");
        let is_write = |node: SyntaxNode| {
            match_ast! {
                match node {
                    ast::FieldExpr(it) => {
                        let is_of_self = it.expr().is_some_and(|it| it.syntax().text() == "self");
                        it.name_ref().is_some_and(|it| self.fields.contains(it.text()))
                            && can_change
                            && (!is_of_self || (is_own && !self_is_fixed))
                            && self.may_be_written(it.syntax())
                    },
                    ast::Path(it) => {
                        let last = it.segment().and_then(|it| it.name_ref());
                        last.is_some_and(|it| constructs(it.text()))
                            && it.syntax().parent().is_some_and(|it| match it.kind() {
                                SyntaxKind::RECORD_EXPR | SyntaxKind::PATH_EXPR => true,
                                SyntaxKind::RECORD_PAT | SyntaxKind::TUPLE_STRUCT_PAT => can_change,
                                _ => false,
                            })
                    },
                    ast::MacroCall(it) => {
                        let name = it.path().and_then(|it| it.segment()).map(|it| it.to_string());
                        let builds = words(it.syntax()).iter().any(|it| constructs(it));
                        name.and_then(|it| Panicking::of(&it)).is_none()
                            && (builds || (can_change && !self_is_fixed && self.names_a_field(it.syntax())))
                    },
                    _ => false,
                }
            }
        };
        let mut nodes = hook
            .syntax
            .body()
            .into_iter()
            .flat_map(|it| it.syntax().descendants());
        !self.fields.is_empty() && self.concerns(hook) && nodes.any(is_write)
    }

    /// Looks at what is done with `place`, or with the part of it that is named.
    fn may_be_written(&self, place: &SyntaxNode) -> bool {
        let Some(parent) = place.parent() else {
            return true;
        };
        let is_first = parent.first_child().as_ref() == Some(place);
        match_ast! {
            match parent {
                ast::BinExpr(it) => {
                    is_first && matches!(it.op_kind(), Some(ast::BinaryOp::Assignment { .. }))
                },
                ast::RefExpr(it) => it.mut_token().is_some() || self.has_cells,
                ast::MethodCallExpr(it) => {
                    !it.name_ref().is_some_and(|it| READERS.contains(&it.text()))
                        || self.has_cells
                },
                ast::IndexExpr(it) => is_first && self.may_be_written(it.syntax()),
                ast::FieldExpr(it) => self.may_be_written(it.syntax()),
                ast::ParenExpr(it) => self.may_be_written(it.syntax()),
                ast::PrefixExpr(it) => self.may_be_written(it.syntax()),
                // It may stand on the left of a destructuring assignment.
                ast::TupleExpr(it) => self.may_be_written(it.syntax()),
                ast::ArrayExpr(it) => self.may_be_written(it.syntax()),
                // A pattern may borrow from it with `ref mut`.
                _ => {
                    matches!(parent.kind(), SyntaxKind::MATCH_EXPR | SyntaxKind::LET_EXPR | SyntaxKind::LET_STMT)
                        && words(&parent).contains("ref")
                },
            }
        }
    }

    /// Whether its tokens hold `.field` or `field:`.
    fn names_a_field(&self, node: &SyntaxNode) -> bool {
        let tokens = Vec::from_iter(syntax::tokens(node));
        tokens
            .windows(2)
            .any(|pair| match (pair[0].kind(), pair[1].kind()) {
                (T![.], _) => self.fields.contains(pair[1].text()),
                (_, T![:]) => self.fields.contains(pair[0].text()),
                _ => false,
            })
    }
}

fn has_cell(words: &Words) -> bool {
    words
        .iter()
        .any(|word| CELLS.iter().any(|it| word.contains(it)))
}

/// The names after `self.` in `body` and in the methods that it calls. It is `None` if `self` is
/// used whole, and so any field may be read.
fn members_read(body: &SyntaxNode, type_name: &str, hooks: &[Hook]) -> Option<Words> {
    let mut read = Words::new();
    let mut pending = vec![body.clone()];
    while let Some(body) = pending.pop() {
        let tokens = Vec::from_iter(syntax::tokens(&body));
        for (at, _) in tokens
            .iter()
            .enumerate()
            .filter(|(_, it)| it.text() == "self")
        {
            tokens.get(at + 1).filter(|it| it.kind() == T![.])?;
            // In a macro, `self.0.1` holds one number with a point.
            let member = tokens.get(at + 2)?.text().split('.').next()?;
            let is_call = tokens
                .get(at + 3)
                .is_some_and(|it| matches!(it.kind(), T!['('] | T![:] | T![::]));
            if !is_call {
                read.insert(member.to_owned());
            } else if read.insert(format!("{member}()")) {
                let is_it =
                    |it: &&Hook| it.name == member && it.owner.as_deref() == Some(type_name);
                let mut bodies = hooks
                    .iter()
                    .filter(is_it)
                    .filter_map(|it| it.syntax.body())
                    .peekable();
                bodies.peek()?;
                pending.extend(bodies.map(|it| it.syntax().clone()));
            }
        }
    }
    Some(read)
}

/// The fields of a type, and the names of its constructors. A variant counts as a field too.
fn parts(declared: &ast::Adt, name: &str) -> (Vec<Field>, Words) {
    let is_pub = |it: Option<ast::Visibility>| it.is_some_and(|it| it.syntax().text() == "pub");
    let (mut fields, mut constructors) = (Vec::new(), Words::from([name.to_owned()]));
    for node in declared.syntax().descendants() {
        let position = || node.siblings(ra_ap_syntax::Direction::Prev).count() - 1;
        let (name, is_public) = match_ast! {
            match node {
                ast::RecordField(it) => (it.name().map(|it| it.to_string()), is_pub(it.visibility())),
                ast::TupleField(it) => (Some(position().to_string()), is_pub(it.visibility())),
                ast::Variant(it) => {
                    constructors.extend(it.name().map(|it| it.to_string()));
                    (it.name().map(|it| it.to_string()), true)
                },
                _ => continue,
            }
        };
        fields.extend(name.map(|name| Field {
            name,
            is_public: is_public && is_pub(declared.visibility()),
            words: words(&node),
        }));
    }
    (fields, constructors)
}

/// Adds each type whose declaration names one of `names`, or is wanted for its own words.
fn closure(
    code: &Code,
    predicate: &Predicate,
    mut names: Words,
    is_wanted: fn(&Words) -> bool,
) -> Words {
    let nodes = (predicate.shipped.iter()).flat_map(|file| code.sources[file].tree.descendants());
    let is_type =
        |it: &SyntaxNode| ast::Adt::can_cast(it.kind()) || it.kind() == SyntaxKind::TYPE_ALIAS;
    let declared = |it: SyntaxNode| Some((syntax::item_name(&it)?, words(&it)));
    let mut rest: Vec<_> = nodes.filter(is_type).filter_map(declared).collect();
    loop {
        let joins = |(_, words): &mut (_, Words)| is_wanted(words) || !words.is_disjoint(&names);
        let joined: Vec<_> = rest.extract_if(.., joins).collect();
        if joined.is_empty() {
            return names;
        }
        names.extend(joined.into_iter().map(|(name, _)| name));
    }
}
