use expect_test::expect;

use super::*;
use crate::domain::{Author, Departure, Dispute, Origin};
use crate::items::{Function, sample};
use crate::sources::model::ModelOptions;
use crate::sources::model::exchange::Fit;

const LIBRARY: &str = "\
pub struct Voters(usize);
pub struct Node { voters: Voters }
pub struct Unrelated;

impl Voters {
    /// Makes a set of `count` voters.
    pub fn new(count: usize) -> Self { Self(count) }

    fn majority(&self) -> usize {
        self.0 / 2
    }
}

impl Node {
    pub fn start(voters: Voters) -> Self { Self { voters } }
    fn has_quorum(&self, votes: usize) -> bool { votes >= self.voters.majority() }
    pub fn is_elected(&self, votes: usize) -> bool { self.has_quorum(votes) }
}

impl Unrelated {
    pub fn new() -> Self { Self }
}

#[test]
fn all_votes_elect() {
    assert!(Node::start(Voters::new(3)).is_elected(3));
}
";

#[test]
fn the_prompt_shows_the_way_from_the_public_api() {
    let (_temp, workspace, inventory) = sample::package(&[("src/lib.rs", LIBRARY)], 2024);
    let (workspace, inventory, package) = (&workspace, &inventory, &workspace.members[0]);
    let briefer = Briefer {
        workspace,
        package,
        inventory,
        templates: &Templates::load(&ModelOptions::default(), &workspace.root).unwrap(),
        context: Context::new(workspace, package, inventory),
    };
    let candidate = "fn majority(&self) -> usize { 1 + self.0 / 2 }";
    let case = Case {
        item: inventory.named("majority"),
        candidate: &Function::parse(candidate, inventory.edition).unwrap(),
        author: &Author {
            origin: Origin::Imported,
            source: "folder".to_owned(),
        },
        dispute: &Dispute {
            departures: vec![Departure {
                rule: "A majority is more than half.".to_owned(),
                case: "Any number of voters.".to_owned(),
                harm: "Two leaders.".to_owned(),
            }],
            setbacks: vec![
                "the ruling cannot be read: it gives no `ground`".to_owned(),
                "the test does not compile on the reference:\nerror[E0308]".to_owned(),
            ],
            ..Dispute::default()
        },
    };
    let prompt = briefer.brief(&case).fit(12_000).unwrap();
    assert!(prompt.context.contains("pub struct Voters"), "{prompt}");
    expect![[r#"
        ## The way in from the public API

        Each of these calls the function, or one listed before it.

        ```rust
        // in crate
        impl Node {
        fn has_quorum(&self, votes: usize) -> bool { votes >= self.voters.majority() }
        }

        // in crate
        impl Node {
        pub fn is_elected(&self, votes: usize) -> bool { self.has_quorum(votes) }
        }
        ```

        ## More types that a test may need

        ```rust
        // in crate
        pub struct Node { voters: Voters }
        ```

        ## Constructors and methods that a test can call

        ```rust
        // in crate
        impl Node {
        pub fn start(voters: Voters) -> Self;
        pub fn is_elected(&self, votes: usize) -> bool;
        }

        // in crate
        impl Voters {
        /// Makes a set of `count` voters.
        pub fn new(count: usize) -> Self;
        }
        ```

        ## One of the crate's tests, as a model

        ```rust
        #[test]
        fn all_votes_elect() {
            assert!(Node::start(Voters::new(3)).is_elected(3));
        }
        ```

        ## The build

        Dependencies that a test can use: none.

        ## The reference: `Voters::majority`

        It is in module `crate`.

        ```rust
        impl Voters {
            fn majority(&self) -> usize {
                self.0 / 2
            }
        }
        ```

        ## The candidate

        ```rust
        fn majority(&self) -> usize { 1 + self.0 / 2 }
        ```

        ## Departure 1, as the candidate's author declared it

        - Rule: A majority is more than half.
        - Case: Any number of voters.
        - Harm: Two leaders.

        ## An earlier reply fell short

        ```text
        the test does not compile on the reference:
        error[E0308]
        ```

        ## Task: prove it

        Write the test, and then the fixed `majority`."#]]
    .assert_eq(&prompt.task);
}

#[test]
fn the_last_test_and_the_last_new_function_are_taken() {
    let (workspace, inventory) = sample::library(LIBRARY);
    let (item, root) = (inventory.named("majority"), &workspace.members[0].roots[0]);
    let (test, fix) = ("#[test]\nfn t() {}", "fn majority(&self) -> usize { 1 }");
    let double = "struct Fake;\nimpl Count for Fake { fn majority(&self) -> usize { 2 } }";
    let replies: [&[&str]; 7] = [
        &["#[test] fn draft() {}", test, fix, item.function.text()],
        &[&format!(
            "{test}\nimpl Voters {{\n    /// Docs.\n    pub {fix}\n}}"
        )],
        &[&format!("{double}\n{test}")],
        &["#[cfg(test)]\nmod tests {\n    use demo::Node;\n    #[test]\n    fn t() {}\n}"],
        &["#[test] fn t( {"],
        &[fix],
        &[&"(".repeat(100_000)],
    ];
    let read = |blocks: &&[&str]| {
        let reply = blocks.iter().map(|it| fenced("rust", it)).join("\nAnd:\n");
        format!(
            "{:?}\n",
            reading::read(&reply, item, root, inventory.edition)
        )
    };
    expect![[r##"
        Ok(Proof { test: "#[test]\nfn t() {}", fix: Some("fn majority(&self) -> usize { 1 }") })
        Ok(Proof { test: "#[test]\nfn t() {}", fix: Some("fn majority(&self) -> usize { 1 }") })
        Ok(Proof { test: "struct Fake;\nimpl Count for Fake { fn majority(&self) -> usize { 2 } }\n#[test]\nfn t() {}", fix: None })
        Ok(Proof { test: "use crate::Node;\n#[test]\nfn t() {}", fix: None })
        Ok(Proof { test: "#[test] fn t( {", fix: None })
        Err("the reply holds no `#[test]` function in a ```rust block")
        Err("the reply holds no `#[test]` function in a ```rust block")
    "##]].assert_eq(&replies.iter().map(read).join(""));
}
