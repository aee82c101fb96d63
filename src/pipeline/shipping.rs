//! Compares whole variants as they ship, unless an earlier run has, and says who is to blame.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use itertools::Itertools;

use super::blame::{self, Suspect};
use super::judge::Judge;
use super::review::{self, Review};
use crate::domain::decision::Standing;
use crate::domain::{Digest, Evidence, ItemId, Problem, Rejection, Slot, Standard, Variant};
use crate::gates::shipped::{self, Flaw, FlawKind, Member, Sources};
use crate::items::{Candidate, Inventory};
use crate::lab::Subject;
use crate::layout::{Body, InstalledPackage, Plan};
use crate::probe;
use crate::workspace::{FeatureSelection, Package};

#[derive(Default)]
pub struct Shipping {
    pub rejected: BTreeMap<Slot, Rejection>,
    pub warnings: Vec<Problem>,
}

/// The `assessments` hold the rulings on the bodies.
pub fn compare(
    judge: &Judge,
    plan: &Plan,
    assessments: &Review,
    variants: &BTreeSet<Variant>,
) -> Result<Shipping> {
    let installed = judge.installed;
    let has_variants = |it: &&Package| it.features.keys().any(|it| it.parse::<Variant>().is_ok());
    let read = |it| InstalledPackage::read(installed.workspace, it, &FeatureSelection::default());
    // A package that cannot be read fails its own run.
    let partners = neighbours(installed).into_iter().filter(has_variants);
    let partners = partners.filter_map(|it| read(it).ok()).collect_vec();
    let guests = partners.iter().flat_map(|partner| {
        let filed = partner.inventory.items.iter().filter(|item| {
            variants
                .iter()
                .any(|&it| partner.plan.function(&Slot::new(&item.id, it)).is_some())
        });
        filed.map(|item| (guest_name(partner, &item.id), item, &partner.inventory))
    });
    let joint = installed.inventory.with_guests(guests);
    let inventory = joint.as_ref().unwrap_or(&installed.inventory);
    let mut members = Vec::from_iter(partners.iter().flat_map(|it| guest_members(it, inventory)));
    members.extend(own_members(plan, assessments, inventory));
    members.retain(|it| variants.contains(&it.variant));

    let mut shipping = Shipping::default();
    for (variant, flaw) in flaws(judge, inventory, &members)? {
        let suspect = |item: &ItemId| {
            let is_it = |it: &&Member| it.variant == variant && it.candidate.item.id == *item;
            let member = members.iter().find(is_it).filter(|it| it.is_own)?;
            Some(Suspect {
                is_new: !installed.is_untouched(plan, &Slot::new(item, variant)),
                has_ruling: !member.ruled_out.is_empty() || !member.invariants.is_empty(),
            })
        };
        let accepts_tested = judge.options.policy.least_evidence(Standing::New) == Evidence::Tested;
        if let (FlawKind::Unjudged(why), Some(it)) = (&flaw.kind, suspect(&flaw.item))
            && (!it.is_new || accepts_tested)
        {
            let what = format!("could not be compared in its variant{}", flaw.setting);
            let problem = review::about(installed, &Slot::new(&flaw.item, variant), what);
            let help = "make the tests build and reach it there, or do not ship that build";
            shipping.warnings.push(problem.note(why).help(help));
            continue;
        }
        for (item, rejection) in blame::culprits(&flaw, suspect) {
            shipping
                .rejected
                .entry(Slot::new(&item, variant))
                .or_insert(rejection);
        }
    }
    Ok(shipping)
}

