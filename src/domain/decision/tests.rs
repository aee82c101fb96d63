use super::*;
use crate::domain::{Branch, Counterexample, Digest, Driven, Uncompared};

const DEFAULT: Policy = Policy {
    least_distance: None,
    least_evidence: None,
    strict: false,
    upholds_record: false,
};
const STRICT: Policy = Policy {
    strict: true,
    ..DEFAULT
};
const LOOSE: Policy = Policy {
    least_evidence: Some(Evidence::Tested),
    ..DEFAULT
};
const CHECK_LOOSE: Policy = Policy {
    upholds_record: true,
    ..LOOSE
};
const COMPARED: &str = "Accepted(Compared, Second)";

/// Of a candidate that passed every gate, after `change`.
#[track_caller]
fn check(policy: Policy, change: impl FnOnce(&mut Measurements, &mut Trial), expected: &str) {
    let mut trial = Trial {
        inputs: 100,
        ..Trial::default()
    };
    let mut measurements = Measurements {
        compile: Some(Ok(())),
        binary: Some(Ok(())),
        ..Measurements::default()
    };
    change(&mut measurements, &mut trial);
    measurements.trial = Some(trial);
    let decision = match decide(&measurements, &policy) {
        it if it.is_waiting() => "waits".to_owned(),
        Decision::Rejected(it) => format!("rejected by {}", it.gate),
        Decision::Disputed(_) => "disputed".to_owned(),
        other => format!("{other:?}"),
    };
    assert_eq!(decision, expected);
}

#[test]
fn what_only_drivers_reach_is_filed_only_as_compared() {
    check(LOOSE, |_, it| it.drivers = Some(Driven::Reach), COMPARED);
    for (drivers, expected) in [
        (Driven::Reach, "waits"),
        (Driven::Branches, "Accepted(Tested, Second)"),
    ] {
        let change = |_: &mut Measurements, trial: &mut Trial| {
            (trial.drivers, trial.uncompared) = (Some(drivers), Some(Uncompared::Unsteady));
        };
        check(LOOSE, change, expected);
    }
}

fn difference(reach: InputReach, class: &str) -> Disagreement {
    let (class, text) = (Digest::of([class]), String::new);
    let example = Counterexample {
        input: text(),
        reference: text(),
        candidate: text(),
        story: None,
        digest: class.clone(),
    };
    Disagreement {
        reach,
        class,
        example,
        test: None,
        driver: None,
    }
}

fn ruling(arbiter: Option<&str>, conclusion: Conclusion, confidence: f64) -> Vec<Ruling> {
    let (arbiter, covers) = (arbiter.map(str::to_owned), [Digest::of(["known"])].into());
    vec![Ruling {
        arbiter,
        conclusion,
        confidence,
        ground: String::new(),
        harm: None,
        invariant: None,
        covers,
    }]
}

fn filed(evidence: Evidence, standard: Standard) -> Standing {
    Standing::Filed(Record {
        evidence,
        standard,
        differs_on_forged_state: false,
    })
}

#[test]
fn nothing_is_accepted_before_every_stage_has_run() {
    check(STRICT, |_, _| {}, COMPARED);
    check(
        LOOSE,
        |it, _| it.compile = None,
        "Unjudged(Awaits(Compile))",
    );
    check(LOOSE, |it, _| it.binary = None, "Unjudged(Awaits(Binary))");
    let compiled = Measurements {
        compile: Some(Ok(())),
        ..Measurements::default()
    };
    assert_eq!(
        decide(&compiled, &LOOSE),
        Decision::Unjudged(Unjudged::Awaits(Stage::Probe))
    );
}

#[test]
fn the_lock_does_not_vouch_for_a_body_that_is_known_to_differ() {
    let soaked = |is_open: bool, rulings: Vec<Ruling>| {
        move |it: &mut Measurements, _: &mut Trial| {
            it.standing = filed(Evidence::Compared, Standard::Second);
            it.remembered = vec![difference(InputReach::Caller, "known")];
            (it.rests_on_record, it.is_in_dispute, it.rulings) = (true, is_open, rulings);
        }
    };
    let by_user = |conclusion| soaked(false, ruling(None, conclusion, 1.0));
    check(DEFAULT, soaked(true, Vec::new()), "disputed");
    check(
        DEFAULT,
        by_user(Conclusion::CandidateWrong),
        "rejected by agreement",
    );
    check(DEFAULT, by_user(Conclusion::Impossible), COMPARED);
}

