//! Choosing which perturbed inputs to try. Single changes come first. One that leads somewhere new
//! is then changed further, mostly at the places that have proved to matter.

use std::collections::BTreeSet;
use std::time::Duration;

use super::perturb::{self, Donors, Site};
use super::session::{Session, Trace};
use super::system;
use super::tree::{Node, Random};

/// Stops an item whose time goes into code that counts no work, such as a signature check.
const TIME_PER_WORK: Duration = Duration::from_micros(3);
const LEAST_TIME: Duration = Duration::from_millis(50);
/// What drawing an input costs, even one that was tried before.
const DRAW_WORK: u64 = 20;
const MOST_LEADS: usize = 48;

pub(super) fn explore(session: &mut Session, effort: u64, seed: u64) {
    let original = session.original.clone();
    let digest = original.digest();
    let Some(trace) = session.compare(&original, digest, false) else {
        return;
    };
    session.rehearsal.donors = Donors::of(&original);
    let start = session.rehearsal.work;
    let mut search = Search {
        deadline: system::processor_time() + LEAST_TIME + TIME_PER_WORK * effort as u32,
        session,
        random: Random(seed),
        tried: BTreeSet::from([digest]),
        paths: BTreeSet::from(trace.paths),
        leads: Vec::new(),
        sensitive: BTreeSet::new(),
    };
    search.follow(original, trace);
    search.change_each_site(start + effort / 2);
    search.combine_changes(start + effort);
}

struct Search<'a, 'b> {
    session: &'a mut Session<'b>,
    deadline: Duration,
    random: Random,
    tried: BTreeSet<u64>,
    paths: BTreeSet<u64>,
    /// The test's input, then those that took a new path.
    leads: Vec<Lead>,
    /// The places at which a change altered the path or the result.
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
            let delay = if site.forged { 3 } else { 1 };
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
            let stay_open = !self.leads[lead].trace.forged && self.random.below(3) == 0;
            let changes: Vec<_> = (0..count)
                .filter_map(|_| self.draw(lead, stay_open))
                .collect();
            repeats = if self.try_changes(lead, &changes) {
                0
            } else {
                repeats + 1
            };
        }
    }

    /// A site of the lead, and one of its changes.
    fn draw(&mut self, lead: usize, stay_open: bool) -> Option<(usize, usize)> {
        let sites = &self.leads[lead].sites;
        let wants_sensitive = self.random.below(4) > 0;
        let mut drawn = None;
        for _ in 0..sites.len().min(40) {
            let number = self.random.below(sites.len());
            if stay_open && sites[number].forged {
                continue;
            }
            drawn = Some((number, self.random.below(sites[number].changes.len())));
            if !wants_sensitive || self.sensitive.contains(&sites[number].path) {
                break;
            }
        }
        drawn
    }

    /// False if that input was tried before.
    fn try_changes(&mut self, number: usize, changes: &[(usize, usize)]) -> bool {
        let lead = &self.leads[number];
        let mut input = lead.input.clone();
        let mut forged = lead.trace.forged;
        // A later site is never around an earlier one, so in this order each is still in place.
        let mut changes = changes.to_vec();
        changes.sort_unstable();
        for &(site, change) in changes.iter().rev() {
            let site = &lead.sites[site];
            site.changes[change].apply(&mut input, &site.path);
            forged |= site.forged;
        }
        self.session.rehearsal.work += DRAW_WORK;
        let digest = input.digest();
        if !self.tried.insert(digest) {
            return false;
        }
        let Some(trace) = self.session.compare(&input, digest, forged) else {
            return true;
        };
        if let [(site, _)] = changes[..] {
            if (trace.paths, trace.result) != (lead.trace.paths, lead.trace.result) {
                self.sensitive.insert(lead.sites[site].path.clone());
            }
        }
        // A path counts once for inputs that a caller could make, and once for forged ones.
        let [own, deep] = trace.paths.map(|path| {
            !self.paths.contains(&path) && self.paths.insert(path ^ trace.forged as u64)
        });
        let room = if own { MOST_LEADS } else { MOST_LEADS / 4 };
        if (own || deep) && self.leads.len() < room {
            if let Some(input) = self.session.rehearsal.settled(&input) {
                self.follow(input, trace);
            }
        }
        true
    }

    fn follow(&mut self, input: Node, trace: Trace) {
        let sites = perturb::sites(&input, &self.session.rehearsal.donors, &mut self.random);
        self.session.rehearsal.work += 4 * sites.len() as u64;
        self.leads.push(Lead {
            input,
            trace,
            sites,
        });
    }

    fn may_go_on(&self, budget: u64) -> bool {
        self.session.rehearsal.work < budget
            && self.session.is_open()
            && system::processor_time() < self.deadline
    }
}
