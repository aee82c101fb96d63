//! The parts of a function's text that a sibling changes or passes on.

use itertools::Itertools;
use ra_ap_syntax::ast::{self, HasAttrs, HasGenericParams, HasName};
use ra_ap_syntax::{AstNode, SourceFile, SyntaxKind};

use crate::syntax::{bytes, splice, text};
use crate::workspace::Edition;

pub struct Signature {
    syntax: ast::Fn,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Async {
    Kept,
    Dropped,
}

impl Signature {
    /// `function` is one whole function.
    pub fn parse(function: &str, edition: Edition) -> Option<Self> {
        let file = SourceFile::parse(function, edition).tree();
        let syntax = file.syntax().children().find_map(ast::Fn::cast)?;
        Some(Self { syntax })
    }

    pub fn syntax(&self) -> &ast::Fn {
        &self.syntax
    }

    /// The signature without a body and with plain parameters, as a trait declares it.
    pub fn declaration(&self, name: &str) -> String {
        let returns = self.syntax.ret_type().iter().map(one_line).join("");
        self.write(Async::Kept, name, &returns)
    }

    /// A signature that takes the same parameters, under the names of [`Self::arguments`].
    pub fn forwarder(&self, asyncness: Async, returns: &str) -> String {
        self.write(asyncness, "forwarder", &format!("-> {returns}"))
    }

    /// The names of the parameters in a declaration or a forwarder, `self` first.
    pub fn arguments(&self) -> Vec<String> {
        let receiver = self.receiver().map(|_| "self".to_owned());
        let others = (0..self.parameters().count()).map(argument);
        receiver.into_iter().chain(others).collect()
    }

    /// `::<T, N>`, or nothing.
    pub fn turbofish(&self) -> String {
        let list = self.syntax.generic_param_list();
        let names: Vec<_> = (list.iter())
            .flat_map(|list| list.type_or_const_params())
            .filter_map(|parameter| Some(parameter.name()?.to_string()))
            .collect();
        if names.is_empty() {
            String::new()
        } else {
            format!("::<{}>", names.join(", "))
        }
    }

    /// Whether it has type or const parameters of its own, named or not.
    pub fn is_generic(&self) -> bool {
        let mut nodes = self.parameters().flat_map(|it| it.syntax().descendants());
        !self.turbofish().is_empty() || nodes.any(|it| it.kind() == SyntaxKind::IMPL_TRAIT_TYPE)
    }

    /// The whole function with a prologue, which is given a name for each parameter, `self` first.
    /// It keeps its number of lines.
    pub fn with_prologue(&self, prologue: impl Fn(&[String]) -> String) -> Option<String> {
        let statements = self.syntax.body()?.stmt_list()?;
        let start = match statements.attrs().last() {
            Some(attribute) => attribute.syntax().text_range().end(),
            None => statements.l_curly_token()?.text_range().end(),
        };
        let mut names = Vec::from_iter(self.receiver().map(|_| "self".to_owned()));
        let mut unnamed = Vec::new();
        for (index, parameter) in self.parameters().enumerate() {
            match parameter.pat()? {
                ast::Pat::IdentPat(it) if it.ref_token().is_none() && it.pat().is_none() => {
                    names.push(it.name()?.to_string());
                }
                pattern => {
                    names.push(argument(index));
                    unnamed.push((pattern, argument(index)));
                }
            }
        }
        let bindings: String = (unnamed.iter())
            .map(|(pattern, name)| format!("let {pattern} = {name}; "))
            .collect();
        let renamed =
            (unnamed.into_iter()).map(|(old, new)| (bytes(old.syntax().text_range()), new));
        let start = usize::from(start);
        let inserted = (start..start, format!(" {} {bindings}", prologue(&names)));
        let text = self.syntax.syntax().ancestors().last()?.to_string();
        Some(splice(&text, renamed.chain([inserted]).collect()))
    }

    fn write(&self, asyncness: Async, name: &str, returns: &str) -> String {
        let function = &self.syntax;
        let is_async = function.async_token().filter(|_| asyncness == Async::Kept);
        let keywords = [function.const_token(), is_async, function.unsafe_token()];
        let keywords = keywords.into_iter().flatten().map(|it| format!("{it} "));
        let abi = function.abi().map(|abi| format!("{abi} "));
        let qualifiers: String = keywords.chain(abi).collect();
        let generics = function.generic_param_list().iter().map(one_line).join("");
        let bounds = function.where_clause().iter().map(one_line).join("");
        let receiver = self.receiver().map(|it| one_line(&it));
        let receiver = receiver.map(|text| text.trim_start_matches("mut ").to_owned());
        let others = self.parameters().enumerate().map(|(index, parameter)| {
            let attributes = parameter.attrs().map(|it| one_line(&it)).join("");
            let ty = parameter.ty().iter().map(one_line).join("");
            format!("{attributes}{}: {ty}", argument(index))
        });
        let parameters = receiver.into_iter().chain(others).join(", ");
        format!("{qualifiers}fn {name}{generics}({parameters}) {returns} {bounds}")
    }

    fn receiver(&self) -> Option<ast::SelfParam> {
        self.syntax.param_list()?.self_param()
    }

    fn parameters(&self) -> impl Iterator<Item = ast::Param> {
        let list = self.syntax.param_list();
        list.into_iter().flat_map(|list| list.params())
    }
}

fn argument(index: usize) -> String {
    format!("diversify_argument_{index}")
}

fn one_line(node: &impl AstNode) -> String {
    text::one_line(&node.syntax().to_string())
}
