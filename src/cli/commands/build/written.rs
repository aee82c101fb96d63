//! A release as `build` left it, for `soak` to run.

use camino::{Utf8Path, Utf8PathBuf};
use serde::Deserialize;

use super::provenance::{Provenance, sha256};
use super::release::MANIFEST;
use crate::domain::{Problem, REFERENCE_FEATURE};
use crate::workspace::Workspace;

pub struct Written {
    pub binary: String,
    /// The name and the file of each build. The reference comes first.
    pub builds: Vec<(String, Utf8PathBuf)>,
}

#[derive(Deserialize)]
struct Manifest {
    binary: String,
    builds: Vec<Build>,
    #[serde(flatten)]
    provenance: Provenance,
}

#[derive(Deserialize)]
struct Build {
    name: String,
    file: String,
    sha256: String,
}

impl Written {
    /// Refuses the binaries of another commit or lock, since a pass would say nothing of this one.
    pub fn read(workspace: &Workspace, dir: &Utf8Path) -> Result<Self, Problem> {
        let unusable = |why: String| {
            Problem::new(format!("`{dir}` holds no release of this checkout"))
                .note(why)
                .help("run `cargo diversify build` first, or name its folder with `--binaries`")
        };
        let bytes = std::fs::read(dir.join(MANIFEST))
            .map_err(|error| unusable(format!("`{MANIFEST}` cannot be read: {}", error.kind())))?;
        let Manifest {
            binary,
            builds,
            provenance,
        } = serde_json::from_slice(&bytes)
            .map_err(|error| unusable(format!("`{MANIFEST}` cannot be read: {error}")))?;
        let is_whole = builds.len() > 1 && builds[0].name == REFERENCE_FEATURE;
        if !is_whole || Utf8Path::new(&binary).file_name() != Some(&binary) {
            return Err(unusable(format!(
                "`{MANIFEST}` is not as `build` writes it"
            )));
        }
        if let Some((built, now)) = provenance.commit.zip(workspace.commit())
            && built != now
        {
            return Err(unusable(format!("it was built from commit {built}")));
        }
        let locks = (provenance.locks.iter())
            .map(|it| (workspace.root.as_path(), it.file.as_str(), &it.sha256));
        let binaries = builds.iter().map(|it| (dir, it.file.as_str(), &it.sha256));
        for (folder, file, hash) in locks.chain(binaries) {
            if !std::fs::read(folder.join(file)).is_ok_and(|bytes| sha256(&bytes) == *hash) {
                return Err(unusable(format!("`{file}` has changed since the build")));
            }
        }
        let builds = builds.into_iter().map(|it| (it.name, dir.join(it.file)));
        Ok(Self {
            binary,
            builds: builds.collect(),
        })
    }
}