#[test]
fn stored_inputs_speak_where_the_search_has_nothing_as_telling() {
    use InputReach::{Caller, Forged};
    let heeded = |own: &[InputReach], rulings, stored| {
        let mut trial = Trial {
            disagreements: own.iter().map(|it| difference(*it, "known")).collect(),
            ..Trial::default()
        };
        trial.replay.disagreements = vec![difference(stored, "stored")];
        let mut measured = Measurements {
            trial: Some(trial),
            rulings,
            ..Measurements::default()
        };
        measured.heed_stored_inputs();
        measured.disagreements().count() > own.len()
    };
    assert!(heeded(&[], Vec::new(), Forged));
    assert!(heeded(&[Forged], Vec::new(), Caller));
    assert!(heeded(
        &[Caller],
        ruling(None, Conclusion::Impossible, 1.0),
        Forged
    ));
    assert!(!heeded(&[Forged], Vec::new(), Forged));
    assert!(!heeded(&[Caller], Vec::new(), Caller));
}

#[test]
fn a_known_difference_is_never_filed() {
    for reach in [InputReach::Tests, InputReach::Caller, InputReach::Forged] {
        check(
            LOOSE,
            |_, trial| trial.disagreements = vec![difference(reach, "known")],
            "disputed",
        );
    }
    check(
        LOOSE,
        |it, _| it.departure = Some("a rule".into()),
        "disputed",
    );
}

#[test]
fn the_tests_rule_on_a_difference_unless_it_was_declared_or_they_are_flaky() {
    let fail = |trial: &mut Trial, kind| {
        trial.disagreements = vec![difference(InputReach::Caller, "known")];
        trial.rejection = Some(Gate::Tests.reject("why").of_kind(kind));
    };
    check(
        DEFAULT,
        |_, trial| fail(trial, RejectionKind::Fault),
        "rejected by agreement",
    );
    check(
        DEFAULT,
        |_, trial| fail(trial, RejectionKind::Flakiness),
        "disputed",
    );
    check(
        DEFAULT,
        |it, trial| {
            fail(trial, RejectionKind::Fault);
            it.departure = Some("a rule".into())
        },
        "disputed",
    );
    check(
        DEFAULT,
        |_, trial| trial.rejection = Some(Gate::Tests.reject("why")),
        "rejected by tests",
    );
    check(
        DEFAULT,
        |it, _| it.variant_fault = Some(Gate::Tests.reject("why")),
        "rejected by tests",
    );
}

#[test]
fn a_departure_is_heard_from_a_candidate_that_could_not_be_filed() {
    for (gate, expected) in [
        (Gate::Source, "disputed"),
        (Gate::Guard, "disputed"),
        (Gate::Shape, "rejected by shape"),
    ] {
        check(
            DEFAULT,
            |it, _| {
                (it.static_fault, it.departure) = (Some(gate.reject("why")), Some("a rule".into()))
            },
            expected,
        );
    }
    check(
        DEFAULT,
        |it, _| (it.static_fault, it.is_in_dispute) = (Some(Gate::Source.reject("why")), true),
        "rejected by source",
    );
}

#[test]
fn only_a_firm_ruling_against_the_candidate_sends_it_back() {
    let model = Some("model");
    for (policy, rulings, expected) in [
        (
            DEFAULT,
            ruling(model, Conclusion::CandidateWrong, 0.9),
            "rejected by agreement",
        ),
        (
            DEFAULT,
            ruling(model, Conclusion::BothAcceptable, 0.9),
            "rejected by agreement",
        ),
        (
            DEFAULT,
            ruling(model, Conclusion::CandidateWrong, 0.6),
            "disputed",
        ),
        (
            DEFAULT,
            ruling(model, Conclusion::ReferenceWrong, 1.0),
            "disputed",
        ),
        (
            DEFAULT,
            ruling(model, Conclusion::Impossible, 1.0),
            "disputed",
        ),
        (
            STRICT,
            ruling(model, Conclusion::CandidateWrong, 1.0),
            "disputed",
        ),
        (
            STRICT,
            ruling(None, Conclusion::CandidateWrong, 1.0),
            "rejected by agreement",
        ),
        (STRICT, ruling(None, Conclusion::Impossible, 1.0), COMPARED),
    ] {
        check(
            policy,
            |it, trial| {
                (it.rulings, trial.disagreements) =
                    (rulings, vec![difference(InputReach::Forged, "known")])
            },
            expected,
        );
    }
}

