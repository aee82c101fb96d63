//! Long inputs: whether both sides agree on them, and how their costs grow.
//!
//! Each way to fill a collection is tried at a short length. Only those that cost most, or that
//! set the two sides furthest apart, go up the ladder.

mod filling;

use self::filling::{Elements, Filling, Followers, Growing, MOST_KEYS};
use super::parts::Part;
use super::Search;
use crate::compare::perturb::Change;
use crate::compare::tree::{Node, Order, Shape};
use crate::protocol::{Cost, Finding, InputKind, Ladder, Rung, LINEAR_PACE};

const MOST_COLLECTIONS: usize = 4;
/// The first rung adds at most so many elements, so that the third is past 256.
const FIRST_RUNG: usize = 20;
/// The third rung adds at most about so many parts, unless the first would then be too short.
const MOST_PARTS: usize = 2400;
const LEAST_FIRST_RUNG: usize = 5;
/// A collection is left alone when so many ways to fill it have cost nothing.
const MOST_IDLE_FILLINGS: usize = 4;
/// A collection is given the lengths that so many constants name, if each adds at most so many parts.
const MOST_NAMED_LENGTHS: usize = 3;
const MOST_NAMED_PARTS: usize = 5_000;
/// Sorts treat short slices in a way of their own, which is stable.
const TIED_LENGTH: usize = 70;
/// Past the second, a 16-bit length wraps. It is tried unless the first shows that to take long.
const LONG_TEXTS: [usize; 2] = [8_000, 70_000];
const MOST_STEPS_PER_BYTE: u64 = 60;

/// A filling, and what it cost the reference and the candidate at the first rung.
type Screened = (Filling, [Cost; 2]);

impl Search<'_, '_> {
    pub(super) fn grow(&mut self) {
        let input = self.leads[0].input.clone();
        let parts = Part::all(&input);
        let collections = self.collections(&input, &parts);
        let mut groups = Vec::from_iter(collections.iter().map(|it| vec![it]));
        for is_text in [true, false] {
            let alike = Vec::from_iter(collections.iter().filter(|it| it.is_text() == is_text));
            if alike.len() > 1 {
                groups.insert(1, alike);
            }
        }
        self.session.cuts_off = true;
        for group in &groups {
            if self.may_go_on(100) {
                self.lengthen(&input, group);
            }
        }
        self.session.cuts_off = false;
    }

