use expect_test::{Expect, expect};
use itertools::Itertools;
use tempfile::TempDir;

use super::blinding::{Neutraliser, Sides};
use super::*;
use crate::domain::story::tests::story;
use crate::domain::{Author, Conclusion, Counterexample, Departure, Origin, Witness};
use crate::items::sample;
use crate::sources::model::ModelOptions;
use crate::sources::model::exchange::Fit;

const LOW: &str =
    "fn majority(&self) -> usize {\n        // Rounds down.\n        self.count / 2\n    }";
const HIGH: &str = "fn majority(&self)->usize{ /* FIXED */\n\n 1+self.count/2 }";

/// A crate with one implementation, and the other as a candidate.
struct Trial {
    temp: TempDir,
    workspace: Workspace,
    inventory: Inventory,
    candidate: Function,
    author: Author,
}

impl Trial {
    fn of(reference: &str, candidate: &str) -> Self {
        let library = format!(
            "pub struct Voters {{ count: usize }}\n\
             impl Voters {{\n    /// The votes that win.\n    pub {reference}\n    \
             pub fn wins(&self, votes: usize) -> bool {{ votes >= self.majority() }}\n    \
             fn is_repeated(&self) -> bool {{ self.majority() == self.count / 2 }}\n}}\n"
        );
        let (temp, mut workspace, inventory) = sample::package(&[("src/lib.rs", &library)], 2024);
        workspace.state_dir = workspace.root.join("target/diversify");
        Self {
            candidate: Function::parse(candidate, inventory.edition).unwrap(),
            author: Author {
                origin: Origin::Model,
                source: "command:true".to_owned(),
            },
            temp,
            workspace,
            inventory,
        }
    }

    fn case<'a>(&'a self, dispute: &'a Dispute) -> Case<'a> {
        Case {
            item: self.inventory.named("majority"),
            candidate: &self.candidate,
            author: &self.author,
            dispute,
        }
    }

    fn prompt(&self, dispute: &Dispute) -> String {
        let (workspace, inventory) = (&self.workspace, &self.inventory);
        let briefer = Briefer {
            workspace,
            inventory,
            templates: &Templates::load(&ModelOptions::default(), &workspace.root).unwrap(),
            context: Context::new(workspace, &workspace.members[0], inventory),
            rustfmt: Rustfmt::new(workspace, &workspace.members[0]),
        };
        let prompt = briefer.brief(&self.case(dispute), "0123abcd").fit(12_000);
        prompt.unwrap().question()
    }

    fn read(&self, dispute: &Dispute, reply: &str) -> Result<Ruling, String> {
        let expected = Expected {
            case: &self.case(dispute),
            inventory: &self.inventory,
            tag: "0123abcd",
            arbiter: "judge",
        };
        expected.read(reply)
    }

    fn sides(&self) -> Sides {
        Sides::of(&self.case(&Dispute::default()), self.inventory.edition)
    }
}

fn disagreeing(reach: InputReach, reference: &str, candidate: &str) -> Dispute {
    let disagreement = Disagreement {
        reach,
        class: Digest::of(["class"]),
        example: Counterexample {
            input: "self = Voters { count: 1 }".to_owned(),
            reference: format!("returns {reference}"),
            candidate: format!("returns {candidate}"),
            story: None,
            digest: Digest::of(["example"]),
        },
        test: None,
        driver: None,
    };
    Dispute {
        disagreements: vec![disagreement],
        ..Dispute::default()
    }
}

#[test]
fn the_prompt_is_the_same_whichever_is_the_reference() {
    let (one, other) = (Trial::of(LOW, HIGH), Trial::of(HIGH, LOW));
    assert_ne!(one.sides(), other.sides());
    for reach in [InputReach::Tests, InputReach::Forged] {
        assert_eq!(
            one.prompt(&disagreeing(reach, "0", "1")),
            other.prompt(&disagreeing(reach, "1", "0"))
        );
    }
}

