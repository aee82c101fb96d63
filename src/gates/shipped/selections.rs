//! The selections in which some features are the other way round, and whether they build.

use std::collections::BTreeSet;

use anyhow::Result;
use itertools::Itertools;

use crate::domain::is_our_feature;
use crate::items::influence::Condition;
use crate::lab::{Build, BuildConfig, Built, Goal, Subject};
use crate::workspace::{Changes, FeatureSelection, Package};

/// A `cfg` on more features than this gets a flip of each and one of all, and not every mixture.
const MOST_MIXED: usize = 3;

type Features = BTreeSet<String>;

/// Features that are to be off if they are on, and on if they are off.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Flip(Features);

pub(super) struct Found {
    pub selection: FeatureSelection,
    /// The package builds so, and yet its tests cannot judge it.
    pub obstacle: Option<&'static str>,
}

pub(super) struct Selections<'a> {
    subject: Subject<'a>,
    /// The features of all flips. Some may exclude each other.
    rivals: Features,
    /// The features that are on in the usual build of the tests.
    usual: Option<Features>,
}

impl Flip {
    pub fn all_of(condition: &Condition) -> Vec<Self> {
        let count = condition.len();
        let sizes = (1..=count).filter(|size| count <= MOST_MIXED || [1, count].contains(size));
        let sets = sizes.flat_map(|size| condition.iter().cloned().combinations(size));
        sets.map(|it| Self(it.into_iter().collect())).collect()
    }

    fn holds(&self, usual: &Features, features: &Features) -> bool {
        (self.0.iter()).all(|it| features.contains(it) != usual.contains(it))
    }

    /// The sets of features to try, the closest to the `usual` one first.
    fn attempts(&self, package: &Package, usual: &Features, rivals: &Features) -> Vec<Features> {
        let implied = |names: &Features| package.active_features(&exactly(names));
        let (off, on): (Features, Features) =
            self.0.iter().cloned().partition(|it| usual.contains(it));
        let without = |unwanted: &Features| {
            let is_kept = |name: &&String| implied(&[(*name).clone()].into()).is_disjoint(unwanted);
            implied(&usual.iter().filter(is_kept).chain(&on).cloned().collect())
        };
        let attempts = [without(&off), without(&(&off | rivals)), implied(&on)];
        let distinct = attempts.into_iter().unique();
        distinct.filter(|it| self.holds(usual, it)).collect()
    }
}

impl<'a> Selections<'a> {
    pub fn new<'f>(subject: Subject<'a>, flips: impl Iterator<Item = &'f Flip>) -> Self {
        Self {
            subject,
            rivals: flips.flat_map(|it| it.0.clone()).collect(),
            usual: None,
        }
    }

    /// There is none if the package cannot be built with that flip, so that nothing can ship so.
    pub fn find(&mut self, flip: &Flip) -> Result<Option<Found>> {
        let package = self.subject.package;
        let is_declared = |it: &String| package.features.contains_key(it) && !is_our_feature(it);
        if !flip.0.iter().all(is_declared) {
            return Ok(None);
        }
        let usual = match self.usual.take() {
            Some(usual) => usual,
            None => self.features_in(&self.build(Goal::Tests, None)?),
        };
        self.usual = Some(usual.clone());
        let mut unjudged = None;
        for selection in flip
            .attempts(package, &usual, &self.rivals)
            .iter()
            .map(exactly)
        {
            let tests = self.build(Goal::Tests, Some(&selection))?;
            let obstacle = if !tests.success {
                Some("the tests do not build so")
            } else if !flip.holds(&usual, &self.features_in(&tests)) {
                Some("a package among the tests turns the feature on again")
            } else {
                None
            };
            if obstacle.is_none() {
                return Ok(Some(Found {
                    selection,
                    obstacle,
                }));
            }
            if unjudged.is_none() && self.build(Goal::Package, Some(&selection))?.success {
                unjudged = Some(Found {
                    selection,
                    obstacle,
                });
            }
        }
        Ok(unjudged)
    }

    fn build(&self, goal: Goal, selection: Option<&FeatureSelection>) -> Result<Built> {
        let config = BuildConfig {
            selection: selection.cloned(),
            ..BuildConfig::default()
        };
        self.subject
            .build(&Changes::new(), &Build::new(goal, config))
    }

    /// Only a build knows what dependents and dev-dependencies turn on.
    fn features_in(&self, built: &Built) -> Features {
        let package = self.subject.package;
        let is_own = |name: &str| package.roots.iter().any(|root| root.name == name);
        let own = (built.artifacts.iter()).filter(|it| is_own(&it.target.name));
        let features = own.flat_map(|it| &it.features);
        features.filter(|it| *it != "default").cloned().collect()
    }
}

fn exactly(features: &Features) -> FeatureSelection {
    FeatureSelection {
        features: features.iter().cloned().collect(),
        all: false,
        no_default: true,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::items::sample;

    fn set(names: &str) -> Features {
        names.split_whitespace().map(str::to_owned).collect()
    }

    #[test]
    fn a_flip_keeps_what_it_can_and_then_gives_up_the_rivals() {
        let mut package = sample::library("").0.members.remove(0);
        let table = [
            ("std", "alloc"),
            ("alloc", ""),
            ("narrow", ""),
            ("wide", ""),
            ("log", ""),
        ];
        for (name, implied) in table {
            package
                .features
                .insert(name.to_owned(), set(implied).into_iter().collect());
        }
        let attempts = |flip| {
            let usual = set("std alloc narrow log");
            let all = Flip(set(flip)).attempts(&package, &usual, &set("narrow wide"));
            all.iter().map(|it| it.iter().join(" ")).join(", ")
        };
        assert_eq!(
            attempts("wide"),
            "alloc log narrow std wide, alloc log std wide, wide"
        );
        assert_eq!(attempts("alloc"), "log narrow, log, ");
    }

    #[test]
    fn a_condition_on_several_features_is_flipped_in_each_mixture() {
        assert_eq!(
            Flip::all_of(&set("a b")),
            ["a", "b", "a b"].map(|it| Flip(set(it)))
        );
        assert_eq!(Flip::all_of(&set("a b c d")).len(), 5);
    }
}
