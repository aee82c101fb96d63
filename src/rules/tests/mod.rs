use std::collections::BTreeSet;
use std::fmt::Write;
use std::process::Command;

use super::catalogue::{FAMILIES, Rule};
use super::knowledge::read_facts;
use super::recipe::{Recipe, Step};
use super::rewriter::Rewriter;
use super::{Request, propose};
use crate::domain::{Attempt, Gate};
use crate::gates::source::Normalised;
use crate::gates::{guard, shape};
use crate::items::{Candidate, Inventory, Item};

/// A function `RULE__case` must be rewritten by that rule, and `RULE__refuses_case` must not.
/// One that `refuses_before_2024` or `refuses_since_2024` must be rewritten in the other editions.
const CASES: &str = include_str!("cases.rs.in");
const WORLD: &str = include_str!("world.rs.in");

fn source(edition: u16) -> String {
    let compiles = |line: &&str| edition >= 2021 || !line.ends_with("// Since 2021.");
    let cases: Vec<_> = CASES.lines().filter(compiles).collect();
    format!("{WORLD}{}\n", cases.join("\n"))
}

fn library(edition: u16) -> Inventory {
    Inventory::of_library(&source(edition), edition)
}

fn rules() -> impl Iterator<Item = &'static Rule> {
    FAMILIES.iter().copied().flatten()
}

/// The rule that a case is named for, and whether that rule must refuse it.
fn subject(case: &Item, edition: u16) -> Option<(&'static Rule, bool)> {
    let (name, situation) = case.ident.split_once("__")?;
    let rule = rules().find(|rule| rule.name == name);
    let rule = rule.unwrap_or_else(|| panic!("no rule is called `{name}`"));
    let other_editions = if edition < 2024 {
        "refuses_since_2024"
    } else {
        "refuses_before_2024"
    };
    Some((
        rule,
        situation.starts_with("refuses") && !situation.starts_with(other_editions),
    ))
}

fn apply(inventory: &Inventory, item: &Item, rule: &'static Rule) -> Option<String> {
    let facts = read_facts(inventory);
    let recipe = Recipe(vec![Step {
        rule,
        sites: u64::MAX,
    }]);
    let rewrite = Rewriter::new(inventory, &facts, item).follow(&recipe);
    (!rewrite.rules.is_empty()).then_some(rewrite.text)
}

fn offers(request: &Request, history: &[Attempt]) -> Vec<String> {
    let proposals = propose(request, request.inventory.named("handler"), history);
    proposals
        .into_iter()
        .flat_map(|proposal| proposal.code)
        .collect()
}

/// Builds every case beside its rewrites, by its own rule and by whole recipes, and runs them.
fn check_behaviour(edition: u16) {
    let inventory = library(edition);
    let facts = read_facts(&inventory);
    let (mut program, mut calls) = (source(edition), String::new());
    let (mut count, mut misjudged) = (0, Vec::new());
    for item in &inventory.items {
        let Some((rule, must_refuse)) = subject(item, edition) else {
            continue;
        };
        let own = apply(&inventory, item, rule);
        if own.is_none() != must_refuse {
            misjudged.push((&item.ident, own.clone()));
        }
        let rewriter = Rewriter::new(&inventory, &facts, item);
        let recipe = |number| Recipe::new(edition.into(), &item.id, number, &BTreeSet::new());
        let mixed = (0..4).map(|number| rewriter.follow(&recipe(number)).text);
        let mut texts: BTreeSet<_> = mixed.chain(own).collect();
        texts.remove(item.function.text());
        for text in texts {
            count += 1;
            let (name, rewritten) = (&item.ident, format!("rewritten_{count}"));
            writeln!(program, "{}", text.replacen(name, &rewritten, 1)).unwrap();
            calls +=
                &format!("compare({text:?}, &|w| show({name}(w)), &|w| show({rewritten}(w)));\n");
        }
    }
    assert!(misjudged.is_empty(), "{misjudged:#?}");
    writeln!(
        program,
        "fn main() {{\nstd::panic::set_hook(Box::new(|_| ()));\n{calls}}}"
    )
    .unwrap();
    let dir = tempfile::TempDir::new().unwrap();
    fs_err::write(dir.path().join("main.rs"), program).unwrap();
    let mut rustc = Command::new(std::env::var_os("RUSTC").unwrap_or("rustc".into()));
    rustc.args([
        "main.rs",
        "-Anon_snake_case",
        "-Adead_code",
        "-Dunused_parens",
        "-Dunused_braces",
    ]);
    rustc
        .arg(format!("--edition={edition}"))
        .current_dir(dir.path());
    for command in [&mut rustc, &mut Command::new(dir.path().join("main"))] {
        let output = command.output().unwrap();
        assert!(
            output.status.success(),
            "{}",
            String::from_utf8_lossy(&output.stderr)
        );
    }
}

