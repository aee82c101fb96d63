//! An item rewritten to run any of its versions.

use ra_ap_syntax::AstNode;
use ra_ap_syntax::ast::{self, HasName};

use super::runtime::{CANNOT_COMPARE, RUNTIME, Tier};
use super::splice::{self, Splice};
use super::statics::Statics;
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
    /// The runtime can also run any version on other arguments.
    Compared,
}

impl<'a> Switch<'a> {
    pub fn new(
        item: &'a Item,
        versions: Vec<Version>,
        edition: Edition,
        tier: Tier,
        statics: &Statics,
    ) -> Self {
        let syntax = item.function.syntax(edition);
        let (mut level, obstacle) = first_level(item, &syntax, tier, statics);
        if versions.len() == 1 {
            level = level.min(Level::Rebuilt);
        }
        Self {
            item,
            versions,
            level,
            obstacle,
            syntax,
        }
    }

    pub fn step_down(&mut self, error: &str) {
        self.level = match self.level {
            Level::Compared => Level::Switched,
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
            Level::Compared => self.comparison(number),
        };
        format!("{} {{ {body} }}", self.signature())
    }

    /// Hands the arguments and a closure with all versions to the runtime.
    fn comparison(&self, number: usize) -> String {
        let mut names = self.parameter_names();
        let mut values = names.clone();
        let mut patterns = names.clone();
        let mut prelude = String::new();
        if self.receiver().is_some() {
            names.insert(0, "self".to_owned());
            values.insert(0, format!("{RUNTIME}::duplicate(&self)"));
            patterns.insert(0, "__self".to_owned());
            prelude = format!("{RUNTIME}::overwrite(&mut self, __self);");
        }
        let tuple = |parts: &[String]| {
            parts
                .iter()
                .map(|part| format!("{part}, "))
                .collect::<String>()
        };
        let result = match self.result() {
            None => "()".to_owned(),
            Some(ast::Type::ImplTraitType(_)) => "_".to_owned(),
            Some(written) => written.to_string(),
        };
        let call = format!(
            "{RUNTIME}::call({number}, {:?}, ({}), move |__version, ({})| -> {result} {{ {prelude} {} }})",
            names.join(" "),
            tuple(&values),
            tuple(&patterns),
            self.dispatch("__version"),
        );
        if self.syntax.const_token().is_none() {
            return call;
        }
        // A closure cannot be called at compile time.
        let reference = &self.versions[0];
        format!(
            "if {RUNTIME}::running() {{ return {call}; }} {}",
            self.arm(reference, &reference.body)
        )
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
        let is_assigned = |receiver: &ast::SelfParam| {
            self.level == Level::Compared || receiver.kind() == ast::SelfParamKind::Owned
        };
        if let Some(receiver) = self.receiver().filter(is_assigned) {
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

/// The highest level that is worth trying, and why it is no higher.
fn first_level(
    item: &Item,
    syntax: &ast::Fn,
    tier: Tier,
    statics: &Statics,
) -> (Level, Option<String>) {
    let nested = syntax
        .ret_type()
        .and_then(|it| it.ty())
        .map(|it| it.syntax().descendants().skip(1));
    let (level, obstacle) = if tier == Tier::Stable && syntax.const_token().is_some() {
        (
            Level::Untouched,
            "this toolchain cannot trace a `const fn`".to_owned(),
        )
    } else if nested
        .into_iter()
        .flatten()
        .any(|node| ast::ImplTraitType::can_cast(node.kind()))
    {
        (
            Level::Rebuilt,
            "its result holds an `impl Trait`".to_owned(),
        )
    } else if tier < Tier::Comparing {
        (Level::Switched, CANNOT_COMPARE.to_owned())
    } else if syntax.async_token().is_some() {
        (Level::Switched, "it is `async`".to_owned())
    } else if item
        .attributes
        .iter()
        .any(|attribute| attribute.contains("track_caller"))
    {
        (Level::Switched, "it is `#[track_caller]`".to_owned())
    } else if let Some(name) = statics.used_in(syntax.syntax()) {
        (Level::Switched, format!("it uses the static `{name}`"))
    } else {
        return (Level::Compared, None);
    };
    (level, Some(obstacle))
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
