//! An item rewritten to run any of its implementations.

use std::collections::BTreeSet;

use ra_ap_syntax::AstNode;
use ra_ap_syntax::ast::{self, HasName};

use super::constants;
use super::marked::{self, Marked};
use super::runtime::{RUNTIME, Tier};
use crate::domain::protocol::{Branch, Hints, Implementation};
use crate::domain::{Branches, Uncompared};
use crate::items::index::Kind;
use crate::items::{Function, Index, Inventory, Item};
use crate::syntax::{Edit, splice};

pub struct Switch<'a> {
    pub item: &'a Item,
    /// The reference, then the candidates.
    pub implementations: Vec<Marked>,
    pub level: Level,
    /// Why its candidates cannot be compared with the reference.
    pub obstacle: Option<Uncompared>,
    /// Whether the reference has marks. They steer the searches of its callers too, so it has them
    /// even if it has no candidate.
    pub has_marks: bool,
    /// The numbers that each implementation names.
    constants: Vec<Vec<i128>>,
    syntax: ast::Fn,
}

/// An item steps down a level whenever its instrumentation fails to compile.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Level {
    /// Nothing tells whether it ran, so none of its candidates passes.
    Untouched,
    /// It holds one implementation, and another takes a build.
    Rebuilt,
    /// It holds all implementations, and the tests see the selected one.
    Switched,
    /// The runtime can also run any implementation on other arguments.
    Compared,
}

impl<'a> Switch<'a> {
    /// An item outside the batch has no `candidates`, and one that is only traced has an empty list.
    pub fn new(
        number: usize,
        candidates: Option<&[&Function]>,
        inventory: &'a Inventory,
        tier: Tier,
        index: &Index,
    ) -> Self {
        let (item, edition) = (&inventory.items[number], inventory.edition);
        let syntax = item.function.syntax(edition);
        let (level, obstacle) = first_level(item, &syntax, tier, index);
        let level = match candidates {
            None => Level::Untouched,
            Some([]) => level.min(Level::Rebuilt),
            Some(_) => level,
        };
        let functions = || {
            [&item.function]
                .into_iter()
                .chain(candidates.into_iter().flatten().copied())
        };
        let marked = |(place, function)| {
            Marked::new(
                Implementation {
                    item: number,
                    number: place,
                },
                function,
                edition,
            )
        };
        let compared = functions().filter(|_| level == Level::Compared);
        Self {
            item,
            implementations: functions().enumerate().map(marked).collect(),
            level,
            obstacle,
            has_marks: tier == Tier::Comparing && item.skip.is_none(),
            constants: compared
                .map(|it| constants::named_by(it, inventory))
                .collect(),
            syntax,
        }
    }

    /// The marks go last but one, as their loss changes the searches of other items.
    pub fn step_down(&mut self, error: &str) {
        match self.level {
            Level::Compared => self.level = Level::Switched,
            Level::Switched => self.level = Level::Rebuilt,
            _ if self.has_marks => self.has_marks = false,
            Level::Rebuilt | Level::Untouched => self.level = Level::Untouched,
        }
        self.obstacle = Some(Uncompared::Uninstrumented(error.to_owned()));
    }

    /// What the comparison of that candidate can know from the text alone.
    pub fn hints(&self, candidate: usize) -> Hints {
        let constants = self.constants[0].clone();
        let mut candidate_constants = self.constants[candidate].clone();
        candidate_constants.retain(|it| !constants.contains(it));
        Hints {
            constants,
            candidate_constants,
            ..Hints::default()
        }
    }

    /// The branches of the implementation of this number.
    pub fn branches(&self, number: usize, ran: &BTreeSet<Branch>) -> Branches {
        self.implementations[number].branches(|index| ran.contains(&Branch { number, index }))
    }

    /// The body of an implementation as it is rendered. A candidate needs marks only to be compared.
    pub fn body(&self, number: usize) -> &str {
        let marked = &self.implementations[number];
        if self.level == Level::Compared || (number == 0 && self.has_marks) {
            &marked.marked_body
        } else {
            &marked.body
        }
    }

    /// The text that replaces the item's function. `installed` matters at `Level::Rebuilt` only.
    pub fn render(&self, number: usize, installed: usize) -> String {
        let enter = match self.syntax.const_token() {
            Some(_) => format!("let __number = {RUNTIME}::select({number});"),
            None => format!(
                "let __frame = {RUNTIME}::Frame::enter({number}); let __number = __frame.number;"
            ),
        };
        let body = match self.level {
            Level::Untouched => {
                let function = &self.item.function;
                let head = function.text().strip_suffix(function.body());
                return format!("{}{}", head.unwrap_or_default(), self.body(0));
            }
            Level::Rebuilt => {
                let arm = self.arm(&self.implementations[installed], self.body(installed));
                format!("{enter} {arm}")
            }
            Level::Switched => format!("{enter} {}", self.dispatch()),
            Level::Compared => self.comparison(number),
        };
        format!("{} {{ {body} }}", self.signature())
    }

