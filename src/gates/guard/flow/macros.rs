//! The code in the arguments of macros, and in the rules of those that the package defines.

use std::mem;

use proc_macro2::{Group, TokenStream, TokenTree};
use syn::parse::Parser;
use syn::{Block, Expr};

use super::Action;
use super::value::Value;
use super::walk::{State, Walk};
use crate::items::index::Kind;
use crate::syntax::strict::{self, Matches, is_punct};
use crate::syntax::{LOGGING, Panicking};

/// These await their arguments.
const AWAITING: &[&str] = &["select", "select_biased", "join", "try_join"];

impl Walk<'_> {
    pub fn macro_call(&mut self, call: &syn::Macro) -> Value {
        let name = strict::macro_name(call);
        if let Some(matches) = Matches::of(call) {
            let (value, variables) = (self.expr(&matches.value), self.frame.variables.len());
            self.bind(&matches.pattern, value);
            matches
                .guard
                .iter()
                .for_each(|it| drop(self.perhaps(|walk| walk.expr(it))));
            self.frame.variables.truncate(variables);
            return Value::default();
        }
        let panics = Panicking::is_deliberate(&name);
        let is_message = panics || LOGGING.contains(&&*name) || self.is_in_message;
        let outer = mem::replace(&mut self.is_in_message, is_message);
        let arguments =
            strict::macro_arguments(call).unwrap_or_else(|| fragments(call.tokens.clone()));
        let value = match &*name {
            "vec" => self.list(&arguments),
            _ => {
                let values = Vec::from_iter(arguments.iter().map(|it| self.expr(it)));
                for code in values.iter().filter_map(Value::code) {
                    self.invoke(code, Vec::new());
                }
                self.rules(&name);
                values
                    .into_iter()
                    .next()
                    .filter(|_| name == "pin")
                    .unwrap_or_default()
            }
        };
        self.is_in_message = outer;
        if AWAITING.contains(&&*name) {
            self.record(Action::Await([format!("{name}!")].into()));
        }
        if panics {
            self.state = State::default();
        }
        value
    }

    /// The arguments are not put in, so a rule's code is read with unknown values.
    fn rules(&mut self, name: &str) {
        if self.expanding.iter().any(|it| it == name) {
            return;
        }
        self.expanding.push(name.to_owned());
        let nested = self.frame.nested.clone();
        for declaration in nested
            .index
            .named(name)
            .chain(self.declarations.named(name))
        {
            if let Kind::Macro(rules) = &declaration.kind {
                for code in fragments(without_dollars(rules.parse().unwrap_or_default())) {
                    self.nested(|walk| walk.perhaps(|walk| walk.scoped(|walk| walk.expr(&code))));
                }
            }
        }
        self.expanding.pop();
    }
}

/// The expressions that can be made out in tokens of unknown syntax.
fn fragments(tokens: TokenStream) -> Vec<Expr> {
    if let Ok(stmts) = Block::parse_within.parse2(tokens.clone()) {
        let brace_token = Default::default();
        return vec![strict::block_expr(Block { brace_token, stmts })];
    }
    let level = Vec::from_iter(tokens);
    let is_separator = |token: &TokenTree| {
        [',', ';', '=', '>']
            .iter()
            .any(|it| is_punct(Some(token), *it))
    };
    let read = |piece: &[TokenTree]| match syn::parse2(strict::stream(piece)) {
        Ok(expr) => vec![expr],
        Err(_) => (piece.iter())
            .flat_map(|token| match token {
                TokenTree::Group(group) => fragments(group.stream()),
                _ => Vec::new(),
            })
            .collect(),
    };
    level.split(is_separator).flat_map(read).collect()
}

fn without_dollars(tokens: TokenStream) -> TokenStream {
    let kept = tokens.into_iter().filter(|it| !is_punct(Some(it), '$'));
    kept.map(|token| match token {
        TokenTree::Group(it) => Group::new(it.delimiter(), without_dollars(it.stream())).into(),
        other => other,
    })
    .collect()
}
