//! Choosing which perturbed inputs to try. Single changes come first. One that leads somewhere new
//! is then changed further, mostly at the places that have proved to matter.
//!
//! Until its last part the search follows only the reference's paths, so candidates that differ from
//! the reference in the same way meet the same inputs, and can be seen to agree.

use std::collections::BTreeSet;
use std::time::Duration;

use super::perturb::{self, Donors, Site};
use super::session::{Session, Trace};
use super::system;
use super::tree::{Node, Random};
use crate::protocol::{InputKind, Pick, Uncompared};

/// What drawing an input costs, even one that was tried before.
const DRAW_WORK: u64 = 20;
const MOST_LEADS: usize = 48;

const MOST_CANDIDATE_LEADS: usize = 12;

pub(super) fn explore(session: &mut Session, pick: &Pick) {
    let original = session.original.clone();
    let digest = original.digest();
    let Some(trace) = session.compare(&original, digest, InputKind::Perturbed) else {
        return;
    };
    session.runner.donors = Donors::of(&original);
    let start = session.runner.work;
    let mut search = Search {
        deadline: system::processor_time() + pick.time_limit(),
        session,
        random: Random(pick.seed),
        tried: BTreeSet::from([digest]),
        paths: BTreeSet::new(),
        leads: Vec::new(),
        candidate_leads: Vec::new(),
        sensitive: BTreeSet::new(),
    };
    search.is_new(&trace, None);
    search.is_new(&trace, Some(trace.candidate_path));
    search.add_lead(original, trace);
    search.change_each_site(start + pick.budget / 2);
    search.combine_changes(start + pick.budget * 3 / 4);
    for eighths in [7, 8] {
        for (input, trace) in std::mem::take(&mut search.candidate_leads) {
            search.follow(&input, trace);
        }
        search.combine_changes(start + pick.budget * eighths / 8);
    }
}

struct Search<'a, 'b> {
    session: &'a mut Session<'b>,
    deadline: Duration,
    random: Random,
    tried: BTreeSet<u64>,
    /// The paths so far of the reference alone, and of both sides together.
    paths: BTreeSet<(u128, Option<u128>, InputKind)>,
    /// The test's input, then those that took a new path.
    leads: Vec<Lead>,
    /// The inputs that were new only to the candidate wait here.
    candidate_leads: Vec<(Node, Trace)>,
    /// The places at which a change altered the reference's path or result.
    sensitive: BTreeSet<Vec<usize>>,
}

struct Lead {
    input: Node,
    trace: Trace,
    sites: Vec<Site>,
}

impl Search<'_, '_> {
    /// Every change that a caller could make, and the first few of the others, a round at a time.
    fn change_each_site(&mut self, budget: u64) {
        let mut queue = Vec::new();
        for (number, site) in self.leads[0].sites.iter().enumerate() {
            let delay = if site.kind == InputKind::Forged { 3 } else { 1 };
            for change in 0..site.changes.len() {
                queue.push(((change + 1) * delay, self.random.next(), number, change));
            }
        }
        queue.sort_unstable();
        for (.., site, change) in queue {
            if !self.may_go_on(budget) {
                break;
            }
            self.try_changes(0, &[(site, change)]);
        }
    }

    fn combine_changes(&mut self, budget: u64) {
        let mut repeats = 0;
        while repeats < 50 && self.may_go_on(budget) {
            // The later of two, since a newer lead is further from what was tried.
            let lead = self
                .random
                .below(self.leads.len())
                .max(self.random.below(self.leads.len()));
            let lead = if self.random.below(4) == 0 { 0 } else { lead };
            let count = [1, 1, 2, 3][self.random.below(4)] + (lead == 0) as usize;
            let stays_open =
                self.leads[lead].trace.kind != InputKind::Forged && self.random.below(3) == 0;
            let most = if stays_open {
                InputKind::Perturbed
            } else {
                InputKind::Forged
            };
            let changes: Vec<_> = (0..count).filter_map(|_| self.draw(lead, most)).collect();
            repeats = if self.try_changes(lead, &changes) {
                0
            } else {
                repeats + 1
            };
        }
    }

    /// Draws a site of the lead that is no more forged than `most`, and one of its changes.
    fn draw(&mut self, lead: usize, most: InputKind) -> Option<(usize, usize)> {
        let sites = &self.leads[lead].sites;
        let wants_sensitive = self.random.below(4) > 0;
        let mut drawn = None;
        for _ in 0..sites.len().min(40) {
            let number = self.random.below(sites.len());
            if sites[number].kind > most {
                continue;
            }
            drawn = Some((number, self.random.below(sites[number].changes.len())));
            if !wants_sensitive || self.sensitive.contains(&sites[number].path) {
                break;
            }
        }
        drawn
    }

    /// Returns false if that input was tried before.
    fn try_changes(&mut self, number: usize, changes: &[(usize, usize)]) -> bool {
        let lead = &self.leads[number];
        let mut input = lead.input.clone();
        let mut kind = lead.trace.kind;
        // A later site is never around an earlier one, so in this order each is still in place.
        let mut changes = changes.to_vec();
        changes.sort_unstable();
        for &(site, change) in changes.iter().rev() {
            let site = &lead.sites[site];
            site.changes[change].apply(&mut input, &site.path);
            kind = kind.max(site.kind);
        }
        self.session.runner.work += DRAW_WORK;
        let digest = input.digest();
        if !self.tried.insert(digest) {
            return false;
        }
        let Some(trace) = self.session.compare(&input, digest, kind) else {
            return true;
        };
        if let [(site, _)] = changes[..] {
            if (trace.reference_path, trace.result)
                != (lead.trace.reference_path, lead.trace.result)
            {
                self.sensitive.insert(lead.sites[site].path.clone());
            }
        }
        let is_new_to_either = self.is_new(&trace, Some(trace.candidate_path));
        if self.is_new(&trace, None) && self.leads.len() < MOST_LEADS {
            self.follow(&input, trace);
        } else if is_new_to_either && self.candidate_leads.len() < MOST_CANDIDATE_LEADS {
            self.candidate_leads.push((input, trace));
        }
        true
    }

    /// A path counts once for inputs that a caller could make, and once for forged ones.
    fn is_new(&mut self, trace: &Trace, candidate_path: Option<u128>) -> bool {
        let path = |kind| (trace.reference_path, candidate_path, kind);
        !self.paths.contains(&path(InputKind::Perturbed)) && self.paths.insert(path(trace.kind))
    }

    fn follow(&mut self, input: &Node, trace: Trace) {
        if let Some(input) = self.session.runner.settled(input) {
            self.add_lead(input, trace);
        }
    }

    fn add_lead(&mut self, input: Node, trace: Trace) {
        let sites = perturb::sites(&input, &self.session.runner.donors, &mut self.random);
        self.session.runner.work += 4 * sites.len() as u64;
        self.leads.push(Lead {
            input,
            trace,
            sites,
        });
    }

    fn may_go_on(&mut self, budget: u64) -> bool {
        // Reading the clock is a system call.
        if self.tried.len() % 16 == 0 && system::processor_time() > self.deadline {
            self.session.doubt(Uncompared::TooSlow);
            return false;
        }
        self.session.runner.work < budget && self.session.wants(InputKind::Perturbed)
    }
}
