//! Choosing which perturbed inputs to try. Single changes come first. One that leads somewhere new
//! is then changed further, mostly at the places that have proved to matter.
//!
//! Until its last part a first search follows only the reference, so candidates that differ from
//! the reference in the same way meet the same inputs, and can be seen to agree. A later search has
//! goals, and starts from the inputs that come closest to them. A few searches of each candidate
//! then go far from the tests' values.

mod far;
mod growth;
mod injecting;
mod leads;
mod parts;
mod shifts;
mod solving;
mod ties;

use std::collections::BTreeSet;
use std::mem::ManuallyDrop;
use std::time::Duration;

use self::injecting::MOST_INJECTIONS;
use self::leads::Seen;
pub(super) use self::leads::{Lead, Novelty};
use super::effects::Offer;
use super::execution::Way;
use super::perturb::{self, Change, Donors};
use super::session::{Session, Trace};
use super::tree::{Node, Random};
use super::{data, landmarks, system};
use crate::protocol::{Branch, Finding, Hints, InputKind, Pick, Uncompared};

/// What drawing an input costs, even one that was tried before.
const DRAW_WORK: u64 = 20;
/// Past this many leads, only an input that ran a new branch becomes one.
const MOST_LEADS: usize = 64;
const MOST_CANDIDATE_LEADS: usize = 12;
/// After this many runs that each cost a fork, large numbers are left alone.
const MOST_FATAL_RUNS: usize = 2;

pub(super) fn explore(session: &mut Session, pick: &'static Pick) {
    let original = session.original.clone();
    let digest = original.digest();
    let Some(trace) = session.compare(&original, digest, InputKind::Perturbed) else {
        return;
    };
    if let Some([reference, candidate]) = trace
        .costs
        .filter(|it| it[0].steps > 0 && session.runner.other_types().is_none())
    {
        session.record(Finding::Usual(reference, candidate));
    }
    if session.runner.call.function.contains('<') {
        session.record(Finding::Instance(session.runner.call.function.to_owned()));
    }
    session.runner.donors = Donors::of(&original);
    for sample in pick.hints.samples.iter().filter_map(data::import) {
        session.runner.donors.add_sample(sample);
    }
    // A forked run may unwind from here, and must not take time to drop it.
    let mut search = ManuallyDrop::new(Search {
        deadline: system::processor_time() + pick.time_limit(),
        start: session.runner.work,
        budget: pick.budget,
        session,
        random: Random(pick.seed),
        constants: pick.hints.constants.clone(),
        goals: pick.hints.goals.clone(),
        tried: BTreeSet::from([(digest, InputKind::Perturbed)]),
        seen: Default::default(),
        leads: Vec::new(),
        candidate_leads: Some(Vec::new()),
        sensitive: BTreeSet::new(),
        injected: BTreeSet::new(),
    });
    search.note(&trace);
    let offers = trace.offers.clone();
    search.add_lead(original.clone(), trace, Novelty::Branch);
    search.favour(&pick.hints.words);
    for (input, trace) in search.session.try_stored() {
        search.note(&trace);
        search.add_lead(input, trace, Novelty::Branch);
    }
    let given = search.leads.len();
    if search.goals.is_empty() {
        search.inject(&original, InputKind::Perturbed, &offers, Offer::digest);
        search.change_each_site(0, 40);
        search.visit_landmarks(0, 52, |node| {
            let constants = landmarks::at_constants(node, &pick.hints.constants);
            interleave(constants, landmarks::at_extremes(node))
        });
        search.combine_changes(80);
        search.follow_candidate(&pick.hints);
        search.visit_landmarks(0, 86, |node| {
            landmarks::at_constants(node, &pick.hints.candidate_constants)
        });
        search.combine_changes(100);
    } else {
        search.follow_candidate(&pick.hints);
        search.pursue_goals();
    }
    // Each run of the test costs as much as all of this would.
    if search.session.runner.way != Way::Rerun {
        search.go_far(pick);
    }
    let Search { session, leads, .. } = &mut *search;
    session.report_leads(&leads[given..]);
}

/// Each part of a search runs `until` so many hundredths of the budget are spent.
struct Search<'a, 'b> {
    session: &'a mut Session<'b>,
    deadline: Duration,
    start: u64,
    budget: u64,
    random: Random,
    constants: Vec<i128>,
    goals: Vec<Branch>,
    /// An input that was forged once may also be one that a caller can make.
    tried: BTreeSet<(u64, InputKind)>,
    /// What the reference and the candidate have done.
    seen: [Seen; 2],
    /// The test's input, then those that did something new.
    leads: Vec<Lead>,
    /// The inputs that were new only to the candidate wait here, until it is followed too.
    candidate_leads: Option<Vec<(Node, Trace, Novelty)>>,
    /// The places at which a change altered the reference's path or result, or is likely to.
    sensitive: BTreeSet<Vec<usize>>,
    /// The digests and the places of the offers that were taken up.
    injected: BTreeSet<u64>,
}

