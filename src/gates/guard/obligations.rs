//! What a function does that tests seldom notice, and that a candidate must therefore keep.

use std::collections::BTreeSet;
use std::ops::Range;

use proc_macro2::{Delimiter, TokenStream, TokenTree};

use super::conditional::Conditional;
use super::mentions::{Mention, Role, last, mentions};
use super::names::Scope;
use crate::syntax::Panicking;
use crate::syntax::strict::{self, group, stream, words};

#[rustfmt::skip]
const LOGGING: &[&str] = &[
    "trace", "debug", "info", "warn", "error", "crit", "log", "event", "span", "trace_span",
    "debug_span", "info_span", "warn_span", "error_span", "print", "println", "eprint", "eprintln",
];
#[rustfmt::skip]
const METRICS: &[&str] = &[
    "counter", "gauge", "histogram", "increment_counter", "increment_gauge", "decrement_gauge",
];
#[rustfmt::skip]
const METRIC_METHODS: &[&str] = &[
    "inc", "inc_by", "dec", "observe", "increment", "record", "start_timer", "with_label_values",
];
const FAIL_POINTS: &[&str] = &["fail_point", "failpoint"];

#[derive(Default)]
pub struct Obligations {
    /// Each comes with its place in the function's text.
    listed: Vec<(Obligation, Range<usize>)>,
    /// The places other than assertions where a release build can panic on purpose.
    other_checks: usize,
    /// The conditions of its debug assertions.
    debug_conditions: Vec<Vec<String>>,
    /// How often it names `debug_assertions`.
    debug_switches: usize,
    /// Every name in its live code.
    names: Vec<String>,
}

#[derive(PartialEq, Eq)]
enum Obligation {
    /// It holds its condition.
    Assertion(Vec<String>),
    /// A log, metric or fail point macro, or `cfg!`.
    Call(String),
    /// A metric that is reached by name.
    Metric(String),
    /// No build of ours may compile the code, so it has to stay as it is.
    Conditional(Conditional),
}

/// The builds in which a piece of code runs.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Builds {
    All,
    Debug,
}

impl Obligations {
    pub fn of(all: TokenStream, live: TokenStream, scope: &Scope) -> Self {
        let mut obligations = Self::default();
        strict::each_level(all.clone(), &mut |level| {
            for rest in (0..level.len()).map(|at| &level[at..]) {
                if let Some((conditional, length)) = Conditional::starting(rest) {
                    let obligation = Obligation::Conditional(conditional);
                    obligations
                        .listed
                        .push((obligation, place(&rest[..length])));
                }
            }
        });
        let is_switch = |word: &&String| *word == "debug_assertions";
        obligations.debug_switches = words(all).iter().filter(is_switch).count();
        obligations.names = words(live.clone());
        obligations.search(live, scope, Builds::All);
        obligations.listed.sort_by_key(|(_, place)| place.start);
        obligations
    }

    pub fn are_kept_by(&self, candidate: &Self) -> Result<(), String> {
        for (obligation, _) in &self.listed {
            let is_lost = candidate.count(obligation) < self.count(obligation);
            match obligation {
                Obligation::Call(call) if is_lost => {
                    return Err(format!("it loses a `{call}` of the reference"));
                }
                Obligation::Metric(name) if !candidate.names.contains(name) => {
                    return Err(format!("it loses the metric `{name}`"));
                }
                Obligation::Conditional(Conditional { predicate, .. }) if is_lost => {
                    return Err(format!("it loses or changes code under `cfg{predicate}`"));
                }
                Obligation::Assertion(condition)
                    if is_lost && candidate.demotes(condition, self) =>
                {
                    return Err("it turns an `assert!` into a `debug_assert!`".into());
                }
                _ => {}
            }
        }
        for (obligation, _) in &candidate.listed {
            if let Obligation::Conditional(Conditional { predicate, .. }) = obligation
                && candidate.count(obligation) > self.count(obligation)
            {
                return Err(format!("it adds code under `cfg{predicate}`"));
            }
        }
        let (had, has) = (self.assertions(), candidate.assertions());
        if had > 0 && candidate.debug_switches > self.debug_switches {
            return Err("its use of `debug_assertions` could switch an `assert!` off".into());
        }
        if has + candidate.other_checks.saturating_sub(self.other_checks) < had {
            return Err("it loses an `assert!`, which must stay a check in release builds".into());
        }
        Ok(())
    }

    /// Each obligation as `function` writes it, but not those inside another.
    pub fn quote(&self, function: &str) -> Vec<String> {
        let mut end = 0;
        let outermost = self.listed.iter().filter(|(_, place)| {
            let is_outermost = place.start >= end;
            end = end.max(place.end);
            is_outermost
        });
        let mut quotes: Vec<String> = outermost
            .filter_map(|(_, place)| Some(function.get(place.clone())?.into()))
            .collect();
        quotes.dedup();
        quotes
    }

    fn count(&self, obligation: &Obligation) -> usize {
        self.listed
            .iter()
            .filter(|(own, _)| own == obligation)
            .count()
    }

    fn assertions(&self) -> usize {
        let obligations = self.listed.iter();
        obligations
            .filter(|(obligation, _)| matches!(obligation, Obligation::Assertion(_)))
            .count()
    }

    fn demotes(&self, condition: &Vec<String>, reference: &Self) -> bool {
        self.debug_conditions.contains(condition) && !reference.debug_conditions.contains(condition)
    }