fn flaws(judge: &Judge, inventory: &Inventory, members: &[Member]) -> Result<Vec<(Variant, Flaw)>> {
    let (installed, listed) = (judge.installed, &judge.options.other_selections);
    let key = |variant: Variant| {
        let describe = |it: &Member| {
            let (item, body) = (
                &it.candidate.item.id,
                it.candidate.function.fingerprint(inventory.edition),
            );
            let excuses = (&it.invariants, &it.ruled_out, it.is_lax, it.is_compared);
            format!("{item} {body} {excuses:?}")
        };
        let contents = members
            .iter()
            .filter(|it| it.variant == variant)
            .map(describe);
        Digest::of(contents.chain([format!("{listed:?}")]))
    };
    let (mut flaws, mut fresh) = (Vec::new(), BTreeMap::new());
    for variant in members
        .iter()
        .filter(|it| it.is_own)
        .map(|it| it.variant)
        .unique()
    {
        let key = key(variant);
        match judge.cache.get::<Vec<Flaw>>("shipping", &key) {
            Some(stored) => flaws.extend(stored.into_iter().map(|it| (variant, it))),
            None => fresh.extend([(variant, key)]),
        }
    }
    if fresh.is_empty() {
        return Ok(flaws);
    }
    let read = |it| Inventory::read(installed.workspace, it, &FeatureSelection::default()).ok();
    let others = neighbours(installed)
        .into_iter()
        .filter_map(read)
        .collect_vec();
    let sources = Sources {
        own: &installed.inventory,
        others: others.iter().collect(),
    };
    let subject = Subject {
        inventory,
        ..judge.subject()?
    };
    let members = members.iter().filter(|it| fresh.contains_key(&it.variant));
    let members = members.cloned().collect_vec();
    let found = judge.timed("shipping", || {
        shipped::judge(subject, &sources, &members, listed)
    })?;
    for (variant, key) in &fresh {
        let own = found.iter().filter(|it| it.0 == *variant).map(|it| &it.1);
        judge.cache.put("shipping", key, &own.collect_vec())?;
    }
    Ok([flaws, found].concat())
}

fn own_members<'a>(
    plan: &'a Plan,
    assessments: &Review,
    inventory: &'a Inventory,
) -> Vec<Member<'a>> {
    let member = |(slot, body): (&Slot, &'a Body)| {
        let assessment = assessments.get(slot);
        let rulings = assessment.iter().flat_map(|it| &it.measurements.rulings);
        let impossible = rulings.filter(|it| it.is_users_exclusion());
        Some(Member {
            variant: slot.variant,
            candidate: Candidate {
                item: inventory.item(&slot.item)?,
                function: &body.function,
            },
            is_own: true,
            is_compared: body.evidence == Evidence::Compared,
            invariants: assessment.map_or(Vec::new(), |it| it.invariants.clone()),
            ruled_out: impossible
                .flat_map(|it| it.covers.iter().cloned())
                .collect(),
            is_lax: body.standard == Standard::First || assessment.is_none(),
        })
    };
    plan.bodies.iter().filter_map(member).collect()
}

/// The rulings on another package's bodies are not read, so forged state counts against none.
fn guest_members<'a>(partner: &'a InstalledPackage, inventory: &'a Inventory) -> Vec<Member<'a>> {
    let bodies = partner.plan.bodies.iter();
    let current = bodies.filter(|(slot, _)| !partner.is_stale(slot));
    let members = current.filter_map(|(slot, body)| {
        Some(Member {
            variant: slot.variant,
            candidate: Candidate {
                item: inventory.item(&guest_name(partner, &slot.item))?,
                function: &body.function,
            },
            is_own: false,
            is_compared: body.evidence == Evidence::Compared,
            invariants: Vec::new(),
            ruled_out: BTreeSet::new(),
            is_lax: true,
        })
    });
    members.collect()
}

fn guest_name(partner: &InstalledPackage, item: &ItemId) -> ItemId {
    ItemId(format!("{}/{item}", partner.package.name))
}

/// The other members that can be in one program with the package.
fn neighbours<'a>(installed: &InstalledPackage<'a>) -> Vec<&'a Package> {
    let mut related = probe::related_to(installed.workspace, installed.package);
    related.retain(|it| *it != installed.package);
    related
}