impl Search<'_, '_> {
    /// It goes on for a step after the last goal, so that a new branch meets more than one input.
    fn pursue_goals(&mut self) {
        for until in (0..100).step_by(20) {
            let unswept = (0..self.leads.len()).filter(|it| !self.leads[*it].is_swept);
            let rank = |it: &usize| {
                (
                    self.leads[*it].distance(&self.goals),
                    self.leads[*it].novelty,
                )
            };
            let nearest = unswept.min_by_key(rank);
            let session = &self.session;
            self.goals.retain(|goal| !session.has_covered(*goal));
            if let Some(lead) = nearest {
                self.change_each_site(lead, until + 8);
                self.solve(lead, until + 11);
                let constants = self.constants.clone();
                self.visit_landmarks(lead, until + 14, |node| {
                    interleave(
                        landmarks::at_constants(node, &constants),
                        landmarks::at_extremes(node),
                    )
                });
            }
            self.combine_changes(until + 20);
            if self.goals.is_empty() {
                break;
            }
        }
    }

    /// A large state has far more places than a search has inputs, and the code says which it reads.
    fn favour(&mut self, words: &[String]) {
        let sites = self.leads[0].sites.iter();
        let named = sites.filter(|it| it.is_named || words.iter().any(|word| word == it.field));
        self.sensitive.extend(named.map(|it| it.path.clone()));
    }

    fn follow_candidate(&mut self, hints: &Hints) {
        self.constants.extend(&hints.candidate_constants);
        self.favour(&hints.candidate_words);
        for (input, trace, novelty) in self.candidate_leads.take().unwrap_or_default() {
            self.follow(&input, trace, novelty);
        }
    }

    fn change_each_site(&mut self, lead: usize, until: u64) {
        self.leads[lead].is_swept = true;
        let changes = self.leads[lead].sites.iter().map(|it| it.changes.clone());
        self.sweep(lead, until, changes.collect());
    }

    fn visit_landmarks(&mut self, lead: usize, until: u64, of: impl Fn(&Node) -> Vec<Change>) {
        let Lead { input, sites, .. } = &self.leads[lead];
        let changes = sites
            .iter()
            .map(|it| input.at(&it.path).map_or(Vec::new(), &of));
        self.sweep(lead, until, changes.collect());
    }

    /// Tries the `changes` of each site, a round at a time. A site comes less often if it is forged,
    /// or has not proved to matter.
    fn sweep(&mut self, lead: usize, until: u64, changes: Vec<Vec<Change>>) {
        let mut queue = Vec::new();
        for (number, site) in self.leads[lead].sites.iter().enumerate() {
            let delay = if site.kind == InputKind::Forged { 3 } else { 1 };
            let delay = delay
                * if self.sensitive.contains(&site.path) {
                    1
                } else {
                    4
                };
            for change in 0..changes[number].len() {
                queue.push(((change + 1) * delay, self.random.next(), number, change));
            }
        }
        queue.sort_unstable();
        for (.., site, change) in queue {
            if !self.may_go_on(until) {
                break;
            }
            self.try_changes(lead, vec![(site, changes[site][change].clone())]);
        }
    }

    fn combine_changes(&mut self, until: u64) {
        let mut repeats = 0;
        while repeats < 50 && self.may_go_on(until) {
            let lead = self.choose_lead();
            let count = [1, 1, 2, 3][self.random.below(4)] + (lead == 0) as usize;
            let stays_open =
                self.leads[lead].trace.kind != InputKind::Forged && self.random.below(3) == 0;
            let most = if stays_open || !self.session.wants(InputKind::Forged) {
                InputKind::Perturbed
            } else {
                InputKind::Forged
            };
            let changes = (0..count).filter_map(|_| self.draw(lead, most)).collect();
            repeats = if self.try_changes(lead, changes) {
                0
            } else {
                repeats + 1
            };
        }
    }

    /// It is mostly the best of three, and sometimes the test's own input.
    fn choose_lead(&mut self) -> usize {
        if self.random.below(5) == 0 {
            return 0;
        }
        let drawn = [(); 3].map(|()| self.random.below(self.leads.len()));
        let rank = |it: &usize| {
            (
                self.leads[*it].distance(&self.goals),
                self.leads[*it].wear(),
            )
        };
        let best = drawn.into_iter().min_by_key(rank).unwrap_or(0);
        self.leads[best].turns += 1;
        best
    }

