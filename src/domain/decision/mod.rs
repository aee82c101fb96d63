//! The one decision: what becomes of a candidate, given what the gates measured.

mod measurements;
#[cfg(test)]
mod tests;

use std::fmt;

pub use self::measurements::{Measurements, Record, Sibling, Standing};
use super::{
    Conclusion, Disagreement, Driven, Evidence, Gate, InputReach, Rejection, RejectionKind, Ruling,
    Standard, Trial, Uncompared,
};

const DEFAULT_LEAST_DISTANCE: f64 = 0.2;

pub const RECURSION: &str =
    "it recurses and the reference does not, so a large input may overflow the stack";
pub const FORGED: &str = "it differs from the reference on forged private state";

/// What the user asks of a body. A change to it needs no new build.
#[derive(Clone, Copy, Debug, Default)]
pub struct Policy {
    pub least_distance: Option<f64>,
    pub least_evidence: Option<Evidence>,
    /// Only the user's rulings count, and no body may add recursion or leave a branch unrun.
    pub strict: bool,
    /// No option lets a body pass on less evidence than the lock records.
    pub upholds_record: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Decision {
    Accepted(Evidence, Standard),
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
    match (weigh(measurements, policy), measurements.standing) {
        // A new compiler or a narrower test scope is no fault of an unchanged body.
        (Err(Decision::Rejected(it)), Standing::Filed(_)) if it.gate == Gate::Binary => {
            Decision::Unjudged(Unjudged::Converged(it.reason))
        }
        (Err(Decision::Rejected(it)), Standing::Filed(_)) if it.gate == Gate::Reach => {
            Decision::Unjudged(Unjudged::Unreached(it.reason))
        }
        (Ok(decision) | Err(decision), _) => decision,
    }
}

impl Policy {
    /// The lock does not record the distance that a body was accepted under. So an unchanged body is
    /// held to the value given now, and with none given it must only be no copy.
    pub fn least_distance(&self, standing: Standing) -> f64 {
        self.least_distance.unwrap_or(match standing {
            Standing::New | Standing::Stale => DEFAULT_LEAST_DISTANCE,
            Standing::Filed(_) => f64::MIN_POSITIVE,
        })
    }

    /// The share of the reference that a body may keep. An earlier release's body has yet to show
    /// that it keeps no more than a new one may.
    pub fn most_kept(&self, standing: Standing) -> f64 {
        let least = self.least_distance(match standing {
            Standing::Filed(record) if record.standard == Standard::First => Standing::New,
            _ => standing,
        });
        1.0 - least.min(DEFAULT_LEAST_DISTANCE)
    }

    pub fn least_evidence(&self, standing: Standing) -> Evidence {
        match (standing, self.least_evidence) {
            (Standing::Filed(record), Some(least)) if self.upholds_record => {
                least.max(record.evidence)
            }
            (_, Some(least)) => least,
            (Standing::Filed(record), None) => record.evidence,
            (_, None) => Evidence::Compared,
        }
    }

    pub fn heeds(&self, ruling: &Ruling) -> bool {
        ruling.arbiter.is_none() || !self.strict
    }
}

impl Decision {
    pub fn is_accepted(&self) -> bool {
        matches!(self, Self::Accepted(..))
    }

    pub fn is_disputed(&self) -> bool {
        matches!(self, Self::Disputed(_))
    }

    /// Nothing is known against it, and it may yet be filed.
    pub fn is_waiting(&self) -> bool {
        matches!(self, Self::Rejected(it) if it.kind == RejectionKind::Unproven)
    }

