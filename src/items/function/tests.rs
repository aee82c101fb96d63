use super::*;

const EDITION: Edition = Edition::Edition2021;

fn fingerprints_match(one: &str, other: &str) -> bool {
    let [one, other] = [one, other].map(|body| {
        let function = Function::parse(&format!("fn f() {{ {body} }}"), EDITION);
        function
            .unwrap_or_else(|error| panic!("{body}: {error}"))
            .fingerprint(EDITION)
    });
    one == other
}

#[test]
fn parsing_keeps_the_function_from_its_qualifiers_on() {
    let text = "// Note.\n/// Docs.\n#[inline]\npub(crate) const fn f() -> u8 { 1 } // End.";
    let function = Function::parse(text, EDITION).unwrap();
    assert_eq!(
        (function.signature(), function.body()),
        ("const fn f() -> u8", "{ 1 }")
    );
    for bad in [
        "",
        "fn f();",
        "fn f() {",
        "fn f() {} fn g() {}",
        "struct A;",
    ] {
        assert!(Function::parse(bad, EDITION).is_err(), "{bad}");
    }
}

#[test]
fn a_fingerprint_ignores_all_that_rustfmt_may_change() {
    for (one, other) in [
        ("a ( b , /* c */ c ) // d\n", "a(b,c,)"),
        (
            "let (a, b,) = [A { x: 1, }, B::<u8,>];",
            "let (a, b) = [A { x: 1 }, B::<u8>];",
        ),
        ("g(|a, b,| { { a + b } })", "g(|a, b| a + b)"),
        (
            "match a { | A | B => { 1 } C => { return; }, }",
            "match a { A | B => 1, C => return }",
        ),
        (
            "match a { A => { for b in c {} } }",
            "match a { A => for b in c {}, }",
        ),
        (
            "if a { return 1; } loop { break; };",
            "if a { return 1 } loop { break }",
        ),
        (
            "use b::{self, d, c::*}; use a; f();;",
            "use a; use b; use b::c::*; use b::{d}; f();",
        ),
        ("((a + b)) * c", "(a + b) * c"),
        ("A { x: x }", "A { x }"),
        (
            "vec!(a, |x| { x },); m! { a => [b,], }",
            "vec![a, |x| x]; m! { a => [b] }",
        ),
        ("r#try!(g(a))", "g(a)?"),
        ("[0xAB, 1.0, 2.0e3, 1.0f32]", "[0xab, 1., 2e3, 1f32]"),
        ("\"a \\\n   b\r\nc\"", "\"a b\nc\""),
        ("let A(a, _, _) = b;", "let A(a, ..) = b;"),
        (
            "let a: Vec::<extern fn()> = b;",
            "let a: Vec<extern \"C\" fn()> = b;",
        ),
        (
            "#[derive(A)] #[derive(B)] #[doc = \"c\"] struct S<>;",
            "/// c\n#[derive(A, B)] struct S;",
        ),
        ("fn g<T>() where T: A + , {}", "fn g<T>() where T: A {}"),
        (
            "impl A for B { fn g() {} type C = D; }",
            "impl A for B { type C = D; fn g() {} }",
        ),
    ] {
        assert!(fingerprints_match(one, other), "{one}  vs  {other}");
    }
}

#[test]
fn a_fingerprint_hides_no_real_change() {
    for (one, other) in [
        ("(a,)", "(a)"),
        ("let (a,): (u8,) = b;", "let (a): (u8,) = b;"),
        ("assert_eq!(a, (b,))", "assert_eq!(a, (b))"),
        ("m!(a => (b,))", "m!(a => (b))"),
        ("(a + b) * c", "a + b * c"),
        ("a && b", "a & &b"),
        ("g();", "g()"),
        ("g(|| { a; })", "g(|| a)"),
        ("g(|| unsafe { a })", "g(|| a)"),
        ("g(|| { let a = b; a })", "g(|| a)"),
        ("\"a  b\"", "\"a b\""),
        ("\"// a\"", "\"// b\""),
        ("r\"a\\\nb\"", "r\"ab\""),
        ("1.0", "1"),
        ("1.01", "1.1"),
        ("10.0", "1.0"),
        ("1u8", "1u16"),
        ("A { x: y }", "A { x }"),
        ("vec![a; b]", "vec![a, b]"),
        ("use a::b;", "use a::b as c;"),
        ("#[cfg(unix)] g();", "#[cfg(windows)] g();"),
        ("match a { A => 1, _ => 2 }", "match a { _ => 2, A => 1 }"),
        ("let (a, _, _) = b;", "let (_, a, _) = b;"),
        ("r#try!(a + b)", "a + b?"),
    ] {
        assert!(!fingerprints_match(one, other), "{one}  vs  {other}");
    }
}
