use std::collections::BTreeSet;

use super::{ANSWER, Demo, LIBRARY, assert_holds, assert_lacks, attempt, options, told};
use crate::domain::Gate;
use crate::items::Function;
use crate::sources::model::exchange::estimate_tokens;
use crate::sources::model::{self, ModelOptions, Request};

const OTHER_VARIANT: &str = "fn since(&self, term: Term) -> usize { self.terms.iter().rev().filter(|late| **late >= term).count() }";

impl Demo {
    pub(super) fn prompt(&self, flags: &str, request: &Request) -> String {
        self.prompt_with(&options(flags), request).unwrap()
    }

    fn prompt_with(&self, options: &ModelOptions, request: &Request) -> Result<String, String> {
        let package = &self.workspace.members[0];
        model::prompt(
            options,
            &self.workspace,
            package,
            &self.inventory,
            request,
            0,
        )
        .map_err(|error| told(error.downcast().unwrap()))
    }

    fn first_prompt(&self, flags: &str) -> String {
        self.prompt(flags, &self.requests(1)[0])
    }

    fn function(&self, text: &str) -> Function {
        Function::parse(text, self.inventory.edition).unwrap()
    }
}

#[test]
fn a_prompt_holds_the_item_and_what_surrounds_it() {
    let demo = Demo::of(&format!(
        "{LIBRARY}mod far {{ pub struct Unrelated; impl super::Log {{ fn private(&self) {{}} }} }}"
    ));
    let prompt = demo.first_prompt("");
    assert_holds(
        &prompt,
        &[
            demo.item("since").function.text(),
            "/// Counts the entries from `term` on.",
            "edition 2024, version 1.85",
            "#![deny(clippy::unwrap_used)]",
            "use std::collections::BTreeMap;",
            "pub struct Term(pub u64);",
            "pub enum Mark",
            "usize::from(term.0 != 7)",
            "pub fn last(&self) -> Option<Term>;",
            "self.since(term) == 0",
            "```rust\nassert!(term.0 > 0, \"terms start at one\")",
        ],
    );
    assert_lacks(
        &prompt,
        &[
            "Unrelated",
            "fn private",
            "no_std",
            "`const fn`",
            "left out",
        ],
    );
}

#[test]
fn a_namesake_is_no_callee_and_no_caller() {
    let demo = Demo::of(
        "pub struct A(B); pub struct B(u8);
         impl A { pub fn new(n: u8) -> A { A(B::new(n + 1)) } pub fn other() -> B { B::new(22) } }
         impl B { pub fn new(n: u8) -> B { B(n * 11) } pub fn wrap() -> A { A::new(33) } }",
    );
    let prompt = demo.first_prompt("");
    assert_holds(&prompt, &["B(n * 11)", "A::new(33)"]);
    assert_lacks(&prompt, &["B::new(22)"]);
}

#[test]
fn a_prompt_tells_of_no_std_and_const() {
    let demo = Demo::of("#![no_std]\npub const fn half(n: u8) -> u8 { n / 2 }");
    assert_holds(&demo.first_prompt(""), &["`no_std`", "It is a `const fn`"]);
}

#[test]
fn variants_and_attempts_share_a_prefix_and_differ_in_strategy() {
    let demo = Demo::new();
    let mut requests = demo.requests(8);
    let mut prompts: Vec<_> = requests
        .iter()
        .map(|request| demo.prompt("", request))
        .collect();
    let strategies = |prompts: &[String]| {
        let strategy = |prompt: &String| prompt.split_once("Strategy: ").unwrap().1.to_owned();
        prompts.iter().map(strategy).collect::<BTreeSet<_>>().len()
    };
    assert_eq!(strategies(&prompts), 8);
    prompts.truncate(1);
    for _ in 0..3 {
        requests[0]
            .history
            .push(attempt(ANSWER, Gate::Binary.reject("same machine code")));
        prompts.push(demo.prompt("", &requests[0]));
    }
    assert_eq!(strategies(&prompts), 4);
    let (prefix, _) = prompts[0].split_once("## Task").unwrap();
    assert!(prompts.iter().all(|prompt| prompt.starts_with(prefix)));
}

#[test]
fn a_repair_prompt_keeps_the_last_reason_at_every_size() {
    let demo = Demo::new();
    let mut request = demo.requests(1).remove(0);
    request.taken = vec![demo.function(OTHER_VARIANT)];
    request.history = vec![
        attempt("", Gate::Shape.reject("the reply is empty")),
        attempt(
            ANSWER,
            Gate::Compile
                .reject("it does not build")
                .with_detail("no method `count`"),
        ),
    ];
    let full = demo.prompt("", &request);
    assert_holds(&full, &[OTHER_VARIANT, ANSWER, "the reply is empty"]);
    for limit in [12_000, 1500, 1100, 800] {
        let prompt = demo.prompt(&format!("--max-prompt-tokens {limit}"), &request);
        assert!(estimate_tokens(&prompt) <= limit, "{limit}:\n{prompt}");
        assert_holds(
            &prompt,
            &[
                "it does not build",
                "no method `count`",
                demo.item("since").function.text(),
            ],
        );
    }
}

