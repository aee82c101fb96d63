//! An item rewritten to run any of its implementations.

use std::collections::BTreeSet;

use itertools::Itertools;
use ra_ap_syntax::AstNode;
use ra_ap_syntax::ast::HasAttrs;
use ra_ap_syntax::ast::{self, HasName};

use super::constants;
use super::marked::{self, Marked};
use super::only_panics::OnlyPanics;
use super::recording::{Boundary, Place, Recording, stateful_callbacks, unrecorded_hook};
use super::retyping;
use super::runtime::{RUNTIME, Tier};
use crate::domain::protocol::{Branch, Hints, Implementation};
use crate::domain::{Branches, Uncompared};
use crate::items::{Function, Inventory, Item, Owner};
use crate::syntax::{self, Edit, splice};
use crate::workspace::Edition;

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
    /// Whether its calls have hooks. If it has marks and these do not compile, its runs say so.
    is_recorded: bool,
    pub has_stepped_down: bool,
    boundary: Option<Boundary>,
    /// The statement that lets the runtime call it at other types.
    other_types: Option<String>,
    edition: Edition,
    /// The numbers that each implementation names.
    constants: Vec<Vec<i128>>,
    words: Vec<Vec<String>>,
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
        recording: &Recording,
        only_panics: &OnlyPanics,
    ) -> Self {
        let (item, edition) = (&inventory.items[number], inventory.edition);
        let syntax = item.function.syntax(edition);
        let (level, obstacle) = first_level(item, &syntax, tier, recording);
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
        let has_marks = tier == Tier::Comparing && item.skip.is_none() && recording.is_wanted;
        let marked = |(implementation, function)| {
            let is_inherent = matches!(item.owner, Owner::Inherent(_));
            let place = Place {
                number,
                implementation,
                is_inherent,
            };
            let recorded = recording
                .is_wanted
                .then(|| recording.names.record(function, place, edition));
            let of = Implementation {
                item: number,
                number: implementation,
            };
            Marked::new(of, function, recorded.flatten(), edition, only_panics)
        };
        let compared = || functions().filter(move |_| level == Level::Compared);
        Self {
            item,
            implementations: functions().enumerate().map(marked).collect(),
            level,
            obstacle,
            has_marks,
            is_recorded: recording.is_wanted,
            has_stepped_down: false,
            boundary: recording.boundary(&item.file, item.function_start),
            other_types: retyping::offer(item, number, &syntax, edition),
            edition,
            words: compared().map(|it| constants::words(it, edition)).collect(),
            constants: compared()
                .map(|it| constants::named_by(it, inventory))
                .collect(),
            syntax,
        }
    }

    /// The other types go first, and then the hooks, which get one more try without the comparison. The marks go last but one,
    /// as their loss changes the searches of other items.
    pub fn step_down(&mut self, error: &str) {
        if self.level == Level::Compared && self.other_types.take().is_some() {
            return;
        }
        self.has_stepped_down = true;
        let differs = |it: &Marked| it.recorded_body.as_ref() != Some(&it.marked_body);
        if self.is_recorded && self.implementations.iter().any(differs) {
            self.is_recorded = false;
            return;
        }
        match self.level {
            Level::Compared => (self.level, self.is_recorded) = (Level::Switched, true),
            Level::Switched => self.level = Level::Rebuilt,
            _ if self.boundary.is_some() => self.boundary = None,
            _ if self.has_marks || self.is_recorded => {
                (self.has_marks, self.is_recorded) = (false, false)
            }
            Level::Rebuilt | Level::Untouched => self.level = Level::Untouched,
        }
        self.obstacle = Some(Uncompared::Uninstrumented(error.to_owned()));
    }

    pub fn is_rewritten(&self) -> bool {
        self.level > Level::Untouched
            || self.has_marks
            || self.is_recorded
            || self.boundary.is_some()
    }

    /// What the comparison of that candidate can know from the text alone.
    pub fn hints(&self, candidate: usize) -> Hints {
        let constants = self.constants[0].clone();
        let mut candidate_constants = self.constants[candidate].clone();
        candidate_constants.retain(|it| !constants.contains(it));
        let words = self.words[0].clone();
        let mut candidate_words = self.words[candidate].clone();
        candidate_words.retain(|it| !words.contains(it));
        Hints {
            words,
            candidate_words,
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
    pub fn body(&self, number: usize) -> String {
        let marked = &self.implementations[number];
        let has_marks = self.level == Level::Compared || (number == 0 && self.has_marks);
        match &marked.recorded_body {
            Some(recorded) if self.is_recorded && (has_marks || number == 0) => recorded.clone(),
            _ if !has_marks => marked.body.clone(),
            Some(recorded) if *recorded == marked.marked_body => recorded.clone(),
            _ => format!(
                "{{ {} {} }}",
                unrecorded_hook(&self.item.ident),
                marked.marked_body
            ),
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
                if let Some(boundary) = &self.boundary {
                    return boundary.around(function, &self.body(0), self.edition);
                }
                let head = function.text().strip_suffix(function.body());
                return format!("{}{}", head.unwrap_or_default(), self.body(0));
            }
            Level::Rebuilt => {
                let arm = self.arm(&self.implementations[installed], &self.body(installed));
                format!("{enter} {arm}")
            }
            Level::Switched => format!("{enter} {}", self.dispatch()),
            Level::Compared => {
                let other_types = self.other_types.as_deref().unwrap_or_default();
                format!("{other_types}{}", self.comparison(number))
            }
        };
        let hook = self
            .boundary
            .as_ref()
            .map(|it| it.hook(&self.parameter_names()));
        format!(
            "{} {{ {} {} {body} }}",
            self.signature(),
            self.absent_parameters(),
            hook.unwrap_or_default()
        )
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
            patterns.insert(0, "__this".to_owned());
            prelude = format!("{RUNTIME}::overwrite(&mut self, __this);");
        }
        for name in stateful_callbacks(&self.syntax) {
            prelude += &format!("{RUNTIME}::is_stateful(&{name});");
        }
        let tuple = |parts: &[String]| String::from_iter(parts.iter().map(|it| format!("{it}, ")));
        let result = match self.result() {
            None => "()".to_owned(),
            Some(ast::Type::ImplTraitType(_)) => "_".to_owned(),
            Some(written) => written.to_string(),
        };
        let (names, values, patterns) = (names.join(" "), tuple(&values), tuple(&patterns));
        let arguments = format!("{number}, {names:?}, ({values}), move |__number, ({patterns})|");
        let dispatch = self.dispatch();
        if self.syntax.async_token().is_some() {
            // The block takes all of `self`, and its first `return` gives it the function's type.
            let capture = self.receiver().map_or("", |_| "let _ = &self;");
            let typed = format!("if let Some(__result) = None::<{result}> {{ return __result; }}");
            return format!(
                "{RUNTIME}::call_async({arguments} {{ {prelude} async move {{ {capture} {typed} {dispatch} }} }}).await"
            );
        }
        let arguments = format!("{arguments} -> {result} {{ {prelude} {dispatch} }}");
        let call = match self.result().and_then(|it| future_kind(&it)) {
            None => format!("{RUNTIME}::call({arguments})"),
            Some(FutureKind::Hidden) => format!("{RUNTIME}::call_async({arguments})"),
            Some(FutureKind::Boxed) => {
                format!("{RUNTIME}::pinned({RUNTIME}::call_async({arguments}))")
            }
        };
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
            let mut arm = self.arm(marked, &self.body(number));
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

    /// Gives a value to each parameter that a `cfg` may take away, so that all can be passed on.
    fn absent_parameters(&self) -> String {
        let stand_in = |(pattern, name): (ast::Pat, String)| {
            let parameter = pattern.syntax().parent().and_then(ast::Param::cast)?;
            let conditions = parameter.attrs().filter_map(|it| match it.meta()? {
                ast::Meta::CfgMeta(cfg) => cfg.cfg_predicate(),
                _ => None,
            });
            let conditions =
                Some(conditions.format(", ").to_string()).filter(|it| !it.is_empty())?;
            Some(format!("#[cfg(not(all({conditions})))] let {name} = ();"))
        };
        let parameters = marked::parameters(&self.syntax).zip(self.parameter_names());
        parameters.filter_map(stand_in).collect()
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
    recording: &Recording,
) -> (Level, Option<Uncompared>) {
    let result = syntax.ret_type().and_then(|it| it.ty());
    let mut inside_result = result
        .iter()
        .flat_map(|it| it.syntax().descendants().skip(1));
    let tracks_caller = |attribute: &String| attribute.contains("track_caller");
    let can_change = |word: &String| recording.names.is_changing_static(word);
    let tokens = syntax.syntax().descendants_with_tokens();
    let mut words = tokens.filter_map(|it| Some(it.into_token()?.to_string()));
    let (level, obstacle) = if tier == Tier::Stable && syntax.const_token().is_some() {
        (Level::Untouched, Uncompared::UntraceableConst)
    } else if inside_result.any(|node| ast::ImplTraitType::can_cast(node.kind())) {
        (Level::Rebuilt, Uncompared::HiddenType)
    } else if tier < Tier::Comparing {
        (Level::Switched, Uncompared::Platform)
    } else if item.attributes.iter().any(tracks_caller) {
        (Level::Switched, Uncompared::TrackCaller)
    } else if let Some(name) = words.find(can_change) {
        (Level::Switched, Uncompared::UsesStatic(name))
    } else {
        return (Level::Compared, None);
    };
    (level, Some(obstacle))
}

enum FutureKind {
    Hidden,
    Boxed,
}

fn future_kind(result: &ast::Type) -> Option<FutureKind> {
    let tokens = syntax::tokens(result.syntax()).map(|it| it.to_string());
    let outermost: Vec<String> = tokens.take_while(|it| it != "Output").collect();
    let has = |word: &str| outermost.iter().any(|it| it == word);
    let name = match result {
        ast::Type::ImplTraitType(_) => {
            return (has("Future") && !has("Fn") && !has("Item")).then_some(FutureKind::Hidden);
        }
        ast::Type::PathType(path) => path.path()?.segment()?.name_ref()?.to_string(),
        _ => return None,
    };
    let is_boxed = name.ends_with("BoxFuture") || (name == "Pin" && has("Box") && has("Future"));
    is_boxed.then_some(FutureKind::Boxed)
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
