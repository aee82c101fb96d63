//! Builds that leave an optimised object file for each crate of the workspace, and link nothing.

use camino::Utf8PathBuf;
use serde::{Deserialize, Serialize};

/// Cargo passes it on for the target, but not for build scripts, macros and their dependencies.
/// No user's own flags are likely to hold this number.
const MARK: &str = "codegen-units=13";

/// Laid over the profiles that the lab builds with anyway. What runs on the host stays as it was,
/// so that it is not built again. `debug=false` would change that too, by way of `strip`.
const SETTINGS: [&str; 7] = [
    "opt-level=3",
    MARK,
    "lto=false",
    "debug-assertions=false",
    "overflow-checks=false",
    "build-override.debug-assertions=true",
    "build-override.overflow-checks=true",
];

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Objects {
    /// Gets a file for each crate that cargo compiles, and none for one that is fresh.
    pub dir: Utf8PathBuf,
    /// More arguments for those crates.
    pub rustc_args: Vec<String>,
}

impl Objects {
    pub(super) fn cargo_args() -> Vec<String> {
        let of = |profile| SETTINGS.map(|setting| format!("--config=profile.{profile}.{setting}"));
        [of("dev"), of("test")].concat()
    }

    /// What to add to a call of rustc with these `words`.
    pub(super) fn rustc_args(&self, words: &[String], package: &str) -> Vec<String> {
        if !words.iter().any(|word| word == MARK) {
            return Vec::new();
        }
        let name = words.iter().skip_while(|it| *it != "--crate-name").nth(1);
        let hash = words.iter().find_map(|it| it.strip_prefix("metadata="));
        let (name, hash) = (name.map_or("", String::as_str), hash.unwrap_or_default());
        let file = self.dir.join(format!("{package}-{name}-{hash}.o"));
        // These win over the user's flags and over a profile for one package.
        let fixed = [
            "-Copt-level=3",
            "-Ccodegen-units=1",
            "-Cdebuginfo=0",
            "-Cdebug-assertions=off",
            "-Coverflow-checks=off",
            "-Cstrip=none",
            "-Clinker=true",
        ];
        let mut args = Vec::from(fixed.map(str::to_owned));
        args.push(format!("--emit=obj={file}"));
        [args, self.rustc_args.clone()].concat()
    }
}
