//! What running a candidate beside the reference showed.

use camino::Utf8PathBuf;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::protocol::Message;
use super::{Branch, Costs, Digest, Disagreement, Driven, Rejection, Replay, Story, Uncompared};

/// What running one candidate showed. But for `replay`, it depends on no other candidate, and on no
/// option but the seed: the policy is applied to it afterwards.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Trial {
    /// It comes from `reach` or `tests`.
    pub rejection: Option<Rejection>,
    /// Why it could not run beside the reference.
    pub uncompared: Option<Uncompared>,
    /// On how many inputs it was compared.
    pub inputs: u64,
    pub branches: Branches,
    pub reference_branches: Branches,
    pub drivers: Option<Driven>,
    /// The most telling comes first.
    pub disagreements: Vec<Disagreement>,
    pub findings: Vec<Finding>,
    pub cost: Option<Costs>,
    /// What the `cost` gate has against it.
    pub cost_fault: Option<Rejection>,
    /// For a generic item, its name at each set of type arguments that was compared.
    #[serde(default)]
    pub types: Vec<String>,
    #[serde(default)]
    pub replay: Replay,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Branches {
    pub total: usize,
    pub ran: usize,
    /// The index of each branch that never ran, except those that only panic.
    pub unrun: Vec<usize>,
}

/// An input that a caller could make, on which the reference overflows, panics unasked or hangs.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Finding {
    /// It is relative to the workspace's root.
    pub file: Utf8PathBuf,
    pub line: usize,
    /// What the reference does, such as "attempt to subtract with overflow".
    pub message: String,
    pub input: String,
}

/// A disagreement, cut down to the fields that differ.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Counterexample {
    pub input: String,
    /// Beside a story, this and the next hold only result and state, and may be empty.
    pub reference: String,
    pub candidate: String,
    /// It is there where the two differ in their effects.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub story: Option<Story>,
    /// It covers the whole input and the candidate's whole outcome, and so is equal where two
    /// candidates agree. JSON keeps the name that it was released under.
    #[serde(rename = "witness")]
    pub digest: Digest,
}

impl Serialize for Uncompared {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.encode().serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Uncompared {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Self::decode(&String::deserialize(deserializer)?)
            .ok_or_else(|| serde::de::Error::custom("unknown reason"))
    }
}

impl Trial {
    pub fn unrun(&self) -> impl Iterator<Item = Branch> {
        let reference = self
            .reference_branches
            .unrun
            .iter()
            .copied()
            .map(Branch::Reference);
        reference.chain(self.branches.unrun.iter().copied().map(Branch::Body))
    }
}

impl std::fmt::Display for Finding {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(
            f,
            "{}:{}: {}\n  {}",
            self.file,
            self.line,
            self.message,
            self.input.replace('\n', "\n  ")
        )
    }
}

impl Counterexample {
    /// Changes each text, in the order in which they are shown.
    pub fn map(&self, mut change: impl FnMut(&str) -> String) -> Self {
        Self {
            input: change(&self.input),
            story: self.story.as_ref().map(|it| it.map(&mut change)),
            reference: change(&self.reference),
            candidate: change(&self.candidate),
            digest: self.digest.clone(),
        }
    }

    /// What the two did, each part under its name.
    pub fn outcomes(&self) -> Vec<(&'static str, String)> {
        let names = ["reference", "candidate"];
        let story = self.story.iter().map(|it| (Story::NAME, it.text(names)));
        let sides = names.into_iter().zip([&self.reference, &self.candidate]);
        let sides = sides.filter(|(_, text)| self.story.is_none() || !text.is_empty());
        story
            .chain(sides.map(|(name, text)| (name, text.clone())))
            .collect()
    }

    /// A few short lines: what is special about the input, and where each side first differs.
    pub fn excerpt(&self) -> Vec<String> {
        const WIDTH: usize = 100;
        let is_change = |it: &&str| it.starts_with("perturbed: ") || it.starts_with("injected: ");
        let input = (self.input.lines().find(is_change)).or(self.input.lines().next_back());
        let side = |name, outcome: &str, steps: Option<&Vec<String>>| {
            let step = steps.map(|it| it.first().map_or("(nothing)", String::as_str));
            format!(
                "{name}: {}",
                step.or(outcome.lines().next()).unwrap_or_default()
            )
        };
        let story = self.story.as_ref();
        let sides = [
            side("reference", &self.reference, story.map(|it| &it.reference)),
            side("candidate", &self.candidate, story.map(|it| &it.candidate)),
        ];
        let clip = |line: String| match line.char_indices().nth(WIDTH) {
            Some((end, _)) => format!("{}…", &line[..end]),
            None => line,
        };
        input
            .map(str::to_owned)
            .into_iter()
            .chain(sides)
            .map(clip)
            .collect()
    }

    /// The input and the outcomes, each indented under its name.
    pub fn sections(&self) -> String {
        let mut sections = vec![indented("input", &self.input)];
        sections.extend((self.outcomes().iter()).map(|(name, text)| indented(name, text)));
        sections.join("\n")
    }
}

impl std::fmt::Display for Counterexample {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "input: {}", self.input)?;
        self.outcomes()
            .iter()
            .try_for_each(|(name, text)| match *name {
                Story::NAME => write!(f, "\n{}", indented(name, text)),
                _ => write!(f, "\n{name}: {text}"),
            })
    }
}

fn indented(name: &str, text: &str) -> String {
    format!("{name}:\n  {}", text.replace('\n', "\n  "))
}
