use super::{copy, distance, judge};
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

const STATEMENTS: [&str; 5] = [
    "if n > self.last() + 1 { return Err(Gap); }",
    "let room = self.limit - self.entries.len().min(255);",
    "self.bytes += size(n) * 2;",
    "for peer in &self.peers { peer.tell(n, room)?; }",
    "Ok(self.entries[n - 1].term)",
];

fn is_copy(reference: &str, body: &str) -> bool {
    let [reference, body] = [reference, body].map(function);
    copy::judge(reference.text(), body.text(), Edition::Edition2021, 0.8).is_err()
}

#[test]
fn a_body_that_keeps_most_of_the_reference_is_a_copy_however_it_is_padded() {
    let reference = STATEMENTS.join(" ");
    let padding = "self.seen.reserve(n.pow(3) / 7); debug_assert!(self.seen.capacity() >= n % 5);";
    let edited = reference.replace("size(n) * 2", "size(n) << 1");
    let free = edited.replace("self", "this");
    let [check, room, bytes, tell, result] = STATEMENTS;
    for body in [
        format!("{} {edited}", padding.repeat(40)),
        STATEMENTS.join(padding).replace("room", "spare"),
        [bytes, room, tell, check, result].join(padding),
        edited.replace("(n)", "(n.min(self.most))"),
        edited.replace(
            "self.entries.len().min(255)",
            "usize::min(Vec::len(&self.entries), u8::MAX as usize)",
        ),
        format!("let a = self.limit; let b = self.last(); {edited}")
            .replace("= self.limit -", "= a -")
            .replace("> self.last()", "> b"),
        format!("let mut run = |n| {{ {edited} }}; if n > 2 {{ run(n) }} else {{ run(n % 3) }}"),
        format!("fn g(this: &mut Log, n: u8) {{ {free} }} g(self, n).or_else(|_| g(self, n))"),
        format!(
            "trait G {{ fn g(&self); }} impl G for Log {{ fn g(&self) {{ {edited} }} }} self.g()"
        ),
        format!(
            "macro_rules! g {{ ($this:expr) => {{{{ {} }}}} }} g!(self)",
            edited.replace("self", "$this")
        ),
    ] {
        assert!(is_copy(&reference, &body), "{body}");
    }
}

#[test]
fn other_steps_are_no_copy() {
    let other = "
        let ahead = n.checked_sub(self.last()).is_some_and(|it| it > 1);
        if ahead { return Err(Gap); }
        self.bytes += size(n) << 1;
        let used = u8::try_from(self.entries.len()).map_or(255, usize::from);
        self.peers.iter().try_for_each(|it| it.tell(n, self.limit - used))?;
        Ok(self.entries[..n].last().unwrap().term)";
    assert!(!is_copy(&STATEMENTS.join(" "), other));
}

#[test]
fn an_idiom_and_the_checks_that_must_be_kept_are_no_copy() {
    assert!(!is_copy("self.len() == 0", "self.len() == 0 && g(n)"));
    let checks = "assert!(self.low.len() < self.high.len() + 1); debug!(\"{}\", self.name.trim());";
    let [chain, by_hand] = ["self.all.iter().map(f).sum::<u8>() + 1", "g(&self.all)"];
    assert!(!is_copy(
        &format!("{checks} {checks} {chain}"),
        &format!("{checks} {checks} {by_hand}")
    ));
}
