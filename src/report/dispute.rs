//! A dispute as a bug report.

use std::fmt::Write;

use camino::Utf8PathBuf;
use itertools::Itertools;
use serde::Serialize;
use similar::TextDiff;

use crate::domain::{
    Conclusion, Departure, Disagreement, InputReach, ItemId, Origin, Problem, Ruling, Witness,
    wording,
};
use crate::items::{Function, Item};
use crate::layout::InstalledPackage;
use crate::store::{DisputeRecord, DisputeState, Id, Store};
use crate::syntax::text;

/// One entry of the JSON's `disputes[]`.
#[derive(Clone, Debug, Serialize)]
pub struct DisputeRow {
    pub id: Id,
    pub package: String,
    pub item: ItemId,
    /// It is relative to the package. A dispute whose item is gone points at its own record.
    pub file: Utf8PathBuf,
    pub line: usize,
    pub state: DisputeState,
    pub claim: String,
    pub harm: Option<String>,
    pub source: String,
    pub origin: Origin,
    pub code: String,
    pub departures: Vec<Departure>,
    pub disagreements: Vec<Disagreement>,
    pub failing_test: Option<String>,
    pub witness: Option<Witness>,
    /// A unified diff of the reference.
    pub fix: Option<String>,
    pub ruling: Option<Ruling>,
    /// The reference has come to do what the candidate does.
    pub fixed: bool,
    pub setbacks: Vec<String>,
    /// The same file as `file`, from the workspace's root.
    #[serde(skip)]
    pub path: Utf8PathBuf,
}

impl DisputeRow {
    /// Open disputes come first, and among them those that blame the reference and prove it.
    /// Those on forged state come last.
    pub fn all(installed: &InstalledPackage, store: &Store) -> Vec<Self> {
        let rows = store
            .disputes
            .iter()
            .map(|record| Self::new(installed, store, record));
        rows.sorted_by_key(|it| {
            let reach = it.disagreements.first().map(|it| it.reach);
            (
                it.state,
                !it.blames_the_reference(),
                it.witness.is_none(),
                reach,
            )
        })
        .collect()
    }

    pub fn new(installed: &InstalledPackage, store: &Store, record: &DisputeRecord) -> Self {
        let (candidate, dispute) = (&record.candidate, &record.dispute);
        let item = installed.inventory.item(&candidate.item);
        let path = item.map_or_else(|| store.disputes.file(record), |it| it.file.clone());
        let current = item.filter(|item| candidate.is_current(item));
        let (departure, ruling) = (dispute.departures.first(), dispute.rulings.last());
        let blame = ruling.filter(|it| it.firm_conclusion() == Conclusion::ReferenceWrong);
        let claim = departure
            .map(|it| &it.rule)
            .filter(|it| !it.is_empty())
            .or(blame.map(|it| &it.ground));
        let harm = departure
            .map(|it| &it.harm)
            .filter(|it| !it.is_empty())
            .or(ruling.and_then(|it| it.harm.as_ref()));
        let fix = dispute
            .fix
            .as_ref()
            .zip(current.filter(|_| record.is_open()));
        Self {
            id: candidate.id(),
            package: installed.package.name.clone(),
            item: candidate.item.clone(),
            file: installed.package.relative(&path).to_owned(),
            line: item.map_or(1, |it| it.line),
            state: record.state,
            claim: claim
                .map_or(
                    "the reference and a candidate differ, and either may be wrong",
                    |it| it,
                )
                .to_owned(),
            harm: harm.cloned(),
            source: candidate.author.source.clone(),
            origin: candidate.author.origin,
            code: candidate.code.clone(),
            departures: dispute.departures.clone(),
            disagreements: dispute.disagreements.clone(),
            failing_test: dispute.failing_test.clone(),
            witness: dispute.witness.clone(),
            fix: fix.and_then(|(fix, item)| fix_as_diff(installed, item, fix)),
            ruling: ruling.cloned(),
            fixed: record.is_fixed,
            setbacks: dispute.setbacks.clone(),
            path,
        }
    }

    pub fn is_open(&self) -> bool {
        self.state == DisputeState::Open
    }

    pub fn blames_the_reference(&self) -> bool {
        (self.ruling.as_ref()).is_some_and(|it| it.firm_conclusion() == Conclusion::ReferenceWrong)
    }

