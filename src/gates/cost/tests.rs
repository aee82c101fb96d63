use expect_test::expect;

use super::*;

type Count = fn(u64) -> u64;

const FLAT: Count = |_| 40;
const LOGARITHMIC: Count = |n| 300 * u64::from(n.ilog2());
const LINEAR: Count = |n| 500 + 12 * n;
const SORTING: Count = |n| 60 * n * u64::from(n.ilog2());
const QUADRATIC: Count = |n| 4 * n * n;

fn ladder(cost: fn(u64) -> Cost, [reference, candidate]: [Count; 2]) -> Ladder {
    let rung = |length| Rung {
        length,
        reference: cost(reference(length)),
        candidate: cost(candidate(length)),
    };
    Ladder {
        what: "votes".to_owned(),
        is_text: false,
        rungs: [20, 80, 320, 1280].map(rung).into(),
    }
}

fn steps(steps: u64) -> Cost {
    Cost {
        steps,
        ..Cost::default()
    }
}

fn judged(ladders: impl IntoIterator<Item = Ladder>) -> Verdict {
    judge(&Comparison {
        ladders: ladders.into_iter().collect(),
        ..Comparison::default()
    })
}

#[test]
fn only_a_steeper_kind_of_growth_is_rejected() {
    let kinds = [
        (0, FLAT),
        (0, LOGARITHMIC),
        (1, LINEAR),
        (1, SORTING),
        (2, QUADRATIC),
    ];
    for (reference, candidate) in kinds.into_iter().cartesian_product(kinds) {
        let verdict = judged([ladder(steps, [reference.1, candidate.1])]);
        assert_eq!(verdict.is_err(), candidate.0 > reference.0, "{verdict:?}");
    }
}

#[test]
fn a_rejection_has_the_figures() {
    let rejection = judged([ladder(steps, [SORTING, QUADRATIC])]).unwrap_err();
    expect![[r#"
        its steps grow faster than the reference's with the length of `votes`: the growth is quadratic
        steps, with so many elements added:
        elements           20         80        320       1280
        reference        4800      28800     153600     768000
        candidate        1600      25600     409600    6553600
    "#]].assert_eq(&format!("{}\n{}\n", rejection.reason, rejection.detail));
}

#[test]
fn worst_case_stands_against_worst_case() {
    let stops_early = ladder(steps, [FLAT, LINEAR]);
    let scans = ladder(steps, [LINEAR, LINEAR]);
    assert!(judged([stops_early.clone(), scans.clone()]).is_ok());
    let what = "peers".to_owned();
    assert!(judged([stops_early, Ladder { what, ..scans }]).is_err());
}

#[test]
fn one_jump_is_no_growth() {
    let jumps: Count = |n| if n > 1000 { 50_000 } else { 40 };
    assert!(judged([ladder(steps, [FLAT, jumps])]).is_ok());
    let sorts_runs: Count = |n| [4317, 1104, 6695, 96_335][(n / 20).ilog2() as usize / 2];
    assert!(judged([ladder(steps, [LINEAR, sorts_runs])]).is_ok());
}

#[test]
fn a_copy_is_allowed_beside_a_scan_and_a_deep_stack_is_not() {
    let beside_a_scan = |cost: fn(u64) -> Cost, own: Count| {
        let mut ladder = ladder(cost, [|_| 0, own]);
        for rung in &mut ladder.rungs {
            rung.reference.steps = 10_000 * rung.length;
            rung.candidate.steps = rung.reference.steps;
        }
        judged([ladder]).map_err(|it| it.reason)
    };
    let memory = |allocated| Cost {
        allocated,
        ..Cost::default()
    };
    let stack = |it| Cost {
        stack: 8 * it,
        ..Cost::default()
    };
    assert_eq!(beside_a_scan(memory, LINEAR), Ok(()));
    assert!(beside_a_scan(memory, QUADRATIC).is_err_and(|it| it.contains("memory grows")));
    assert_eq!(beside_a_scan(stack, LOGARITHMIC), Ok(()));
    assert!(beside_a_scan(stack, LINEAR).is_err_and(|it| it.contains("stack grows")));
}
