use std::collections::BTreeSet;

use expect_test::expect;

use super::{ANSWER, Demo, LIBRARY, assert_holds, assert_lacks, attempt, options, told};
use crate::domain::{Digest, Gate};
use crate::items::Function;
use crate::sources::model::exchange::estimate_tokens;
use crate::sources::model::prompt::Style;
use crate::sources::model::{self, ModelOptions, Port, Request};

const OTHER_VARIANT: &str = "fn since(&self, term: Term) -> usize { self.terms.iter().rev().filter(|late| **late >= term).count() }";

impl Demo {
    pub(super) fn prompt(&self, flags: &str, request: &Request) -> String {
        self.prompt_with(&options(flags), request).unwrap()
    }

    fn prompt_with(&self, options: &ModelOptions, request: &Request) -> Result<String, String> {
        let package = &self.workspace.members[0];
        model::prompts(
            options,
            &self.workspace,
            package,
            &self.inventory,
            std::slice::from_ref(request),
            0,
        )
        .map(|prompts| prompts.into_iter().map(|(_, prompt)| prompt).collect())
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
            "enum Mark",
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
fn a_strategy_comes_only_after_an_objection_to_sameness() {
    let demo = Demo::new();
    let strategy = |request: &Request| {
        let prompt = demo.prompt("", request);
        Some(
            prompt
                .split_once("Strategy: ")?
                .1
                .lines()
                .next()?
                .to_owned(),
        )
    };
    let mut requests = demo.requests(8);
    let first = demo.prompt("", &requests[0]);
    assert_eq!(strategy(&requests[0]), None);
    for request in &mut requests {
        (request.history).push(attempt(ANSWER, Gate::Source.reject("too close")));
    }
    assert_eq!(
        BTreeSet::from_iter(requests.iter().flat_map(strategy)).len(),
        8
    );

    let (request, mut strategies) = (&mut requests[0], BTreeSet::new());
    for _ in 0..3 {
        (request.history).push(attempt(ANSWER, Gate::Binary.reject("same machine code")));
        strategies.extend(strategy(request));
    }
    assert_eq!(strategies.len(), 3);
    (request.history).push(attempt(ANSWER, Gate::Compile.reject("it does not build")));
    assert_eq!(strategy(request), None);
    let (prefix, _) = first.split_once("## Task").unwrap();
    assert!(demo.prompt("", request).starts_with(prefix));
}

#[test]
fn every_prompt_asks_for_a_correct_function_and_its_departures() {
    let demo = Demo::new();
    for flags in ["", "--blind", "--max-prompt-tokens 700"] {
        let expected = [
            "Write a correct function",
            "may have a bug",
            "`Departures: none`",
        ];
        assert_holds(&demo.first_prompt(flags), &expected);
    }
    let mut request = demo.requests(1).remove(0);
    request.rulings = vec!["Term 7 is reserved.".to_owned()];
    let detail = format!(
        "input: {}\nground: Each entry counts.",
        "[1], ".repeat(2000)
    );
    let rejection = Gate::Agreement.reject("it disagrees").with_detail(detail);
    request.history = vec![attempt(ANSWER, rejection)];
    let expected = [
        "- Term 7 is reserved.",
        "input: [1], [1]",
        "ground: Each entry counts.",
        "keep the right behaviour and declare a departure",
    ];
    assert_holds(&demo.prompt("", &request), &expected);
}

#[test]
fn a_repair_prompt_shows_both_traces() {
    let demo = Demo::of(&format!(
        "{LIBRARY}// It calls `disk.save` and `net.send`.\n"
    ));
    let mut request = demo.requests(1).remove(0);
    let detail = crate::domain::story::tests::early_reply().sections();
    let rejection = Gate::Agreement.reject("it disagrees").with_detail(&detail);
    request.history = vec![attempt(ANSWER, rejection)];
    for flags in ["", "--blind"] {
        assert_holds(&demo.prompt(flags, &request), &[&detail]);
    }
}

#[test]
fn a_port_shows_the_old_body_and_what_changed() {
    let demo = Demo::new();
    let earlier = demo.item("since").function.text().replace(">=", ">");
    let mut request = demo.requests(1).remove(0);
    request.port = Some(Port {
        body: demo.function(OTHER_VARIANT),
        reference: Some(demo.function(&earlier)),
    });
    let task = |flags, request: &Request| {
        let prompt = demo.prompt(flags, request);
        prompt[prompt.find("## The implementation").unwrap()..].to_owned()
    };
    expect![[r###"
        ## The implementation to bring up to date

        It was accepted for variant_a before the crate changed.

        ```rust
        fn since(&self, term: Term) -> usize { self.terms.iter().rev().filter(|late| **late >= term).count() }
        ```

        The original has changed like this since:

        ```diff
        @@ -2,7 +2,7 @@
             assert!(term.0 > 0, "terms start at one");
             let mut recent = 0;
             for entry in &self.terms {
        -        if *entry > term {
        +        if *entry >= term {
                     recent += weight(*entry);
                 }
             }
        ```

        ## Task

        Make the same change in the implementation of `since` above. Keep its own structure and all that the change does not touch, and do not copy the original's.
    "###]].assert_eq(&task("", &request));

    let broken = Gate::Compile.reject("missing field `marks`");
    request.history = vec![attempt(OTHER_VARIANT, broken)];
    expect![[r#"
        ## The implementation to bring up to date

        It was accepted for variant_a before the crate changed.

        ```rust
        fn since(&self, term: Term) -> usize { self.terms.iter().rev().filter(|late| **late >= term).count() }
        ```

        ## As it stands, it is rejected by the `compile` check

        Reason: missing field `marks`

        ## Task

        Bring the implementation of `since` above up to date with the function as the crate now defines it. Change as little as that takes, and keep its own structure.
    "#]].assert_eq(&task("--blind", &request));
}

#[test]
fn a_reply_is_stored_for_its_rulings_and_its_port() {
    let demo = Demo::new();
    let style = Style::new(&options(""), &demo.workspace, 0).unwrap();
    let mut requests = demo.requests(1);
    let key = |request: &Request| request.key(&style, &demo.workspace.members[0]);
    let plain = key(&requests[0]);
    // This is how the first release named the style of its prompts.
    let released = Digest::of([format!("false 0 {}", Digest::of([""; 0]))]);
    assert!(!plain.contains(&released.to_string()));
    requests[0].rulings.push("It is right.".to_owned());
    let ruled = key(&requests[0]);
    requests[0].port = Some(Port {
        body: demo.function(OTHER_VARIANT),
        reference: None,
    });
    assert_eq!(BTreeSet::from([plain, ruled, key(&requests[0])]).len(), 3);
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
                "usize::from(term.0 != 7)",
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
    let released = "package edition rust_version no_std lints name module is_const is_async variant \
        blind min_distance_percent function imports definitions functions callers tests obligations \
        taken taken_unseen attempts last_gate terse incomplete";
    let variables = released.split(' ').map(|name| format!("{{{{ {name} }}}}"));
    write("own/context.md", &variables.collect::<String>());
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
