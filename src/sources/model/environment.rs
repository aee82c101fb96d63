//! The variables that hold the services' addresses and keys.

use std::collections::BTreeMap;

pub const OPENAI_KEY: &str = "OPENAI_API_KEY";
pub const ANTHROPIC_KEY: &str = "ANTHROPIC_API_KEY";
pub const OLLAMA_KEY: &str = "OLLAMA_API_KEY";
pub const OWN_KEY: &str = "CARGO_DIVERSIFY_API_KEY";

/// Local servers take placeholders such as `x` or `none` for keys, and replacing those would
/// garble code.
const SHORTEST_SECRET: usize = 8;

/// It is not `Debug`, so that no key is printed by accident.
#[derive(Clone, Default)]
pub struct Environment(BTreeMap<String, String>);

impl Environment {
    pub fn of_process() -> Self {
        std::env::vars_os()
            .filter_map(|(name, value)| Some((name.into_string().ok()?, value.into_string().ok()?)))
            .collect()
    }

    /// For models that are never asked: no key is missing, and none is real.
    pub fn with_placeholder_keys(mut self) -> Self {
        let placeholder = |name: &str| (name.to_owned(), "none".to_owned());
        self.0.extend([OPENAI_KEY, ANTHROPIC_KEY].map(placeholder));
        self
    }

    /// An empty variable is unset, as CI makes a missing secret.
    pub fn get(&self, name: &str) -> Option<&str> {
        let value = self.0.get(name)?.trim();
        (!value.is_empty()).then_some(value)
    }

    /// Services and commands echo keys, mostly in their errors.
    pub fn redact(&self, text: &str) -> String {
        [OPENAI_KEY, ANTHROPIC_KEY, OLLAMA_KEY, OWN_KEY]
            .into_iter()
            .filter_map(|name| self.get(name))
            .filter(|key| key.len() >= SHORTEST_SECRET)
            .fold(text.to_owned(), |text, key| text.replace(key, "[key]"))
    }
}

impl<N: Into<String>, V: Into<String>> FromIterator<(N, V)> for Environment {
    fn from_iter<I: IntoIterator<Item = (N, V)>>(variables: I) -> Self {
        let owned = |(name, value): (N, V)| (name.into(), value.into());
        Self(variables.into_iter().map(owned).collect())
    }
}