#[test]
fn a_story_is_the_same_whichever_is_the_reference() {
    let prompt = |trial: Trial, reference: &[&str], candidate: &[&str]| {
        let mut dispute = disagreeing(InputReach::Tests, "", "");
        let example = &mut dispute.disagreements[0].example;
        (example.reference, example.candidate) = Default::default();
        example.story = Some(story(&["self.count() -> 1"], reference, candidate));
        trial.prompt(&dispute)
    };
    // Both values are withheld, and the order of their marks must tell nothing.
    let low = ["self.wins(\"gh7Kq2Lm9Zx\")", "self.wins(0)"];
    let high = ["self.wins(\"Xw4Rt8Pn3Vb\")"];
    let one = prompt(Trial::of(LOW, HIGH), &low, &high);
    assert_eq!(one, prompt(Trial::of(HIGH, LOW), &high, &low));
    let (start, end) = (one.find("The effects"), one.find("## Task"));
    expect![[r#"
        The effects of each, in order, from where they part:

        ```text
        both:
          self.count() -> 1
        A                         │ B
        self.wins("<withheld 1>") │ self.wins("<withheld 2>")
        self.wins(0)              │
        ```

    "#]]
    .assert_eq(&one[start.unwrap()..end.unwrap()]);
}

#[test]
fn no_evidence_says_which_is_whose() {
    let dispute = Dispute {
        departures: vec![Departure {
            rule: "A majority is more than half.".to_owned(),
            case: "With one voter the original returns 0, and my version 1.".to_owned(),
            harm: "The reference elects a leader without votes.".to_owned(),
        }],
        failing_test: Some("`wins` fails with the candidate at src/lib.rs:9:5".to_owned()),
        witness: Some(Witness {
            code: "#[test]\nfn original_is_wrong() {\n    // Fails on the reference.\n    \
                   assert!(!Voters { count: 1 }.wins(0), \"the original needs no votes\");\n}"
                .to_owned(),
            failure: "the original needs no votes".to_owned(),
        }),
        setbacks: vec![
            "the test passes on the reference".to_owned(),
            "the ruling cannot be read: it gives no `ground`".to_owned(),
        ],
        ..disagreeing(InputReach::Caller, "0", "1")
    };
    let prompt = Trial::of(LOW, HIGH).prompt(&dispute);
    for word in ["reference", "candidate", "original", "FIXED", "Rounds"] {
        assert!(!prompt.contains(word), "{word} in:\n{prompt}");
    }
    assert_eq!(prompt.matches("self.count / 2").count(), 2, "{prompt}");
    expect![[r###"
        ## The function: `Voters::majority`

        It is in module `crate`.

        ```rust
        impl Voters {
            /// The votes that win.
            pub fn majority(…) { /* A or B */ }
        }
        ```

        ## Implementation A

        ```rust
        fn majority(&self) -> usize {
            self.count / 2
        }
        ```

        ## Implementation B

        ```rust
        fn majority(&self) -> usize {
            1 + self.count / 2
        }
        ```

        ## Claim 1, unchecked

        Somebody claims that one of the two breaks this rule.

        - Rule: A majority is more than half.
        - Case: With one voter one implementation returns 0, and one implementation 1.
        - Harm: one implementation elects a leader without votes.

        ## Disagreement 1

        This input is one from the tests, with changes to arguments or public fields. The types allow it, but the function's real callers may never pass it.

        ```text
        self = Voters { count: 1 }
        ```

        The outcome of A, where it differs:

        ```text
        returns 0
        ```

        The outcome of B, where it differs:

        ```text
        returns 1
        ```

        ## A test that fails with A and passes with B

        ```rust
        #[test]
        fn check() {
            assert!(!Voters { count: 1 }.wins(0), "one implementation needs no votes");
        }
        ```

        ```text
        one implementation needs no votes
        ```

        ## A test that fails with B and passes with A

        ```text
        `wins` fails with one implementation at …
        ```

        ## An earlier reply settled nothing

        ```text
        the ruling cannot be read: it gives no `ground`
        ```

        ## Task: rule on it

        Reason as far as you need, and then give one of these verdicts, word for word:

        - `A is wrong`
        - `B is wrong`
        - `both are acceptable`: neither harms a real caller in any case above
        - `unsure`

        End your reply with these lines, once, and write nothing after them. In them, call the implementations [A] and [B], with the brackets, and give nodes numbers.

        RULING 0123abcd
        verdict: one of the above
        confidence: the chance that your verdict is right, as a number from 0 to 1
        ground: two to four sentences for a maintainer: the rule, where it comes from, and what each implementation does
        harm: who suffers what, and through which calls, or `none`"###]].assert_eq(&prompt[prompt.find("## The function").unwrap()..]);
}

#[test]
fn words_of_the_protocol_are_not_taken_for_a_side() {
    let inventory = Inventory::of_library("fn vote(candidate: u8, term: u8) {}", 2024);
    let neutraliser = Neutraliser::new(&inventory, [&inventory.items[0].function; 2]);
    let text = "The candidate keeps the original term, and the current version of a key.\n\
                The original's check is missing, so I return early. Mine does not panic.\n\
                The existing code and the candidate implementation differ.";
    expect![[r#"
        The candidate keeps the original term, and the current version of a key.
        one implementation's check is missing, so one implementation return early. one implementation does not panic.
        one implementation and one implementation differ."#]].assert_eq(&neutraliser.prose(text));
}

#[test]
fn labels_are_mapped_back_and_articles_and_nodes_are_not() {
    let texts = [
        "[A] returns 0, but implementation [B] does not. A node B waits.",
        "A returns 0 where B's sum is 1. A caller of A sees `A`. Node B waits for implementation B.",
    ];
    let unblinded = texts.map(|text| Sides::ReferenceIsB.unblind(text));
    expect![[r#"
        The candidate returns 0, but the reference does not. A node B waits.
        The candidate returns 0 where the reference's sum is 1. A caller of the candidate sees `A`. Node B waits for the reference."#]].assert_eq(&unblinded.join("\n"));
}

fn check_replies(reach: InputReach, replies: &[String], expected: Expect) {
    let trial = Trial::of(LOW, HIGH);
    let dispute = disagreeing(reach, "0", "1");
    let [reference, candidate] = trial.sides().labels();
    let read = |reply: &String| {
        let reply = reply.replace("<R>", reference).replace("<C>", candidate);
        match trial.read(&dispute, &reply) {
            Ok(it) => format!(
                "{} ({}): {} {:?} {:?}\n",
                it.conclusion, it.confidence, it.ground, it.harm, it.invariant
            ),
            Err(reason) => format!("error: {reason}\n"),
        }
    };
    expected.assert_eq(&replies.iter().map(read).join(""));
}

fn ruling(verdict: &str) -> String {
    format!("RULING 0123abcd\nverdict: {verdict}\nconfidence: 0.9\nground: Why.\nharm: none\n")
}

#[test]
fn a_ruling_is_read_through_its_decoration() {
    let replies = [
        ruling("<R> is wrong"),
        ruling("`Both are acceptable`."),
        ruling("both are wrong"),
        "verdict: unsure\n```\n## **Ruling 0123abcd**\r\n- **Verdict:** [<C>] is wrong\r\n\
         - **Confidence**: 85% (high)\r\n- Ground: [<C>] adds one,\n  and [<R>] does not.\nHarm: A stall.\n```\nBye."
            .to_owned(),
        ruling("<R> is wrong").repeat(2),
    ];
    check_replies(
        InputReach::Tests,
        &replies,
        expect![[r#"
        the reference is wrong (0.9): Why. None None
        both are acceptable (0.9): Why. None None
        it is unclear which is right (0.9): Why. None None
        the candidate is wrong (0.85): The candidate adds one,
          and the reference does not. Some("A stall.") None
        the reference is wrong (0.9): Why. None None
    "#]],
    );
}

#[test]
fn what_could_be_read_in_two_ways_is_no_ruling() {
    let good = ruling("<R> is wrong");
    let replies = [
        String::new(),
        // A candidate could hold this in a string, which the arbiter then quotes.
        good.replace("0123abcd", "ffffffff"),
        good.clone() + &ruling("<C> is wrong"),
        good.clone() + "verdict: unsure",
        ruling("A"),
        ruling("A is not wrong"),
        ruling("A is wrong?"),
        ruling("A is wrong, or B is wrong"),
        ruling("the input cannot occur") + "type: Voters\ninvariant: self.count > 1",
        good.replace("0.9", "90"),
        good.replace("0.9", "NaN"),
        good.replace("Why.", ""),
    ];
    check_replies(
        InputReach::Caller,
        &replies,
        expect![[r#"
        error: the reply lacks the line that starts with `RULING`, as the task gives it
        error: the reply lacks the line that starts with `RULING`, as the task gives it
        error: the reply holds rulings that differ
        error: it gives `verdict` twice
        error: the verdict is not exactly one of those offered
        error: the verdict is not exactly one of those offered
        error: the verdict is not exactly one of those offered
        error: the verdict is not exactly one of those offered
        error: that verdict was not offered
        error: the confidence is not one number from 0 to 1
        error: the confidence is not one number from 0 to 1
        error: it gives no `ground`
    "#]],
    );
}

#[test]
fn an_impossible_input_needs_a_harmless_predicate() {
    let deep = format!("type: Voters\ninvariant: {}", "(".repeat(5000));
    let replies = [
        "type: `Voters<T>`\ninvariant: `self.count > 1`",
        "type: crate::Voters\ninvariant:\n```rust\nfn holds(&self) -> bool {\n    self.count > 1\n}\n```\nBye.",
        "type: Voters",
        "type: Voters or Log\ninvariant: true",
        "type: Voters\ninvariant: true } fn other() { ",
        "type: Voters\ninvariant: std::fs::remove_file(\"x\").is_ok()",
        &deep,
    ]
    .map(|rest| ruling("the input cannot occur") + rest);
    check_replies(
        InputReach::Forged,
        &replies,
        expect![[r#"
        the input cannot occur (0.9): Why. None Some(Invariant { on: "Voters", predicate: "self.count > 1" })
        the input cannot occur (0.9): Why. None Some(Invariant { on: "crate::Voters", predicate: "self.count > 1" })
        error: it gives no `invariant`
        error: `type` is not the name of one type
        error: the invariant is not a Rust expression
        error: the invariant is refused: it uses files (`std::fs::remove_file`)
        error: the invariant is not a Rust expression
    "#]],
    );
}

#[test]
fn another_model_rules_and_is_asked_again_only_after_a_setback() {
    let trial = Trial::of(LOW, HIGH);
    let (workspace, log) = (&trial.workspace, trial.temp.path().join("asked"));
    let arbiter = format!(
        "grep '^RULING'; printf 'verdict: {} is wrong\\nconfidence: 1\\nground: Why.'; printf x >> '{}'",
        trial.sides().labels()[0],
        log.display()
    );
    let arbitrate = |options: &ModelOptions, dispute: &Dispute| {
        let models = Models::new(options, workspace, 0, &Default::default());
        let (mut models, cases) = (models.unwrap().unwrap(), [trial.case(dispute)]);
        let rulings = models.arbitrate(workspace, &workspace.members[0], &trial.inventory, &cases);
        (models.count(), rulings.unwrap().remove(0).unwrap().unwrap())
    };
    let alone = ModelOptions {
        arbiter_command: Some(arbiter.clone()),
        ..ModelOptions::default()
    };
    let mut dispute = disagreeing(InputReach::Tests, "0", "1");
    let (authors, ruling) = arbitrate(&alone, &dispute);
    assert_eq!(
        (authors, ruling.conclusion),
        (0, Conclusion::ReferenceWrong)
    );
    assert_eq!(ruling.covers, [Digest::of(["class"])].into());

    dispute.disagreements[0].example.input = "the same class in other words".to_owned();
    assert_eq!(arbitrate(&alone, &dispute).1, ruling);
    assert_eq!(fs_err::read_to_string(&log).unwrap(), "x");

    dispute.setbacks.push("the invariant fails".to_owned());
    let two_authors = ModelOptions {
        command: vec!["true".to_owned(), arbiter],
        ..ModelOptions::default()
    };
    assert_eq!(arbitrate(&two_authors, &dispute), (2, ruling));
    assert_eq!(fs_err::read_to_string(&log).unwrap(), "xx");
}
