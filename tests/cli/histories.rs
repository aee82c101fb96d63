//! Plays random histories of a crate's upkeep. After each step, either `check --quick` fails or
//! every body has every fix, and whatever was once in a variant can still be found.
//!
//! `CARGO_DIVERSIFY_HISTORIES=20 cargo test --test cli histories` plays more of them.

use std::collections::BTreeSet;
use std::fs;
use std::ops::Range;

use itertools::Itertools;
use proptest::prelude::*;
use proptest::strategy::ValueTree;
use proptest::test_runner::{RngSeed, TestRunner};
use regex::Regex;

use crate::fixture::{Fixture, Ran};

const HISTORIES: u64 = 2;
const ROUNDS: usize = 4;

const LIBRARY: &str = "src/lib.rs";
const VARIANT: &str = "src/variant_a/lib.rs";

/// Each fix, edit, comment and candidate holds a number of its own, of this form.
const MARK: &str = r"\b7\d{3}\b";

const REFERENCE: &str = "\
pub fn holders(acks: &[u64], index: u64) -> usize {
    let mut count = 0;
    for ack in acks {
        if *ack >= index {
            count += 1;
        }
    }
    count
}

pub fn highest(acks: &[u64], index: u64) -> u64 {
    let mut best = index;
    for ack in acks {
        if *ack > best {
            best = *ack;
        }
    }
    best
}

#[test]
fn the_acks_are_read() {
    assert_eq!(holders(&[3, 5, 4], 4), 2);
    assert_eq!(highest(&[3, 5, 4], 4), 5);
}
";

/// The names only ever grow at their ends.
struct Function {
    name: &'static str,
    local: &'static str,
    returns: &'static str,
    other_way: &'static str,
}

impl std::fmt::Debug for Function {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(self.name)
    }
}

const FUNCTIONS: [&Function; 2] = [
    &Function {
        name: "holders",
        local: "count",
        returns: "usize",
        other_way: "acks.len() - acks.iter().filter(|it| **it < index).count()",
    },
    &Function {
        name: "highest",
        local: "best",
        returns: "u64",
        other_way: "std::collections::BinaryHeap::from(acks.to_vec()).pop().unwrap_or(0).max(index)",
    },
];

