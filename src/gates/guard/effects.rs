//! Whether a candidate keeps the reference's effectful calls, in their order. This is all that
//! speaks for the effects of a candidate that cannot be compared.

use itertools::Itertools;

use super::flow::{Action, Flow, Names, Step};

/// The label of a function's end, before which come the calls that every run makes.
const END: &str = "its end";

pub fn compare(reference: &Flow, candidate: &Flow) -> Result<(), String> {
    let flows = [reference, candidate];
    let [had, has] = flows.map(|it| Names::from_iter(it.steps().filter_map(|it| label(it.1))));
    if let Some(lost) = had.difference(&has).find(|it| *it != END) {
        return Err(format!("it drops {lost}"));
    }
    if let Some(added) = has.difference(&had).find(|it| *it != END) {
        return Err(format!("it adds {added}"));
    }
    let [old, new] = flows.map(|it| it.order(|_, step| label(step).into_iter().collect()));
    if let Some((first, second)) = new.inversions(&old).next() {
        return Err(format!("it moves {first} before {second}"));
    }
    for own in has.iter().filter(|it| *it != END) {
        let count = |_, step: &Step| usize::from(label(step).as_ref() == Some(own)) * step.weight();
        if candidate.most(count) != reference.most(count) {
            return Err(format!("it changes how often {own} can happen"));
        }
    }
    let lost = old.pairs().filter(|(a, b)| !new.has(a, b));
    let added = new.pairs().filter(|(a, b)| !old.has(a, b));
    if let Some((first, second)) = lost.chain(added).find(|it| it.1 != END) {
        return Err(format!("it changes whether {second} can follow {first}"));
    }
    for (second, firsts) in &old.always {
        let kept = new.always.get(second).unwrap_or(firsts);
        if let Some(first) = firsts.difference(kept).next() {
            return Err(format!("it can reach {second} without {first}"));
        }
    }
    Ok(())
}

fn label(step: &Step) -> Option<String> {
    match &step.action {
        Action::Call(call) if call.may_be_effect => {
            Some(format!("`{}`", call.labels().iter().join("` or `")))
        }
        Action::Await(labels) => Some(format!("the await of `{}`", labels.iter().join("` or `"))),
        Action::End => Some(END.to_owned()),
        Action::Call(_) | Action::For { .. } | Action::Start => None,
    }
}
