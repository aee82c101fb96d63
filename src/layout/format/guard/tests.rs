//! What the hash of a function ignores, and what it does not.

use std::io::Write;
use std::process::{Command, Stdio};

use super::*;

fn of(source: &str) -> Vec<u64> {
    hashes(source).into_values().collect()
}

/// Each line holds two bodies, parted by `~`.
fn pairs(lines: &str) -> impl Iterator<Item = (&str, bool)> {
    lines.trim().lines().map(|line| {
        let (one, other) = line.split_once('~').unwrap();
        let [one, other] = [one, other].map(|it| {
            of(&format!(
                "fn f() {{ {} }} fn g() {{}}",
                it.replace('¶', "\n")
            ))
        });
        assert!(one.len() == 2 && one[1..] == other[1..], "{line}");
        (line.trim(), one == other)
    })
}

#[test]
fn what_rustfmt_may_do_is_no_change() {
    let lines = r##"
        a(); /* } /* " */ */ b() // '¶ ~ a();b()
        #[doc = "x"] fn i() {} ~ /** x */ fn i() {}
        f(a, [b, c,], S { d, e, },) ~ f(a, [b, c], S { d, e })
        f::<A, B,>() ~ f::<A, B>()
        fn i<T>() where T: A, {} ~ fn i<T>() where T: A {}
        fn i<>() where {} ~ fn i() {}
        let v: Vec::<u8>; ~ let v: Vec<u8>;
        match a { 1 => { b } (c, d) => { -e }, } ~ match a { 1 => b, (c, d) => -e }
        match a { 1 => { return b; } _ => {{ c }} } ~ match a { 1 => return b, _ => c }
        match a { 1 => { { b(); c } } } ~ match a { 1 => { b(); c } }
        match a { | 1 | 2 => { b } | 3 => c, | 4 => {} } ~ match a { 1 | 2 => b, 3 => c, 4 => {} }
        match unsafe { a } { | 1 => b } ~ match unsafe { a } { 1 => b }
        f(|a,| { |b, c| { g::<A, B>(c) } }, d) ~ f(|a| |b, c| g::<A, B>(c), d)
        let f = || { loop {} }; let g = || { a }; ~ let f = || loop {}; let g = || a;
        if a { return S { b }.c(); } ~ if a { return S { b }.c() }
        a();; while b {}; c ~ a(); while b {} c
        (((a + b))) * c ~ (a + b) * c
        S { a: a, b: b.c } ~ S { a, b: b.c }
        let (a, _, _) = b; ~ let (a, ..) = b;
        try!(a(b)).c + r#try!(d) ~ a(b)?.c + d?
        vec!(a, b); vec! { c }; ~ vec![a, b]; vec![c];
        use b::{d, c as c}; use a::{self, e::{f}}; g ~ use a; use a::e::f; use b::{c, d,}; g
        #[cfg(a)] use b::{c, d}; use e; f ~ use e; #[cfg(a)] use b::d; #[cfg(a)] use b::c; f
        f(g::<_, _,>(),) ~ f(g::<_, _>())
        extern fn i() {} ~ extern "C" fn i() {}
        #[derive(A)] #[derive(B)] pub(in crate) struct S; ~ #[derive(A, B)] pub(crate) struct S;
        0xFF + 1.0 + 2.0e3 + 3.0f32 + a.0 .1 ~ 0xff + 1. + 2e3 + 3f32 + a.0.1
        "a \¶     b" ~ "a b"
    "##;
    let changed: Vec<_> = pairs(lines).filter(|(_, is_same)| !is_same).collect();
    assert_eq!(changed, []);
}