#[test]
fn a_ruling_covers_no_other_difference() {
    let (against, found) = (
        ruling(Some("model"), Conclusion::BothAcceptable, 1.0),
        ["known", "other"].map(|it| difference(InputReach::Caller, it)),
    );
    check(
        DEFAULT,
        |it, trial| (it.rulings, trial.disagreements) = (against, found.into()),
        "disputed",
    );
    check(
        LOOSE,
        |_, trial| trial.uncompared = Some(Uncompared::MoreDifferences),
        "disputed",
    );
    let rulings = ruling(None, Conclusion::Impossible, 1.0);
    check(
        DEFAULT,
        |it, trial| {
            (it.rulings, trial.disagreements) =
                (rulings, vec![difference(InputReach::Forged, "other")])
        },
        "disputed",
    );
}

#[test]
fn a_search_that_misses_a_known_difference_does_not_end_it() {
    let known = || vec![difference(InputReach::Caller, "known")];
    check(LOOSE, |it, _| it.remembered = known(), "disputed");
    check(
        LOOSE,
        |it, _| (it.remembered, it.may_be_fixed) = (known(), true),
        COMPARED,
    );
    check(
        LOOSE,
        |it, trial| {
            (it.remembered, it.may_be_fixed, trial.uncompared) =
                (known(), true, Some(Uncompared::Platform))
        },
        "disputed",
    );
}

#[test]
fn compared_needs_every_branch_of_both_sides() {
    check(DEFAULT, |_, trial| trial.branches.unrun = vec![1], "waits");
    check(
        DEFAULT,
        |_, trial| trial.reference_branches.unrun = vec![1],
        "waits",
    );
    check(
        DEFAULT,
        |_, trial| trial.uncompared = Some(Uncompared::Platform),
        "waits",
    );
    check(
        LOOSE,
        |_, trial| trial.branches.unrun = vec![1],
        "Accepted(Tested, Second)",
    );
    for (ruled, expected) in [(Branch::Body(1), COMPARED), (Branch::Reference(1), "waits")] {
        check(
            DEFAULT,
            |it, trial| (it.unreachable, trial.branches.unrun) = ([ruled].into(), vec![1]),
            expected,
        );
    }
}

#[test]
fn nothing_is_filed_beside_a_reference_that_is_blamed() {
    check(LOOSE, |it, _| it.reference_is_blamed = true, "waits");
}

#[test]
fn check_never_passes_on_less_than_the_lock_records() {
    for (policy, recorded, expected) in [
        (DEFAULT, Evidence::Compared, "waits"),
        (CHECK_LOOSE, Evidence::Compared, "waits"),
        (LOOSE, Evidence::Compared, "Accepted(Tested, Second)"),
        (DEFAULT, Evidence::Tested, "Accepted(Tested, Second)"),
    ] {
        let standing = filed(recorded, Standard::Second);
        check(
            policy,
            |it, trial| (it.standing, trial.uncompared) = (standing, Some(Uncompared::Platform)),
            expected,
        );
    }
}

#[test]
fn a_recent_rule_rejects_all_but_an_earlier_releases_body() {
    for (standing, expected) in [
        (Standing::New, "rejected by guard"),
        (Standing::Stale, "rejected by guard"),
        (
            filed(Evidence::Compared, Standard::Second),
            "rejected by guard",
        ),
        (
            filed(Evidence::Compared, Standard::First),
            "Accepted(Compared, First)",
        ),
    ] {
        let fault = Some(Gate::Guard.reject("why"));
        check(
            DEFAULT,
            |it, _| (it.standing, it.recent_fault) = (standing, fault),
            expected,
        );
    }
}

#[test]
fn a_copy_is_compared_before_it_is_rejected() {
    let old = filed(Evidence::Compared, Standard::First);
    for (standing, reach, expected) in [
        (Standing::New, None, "rejected by source"),
        (Standing::New, Some(InputReach::Caller), "disputed"),
        (old, None, "Accepted(Compared, First)"),
    ] {
        let change = |it: &mut Measurements, trial: &mut Trial| {
            (it.standing, it.recent_fault) = (standing, Some(Gate::Source.reject("why")));
            (trial.disagreements).extend(reach.map(|it| difference(it, "known")));
        };
        check(DEFAULT, change, expected);
    }
}

#[test]
fn a_body_may_keep_what_the_least_distance_leaves() {
    let most_kept = |least_distance, standing| {
        let policy = Policy {
            least_distance,
            ..DEFAULT
        };
        policy.most_kept(standing)
    };
    let [old, recent] = [Standard::First, Standard::Second].map(|it| filed(Evidence::Compared, it));
    assert_eq!(most_kept(None, Standing::New), 0.8);
    assert_eq!(most_kept(Some(0.5), Standing::New), 0.8);
    assert_eq!(most_kept(Some(0.0), Standing::New), 1.0);
    assert_eq!(most_kept(None, old), 0.8);
    assert_eq!(most_kept(None, recent), 1.0);
}

