use expect_test::expect;
use regex::Regex;

use super::*;
use crate::probe::runtime::RUNTIME;

const EDITION: Edition = Edition::Edition2024;
const DECLARED: &str = "
    use tokio::time::sleep;
    static VOTES: AtomicU64 = AtomicU64::new(0);
    struct Node;
    fn helper() {}
    fn sleep() {}
    macro_rules! reply { ($to:expr) => { $to.send(()) } }
";

/// Each body with its hooks, without the numbers of their sites.
fn recorded(bodies: &[&str]) -> String {
    let index = Index::of_tokens(DECLARED);
    let names = Names {
        index: &index,
        methods: ["len".to_owned()].into(),
    };
    let place = Place {
        number: 0,
        implementation: 0,
        is_inherent: true,
    };
    let site = Regex::new(r"\(\d{2,}, ").unwrap();
    let show = |body: &&str| {
        let function = Function::parse(
            &format!("fn f(&self, call: impl Fn(u8)) {{ {body} }}"),
            EDITION,
        )
        .unwrap();
        let recorded = names.record(&function, place, EDITION).unwrap();
        site.replace_all(recorded.body(), "(")
            .replace(&format!("{RUNTIME}::"), "")
            + "\n"
    };
    bodies.iter().map(show).collect()
}

#[test]
fn a_receiver_is_seen_without_being_moved_or_run_twice() {
    let bodies = [
        "self.peers[i + 1].send(a)",
        "self.lock().unwrap().send(a)",
        "a.get(b)?.out.send(|c| c)",
        "a[next()].send()",
        "#[cfg(test)] a.send(); call(1); (self.done)();",
        "a.iter().for_each(&call)",
    ];
    expect![""].assert_eq(&recorded(&bodies));
}

#[test]
fn only_calls_that_may_be_effects_get_hooks() {
    let bodies = [
        "a.iter().map(Some).min(); Vec::new(); helper(); self.helper(); Node::helper(); const { a.b() };",
        "a.len(); sleep(b).await",
        "tokio::spawn(async { a.await })",
    ];
    expect![""].assert_eq(&recorded(&bodies));
}

#[test]
fn what_no_hook_can_see_says_so() {
    let bodies = [
        "reply!(a); let b = reply!(a); other!(a => b.send());",
        "info!(\"{}\", a.send()); writeln!(a, \"{}\", b.get())",
        "VOTES.count()",
        "select! { biased; Some(a) = b.recv(), if c => d.send(a), e = &mut f => { g } else => h }",
    ];
    expect![""].assert_eq(&recorded(&bodies));
}