    /// Draws a site of the lead that is no more forged than `most`, and a change for it.
    fn draw(&mut self, lead: usize, most: InputKind) -> Option<(usize, Change)> {
        let Lead { input, sites, .. } = &self.leads[lead];
        let wants_sensitive = self.random.below(4) > 0;
        let mut drawn = None;
        for _ in 0..sites.len().min(40) {
            let number = self.random.below(sites.len());
            if sites[number].kind > most {
                continue;
            }
            drawn = Some(number);
            if !wants_sensitive || self.sensitive.contains(&sites[number].path) {
                break;
            }
        }
        let site = &sites[drawn?];
        let far = match self.random.below(16) {
            0 => landmarks::at_extremes(input.at(&site.path)?),
            1 | 2 => landmarks::at_constants(input.at(&site.path)?, &self.constants),
            _ => Vec::new(),
        };
        let changes = if far.is_empty() { &site.changes } else { &far };
        Some((drawn?, self.random.choose(changes)?.clone()))
    }

    /// Returns false if that input is not worth trying, or was tried before.
    fn try_changes(&mut self, number: usize, mut changes: Vec<(usize, Change)>) -> bool {
        let lead = &self.leads[number];
        let mut input = lead.input.clone();
        let mut kind = lead.trace.kind;
        // A later site is never around an earlier one, so in this order each is still in place.
        changes.sort_by_key(|(site, _)| *site);
        for (site, change) in changes.iter().rev() {
            let site = &lead.sites[*site];
            change.apply(&mut input, &site.path);
            kind = kind.max(site.kind);
        }
        let single = match changes[..] {
            [(site, _)] => Some((number, site)),
            _ => None,
        };
        self.try_input(input, kind, single)
    }

    /// `single` is the lead and the site of the one change that made the input.
    fn try_input(&mut self, input: Node, kind: InputKind, single: Option<(usize, usize)>) -> bool {
        self.session.runner.work += DRAW_WORK;
        let digest = input.digest();
        let is_dear = self.session.runner.fatal_runs >= MOST_FATAL_RUNS
            && landmarks::has_new_large_number(&self.session.original, &input);
        if is_dear
            || input.injections().len() > MOST_INJECTIONS
            || !self.session.wants(kind)
            || self.tried.contains(&(digest, InputKind::Perturbed))
            || !self.tried.insert((digest, kind))
        {
            return false;
        }
        let Some(trace) = self.session.compare(&input, digest, kind) else {
            return true;
        };
        if let Some((lead, site)) = single {
            let lead = &self.leads[lead];
            let (now, before) = (&trace.reference, &lead.trace.reference);
            if (&now.own, &now.callees, trace.result)
                != (&before.own, &before.callees, lead.trace.result)
            {
                self.sensitive.insert(lead.sites[site].path.clone());
            }
        }
        let novelties = self.note(&trace);
        self.inject(&input, trace.kind, &trace.offers, Offer::place);
        match (novelties, &mut self.candidate_leads) {
            ([None, Some(novelty)], Some(waiting)) => {
                if waiting.len() < MOST_CANDIDATE_LEADS || novelty == Novelty::Branch {
                    waiting.push((input, trace, novelty));
                }
            }
            ([Some(novelty), _], Some(_)) => self.follow(&input, trace, novelty),
            (to_either, _) => {
                if let Some(novelty) = to_either.into_iter().flatten().min() {
                    self.follow(&input, trace, novelty);
                }
            }
        }
        true
    }

    /// What is new to the reference, and to the candidate.
    fn note(&mut self, trace: &Trace) -> [Option<Novelty>; 2] {
        [
            self.seen[0].note(&trace.reference, trace.kind),
            self.seen[1].note(&trace.candidate, trace.kind),
        ]
    }

    fn follow(&mut self, input: &Node, trace: Trace, novelty: Novelty) {
        let most = match novelty {
            Novelty::Branch => usize::MAX,
            Novelty::Path | Novelty::CalleeBranch => MOST_LEADS,
            Novelty::CalleePath => MOST_LEADS / 2,
        };
        if self.leads.len() < most {
            if let Some(input) = self.session.runner.settled(input) {
                self.add_lead(input, trace, novelty);
            }
        }
    }

    fn add_lead(&mut self, input: Node, trace: Trace, novelty: Novelty) {
        let mut sites = perturb::sites(&input, &self.session.runner.donors, &mut self.random);
        sites.extend(self.injection_sites(&input, &trace));
        self.session.runner.work += 4 * sites.len() as u64;
        self.leads.push(Lead {
            input,
            trace,
            sites,
            novelty,
            turns: 0,
            is_swept: false,
        });
    }

    fn may_go_on(&mut self, until: u64) -> bool {
        // Reading the clock is a system call.
        if self.tried.len() % 16 == 0 && system::processor_time() > self.deadline {
            self.session.doubt(Uncompared::TooSlow);
            return false;
        }
        self.session.runner.work < self.start + self.budget * until / 100
            && self.session.wants(InputKind::Perturbed)
    }
}

/// Takes from each in turn.
fn interleave(one: Vec<Change>, other: Vec<Change>) -> Vec<Change> {
    let numbered = one
        .into_iter()
        .enumerate()
        .chain(other.into_iter().enumerate());
    let mut all: Vec<_> = numbered.collect();
    all.sort_by_key(|(number, _)| *number);
    all.into_iter().map(|(_, change)| change).collect()
}
