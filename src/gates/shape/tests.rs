use super::judge;
use crate::items::Inventory;

const LIBRARY: &str = "
    pub struct Term(u64);
    impl core::ops::Add for Term {
        type Output = Self;
        fn add(self, rhs: Self) -> Self::Output { Term(self.0 + rhs.0) }
    }
    impl Term {
        pub fn show<T: Clone + Send>(&self, f: &mut fmt::Formatter<'_>, t: T) -> fmt::Result { f.pad(t) }
        pub const fn get(&self) -> u64 { self.0 }
    }
    fn f(a: u8) { a; }
    #[allow(unused_mut)]
    fn lax() { 1; }
    fn never() { unreachable!() }
";

/// Each case is a candidate, and a part of the reason for rejecting it or nothing.
#[track_caller]
fn check(cases: &[(&str, &str)]) {
    let inventory = Inventory::of_library(LIBRARY, 2021);
    for (code, expected) in cases {
        let name = code.split("fn ").nth(1).unwrap_or("f");
        let item = inventory.named(name.split(['(', '<']).next().unwrap());
        let code_start: String = code.chars().take(200).collect();
        match judge(&inventory, item, code) {
            Ok(_) => assert_eq!(*expected, "", "{code_start} passed"),
            Err(rejection) => assert!(
                !expected.is_empty() && rejection.reason.contains(expected),
                "{code_start}: {}",
                rejection.reason
            ),
        }
    }
}

#[test]
fn a_signature_may_be_respelled_but_not_changed() {
    check(&[
        ("pub fn add(mut self, Term(n): Term,) -> Term { self }", ""),
        ("fn add(self: Self, rhs: crate::Term) -> Self { rhs }", ""),
        (
            "fn show<T>(&self, o: &mut core::fmt::Formatter, _: T) -> Result where T: Send + Clone { 1 }",
            "",
        ),
        ("fn f(a: u8) -> () { 1; }", ""),
        ("fn add(&self, rhs: Self) -> Self { rhs }", "signature"),
        (
            "fn show<T: Clone>(&self, f: &mut Formatter, t: T) -> Result { 1 }",
            "signature",
        ),
        ("fn get(&self) -> u64 { 1 }", "signature"),
        ("fn f(a: u16) { 1; }", "signature"),
        ("fn f(a: u8, b: u8) { 1; }", "signature"),
        ("unsafe fn f(a: u8) { 1; }", "signature"),
        ("async fn f(a: u8) { 1; }", "signature"),
    ]);
}

#[test]
fn a_candidate_gets_the_signature_of_the_reference_and_keeps_its_patterns() {
    let inventory = Inventory::of_library(LIBRARY, 2021);
    let code = "/// é\n#[no_mangle] pub fn add(mut self, Term(n): Term) -> Term { /* ü */ self }";
    let function = judge(&inventory, inventory.named("add"), code).unwrap();
    let expected = "fn add(mut self, Term(n): Self) -> Self::Output { /* ü */ self }";
    assert_eq!(function.text(), expected);
}

#[test]
fn stubs_and_broken_text_are_rejected() {
    check(&[
        ("", "parse"),
        ("fn f(a: u8) { let = 1; }", "parse"),
        ("fn f(a: u8) { 1; } struct Extra;", "parse"),
        ("fn f(a: u8) {}", "stub"),
        ("fn f(a: u8) { if a > 1 { std::todo!() } }", "stub"),
        ("fn f(a: u8) { panic!(\"later\"); }", "stub"),
        ("fn f(todo: u8) { todo != 1; }", ""),
        ("fn never() { panic!() }", ""),
        ("fn f(a: u8) { 1; /* \u{202e} */ }", "U+202E"),
        ("fn f(a: u8) { 1; /* \u{1b}[2J */ }", "U+001B"),
        ("fn f(a: u8) { 1; // a\rcheck(a);\n }", "U+000D"),
        ("fn f(a: u8) { 1; /* \u{e0041} */ }", "U+E0041"),
        ("fn f(a: u8) {\r\n\t1;\r\n}", ""),
    ]);
}

#[test]
fn nothing_may_leak_out_of_the_body() {
    check(&[
        (
            "fn f(a: u8) { struct S; impl Drop for S { fn drop(&mut self) {} } }",
            "",
        ),
        ("fn f(a: u8) { trait Half {} impl Half for u8 {} }", ""),
        (
            "fn f(a: u8) { impl Drop for Term { fn drop(&mut self) {} } }",
            "outside",
        ),
        ("fn f(a: u8) { type S = Term; impl S {} }", "outside"),
        ("fn f(a: u8) { { struct Term; } impl Term {} }", "outside"),
        (
            "fn f(a: u8) { struct S; impl<S> Outer for S {} }",
            "outside",
        ),
        ("fn f(a: [u8; 1]) { 1; }", "signature"),
        ("fn f(a: u8) { vec![{ impl Term {} }]; }", "`impl`"),
        (
            "fn f(a: u8) { #[macro_export] macro_rules! m { () => {} } }",
            "macro_export",
        ),
        ("fn f(a: u8) { #[test] fn t() {} }", "#[test]"),
        ("fn f(a: u8) { /** ```\nf()\n``` */ fn t() {} }", "doctest"),
        ("fn f(a: u8) { /** Halves. */ #[inline] fn t() {} }", ""),
        ("fn f(a: u8) { #![allow(warnings)] 1; }", "`warnings`"),
        (
            "fn f(a: u8) { #[cfg_attr(all(), expect(clippy::all))] 1; }",
            "clippy::all",
        ),
        (
            "fn lax() { #[allow(unused_mut, reason = \"x\")] let mut a = 1; }",
            "",
        ),
    ]);
}

#[test]
fn depth_and_size_are_refused_before_any_parser_recurses() {
    let body = |inside: String| format!("fn f(a: u8) {{ {inside}; }}");
    check(&[
        (&body("(".repeat(100_000)), "nests"),
        (&body("!".repeat(100_000) + "a"), "chains"),
        (&body("a;".repeat(1 << 20)), "larger than 1 MiB"),
        (&body("let a = b;".repeat(10_000)), "4 times the reference"),
        (&body("return ".repeat(500) + "a"), ""),
        (&body("{".repeat(60) + &"}".repeat(60)), ""),
    ]);
}

#[test]
fn the_edition_decides_what_is_a_keyword() {
    let passes = |edition, body: &str| {
        let inventory = Inventory::of_library("fn f() { 1; }", edition);
        judge(
            &inventory,
            inventory.named("f"),
            &format!("fn f() {{ {body} }}"),
        )
        .is_ok()
    };
    let old = "let (async, dyn) = (try!(g()), 1); let x: &dyn Send = &dyn;";
    assert!(passes(2015, old) && !passes(2018, old));
    assert!(passes(2021, "let gen = 1; r.gen();") && !passes(2024, "let gen = 1;"));
}
