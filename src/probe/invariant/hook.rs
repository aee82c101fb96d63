//! A function of the workspace, and the code at its start that shows its calls to the runtime.

use std::collections::BTreeSet;

use camino::Utf8Path;
use itertools::Itertools;
use ra_ap_syntax::ast::{self, HasGenericParams, HasName, HasVisibility};
use ra_ap_syntax::{AstNode, SyntaxKind, SyntaxNode};

use super::predicate::{Code, is_local, is_test_code};
use crate::probe::runtime::RUNTIME;
use crate::syntax::{self, Edit};

pub type Words = BTreeSet<String>;

pub struct Hook<'a> {
    pub file: &'a Utf8Path,
    pub syntax: ast::Fn,
    pub name: String,
    /// The name of the type that its `impl` is for.
    pub owner: Option<String>,
    pub parameters: Vec<Parameter>,
    /// The names in its result type. Here, as elsewhere, `Self` is spelled out.
    pub result: Words,
    /// The names anywhere in it.
    pub words: Words,
    pub view: View,
    block: Option<ast::Impl>,
}

pub struct Parameter {
    pub name: String,
    /// The names in its type.
    pub words: Words,
    pub is_reference: bool,
    /// A pattern that is more than a name.
    pattern: Option<ast::Pat>,
}

impl Parameter {
    /// It is as the function writes it.
    pub fn shown(&self) -> String {
        let pattern = self.pattern.as_ref();
        pattern.map_or(self.name.clone(), |it| syntax::compact(it.syntax()))
    }
}

/// How much of a call is seen. A hook steps down whenever it fails to compile.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum View {
    Nothing,
    Entry,
    /// The runtime sees both ends, and can make calls of its own.
    Whole,
}

impl<'a> Hook<'a> {
    /// The functions of these files that are not test code, in order.
    pub fn all(code: &'a Code, files: &BTreeSet<&Utf8Path>) -> Vec<Self> {
        let mut hooks = Vec::new();
        for (file, source) in code.sources.iter().filter(|it| files.contains(&**it.0)) {
            let functions = source.tree.descendants().filter_map(ast::Fn::cast);
            let is_shipped = |it: &ast::Fn| !is_local(it.syntax()) && !is_test_code(it.syntax());
            hooks.extend(
                functions
                    .filter(is_shipped)
                    .filter_map(|it| Self::new(file, it)),
            );
        }
        hooks
    }

    /// Returns `None` for a declaration, and for a destructor, whose value nobody sees again.
    fn new(file: &'a Utf8Path, syntax: ast::Fn) -> Option<Self> {
        syntax.body()?;
        let name = syntax.name()?.to_string();
        let holder = syntax.syntax().parent()?.parent();
        let is_in_trait = holder
            .as_ref()
            .is_some_and(|it| it.kind() == SyntaxKind::TRAIT);
        let block = holder.and_then(ast::Impl::cast);
        if name == "drop" && block.as_ref().is_some_and(|it| it.trait_().is_some()) {
            return None;
        }
        let own_type = block.as_ref().and_then(ast::Impl::self_ty);
        let own = own_type
            .iter()
            .flat_map(|it| words(it.syntax()))
            .collect::<Words>();
        let spelled = |node: &SyntaxNode| {
            let mut words = words(node);
            if words.contains("Self") || words.contains("self") {
                words.extend(own.iter().cloned());
            }
            words
        };
        let list = syntax.param_list()?;
        let is_reference = |written| matches!(written, Some(ast::Type::RefType(_)));
        let receiver = list.self_param().map(|it| Parameter {
            name: "self".to_owned(),
            words: own.clone(),
            is_reference: it.amp_token().is_some() || is_reference(it.ty()),
            pattern: None,
        });
        let mut parameters = Vec::from_iter(receiver);
        for parameter in list.params() {
            let (name, pattern) = match parameter.pat()? {
                ast::Pat::IdentPat(it) if it.ref_token().is_none() && it.pat().is_none() => {
                    (it.name()?.to_string(), None)
                }
                other => (format!("__argument{}", parameters.len()), Some(other)),
            };
            parameters.push(Parameter {
                name,
                words: spelled(parameter.ty()?.syntax()),
                is_reference: is_reference(parameter.ty()),
                pattern,
            });
        }
        let result = syntax
            .ret_type()
            .map(|it| spelled(it.syntax()))
            .unwrap_or_default();
        let is_special = syntax.async_token().is_some() || syntax.unsafe_token().is_some();
        let can_call = !is_special && !is_in_trait && !result.contains("impl");
        Some(Self {
            file,
            name,
            owner: own_type.as_ref().and_then(type_name),
            parameters,
            result,
            words: spelled(syntax.syntax()),
            view: if can_call { View::Whole } else { View::Entry },
            block,
            syntax,
        })
    }