#[test]
fn every_rule_has_a_case_to_rewrite_a_case_to_refuse_and_a_row_in_the_docs() {
    let inventory = library(2021);
    let subjects = inventory
        .items
        .iter()
        .filter_map(|item| subject(item, 2024));
    let tested: BTreeSet<_> = subjects
        .map(|(rule, refuses)| (rule.name, refuses))
        .collect();
    let required = rules().flat_map(|rule| [(rule.name, false), (rule.name, true)]);
    assert_eq!(tested, required.collect());

    let docs = include_str!("../../../docs/rules.md");
    let first_cells = docs.lines().filter(|line| line.starts_with("| `"));
    let first_cells = first_cells.filter_map(|line| line.split('|').nth(1));
    let names = first_cells.flat_map(|cell| cell.split('`').skip(1).step_by(2));
    let documented: BTreeSet<_> = names.collect();
    assert_eq!(documented, rules().map(|rule| rule.name).collect());
}

#[test]
fn every_rule_keeps_results_effects_drops_and_panics_and_refuses_what_it_must() {
    check_behaviour(2024);
}

#[test]
fn the_rules_hold_under_the_drop_order_and_paths_of_old_editions() {
    check_behaviour(2015);
}

#[test]
fn offers_pass_the_static_gates_and_the_first_two_are_far_apart() {
    let inventory = library(2021);
    let item = inventory.named("handler");
    let offers = offers(&Request::new(&inventory, 2, 0.2, 1), &[]);
    let tokens = |text: &str| Normalised::of(text, inventory.edition);
    for code in &offers {
        let function = &shape::judge(&inventory, item, code).unwrap();
        guard::judge(&inventory, Candidate { item, function }).unwrap();
        assert!(tokens(code).distance(&tokens(item.function.text())) >= 0.2);
        for comment in ["// Too old.", "/* the usual case */", "// Counted once."] {
            assert_eq!(code.matches(comment).count(), 1, "{code}");
        }
    }
    assert!(tokens(&offers[0]).distance(&tokens(&offers[1])) >= 0.2);
}

#[test]
fn the_same_seed_gives_the_same_bytes() {
    let with = |seed| offers(&Request::new(&library(2021), 2, 0.2, seed), &[]);
    assert_eq!(with(1), with(1));
    assert_ne!(with(1), with(2));
}

#[test]
fn only_a_compile_error_brings_a_second_round() {
    let inventory = library(2021);
    let request = Request::new(&inventory, 2, 0.0, 1);
    let first = offers(&request, &[]);
    let after = |gate: Gate| {
        let attempt = Attempt {
            code: first[0].clone(),
            rejection: Some(gate.reject("no")),
        };
        offers(&request, &[attempt])
    };
    assert!(after(Gate::Binary).is_empty());
    let retries = after(Gate::Compile);
    assert!(!retries.is_empty() && !retries.contains(&first[0]));
}

#[test]
fn a_name_with_another_meaning_stops_a_rule() {
    let rule = rules()
        .find(|rule| rule.name == "empty_without_first")
        .unwrap();
    let rewrites = |prelude: &str, function: &str| {
        let source = format!("{prelude} {function}(s: &BTreeSet<u8>) -> bool {{ s.is_empty() }}");
        let inventory = Inventory::of_library(&source, 2021);
        apply(&inventory, inventory.named("f"), rule).is_some()
    };
    assert!(rewrites("use std::collections::BTreeSet;", "fn f"));
    assert!(!rewrites("use other::BTreeSet;", "fn f"));
    assert!(!rewrites("use std::vec::Vec as BTreeSet;", "fn f"));
    assert!(!rewrites("struct BTreeSet<T>(T);", "fn f"));
    assert!(!rewrites("use other::*;", "fn f"));
    assert!(rewrites(
        "use other::*; use std::collections::BTreeSet;",
        "fn f"
    ));
    let mine = |implementor: &str| {
        let prelude = "trait Mine { fn first(self) {} } struct Own;";
        rewrites(&format!("{prelude} {implementor}"), "fn f")
    };
    assert!(mine("impl Mine for Own {}"));
    assert!(!mine("impl<T> Mine for T {}"));
    assert!(!mine("implement!(Mine for &BTreeSet<u8>);"));
    assert!(!rewrites("use std::collections::BTreeSet;", "const fn f"));
}
