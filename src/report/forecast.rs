//! The plan of a run with models, as text and as one entry of the JSON's `plan[]`.

use std::collections::BTreeMap;
use std::fmt;

use itertools::Itertools;
use serde::Serialize;

use crate::domain::ItemId;
use crate::domain::wording::count;
use crate::pipeline::{Bill, Chance, Forecast};
use crate::share::{fraction, percent};
use crate::sources::model::REPLY_TOKENS;

#[derive(Debug, Serialize)]
pub struct ForecastRow {
    pub package: String,
    variants: usize,
    /// The most that the selected items can give each variant.
    pub share_within_reach: f64,
    first_round: Bill,
    every_attempt: Bill,
    stored_replies: usize,
    token_budget: u64,
    /// Largest first.
    items: Vec<ItemRow>,
    #[serde(skip)]
    code_lines: usize,
}

#[derive(Debug, Serialize)]
struct ItemRow {
    item: ItemId,
    lines: usize,
    outlook: Outlook,
    within_reach: bool,
    reason: Option<String>,
}

/// A chance without its details, in the order in which they are shown.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "kebab-case")]
enum Outlook {
    Filed,
    Comparable,
    UnrunBranch,
    ThroughDrivers,
    Uncertain,
    Tested,
    Uncomparable,
    Unreached,
    Disputed,
    Unsendable,
    Trivial,
}

impl ForecastRow {
    pub fn new(package: &str, forecast: &Forecast) -> Self {
        let items = forecast.chances.iter().map(|(item, chance)| ItemRow {
            item: item.id.clone(),
            lines: item.code_lines,
            outlook: Outlook::of(chance),
            within_reach: chance.is_within_reach(),
            reason: chance.reason(),
        });
        Self {
            package: package.to_owned(),
            variants: forecast.variants,
            share_within_reach: forecast.tally(Chance::is_within_reach).1,
            first_round: forecast.first_round,
            every_attempt: forecast.every_attempt,
            stored_replies: forecast.stored,
            token_budget: forecast.token_budget,
            items: items.collect(),
            code_lines: forecast.code_lines,
        }
    }

    /// What `list` says after an item's place.
    pub fn remarks(&self) -> BTreeMap<&ItemId, String> {
        let remark = |row: &ItemRow| match &row.reason {
            Some(why) => format!("{}: {why}", row.outlook),
            None => row.outlook.to_string(),
        };
        self.items.iter().map(|it| (&it.item, remark(it))).collect()
    }

    /// The summary's line on the items that cannot be compared, if there are any.
    pub fn uncomparable(&self) -> Option<String> {
        let rows = (self.items.iter()).filter(|it| it.outlook == Outlook::Uncomparable);
        let rows = Some(rows.collect_vec()).filter(|it| !it.is_empty())?;
        Some(format!(
            "{}: {}, in {}, cannot be compared: `cargo diversify list --plan` says why",
            self.package,
            self.share(&rows),
            count(rows.len(), "item"),
        ))
    }

    fn share(&self, rows: &[&ItemRow]) -> String {
        let lines = rows.iter().map(|it| it.lines as f64).sum();
        percent(fraction(lines, self.code_lines))
    }

    fn write_groups<'a>(
        &self,
        f: &mut fmt::Formatter<'_>,
        heading: &str,
        rows: impl Iterator<Item = &'a ItemRow>,
    ) -> fmt::Result {
        let groups = BTreeMap::from_iter(rows.into_group_map_by(|it| it.outlook));
        if !groups.is_empty() {
            writeln!(f, "  {heading}:")?;
        }
        for (outlook, rows) in groups {
            let (share, items) = (self.share(&rows), count(rows.len(), "item"));
            writeln!(f, "  {share:>8}  {items:10} {outlook}")?;
        }
        Ok(())
    }
}

impl fmt::Display for ForecastRow {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(
            f,
            "{}: a run with models can make {} of up to {}",
            self.package,
            count(self.variants, "variant"),
            percent(self.share_within_reach)
        )?;
        let rows = || self.items.iter();
        self.write_groups(f, "within reach", rows().filter(|it| it.within_reach))?;
        self.write_groups(f, "out of reach", rows().filter(|it| !it.within_reach))?;
        write!(f, "  first round: {}", self.first_round)?;
        if self.stored_replies > 0 {
            let stored = count(self.stored_replies, "stored answer");
            write!(f, ", beside {stored}")?;
        }
        writeln!(f, "\n  with every attempt: {}", self.every_attempt)?;
        if self.every_attempt.tokens() > self.token_budget {
            let budget = self.token_budget;
            writeln!(f, "  a run stops at its budget of {budget} tokens")?;
        }
        writeln!(
            f,
            "  a reply is taken to have {REPLY_TOKENS} tokens; disputes and the candidates' own branches add requests"
        )
    }
}

impl Outlook {
    fn of(chance: &Chance) -> Self {
        match chance {
            Chance::Filed => Self::Filed,
            Chance::Comparable => Self::Comparable,
            Chance::UnrunBranches(_) => Self::UnrunBranch,
            Chance::Uncertain => Self::Uncertain,
            Chance::Tested(_) => Self::Tested,
            Chance::ThroughDrivers => Self::ThroughDrivers,
            Chance::Unreached => Self::Unreached,
            Chance::Uncomparable(_) => Self::Uncomparable,
            Chance::Trivial => Self::Trivial,
            Chance::Disputed => Self::Disputed,
            Chance::Unsendable(_) => Self::Unsendable,
        }
    }
}

impl fmt::Display for Outlook {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Filed => "in every variant already",
            Self::Comparable => "can be compared",
            Self::UnrunBranch => {
                "can be compared, if the search or a driver runs its other branches"
            }
            Self::ThroughDrivers => "needs a driver, as no test calls it",
            Self::Uncertain => "uncertain, as its comparison with itself broke off",
            Self::Tested => "can only be tested",
            Self::Uncomparable => "cannot be compared",
            Self::Unreached => "no test calls it",
            Self::Disputed => "an open dispute blames it",
            Self::Unsendable => "cannot be sent",
            Self::Trivial => "too trivial to be written in another way",
        })
    }
}
