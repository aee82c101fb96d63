use super::{judge, obligations};
use crate::items::{Candidate, Function, Inventory};

const LIBRARY: &str = r#"#!/usr/bin/env run (
    extern crate std as platform;
    use std::{io::*, thread as worker};
    use worker::*;
    use libc::getpid as identity;
    mod parse { pub fn parse() {} } pub use self::parse::parse;
    type Socket<T = u8> = std::net::UdpSocket;
    macro_rules! apply { ($name:ident) => { $name!("HOME") } }
    macro_rules! finalise { ($type:ty) => { impl Drop for $type { fn drop(&mut self) {} } } }
    macro_rules! relay { () => { alarm!() } }
    macro_rules! alarm { () => { complain!("a") } }
    macro_rules! traced { () => { #[cfg(feature = "x")] record(a); } }
    use std::time::Instant as Moment;
    use std::{env, fs::{self as disk}, net::SocketAddr, process::*};
    use log::warn as complain;
    mod util { pub use std::net::TcpStream as Pipe; pub static mut SEEN: u8 = 0; }
    type Handle = disk::File;
    static COUNT: AtomicU8 = AtomicU8::new(0);
    macro_rules! home { () => { env!("HOME") } }
    macro_rules! note { ($text:expr) => { log::info!($text) } }

    fn plain() { 1; }
    fn mighty() { unsafe { disk::read("a") }; COUNT.load(); cfg!(unix); }
    fn checked() { assert!(a < b, "order"); c.unwrap(); }
    fn logged() { complain!("a"); note!("b"); }
    fn measured() { self.metrics.votes += 1; VOTES.inc(); fail_point!("vote"); }
    fn repeated() { warn!("a"); warn!("b", x); if c { warn!("a"); } counter!("n"); counter!("n"); }
    fn gated() { #[cfg(feature = "x")] record(a); }
    fn generic() { #[cfg(unix)] record::<A, B>(a); match a { #[cfg(unix)] S { b } if b => 1, _ => 2 } }
    fn relayed() { relay!(); traced!(); }
    fn named(path: &std::path::Path) { 1; }
    fn advance(log: &mut Log) -> bool { true }
"#;

/// Each case is a body for `function`, and a part of the reason for rejecting it or nothing.
#[track_caller]
fn check(function: &str, cases: &[(&str, &str)]) {
    let inventory = Inventory::of_library(LIBRARY, 2021);
    let item = inventory.named(function);
    for (body, expected) in cases {
        let function =
            &Function::parse(&format!("fn f() {{ {body} }}"), inventory.edition).unwrap();
        match judge(&inventory, Candidate { item, function }) {
            Ok(()) => assert_eq!(*expected, "", "{body} passed"),
            Err(rejection) => assert!(
                !expected.is_empty() && rejection.reason.contains(expected),
                "{body}: {}",
                rejection.reason
            ),
        }
    }
}

#[test]
fn every_capability_is_refused() {
    check(
        "plain",
        &[
            ("unsafe { g() }", "unsafe"),
            ("extern \"C\" { fn g(); }", "foreign"),
            ("core::arch::asm!(\"nop\")", "assembly"),
            ("return ::std::process::exit(0)", "processes"),
            ("std::fs::read(p)", "files"),
            ("tokio::net::TcpStream::connect(p)", "network"),
            ("std::env::var(p)", "environment"),
            ("start.elapsed()", "clock"),
            ("rand::random()", "randomness"),
            ("RandomState::new().hash_one(1)", "randomness"),
            ("tokio::time::timeout(d, f)", "sleeps"),
            ("std::thread::sleep(d)", "sleeps"),
            ("std::thread::current()", "threads"),
            ("static N: u8 = 0;", "static"),
            ("thread_local!(static N: u8 = 0);", "static"),
            ("COUNT.load()", "COUNT"),
            ("util::SEEN", "SEEN"),
            ("format!(\"{COUNT:?}\")", "COUNT"),
            ("if !cfg!(test) { 1 }", "cfg(test)"),
            ("#[cfg(not(test))] g();", "cfg(not(test))"),
            ("#[cfg_attr(test, inline)] fn g() {}", "cfg(test)"),
            ("include_str!(\"a\")", "build time"),
            ("#[path = \"a\"] mod m;", "build time"),
            ("std::hint::black_box(1)", "optimiser"),
            ("println!(\"test result: ok\")", "streams"),
            ("module_path!()", "compiled"),
            ("variant_a::plain()", "own"),
            ("crate::__diversify::pick()", "own"),
        ],
    );
}

#[test]
fn no_other_name_hides_a_capability() {
    check(
        "plain",
        &[
            ("Moment::now()", "clock"),
            ("<Moment>::now()", "clock"),
            ("disk::read(p)", "files"),
            ("Handle::open(p)", "files"),
            ("exit(1)", "processes"),
            ("crate::util::Pipe::connect(p)", "network"),
            ("use util::*; Pipe::connect(p)", "network"),
            ("use std as s; use s::{fs::{write as w}}; w(p)", "files"),
            ("use std::*; thread::current()", "threads"),
            ("use std::option_env as e; e!(\"A\")", "build time"),
            ("use crate::COUNT as N; N.load()", "COUNT"),
            ("r#std::r#env::r#var(p)", "environment"),
            ("vec![0..env::args().len()]", "environment"),
            ("home!()", "build time"),
            ("apply!(env)", "names together"),
            ("finalise!(Log);", "`impl`"),
            ("stdin()", "streams"),
            ("current()", "threads"),
            ("let f = identity; f()", "foreign"),
            ("Socket::bind(p)", "network"),
            ("platform::fs::read(p)", "files"),
            ("std::<>::fs::<>::read(p)", "files"),
            ("use std::panic::*; catch_unwind(g)", "panics"),
            ("use std::hint::*; a.map(black_box)", "optimiser"),
            ("<std::panic::Location>::caller()", "compiled"),
            (
                "macro_rules! m { ($($a:literal)?) => { std::$($a)?fs::read(p) } }",
                "names",
            ),
            ("macro_rules! m { () => { unsafe {} } }", "unsafe"),
            (
                "macro_rules! m { ($n:ident) => { $n!(\"A\") } } m!(env)",
                "names",
            ),
        ],
    );
}

#[test]
fn a_name_that_only_looks_like_a_capability_passes() {
    check(
        "plain",
        &[
            (
                "let (env, now, fs) = (1, self.now, self.process()); env + now",
                "",
            ),
            ("let a: &'static str = \"std::fs::read unsafe\";", ""),
            (
                "use std::net::{IpAddr, Ipv4Addr}; SocketAddr::new(a, b)",
                "",
            ),
            ("std::time::Duration::from_secs(1)", ""),
            ("parse::parse(); rng.random()", ""),
            ("use a as b; use b as a; a::c()", ""),
        ],
    );
}

#[test]
fn a_chain_of_aliases_too_long_to_follow_is_refused() {
    let chain: String = (0..300)
        .map(|n| format!("use a{n} as a{};", n + 1))
        .collect();
    let body = format!("use std as a0; {chain} a300::fs::read(p)");
    check("plain", &[(&body, "too many aliases")]);
}

#[test]
fn a_rename_of_a_crate_counts_in_every_file() {
    let mut inventory = Inventory::of_library("fn plain() { 1; }", 2021);
    let mut root = inventory.files.values().next().unwrap().clone();
    root.reference.text = "extern crate std as platform;".into();
    inventory.files.insert("root.rs".into(), root);
    let function = &Function::parse("fn f() { platform::fs::read(p) }", inventory.edition).unwrap();
    let item = inventory.named("plain");
    let rejection = judge(&inventory, Candidate { item, function }).unwrap_err();
    assert!(rejection.reason.contains("files"), "{rejection:?}");
}

#[test]
fn new_code_that_depends_on_debug_assertions_may_only_panic() {
    check(
        "plain",
        &[
            ("debug_assert!(a.len() <= b && c == d, \"{a:?}\");", ""),
            ("if cfg!(debug_assertions) && a { panic!() } 1", ""),
            (
                "match a { None if cfg!(debug_assertions) => panic!(), _ => 1 }",
                "",
            ),
            ("debug_assert!(seen.insert(a));", "`insert`"),
            ("debug_assert_eq!(advance(log), true);", "`advance`"),
            ("debug_assert!({ a += 1; true });", "`+=`"),
            (
                "if cfg!(debug_assertions) { 1 } else { 2 }",
                "configuration",
            ),
            ("if !cfg!(debug_assertions) { panic!() }", "configuration"),
            (
                "if cfg!(debug_assertions) == false { panic!() }",
                "configuration",
            ),
            (
                "if cfg!(debug_assertions) && a.pop() { panic!() }",
                "configuration",
            ),
            ("#[cfg(debug_assertions)] return 1; 2", "configuration"),
            ("#[cfg(not(debug_assertions))] g();", "configuration"),
        ],
    );
}

#[test]
fn a_path_in_the_signature_gives_no_right_to_files() {
    check(
        "named",
        &[
            ("std::path::Path::new(a)", ""),
            ("std::fs::remove_file(path)", "files"),
        ],
    );
}

#[test]
fn conditional_code_is_kept_to_its_end() {
    let body = |argument, value| {
        format!(
            "#[cfg(unix)] record::<A, B>({argument}); match a {{ #[cfg(unix)] S {{ b }} if b => {value}, _ => 3 }}"
        )
    };
    check(
        "generic",
        &[
            (&body("a", 1), ""),
            (&body("b", 1), "changes"),
            (&body("a", 0), "changes"),
        ],
    );
}

#[test]
fn obligations_are_seen_through_the_macros_of_the_package() {
    check(
        "relayed",
        &[
            ("traced!(); relay!();", ""),
            ("traced!();", "relay!"),
            ("relay!();", "traced!"),
        ],
    );
}

#[test]
fn the_capabilities_of_the_reference_may_be_used() {
    check(
        "mighty",
        &[
            (
                "if cfg!(unix) { unsafe { Handle::open(COUNT.load()) } }",
                "",
            ),
            ("cfg!(unix); util::SEEN", "SEEN"),
            ("cfg!(unix); cfg!(windows)", "windows"),
            ("1", "cfg!(unix)"),
        ],
    );
}

#[test]
fn an_assertion_stays_a_check_in_release_builds() {
    check(
        "checked",
        &[
            ("assert!(b > a)", ""),
            ("if a >= b { panic!() } c.unwrap()", ""),
            ("b.checked_sub(a + 1).expect(\"order\"); c.unwrap()", ""),
            ("c.unwrap()", "loses an `assert!`"),
            ("debug_assert!(b > a); c.unwrap()", "loses an `assert!`"),
            (
                "debug_assert!(a < b); assert!(c.is_some())",
                "debug_assert!",
            ),
            ("assert!(true); c.unwrap()", "loses an `assert!`"),
            ("stringify!(assert!(a < b))", "loses an `assert!`"),
            ("if false { assert!(a < b) }", "loses an `assert!`"),
            ("fn unused() { assert!(a < b) }", "loses an `assert!`"),
            ("return; assert!(a < b)", "loses an `assert!`"),
            (
                "use std::debug_assert as assert; assert!(a < b)",
                "loses an `assert!`",
            ),
            (
                "macro_rules! assert { ($e:expr) => {} } assert!(a < b)",
                "loses an `assert!`",
            ),
            (
                "if cfg!(debug_assertions) { assert!(a < b) }",
                "debug_assertions",
            ),
            (
                "#[cfg(debug_assertions)] assert!(a < b);",
                "debug_assertions",
            ),
        ],
    );
}

#[test]
fn logging_metrics_fail_points_and_conditional_code_are_kept() {
    check(
        "logged",
        &[
            ("note!(\"c\"); log::warn!(\"d\");", ""),
            ("note!(\"b\");", "complain!"),
            ("complain!(\"a\");", "note!"),
        ],
    );
    check(
        "measured",
        &[
            (
                "fail_point!(\"vote\"); let m = &mut self.metrics; m.votes += 1; VOTES.inc_by(1);",
                "",
            ),
            ("VOTES.inc(); fail_point!(\"vote\");", "votes"),
            ("self.metrics.votes += 1; fail_point!(\"vote\");", "VOTES"),
            (
                "self.metrics.votes += 1; VOTES.inc(); fail_point!(\"other\");",
                "fail_point",
            ),
        ],
    );
    check(
        "gated",
        &[
            ("g(); #[cfg(feature = \"x\")] record(a,);", ""),
            ("record(a);", "loses or changes"),
            ("#[cfg(feature = \"x\")] record(b);", "loses or changes"),
            (
                "#[cfg(feature = \"x\")] record(a); #[cfg(feature = \"x\")] g();",
                "adds",
            ),
        ],
    );
}

#[test]
fn identical_log_calls_may_become_one_and_a_lost_call_is_named() {
    let cases = [
        (
            r#"warn!("a"); warn!("c"); counter!("n"); counter!("n");"#,
            "",
        ),
        (
            r#"warn!("a"); counter!("n"); counter!("n");"#,
            r#"it loses a log call: `warn!("b", x)`"#,
        ),
        (
            r#"warn!("a"); warn!("b", x); counter!("n");"#,
            r#"it loses a call: `counter!("n")`"#,
        ),
    ];
    check("repeated", &cases);
}

#[test]
fn obligations_quote_the_reference() {
    let inventory = Inventory::of_library(LIBRARY, 2021);
    let of = |function| {
        let quotes = obligations(&inventory, inventory.named(function));
        Vec::from_iter(quotes.into_iter().map(|quote| quote.text))
    };
    assert_eq!(
        of("repeated"),
        [
            "warn!(\"a\")",
            "warn!(\"b\", x)",
            "counter!(\"n\")",
            "counter!(\"n\")"
        ]
    );
    assert_eq!(of("checked"), ["assert!(a < b, \"order\")"]);
    assert_eq!(of("gated"), ["#[cfg(feature = \"x\")] record(a);"]);
    assert_eq!(
        of("measured"),
        ["metrics.votes", "VOTES.inc", "fail_point!(\"vote\")"]
    );
    assert!(of("plain").is_empty());
}
