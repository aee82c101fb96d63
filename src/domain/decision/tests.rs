use super::*;

const STRICT: Policy = Policy {
    least_distance: None,
    least_evidence: Some(Evidence::Compared),
    strict: true,
};

fn trial() -> Trial {
    Trial {
        rejection: None,
        evidence: Evidence::Compared,
        uncompared: None,
        inputs: 100,
        branches: Default::default(),
        forged: None,
        disagreements: Vec::new(),
    }
}

/// Of a candidate that passed every gate, after `change`.
#[track_caller]
fn check(policy: Policy, change: impl FnOnce(&mut Measurements), expected: &str) {
    let mut measurements = Measurements {
        compile: Some(Ok(())),
        trial: Some(trial()),
        binary: Some(Ok(())),
        ..Measurements::default()
    };
    change(&mut measurements);
    let decision = match decide(&measurements, &policy) {
        Decision::Rejected(it) => format!("rejected by {}", it.gate),
        Decision::Disputed(_) => "disputed".to_owned(),
        other => format!("{other:?}"),
    };
    assert_eq!(decision, expected);
}

fn failing(gate: Gate) -> Option<Trial> {
    Some(Trial {
        rejection: Some(gate.reject("why")),
        ..trial()
    })
}

#[test]
fn nothing_is_accepted_before_every_stage_has_run() {
    check(STRICT, |_| {}, "Accepted(Compared)");
    check(STRICT, |it| it.compile = None, "Unjudged(Awaits(Compile))");
    check(STRICT, |it| it.trial = None, "Unjudged(Awaits(Probe))");
    check(STRICT, |it| it.binary = None, "Unjudged(Awaits(Binary))");
}

#[test]
fn a_difference_is_disputed_and_a_failing_test_rejects() {
    check(STRICT, |it| it.trial = failing(Gate::Agreement), "disputed");
    check(
        STRICT,
        |it| it.trial = failing(Gate::Tests),
        "rejected by tests",
    );
    check(
        STRICT,
        |it| it.variant_fault = Some(Gate::Tests.reject("why")),
        "rejected by tests",
    );
}

#[test]
fn only_an_unchanged_body_is_excused_when_the_world_has_changed() {
    for (standing, unreached, converged) in [
        (Standing::New, "rejected by reach", "rejected by binary"),
        (Standing::Stale, "rejected by reach", "rejected by binary"),
        (
            Standing::Filed,
            r#"Unjudged(Unreached("why"))"#,
            r#"Unjudged(Converged("why"))"#,
        ),
    ] {
        let binary = Some(Err(Gate::Binary.reject("why")));
        check(
            STRICT,
            |it| (it.standing, it.trial) = (standing, failing(Gate::Reach)),
            unreached,
        );
        check(
            STRICT,
            |it| (it.standing, it.binary) = (standing, binary),
            converged,
        );
    }
}

#[test]
fn a_new_lint_counts_only_against_a_new_candidate() {
    let lint = || {
        Some(Err(Gate::Compile
            .reject("why")
            .of_kind(RejectionKind::Lint)))
    };
    check(STRICT, |it| it.compile = lint(), "rejected by compile");
    check(
        STRICT,
        |it| (it.standing, it.compile) = (Standing::Filed, lint()),
        "Accepted(Compared)",
    );
}

#[test]
fn a_candidate_must_differ_from_its_siblings() {
    let sibling = |source_distance, has_same_machine_code| {
        let variant = "variant_b".parse().unwrap();
        vec![Sibling {
            variant,
            source_distance,
            has_same_machine_code,
        }]
    };
    check(
        STRICT,
        |it| it.siblings = sibling(0.1, false),
        "rejected by source",
    );
    check(
        STRICT,
        |it| it.siblings = sibling(0.5, true),
        "rejected by binary",
    );
    check(
        STRICT,
        |it| (it.standing, it.siblings) = (Standing::Filed, sibling(0.1, false)),
        "Accepted(Compared)",
    );
}

#[test]
fn the_policy_weighs_a_trial_and_a_record_alike() {
    let tested = || {
        Some(Trial {
            evidence: Evidence::Tested,
            ..trial()
        })
    };
    let forged = Some(Record {
        evidence: Evidence::Compared,
        differs_on_forged_state: true,
    });
    check(
        Policy::default(),
        |it| it.trial = tested(),
        "Accepted(Tested)",
    );
    check(STRICT, |it| it.trial = tested(), "rejected by agreement");
    check(STRICT, |it| it.record = forged, "rejected by agreement");
    check(
        STRICT,
        |it| it.adds_recursion = true,
        "rejected by agreement",
    );
}
