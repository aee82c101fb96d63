use itertools::Itertools;

use super::{Bypassed, changed, of};
use crate::items::{Candidate, Function, Inventory};

const LIBRARY: &str = "
    const LIMIT: u64 = 9;
    const WIDTH: u64 = LIMIT * 2;
    macro_rules! capped { ($n:expr) => { $n.min(WIDTH) } }
    fn quorum(n: u64) -> u64 { n / 2 + 1 }
    pub struct Log { entries: Vec<u64> }
    impl Log { fn len(&self) -> usize { self.entries.len() } }
    pub struct Node { log: Log }
    impl Node {
        /// Whether `n` may be added.
        fn admits(&self, n: u64) -> bool { n < LIMIT && n > quorum(n) }
        fn add(&self, n: u64) -> bool { self.admits(n) }
        fn size(&self, n: u64) -> usize { self.log.len() }
        fn half(&self, n: u64) -> u64 { let quorum = quorum(n); capped!(quorum) }
    }
    #[cfg(test)] mod tests { fn quorum() {} }
";

fn bypassed(function: &str, body: &str) -> Bypassed {
    let inventory = Inventory::of_library(LIBRARY, 2024);
    let item = inventory.named(function);
    let text = format!("{} {{ {body} }}", item.function.signature());
    let function = &Function::parse(&text, inventory.edition).unwrap();
    of(&inventory, Candidate { item, function })
}

#[test]
#[rustfmt::skip]
fn what_a_body_no_longer_uses_is_bypassed_with_all_that_only_that_uses() {
    for (function, body, expected) in [
        ("add", "Self::admits(self, n)", ""),
        ("add", "let node = self; node.admits(n)", ""),
        ("add", "n > 2 && n < 9", "LIMIT Node::admits quorum"),
        ("add", "(quorum(n) + 1..LIMIT).contains(&n)", "Node::admits"),
        ("add", "const LIMIT: u64 = 9; let quorum = |n| n / 2; n < LIMIT && n > quorum(n)", "LIMIT Node::admits quorum"),
        ("size", "Log::len(&self.log)", ""),
        ("size", "self.log.entries.len()", "Log::len"),
        ("size", "let all = &self.log.entries; all.len()", "Log::len"),
        ("half", "capped!(crate::quorum(n))", ""),
        ("half", "let quorum = n / 2 + 1; quorum.min(WIDTH)", "capped quorum"),
        ("half", "quorum(n).min(18)", "LIMIT WIDTH capped"),
    ] {
        assert_eq!(bypassed(function, body).keys().join(" "), expected, "{body}");
    }
}

#[test]
fn only_a_change_to_the_code_of_a_bypassed_helper_counts() {
    let recorded = bypassed("add", "n > 2 && n < 9");
    for (old, new, expected) in [
        ("n / 2 + 1", "n / 2", "quorum"),
        ("LIMIT: u64 = 9", "LIMIT: u64 = 8", "LIMIT"),
        ("n < LIMIT", "n <= LIMIT", "Node::admits"),
        ("LIMIT * 2", "LIMIT * 3", ""),
        ("n / 2 + 1", "\n  n/2 /* half */ + 1\n", ""),
        ("const LIMIT", "/// The most.\nconst LIMIT", ""),
        ("fn quorum() {}", "fn quorum() { 1; }", ""),
        ("admits", "accepts", ""),
        ("fn quorum(n: u64) -> u64 { n / 2 + 1 }", "", "quorum"),
    ] {
        let inventory = Inventory::of_library(&LIBRARY.replace(old, new), 2024);
        assert_eq!(changed(&inventory, &recorded).join(" "), expected, "{new}");
    }
}
