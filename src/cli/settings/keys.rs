//! Reads the `diversify` tables of the manifests, under the flags.

use anyhow::Result;
use camino::{Utf8Path, Utf8PathBuf};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use super::Settings;
use crate::domain::Problem;
use crate::workspace::{Package, Workspace};

/// With these a cloned repository could redirect a key or loosen the sandbox.
const FLAG_ONLY: [&str; 8] = [
    "arbiter-command",
    "base-url",
    "command",
    "sandbox",
    "pass-env",
    "allow-read",
    "allow-write",
    "memory-limit",
];

impl Settings {
    /// These flags, with the manifests' keys where no flag is given.
    pub fn over_keys(&self, workspace: &Workspace, package: Option<&Package>) -> Result<Self> {
        let mut tables = vec![Table::read(
            "workspace",
            &workspace.settings,
            workspace,
            "".into(),
        )?];
        if let Some(package) = package {
            tables.push(Table::read(
                "package",
                &package.settings,
                workspace,
                &package.dir,
            )?);
        }
        let mut layers = Layers {
            tables,
            known: Vec::new(),
        };
        let mut settings = Self {
            cargo: layers.under(&self.cargo)?,
            filter: layers.under(&self.filter)?,
            cluster: layers.under(&self.cluster)?,
            sources: layers.under(&self.sources)?,
            models: layers.under(&self.models)?,
            gates: layers.under(&self.gates)?,
            lab: layers.under(&self.lab)?,
            release: layers.under(&self.release)?,
            thresholds: layers.under(&self.thresholds)?,
        };
        layers.refuse_unknown_keys()?;
        settings.models.keep_flag_only(&self.models);
        settings.lab.keep_flag_only(&self.lab);
        settings.validate()?;
        Ok(settings)
    }
}

struct Table {
    name: String,
    manifest: Utf8PathBuf,
    keys: Map<String, Value>,
}

/// The tables, weakest first, and the keys that some group of options has claimed.
struct Layers {
    tables: Vec<Table>,
    known: Vec<String>,
}

impl Table {
    fn read(section: &str, value: &Value, workspace: &Workspace, dir: &Utf8Path) -> Result<Self> {
        let mut table = Self {
            name: format!("[{section}.metadata.diversify]"),
            manifest: dir.join("Cargo.toml"),
            keys: value.as_object().cloned().unwrap_or_default(),
        };
        if !value.is_null() && !value.is_object() {
            let problem = Problem::new(format!("`{}` is not a table", table.name));
            return Err(problem
                .in_file(table.manifest)
                .help("write it as `key = value` lines")
                .into());
        }
        // A folder named in a manifest is relative to that manifest.
        let folders = match table.keys.get_mut("from") {
            Some(Value::Array(folders)) => folders.as_mut_slice(),
            Some(folder) => std::slice::from_mut(folder),
            None => &mut [],
        };
        for folder in folders {
            if let Value::String(path) = folder {
                *path = workspace.root.join(dir).join(&*path).into_string();
            }
        }
        Ok(table)
    }
}

impl Layers {
    fn under<T: Serialize + DeserializeOwned>(&mut self, flags: &T) -> Result<T> {
        let mut merged: Map<String, Value> = serde_json::from_value(serde_json::to_value(flags)?)?;
        self.known.extend(merged.keys().cloned());
        for (key, flag) in &mut merged {
            let is_list = flag.is_array();
            let is_unset =
                flag.is_null() || *flag == false || flag.as_array().is_some_and(Vec::is_empty);
            for table in &self.tables {
                let Some(mut value) = table.keys.get(key).cloned() else {
                    continue;
                };
                if is_list && value.is_string() {
                    value = Value::Array(vec![value]);
                }
                let alone = Value::Object(Map::from_iter([(key.clone(), value.clone())]));
                serde_json::from_value::<T>(alone).map_err(|error| {
                    Problem::new(format!(
                        "`{key}` in `{}` has a wrong value: {error}",
                        table.name
                    ))
                    .in_file(&table.manifest)
                    .help(format!("see `--{key}` in `cargo diversify --help`"))
                })?;
                if is_unset {
                    *flag = value;
                }
            }
        }
        Ok(serde_json::from_value(Value::Object(merged))?)
    }

    fn refuse_unknown_keys(&self) -> Result<(), Problem> {
        for table in &self.tables {
            let Some(key) = table.keys.keys().find(|key| !self.known.contains(key)) else {
                continue;
            };
            let problem = if FLAG_ONLY.contains(&key.replace('_', "-").as_str()) {
                Problem::new(format!("`{key}` cannot be set in `{}`", table.name))
                    .note("a cloned repository must not decide where code and keys go")
                    .help(format!(
                        "pass `--{}` on the command line",
                        key.replace('_', "-")
                    ))
            } else {
                let nearest = self
                    .known
                    .iter()
                    .min_by_key(|known| strsim::damerau_levenshtein(key, known));
                Problem::new(format!("unknown key `{key}` in `{}`", table.name)).help(format!(
                    "did you mean `{}`?",
                    nearest.map_or("", String::as_str)
                ))
            };
            return Err(problem.in_file(&table.manifest));
        }
        Ok(())
    }
}