#[test]
fn every_fix_is_a_change() {
    let lines = r###"
        a < b ~ a <= b
        a | b ~ a || b
        a[0] |= b ~ a[0] = b
        a - b ~ b - a
        a(b) ~ b(a)
        [a, -1] ~ [a - 1]
        (a + b) * c ~ a + b * c
        if a { b(); } c(); ~ if a { b(); c(); }
        let f = || { a(); b(); }; c(); ~ let f = || { a(); }; b(); c();
        f(|a| { a.b(); }) ~ f(|a| a.b())
        return; a() ~ return a()
        match a { [b] => c } ~ match a { [b, ..] => c }
        match a { (_, b) => c } ~ match a { (b, _) => c }
        S { a: b, b: a } ~ S { a, b }
        use a::min as b; ~ use a::max as b;
        use a::{b, c}; ~ use d::{b, c};
        #[cfg(a)] b(); c(); ~ b(); #[cfg(a)] c();
        1.5 ~ 1.05
        1.0 ~ 1
        a.0.0 ~ a.0
        1..2 ~ 1..=2
        "a b" ~ "a  b"
        "// a" ~ "// b"
        "\\"; a("") ~ "\\"; b("")
        r#"" } "# + a ~ r#"" } "# + b
        ['"', '}', 'é','"', '\''] + a ~ ['"', '}', 'é','"', '\''] + b
        'a: loop { break 'a } ~ 'a: loop { break }
        r#fn(a) ~ r#fn(b)
    "###;
    let missed: Vec<_> = pairs(lines).filter(|(_, is_same)| *is_same).collect();
    assert_eq!(missed, []);
    let deep = |name| format!("fn f() {{ {}{name}{} }}", "[".repeat(99), "]".repeat(99));
    assert_ne!(of(&deep("a")), of(&deep("b")));
}

#[test]
fn equal_functions_differ_by_what_is_around_them() {
    let source = "fn f() {} mod a { fn f() {} } impl A { fn f() {} } impl B<{ 1 }> { fn f() {} } \
        impl B<{ 2 }> { fn f() {} } #[cfg(a)] fn f() {} #[cfg(a)] impl A { fn f() {} } \
        fn f() -> B<{ 1 }> {} macro_rules! m { () => { fn f() {} } }";
    assert_eq!(of(source).iter().unique().count(), 9);
    assert!(
        hashes(source)
            .keys()
            .all(|end| source[..*end].ends_with("{}"))
    );
}

#[test]
fn the_rest_of_the_file_does_not_count() {
    let alone = of("impl A { fn f() { \"a\nb\" } }");
    for source in [
        "\u{feff}impl A {\r\n fn f() { \"a\r\nb\" }\r\n}",
        "#!/bin/it's\n#![cfg(a)] use a::{b, c}; type F = fn(); impl A { fn f() { \"a\nb\" } }",
        "m! { use } #[cfg(a)] use b; impl A { const B: C = C { d }; #[inline] pub(crate) fn f() { \"a\nb\" } }",
    ] {
        assert_eq!(of(source), alone, "{source}");
    }
}

#[test]
fn real_code_keeps_its_hashes_under_rustfmt() {
    let source = [
        include_str!("../../tests/odd/peer.rs.txt"),
        include_str!("../variant_file/parse.rs"),
        include_str!("group.rs"),
        include_str!("token.rs"),
    ];
    for config in [
        "max_width=50,format_strings=true,trailing_comma=Never,trailing_semicolon=false,hex_literal_case=Upper",
        "max_width=200,use_small_heuristics=Max,match_arm_leading_pipes=Always,newline_style=Windows",
        "max_width=60,force_multiline_blocks=true,match_block_trailing_comma=true,trailing_comma=Always",
    ] {
        for source in source {
            let mut rustfmt = Command::new("rustfmt")
                .args(["--edition", "2024", "--config", config])
                .stdin(Stdio::piped())
                .stdout(Stdio::piped())
                .spawn()
                .unwrap();
            rustfmt
                .stdin
                .take()
                .unwrap()
                .write_all(source.as_bytes())
                .unwrap();
            let formatted = String::from_utf8(rustfmt.wait_with_output().unwrap().stdout).unwrap();
            assert!(!of(source).is_empty());
            assert_eq!(of(&formatted), of(source), "{config}\n{formatted}");
        }
    }
}