#[derive(Clone, Debug)]
enum Step {
    /// No test and no comparison can see it.
    Fix(&'static Function),
    /// It has nothing to do with any fix.
    Edit(&'static Function),
    Comment(&'static Function),
    RenameLocal(&'static Function),
    RenameFunction(&'static Function),
    Format(usize),
    Sync,
    PortAndKeep(&'static Function),
    /// The author has seen every fix.
    RunFresh,
    /// The folder holds the first candidates that were filed.
    RunAgain,
    RemoveBody(&'static Function),
    RemoveAll,
    Merge(Vec<Step>, Vec<Step>),
}

fn history() -> impl Strategy<Value = Vec<Step>> {
    let function = || prop::sample::select(FUNCTIONS.to_vec());
    let changes = || {
        let change = prop_oneof![
            3 => function().prop_map(Step::Fix),
            2 => function().prop_map(Step::Edit),
            1 => function().prop_map(Step::Comment),
            2 => function().prop_map(Step::RenameLocal),
            1 => function().prop_map(Step::RenameFunction),
            1 => (50..120_usize).prop_map(Step::Format),
            1 => function().prop_map(Step::RemoveBody),
        ];
        prop::collection::vec(change, 1..4)
    };
    let round = || {
        let command = prop_oneof![
            3 => Just(vec![Step::Sync]),
            2 => function().prop_map(|it| vec![Step::PortAndKeep(it)]),
            2 => Just(vec![Step::RunFresh]),
            3 => Just(vec![Step::RunAgain]),
            1 => Just(vec![Step::RemoveAll, Step::RunFresh]),
        ];
        (changes(), command).prop_map(|(changes, command)| [changes, command].concat())
    };
    let merge = (round(), changes()).prop_map(|(side, main)| vec![Step::Merge(side, main)]);
    prop::collection::vec(prop_oneof![3 => round(), 1 => merge], ROUNDS).prop_map(|it| it.concat())
}

/// What the player knows of one branch.
#[derive(Clone, Default)]
struct Memory {
    /// The marks that have been in the variant.
    marks: BTreeSet<String>,
    /// For each function, the first lines of the first candidate that was filed.
    filed: [Option<String>; 2],
}

struct Player {
    fixture: Fixture,
    memory: Memory,
    last_mark: usize,
    log: String,
    /// How often `check --quick` has passed on a body whose reference had a fix.
    fixes_seen: usize,
}

impl Player {
    fn play(&mut self, step: &Step) {
        self.log += &format!("\n== {step:?}\n");
        self.last_mark += 1;
        let mark = self.last_mark;
        match step {
            Step::Fix(it) => self.insert(LIBRARY, it, &fix(&mark.to_string())),
            Step::Edit(it) => self.insert(VARIANT, it, &harmless(mark)),
            Step::Comment(it) => self.insert(VARIANT, it, &format!("// Read as {mark}.")),
            Step::RenameLocal(it) => self.rename(it.local),
            Step::RenameFunction(it) => self.rename(it.name),
            Step::Format(width) => {
                let args = format!("fmt -- --config max_width={width}");
                self.fixture.cargo(&args).exits(0);
            }
            Step::Sync => self.run("sync"),
            Step::PortAndKeep(it) => {
                (self.missing_fixes(it).iter())
                    .for_each(|mark| self.insert(VARIANT, it, &fix(mark)));
                self.run(&format!("sync --keep ^{}", it.name));
            }
            Step::RunFresh => self.offer(Default::default()),
            Step::RunAgain => self.offer(self.memory.filed.clone()),
            Step::RemoveBody(it) => self.run(&format!("remove --force --item ^{}", it.name)),
            Step::RemoveAll => {
                self.run("remove --force");
                // The crate starts afresh, and nothing is barred.
                self.memory.filed = Default::default();
            }
            Step::Merge(side, main) => self.merge(side, main),
        }
        self.verify();
    }

    fn verify(&mut self) {
        self.memory.marks.extend(marks(&self.read(VARIANT)));
        let places = ["src", ".diversify", "target/diversify/removed"];
        let files = places.map(|it| walkdir::WalkDir::new(self.fixture.path(it)));
        let texts = (files.into_iter().flatten().flatten())
            .filter_map(|it| fs::read_to_string(it.path()).ok());
        let lost = &self.memory.marks - &marks(&String::from_iter(texts));
        assert!(lost.is_empty(), "{lost:?} are lost:{}", self.log);

        let ran = self.fixture.run("check --quick");
        self.log += &format!("check --quick: {:?}\n", ran.code);
        if ran.code != Some(0) {
            return assert_eq!(ran.code, Some(100), "{}{}", self.log, ran.stderr);
        }
        for function in FUNCTIONS
            .into_iter()
            .filter(|it| self.code(VARIANT, it).is_some())
            .collect_vec()
        {
            let (missing, name) = (self.missing_fixes(function), function.name);
            assert!(missing.is_empty(), "{name} lacks {missing:?}:{}", self.log);
            self.fixes_seen += usize::from(!self.marks_in(LIBRARY, function).is_empty());
        }
    }

    /// Writes a new candidate for each function that `earlier` has none for.
    fn offer(&mut self, earlier: [Option<String>; 2]) {
        let (mut source, mut offered) = (String::new(), Vec::new());
        for (function, earlier) in FUNCTIONS.into_iter().zip(earlier) {
            self.last_mark += 1;
            let fixes = self
                .marks_in(LIBRARY, function)
                .iter()
                .map(|it| fix(it))
                .join("\n");
            let lines = earlier.unwrap_or(harmless(self.last_mark) + &fixes);
            let reference = self.code(LIBRARY, function).unwrap();
            let Function {
                returns, other_way, ..
            } = function;
            let name = reference.split('(').next().unwrap();
            source += &format!(
                "pub {name}(acks: &[u64], index: u64) -> {returns} {{\n{lines}\n{other_way}\n}}\n"
            );
            offered.push(lines);
        }
        self.fixture.candidates("author", &source);
        self.run("--variants 1 --from ../author");
        let in_variant = marks(&self.read(VARIANT));
        for (filed, lines) in self.memory.filed.iter_mut().zip(offered) {
            if marks(&lines).is_subset(&in_variant) {
                filed.get_or_insert(lines);
            }
        }
    }

    /// A conflict in the lock is left to the tool. One in any other file ends the merge.
    fn merge(&mut self, side: &[Step], main: &[Step]) {
        let commit = |player: &Self| {
            player.git("add -A").exits(0);
            player.git("commit -q --allow-empty -m step").exits(0);
        };
        commit(self);
        let before = self.memory.clone();
        self.git("checkout -q -B side").exits(0);
        side.iter().for_each(|step| self.play(step));
        commit(self);
        let of_side = std::mem::replace(&mut self.memory, before);
        self.git("checkout -q main").exits(0);
        main.iter().for_each(|step| self.play(step));
        commit(self);
        self.log += &self.git("merge --no-edit side").stdout;
        let conflicts = self.git("diff --name-only --diff-filter=U").stdout;
        if conflicts.lines().all(|file| file == "diversify.lock") {
            commit(self);
            self.memory.marks.extend(of_side.marks);
            self.memory.filed = of_side.filed;
        } else {
            self.git("merge --abort").exits(0);
        }
    }

    fn run(&mut self, args: &str) {
        let ran = self.fixture.run(args);
        self.log += &ran.stderr;
        assert!(matches!(ran.code, Some(0 | 1 | 100)), "{}", self.log);
    }

    fn git(&self, args: &str) -> Ran {
        let mut git = self.fixture.isolated("git");
        git.envs([
            ("GIT_CONFIG_GLOBAL", "/dev/null"),
            ("GIT_CONFIG_NOSYSTEM", "1"),
        ]);
        git.args([
            "-c",
            "user.name=test",
            "-c",
            "user.email=test@example.invalid",
        ]);
        Ran::of(git.args(args.split(' ')))
    }

    fn rename(&self, start: &str) {
        let word = Regex::new(&format!(r"\b{start}\w*")).unwrap();
        (self.fixture).write(LIBRARY, &*word.replace_all(&self.read(LIBRARY), "${0}_x"));
    }

    /// Makes `line` the first of the function, if the file has that.
    fn insert(&self, file: &str, function: &Function, line: &str) {
        let mut text = self.read(file);
        if let Some(Range { start, .. }) = find(&text, function) {
            let brace = start + text[start..].find('{').unwrap();
            text.insert_str(brace + 1, &format!("\n    {line}"));
            self.fixture.write(file, text);
        }
    }

    fn missing_fixes(&self, function: &Function) -> BTreeSet<String> {
        &self.marks_in(LIBRARY, function) - &self.marks_in(VARIANT, function)
    }

    fn marks_in(&self, file: &str, function: &Function) -> BTreeSet<String> {
        marks(&self.code(file, function).unwrap_or_default())
    }

    fn code(&self, file: &str, function: &Function) -> Option<String> {
        let text = self.read(file);
        Some(text[find(&text, function)?].to_owned())
    }

    fn read(&self, file: &str) -> String {
        fs::read_to_string(self.fixture.path(file)).unwrap_or_default()
    }
}

fn find(text: &str, function: &Function) -> Option<Range<usize>> {
    let start = text.find(&format!("fn {}", function.name))?;
    Some(start..start + text[start..].find("\n}")?)
}

fn marks(text: &str) -> BTreeSet<String> {
    let mark = Regex::new(MARK).unwrap();
    (mark.find_iter(text).map(|it| it.as_str().to_owned())).collect()
}

/// It changes the result for one index, which no search will guess.
fn fix(mark: &str) -> String {
    format!("let index = index ^ u64::from(index.wrapping_mul(0x9e37_79b9_7f4a_7c15) == {mark});")
}

fn harmless(mark: usize) -> String {
    format!("let index = index.wrapping_add({mark}).wrapping_sub({mark});")
}

#[test]
fn no_history_loses_a_fix_a_body_or_an_edit() {
    let count =
        std::env::var("CARGO_DIVERSIFY_HISTORIES").map_or(HISTORIES, |it| it.parse().unwrap());
    let mut player = Player {
        fixture: Fixture::library(REFERENCE),
        memory: Memory::default(),
        last_mark: 7000,
        log: String::new(),
        fixes_seen: 0,
    };
    player.fixture.write(".gitignore", "target\n");
    player.play(&Step::RunFresh);
    assert!(
        player.memory.filed.iter().all(Option::is_some),
        "{}",
        player.log
    );
    for args in [
        "init -q -b main",
        "add -A",
        "commit -q -m first",
        "tag first",
    ] {
        player.git(args).exits(0);
    }
    let first = player.memory.clone();
    for seed in 0..count {
        player.git("reset -q --hard first").exits(0);
        player.git("clean -q -d -f -x -e target").exits(0);
        fs::remove_dir_all(player.fixture.path("target/diversify/removed")).ok();
        (player.memory, player.last_mark) = (first.clone(), 7100);
        player.log = format!("\nhistory {seed}");
        let mut runner = TestRunner::new(ProptestConfig {
            rng_seed: RngSeed::Fixed(seed),
            ..ProptestConfig::default()
        });
        for step in history().new_tree(&mut runner).unwrap().current() {
            player.play(&step);
        }
        println!("{}", player.log);
    }
    assert!(player.fixes_seen > 0, "no history brought a fix to a body");
}
