//! Undoing the changes to a test's input that do not matter, and making the others small.

use super::perturb::{self, Change};
use super::runner::Runner;
use super::session::Session;
use super::tree::{Node, Order, Shape};

const MOST_SHRINKS: usize = 12;
/// How many of the changes that remain are made small, and with how much work in all.
const MOST_REDUCED: usize = 3;
const REDUCING_WORK: u64 = 60_000;

impl Session<'_> {
    /// Undoes each change without which `still_shows` gives a result. Returns `None` if it needs all.
    pub fn shrink<R>(
        &mut self,
        settled: &Node,
        mut still_shows: impl FnMut(&mut Runner, &Node) -> Option<R>,
    ) -> Option<(Node, R)> {
        let changes = perturb::changed_places(&self.original, settled);
        let mut needed = changes.len();
        let mut shrunk: Option<(Node, R)> = None;
        for path in changes.iter().take(MOST_SHRINKS) {
            if needed == 1 || self.runner.must_stop || self.only_replays() {
                break;
            }
            let mut simpler = shrunk.as_ref().map_or(settled, |(input, _)| input).clone();
            undo(&self.original, &mut simpler, path);
            if let Some(result) = still_shows(&mut self.runner, &simpler) {
                shrunk = Some((simpler, result));
                needed -= 1;
            }
        }
        shrunk
    }

    /// Brings each changed number closer to the test's, and takes from each collection that has
    /// grown, for as long as `still_shows` gives a result. Returns `None` if it never does.
    pub fn reduce<R>(
        &mut self,
        settled: &Node,
        mut still_shows: impl FnMut(&mut Runner, &Node) -> Option<R>,
    ) -> Option<(Node, R)> {
        let (runner, mut reduced) = (&mut self.runner, None::<(Node, R)>);
        let end = runner.work + REDUCING_WORK;
        let changes = perturb::changed_places(&self.original, settled);
        for path in changes.iter().take(MOST_REDUCED) {
            let (Some(own), Some(changed)) = (self.original.at(path), settled.at(path)) else {
                continue;
            };
            reduce_part(own, changed, &mut |part| {
                let mut input = reduced.as_ref().map_or(settled, |it| &it.0).clone();
                Change::Become(part).apply(&mut input, path);
                let has_time = runner.work < end && !runner.must_stop;
                let result = has_time.then(|| still_shows(runner, &input)).flatten();
                result.map(|it| reduced = Some((input, it))).is_some()
            });
        }
        reduced
    }
}

/// Offers `keeps` ever smaller values in the place of `changed`. It says whether it took one.
fn reduce_part(own: &Node, changed: &Node, keeps: &mut dyn FnMut(Node) -> bool) {
    let mut offer = |shape| keeps(changed.with(shape));
    match (&own.shape, &changed.shape) {
        (&Shape::Integer(near), &Shape::Integer(far)) => {
            bisect(near, far, &mut |it| offer(Shape::Integer(it)));
        }
        (Shape::Bytes(_, near), Shape::Bytes(order, far)) if far.len() > near.len() => {
            let mut cut = |end| offer(Shape::Bytes(*order, far[..end as usize].to_vec()));
            bisect(near.len() as i128, far.len() as i128, &mut cut);
        }
        (Shape::Text(near), Shape::Text(far)) if far.len() > near.len() => {
            let mut cut = |end| offer(Shape::Text(far.chars().take(end as usize).collect()));
            bisect(
                near.chars().count() as i128,
                far.chars().count() as i128,
                &mut cut,
            );
        }
        (Shape::List(_, near), Shape::List(order, far))
            if far.len() > near.len() + 1 && *order != Order::Array =>
        {
            let mut cut = |end| offer(Shape::List(*order, far[..end as usize].to_vec()));
            bisect(near.len() as i128, far.len() as i128, &mut cut);
        }
        _ => {}
    }
}

/// `far` holds, and `near` is taken not to. The last number that holds is next to one that does not.
fn bisect(mut near: i128, mut far: i128, holds: &mut dyn FnMut(i128) -> bool) {
    while near.abs_diff(far) > 1 {
        let middle = (near >> 1) + (far >> 1) + (near & far & 1);
        *(if holds(middle) { &mut far } else { &mut near }) = middle;
    }
}

/// The input with only the changes that a caller could make, if it has both kinds.
pub(super) fn unforged(original: &Node, settled: &Node) -> Option<Node> {
    let changes = perturb::changed_places(original, settled).into_iter();
    let (forged, others): (Vec<_>, Vec<_>) =
        changes.partition(|path| perturb::is_forged_at(settled, path));
    if forged.is_empty() || others.is_empty() {
        return None;
    }
    let mut input = settled.clone();
    forged
        .iter()
        .for_each(|path| undo(original, &mut input, path));
    Some(input)
}

fn undo(original: &Node, input: &mut Node, path: &[usize]) {
    if let Some(before) = original.at(path) {
        Change::Become(before.clone()).apply(input, path);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::compare::tests::{build, read};

    fn reduced<T>(own: T, changed: T, shows: impl Fn(&T) -> bool) -> T {
        let mut smallest = read(&changed);
        reduce_part(&read(&own), &read(&changed), &mut |it| {
            shows(&build(&it)).then(|| smallest = it).is_some()
        });
        build(&smallest)
    }

    #[test]
    fn a_far_value_comes_back_to_where_the_difference_begins() {
        assert_eq!(reduced(5u64, u64::MAX, |it| *it >= 1 << 32), 1 << 32);
        assert_eq!(reduced(5i64, i64::MIN, |it| *it < -7), -8);
        let bytes = reduced(vec![1u8], vec![9; 70_000], |it| it.len() > 255);
        assert_eq!(bytes.len(), 256);
        let list = reduced(vec![0u32], (0..300).collect(), |it| it.contains(&40));
        assert_eq!(list.last(), Some(&40));
    }
}