    /// How the dispute stands, in a few words.
    pub fn standing(&self) -> String {
        let ruling = self.ruling.as_ref().map(|it| match &it.arbiter {
            None => format!("you ruled that {}", it.conclusion),
            Some(name) if self.is_open() && it.conclusion == Conclusion::Impossible => {
                format!("{name} ruled that {}, and could not show it", it.conclusion)
            }
            Some(name) => format!(
                "{name} ruled that {} (confidence {:.2})",
                it.conclusion, it.confidence
            ),
        });
        match (self.is_open(), &self.failing_test) {
            (false, _) if self.fixed => "the reference was fixed".to_owned(),
            (false, Some(test)) if ruling.is_none() => test.clone(),
            _ => ruling.unwrap_or_else(|| "nobody has ruled".to_owned()),
        }
    }

    /// The short form, for warnings and annotations.
    pub fn problem(&self) -> Problem {
        let problem = Problem::new(format!("dispute {} on `{}` is open", self.id, self.item));
        let problem = problem
            .at(&self.path, self.line)
            .note(&self.claim)
            .note(self.standing());
        problem.help(format!(
            "read it with `cargo diversify disputes '{}'`",
            self.item.pattern()
        ))
    }

    /// The lines with which a summary or a report begins.
    pub fn headline(&self) -> String {
        let proof = if self.witness.is_some() {
            "; a test shows the difference"
        } else {
            ""
        };
        let claim = self.claim.split_whitespace().join(" ");
        // Where nobody has made a claim, only the counterexample says what this is about.
        let is_unexplained = self.departures.is_empty() && self.ruling.is_none();
        let example = self.disagreements.first().filter(|_| is_unexplained);
        let excerpt = example.into_iter().flat_map(|it| it.example.excerpt());
        let excerpt = String::from_iter(excerpt.map(|line| format!("    {line}\n")));
        format!(
            "{}  {} ({}:{})\n  {claim}\n{excerpt}  {}{proof}",
            self.id,
            self.item,
            self.path,
            self.line,
            self.standing()
        )
    }

    /// The parts of the report, each under its name.
    pub fn sections(&self) -> Vec<(&'static str, String)> {
        let mut sections = vec![("claim", self.claim.clone())];
        for (index, it) in self.departures.iter().enumerate() {
            sections.extend((index > 0).then(|| ("claim", it.rule.clone())));
            sections.push(("when", it.case.clone()));
            sections.push(("harm", it.harm.clone()));
        }
        if self.departures.iter().all(|it| it.harm.is_empty()) {
            sections.extend(self.harm.clone().map(|harm| ("harm", harm)));
        }
        for it in &self.disagreements {
            let name = match it.reach {
                InputReach::Tests => "input, from the tests",
                InputReach::Caller => "input, which a caller could make",
                InputReach::Forged => "input, with forged private state",
            };
            let found_by = |id| {
                (
                    "driver",
                    format!("{id} led to this input; it is in `.diversify/drivers`"),
                )
            };
            sections.extend(it.driver.as_ref().map(found_by));
            sections.push((name, it.example.input.clone()));
            sections.extend(it.example.outcomes());
        }
        sections.extend(self.failing_test.clone().map(|it| ("tests", it)));
        let ground = self
            .ruling
            .iter()
            .map(|it| &it.ground)
            .filter(|it| **it != self.claim);
        sections.push((
            "ruling",
            std::iter::once(&self.standing()).chain(ground).join("\n"),
        ));
        let invariant = self.ruling.iter().flat_map(|it| &it.invariant);
        sections.extend(invariant.map(|it| ("invariant", format!("{}: {}", it.on, it.predicate))));
        // The calls that break an invariant show how a caller can make the state.
        let refuted = self
            .setbacks
            .iter()
            .rfind(|it| self.is_open() && it.starts_with("the invariant"));
        sections.extend(refuted.map(|it| ("overruled", it.clone())));
        if let Some(witness) = &self.witness {
            sections.extend([
                ("witness", witness.code.clone()),
                ("on the reference", witness.failure.clone()),
            ]);
        }
        sections.extend(self.fix.clone().map(|it| ("fix", it)));
        if self.is_open() && self.fix.is_none() {
            sections.extend(
                self.setbacks
                    .last()
                    .filter(|it| Some(*it) != refuted)
                    .map(|it| ("last attempt", it.clone())),
            );
            sections.push(("held candidate", text::dedent(&self.code)));
        }
        sections.retain(|(_, text)| !text.trim().is_empty());
        sections
    }