#[test]
fn changed_effects_count_only_where_no_comparison_has_seen_them() {
    let old = filed(Evidence::Tested, Standard::First);
    let doubt = || Some(Uncompared::Unsteady);
    for (policy, standing, uncompared, expected) in [
        (LOOSE, Standing::New, doubt(), "rejected by guard"),
        (LOOSE, Standing::New, None, "Accepted(Tested, Second)"),
        (DEFAULT, Standing::New, doubt(), "waits"),
        (DEFAULT, old, doubt(), "Accepted(Tested, First)"),
    ] {
        let change = |it: &mut Measurements, trial: &mut Trial| {
            (it.standing, it.changed_effects) = (standing, Some("it drops `sync`".into()));
            (trial.uncompared, trial.branches.unrun) = (uncompared, vec![0]);
        };
        check(policy, change, expected);
    }
}

#[test]
fn an_earlier_releases_body_fails_only_on_a_real_difference_or_lost_evidence() {
    let old = filed(Evidence::Compared, Standard::First);
    let differs = |reach| vec![difference(reach, "known")];
    check(DEFAULT, |it, _| it.standing = old, COMPARED);
    check(
        DEFAULT,
        |it, trial| (it.standing, trial.branches.unrun) = (old, vec![0]),
        "Accepted(Compared, First)",
    );
    check(
        DEFAULT,
        |it, trial| (it.standing, trial.disagreements) = (old, differs(InputReach::Forged)),
        "Accepted(Compared, First)",
    );
    check(
        DEFAULT,
        |it, trial| (it.standing, trial.disagreements) = (old, differs(InputReach::Caller)),
        "disputed",
    );
    check(
        DEFAULT,
        |it, trial| (it.standing, trial.uncompared) = (old, Some(Uncompared::Platform)),
        "waits",
    );
}

#[test]
fn a_warning_hides_no_difference_and_a_cost_fails_only_todays_bodies() {
    let lint = Gate::Compile.reject("why").of_kind(RejectionKind::Lint);
    let differs = |measured: &mut Measurements, trial: &mut Trial| {
        measured.compile = Some(Err(lint));
        trial
            .disagreements
            .push(difference(InputReach::Caller, "one"));
    };
    check(DEFAULT, differs, "disputed");
    for (standing, expected) in [
        (Standing::New, "rejected by cost"),
        (
            filed(Evidence::Compared, Standard::Second),
            "rejected by cost",
        ),
        (
            filed(Evidence::Compared, Standard::First),
            "Accepted(Compared, First)",
        ),
    ] {
        let costs = |measured: &mut Measurements, trial: &mut Trial| {
            (measured.standing, trial.cost_fault) = (standing, Some(Gate::Cost.reject("why")));
        };
        check(DEFAULT, costs, expected);
    }
}

#[test]
fn only_an_unchanged_body_is_excused_when_the_world_has_changed() {
    let unchanged = filed(Evidence::Compared, Standard::Second);
    let lint = || {
        Some(Err(Gate::Compile
            .reject("why")
            .of_kind(RejectionKind::Lint)))
    };
    for (standing, unreached, converged, linted) in [
        (
            Standing::New,
            "rejected by reach",
            "rejected by binary",
            "rejected by compile",
        ),
        (
            unchanged,
            r#"Unjudged(Unreached("why"))"#,
            r#"Unjudged(Converged("why"))"#,
            COMPARED,
        ),
    ] {
        check(
            DEFAULT,
            |it, trial| {
                (it.standing, trial.rejection) = (standing, Some(Gate::Reach.reject("why")))
            },
            unreached,
        );
        check(
            DEFAULT,
            |it, _| (it.standing, it.binary) = (standing, Some(Err(Gate::Binary.reject("why")))),
            converged,
        );
        check(
            DEFAULT,
            |it, _| (it.standing, it.compile) = (standing, lint()),
            linted,
        );
    }
}

#[test]
fn a_candidate_must_differ_from_its_siblings_and_under_strict_add_no_recursion() {
    let sibling = |source_distance, has_same_machine_code| {
        vec![Sibling {
            variant: "variant_b".parse().unwrap(),
            source_distance,
            has_same_machine_code,
        }]
    };
    check(
        DEFAULT,
        |it, _| it.siblings = sibling(0.1, false),
        "rejected by source",
    );
    check(
        DEFAULT,
        |it, _| it.siblings = sibling(0.5, true),
        "rejected by binary",
    );
    check(
        STRICT,
        |it, _| it.adds_recursion = true,
        "rejected by agreement",
    );
}