    /// What speaks against the candidate.
    pub fn objection(&self) -> Option<&Rejection> {
        match self {
            Self::Rejected(rejection) | Self::Disputed(rejection) => Some(rejection),
            Self::Accepted(..) | Self::Unjudged(_) => None,
        }
    }
}

impl fmt::Display for Unjudged {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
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

/// The error is the first thing that stands in the candidate's way.
fn weigh(measured: &Measurements, policy: &Policy) -> Result<Decision, Decision> {
    let awaits = |stage| Decision::Unjudged(Unjudged::Awaits(stage));
    // A fix can be one token away from the bug, or take out a wrong check. So a departure is heard
    // even from a candidate that could never be filed.
    let departs = measured.departure.is_some();
    // For the same reason, one that only keeps too much is compared before it is rejected.
    let is_compared_first = measured.static_fault.is_none() && !measured.rests_on_record;
    let is_heard = departs || measured.is_in_dispute || is_compared_first;
    match measured.first_static_fault() {
        Some(it) if is_heard && it.gate == Gate::Source => {}
        Some(it) if departs && it.gate == Gate::Guard => weigh_differences(measured, policy)?,
        Some(it) => Err(it.clone())?,
        None => {}
    }
    let least = policy.least_distance(measured.standing);
    if let Some(like) = (measured.siblings.iter()).find(|it| it.source_distance < least) {
        let (variant, distance) = (like.variant, (like.source_distance * 100.0).floor() / 100.0);
        Err(Gate::Source.reject(if least < 0.005 {
            format!("it is a copy of {variant}")
        } else {
            format!("its source distance from {variant} is {distance:.2}, and {least:.2} is needed")
        }))?;
    }
    if let (Standing::Filed(record), true) = (measured.standing, measured.rests_on_record) {
        // `soak` leaves a body in place, and the lock knows nothing of what it found.
        let last = measured.rulings.last().map(Ruling::firm_conclusion);
        if measured.is_in_dispute
            || matches!(
                last,
                Some(Conclusion::CandidateWrong | Conclusion::BothAcceptable)
            )
        {
            weigh_differences(measured, policy)?;
        }
        return Ok(weigh_record(record, measured, policy)?);
    }
    let lint = match measured.compile.clone().ok_or(awaits(Stage::Compile))? {
        // A lint that a newer clippy adds is no fault of a body that was accepted long ago.
        Err(it) if it.kind == RejectionKind::Lint => {
            Some(it).filter(|_| !departs && measured.standing == Standing::New)
        }
        verdict => verdict.map(|()| None)?,
    };
    let trial = measured.trial.as_ref().ok_or(awaits(Stage::Probe))?;
    if let Some(lint) = lint {
        // A warning must not hide a difference that the tests miss.
        if trial.rejection.is_none() {
            weigh_differences(measured, policy)?;
        }
        Err(lint)?;
    }
    // The tests are the user's ruling on a difference that nobody declared.
    if let Some(failure) =
        (trial.rejection.as_ref()).filter(|it| it.is_by_a_reliable_test() && !departs)
    {
        let real = trial
            .disagreements
            .iter()
            .find(|it| it.reach != InputReach::Forged);
        Err(real.map_or(failure.clone(), |it| differs(it).with_line(&failure.reason)))?;
    }
    weigh_differences(measured, policy)?;
    let fault = measured.first_static_fault().or(trial.rejection.as_ref());
    fault
        .or(measured.cost_fault())
        .cloned()
        .map_or(Ok(()), Err)?;
    // A new candidate is said to wait only if nothing else stands in its way.
    let accepted = weigh_evidence(trial, measured, policy);
    if let (Err(rejection), Standing::Filed(_)) = (&accepted, measured.standing) {
        Err(rejection.clone())?;
    }
    measured.binary.clone().ok_or(awaits(Stage::Binary))??;
    if let Some(like) = measured.siblings.iter().find(|it| it.has_same_machine_code) {
        let reason = format!("it compiles to the same machine code as {}", like.variant);
        Err(Gate::Binary.reject(reason))?;
    }
    measured.variant_fault.clone().map_or(Ok(()), Err)?;
    if measured.reference_is_blamed {
        let reason =
            "it agrees with a reference that an open dispute blames, so it has the same bug";
        Err(Gate::Agreement
            .reject(reason)
            .of_kind(RejectionKind::Unproven))?;
    }
    Ok(accepted?)
}

/// A known difference is never filed. A ruling only says whether it is still in dispute.
fn weigh_differences(measured: &Measurements, policy: &Policy) -> Result<(), Decision> {
    let is_tolerated = |it: &&Disagreement| {
        let is_old_news = it.reach == InputReach::Forged && measured.standard() == Standard::First;
        measured.is_ruled_out(it) || (is_old_news && !policy.strict)
    };
    let objection = match (
        measured.disagreements().find(|it| !is_tolerated(it)),
        &measured.departure,
    ) {
        (Some(disagreement), _) => differs(disagreement),
        (None, Some(rule)) => Gate::Agreement
            .reject("it declares a departure from the reference")
            .with_detail(rule),
        (None, None) if measured.has_unlisted_differences() => Gate::Agreement
            .reject("it differs from the reference in more ways than a ruling has covered"),
        (None, None) => return Ok(()),
    };
    // A ruling says nothing of a difference that came to light after it.
    let covers_all = |ruling: &&Ruling| {
        measured
            .disagreements()
            .all(|it| is_tolerated(&it) || ruling.covers.contains(&it.class))
    };
    let ruling = measured
        .rulings
        .iter()
        .rfind(|it| policy.heeds(it))
        .filter(covers_all);
    Err(match ruling.map(|it| (it.firm_conclusion(), &it.ground)) {
        Some((it @ (Conclusion::CandidateWrong | Conclusion::BothAcceptable), ground)) => {
            Decision::Rejected(
                objection.with_line(&format!("ground: the ruling is that {it}: {ground}")),
            )
        }
        _ => Decision::Disputed(objection),
    })
}

fn weigh_evidence(
    trial: &Trial,
    measured: &Measurements,
    policy: &Policy,
) -> Result<Decision, Rejection> {
    let unproven = |reason: &str| {
        Gate::Agreement
            .reject(reason)
            .of_kind(RejectionKind::Unproven)
    };
    refuse_recursion(measured, policy)?;
    let shortfall = measured.shortfall();
    // An earlier release's body keeps its standard until it meets today's.
    let (standard, lack) = match measured.standard() {
        Standard::First if shortfall.is_some() => (
            Standard::First,
            trial
                .uncompared
                .as_ref()
                .filter(|it| !is_recent(it))
                .map(ToString::to_string),
        ),
        _ => (Standard::Second, shortfall),
    };
    if policy.strict && standard == Standard::Second && measured.unrun().next().is_some() {
        return Err(unproven("it has a branch that never ran"));
    }
    match lack {
        None => Ok(Decision::Accepted(Evidence::Compared, standard)),
        // A driver asserts nothing, so without the comparison nothing has judged the candidate.
        Some(why) if trial.drivers == Some(Driven::Reach) => Err(unproven(&format!(
            "only drivers reach it, and it is not compared: {why}"
        ))),
        Some(_) if policy.least_evidence(measured.standing) == Evidence::Tested => {
            if standard == Standard::Second {
                keep_unseen_effects(trial, measured)?;
            }
            Ok(Decision::Accepted(Evidence::Tested, standard))
        }
        Some(why) => Err(unproven(&format!("it is only tested: {why}"))),
    }
}

/// Release 0.1.0 had no reason of these kinds to doubt a comparison.
fn is_recent(doubt: &Uncompared) -> bool {
    use Uncompared::*;
    matches!(doubt, MoreDifferences | CannotFail(_) | Unrecorded(_))
}

/// Where no comparison has seen the effects, their text must show them to be the reference's.
fn keep_unseen_effects(trial: &Trial, measured: &Measurements) -> Result<(), Rejection> {
    let (Some(why), Some(change)) = (&trial.uncompared, &measured.changed_effects) else {
        return Ok(());
    };
    let reason = format!("{change}, and no comparison shows that to be harmless: {why}");
    Err(Gate::Guard.reject(reason).with_detail(
        "Keep each await, and each call that may have an effect, in the original's order.",
    ))
}

fn weigh_record(
    record: Record,
    measured: &Measurements,
    policy: &Policy,
) -> Result<Decision, Rejection> {
    if policy.strict && record.differs_on_forged_state && record.standard == Standard::First {
        return Err(Gate::Agreement
            .reject(FORGED)
            .of_kind(RejectionKind::Standard));
    }
    refuse_recursion(measured, policy)?;
    if record.evidence < policy.least_evidence(measured.standing) {
        return Err(Gate::Agreement
            .reject("it is only tested")
            .of_kind(RejectionKind::Unproven));
    }
    Ok(Decision::Accepted(record.evidence, record.standard))
}

fn refuse_recursion(measured: &Measurements, policy: &Policy) -> Result<(), Rejection> {
    if policy.strict && measured.adds_recursion {
        return Err(Gate::Agreement
            .reject(RECURSION)
            .of_kind(RejectionKind::Standard));
    }
    Ok(())
}

fn differs(disagreement: &Disagreement) -> Rejection {
    let reason = match disagreement.reach {
        InputReach::Tests => "it differs from the reference on an input from the tests",
        InputReach::Caller if disagreement.driver.is_some() => {
            "it differs from the reference on an input that a driver led to"
        }
        InputReach::Caller => "it differs from the reference on a perturbed input",
        InputReach::Forged => FORGED,
    };
    Gate::Agreement
        .reject(reason)
        .with_detail(disagreement.example.sections())
}
