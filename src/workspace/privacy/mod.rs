//! What may leave the machine. Files that git ignores and the environment are private, and so is
//! any value in a program's output that the shared files do not explain.

mod files;
mod knowledge;
mod redactor;
#[cfg(test)]
mod tests;
mod values;

use std::sync::OnceLock;

pub use self::files::Files;
use self::knowledge::Knowledge;
pub use self::redactor::{GROUND, Redactor};
use super::{Workspace, paths};

/// Each part is read at its first use.
#[derive(Debug, Default)]
pub(super) struct Privacy {
    files: OnceLock<Files>,
    knowledge: OnceLock<Knowledge>,
}

impl Workspace {
    /// Its files, as they were at the first call.
    pub fn files(&self) -> &Files {
        let target = paths::normalize(&self.metadata.target_directory);
        self.privacy
            .files
            .get_or_init(|| Files::read(&self.root, &target))
    }

    /// `written` is code that a model wrote, whose words are no secret.
    pub fn redactor(&self, written: &[&str]) -> Redactor<'_> {
        Redactor::new(self, written)
    }

    fn knowledge(&self) -> &Knowledge {
        self.privacy.knowledge.get_or_init(|| {
            let values = std::env::vars_os().map(|(_, value)| value.to_string_lossy().into_owned());
            Knowledge::read(self.files(), values)
        })
    }
}
