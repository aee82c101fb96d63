//! Witnesses: tests that fail on the reference and pass on a candidate, and the fixes for them.

pub(super) mod admission;
pub(super) mod adoption;
pub(super) mod staging;
#[cfg(test)]
mod tests;

use anyhow::Result;
use itertools::Itertools;
use serde::{Deserialize, Serialize};

pub use self::adoption::adopt;
use self::staging::{Lints, Observed, Stage, Test};
use super::{guard, shape};
use crate::domain::{Rejection, Witness};
use crate::items::{Candidate, Function, Inventory, Item};
use crate::lab::Subject;
use crate::layout::Rustfmt;
use crate::syntax::text;

/// A test and a fix, as untrusted text, that are offered for one candidate.
#[derive(Clone, Copy)]
pub struct Exhibit<'a> {
    pub item: &'a Item,
    pub candidate: &'a Function,
    pub test: &'a str,
    pub fix: Option<&'a str>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Proven {
    pub witness: Witness,
    /// The fixed reference function, or why there is none.
    pub fix: Result<String, String>,
}

/// Says for each exhibit what it proves, or else why it proves nothing. The first line of a reason
/// can stand alone.
pub fn run(subject: Subject, exhibits: &[Exhibit]) -> Result<Vec<Result<Proven, String>>> {
    let rustfmt = Rustfmt::new(subject.workspace, subject.package);
    let admit = |exhibit: &Exhibit| {
        admission::check(subject.inventory, exhibit.item, exhibit.test)?;
        Ok(adoption::tidy(exhibit.test, &rustfmt))
    };
    let codes: Vec<Result<String, String>> = exhibits.iter().map(admit).collect();
    let tests =
        (exhibits.iter().zip(&codes).enumerate()).filter_map(|(number, (exhibit, code))| {
            Some(Test {
                number,
                item: exhibit.item,
                code: code.as_ref().ok()?,
            })
        });
    let mut stage = Stage::open(subject)?;
    // One build serves every test here, as a test can change nothing outside its module.
    let mut on_reference = stage.observe(&tests.collect_vec(), None)?;

    let mut results = Vec::new();
    for (number, (exhibit, code)) in exhibits.iter().zip(&codes).enumerate() {
        let result = match (code, on_reference.remove(&number)) {
            (Ok(code), Some(Observed::Panicked(failure))) => {
                let code = code.clone();
                confirm(&mut stage, number, exhibit, Witness { code, failure })?
            }
            (Ok(_), other) => Err(complaint(other, "the reference")),
            (Err(reason), _) => Err(reason.clone()),
        };
        // A model remembers nothing, so the reason has to show it what it wrote.
        results.push(result.map_err(|reason| match code {
            Ok(code) => format!("{reason}\n\nThe test was:\n{code}"),
            Err(_) => reason,
        }));
    }
    Ok(results)
}

/// Says for each witness whether it fails on today's reference, or else why that is unknown.
pub fn still_fails(
    subject: Subject,
    witnesses: &[(&Item, &Witness)],
) -> Result<Vec<Result<bool, String>>> {
    // A stored witness may have been edited since it was admitted.
    let admitted = witnesses
        .iter()
        .enumerate()
        .map(|(number, &(item, witness))| {
            let code = witness.code.as_str();
            admission::check(subject.inventory, item, code).map(|()| Test { number, item, code })
        });
    let admitted = admitted.collect_vec();
    let tests = admitted.iter().flatten().copied().collect_vec();
    let mut observed = Stage::open(subject)?.observe(&tests, None)?;
    let conclude = |test: Result<Test, String>| match observed.remove(&test?.number) {
        Some(Observed::Panicked(_)) => Ok(true),
        Some(Observed::Passed) => Ok(false),
        other => Err(complaint(other, "the reference")),
    };
    Ok(admitted.into_iter().map(conclude).collect())
}

/// Each candidate gets a build of its own, since another item's could make the test pass.
fn confirm(
    stage: &mut Stage,
    number: usize,
    exhibit: &Exhibit,
    witness: Witness,
) -> Result<Result<Proven, String>> {
    let (item, code) = (exhibit.item, witness.code.as_str());
    let test = Test { number, item, code };
    match stage.observe_with(test, exhibit.candidate, Lints::Demoted)? {
        Some(Observed::Passed) => {}
        other => return Ok(Err(complaint(other, "the candidate"))),
    }
    let fix = match exhibit.fix {
        Some(fix) => try_fix(stage, test, fix)?,
        None => Err("no fix was offered".to_owned()),
    };
    Ok(Ok(Proven { witness, fix }))
}

fn try_fix(stage: &mut Stage, test: Test, fix: &str) -> Result<Result<String, String>> {
    let function = match admit_fix(stage.subject.inventory, test.item, fix) {
        Ok(function) => function,
        Err(Rejection { reason, detail, .. }) => {
            let reason = format!("the fix is refused: {reason}\n{detail}");
            return Ok(Err(reason.trim_end().to_owned()));
        }
    };
    match stage.observe_with(test, &function, Lints::Kept)? {
        Some(Observed::Passed) => {}
        other => return Ok(Err(complaint(other, "the fix"))),
    }
    Ok(match stage.broken_by(test, &function)? {
        Some(what) => Err(format!("the fix breaks the crate's tests: {what}")),
        None => Ok(adoption::indented(function.text(), "")),
    })
}

/// Unlike a candidate, a fix may drop an assertion, which may be the bug.
fn admit_fix(inventory: &Inventory, item: &Item, fix: &str) -> Result<Function, Rejection> {
    let margin = text::indentation(inventory.text(&item.file), item.function_start);
    let function = &shape::judge(inventory, item, &adoption::indented(fix, margin))?;
    guard::judge_capabilities(inventory, Candidate { item, function })?;
    Ok(function.clone())
}

pub(super) fn complaint(observed: Option<Observed>, implementation: &str) -> String {
    let on = format!("on {implementation}");
    match observed {
        Some(Observed::Passed) => format!("the test passes {on}"),
        Some(Observed::Panicked(message)) => format!("the test fails {on}:\n{message}"),
        Some(Observed::Unbuilt(errors)) => format!("the test does not compile {on}:\n{errors}"),
        Some(Observed::Endless) => format!("the test does not end {on}"),
        Some(Observed::Crashed) => format!("the test fails {on} with a crash, and not a panic"),
        Some(Observed::Unsteady) => format!("the test both passes and fails {on}"),
        None => "the test is not among the unit tests that cargo builds and runs".to_owned(),
    }
}
