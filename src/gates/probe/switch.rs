//! An item rewritten to run any of its versions.

use ra_ap_syntax::AstNode;
use ra_ap_syntax::ast::{self, HasName};

use super::runtime::{RUNTIME, Tier};
use super::splice::{self, Splice};
use super::version::{self, Version};
use crate::items::Item;
use crate::workspace::Edition;

pub struct Switch<'a> {
    pub item: &'a Item,
    /// The reference, then the candidates.
    pub versions: Vec<Version>,
    pub level: Level,
    /// Why its candidates cannot be compared with the reference.
    pub obstacle: Option<String>,
    syntax: ast::Fn,
}

/// An item steps down a level whenever its instrumentation fails to compile.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Level {
    /// Nothing tells whether it ran, so none of its candidates passes.
    Untouched,
    /// It holds one version, and another takes a build.
    Rebuilt,
    /// It holds all versions, and the tests see the selected one.
    Switched,
}

impl<'a> Switch<'a> {
    pub fn new(item: &'a Item, versions: Vec<Version>, edition: Edition, tier: Tier) -> Self {
        let syntax = version::parse(&item.function, edition);
        let (level, obstacle) = if tier == Tier::Stable && syntax.const_token().is_some() {
            (
                Level::Untouched,
                Some("this toolchain cannot trace a `const fn`"),
            )
        } else if versions.len() == 1 {
            (Level::Rebuilt, None)
        } else {
            (Level::Switched, None)
        };
        Self {
            item,
            versions,
            level,
            obstacle: obstacle.map(str::to_owned),
            syntax,
        }
    }

    pub fn step_down(&mut self, error: &str) {
        self.level = match self.level {
            Level::Switched => Level::Rebuilt,
            Level::Rebuilt | Level::Untouched => Level::Untouched,
        };
        self.obstacle = Some(format!("its instrumented form does not compile: {error}"));
    }

    /// The text that replaces the item's function. `installed` matters at `Level::Rebuilt` only.
    pub fn render(&self, number: usize, installed: usize) -> String {
        let select = format!("{RUNTIME}::select({number})");
        let body = match self.level {
            Level::Untouched => return self.item.function.text().to_owned(),
            Level::Rebuilt => {
                let version = &self.versions[installed];
                let body = match installed {
                    0 => &version.body,
                    _ => &version.marked_body,
                };
                format!("{select}; {}", self.arm(version, body))
            }
            Level::Switched => self.dispatch(&select),
        };
        format!("{} {{ {body} }}", self.signature())
    }

    fn dispatch(&self, selector: &str) -> String {
        let hides_type = matches!(self.result(), Some(ast::Type::ImplTraitType(_)));
        let last = self.versions.len() - 1;
        let mut arms = String::new();
        for (number, version) in self.versions.iter().enumerate() {
            let mut arm = self.arm(version, &version.marked_body);
            if hides_type {
                arm = format!("{RUNTIME}::once(move || {arm})");
                if number < last {
                    arm = format!("{RUNTIME}::Either::Left({arm})");
                }
                for _ in 0..number {
                    arm = format!("{RUNTIME}::Either::Right({arm})");
                }
            }
            arms += &match number == last {
                true => format!("_ => {arm},\n"),
                false => format!("{number} => {arm},\n"),
            };
        }
        format!("match {selector} {{\n{arms}}}")
    }

    /// `return` drops the body's temporaries before the parameters, as a function does.
    fn arm(&self, version: &Version, body: &str) -> String {
        let mut bindings = String::new();
        // All are moved away first, since a candidate may use one parameter's name for another.
        for (index, name) in self.parameter_names().iter().enumerate() {
            bindings += &format!("let mut __moved{index} = {name}; ");
        }
        for (index, pattern) in version.patterns.iter().enumerate() {
            bindings += &format!("let {pattern} = __moved{index}; ");
        }
        format!("{{ {bindings}return {body}; }}")
    }

    /// The reference's, with a plain name for each parameter and a `self` that any version may
    /// assign to.
    fn signature(&self) -> String {
        let patterns = version::parameters(&self.syntax).zip(self.parameter_names());
        let mut splices: Vec<Splice> = patterns
            .map(|(pattern, name)| Splice::replace(pattern.syntax().text_range(), name))
            .collect();
        let by_value = |receiver: &ast::SelfParam| receiver.kind() == ast::SelfParamKind::Owned;
        if let Some(receiver) = self.receiver().filter(by_value) {
            let text = format!("mut self: {}", receiver_type(&receiver));
            splices.push(Splice::replace(receiver.syntax().text_range(), text));
        }
        splice::apply(self.item.function.signature(), &splices).0
    }

    /// The reference's own where it has one, since an attribute may mention it.
    fn parameter_names(&self) -> Vec<String> {
        let name = |(index, pattern)| match pattern {
            ast::Pat::IdentPat(binding) if let Some(name) = binding.name() => name.to_string(),
            _ => format!("__parameter{index}"),
        };
        version::parameters(&self.syntax)
            .enumerate()
            .map(name)
            .collect()
    }

    fn receiver(&self) -> Option<ast::SelfParam> {
        self.syntax.param_list()?.self_param()
    }

    fn result(&self) -> Option<ast::Type> {
        self.syntax.ret_type()?.ty()
    }
}

fn receiver_type(receiver: &ast::SelfParam) -> String {
    let lifetime = receiver
        .lifetime()
        .map(|name| format!("{name} "))
        .unwrap_or_default();
    match (receiver.ty(), receiver.kind()) {
        (Some(written), _) => written.to_string(),
        (None, ast::SelfParamKind::Owned) => "Self".to_owned(),
        (None, ast::SelfParamKind::Ref) => format!("&{lifetime}Self"),
        (None, ast::SelfParamKind::MutRef) => format!("&{lifetime}mut Self"),
    }
}