    /// Hands the arguments and a closure with all implementations to the runtime.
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
        let tuple = |parts: &[String]| String::from_iter(parts.iter().map(|it| format!("{it}, ")));
        let result = match self.result() {
            None => "()".to_owned(),
            Some(ast::Type::ImplTraitType(_)) => "_".to_owned(),
            Some(written) => written.to_string(),
        };
        let call = format!(
            "{RUNTIME}::call({number}, {:?}, ({}), move |__number, ({})| -> {result} {{ {prelude} {} }})",
            names.join(" "),
            tuple(&values),
            tuple(&patterns),
            self.dispatch(),
        );
        if self.syntax.const_token().is_none() {
            return call;
        }
        // A closure cannot be called at compile time.
        let reference = &self.implementations[0];
        format!(
            "if {RUNTIME}::running() {{ return {call}; }} {}",
            self.arm(reference, &reference.body)
        )
    }

    fn dispatch(&self) -> String {
        let hides_type = matches!(self.result(), Some(ast::Type::ImplTraitType(_)));
        let last = self.implementations.len() - 1;
        let mut arms = String::new();
        for (number, marked) in self.implementations.iter().enumerate() {
            let mut arm = self.arm(marked, self.body(number));
            if hides_type {
                arm = format!("{RUNTIME}::once(move || {arm})");
                if number < last {
                    arm = format!("{RUNTIME}::Either::Left({arm})");
                }
                for _ in 0..number {
                    arm = format!("{RUNTIME}::Either::Right({arm})");
                }
            }
            let pattern = if number == last {
                "_".to_owned()
            } else {
                number.to_string()
            };
            arms += &format!("{pattern} => {arm},\n");
        }
        format!("match __number {{\n{arms}}}")
    }

    /// `return` drops the body's temporaries before the parameters, as a function does.
    fn arm(&self, marked: &Marked, body: &str) -> String {
        let mut bindings = String::new();
        // All are moved away first, since a candidate may use one parameter's name for another.
        for (index, name) in self.parameter_names().iter().enumerate() {
            bindings += &format!("let mut __moved{index} = {name}; ");
        }
        for (index, pattern) in marked.patterns.iter().enumerate() {
            bindings += &format!("let {pattern} = __moved{index}; ");
        }
        format!("{{ {bindings}return {body}; }}")
    }

    /// It is the reference's, with a plain name for each parameter and a `self` that any implementation may
    /// assign to.
    fn signature(&self) -> String {
        let patterns = marked::parameters(&self.syntax).zip(self.parameter_names());
        let mut edits: Vec<Edit> = patterns
            .map(|(pattern, name)| (pattern.syntax().text_range().into(), name))
            .collect();
        let is_assigned = |receiver: &ast::SelfParam| {
            self.level == Level::Compared || receiver.kind() == ast::SelfParamKind::Owned
        };
        if let Some(receiver) = self.receiver().filter(is_assigned) {
            let text = format!("mut self: {}", receiver_type(&receiver));
            edits.push((receiver.syntax().text_range().into(), text));
        }
        splice(self.item.function.signature(), edits)
    }

    /// The reference's own names are kept, since an attribute may mention it.
    fn parameter_names(&self) -> Vec<String> {
        let name = |(index, pattern)| match pattern {
            ast::Pat::IdentPat(binding) if let Some(name) = binding.name() => name.to_string(),
            _ => format!("__parameter{index}"),
        };
        marked::parameters(&self.syntax)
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
    index: &Index,
) -> (Level, Option<Uncompared>) {
    let result = syntax.ret_type().and_then(|it| it.ty());
    let mut inside_result = result
        .iter()
        .flat_map(|it| it.syntax().descendants().skip(1));
    let tracks_caller = |attribute: &String| attribute.contains("track_caller");
    let can_change =
        |word: &String| index.declares(word, |it| *it == Kind::Static { can_change: true });
    let tokens = syntax.syntax().descendants_with_tokens();
    let mut words = tokens.filter_map(|it| Some(it.into_token()?.to_string()));
    let (level, obstacle) = if tier == Tier::Stable && syntax.const_token().is_some() {
        (Level::Untouched, Uncompared::UntraceableConst)
    } else if inside_result.any(|node| ast::ImplTraitType::can_cast(node.kind())) {
        (Level::Rebuilt, Uncompared::HiddenType)
    } else if tier < Tier::Comparing {
        (Level::Switched, Uncompared::Platform)
    } else if syntax.async_token().is_some() {
        (Level::Switched, Uncompared::Async)
    } else if item.attributes.iter().any(tracks_caller) {
        (Level::Switched, Uncompared::TrackCaller)
    } else if let Some(name) = words.find(can_change) {
        (Level::Switched, Uncompared::UsesStatic(name))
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