    /// Those that a caller can lengthen come first, and those that have proved to matter.
    fn collections<'a>(&mut self, input: &Node, parts: &'a [Part<'a>]) -> Vec<Growing<'a>> {
        let can_grow = |it: &&Part| {
            it.elements().is_some()
                || matches!(
                    it.node.shape,
                    Shape::Text(_) | Shape::Bytes(Order::Sequence, _)
                )
        };
        let mut found = Vec::from_iter(parts.iter().filter(can_grow));
        let matters = |it: &Part| self.sensitive.iter().any(|path| path.starts_with(&it.path));
        found.sort_by_key(|it| (!matters(it), it.lists, it.kind));
        let mut names = Vec::new();
        let mut collections = Vec::new();
        for part in found {
            let name = (part.name(input), part.lists);
            if collections.len() < MOST_COLLECTIONS && !names.contains(&name) {
                names.push(name);
                let templates = self.templates(input, part);
                collections.extend(templates.map(|templates| Growing { part, templates }));
            }
        }
        collections
    }

    fn templates(&mut self, input: &Node, collection: &Part) -> Option<Vec<Node>> {
        match collection.elements() {
            Some([]) => {}
            own => return Some(own.unwrap_or_default().to_vec()),
        }
        let mut input = input.clone();
        Change::Grow(1, self.random.next()).apply(&mut input, &collection.path);
        // Only a run tells whether making it up has forged anything.
        let trace = self
            .session
            .compare(&input, input.digest(), collection.kind)?;
        let settled = self.session.runner.settled(&input)?;
        let element = settled.at(&collection.path)?.child(0)?;
        (trace.kind == collection.kind).then(|| vec![element.clone()])
    }

    fn lengthen(&mut self, input: &Node, group: &[&Growing]) {
        let largest = |it: &&Growing| it.templates.iter().map(Node::size).max().unwrap_or(1);
        let size: usize = group.iter().map(largest).sum();
        let count = (MOST_PARTS / 16 / size).clamp(LEAST_FIRST_RUNG, FIRST_RUNG);
        let screened = self.screen(input, group, count);
        if group[0].is_text() {
            self.try_long_texts(input, group);
        }
        self.try_named_lengths(input, group, size);
        if self.is_idle(&screened) {
            // Its length may still matter.
            self.costs(Filling::PLAIN.apply(input, group, 16 * count));
            return;
        }
        if !group[0].is_text() {
            self.try_many_ties(input, group);
            for elements in [Elements::Equal, Elements::Repeating] {
                let filling = Filling::of(elements, InputKind::Perturbed);
                self.costs(filling.apply(input, group, 16 * count));
            }
        }
        self.climb(input, group, count, &screened);
    }

    /// Whether neither side has done any more for the longer collection.
    fn is_idle(&self, screened: &[Screened]) -> bool {
        let work = |costs: [Cost; 2]| costs.map(Cost::work);
        let usual = self.leads[0].trace.costs.map(work);
        screened.iter().all(|it| Some(work(it.1)) == usual)
    }

    fn climb(&mut self, input: &Node, group: &[&Growing], mut count: usize, screened: &[Screened]) {
        let first = count;
        let with_history = |(filling, costs): Screened| (filling, vec![costs]);
        let mut climbers = Vec::from_iter(worst(screened).into_iter().map(with_history));
        let mut rungs = Vec::new();
        while !climbers.is_empty()
            && (rungs.len() < 3 || (rungs.len() == 3 && is_suspicious(&rungs)))
        {
            count *= 4;
            // One that leaves the reference's domain on the way counts on no rung.
            climbers.retain_mut(|(filling, history)| {
                let found = self.costs(filling.apply(input, group, count));
                found.map(|it| history.push(it)).is_some()
            });
            if let Some((_, history)) = climbers.first() {
                let of = |at| rung(first << (2 * at), climbers.iter().map(|it| it.1[at]));
                rungs = (0..history.len()).filter_map(of).collect();
            }
        }
        if rungs.len() >= 3 {
            let names = Vec::from_iter(group.iter().map(|it| it.part.name(input)));
            self.session.record(Finding::Ladder(Ladder {
                what: names.join("` and `"),
                is_text: group[0].is_text(),
                rungs,
            }));
        }
    }

    fn screen(&mut self, input: &Node, group: &[&Growing], count: usize) -> Vec<Screened> {
        let (mut made, mut screened) = (Vec::new(), Vec::new());
        for filling in Filling::all() {
            if screened.len() == MOST_IDLE_FILLINGS && self.is_idle(&screened) {
                break;
            }
            let grown = filling.apply(input, group, count);
            let digest = grown.0.digest();
            if !made.contains(&digest) {
                made.push(digest);
                screened.extend(self.costs(grown).map(|costs| (filling, costs)));
            }
        }
        screened
    }

    /// A made-up element seldom passes a check, so this comes to limits that other changes miss.
    fn try_named_lengths(&mut self, input: &Node, group: &[&Growing], size: usize) {
        let length = group[0].length();
        let counts = (self.constants.iter())
            .filter_map(|it| usize::try_from(*it).ok()?.checked_sub(length))
            .filter(|it| *it > 2 && it.saturating_mul(size) <= MOST_NAMED_PARTS);
        for count in Vec::from_iter(counts.take(MOST_NAMED_LENGTHS)) {
            let filling = Filling {
                followers: Followers::Lengths,
                most: group[0].part.kind,
                ..Filling::PLAIN
            };
            for count in count - 1..=count + 1 {
                self.costs(filling.apply(input, group, count));
            }
        }
    }

    fn try_long_texts(&mut self, input: &Node, group: &[&Growing]) {
        let filling = Filling::of(Elements::Equal, InputKind::Perturbed);
        for count in LONG_TEXTS {
            let costs = self.costs(filling.apply(input, group, count));
            let steps = costs.map(|[one, other]| one.steps.max(other.steps));
            if steps.is_none_or(|it| it > MOST_STEPS_PER_BYTE * count as u64) {
                break;
            }
        }
    }

    fn try_many_ties(&mut self, input: &Node, group: &[&Growing]) {
        let mut made = Vec::new();
        for most in [InputKind::Perturbed, InputKind::Forged] {
            for key in 0..MOST_KEYS {
                let tied = Filling::of(Elements::Tied(key), most).apply(input, group, TIED_LENGTH);
                if !made.contains(&tied.0.digest()) {
                    made.push(tied.0.digest());
                    self.costs(tied);
                }
            }
        }
    }

    /// Compares both sides. A long input becomes no lead, as each change to it would be dear.
    fn costs(&mut self, (input, kind): (Node, InputKind)) -> Option<[Cost; 2]> {
        let kind = kind.max(self.leads[0].trace.kind);
        self.session.wants(kind).then_some(())?;
        self.session.compare(&input, input.digest(), kind)?.costs
    }
}

/// The dearest for each side, and the one that sets them furthest apart in work and in stack.
fn worst(screened: &[Screened]) -> Vec<Screened> {
    let measures: [fn(&[Cost; 2]) -> u64; 5] = [
        |[reference, _]| reference.work(),
        |[_, candidate]| candidate.work(),
        |[_, candidate]| candidate.allocated,
        |[reference, candidate]| 2 * candidate.work() / reference.work().max(1),
        |[reference, candidate]| candidate.stack.saturating_sub(reference.stack) / 512,
    ];
    // A sort is cheap on a long run, whatever it costs on a short one.
    let is_scattered =
        |it: &&Screened| it.0.elements == Elements::Scattered && it.1 != screened[0].1;
    let mut chosen = Vec::from_iter(screened.iter().rfind(is_scattered).copied());
    for measure in measures {
        let most = screened.iter().map(|it| measure(&it.1)).max();
        let is_worst = |it: &&Screened| Some(measure(&it.1)) == most;
        if !chosen.iter().any(|it| is_worst(&it)) {
            chosen.extend(screened.iter().find(is_worst));
        }
    }
    chosen
}

fn rung(length: usize, costs: impl Iterator<Item = [Cost; 2]>) -> Option<Rung> {
    let [reference, candidate] =
        costs.reduce(|one, other| [0, 1].map(|side| one[side].or_worse(other[side])))?;
    Some(Rung {
        length: length as u64,
        reference,
        candidate,
    })
}

/// Whether a count of the candidate's seems to grow faster than the reference's. Only a fourth rung,
/// which is dear, can tell.
fn is_suspicious(rungs: &[Rung]) -> bool {
    let counts: [fn(Cost) -> u64; 3] = [Cost::work, |it| it.allocated, |it| it.stack];
    counts.into_iter().any(|count| {
        let pace = |side: fn(&Rung) -> Cost| {
            let [first, second, third] = [0, 1, 2].map(|it| count(side(&rungs[it])));
            let (before, last) = (second.saturating_sub(first), third.saturating_sub(second));
            match last < rungs[2].length / 2 {
                true => 1.0,
                false => last as f64 / before.max(last / 64).max(1) as f64,
            }
        };
        let (reference, candidate) = (pace(|it| it.reference), pace(|it| it.candidate));
        candidate >= LINEAR_PACE && candidate >= 1.3 * reference
    })
}
