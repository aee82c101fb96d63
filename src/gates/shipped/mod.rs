//! The second half of the `agreement` gate: a variant as it ships. Its bodies are compared together,
//! in the profile of a release, and under each feature that changes what they mean.

mod search;
mod selections;

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use self::search::Search;
use self::selections::{Flip, Selections};
use crate::domain::{Counterexample, Digest, Invariant, ItemId, Variant};
use crate::items::influence::{Graph, Influences, Sensitivity};
use crate::items::{Candidate, Inventory};
use crate::lab::{BuildConfig, Profile, Subject};
use crate::probe::Lineup;
use crate::workspace::FeatureSelection;

/// One body of a variant, which may be another package's.
#[derive(Clone)]
pub struct Member<'a> {
    pub variant: Variant,
    /// Its item is one of the subject's inventory.
    pub candidate: Candidate<'a>,
    pub is_own: bool,
    /// It was filed as `compared`.
    pub is_compared: bool,
    pub invariants: Vec<Invariant>,
    /// The classes of disagreement that the user has ruled out.
    pub ruled_out: BTreeSet<Digest>,
    /// It may be known to differ on forged state.
    pub is_lax: bool,
}

/// What one body showed in a variant. It says nothing of who is to blame.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Flaw {
    pub item: ItemId,
    /// The words on the build, which can end a sentence.
    pub setting: String,
    pub kind: FlawKind,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum FlawKind {
    Differs {
        example: Counterexample,
        /// The other bodies without which it does not.
        needs: Vec<ItemId>,
        /// One of those may run it in turn.
        is_mutual: bool,
    },
    FailsTests,
    /// It could not be judged in this build, for this reason.
    Unjudged(String),
}

/// The packages whose code a variant may run.
pub struct Sources<'a> {
    pub own: &'a Inventory,
    pub others: Vec<&'a Inventory>,
}

type Flaws = Vec<(Variant, Flaw)>;

/// All variants share each build, and none is made for what cannot differ.
pub fn judge<'a>(
    subject: Subject<'a>,
    sources: &Sources,
    members: &[Member<'a>],
    listed: &[FeatureSelection],
) -> Result<Flaws> {
    let influences = influences(&Graph::new(sources.own, &sources.others), members);
    let gate = Shipped {
        subject,
        members,
        influences: &influences,
    };
    let own = (0..members.len())
        .filter(|&it| members[it].is_own)
        .collect_vec();
    let may_differ = |&body: &usize| {
        let Influences {
            bodies,
            sensitivity,
            ..
        } = &influences[body];
        if members[body].is_own {
            !bodies.is_empty() || *sensitivity > Sensitivity::None
        } else {
            bodies.iter().any(|it| members[*it].is_own)
        }
    };
    // A body that is only tested has been tested in its whole variant.
    let leaders = (0..members.len()).filter(|it| members[*it].is_compared && may_differ(it));
    let mut flaws = gate.compare(None, &leaders.collect_vec(), Demand::Agreement)?;
    for selection in listed {
        flaws.extend(gate.compare(Some(selection), &own, Demand::Agreement)?);
    }
    let mut dependents = BTreeMap::<_, BTreeSet<usize>>::new();
    for &body in &own {
        for flip in influences[body].conditions.iter().flat_map(Flip::all_of) {
            dependents.entry(flip).or_default().insert(body);
        }
    }
    let mut selections = Selections::new(subject, dependents.keys());
    for (flip, bodies) in &dependents {
        let Some(found) = selections.find(flip)? else {
            continue;
        };
        let inventory = Inventory::read(subject.workspace, subject.package, &found.selection)?;
        let is_built = |body: &&usize| {
            let item = inventory.item(&members[**body].candidate.item.id);
            item.is_some_and(|it| it.skip.is_none())
        };
        let bodies = bodies.iter().filter(is_built).copied().collect_vec();
        flaws.extend(match found.obstacle {
            None => gate.compare(Some(&found.selection), &bodies, Demand::Evidence)?,
            Some(why) => {
                let config = gate.config(Some(&found.selection), &[]);
                let flaw = |&body| gate.flaw(body, &config, FlawKind::Unjudged(why.to_owned()));
                bodies.iter().map(flaw).collect()
            }
        });
    }
    Ok(flaws)
}

/// What a build must show of a body.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Demand {
    /// The whole variant is tested under these features, so the body need not even be reached.
    Agreement,
    /// Nothing else judges the body under these features.
    Evidence,
}

#[derive(Clone, Copy)]
struct Shipped<'a, 'b> {
    subject: Subject<'a>,
    members: &'b [Member<'a>],
    influences: &'b [Influences],
}

impl Shipped<'_, '_> {
    fn compare(
        &self,
        selection: Option<&FeatureSelection>,
        leaders: &[usize],
        demand: Demand,
    ) -> Result<Flaws> {
        if leaders.is_empty() {
            return Ok(Vec::new());
        }
        let lineup = |&body: &usize| Lineup {
            body,
            companions: self.influences[body].bodies.iter().copied().collect(),
        };
        let search = Search {
            gate: *self,
            config: self.config(selection, leaders),
            demand,
        };
        search.run(&leaders.iter().map(lineup).collect_vec())
    }

    fn config(&self, selection: Option<&FeatureSelection>, leaders: &[usize]) -> BuildConfig {
        let sensitivities = leaders.iter().map(|it| self.influences[*it].sensitivity);
        BuildConfig {
            profile: match sensitivities.max().unwrap_or_default() {
                Sensitivity::None => Profile::Debug,
                Sensitivity::Assertions => Profile::OnlyOverflowChecks,
                Sensitivity::Optimisation => Profile::Optimised,
            },
            selection: selection.cloned(),
            variant: None,
        }
    }

    fn flaw(&self, body: usize, config: &BuildConfig, kind: FlawKind) -> (Variant, Flaw) {
        let flaw = Flaw {
            item: self.members[body].candidate.item.id.clone(),
            setting: config.to_string(),
            kind,
        };
        (self.members[body].variant, flaw)
    }
}

/// The bodies that each member may run are places in `members`.
fn influences(graph: &Graph, members: &[Member]) -> Vec<Influences> {
    let mut all = BTreeMap::new();
    let variants = (0..members.len()).into_group_map_by(|&it| members[it].variant);
    for places in variants.into_values() {
        let bodies = places.iter().map(|&it| members[it].candidate).collect_vec();
        for (&place, mut found) in places.iter().zip(graph.influences(&bodies)) {
            found.bodies = found.bodies.iter().map(|&it| places[it]).collect();
            all.insert(place, found);
        }
    }
    all.into_values().collect()
}
