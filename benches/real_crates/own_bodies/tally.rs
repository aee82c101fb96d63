//! How far each function's own body got, from the JSON of `list` and of the run.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::fmt;

use anyhow::{Context, Result};
use itertools::Itertools;
use serde::Deserialize;
use serde_json::Value;

const EXAMPLES: usize = 3;

pub struct Tally {
    /// Largest first.
    functions: Vec<Function>,
    /// Each is one item's, and can only be false.
    pub disagreements: Vec<String>,
}

struct Function {
    item: String,
    lines: usize,
    got_to: Level,
    /// Why it got no further.
    reason: String,
}

/// Each implies those before it, but for the first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Level {
    Unreached,
    /// Or nothing shows that it is not.
    Reached,
    SideBySide,
    Compared,
    Accepted,
}

#[derive(Deserialize)]
struct Listed {
    package: String,
    item: String,
    code_lines: usize,
    skip: Option<String>,
}

#[derive(Deserialize)]
struct Candidate {
    package: String,
    item: String,
    accepted: bool,
    gate: Option<String>,
    reason: Option<String>,
    evidence: Option<String>,
    uncompared: Option<String>,
    side_by_side: Option<bool>,
    #[serde(default)]
    disagreements: Vec<Value>,
}

impl Tally {
    pub fn of(listing: &Value, run: &Value) -> Result<Self> {
        let candidates = Vec::<Candidate>::deserialize(&run["candidates"])?;
        let by_item =
            BTreeMap::from_iter(candidates.iter().map(|it| ((&it.package, &it.item), it)));
        let mut functions = Vec::new();
        for listed in Vec::<Listed>::deserialize(&listing["items"])? {
            let (got_to, reason) =
                match (listed.skip, by_item.get(&(&listed.package, &listed.item))) {
                    (Some(why), _) if is_not_built(&why) => (Level::Unreached, why),
                    (Some(why), _) => (Level::Reached, format!("skipped: {why}")),
                    (None, Some(candidate)) => candidate.standing()?,
                    (None, None) => (Level::Reached, "its body was not offered".to_owned()),
                };
            functions.push(Function {
                item: listed.item,
                lines: listed.code_lines,
                got_to,
                reason,
            });
        }
        functions.sort_by_key(|it| Reverse(it.lines));
        let disagreements = candidates.iter().flat_map(|candidate| {
            let show =
                |it: &Value| format!("{} ({}): {:#}", candidate.item, it["reach"], it["example"]);
            candidate.disagreements.iter().map(show)
        });
        Ok(Self {
            functions,
            disagreements: disagreements.collect(),
        })
    }

    fn at_least(&self, level: Level) -> impl Iterator<Item = &Function> {
        self.functions.iter().filter(move |it| it.got_to >= level)
    }

    /// Of the lines that tests reach, and rounded down.
    fn share(&self, part: usize) -> String {
        let thousandths = (part * 1000).checked_div(lines(self.at_least(Level::Reached)));
        thousandths.map_or("-".to_owned(), |it| format!("{}.{}%", it / 10, it % 10))
    }

    fn write_losses(&self, f: &mut fmt::Formatter, level: Level, heading: &str) -> fmt::Result {
        let lost = self.functions.iter().filter(|it| it.got_to == level);
        let groups = lost.into_group_map_by(|it| &it.reason).into_iter();
        let groups = groups.map(|(reason, all)| (lines(all.iter().copied()), reason, all));
        let groups = groups.sorted_by_key(|(lines, reason, _)| (Reverse(*lines), *reason));
        for (index, (lines, reason, all)) in groups.enumerate() {
            if index == 0 {
                writeln!(f, "\n{heading}:")?;
            }
            let examples = all.iter().take(EXAMPLES);
            let mut examples = examples.map(|it| format!("{} ({})", it.item, it.lines));
            let more = match all.len().saturating_sub(EXAMPLES) {
                0 => String::new(),
                more => format!(", and {more} more"),
            };
            writeln!(f, "{lines:>6} {:>6}  {reason}", self.share(lines))?;
            writeln!(f, "{:17}{}{more}", "", examples.join(", "))?;
        }
        Ok(())
    }
}

impl Candidate {
    fn standing(&self) -> Result<(Level, String)> {
        let [gate, reason] = [&self.gate, &self.reason].map(|it| it.as_deref().unwrap_or("none"));
        let rejection = format!("`{gate}`: {reason}");
        let Some(evidence) = &self.evidence else {
            return Ok((Level::Reached, rejection));
        };
        let is_side_by_side = (self.side_by_side)
            .context("this binary is too old: its JSON has no `side_by_side`")?;
        Ok(match &self.uncompared {
            _ if reason == "no test reaches it" => (Level::Unreached, rejection),
            Some(why) if !is_side_by_side => (Level::Reached, why.clone()),
            None if !is_side_by_side => (Level::Reached, rejection),
            _ if !self.disagreements.is_empty() => (Level::SideBySide, "it disagrees".to_owned()),
            Some(why) if why.ends_with(" never ran") => {
                (Level::SideBySide, "a branch never ran".to_owned())
            }
            Some(why) if evidence != "compared" => (Level::SideBySide, why.clone()),
            _ if !self.accepted => (Level::Compared, rejection),
            _ => (Level::Accepted, String::new()),
        })
    }
}

impl fmt::Display for Tally {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        writeln!(f, "{:28}functions  lines  share", "")?;
        for (level, name) in [
            (Level::Unreached, "selected"),
            (Level::Reached, "reached by tests"),
            (Level::SideBySide, "ran side by side"),
            (Level::Compared, "compared: every branch ran"),
            (Level::Accepted, "passed every gate"),
        ] {
            let (count, lines) = (self.at_least(level).count(), lines(self.at_least(level)));
            write!(f, "{name:28}{count:>9}{lines:>7}")?;
            match level {
                Level::Unreached => writeln!(f)?,
                _ => writeln!(f, "{:>7}", self.share(lines))?,
            }
        }
        self.write_losses(f, Level::Reached, "lines that did not run side by side")?;
        self.write_losses(f, Level::SideBySide, "lines that did, and are not compared")?;
        self.write_losses(f, Level::Compared, "lines that are compared, and rejected")?;
        writeln!(f, "\nfalse disagreements: {}", self.disagreements.len())?;
        (self.disagreements.iter()).try_for_each(|it| writeln!(f, "{it}"))
    }
}

fn lines<'a>(functions: impl Iterator<Item = &'a Function>) -> usize {
    functions.map(|it| it.lines).sum()
}

/// A function that is skipped for another reason may well run in the tests.
fn is_not_built(skip: &str) -> bool {
    skip.starts_with("this build leaves out") || skip.starts_with("its binary needs the feature")
}
