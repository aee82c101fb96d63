//! What a function does that tests seldom notice, and that a candidate must therefore keep.

use std::collections::BTreeSet;
use std::ops::Range;

use proc_macro2::{Delimiter, TokenStream, TokenTree};

use super::conditional::Conditional;
use super::listed::{Listed, Obligation, Quote};
use super::mentions::{Mention, Role, last, mentions};
use super::names::Scope;
use crate::domain::{Gate, Verdict};
use crate::syntax::strict::{self, group, stream, words};
use crate::syntax::{LOGGING, Panicking, text};

#[rustfmt::skip]
const METRICS: &[&str] = &[
    "counter", "gauge", "histogram", "increment_counter", "increment_gauge", "decrement_gauge",
];
#[rustfmt::skip]
const METRIC_METHODS: &[&str] = &[
    "inc", "inc_by", "dec", "observe", "increment", "record", "start_timer", "with_label_values",
];
const FAIL_POINTS: &[&str] = &["fail_point", "failpoint"];
const LONGEST_QUOTE: usize = 100;

#[derive(Default)]
pub struct Obligations {
    listed: Vec<Listed>,
    /// The places other than assertions where a release build can panic on purpose.
    other_checks: usize,
    /// The conditions of its debug assertions.
    debug_conditions: Vec<Vec<String>>,
    /// How often it names `debug_assertions`.
    debug_switches: usize,
    /// Every name in its live code.
    names: Vec<String>,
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
                    (obligations.listed).push(Listed::new(obligation, place(&rest[..length])));
                }
            }
        });
        let is_switch = |word: &&String| *word == "debug_assertions";
        obligations.debug_switches = words(all).iter().filter(is_switch).count();
        obligations.names = words(live.clone());
        obligations.search(live, scope, Builds::All);
        obligations.listed.sort_by_key(|it| it.place.start);
        obligations
    }

    /// `function` is the text of the reference, from which a rejection quotes what is lost.
    pub fn are_kept_by(&self, candidate: &Self, function: &str) -> Verdict {
        let loses = |what: &str, lost: &Listed| {
            let quote = lost.quote(function);
            let line = text::one_line(&quote.text);
            let shown = &line[..line.floor_char_boundary(LONGEST_QUOTE)];
            let end = if shown == line { "" } else { "…" };
            let rejection = Gate::Guard.reject(format!("it {what}: `{shown}{end}`"));
            Err(rejection.with_detail(format!("Keep each `{}`.", quote.outline)))
        };
        // Of several calls of one macro, one that the candidate does not repeat is the one to name.
        let is_repeated = |own: &Listed| candidate.listed.iter().any(|it| it.is_same(own));
        let mut required = self.required();
        required.sort_by_key(|own| is_repeated(own));
        for &own in &required {
            let wanted = required.iter().filter(|it| it.obligation == own.obligation);
            let is_lost = candidate.count(&own.obligation) < wanted.count();
            match &own.obligation {
                Obligation::Log(_) if is_lost => return loses("loses a log call", own),
                Obligation::Call(..) if is_lost => return loses("loses a call", own),
                Obligation::Metric(name) if !candidate.names.contains(name) => {
                    return loses("loses a metric", own);
                }
                Obligation::Conditional(_) if is_lost => {
                    return loses("loses or changes conditional code", own);
                }
                Obligation::Assertion(condition)
                    if is_lost && candidate.demotes(condition, self) =>
                {
                    return loses("turns an `assert!` into a `debug_assert!`", own);
                }
                _ => {}
            }
        }
        for Listed { obligation, .. } in &candidate.listed {
            if let Obligation::Conditional(Conditional { predicate, .. }) = obligation
                && candidate.count(obligation) > self.count(obligation)
            {
                return Err(Gate::Guard.reject(format!("it adds code under `cfg{predicate}`")));
            }
        }
        let Some(first) = required.iter().find(|it| it.is_assertion()) else {
            return Ok(());
        };
        if candidate.debug_switches > self.debug_switches {
            let reason = "its use of `debug_assertions` could switch an `assert!` off";
            return Err(Gate::Guard.reject(reason));
        }
        let others = candidate.other_checks.saturating_sub(self.other_checks);
        if candidate.assertions() + others < self.assertions() {
            return loses(
                "loses an `assert!`, which must stay a check in release builds",
                first,
            );
        }
        Ok(())
    }

    /// All that `are_kept_by` asks for, as `function` writes it. One inside another is not repeated.
    pub fn quote(&self, function: &str) -> Vec<Quote> {
        let mut end = 0;
        let outermost = self.required().into_iter().filter(|listed| {
            let is_outermost = listed.place.start >= end;
            end = end.max(listed.place.end);
            is_outermost
        });
        outermost.map(|listed| listed.quote(function)).collect()
    }

    /// Identical log calls may become one, and a metric need only be named once.
    fn required(&self) -> Vec<&Listed> {
        let mut required = Vec::<&Listed>::new();
        for listed in &self.listed {
            let may_merge = matches!(
                listed.obligation,
                Obligation::Log(_) | Obligation::Metric(_)
            );
            if !(may_merge && required.iter().any(|it| it.is_same(listed))) {
                required.push(listed);
            }
        }
        required
    }

    fn count(&self, obligation: &Obligation) -> usize {
        let listed = self.listed.iter();
        listed.filter(|it| it.obligation == *obligation).count()
    }

    fn assertions(&self) -> usize {
        self.listed.iter().filter(|it| it.is_assertion()).count()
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
                Obligation::Call(name.to_owned(), leading(1).concat())
            }
            _ if name.is_empty() => return,
            _ => Obligation::Log(name.to_owned()),
        };
        self.listed.push(Listed {
            obligation,
            place,
            arguments: words(arguments),
        });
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
) -> Option<Listed> {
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
    Some(Listed::new(
        Obligation::Metric(name.into()),
        place(&level[mention.start..next.end]),
    ))
}

fn place(tokens: &[TokenTree]) -> Range<usize> {
    let range = |token: Option<&TokenTree>| token.map_or(0..0, |token| token.span().byte_range());
    range(tokens.first()).start..range(tokens.last()).end
}
