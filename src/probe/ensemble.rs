//! Filed bodies in one instrumented build, where each runs with others of its variant switched on.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use itertools::Itertools;

use super::build::InstrumentedBuild;
use super::comparison::{self, Range};
use super::invariant::Predicate;
use super::journal::Comparison;
use super::survey::Survey;
use crate::domain::Uncompared;
use crate::domain::protocol::{Company, Implementation, Task};
use crate::items::Candidate;
use crate::lab::{BuildConfig, Subject};

/// The caller gives each body a number.
pub struct Ensemble<'a> {
    build: InstrumentedBuild<'a>,
    survey: Survey,
    implementations: BTreeMap<usize, Implementation>,
}

/// A body to compare, and the bodies that stand in for their items while it runs.
#[derive(Clone)]
pub struct Lineup {
    pub body: usize,
    pub companions: Vec<usize>,
}

impl<'a> Ensemble<'a> {
    pub fn build(
        subject: Subject<'a>,
        config: &BuildConfig,
        bodies: &BTreeMap<usize, Candidate<'a>>,
        invariants: &'a [Predicate],
    ) -> Result<Self> {
        let of_item = bodies
            .keys()
            .copied()
            .into_group_map_by(|body| &bodies[body].item.id);
        let groups = of_item.into_values().sorted().collect_vec();
        let functions = |group: &[usize]| group.iter().map(|it| bodies[it].function).collect();
        let items = (groups.iter()).map(|group| (bodies[&group[0]].item, functions(group)));
        let mut build =
            InstrumentedBuild::under(subject, config, &items.collect_vec(), invariants)?;
        let numbered = (groups.iter().zip(&build.code.batch)).flat_map(|(group, &item)| {
            let of_place = move |(&body, number)| (body, Implementation { item, number });
            group.iter().zip(1..).map(of_place)
        });
        let implementations = numbered.collect();
        Ok(Self {
            survey: Survey::take(&mut build)?,
            build,
            implementations,
        })
    }

    pub fn is_reached(&self, body: usize) -> bool {
        self.survey.reaches(self.implementations[&body].item)
    }

    /// Why its item cannot be compared at all.
    pub fn obstacle(&self, body: usize) -> Option<&Uncompared> {
        let switch = &self.build.code.switches[self.implementations[&body].item];
        switch.obstacle.as_ref()
    }

    /// Compares each line-up with the reference. No body may lead two.
    pub fn compare(&mut self, lineups: &[Lineup]) -> Result<Vec<Comparison>> {
        let of = |body: &usize| self.implementations[body];
        let company = |it: &Lineup| Company {
            of: of(&it.body),
            companions: it.companions.iter().map(of).sorted().collect(),
        };
        self.build.companies = lineups.iter().map(company).sorted().collect();
        let leaders = lineups.iter().map(|it| of(&it.body)).collect_vec();
        let mut comparisons =
            comparison::first_round(&mut self.build, &self.survey, &leaders, Range::Near)?;
        let taken = |leader| comparisons.remove(leader).unwrap_or_default();
        Ok(leaders.iter().map(taken).collect())
    }

    /// Whether the tests that reach its item run the body, and pass.
    pub fn passes_tests(&mut self, body: usize) -> Result<bool> {
        let lane = [self.implementations[&body]];
        if self.build.install(&lane)?.is_err() {
            return Ok(false);
        }
        let tests = self.survey.tests_reaching(&[lane[0].item]).into_iter();
        let runs = (self.build).run(tests.map(|it| (it, Task::Test(lane.to_vec()))).collect())?;
        let ran = BTreeSet::from_iter(runs.iter().flat_map(|run| run.journal.ran.keys()));
        let passes = ran.contains(&lane[0]) && runs.iter().all(|run| self.survey.passed(run));
        Ok(self.build.install(&[])?.is_ok() && passes)
    }
}
