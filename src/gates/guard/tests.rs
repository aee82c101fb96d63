use super::{judge, obligations};
use crate::gates::Candidate;
use crate::items::{Function, Inventory};

const LIBRARY: &str = r#"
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
    fn gated() { #[cfg(feature = "x")] record(a); }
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
fn every_power_is_refused() {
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
fn no_other_name_hides_a_power() {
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
            ("macro_rules! m { () => { unsafe {} } }", "unsafe"),
            (
                "macro_rules! m { ($n:ident) => { $n!(\"A\") } } m!(env)",
                "names",
            ),
        ],
    );
}

#[test]
fn a_name_that_only_looks_like_a_power_passes() {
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
            ("if cfg!(debug_assertions) { g() }", ""),
            ("use a as b; use b as a; a::c()", ""),
        ],
    );
}

#[test]
fn the_powers_of_the_reference_may_be_used() {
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
            ("note!(\"b\");", "warn!"),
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
fn obligations_quote_the_reference() {
    let inventory = Inventory::of_library(LIBRARY, 2021);
    let of = |function| obligations(&inventory, inventory.named(function));
    assert_eq!(of("checked"), ["assert!(a < b, \"order\")"]);
    assert_eq!(of("gated"), ["#[cfg(feature = \"x\")] record(a);"]);
    assert_eq!(
        of("measured"),
        ["metrics.votes", "VOTES.inc", "fail_point!(\"vote\")"]
    );
    assert!(of("plain").is_empty());
}
