//! Carries out the user's ruling on a dispute.

use anyhow::{Result, bail};
use camino::Utf8PathBuf;

use crate::domain::{Conclusion, Exit, Problem, Ruling};
use crate::gates::witness;
use crate::layout::{self, InstalledPackage};
use crate::store::{DisputeRecord, DisputeState, Store};

pub enum Choice {
    TakeFix,
    TakeWitness,
    /// The user has fixed the reference in a way of their own.
    Fixed,
    ReferenceIsRight(String),
    CannotOccur(String),
}

/// Returns the files that changed. A fix leaves the dispute open until `sync` has seen it work.
pub fn resolve(
    installed: &InstalledPackage,
    store: &mut Store,
    mut record: DisputeRecord,
    choice: Choice,
) -> Result<Vec<Utf8PathBuf>> {
    let item = installed.inventory.item(&record.candidate.item);
    let mut source = None;
    let (conclusion, ground) = match choice {
        Choice::TakeFix | Choice::TakeWitness => {
            let fix = record
                .dispute
                .fix
                .as_deref()
                .filter(|_| matches!(choice, Choice::TakeFix));
            let help = "run `cargo diversify --arbiter MODEL` to have one written, or fix the reference and run `sync`";
            let witness = record.dispute.witness.as_ref();
            if witness.is_none() || (fix.is_none() && matches!(choice, Choice::TakeFix)) {
                let what = if witness.is_none() { "witness" } else { "fix" };
                bail!(Problem::new(format!("this dispute has no {what} to take")).help(help));
            }
            let Some(item) = item.filter(|it| fix.is_none() || record.candidate.is_current(it))
            else {
                let problem = Problem::new(format!(
                    "`{}` has changed since this fix was written",
                    record.candidate.item
                ));
                bail!(problem.help("run `cargo diversify sync`, which judges the dispute again"));
            };
            let text = fs_err::read_to_string(installed.workspace.root.join(&item.file))?;
            let text = witness::adopt(&text, item, witness, fix).map_err(|why| {
                Problem::new(why)
                    .at(&item.file, item.line)
                    .help("copy it from `cargo diversify disputes`")
            })?;
            source = Some((item.file.clone(), text));
            (
                Conclusion::ReferenceWrong,
                "the witness shows it".to_owned(),
            )
        }
        Choice::Fixed => {
            // The comparison still has its say: a difference that it finds again stays in dispute.
            record.departures_are_met = true;
            record.is_fixed = true;
            if item.is_none() {
                record.state = DisputeState::Settled;
            }
            (
                Conclusion::ReferenceWrong,
                "it has been fixed since".to_owned(),
            )
        }
        Choice::CannotOccur(_) if !record.dispute.departures.is_empty() => bail!(
            Problem::new("this candidate declares a departure, and such a body is never filed")
                .help("pass `--reference-is-right REASON` instead")
                .exit(Exit::Usage)
        ),
        Choice::CannotOccur(reason) => (Conclusion::Impossible, require_reason(reason)?),
        Choice::ReferenceIsRight(reason) => (Conclusion::CandidateWrong, require_reason(reason)?),
    };
    if conclusion != Conclusion::ReferenceWrong {
        (record.state, record.is_fixed) = (DisputeState::Settled, false);
        // The user has ruled on the code as it is today, and earlier rulings were on other code.
        if let Some(item) = item.filter(|it| !record.candidate.is_current(it)) {
            record.candidate.reference = item.fingerprint.clone();
            (record.dispute.rulings, record.dispute.fix) = Default::default();
        }
    }
    let covers = record
        .dispute
        .disagreements
        .iter()
        .map(|it| it.class.clone())
        .collect();
    let ruling = Ruling {
        arbiter: None,
        conclusion,
        confidence: 1.0,
        ground,
        harm: None,
        invariant: None,
        covers,
    };
    // A later ruling of the user's takes back an earlier one, and does not add to it.
    record
        .dispute
        .rulings
        .retain(|it| it.arbiter.is_some() || it.conclusion == conclusion);
    record.dispute.rulings.push(ruling);
    store.disputes.insert(record);
    write(installed, store, source)
}

/// Writes the store, and one source with it, all or nothing.
pub fn write(
    installed: &InstalledPackage,
    store: &Store,
    source: Option<(Utf8PathBuf, String)>,
) -> Result<Vec<Utf8PathBuf>> {
    layout::write_store(installed.workspace, &store.changes()?, source)
}

pub fn require_reason(reason: String) -> Result<String, Problem> {
    if reason.trim().is_empty() {
        let help = "say why in a sentence, for reviewers and for later authors";
        return Err(Problem::new("a ruling needs a reason")
            .help(help)
            .exit(Exit::Usage));
    }
    Ok(reason.trim().to_owned())
}
