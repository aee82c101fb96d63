//! Which bodies must go for a flaw of a whole variant.

use itertools::{Itertools, chain};

use crate::domain::{Gate, ItemId, Rejection, RejectionKind};
use crate::gates::shipped::{Flaw, FlawKind};

/// A body of the package that is judged.
#[derive(Clone, Copy)]
pub struct Suspect {
    /// No earlier run has accepted it as it is.
    pub is_new: bool,
    /// Some of its inputs are said not to occur.
    pub has_ruling: bool,
}

/// `suspect` gives nothing for a body of another package, which only that package's run can drop.
pub fn culprits(
    flaw: &Flaw,
    suspect: impl Fn(&ItemId) -> Option<Suspect>,
) -> Vec<(ItemId, Rejection)> {
    let (leader, setting) = (&flaw.item, &flaw.setting);
    let alone = |rejection| Vec::from_iter(suspect(leader).map(|_| (leader.clone(), rejection)));
    let (example, needs, is_mutual) = match &flaw.kind {
        FlawKind::Differs {
            example,
            needs,
            is_mutual,
        } => (example, needs, *is_mutual),
        FlawKind::FailsTests => {
            return alone(Gate::Tests.reject(format!("the tests fail with it{setting}")));
        }
        FlawKind::Unjudged(why) => {
            let reason = format!("it cannot be compared in its variant{setting}: {why}");
            return alone(
                Gate::Agreement
                    .reject(reason)
                    .of_kind(RejectionKind::Unproven),
            );
        }
    };
    // A sole callee gave another answer than its reference to a call that the reference accepts.
    let is_shown_wrong = |item: &ItemId, it: Suspect| {
        needs == std::slice::from_ref(item) && !is_mutual && !it.has_ruling
    };
    let own = chain([leader], needs).filter_map(|item| Some((item, suspect(item)?)));
    let (mut blamed, others): (Vec<_>, Vec<_>) =
        own.partition(|(item, it)| it.is_new || is_shown_wrong(item, *it));
    if blamed.is_empty() {
        blamed = others;
    }
    let reject = |(item, _): (&ItemId, _)| {
        let partners = chain([leader], needs).filter(|it| *it != item);
        let partners = partners.map(|it| format!("`{it}`")).join(" and ");
        let reason = match needs[..] {
            [] => format!("it differs from the reference{setting}"),
            _ if item == leader => {
                format!(
                    "together with the body of {partners}, it differs from the reference{setting}"
                )
            }
            _ => format!(
                "together with the body of {partners}, it makes `{leader}` differ from the reference{setting}"
            ),
        };
        (
            item.clone(),
            Gate::Agreement
                .reject(reason)
                .with_detail(example.sections()),
        )
    };
    blamed.into_iter().map(reject).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::domain::{Counterexample, Digest};

    /// Each name says what its body is. The first one differs, and needs the others for that.
    fn blamed(names: &str, is_mutual: bool) -> String {
        let mut items = names.split(' ').map(|it| ItemId(it.to_owned()));
        let example = Counterexample {
            input: String::new(),
            reference: String::new(),
            candidate: String::new(),
            digest: Digest::of([""]),
            story: None,
        };
        let flaw = Flaw {
            item: items.next().unwrap(),
            setting: String::new(),
            kind: FlawKind::Differs {
                example,
                needs: items.collect(),
                is_mutual,
            },
        };
        let suspect = |ItemId(name): &ItemId| {
            let (is_new, has_ruling) = (name.starts_with("new"), name.ends_with("ruled"));
            (name != "foreign").then_some(Suspect { is_new, has_ruling })
        };
        culprits(&flaw, suspect).iter().map(|it| &it.0).join(" ")
    }

    #[test]
    fn new_bodies_go_first_and_a_filed_one_only_for_a_fault_of_its_own() {
        assert_eq!(blamed("old", false), "old");
        assert_eq!(blamed("new1 new2", false), "new1 new2");
        assert_eq!(blamed("old new", false), "new");
        assert_eq!(blamed("new old", false), "new old");
        assert_eq!(blamed("new old-ruled", false), "new");
        assert_eq!(blamed("new old", true), "new");
        assert_eq!(blamed("old1 old2", false), "old2");
        assert_eq!(blamed("old1 old2", true), "old1 old2");
        assert_eq!(blamed("old foreign", false), "old");
        assert_eq!(blamed("foreign new", false), "new");
        assert_eq!(blamed("foreign", false), "");
    }
}