#[test]
fn a_blind_prompt_has_the_contract_and_no_body() {
    let demo = Demo::new();
    let reference = demo.item("since").function.text();
    let mut request = demo.requests(1).remove(0);
    request.taken = vec![demo.function(OTHER_VARIANT)];
    let quoting = format!("on input 3:\n{reference}\n{OTHER_VARIANT}\nexpected 1, got 2");
    let histories = [
        vec![],
        vec![attempt(
            &reference.replace("recent", "recent_ones"),
            Gate::Source.reject("too close"),
        )],
        vec![attempt(reference, Gate::Binary.reject("same machine code"))],
        vec![attempt(
            OTHER_VARIANT,
            Gate::Binary.reject("same machine code"),
        )],
        vec![attempt(
            ANSWER,
            Gate::Agreement.reject("it disagrees").with_detail(quoting),
        )],
    ];
    let mut prompt = String::new();
    for history in histories {
        request.history = history;
        prompt = demo.prompt("--blind", &request);
        assert_lacks(
            &prompt,
            &["mut recent", "*entry >= term", "weight(*entry)", "late >="],
        );
        assert_holds(
            &prompt,
            &[
                "pub fn since(&self, term: Term) -> usize { /* hidden */ }",
                "terms start at one",
                "self.since(term) == 0",
                "fn an_empty_log_has_nothing_recent",
                "fn weight(term: Term) -> usize;",
            ],
        );
    }
    assert_holds(&prompt, &[ANSWER, "on input 3", "expected 1, got 2"]);
}

#[test]
fn no_text_carries_a_hidden_body_into_a_blind_prompt() {
    const BODY: &str = "if n < 4242 { n } else { f(n / 3) + 1 }";
    for library in [
        format!("pub fn f(n: u32) -> u32 {{ {BODY} }}"),
        format!("/// Is `{BODY}`.\npub fn f(n: u32) -> u32 {{ {BODY} }}"),
        format!("pub fn f(n: u32) -> u32 {{ {BODY} }}\npub fn twin(n: u32) -> u32 {{ {BODY} }}"),
        format!("pub fn f(n: u32) -> u32 {{ {BODY} }}\n#[test] fn oracle() {{ let n = 1; assert_eq!(f(n), {BODY}); }}"),
        "pub trait T { fn f(&self, n: u32) -> u32 { n + 4242 } }".to_owned(),
        "pub fn f(n: u32) { assert!(n % 4242 == 0 && n > 1); }".to_owned(),
        "pub fn f(n: &mut u32) { #[cfg(unix)] { *n = *n * 3 + 4242; } }".to_owned(),
        "#[cfg(unix)] pub fn f(n: u32) -> u32 { n }\n#[cfg(not(unix))] pub fn f(n: u32) -> u32 { f(n - 4242) }".to_owned(),
    ] {
        assert_lacks(&Demo::of(&library).first_prompt("--blind"), &["4242"]);
    }
    let check = Demo::of("pub fn f(n: u32) { assert!(n % 4242 == 0 && n > 1); }");
    assert_holds(&check.first_prompt("--blind"), &["assert!(…)"]);
}

#[test]
fn a_blind_prompt_does_not_depend_on_the_body() {
    let other = LIBRARY.replace("weight(*entry)", "self.last().map_or(0, |_| 1)");
    assert_eq!(
        Demo::new().first_prompt("--blind"),
        Demo::of(&other).first_prompt("--blind")
    );
}

#[test]
fn templates_can_be_replaced_but_read_no_other_file() {
    let demo = Demo::new();
    let root = &demo.workspace.root;
    let write = |file: &str, text: &str| {
        fs_err::create_dir_all(root.join(file).parent().unwrap()).unwrap();
        fs_err::write(root.join(file), text).unwrap();
    };
    let outcome = |dir: &str, is_typed: bool| {
        let mut options = ModelOptions {
            prompts: Some(dir.into()),
            ..ModelOptions::default()
        };
        options.keep_flag_only(&if is_typed {
            options.clone()
        } else {
            ModelOptions::default()
        });
        demo.prompt_with(&options, &demo.requests(1)[0])
            .unwrap_or_else(|told| told)
    };
    write("own/task.md", "Do {{ item }}: {{ strategy }}");
    write("own/strategies.txt", "Be brief.\n");
    assert_holds(
        &outcome("own", false),
        &["Do Log::since: Be brief.", "pub struct Log"],
    );

    write("../outside/task.md", "private");
    let outside = root.join("../outside");
    std::os::unix::fs::symlink(&outside, root.join("link")).unwrap();
    for dir in ["../outside", outside.as_str(), "link"] {
        assert_holds(&outcome(dir, false), &["no folder of the workspace"]);
    }
    assert_holds(&outcome(outside.as_str(), true), &["private"]);
    std::os::unix::fs::symlink(outside.join("task.md"), root.join("own/rules.md")).unwrap();
    assert_holds(
        &outcome(root.join("own").as_str(), true),
        &["must be a plain file"],
    );

    for text in [
        "{% include '../../outside/task.md' %}",
        "{{ misspelt }}",
        "{% if %}",
    ] {
        write("faulty/task.md", text);
        assert_holds(&outcome("faulty", false), &["is faulty", "task.md"]);
    }
    assert_holds(&outcome("src", false), &["holds no prompt template"]);
}
