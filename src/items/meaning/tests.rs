use super::*;

/// Asks about each pair of bodies, both ways, in a package that also holds `declarations`.
#[track_caller]
fn assert_all(expected: bool, edition: u16, declarations: &str, pairs: &[(&str, &str)]) {
    let function = |number: usize, code: &str| match code.strip_prefix("fn f") {
        Some(rest) => format!("fn f{number}{rest}\n"),
        None => format!("fn f{number}(x: u8, y: u8) {{ {code} }}\n"),
    };
    let pairs = Vec::from_iter(pairs.iter().flat_map(|&(a, b)| [(a, b), (b, a)]));
    let today = pairs.iter().enumerate().map(|(at, it)| function(at, it.1));
    let inventory = Inventory::of_library(&(String::from_iter(today) + declarations), edition);
    let meanings = Meanings::of(&inventory);
    for (at, (old, new)) in pairs.into_iter().enumerate() {
        let past = Function::parse(&function(at, old), inventory.edition).unwrap();
        let item = inventory.named(&format!("f{at}"));
        assert_eq!(meanings.are_same(item, &past), expected, "{old}\n{new}");
    }
}

#[test]
#[rustfmt::skip]
fn names_parentheses_and_shorthand_keep_the_meaning() {
    assert_all(true, 2024, "use std::cmp::Ordering::*; mod m { use super::*; }", &[
        ("let a = x; a + 1", "let b = x; b + 1"),
        ("fn f(a: u8, b: u8) { a - b }", "fn f(b: u8, a: u8) { b - a }"),
        ("let x = x + 1; x", "let z = x + 1; z"),
        ("{ let x = 1; g(x); } x", "{ let z = 1; g(z); } x"),
        ("if let Some(x) = g(x) { x } else { x }", "if let Some(z) = g(x) { z } else { x }"),
        ("if let A(a) = x && a > 1 { a }", "if let A(b) = x && b > 1 { b }"),
        ("while let A(x) = g(x) { h(x) } x", "while let A(z) = g(x) { h(z) } x"),
        ("for x in x { g(x) }", "for z in x { g(z) }"),
        ("match x { A(a) | B(a) if a > y => a, _ => y }", "match x { A(b) | B(b) if b > y => b, _ => y }"),
        ("g(|a| a + y)", "g(|element| { element + y })"),
        ("let a = 1; S { a }", "let b = 1; S { a: b, }"),
        ("let S { a, ref b } = x; a + b", "let S { a: c, b: ref d } = x; c + d"),
        ("let a = 1; x.a + x.a(a)", "let b = 1; x.a + x.a(b)"),
        (r#"let a = 1; format!("a {a:?} {{a}} {:a$.a$}", a)"#, r#"let b = 1; format!("a {b:?} {{a}} {:b$.b$}", b)"#),
        (r#"let a = 1; format!("{a}", a = a)"#, r#"let b = 1; format!("{a}", a = b)"#),
        (r#"let a = 1; assert_eq!(a, 1, "{a}")"#, r#"let b = 1; assert_eq!(b, 1, "{b}")"#),
        ("let a = 1; vec![a; a]", "let b = 1; vec![b; b]"),
        ("matches!(x, A(a) if a > y)", "matches!(x, A(b) if b > y)"),
        ("let r#type = 1; r#type", "let kind = 1; kind"),
        ("(x * y) + ((1))", "x * y + 1"),
        ("if (x > y) { (g(x)) }", "if x > y { g(x) }"),
        ("unknown!(x); (x) + (y)", "unknown!(x); x + y"),
    ]);
}

#[test]
#[rustfmt::skip]
fn what_may_matter_is_a_change() {
    let declarations = "const limit: u8 = 1; struct unit; use other::imported; macro_rules! print { () => {} }";
    assert_all(false, 2024, declarations, &[
        ("x - y", "y - x"),
        ("fn f(a: u8, b: u8) { a - b }", "fn f(b: u8, a: u8) { a - b }"),
        ("fn f(a: u8) {}", "fn f(a: u16) {}"),
        ("x > y", "x >= y"),
        ("(x + y) * 2", "x + y * 2"),
        ("x - (y - 1)", "x - y - 1"),
        ("(x.a)()", "x.a()"),
        ("(-x).abs()", "-x.abs()"),
        ("(x,)", "(x)"),
        (r#"x.expect("a")"#, r#"x.expect("b")"#),
        ("let _guard = g(); h()", "let _ = g(); h()"),
        // A new name captures another, or lets go of one.
        ("let a = 1; a + y", "let y = 1; y + y"),
        ("let a = 1; g(a)", "let g = 1; g(g)"),
        ("let x = 1; x", "let z = 1; x"),
        ("if let A(x) = y { 1 } else { x }", "if let A(z) = y { 1 } else { z }"),
        ("match x { A(y) => 1, _ => y }", "match x { A(z) => 1, _ => z }"),
        ("match x { A(a, b) | B(a, b) => a }", "match x { A(a, b) | B(b, a) => a }"),
        ("let A(x) = y else { return x };", "let A(z) = y else { return z };"),
        ("let a = 1; a", "let a = 1; __local_3"),
        ("let a = 1; S { a }", "let b = 1; S { b }"),
        ("let S { a, .. } = x; a", "let S { b, .. } = x; b"),
        (r#"let y = 1; format!("{y}")"#, r#"let z = 1; format!("{y}")"#),
        (r#"let y = 1; format!("{:y$}", 1)"#, r#"let z = 1; format!("{:y$}", 1)"#),
        (r#"let a = 1; format!("{{a}}")"#, r#"let b = 1; format!("{{b}}")"#),
        (r#"let a = 1; g("{a}")"#, r#"let b = 1; g("{b}")"#),
        (r#"let a = 1; assert_eq!(x, "{a}")"#, r#"let b = 1; assert_eq!(x, "{b}")"#),
        ("vec![x; y]", "vec![x, y]"),
        // These patterns may be no bindings.
        ("match x { LIMIT => 1, _ => 0 }", "match x { OTHER => 1, _ => 0 }"),
        ("match x { limit => 1, _ => 0 }", "match x { other => 1, _ => 0 }"),
        ("match x { imported => 1, _ => 0 }", "match x { other => 1, _ => 0 }"),
        ("let unit = g();", "let other = g();"),
        // We cannot see what these do with a name.
        ("let a = 1; stringify!(a)", "let b = 1; stringify!(b)"),
        ("let a = 1; unknown!()", "let b = 1; unknown!()"),
        ("let a = 1; print!(a)", "let b = 1; print!(b)"),
        ("let a = 1; other::format!(a)", "let b = 1; other::format!(b)"),
        ("unknown!((x) + y)", "unknown!(x + y)"),
        ("#[cfg(a)] let x = 1; x", "#[cfg(a)] let z = 1; z"),
        ("let a = 1; { fn a() {} a }", "let b = 1; { fn a() {} b }"),
    ]);
}

#[test]
fn a_glob_import_may_hide_a_constant() {
    let (arm, local) = (
        ("match x { a => 1, _ => 0 }", "match x { b => 1, _ => 0 }"),
        ("let a = 1; a", "let b = 1; b"),
    );
    assert_all(false, 2024, "use libc::*;", &[arm]);
    assert_all(true, 2024, "use libc::*;", &[local]);
}

#[test]
fn an_old_edition_does_not_format_a_lone_message() {
    let pair = (r#"let a = 1; panic!("{a}")"#, r#"let b = 1; panic!("{b}")"#);
    assert_all(false, 2018, "", &[pair]);
    assert_all(true, 2021, "", &[pair]);
}

#[test]
fn an_attribute_or_a_new_name_can_give_a_name_meaning() {
    let source =
        "#[instrument] fn logged(b: u8) {} #[inline] fn plain(b: u8) {} fn new() { new() }";
    let inventory = Inventory::of_library(source, 2024);
    let is_same = |name, past| {
        let past = Function::parse(past, inventory.edition).unwrap();
        Meanings::of(&inventory).are_same(inventory.named(name), &past)
    };
    assert!(!is_same("logged", "fn logged(a: u8) {}"));
    assert!(is_same("plain", "fn earlier(a: u8) {}"));
    assert!(!is_same("new", "fn old() { new() }"));
}
