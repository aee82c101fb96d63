//! The built-in rewriter. A candidate is the reference after a recipe of rules.

mod catalogue;
mod knowledge;
mod recipe;
mod rewriter;
mod site;
#[cfg(test)]
mod tests;
mod tidy;

use std::collections::BTreeSet;
use std::sync::OnceLock;

use self::knowledge::{Facts, read_facts};
use self::recipe::Recipe;
use self::rewriter::{Rewrite, Rewriter};
use crate::domain::decision::{Policy, Standing};
use crate::domain::{Attempt, Author, Gate, Origin};
use crate::gates::source::{Normalised, copy};
use crate::items::{Inventory, Item};
use crate::sources::Proposal;
use crate::syntax::strict;

/// What a run asks of the rules. It keeps what they learn of the package from item to item.
pub struct Request<'a> {
    inventory: &'a Inventory,
    variants: usize,
    least_distance: f64,
    seed: u64,
    facts: OnceLock<Facts>,
}

impl<'a> Request<'a> {
    pub fn new(inventory: &'a Inventory, variants: usize, least_distance: f64, seed: u64) -> Self {
        Self {
            inventory,
            variants,
            least_distance,
            seed,
            facts: OnceLock::new(),
        }
    }
}

/// Returns rewrites of `item`, best first. A second call, with the verdicts of the first, tries
/// again without the rules whose output did not compile. A third has nothing new to offer.
pub fn propose<'a>(request: &Request, item: &'a Item, history: &[Attempt]) -> Vec<Proposal<'a>> {
    let inventory = request.inventory;
    let offers = strict::on_deep_stack(|| {
        let facts = request.facts.get_or_init(|| read_facts(inventory));
        let rewriter = Rewriter::new(inventory, facts, item);
        let first = choose(&rewriter, request, &BTreeSet::new());
        if history.is_empty() {
            return first;
        }
        let suspects = suspects(&first, history, request.variants);
        if suspects.is_empty() {
            return Vec::new();
        }
        let mut retries = choose(&rewriter, request, &suspects);
        retries.retain(|retry| history.iter().all(|attempt| attempt.code != retry.text));
        retries
    });
    let proposal = |rewrite: Rewrite| Proposal {
        departures: Vec::new(),
        item,
        code: Ok(rewrite.text),
        author: Author {
            origin: Origin::Rules,
            source: Author::RULES.into(),
        },
    };
    offers.into_iter().map(proposal).collect()
}

/// The rules that only candidates which failed to compile have used.
fn suspects(offered: &[Rewrite], history: &[Attempt], variants: usize) -> BTreeSet<&'static str> {
    let (mut failed, mut cleared) = (Vec::new(), BTreeSet::new());
    for attempt in history {
        let Some(rewrite) = offered.iter().find(|rewrite| rewrite.text == attempt.code) else {
            continue;
        };
        match &attempt.rejection {
            Some(rejection) if rejection.gate == Gate::Compile => failed.push(rewrite.names()),
            _ => cleared.extend(rewrite.names()),
        }
    }
    if history
        .iter()
        .filter(|attempt| attempt.rejection.is_none())
        .count()
        >= variants
    {
        return BTreeSet::new();
    }
    let any: BTreeSet<_> = failed.iter().flatten().copied().collect();
    let uncleared = &any - &cleared;
    let common = failed
        .iter()
        .fold(uncleared.clone(), |common, rules| &common & rules);
    if common.is_empty() { uncleared } else { common }
}

/// Tries many recipes, and keeps those results that are far from the reference and each other.
fn choose(rewriter: &Rewriter, request: &Request, banned: &BTreeSet<&str>) -> Vec<Rewrite> {
    let edition = rewriter.inventory.edition;
    let mut rewrites: Vec<Rewrite> = Vec::new();
    for number in 0..16 + 8 * request.variants {
        let recipe = Recipe::new(request.seed, &rewriter.item.id, number, banned);
        let rewrite = rewriter.follow(&recipe);
        if !rewrite.rules.is_empty() && rewrites.iter().all(|other| other.text != rewrite.text) {
            rewrites.push(rewrite);
        }
    }
    if rewrites.is_empty() {
        return rewrites;
    }
    let original = rewriter.item.function.text();
    let policy = Policy {
        least_distance: Some(request.least_distance),
        ..Policy::default()
    };
    let most_kept = policy.most_kept(Standing::New);
    let reference = Normalised::of(original, edition);
    let mut pool: Vec<Offer> = rewrites
        .into_iter()
        .map(|rewrite| {
            let tokens = Normalised::of(&rewrite.text, edition);
            Offer {
                nearest: tokens.distance(&reference),
                clashes: 0,
                repeats: 0,
                rewrite,
                tokens,
            }
        })
        .filter(|offer| offer.nearest >= request.least_distance)
        .filter(|offer| copy::judge(original, &offer.rewrite.text, edition, most_kept).is_ok())
        .collect();
    let mut chosen = Vec::new();
    while chosen.len() < 2 * request.variants + 1
        && let Some(best) = (0..pool.len()).max_by(|&a, &b| {
            pool[a]
                .merit()
                .partial_cmp(&pool[b].merit())
                .expect("distances are numbers")
        })
    {
        let best = pool.swap_remove(best);
        pool.retain_mut(|offer| {
            let distance = offer.tokens.distance(&best.tokens);
            offer.nearest = offer.nearest.min(distance);
            offer.clashes += usize::from(distance < request.least_distance);
            offer.repeats += usize::from(offer.rewrite.lasting() == best.rewrite.lasting());
            distance > 0.0
        });
        chosen.push(best.rewrite);
    }
    chosen
}

/// A rewrite, and how it stands to those that are already chosen.
struct Offer {
    rewrite: Rewrite,
    tokens: Normalised,
    /// The least distance from them and from the reference.
    nearest: f64,
    /// How many of them it is too near to.
    clashes: usize,
    /// How many of them have its lasting rules, and so perhaps its machine code.
    repeats: usize,
}

impl Offer {
    fn merit(&self) -> impl PartialOrd {
        let is_lasting = !self.rewrite.lasting().is_empty();
        let fewest = std::cmp::Reverse((self.clashes, !is_lasting, self.repeats));
        (fewest, self.nearest)
    }
}
