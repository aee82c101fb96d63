//! Hooks around the calls and awaits of one function.

use std::collections::{BTreeSet, HashMap};

use ra_ap_syntax::ast::{self, HasArgList};
use ra_ap_syntax::{AstNode, SyntaxKind, SyntaxNode, WalkEvent, match_ast};

use super::Names;
use super::closures::{callbacks, variables};
use super::expressions::{
    is_place, may_be_place, segments, start, start_with_attributes, without_reference,
};
use crate::domain::protocol::{
    SITE_FLAG_BITS, SITE_HIDES_ARGUMENTS, SITE_IS_CONCRETE, SITE_IS_FOREIGN, SITE_IS_OWN,
    SITE_MAY_BE_TRAITS,
};
use crate::items::Function;
use crate::probe::forks::{HOOK_PARAMETERS, is_constant};
use crate::probe::macro_arguments::{self, Role};
use crate::probe::runtime::RUNTIME;
use crate::syntax::{self, Edit, splice};
use crate::workspace::Edition;

/// Which function gets the hooks. No two sites of a build may have one number.
#[derive(Clone, Copy)]
pub struct Place {
    pub number: usize,
    pub implementation: usize,
    /// It is in an `impl` without a trait, so `self` is of the workspace's own type.
    pub is_inherent: bool,
}

/// The text before and after a node.
type Wrap = [String; 2];

struct Hooker<'a> {
    names: &'a Names<'a>,
    place: Place,
    edition: Edition,
    sites: u64,
    /// The variables that may hold a closure from outside, each with the offset where it begins.
    variables: HashMap<String, usize>,
    /// The parameters that are closures.
    callbacks: BTreeSet<String>,
    /// What goes around the nodes that are still to come, the outermost first.
    wraps: HashMap<SyntaxNode, Vec<Wrap>>,
    edits: Vec<Edit>,
}

/// The statement that tells a run that its trace lacks something.
pub fn unrecorded_hook(name: &str) -> String {
    format!("{RUNTIME}::unrecorded({:?});", format!("`{name}`"))
}

impl Names<'_> {
    /// The function with hooks, or `None` if that is past our limits. A `const fn` has no effects.
    pub fn record(&self, function: &Function, place: Place, edition: Edition) -> Option<Function> {
        let syntax = function.syntax(edition);
        let body = syntax.body()?;
        if syntax.const_token().is_some() {
            return Some(function.clone());
        }
        let mut hooker = Hooker {
            names: self,
            place,
            edition,
            sites: 0,
            variables: variables(&syntax),
            callbacks: callbacks(&syntax),
            wraps: HashMap::new(),
            edits: Vec::new(),
        };
        if let Some(name) =
            syntax::tokens(body.syntax()).find(|it| self.is_changing_static(it.text()))
        {
            hooker.wrap(
                &body,
                format!("{{ {RUNTIME}::uses_static({:?}); ", name.text()),
                " }",
            );
        }
        hooker.walk(body.syntax(), 0);
        if hooker.edits.is_empty() {
            return Some(function.clone());
        }
        Function::parse_generated(&splice(function.text(), hooker.edits), edition)
    }
}

