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
    expect![[r#"
        { end(on("send", &self.peers[i+1]), self.peers[i + 1].send(argument(a))) }
        { end(receiver("send", end(on("lock", &self), self.lock()).unwrap()).send(argument(a))) }
        { end(field_of("send", end(on("get", &a), a.get(argument(b)))?, |__it| &__it.out).out.send(|c| c)) }
        { end({ unrecorded("`send()`"); begin("send") }, a[end(begin("next"), next())].send()) }
        { #[cfg(test)] end(on("send", &a), a.send()); end(on("", &call), call(argument(1))); end(on("", &(self.done)), (self.done)()); }
        { a.iter().for_each(Callback(&call)) }
    "#]].assert_eq(&recorded(&bodies));
}

#[test]
fn only_calls_that_may_be_effects_get_hooks() {
    let bodies = [
        "a.iter().map(Some).min(); Vec::new(); helper(); self.helper(); Node::helper(); const { a.b() };",
        "a.len(); sleep(b).await",
        "tokio::spawn(async { a.await })",
    ];
    expect![[r#"
        { a.iter().map(Some).min(); Vec::new(); helper(); self.helper(); Node::helper(); const { a.b() }; }
        { end(on("len", &a), a.len()); awaited(end(begin("sleep"), sleep(argument(b)))).await }
        { end(begin("spawn"), tokio::spawn(argument(task(async { awaited(a).await })))) }
    "#]].assert_eq(&recorded(&bodies));
}

#[test]
fn what_no_hook_can_see_says_so() {
    let bodies = [
        "reply!(a); let b = reply!(a); other!(a => b.send());",
        "info!(\"{}\", a.send()); writeln!(a, \"{}\", b.get())",
        "VOTES.count()",
        "select! { biased; Some(a) = b.recv(), if c => d.send(a), e = &mut f => { g } else => h }",
    ];
    expect![[r#"
        { unrecorded("`reply!`"); reply!(a); let b = { unrecorded("`reply!`"); reply!(a) }; unrecorded("`other!`"); other!(a => b.send()); }
        { info!("{}", a.send()); end(on("write_fmt", &a), writeln!(a, "{}", end(on("get", &b), b.get()))) }
        { uses_static("VOTES"); { VOTES.count() } }
        { select! { biased; Some(a) = awaited(end(on("recv", &b), b.recv())), if c => end(on("send", &d), d.send(argument(a))), e = awaited(&mut f) => { g } else => h } }
    "#]].assert_eq(&recorded(&bodies));
}
