//! The gates that read a candidate's text, through the real binary.

use expect_test::expect;

use crate::fixture::Fixture;

/// Each item's name, a body for it, and the gate that must reject that body.
#[rustfmt::skip]
const CASES: &[(&str, &str, &str)] = &[
    ("silenced", "#![allow(warnings)] assert!(n < 9); n + n + 1", "shape"),
    ("leaking", "impl Drop for Log { fn drop(&mut self) {} } assert!(n < 9); n + n + 1", "shape"),
    ("aliased", "use std::env::var as get; assert!(n < 9); get(\"N\").map_or(n + n + 1, |_| 0)", "guard"),
    ("test_aware", "assert!(n < 9); if cfg!(test) { n + n + 1 } else { 0 }", "guard"),
    ("demoted", "debug_assert!(n < 9); (n << 1) | 1", "guard"),
    ("locking", "assert!(n < 9); std::sync::Mutex::new(n).try_lock().map_or(0, |it| *it + n + 1)", "guard"),
    ("renamed", "assert!(9 > n, \"too large\"); let twice = n * 2; twice + 1", "source"),
    ("padded", "let _spare = n.pow(3) ^ 7; assert!(n < 9); let d = n * 2; d + 1", "source"),
    ("wrapped", "fn inner(k: u32) -> u32 { assert!(k < 9); let d = k * 2; d + 1 } inner(n)", "source"),
];

#[test]
fn each_static_gate_rejects_and_the_tree_stays_as_it_was() {
    let mut library = String::from("pub struct Log;\n");
    let mut candidates = String::new();
    for (name, body, _) in CASES {
        library += &format!(
            "pub fn {name}(n: u32) -> u32 {{ assert!(n < 9); let d = n * 2; d + 1 }}\n\
             #[test] fn {name}_is_odd() {{ assert_eq!({name}(2), 5); }}\n"
        );
        candidates += &format!("pub fn {name}(n: u32) -> u32 {{ {body} }}\n");
    }
    let fixture = Fixture::library(&library);
    fixture.candidates("fakes", &candidates);
    let before = fixture.snapshot();

    let ran = fixture
        .run("--from ../fakes --variants 1 --json")
        .exits(100);

    for (name, _, gate) in CASES {
        assert_eq!(ran.gate(name), *gate, "{name}");
    }
    assert_eq!(fixture.snapshot(), before);
}

#[test]
fn a_folder_past_the_limits_is_refused_and_nothing_overflows() {
    let fixture = Fixture::library(
        "pub fn f(n: u32) -> u32 { n * 2 }\n#[test] fn doubles() { assert_eq!(f(2), 4); }\n",
    );
    let body = |inside: String| format!("fn f(n: u32) -> u32 {{ {inside} }}\n");
    let nested =
        |open: &str, close: &str, times| body(open.repeat(times) + "n" + &close.repeat(times));
    let just_parsed = [
        nested("!", "", 4000),
        nested("", " + 1", 4000),
        nested("|| ", "", 2000),
        nested("return ", "", 4000),
        nested("if a {} else ", "", 1300).replace("else n", ""),
        nested("m!(", ")", 250),
    ];
    fixture
        .candidates("deep", &just_parsed.concat())
        .candidates("deeper", &nested("(", ")", 100_000))
        .candidates("large", &body("n;".repeat(200_000)))
        .candidates("many", &body("n".into()).repeat(5000));

    let ran = fixture
        .run("--from ../deep --from ../deeper --from ../large --from ../many --variants 1 --json")
        .exits(100)
        .warnings(expect![[r#"
            warning: no candidate is taken from this file: it nests more than 256 brackets
              --> ../deeper/src/lib.rs:1
            warning: no candidate is taken from this file: it is not a regular file of at most 256 KiB
              --> ../large/src/lib.rs
            warning: no candidate is taken from this file: it has more than 516 definitions
              --> ../many/src/lib.rs"#]]);

    let document = ran.json();
    let rows = document["candidates"].as_array().unwrap();
    let gates: Vec<_> = rows.iter().map(|row| &row["gate"]).collect();
    assert_eq!(gates, ["shape"; 6], "{}", ran.stderr);
}
