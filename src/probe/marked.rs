//! One implementation of an item, with a mark in each of its branches.

use ra_ap_syntax::{AstNode, ast};

use super::forks::{self, BranchKind, Fork};
use super::only_panics::OnlyPanics;
use super::runtime::RUNTIME;
use crate::domain::Branches;
use crate::domain::protocol::Implementation;
use crate::items::Function;
use crate::syntax::{Lines, splice};
use crate::workspace::Edition;

pub struct Marked {
    /// The patterns of the parameters after `self`.
    pub patterns: Vec<String>,
    pub body: String,
    /// It has the same lines as `body`.
    pub marked_body: String,
    /// It has the hooks for effects too, unless they are past our limits.
    pub recorded_body: Option<String>,
    forks: Vec<Fork>,
}

/// Where a branch stands in its function.
#[derive(Clone, Debug)]
pub struct BranchSite {
    /// It counts from 0 among the lines of the function's text.
    pub line: usize,
    /// That whole line, which shows the condition or pattern too.
    pub text: String,
    pub kind: BranchKind,
}

impl std::fmt::Display for BranchSite {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} at `{}`", self.kind, self.text)
    }
}

/// The branches of `function`, in the order of their indices.
pub fn branches(function: &Function, edition: Edition) -> Vec<BranchSite> {
    let starts = Lines::of(function.text());
    let lines: Vec<&str> = function.text().lines().collect();
    let site = |fork: Fork| {
        let line = starts.number(fork.shown_at) - 1;
        BranchSite {
            line,
            text: lines[line].trim().to_owned(),
            kind: fork.kind,
        }
    };
    forks_of(&function.syntax(edition), edition, &OnlyPanics::default())
        .into_iter()
        .map(site)
        .collect()
}

impl Marked {
    /// `recorded` is the function with its hooks, which add no branch that has a mark.
    pub fn new(
        of: Implementation,
        function: &Function,
        recorded: Option<Function>,
        edition: Edition,
        only_panics: &OnlyPanics,
    ) -> Self {
        let syntax = function.syntax(edition);
        let forks = forks_of(&syntax, edition, only_panics);
        let marked_body = with_marks(of, function, &forks);
        let recorded_body = recorded.and_then(|recorded| {
            if recorded == *function {
                return Some(marked_body.clone());
            }
            let moved = forks_of(&recorded.syntax(edition), edition, only_panics);
            let is_alike = moved
                .iter()
                .map(|it| it.kind)
                .eq(forks.iter().map(|it| it.kind));
            is_alike.then(|| with_marks(of, &recorded, &moved))
        });
        Self {
            patterns: parameters(&syntax).map(|it| it.to_string()).collect(),
            body: function.body().to_owned(),
            marked_body,
            recorded_body,
            forks,
        }
    }

    pub fn branches(&self, has_run: impl Fn(usize) -> bool) -> Branches {
        let total = self.forks.len();
        let mut unrun: Vec<usize> = (0..total).filter(|&index| !has_run(index)).collect();
        let ran = total - unrun.len();
        unrun.retain(|&index| !self.forks[index].is_exempt);
        Branches { total, ran, unrun }
    }
}

pub fn parameters(function: &ast::Fn) -> impl Iterator<Item = ast::Pat> + use<> {
    let list = function.param_list();
    list.into_iter()
        .flat_map(|list| list.params())
        .filter_map(|param| param.pat())
}

fn with_marks(of: Implementation, function: &Function, forks: &[Fork]) -> String {
    let (mut openings, mut closings) = (Vec::new(), Vec::new());
    for (index, fork) in forks.iter().enumerate() {
        let [opening, closing] = mark(fork, &format!("{}, {}, {index}", of.item, of.number));
        openings.push((fork.range.start..fork.range.start, opening));
        closings.push((fork.range.end..fork.range.end, closing));
    }
    // Where several meet, the innermost closes first.
    let edits = closings.into_iter().rev().chain(openings).collect();
    splice(function.text(), edits).split_off(function.text().len() - function.body().len())
}

fn forks_of(function: &ast::Fn, edition: Edition, only_panics: &OnlyPanics) -> Vec<Fork> {
    let body = function.body();
    body.map_or(Vec::new(), |body| {
        forks::of(body.syntax(), edition, only_panics)
    })
}

/// The text before and after the fork's range. A call of `mark` is true.
fn mark(fork: &Fork, arguments: &str) -> [String; 2] {
    let call = format!("{RUNTIME}::mark({arguments})");
    let (opening, closing) = match fork.kind {
        BranchKind::Body if fork.range.is_empty() => (format!(" {call};"), String::new()),
        BranchKind::Body => (format!("{{ {call}; "), " }".into()),
        BranchKind::MissingElse => (String::new(), format!(" else {{ {call}; }}")),
        BranchKind::Matched => (String::new(), format!(" {call};")),
        BranchKind::GuardFails => (String::new(), format!(" || !{call}")),
        BranchKind::Operand(true) => ("(".into(), format!(" && {call})")),
        BranchKind::Operand(false) => ("(".into(), format!(" || !{call})")),
        BranchKind::ReturnsEarly => (
            format!("{RUNTIME}::before_question_mark({arguments}, "),
            ")".into(),
        ),
        BranchKind::GoesOn => (String::new(), String::new()),
        BranchKind::LoopEnds => ("{ ".into(), format!(" {call}; }}")),
    };
    [opening, closing]
}

#[cfg(test)]
mod tests {
    use expect_test::expect;
    use itertools::Itertools;

    use super::*;

    const EDITION: Edition = Edition::Edition2024;