impl Hooker<'_> {
    /// `shift` leads from an offset of this tree, which may be a macro's, to one of the function.
    fn walk(&mut self, root: &SyntaxNode, shift: isize) {
        let mut events = root.preorder();
        while let Some(event) = events.next() {
            match event {
                WalkEvent::Enter(node) => {
                    let is_const_fn =
                        ast::Fn::cast(node.clone()).is_some_and(|it| it.const_token().is_some());
                    if is_constant(&node) || is_const_fn || ast::Pat::can_cast(node.kind()) {
                        events.skip_subtree();
                    } else {
                        self.visit(&node, shift);
                    }
                    for [opening, _] in self.wraps.get(&node).cloned().unwrap_or_default() {
                        self.insert(start(&node), shift, opening);
                    }
                    if let Some(call) = ast::MacroCall::cast(node) {
                        self.macro_arguments(&call, shift);
                    }
                }
                WalkEvent::Leave(node) => {
                    for [_, closing] in self.wraps.remove(&node).into_iter().flatten().rev() {
                        self.insert(node.text_range().end().into(), shift, closing);
                    }
                }
            }
        }
    }

    fn visit(&mut self, node: &SyntaxNode, shift: isize) {
        match_ast! {
            match node {
                ast::MethodCallExpr(it) => _ = self.method_call(&it),
                ast::CallExpr(it) => _ = self.call(&it, shift),
                ast::MacroExpr(it) => _ = self.macro_call(&it),
                ast::AwaitExpr(it) => if let Some(future) = it.expr() {
                    self.wrap(&future, format!("{RUNTIME}::awaited("), ")");
                },
                _ => {},
            }
        }
    }

    fn method_call(&mut self, call: &ast::MethodCallExpr) -> Option<()> {
        let (name, receiver) = (call.name_ref()?.to_string(), call.receiver()?);
        let name = syntax::unraw(&name);
        let is_awaited = call
            .syntax()
            .parent()
            .is_some_and(|it| it.kind() == SyntaxKind::AWAIT_EXPR);
        if self.names.is_pure(name) && !is_awaited {
            for argument in call.arg_list()?.args() {
                if self
                    .callbacks
                    .contains(&syntax::compact(without_reference(&argument).syntax()))
                {
                    let site = self.site(0);
                    self.wrap(&argument, format!("{RUNTIME}::Callback({site}, "), ")");
                }
            }
            return None;
        }
        let mut flags = self.trait_flag(name);
        if self.names.is_own(name) {
            if flags == 0 && self.place.is_inherent && receiver.to_string() == "self" {
                return None;
            }
            flags |= SITE_IS_OWN;
        }
        let site = self.arguments(call, name, flags)?;
        self.around_receiver(call, site, name, &receiver);
        Some(())
    }

    fn call(&mut self, call: &ast::CallExpr, shift: isize) -> Option<()> {
        let callee = call.expr()?;
        let path = match &callee {
            ast::Expr::PathExpr(path) => segments(&path.path()?),
            _ => Vec::new(),
        };
        let here = start(call.syntax()).saturating_add_signed(shift);
        let is_variable = |name: &str| self.variables.get(name).is_some_and(|it| *it <= here);
        let Some(name) = path.last().filter(|it| path.len() > 1 || !is_variable(it)) else {
            if is_place(&callee) {
                let site = self.arguments(call, "", 0)?;
                self.around_receiver(call, site, "", &callee);
            }
            return None;
        };
        let is_plain = self.names.is_plain(&path) || self.names.is_pure(name);
        let mut flags = self.trait_flag(name);
        if flags != 0 && self.names.is_concrete(&path) {
            flags |= SITE_IS_CONCRETE;
        } else if is_plain {
            return None;
        }
        if !is_plain && self.names.may_be_foreign(&path) {
            flags |= SITE_IS_FOREIGN;
        }
        let site = self.arguments(call, name, Some(flags).filter(|it| *it != 0)?)?;
        self.wrap(
            call,
            format!("{RUNTIME}::end({RUNTIME}::begin({site}, {name:?}), "),
            ")",
        );
        Some(())
    }

    /// Returns the site.
    fn arguments(&mut self, call: &impl HasArgList, name: &str, mut flags: u64) -> Option<u64> {
        let is_closure =
            |it: &ast::Expr| matches!(without_reference(it), ast::Expr::ClosureExpr(_));
        // A closure takes the types of its parameters from the call, and cannot be wrapped.
        let (closures, others): (Vec<_>, Vec<_>) = call.arg_list()?.args().partition(is_closure);
        if !closures.is_empty() {
            flags |= SITE_HIDES_ARGUMENTS;
        }
        let site = self.site(flags);
        let spawns = matches!(name, "spawn" | "spawn_local") && flags != SITE_IS_OWN;
        for argument in &others {
            self.wrap(argument, format!("{RUNTIME}::argument({site}, "), ")");
            if spawns && closures.is_empty() && others.len() == 1 {
                self.wrap(argument, format!("{RUNTIME}::task("), ")");
            }
        }
        Some(site)
    }

    /// A place is named a second time, a value passes through a hook, and a field of a value is
    /// looked up in it on the way.
    fn around_receiver(
        &mut self,
        call: &impl AstNode,
        site: u64,
        name: &str,
        receiver: &ast::Expr,
    ) {
        if is_place(receiver) {
            let place = syntax::compact(receiver.syntax());
            return self.wrap(
                call,
                format!("{RUNTIME}::end({RUNTIME}::on({site}, {name:?}, &{place}), "),
                ")",
            );
        }
        let (mut base, mut fields) = (receiver.clone(), String::new());
        while let ast::Expr::FieldExpr(field) = &base
            && let (Some(name), Some(inner)) = (field.name_ref(), field.expr())
        {
            (fields, base) = (format!(".{name}{fields}"), inner);
        }
        if may_be_place(&base) {
            let hook = unrecorded_hook(&format!("{name}()"));
            return self.wrap(
                call,
                format!("{RUNTIME}::end({{ {hook} {RUNTIME}::begin({site}, {name:?}) }}, "),
                ")",
            );
        }
        self.wrap(call, format!("{RUNTIME}::end({site}, "), ")");
        if fields.is_empty() {
            self.wrap(
                &base,
                format!("{RUNTIME}::receiver({site}, {name:?}, "),
                ")",
            );
        } else {
            self.wrap(
                &base,
                format!("{RUNTIME}::field_of({site}, {name:?}, "),
                &format!(", {HOOK_PARAMETERS} &__it{fields})"),
            );
        }
    }

    fn macro_call(&mut self, expression: &ast::MacroExpr) -> Option<()> {
        let call = expression.macro_call()?;
        let name = macro_arguments::name(&call).filter(|it| !macro_arguments::is_inert(it))?;
        let arguments = macro_arguments::of(&call, self.edition);
        if let ("write" | "writeln", Some(first)) = (name.as_str(), arguments.first()) {
            let output = without_reference(&first.code);
            if is_place(&output) {
                let site = self.site(SITE_HIDES_ARGUMENTS);
                self.around_receiver(expression, site, "write_fmt", &output);
            }
        }
        let is_unread =
            arguments.is_empty() && self.names.hides_calls(&call.token_tree()?.to_string());
        if is_unread || self.names.is_macro_with_calls(&name) {
            let hook = unrecorded_hook(&format!("{name}!"));
            // A macro that is a statement may declare a variable, and may have a `cfg`.
            let parent = expression.syntax().parent()?;
            let is_statement =
                matches!(parent.kind(), SyntaxKind::EXPR_STMT | SyntaxKind::STMT_LIST);
            if !is_statement {
                self.wrap(expression, format!("{{ {hook} "), " }");
            } else if start(expression.syntax()) == start_with_attributes(expression.syntax()) {
                self.wrap(expression, format!("{hook} "), "");
            } else if let Some(list) = parent
                .ancestors()
                .find_map(ast::BlockExpr::cast)
                .filter(|it| it.modifier().is_none())
            {
                let brace = usize::from(list.stmt_list()?.syntax().text_range().start()) + 1;
                self.edits.push((brace..brace, format!(" {hook}")));
            }
        }
        Some(())
    }

    fn macro_arguments(&mut self, call: &ast::MacroCall, shift: isize) {
        for argument in macro_arguments::of(call, self.edition) {
            if let Role::Future = argument.role {
                self.wrap(&argument.code, format!("{RUNTIME}::awaited("), ")");
            }
            self.walk(argument.code.syntax(), shift + argument.shift);
        }
    }

    fn trait_flag(&self, name: &str) -> u64 {
        if self.names.methods.contains(name) {
            SITE_MAY_BE_TRAITS
        } else {
            0
        }
    }

    fn site(&mut self, flags: u64) -> u64 {
        self.sites += 1;
        let function = (self.place.number as u64) << 12 | self.place.implementation as u64;
        (function << 16 | self.sites) << SITE_FLAG_BITS | flags
    }

    fn wrap(&mut self, node: &impl AstNode, opening: String, closing: &str) {
        let wraps = self.wraps.entry(node.syntax().clone()).or_default();
        wraps.push([opening, closing.to_owned()]);
    }

    fn insert(&mut self, offset: usize, shift: isize, text: String) {
        let offset = offset.saturating_add_signed(shift);
        self.edits.push((offset..offset, text));
    }
}
