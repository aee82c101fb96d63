use super::{distance, judge};
use crate::domain::Gate;
use crate::items::{Candidate, Function, Inventory};
use crate::workspace::Edition;

const BODY: &str = r#"
    let limit = self.len() - n;
    let low = self.first().expect("not empty");
    assert!(limit > 0, "limit {limit}");
    if low == n { Span { low, limit } } else { self.widen(low) }
"#;

fn function(body: &str) -> Function {
    Function::parse(
        &format!("fn f(&self, n: u8) {{ {body} }}"),
        Edition::Edition2021,
    )
    .unwrap()
}

fn between(one: &str, other: &str) -> f64 {
    let (one, other) = (function(one), function(other));
    let there = distance(&one, &other, Edition::Edition2021);
    assert_eq!(there, distance(&other, &one, Edition::Edition2021));
    there
}

#[track_caller]
fn check_same(bodies: &[String]) {
    for body in bodies {
        assert_eq!(between(BODY, body), 0.0, "{body}");
    }
}

#[test]
fn names_messages_comments_and_layout_count_for_nothing() {
    check_same(&[
        BODY.replace("{ low, limit }", "{ limit: b, low: a, }")
            .replace("let limit", "let mut b: usize")
            .replace("let low", "let a")
            .replace("(limit", "(b")
            .replace("if low", "if a")
            .replace("(low)", "(a)"),
        BODY.replace("not empty", "some")
            .replace("\"limit {limit}\"", "\"{} {}\", n, low"),
        BODY.replace(".expect(\"not empty\")", "\n// Never empty.\n.unwrap()"),
        BODY.replace("self.len() - n", "{ ((self.len()) - n) }"),
        BODY.replace("self.widen(low)", "return self.widen(low);"),
        BODY.replace("limit > 0", "0x0_usize < limit")
            .replace("low == n", "!(n != low)"),
    ]);
}

#[test]
fn unused_code_counts_for_nothing() {
    check_same(&[
        format!("let a = n * 3 + 1; let _b = a.pow(7) ^ self.hash(a); {BODY}"),
        format!("let limit = [n, 1, 2]; {BODY}"),
        format!("let mut count = 0; count += n; {BODY}"),
        format!("fn spare(a: u8) -> u8 {{ spare(a) + 1 }} const K: u8 = 4; {BODY}"),
        format!("if false {{ self.reset(1); }} while 1 > 2 {{ g(); }} n + 1; {BODY}"),
        format!("let mut pad = 1u8; pad = pad.wrapping_mul(n); {BODY}"),
        format!("_ = self.hash(n); drop(self.hash(n + 1)); {BODY}"),
        format!("fn ping() {{ pong() }} fn pong() {{ ping() }} mod spare {{ fn g() {{}} }} {BODY}"),
        format!(
            "struct S; impl S {{ fn g() {{}} }} trait T {{ fn h(); }} impl T for u8 {{ fn h() {{}} }} {BODY}"
        ),
        format!("if true {{ {BODY} }} else {{ self.other(n) }}"),
        format!("return {{ {BODY} }}; self.other(n, n + 1)"),
    ]);
}

#[test]
fn a_wrapper_counts_for_nothing() {
    let free = BODY.replace("self", "this");
    check_same(&[
        format!("(|| {{ {BODY} }})()"),
        format!("let run = move |n: u8| {{ {BODY} }}; let result = run(n); result"),
        format!("fn inner(this: &Log, n: u8) -> Span {{ {free} }} inner(self, n)"),
        format!("let this = &*self; {free}"),
    ]);
}

#[test]
fn an_inserted_let_moves_only_its_own_tokens() {
    let longer = format!("let k = g(); {}", BODY.replace("- n", "- k"));
    let moved = between(BODY, &longer);
    assert!(0.0 < moved && moved < 0.06, "{moved}");
}

#[test]
fn another_algorithm_is_distant() {
    let chain = "self.votes.iter().filter(|v| v.granted).count()";
    let by_loop = "let mut k = 0; for v in &self.votes { if v.granted { k += 1; } } k";
    assert!(between(chain, by_loop) > 0.4);
    assert!(between("g(n < 1)", "g(n <= 1)") > 0.0);
    assert_eq!(between("1", "g()"), 1.0);
}

#[test]
fn a_copy_is_rejected_unless_the_minimum_is_zero() {
    let inventory = Inventory::of_library(function(BODY).text(), 2021);
    let item = inventory.named("f");
    let copy = Candidate {
        item,
        function: &item.function,
    };
    assert_eq!(
        judge(copy, inventory.edition, 0.2).unwrap_err().gate,
        Gate::Source
    );
    assert_eq!(judge(copy, inventory.edition, 0.0), Ok(0.0));
}

#[test]
fn a_trait_that_is_used_through_its_method_counts() {
    let with = |code| {
        format!("trait T {{ fn h(self); }} impl T for u8 {{ fn h(self) {{ {code} }} }} n.h()")
    };
    assert!(between(&with("g(self)"), &with("self.other()")) > 0.0);
}

#[test]
fn the_reference_with_additions_is_rejected_however_distant() {
    let inventory = Inventory::of_library(function(BODY).text(), 2021);
    let padding =
        "let mut seen = Vec::new(); for k in 0..n { seen.push(k * 3 + 1); seen.reverse(); }";
    for body in [
        format!("{padding} {BODY}"),
        BODY.replace("assert!", &format!("{padding} assert!")),
        format!("if n & 1 == 0 {{ {BODY} }} else {{ {BODY} }}"),
    ] {
        let (item, function) = (inventory.named("f"), &function(&body));
        let candidate = Candidate { item, function };
        let rejection = judge(candidate, inventory.edition, 0.2).unwrap_err();
        assert!(
            rejection.reason.contains("only adds"),
            "{body}: {rejection:?}"
        );
        assert!(judge(candidate, inventory.edition, 0.0).unwrap() > 0.2);
    }
}
