//! What would raise a protected share.

use super::{Cluster, counted, fraction, protection};
use crate::domain::{Origin, Variant, wording};
use crate::items::{Inventory, Item};
use crate::layout::Plan;

/// The first thing that holds a protected share down.
#[derive(Debug, PartialEq)]
pub enum Remedy {
    MoreReplicas,
    /// The cluster needs so many.
    MoreVariants(usize),
    /// Only the thresholds' `--origin` keeps the share below the least.
    OtherOrigins,
    /// So many exposed items have a body from the rules.
    ReplaceRules(usize),
    /// So many exposed items have a body in some variants, and not in all.
    FillGaps(usize),
    MoreItems,
}

impl Remedy {
    /// `least` is the protected share that is wanted, from 0 to 1.
    pub fn of(
        inventory: &Inventory,
        plan: &Plan,
        origins: &[Origin],
        cluster: Cluster,
        least: f64,
    ) -> Self {
        if cluster.replicas == Some(1) {
            return Self::MoreReplicas;
        }
        if let Some(needed) = cluster.lacks_variants(plan.variants.len()) {
            return Self::MoreVariants(needed);
        }
        let protected = protection("", inventory, plan, &[], cluster);
        if !origins.is_empty() && protected.share >= least {
            return Self::OtherOrigins;
        }
        let (mut from_rules, mut with_gaps) = (Vec::new(), Vec::new());
        for item in protected
            .exposed
            .iter()
            .filter_map(|it| inventory.item(&it.0))
        {
            let body = |variant: &Variant| counted(plan, item, *variant, &[]);
            let bodies = Vec::from_iter(plan.variants.iter().filter_map(body));
            if bodies.iter().any(|it| it.author.origin == Origin::Rules) {
                from_rules.push(item);
            } else if (1..plan.variants.len()).contains(&bodies.len()) {
                with_gaps.push(item);
            }
        }
        let share = |items: &[&Item]| {
            let lines = items.iter().map(|it| it.code_lines as f64).sum();
            fraction(lines, inventory.code_lines)
        };
        let (rules, gaps) = (share(&from_rules), share(&with_gaps));
        // They are the remedy where they are most of what is missing.
        if 2.0 * (rules + gaps) < least - protected.share || rules + gaps == 0.0 {
            Self::MoreItems
        } else if rules >= gaps {
            Self::ReplaceRules(from_rules.len())
        } else {
            Self::FillGaps(with_gaps.len())
        }
    }

    /// The cause, where the help does not show it.
    pub fn note(&self) -> Option<String> {
        match *self {
            Self::ReplaceRules(items) => Some(format!(
                "the bodies of {} come from the rules, which keep the reference's logic",
                wording::count(items, "item")
            )),
            Self::FillGaps(items) => Some(format!(
                "too few of the variants replace {}",
                wording::count(items, "item")
            )),
            _ => None,
        }
    }

    pub fn help(&self) -> String {
        match *self {
            Self::MoreReplicas => "one replica cannot outvote a bug: give more `--replicas`".into(),
            Self::MoreVariants(needed) if needed > Variant::MOST.into() => format!(
                "there can be only {} variants: the cluster must tolerate more faults, or have fewer replicas",
                Variant::MOST
            ),
            Self::MoreVariants(needed) => {
                format!("run `cargo diversify --variants {needed}` with a model")
            }
            Self::OtherOrigins => "add the other bodies' origins to `--origin`, or take them out with `cargo diversify remove --item` and run `cargo diversify` with a model".into(),
            Self::ReplaceRules(_) => {
                "run `cargo diversify` with a model, whose bodies take their place".into()
            }
            Self::FillGaps(_) => {
                "fill their gaps: run `cargo diversify` with another model or more `--attempts`".into()
            }
            Self::MoreItems => "run `cargo diversify` with a model to replace more items; `cargo diversify list --plan` shows which are within reach".into(),
        }
    }
}
