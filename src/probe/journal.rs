//! What a test process reported. An event that is lost or unknown never counts for a candidate.

use std::collections::{BTreeMap, BTreeSet};

use super::build::Tests;
use crate::domain::protocol::{
    Branch, Call, Cost, Data, Disagreement, Event, Excess, Fault, Finding, Form, Implementation,
    Input, InputKind, Ladder, Message, Task,
};
use crate::domain::{self, Uncompared};

#[derive(Debug, Default)]
pub struct Journal {
    /// The names of the threads that ran each implementation.
    pub ran: BTreeMap<Implementation, BTreeSet<String>>,
    /// The first item of each pair was running when the second was called.
    pub nested: BTreeSet<(usize, usize)>,
    /// The calls that could be picked, with their paths.
    pub sightings: Vec<(Call, u128)>,
    pub comparisons: BTreeMap<Implementation, Comparison>,
}

/// What the searches of one candidate showed.
#[derive(Clone, Debug, Default)]
pub struct Comparison {
    pub inputs: u64,
    /// The branches that ran side by side.
    pub branches: BTreeSet<Branch>,
    /// Those that ran on inputs that break an invariant. Later rounds still look for another way in.
    pub excluded: BTreeSet<Branch>,
    /// Those of both sets for which no driver was needed.
    pub undriven: BTreeSet<Branch>,
    pub disagreements: BTreeSet<Disagreement>,
    /// The driver that led to each of them, by its digest, where one did.
    pub drivers: BTreeMap<u64, String>,
    /// Tests on whose own input it differs.
    pub differs_in: Option<Tests>,
    /// They have places in the instrumented text, until they are turned into `findings`.
    pub faults: BTreeSet<Fault>,
    pub findings: Vec<domain::Finding>,
    /// What the tests' own inputs cost the reference and the candidate.
    pub usual_costs: BTreeSet<[Cost; 2]>,
    pub ladders: BTreeSet<Ladder>,
    pub excesses: BTreeSet<Excess>,
    /// The function's name at each set of type arguments that was compared.
    pub instances: BTreeSet<String>,
    /// The inputs that ran something new, by their paths. Only `soak` asks for them.
    pub leads: BTreeMap<u64, Input>,
    /// The first value that was met of each variant of an enum.
    pub samples: BTreeMap<(String, usize), Data>,
    /// Why agreement on those inputs says too little.
    pub doubts: BTreeSet<Uncompared>,
    /// Why some picked calls were not compared.
    pub skipped: BTreeSet<Uncompared>,
}

impl Journal {
    /// Reads what a process wrote under `task`. The text is absent if the runtime gave it up.
    pub fn parse(text: Option<&str>, task: &Task) -> Self {
        let mut journal = Self::default();
        let mut is_whole = text.is_some();
        let mut open = BTreeMap::<Implementation, isize>::new();
        let mut found = BTreeMap::<(Implementation, u32), usize>::new();
        for line in text.unwrap_or_default().split_inclusive('\n') {
            match Event::decode(line) {
                None => is_whole = false,
                Some(Event::Ran(ran, thread)) => {
                    journal.ran.entry(ran).or_default().insert(thread);
                }
                Some(Event::Nested(outer, inner)) => journal.nested.extend([(outer, inner)]),
                Some(Event::Sighted(call, path)) => journal.sightings.push((call, path)),
                Some(Event::Began(candidate)) => *open.entry(candidate).or_default() += 1,
                Some(Event::Found(candidate, process, finding)) => {
                    *found.entry((candidate, process)).or_default() += 1;
                    let comparison = journal.of(candidate);
                    match finding {
                        Finding::Disagreement(it) => comparison.disagreements.insert(it),
                        Finding::Doubt(why) => comparison.doubts.insert(why),
                        Finding::Fault(it) => comparison.faults.insert(it),
                        Finding::Lead(path, it) => comparison.leads.insert(path, it).is_none(),
                        Finding::Usual(one, other) => comparison.usual_costs.insert([one, other]),
                        Finding::Ladder(it) => comparison.ladders.insert(it),
                        Finding::Excess(it) => comparison.excesses.insert(it),
                        Finding::Instance(name) => comparison.instances.insert(name),
                    };
                }
                Some(Event::Skipped(candidate, why)) => {
                    *open.entry(candidate).or_default() -= 1;
                    journal.of(candidate).skipped.insert(why);
                }
                Some(Event::Sampled(candidate, samples)) => journal.of(candidate).sample(samples),
                Some(Event::Finished(candidate, process, findings, coverage)) => {
                    *open.entry(candidate).or_default() -= 1;
                    if found.remove(&(candidate, process)).unwrap_or(0) == findings {
                        journal.of(candidate).inputs += coverage.inputs;
                        journal.of(candidate).branches.extend(coverage.branches);
                        journal.of(candidate).excluded.extend(coverage.excluded);
                    } else {
                        journal.distrust(candidate);
                    }
                }
            }
        }
        for (candidate, _) in open.into_iter().filter(|(_, searches)| *searches != 0) {
            journal.distrust(candidate);
        }
        if !is_whole {
            journal.ran.clear();
            if let Task::Compare(picks, ..) = task {
                for pick in picks {
                    journal.distrust(Implementation {
                        item: pick.call.item,
                        number: pick.candidate,
                    });
                }
            }
        }
        journal
    }

