//! Candidates from several sources that agree with each other, and not with the reference.

use std::collections::{BTreeMap, BTreeSet};

use camino::Utf8PathBuf;
use serde::Serialize;

use crate::domain::{Counterexample, InputReach, ItemId, Problem};
use crate::pipeline::Assessment;

#[derive(Debug, Serialize)]
pub struct Suspicion {
    pub item: ItemId,
    pub file: Utf8PathBuf,
    pub line: usize,
    pub sources: BTreeSet<String>,
    pub counterexample: Counterexample,
}

impl Suspicion {
    /// At most one for each item.
    pub fn among(candidates: &[Assessment]) -> Vec<Self> {
        let mut by_digest = BTreeMap::new();
        for candidate in candidates {
            let item = candidate.item;
            for counterexample in candidate
                .measurements
                .trial
                .iter()
                .flat_map(|trial| &trial.disagreements)
                .filter(|it| it.reach != InputReach::Forged)
                .map(|it| &it.example)
            {
                let suspicion = by_digest
                    .entry((&item.id, &counterexample.digest))
                    .or_insert_with(|| Self {
                        item: item.id.clone(),
                        file: item.file.clone(),
                        line: item.line,
                        sources: BTreeSet::new(),
                        counterexample: counterexample.clone(),
                    });
                suspicion.sources.insert(candidate.source.clone());
            }
        }
        let mut suspicions: Vec<_> = by_digest
            .into_values()
            .filter(|suspicion| suspicion.sources.len() > 1)
            .collect();
        suspicions.dedup_by(|one, other| one.item == other.item);
        suspicions
    }

    pub fn problem(&self) -> Problem {
        let sources: Vec<_> = self.sources.iter().map(String::as_str).collect();
        let message = format!(
            "THE BUG MAY BE YOURS: candidates for `{}` agree with each other and not with the \
             reference",
            self.item
        );
        Problem::new(message)
            .at(&self.file, self.line)
            .note(format!("they come from {}", sources.join(" and ")))
            .note(self.counterexample.to_string())
            .help("check the reference on this input, and add a test for it")
    }
}
