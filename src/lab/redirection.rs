//! Cargo reads the user's own configuration, whose paths name the user's tree. A file of ours, laid
//! over it, makes them name the copy.

use anyhow::{Result, bail};
use camino::Utf8PathBuf;
use itertools::chain;
use toml_edit::{Key, Value};

use super::scratch::{self, Scratch};
use super::{Built, Lab};
use crate::domain::Problem;
use crate::workspace::config::CargoConfig;
use crate::workspace::paths::normalize;

impl Scratch {
    /// Writes that file, if one is needed. It lies above the copy, where a cargo that the user's
    /// test command starts finds it too.
    pub fn redirect(&self, config: &CargoConfig) -> Result<Option<Utf8PathBuf>> {
        let patches = config.patches().into_iter().filter_map(|patch| {
            let (source, key) = (Key::new(patch.source), Key::new(patch.key));
            let folder = self.place(&patch.folder)?;
            Some((format!("patch.{source}.{key}.path"), folder))
        });
        let variables = config.path_variables().into_iter();
        let variables = variables.filter_map(|(name, original)| {
            let mut path = self.place(&normalize(&original))?;
            // Code often appends to such a value as text.
            if original.as_str().ends_with('/') {
                path.push("");
            }
            Some((format!("env.{}.value", Key::new(name)), path))
        });
        let text: String = chain(patches, variables)
            .map(|(key, path)| format!("{key} = {}\n", Value::from(path.as_str())))
            .collect();
        let folder = self.home.join(".cargo");
        scratch::remove(folder.as_std_path())?;
        if text.is_empty() {
            return Ok(None);
        }
        let file = folder.join("config.toml");
        fs_err::create_dir_all(folder)?;
        fs_err::write(&file, text)?;
        Ok(Some(file))
    }
}

impl Lab<'_> {
    /// Tests that link the user's own package would pass whatever is staged in the copy.
    pub(super) fn refuse_original(&self, built: &Built) -> Result<()> {
        let package = self.cargo.package;
        let original = self.cargo.workspace.root.join(package.manifest());
        if (built.artifacts.iter()).any(|it| it.manifest_path == original) {
            bail!(
                Problem::new(format!("cargo built your own `{}`, and not its copy", package.name))
                    .note("a path that cannot be moved leads to it, such as `paths` in cargo's configuration")
                    .help("name it with `[patch]` or as a path dependency")
            );
        }
        Ok(())
    }
}