    fn of(&mut self, candidate: Implementation) -> &mut Comparison {
        self.comparisons.entry(candidate).or_default()
    }

    fn distrust(&mut self, candidate: Implementation) {
        self.of(candidate)
            .doubts
            .insert(Uncompared::IncompleteJournal);
    }
}

impl Comparison {
    pub fn differs_for_a_caller(&self) -> bool {
        self.disagreements
            .iter()
            .any(|it| it.kind != InputKind::Forged)
    }

    /// Notes who made the calls. What a driver made, a caller can make, but the user's tests did not.
    pub(super) fn credit(&mut self, driver: Option<&str>) {
        let Some(driver) = driver else {
            self.undriven = &self.branches | &self.excluded;
            return;
        };
        for mut found in std::mem::take(&mut self.disagreements) {
            if found.kind == InputKind::Original {
                found.kind = InputKind::Perturbed;
            }
            self.drivers.insert(found.digest, driver.to_owned());
            self.disagreements.insert(found);
        }
    }

    pub(super) fn add(&mut self, other: Self) {
        self.undriven.extend(other.undriven);
        self.drivers.extend(other.drivers);
        self.inputs += other.inputs;
        self.disagreements.extend(other.disagreements);
        self.doubts.extend(other.doubts);
        self.skipped.extend(other.skipped);
        self.branches.extend(other.branches);
        self.excluded.extend(other.excluded);
        self.faults.extend(other.faults);
        self.usual_costs.extend(other.usual_costs);
        self.ladders.extend(other.ladders);
        self.excesses.extend(other.excesses);
        self.instances.extend(other.instances);
        self.leads.extend(other.leads);
        self.differs_in = self.differs_in.take().or(other.differs_in);
        self.sample(other.samples.into_values());
    }

    fn sample(&mut self, samples: impl IntoIterator<Item = Data>) {
        for sample in samples {
            if let Form::Composite(_, variant, ..) = sample.form {
                let key = (sample.type_name.clone(), variant);
                self.samples.entry(key).or_insert(sample);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::domain::protocol::Pick;

    const CANDIDATE: Implementation = Implementation { item: 0, number: 1 };

    fn is_trusted(text: Option<&str>) -> bool {
        let call = Call {
            item: 0,
            thread: String::new(),
            number: 1,
        };
        let pick = Pick {
            call,
            candidate: 1,
            budget: 0,
            seed: 0,
            hints: Default::default(),
        };
        let journal = Journal::parse(text, &Task::Compare(vec![pick], 0, Vec::new()));
        let comparison = &journal.comparisons[&CANDIDATE];
        !comparison.doubts.contains(&Uncompared::IncompleteJournal)
    }

    #[test]
    fn a_line_that_is_lost_cut_short_or_unknown_takes_the_evidence_away() {
        let lines = [
            Event::Began(CANDIDATE),
            Event::Finished(CANDIDATE, 6, 0, Default::default()),
            Event::Began(CANDIDATE),
            Event::Found(CANDIDATE, 7, Finding::Doubt(Uncompared::Unsteady)),
            Event::Finished(CANDIDATE, 7, 1, Default::default()),
        ]
        .map(|event| event.encode());
        assert!(is_trusted(Some(&lines.concat())));
        assert!(!is_trusted(None));
        for (index, line) in lines.iter().enumerate() {
            for damaged in [
                String::new(),
                line[..line.len() - 1].to_owned(),
                format!("New\t\n{line}"),
            ] {
                let mut lines = lines.clone();
                lines[index] = damaged;
                assert!(!is_trusted(Some(&lines.concat())), "{lines:?}");
            }
        }
    }
}