    fn search(&mut self, tokens: TokenStream, scope: &Scope, builds: Builds) {
        let level = Vec::from_iter(tokens);
        let mentions = mentions(&level);
        let mut debug_only = BTreeSet::new();
        let mut quoted = BTreeSet::new();
        for (index, mention) in mentions.iter().enumerate() {
            match mention.role {
                Role::Macro(arguments) => {
                    let name = known_macro(mention, scope);
                    if Panicking::is_debug_assertion(&name) {
                        debug_only.insert(mention.end - 1);
                    } else if mention.name() == "stringify" {
                        quoted.insert(mention.end - 1);
                    } else if name == "cfg" && arguments.stream().to_string() == "debug_assertions"
                    {
                        let is_block =
                            |&at: &usize| group(level.get(at), Delimiter::Brace).is_some();
                        debug_only.extend((mention.end..level.len()).find(is_block));
                    }
                    let place = place(&level[mention.start..mention.end]);
                    self.call(&name, arguments.stream(), place, builds);
                }
                Role::Member { is_called: true }
                    if matches!(mention.name(), "expect" | "unwrap") =>
                {
                    self.other_checks += usize::from(builds == Builds::All);
                }
                _ => self
                    .listed
                    .extend(metric(mention, mentions.get(index + 1), &level, scope)),
            }
        }
        for (at, token) in level.iter().enumerate() {
            if let TokenTree::Group(inner) = token
                && !quoted.contains(&at)
            {
                let is_debug = debug_only.contains(&at);
                self.search(
                    inner.stream(),
                    scope,
                    if is_debug { Builds::Debug } else { builds },
                );
            }
        }
    }

    fn call(&mut self, name: &str, arguments: TokenStream, place: Range<usize>, builds: Builds) {
        let leading = |count| {
            let entries = strict::entries(arguments.clone());
            words(stream(&entries[..entries.len().min(count)].concat()))
        };
        let condition = || leading(if name.ends_with("assert") { 1 } else { 2 });
        let obligation = match Panicking::of(name) {
            Some(Panicking::DebugAssertion(_)) => return self.debug_conditions.push(condition()),
            Some(Panicking::Assertion(_)) if builds == Builds::Debug || condition() == ["true"] => {
                return;
            }
            Some(Panicking::Assertion(_)) => Obligation::Assertion(condition()),
            Some(Panicking::Panic | Panicking::Unreachable) => {
                return self.other_checks += usize::from(builds == Builds::All);
            }
            _ if METRICS.contains(&name) || FAIL_POINTS.contains(&name) || name == "cfg" => {
                Obligation::Call(format!("{name}!({})", leading(1).concat()))
            }
            _ if name.is_empty() => return,
            _ => Obligation::Call(format!("{name}!")),
        };
        self.listed.push((obligation, place));
    }
}

/// The name under which a macro matters here, or nothing. A macro of the package matters under its
/// own name if it logs or asserts, and one that the body defines never does.
fn known_macro(mention: &Mention, scope: &Scope) -> String {
    if mention.path.len() == 1 && scope.is_shadowed(mention.name()) {
        return String::new();
    }
    let meanings = scope.meanings(&mention.path).paths;
    let mut names = meanings.iter().map(|meaning| last(meaning));
    let known = names.find(|name| {
        Panicking::is_debug_assertion(name)
            || Panicking::is_deliberate(name)
            || holds_obligation(name, scope)
    });
    known.unwrap_or_default().into()
}

/// Whether the macro is an obligation, or expands to one through any number of the package's macros.
fn holds_obligation(name: &str, scope: &Scope) -> bool {
    let mut seen = BTreeSet::new();
    let mut pending = vec![name.to_owned()];
    while let Some(name) = pending.pop() {
        let obligations = [LOGGING, METRICS, FAIL_POINTS, &["cfg"]];
        let asserts = matches!(Panicking::of(&name), Some(Panicking::Assertion(_)));
        if asserts || obligations.iter().any(|list| list.contains(&&*name)) {
            return true;
        }
        let Some(rules) = scope.definition(&name).filter(|_| seen.insert(name)) else {
            continue;
        };
        strict::each_level(rules, &mut |level| {
            for call in mentions(level)
                .iter()
                .filter(|it| matches!(it.role, Role::Macro(_)))
            {
                let meanings = scope.meanings(&call.path).paths;
                pending.extend(meanings.iter().map(|meaning| last(meaning).to_owned()));
            }
            pending.extend(
                strict::attributes(level)
                    .filter_map(|it| strict::word(it.first()))
                    .filter(|it| it == "cfg"),
            );
        });
    }
    false
}

/// The `elections` of `self.metrics.elections`, or the `ELECTIONS` of `ELECTIONS.inc()`.
fn metric(
    mention: &Mention,
    next: Option<&Mention>,
    level: &[TokenTree],
    scope: &Scope,
) -> Option<(Obligation, Range<usize>)> {
    let next = next.filter(|next| next.start == mention.end + 1)?;
    let Role::Member { is_called } = next.role else {
        return None;
    };
    let holder = mention.name();
    let is_global = scope.is_static(holder) || !holder.contains(char::is_lowercase);
    let name =
        if holder.to_lowercase().ends_with("metrics") && !(is_called && next.name() == "clone") {
            next.name()
        } else if is_global && METRIC_METHODS.contains(&next.name()) {
            holder
        } else {
            return None;
        };
    Some((
        Obligation::Metric(name.into()),
        place(&level[mention.start..next.end]),
    ))
}

fn place(tokens: &[TokenTree]) -> Range<usize> {
    let range = |token: Option<&TokenTree>| token.map_or(0..0, |token| token.span().byte_range());
    range(tokens.first()).start..range(tokens.last()).end
}
