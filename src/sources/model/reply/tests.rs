use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::*;
use crate::gates::{guard, shape, source};
use crate::items::Candidate;
use crate::sources::model::tests::{ANSWER, Demo};

const SIGNATURE: &str = "fn since(&self, term: Term) -> usize";

/// In each reply, `FN` stands for a good function, `SIG` for its signature and `OLD` for the
/// reference.
fn check(ending: Ending, cases: &[(&str, Result<&str, &str>)]) {
    let demo = Demo::new();
    let (item, outline) = (demo.item("since"), demo.outline());
    let expand = |text: &str| {
        (text.replace("FN", ANSWER).replace("SIG", SIGNATURE)).replace("OLD", item.function.text())
    };
    let words = |code: &str| code.split_whitespace().collect::<Vec<_>>().join(" ");
    for (reply, expected) in cases {
        let found = function(&Reply::new(expand(reply), ending), item, &outline);
        let is_right = match (&found, expected) {
            (Ok(code), Ok(expected)) => words(code) == words(&expand(expected)),
            (Err(why), Err(expected)) => why.contains(expected),
            _ => false,
        };
        assert!(is_right, "{reply:.200}\ngave {found:?}");
    }
}

fn seeded(cases: u32) -> Config {
    Config {
        cases,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    }
}

#[test]
fn the_function_is_found_in_any_dress() {
    let replies = [
        "FN",
        "Sure! Here's one:\n\n```rust\nFN\n```\n\nIt's faster.",
        "Here's one: ```rust\r\nFN```",
        "~~~\n/// ```\n/// example\n/// ```\n#[inline]\npub FN\n~~~",
        "1. Like so:\n   ````Rust\n   FN\n   ````",
        "```rust\nFN",
        "Here's the function, unfenced:\n\npub FN\n\nThat's all.",
        "Use `FN` instead.",
        "```toml\n[dependencies]\n```\n```rust\nFN\n```\n```text\nok\n```",
        "From\n```rust\nOLD\n```\nto\n```rust\nFN\n```",
        "```rust\nFN\n```\nin place of\n```rust\nOLD\n```",
        "```rust\nSIG { 0 }\n```\nWait, that's wrong.\n```rust\nFN\n```\nUse:\n```rust\nlog.since(t);\n```",
        "<think>\n```rust\nSIG { 0 }\n```\n</think>\nFN",
        "SIG { 0 }, perhaps?\n</think>\n\nFN",
        "```rust\nimpl Log {\n    pub FN\n    pub fn last(&self) -> Option<Term> { None }\n}\n```",
        "```rust\nimpl Log {\n    ...\n    FN\n}\n```",
        "```rust\nimpl Log { FN }\nimpl Other { fn since(&self) { other() } }\n```",
        "```rust\nuse super::*;\nuse std::collections::BTreeMap;\npub struct Term(u64);\nimpl Log { FN }\nfn main() {}\n```",
        "```rust\nFN\n#[cfg(test)]\nmod tests { fn since() { x() } }\n```",
        "```rust\nfn since_v2(&self, term: Term) -> usize { self.count(term) }\n```",
        "```rust\nself.count(term)\n```",
        "```\n{ self.count(term) }\n```",
        "self.count(term)",
    ];
    check(Ending::Finished, &replies.map(|reply| (reply, Ok("FN"))));
}

#[test]
fn new_helpers_and_imports_move_into_the_body() {
    check(
        Ending::Finished,
        &[
            (
                "```rust\nuse std::cmp::min;\npub fn cap(n: usize) -> usize { min(n, 9) }\nfn spare() {}\nSIG { cap(1) }\n```",
                Ok("SIG { use std::cmp::min; fn cap(n: usize) -> usize { min(n, 9) } cap(1) }"),
            ),
            (
                "```rust\nSIG { ONE }\n```\nwith\n```rust\nconst ONE: usize = 1;\n```",
                Ok("SIG { const ONE: usize = 1; ONE }"),
            ),
            (
                "```rust\nfn weight(_: Term) -> usize { 1 }\nSIG { weight(term) }\n```",
                Ok("SIG { weight(term) }"),
            ),
            (
                "```rust\nfn one() -> usize { 1 }\none()\n```",
                Ok("SIG { fn one() -> usize { 1 } one() }"),
            ),
        ],
    );
}

#[test]
fn what_a_later_gate_explains_better_is_passed_on() {
    check(
        Ending::Finished,
        &[
            ("```rust\nOLD\n```", Ok("OLD")),
            ("```rust\nSIG { let = ; }\n```", Ok("SIG { let = ; }")),
            (
                "SIG { \"</think>\".len() }",
                Ok("SIG { \"</think>\".len() }"),
            ),
        ],
    );
}

#[test]
fn a_reply_without_the_function_says_why() {
    check(
        Ending::Finished,
        &[
            (" \n", Err("is empty")),
            ("Sorry", Err("no function `since`")),
            (
                "I can't help with that (sorry).",
                Err("no function `since`"),
            ),
            ("```rust\nfn other() {}\n```", Err("no function `since`")),
            ("```rust\nSIG { if a { b }", Err("ends before")),
        ],
    );
    check(
        Ending::CutOff,
        &[
            ("<think>Perhaps FN", Err("cut off")),
            ("```rust\nOLD\n```\n```rust\nSIG { let", Err("cut off")),
            ("```rust\nFN\n```\nThis works beca", Ok("FN")),
        ],
    );
    check(Ending::Refused, &[("FN", Err("refused"))]);
}