    /// The commands that settle it, with what each means.
    pub fn choices(&self) -> Vec<(&'static str, &'static str)> {
        let choices = [
            (
                self.fix.is_some(),
                "--take-fix",
                "put the fix and the witness into your code",
            ),
            (
                self.witness.is_some(),
                "--take-witness",
                "put only the witness there, and write the fix yourself",
            ),
            (true, "--fixed", "you have fixed the reference"),
            (
                true,
                "--reference-is-right REASON",
                "later authors get the reason",
            ),
            (
                self.departures.is_empty(),
                "--cannot-occur REASON",
                "the input cannot occur",
            ),
        ];
        choices
            .into_iter()
            .filter(|it| it.0 && self.is_open())
            .map(|it| (it.1, it.2))
            .collect()
    }

    /// The whole report, safe for a terminal.
    pub fn text(&self) -> String {
        let state = if self.is_open() { "open" } else { "settled" };
        let mut text = format!(
            "dispute {} on `{}`: {state}\n  --> {}:{}\n",
            self.id, self.item, self.path, self.line
        );
        let _ = writeln!(text, "  candidate from: {}", self.source);
        for (name, body) in self.sections() {
            let (body, gap) = (
                body.trim_end(),
                if body.trim_end().contains('\n') {
                    "\n    "
                } else {
                    " "
                },
            );
            let _ = writeln!(text, "  {name}:{gap}{}", body.replace('\n', "\n    "));
        }
        for (flag, meaning) in self.choices() {
            let _ = writeln!(
                text,
                "  cargo diversify resolve {} {flag:27}  # {meaning}",
                self.id
            );
        }
        wording::printable(text.lines().map(str::trim_end).join("\n") + "\n")
    }
}

fn fix_as_diff(installed: &InstalledPackage, item: &Item, fix: &str) -> Option<String> {
    let fixed = Function::parse(fix, installed.inventory.edition).ok()?;
    let [old, new] = [&item.function, &fixed].map(|it| it.unindented() + "\n");
    let diff = TextDiff::from_lines(&old, &new)
        .unified_diff()
        .context_radius(2)
        .to_string();
    // A hunk's numbers count from the function, and would mislead.
    let lines = diff
        .lines()
        .skip(1)
        .map(|it| if it.starts_with("@@") { " ..." } else { it });
    Some(lines.collect_vec().join("\n"))
}

#[cfg(test)]
pub(super) mod tests {
    use super::*;
    use crate::domain::Digest;
    use crate::domain::story::tests::early_reply;

    /// One of its steps tries to leave a page, a fence and a terminal.
    pub fn row_with_story() -> DisputeRow {
        let (item, mut example) = (ItemId("Node::vote".to_owned()), early_reply());
        let story = example.story.as_mut().unwrap();
        story.candidate.push("log(</td><b>```\u{1b}[2J)".to_owned());
        DisputeRow {
            id: Id::of_candidate(&item, &example.digest),
            package: "demo".to_owned(),
            item,
            file: "src/lib.rs".into(),
            line: 7,
            state: DisputeState::Open,
            claim: "they differ".to_owned(),
            harm: None,
            source: "folder".to_owned(),
            origin: Origin::Imported,
            code: String::new(),
            departures: Vec::new(),
            disagreements: vec![Disagreement {
                reach: InputReach::Caller,
                class: Digest::of(["class"]),
                example,
                test: None,
                driver: None,
            }],
            failing_test: None,
            witness: None,
            fix: None,
            ruling: None,
            fixed: false,
            setbacks: Vec::new(),
            path: "src/lib.rs".into(),
        }
    }

    #[test]
    fn a_dispute_tells_its_story() {
        let text = row_with_story().text();
        let evidence = text.lines().skip(4).take_while(|it| !it.contains("ruling"));
        expect_test::expect![[r#"
            input, which a caller could make:
                term = 5
                injected: the 2nd call of net.send(3, …) fails
              effects:
                both:
                  self.disk.term() -> 4
                reference                   │ candidate
                self.disk.save(5) -> Ok(()) │ self.net.send(3)
                self.net.send(3)            │ log(</td><b>```�[2J)"#]]
        .assert_eq(evidence.collect_vec().join("\n").trim_start());
    }
}
