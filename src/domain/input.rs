//! Inputs that showed a difference, and are tried on every later candidate for their item.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::protocol::{Data, Form, Input, Message};
use super::{Digest, Disagreement};

/// The runtime copies nothing deeper.
const MOST_DEPTH: usize = 200;

/// An input in the runtime's own encoding. It is text, so that one which another release wrote is
/// only passed over.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(transparent)]
pub struct StoredInput(String);

/// What a trial has to do with stored inputs. They are no evidence for a candidate, so that its
/// evidence is the same with and without them.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Replay {
    /// The inputs that the candidate has met, its own among them.
    pub met: BTreeSet<Digest>,
    /// What the inputs of others showed. The most telling comes first.
    pub disagreements: Vec<Disagreement>,
    /// The inputs of its own search's disagreements.
    pub found: Vec<StoredInput>,
}

/// An input that ran something new, from which `soak` goes on.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Lead {
    /// It is equal for the inputs that ran the same branches.
    pub path: Digest,
    pub input: StoredInput,
}

impl StoredInput {
    pub fn new(input: &Input) -> Self {
        let mut text = String::new();
        input.put(&mut text);
        Self(text)
    }

    pub fn decode(&self) -> Option<Input> {
        let text = Some(&self.0).filter(|it| it.len() <= Input::MOST_BYTES)?;
        Input::take(&mut text.split('\t')).filter(|it| depth(&it.arguments) <= MOST_DEPTH)
    }

    pub fn digest(&self) -> Digest {
        Digest::of([&self.0])
    }

    pub fn bytes(&self) -> usize {
        self.0.len()
    }
}

fn depth(data: &Data) -> usize {
    let below = match &data.form {
        Form::Composite(.., fields) => fields.iter().map(|it| depth(&it.data)).max(),
        Form::List(_, elements) => elements.iter().map(depth).max(),
        _ => None,
    };
    1 + below.unwrap_or(0)
}