    /// Whether code outside its module, or the system, can call it.
    pub fn is_public(&self) -> bool {
        let mut holders = self.syntax.syntax().ancestors();
        self.syntax.visibility().is_some()
            || self.block.as_ref().is_some_and(|it| it.trait_().is_some())
            || holders.any(|it| it.kind() == SyntaxKind::TRAIT)
            || self.label() == "main"
    }

    pub fn label(&self) -> String {
        self.owner.iter().chain([&self.name]).join("::")
    }

    pub fn step_down(&mut self) {
        self.view = match self.view {
            View::Whole => View::Entry,
            View::Entry | View::Nothing => View::Nothing,
        };
    }

    /// The body stays as it is, so that what is checked is the user's own code.
    pub fn edits(&self, number: usize) -> Vec<Edit> {
        let each = |text: &dyn Fn(usize, &str) -> String| -> String {
            let parameters = self.parameters.iter().enumerate();
            parameters
                .map(|(at, it)| text(at, &it.name) + ", ")
                .collect()
        };
        let mut code = match self.view {
            View::Nothing => return Vec::new(),
            View::Entry => format!(
                " {RUNTIME}::enter({number}, &({}));",
                each(&|_, name| format!("&{name}"))
            ),
            View::Whole => format!(
                " if {RUNTIME}::enters({number}) {{ \
                 return {RUNTIME}::watch({number}, ({}), |({passed})| {}({passed})); }}",
                each(&|_, name| name.to_owned()),
                self.path(),
                passed = each(&|at, _| format!("__passed{at}")),
            ),
        };
        let mut edits = Vec::new();
        for Parameter { name, pattern, .. } in &self.parameters {
            if let Some(pattern) = pattern {
                edits.push((syntax::bytes(pattern.syntax().text_range()), name.clone()));
                code += &format!(" let {pattern} = {name};");
            }
        }
        let brace = self
            .syntax
            .body()
            .map(|it| it.syntax().text_range().start());
        let start = brace.map_or(0, |it| usize::from(it) + 1);
        edits.push((start..start, code));
        edits
    }

    /// How it names itself.
    fn path(&self) -> String {
        let prefix = match self.block.as_ref().map(ast::Impl::trait_) {
            None => "self".to_owned(),
            Some(None) => "Self".to_owned(),
            Some(Some(implemented)) => format!("<Self as {implemented}>"),
        };
        let list = self.syntax.generic_param_list();
        let generics = list
            .iter()
            .flat_map(ast::GenericParamList::type_or_const_params);
        let generics = generics.filter_map(|it| it.name()).join(", ");
        format!("{prefix}::{}::<{generics}>", self.name)
    }
}

/// The names and keywords in `node`, and its numbers, which may name the fields of a tuple.
pub fn words(node: &SyntaxNode) -> Words {
    let is_word = |text: &String| text.starts_with(|it: char| it.is_alphanumeric() || it == '_');
    let tokens = syntax::tokens(node).map(|it| it.text().to_owned());
    tokens.filter(is_word).collect()
}

fn type_name(written: &ast::Type) -> Option<String> {
    let ast::Type::PathType(path) = written else {
        return None;
    };
    Some(path.path()?.segment()?.name_ref()?.to_string())
}