#[test]
fn size_and_nesting_are_bounded_before_parsing() {
    let nested = |open: &str, close: &str| {
        format!(
            "```rust\nSIG {{ {}1{} }}\n```",
            open.repeat(20_000),
            close.repeat(20_000)
        )
    };
    check(
        Ending::Finished,
        &[
            (&nested("(", ")"), Err("nests more than")),
            (&nested("{", "}"), Err("nests more than")),
            (&nested("!", ""), Err("chains more than")),
            (&nested("", "+1"), Err("chains more than")),
            (
                &format!("```\n{}1\n```", "-".repeat(50_000)),
                Err("no function"),
            ),
            (&"x".repeat(300_000), Err("longer than 256 KiB")),
        ],
    );
}

#[test]
fn a_flood_of_helpers_is_not_searched() {
    let chain: String = (0..5000)
        .map(|n| format!("fn h{}() {{ h{n}() }}\n", n + 1))
        .collect();
    let reply = format!("```rust\n{chain}SIG {{ h5000() }}\n```");
    check(Ending::Finished, &[(&reply, Ok("SIG { h5000() }"))]);
}

#[test]
fn no_body_makes_the_static_gates_panic() {
    const FORMS: &[&str] = &[
        "A + B",
        "A > B",
        "!(A == B)",
        "(A, B)",
        "{ A; B }",
        "{ let a = A; B }",
        "(|a| A)(B)",
        "{ a = A; B }",
        "if A { B } else { 1 }",
        "match A { #[cfg(unix)] -1 => B, _ => 'é' }",
        "{ return A; B }",
        "'a: loop { A; break 'a B }",
        "{ fn a(a: u8) { A } a(B) }",
        "{ const _: u8 = A; B }",
        "assert_eq!(A, B)",
        "debug_assert!(A, \"{é} {a:?}\", B)",
        "matches!(A, a if B)",
        "vec![A; B]",
        "if cfg!(debug_assertions) && A { B }",
        "{ #[cfg(unix)] A; B }",
        "{ #![cfg(unix)] A }",
        "m!(A #[cfg] # use type fn ::<> extern crate macro_rules B)",
        "{ use a::{self as b, *}; b::A }",
        "{ macro_rules! r#m { () => { A } } B }",
        "{ struct S; impl S { fn a() { A } } B }",
        "A.expect(B)",
    ];
    let leaf = prop::sample::select(&["a", "term", "self", "true", "0x1_u8", "r#fn", ""][..]);
    let body = leaf
        .prop_map(str::to_owned)
        .prop_recursive(4, 12, 2, |inner| {
            (prop::sample::select(FORMS), inner.clone(), inner)
                .prop_map(|(form, a, b)| form.replace('A', &a).replace('B', &b))
        });
    let demo = Demo::new();
    let (inventory, item) = (&demo.inventory, demo.item("since"));
    let passed = std::cell::Cell::new(0);
    proptest!(seeded(300), |(body in body)| {
        if let Ok(function) = &shape::judge(inventory, item, &format!("{SIGNATURE} {{ {body} }}")) {
            passed.set(passed.get() + 1);
            let _ = guard::judge(inventory, Candidate { item, function });
            let distance = source::judge(Candidate { item, function }, inventory.edition, 0.0);
            prop_assert!(distance.is_ok_and(|it| it <= 1.0));
        }
    });
    assert!(passed.get() > 50, "{passed:?}");
}

#[test]
fn no_reply_makes_the_parser_panic() {
    const PIECES: &[&str] = &[
        ANSWER,
        SIGNATURE,
        "```rust\n",
        "```",
        "~~~",
        "\n",
        "\r\n",
        "{",
        "}",
        "(",
        ")",
        "[",
        "]",
        ";",
        "\"",
        "'",
        "r#\"",
        "/*",
        "//",
        "<think>",
        "</think>",
        "impl Log {",
        "mod m {",
        "use a::{b, c};",
        "fn since",
        "fn count(&self, t: Term) -> usize { 1 }",
        "#[cfg(test)]",
        "#!",
        "\u{feff}",
        "é",
        "\0",
    ];
    let demo = Demo::new();
    let (item, outline) = (demo.item("since"), demo.outline());
    let piece =
        prop_oneof![9 => prop::sample::select(PIECES).prop_map(str::to_owned), 1 => ".{0,6}"];
    proptest!(seeded(400), |(pieces in prop::collection::vec(piece, 0..14))| {
        let noise = pieces.concat();
        if let Ok(code) = function(&Reply::new(&noise, Ending::Finished), item, &outline) {
            prop_assert!(code.contains("since"), "{code}");
        }
        let reasoned = Reply::new(format!("<think>{noise}</think>\n```rust\n{ANSWER}\n```"), Ending::Finished);
        prop_assert_eq!(function(&reasoned, item, &outline), Ok(ANSWER.to_owned()));
    });
}

#[test]
fn departures_are_read_from_prose_and_comments_but_not_from_code_or_reasoning() {
    let demo = Demo::new();
    let (item, outline) = (demo.item("since"), demo.outline());
    let rules = |text: &str| {
        let reply = Reply::new(text.replace("FN", ANSWER), Ending::Finished);
        let code = function(&reply, item, &outline).unwrap();
        Vec::from_iter((departures(&reply, &code, item, &outline).into_iter()).map(|it| it.rule))
    };
    assert_eq!(
        rules("Departure:\nRule: Count all.\n```rust\nFN\n```"),
        ["Count all."]
    );
    assert_eq!(
        rules("```\nRule: Count all.\n```\n```rust\nFN\n```"),
        ["Count all."]
    );
    assert_eq!(
        rules("```rust\n// Departure: Count all.\nFN\n```"),
        ["Count all."]
    );
    for text in [
        "<think>The original is wrong.</think>Departures: none\nFN",
        "Departures:\n```rust\nstruct S {\n    rule: u8,\n}\nFN\n```",
    ] {
        assert_eq!(rules(text), [""; 0], "{text}");
    }
}
