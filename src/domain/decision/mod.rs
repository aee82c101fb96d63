//! The one decision: what becomes of a candidate, given what the gates measured.

use super::{Evidence, Gate, Rejection, RejectionKind, Trial, Variant, Verdict};

const DEFAULT_LEAST_DISTANCE: f64 = 0.2;

pub const RECURSION: &str =
    "it recurses and the reference does not, so a large input may overflow the stack";

/// What the user asks of a body. A change to it needs no new build.
#[derive(Clone, Copy, Debug, Default)]
pub struct Policy {
    pub least_distance: Option<f64>,
    pub least_evidence: Option<Evidence>,
    pub strict: bool,
}

/// What a candidate has behind it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Standing {
    /// It is new, or the user changed it.
    #[default]
    New,
    /// It is a body whose reference has changed.
    Stale,
    /// It is a body, and neither it nor its reference has changed.
    Filed,
}

/// What the gates have found so far. A stage that has not run is `None`.
#[derive(Clone, Debug, Default)]
pub struct Measurements {
    pub standing: Standing,
    /// What `shape`, `guard` or `source` has against it.
    pub static_fault: Option<Rejection>,
    pub adds_recursion: bool,
    /// What the lock says of it, where that must stand in for a trial.
    pub record: Option<Record>,
    pub compile: Option<Verdict>,
    pub trial: Option<Trial>,
    pub binary: Option<Verdict>,
    /// The item's bodies in other variants.
    pub siblings: Vec<Sibling>,
    /// What the test of its whole variant has against it.
    pub variant_fault: Option<Rejection>,
}

#[derive(Clone, Copy, Debug)]
pub struct Record {
    pub evidence: Evidence,
    pub differs_on_forged_state: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct Sibling {
    pub variant: Variant,
    pub source_distance: f64,
    pub has_same_machine_code: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Decision {
    Accepted(Evidence),
    Rejected(Rejection),
    /// It differs from the reference, and either may be the one that is wrong.
    Disputed(Rejection),
    Unjudged(Unjudged),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Unjudged {
    Awaits(Stage),
    /// These features and tests do not run this body, which was accepted under others.
    Unreached(String),
    /// This body was accepted, and its machine code no longer differs.
    Converged(String),
}

/// The gates that build, in the order in which they run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    Compile,
    Probe,
    Binary,
}

pub fn decide(measurements: &Measurements, policy: &Policy) -> Decision {
    match (first_obstacle(measurements, policy), measurements.standing) {
        // A new compiler or a narrower test scope is no fault of an unchanged body.
        (Err(Decision::Rejected(it)), Standing::Filed) if it.gate == Gate::Binary => {
            Decision::Unjudged(Unjudged::Converged(it.reason))
        }
        (Err(Decision::Rejected(it)), Standing::Filed) if it.gate == Gate::Reach => {
            Decision::Unjudged(Unjudged::Unreached(it.reason))
        }
        (result, _) => result.map_or_else(|decision| decision, Decision::Accepted),
    }
}

impl Policy {
    /// The lock does not record the distance that a body was accepted under. So an unchanged body is
    /// held to the value given now, and with none given it must only be no copy.
    pub fn least_distance(&self, standing: Standing) -> f64 {
        self.least_distance.unwrap_or(match standing {
            Standing::New | Standing::Stale => DEFAULT_LEAST_DISTANCE,
            Standing::Filed => f64::MIN_POSITIVE,
        })
    }
}

impl Decision {
    pub fn is_accepted(&self) -> bool {
        matches!(self, Self::Accepted(_))
    }

    /// What speaks against the candidate.
    pub fn objection(&self) -> Option<&Rejection> {
        match self {
            Self::Rejected(rejection) | Self::Disputed(rejection) => Some(rejection),
            Self::Accepted(_) | Self::Unjudged(_) => None,
        }
    }
}

impl std::fmt::Display for Unjudged {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Awaits(stage) => write!(f, "it awaits the stage {stage:?}"),
            Self::Unreached(reason) | Self::Converged(reason) => f.write_str(reason),
        }
    }
}

impl From<Rejection> for Decision {
    fn from(rejection: Rejection) -> Self {
        Self::Rejected(rejection)
    }
}

fn first_obstacle(measured: &Measurements, policy: &Policy) -> Result<Evidence, Decision> {
    let awaits = |stage| Decision::Unjudged(Unjudged::Awaits(stage));
    let least = policy.least_distance(measured.standing);
    measured.static_fault.clone().map_or(Ok(()), Err)?;
    if let Some(like) = (measured.siblings.iter()).find(|it| it.source_distance < least) {
        let (variant, distance) = (like.variant, (like.source_distance * 100.0).floor() / 100.0);
        Err(Gate::Source.reject(format!(
            "its source distance from {variant} is {distance:.2}, and {least:.2} is needed"
        )))?;
    }
    if let Some(record) = measured.record {
        meets_standard(record, None, measured, policy)?;
    }
    match measured.compile.clone().ok_or(awaits(Stage::Compile))? {
        // A lint that a newer clippy adds is no fault of a body that was accepted long ago.
        Err(it) if it.kind == RejectionKind::Lint && measured.standing != Standing::New => {}
        verdict => verdict?,
    }
    let trial = measured.trial.as_ref().ok_or(awaits(Stage::Probe))?;
    if let Some(it) = trial
        .disagreements
        .iter()
        .find(|it| it.reach != super::InputReach::Forged)
    {
        let rejection =
            Gate::Agreement.reject("it differs from the reference on a perturbed input");
        return Err(Decision::Disputed(
            rejection.with_detail(it.example.sections()),
        ));
    }
    trial.rejection.clone().map_or(Ok(()), Err)?;
    let evidence = trial
        .uncompared
        .as_ref()
        .map_or(Evidence::Compared, |_| Evidence::Tested);
    let shown = Record {
        evidence,
        differs_on_forged_state: !trial.disagreements.is_empty(),
    };
    meets_standard(shown, Some(trial), measured, policy)?;
    measured.binary.clone().ok_or(awaits(Stage::Binary))??;
    if let Some(like) = measured.siblings.iter().find(|it| it.has_same_machine_code) {
        let reason = format!("it compiles to the same machine code as {}", like.variant);
        Err(Gate::Binary.reject(reason))?;
    }
    measured.variant_fault.clone().map_or(Ok(()), Err)?;
    Ok(evidence)
}

fn meets_standard(
    shown: Record,
    trial: Option<&Trial>,
    measured: &Measurements,
    policy: &Policy,
) -> Verdict {
    let reject = |reason: &str| (Gate::Agreement.reject(reason)).of_kind(RejectionKind::Standard);
    if policy.strict {
        if shown.differs_on_forged_state {
            let example = trial
                .and_then(|it| it.disagreements.first())
                .map(|it| it.example.to_string());
            let rejection = reject("it disagrees with the reference on forged private state");
            return Err(rejection.with_detail(example.unwrap_or_default()));
        }
        if measured.adds_recursion {
            return Err(reject(RECURSION));
        }
        if let Some(trial) = trial.filter(|it| !it.branches.unrun.is_empty()) {
            let rejection = reject("it has a branch that never ran");
            return Err(rejection.with_detail(format!("{:?}", trial.branches.unrun)));
        }
    }
    if Some(shown.evidence) < policy.least_evidence {
        let why = trial
            .and_then(|it| it.uncompared.as_ref())
            .map(|why| format!(": {why}"));
        return Err(reject(&format!(
            "it is only tested{}",
            why.unwrap_or_default()
        )));
    }
    Ok(())
}