    const MACROS: [(&str, &str); 3] = [
        (
            "fatal",
            "{ ($m:expr) => {{ log($m); if a { panic!() } else { panic!($m) } }}; ($($t:tt)+) => (fatal!(f!($($t)+))); }",
        ),
        (
            "maybe",
            "{ () => { panic!() }; ($c:expr) => { if $c { panic!() } } }",
        ),
        ("relay", "{ () => { maybe!(a) } }"),
    ];

    fn function(body: &str) -> Function {
        Function::parse(&format!("fn f() {{ {body} }}"), EDITION).unwrap()
    }

    /// Each body with its marks, and the branches that must run.
    fn marked(bodies: &[&str]) -> String {
        let show = |body: &&str| {
            let marked = Marked::new(
                Implementation { item: 7, number: 1 },
                &function(body),
                None,
                EDITION,
                &OnlyPanics::with_macros(&MACROS, EDITION),
            );
            let short = (marked.marked_body)
                .replace(&format!("{RUNTIME}::mark(7, 1, "), "m(")
                .replace(&format!("{RUNTIME}::before_question_mark(7, 1, "), "q(");
            format!("{short} {:?}\n", marked.branches(|_| false).unrun)
        };
        bodies.iter().map(show).collect()
    }

    #[test]
    fn a_macro_of_the_package_is_a_panic_only_if_each_of_its_rules_is() {
        let bodies = [
            "if a { fatal!(b) }",
            "if a { maybe!() }",
            "if a { relay!() }",
            "use other::info as fatal; if a { fatal!(b) }",
        ];
        let marked = marked(&bodies);
        let due = marked
            .lines()
            .filter_map(|it| it.rsplit_once(" ["))
            .map(|it| it.1);
        assert_eq!(due.collect_vec(), ["1]", "0, 1]", "0, 1]", "0, 1]"]);
    }

    #[test]
    fn every_branch_gets_a_mark() {
        let bodies = [
            "if a { b } else if c { d }",
            "a || b && c",
            "if let A = a && b {c?} else { d }",
            "x.map(|a| a?.b?)",
            "let A = a else { return };b",
            "match a { A if b || c => if d { e }, B if let C = c => {} }",
            "for a in b { break } while c { d?; }",
            "vec![if a { b } else { c }; write!(f, \"{}\", vec![d?])?]",
            "matches!(a?, A | B if b,)",
            "ensure!(a < b, \"{}\", c?);",
            "info!(\"{}\", a?); assert!(a || b); const C: u8 = if a { 1 } else { 2 };",
        ];
        expect![[r#"
            { if a { m(0); b } else if c { m(1); d } else { m(2); } } [0, 1, 2]
            { (a && m(0)) || ((b || !m(2)) && (c || !m(3)) && m(1)) } [0, 1, 2, 3]
            { if let A = a && (b || !m(2)) { m(0);q(3, c)?} else { m(1); d } } [0, 1, 2, 3, 4]
            { x.map(|a| { m(0); q(1, q(3, a)?.b)? }) } [0, 1, 2, 3, 4]
            { let A = a else { m(0); return }; m(1);b } [0, 1]
            { match a { A if (b && m(3)) || (c && m(4)) || !m(1) => { m(0); if d { m(5); e } else { m(6); } }, B if let C = c => { m(2);} } } [0, 1, 2, 3, 4, 5, 6]
            { for a in b { m(0); break } { while c { m(1); q(3, d)?; } m(2); } } [0, 1, 2, 3, 4]
            { vec![if a { m(0); b } else { m(1); c }; q(2, write!(f, "{}", vec![q(4, d)?]))?] } [0, 1, 2, 3, 4, 5]
            { matches!(q(0, a)?, A | B if b || !m(2),) } [0, 1, 2]
            { ensure!((a < b || !m(0)), "{}", c?); } [0]
            { info!("{}", a?); assert!(a || b); const C: u8 = if a { 1 } else { 2 }; } []
        "#]].assert_eq(&marked(&bodies));
    }

    #[test]
    fn a_branch_that_only_panics_need_not_run() {
        let bodies = [
            "match a { A if c => b, _ => unreachable!() }",
            "let A = a else { let b = c || d; panic!(\"{b}\"); };",
            "if a || b { panic!() }",
            "for a in b { if a { return } } unreachable!()",
            "if a { b?; panic!() } else { #[cfg(test)] panic!(); }",
            "Err(a)?",
        ];
        expect![[r#"
            { match a { A if c || !m(1) => { m(0); b }, _ => { m(2); unreachable!() } } } [0]
            { let A = a else { m(0); let b = (c && m(2)) || (d && m(3)); panic!("{b}"); }; m(1); } [1]
            { if (a && m(2)) || (b && m(3)) { m(0); panic!() } else { m(1); } } [1]
            { { for a in b { m(0); if a { m(2); return } else { m(3); } } m(1); } unreachable!() } [0, 2, 3]
            { if a { m(0); q(2, b)?; panic!() } else { m(1); #[cfg(test)] panic!(); } } [0, 1, 2, 3]
            { q(0, Err(a))? } [0]
        "#]].assert_eq(&marked(&bodies));
    }

    #[test]
    fn indices_survive_formatting() {
        let kinds = |body| {
            branches(&function(body), EDITION)
                .iter()
                .map(|it| it.kind)
                .collect_vec()
        };
        assert_eq!(
            kinds("match a { A => b?, B => c.map(|d| d && e), _ => vec![f?] }"),
            kinds(
                "match a {\r\n A => {\r\n b? }\r\n // c\r\n B => { c.map(|d| { d\r\n && e }) }\r\n \
                 _ => vec![\r\n f?, // f\r\n ],\r\n }"
            )
        );
    }
}
