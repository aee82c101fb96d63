//! A set of binaries, and the manifest that describes it.

use std::fs::Permissions;
use std::io::Write;
use std::os::unix::fs::PermissionsExt;

use anyhow::{Context, Result};
use camino::Utf8Path;
use serde::Serialize;
use tempfile::NamedTempFile;

use super::provenance::{Provenance, sha256};
use super::replica::{Builder, Executable};
use crate::cli::ui;
use crate::domain::{Problem, Variant, wording};
use crate::machine::LinkedCode;

pub const MANIFEST: &str = "manifest.json";

#[derive(Serialize)]
pub struct Release {
    package: String,
    binary: String,
    profile: String,
    target: String,
    /// What `rustc -vV` prints.
    toolchain: String,
    #[serde(flatten)]
    provenance: Provenance,
    builds: Vec<Build>,
    pairs: Vec<Pair>,
}

#[derive(Serialize)]
struct Build {
    name: String,
    /// It lies beside the manifest.
    file: String,
    features: Vec<String>,
    sha256: String,
    functions: usize,
}

#[derive(Serialize)]
struct Pair {
    builds: [String; 2],
    differing_functions: usize,
}

#[derive(Serialize)]
struct Manifest<'a> {
    schema: u32,
    #[serde(flatten)]
    release: &'a Release,
}

impl Release {
    pub fn new(
        builder: &Builder,
        provenance: Provenance,
        executables: &[Executable],
    ) -> Result<Self> {
        let cargo = &builder.cargo;
        let mut release = Self {
            package: cargo.package.name.clone(),
            binary: builder.binary.to_owned(),
            profile: builder.profile.to_owned(),
            target: cargo.toolchain.target.clone(),
            toolchain: cargo.toolchain.version.trim_end().to_owned(),
            provenance,
            builds: Vec::new(),
            pairs: Vec::new(),
        };
        let mut programs: Vec<LinkedCode> = Vec::new();
        for executable in executables {
            let (name, program) = (&executable.build, LinkedCode::parse(&executable.bytes)?);
            for (earlier, other) in release.builds.iter().zip(&programs) {
                let differing_functions = program.differing_functions(other);
                let count = wording::count(differing_functions, "function");
                let pair = format!("{} and {name}", earlier.name);
                ui::status("Compared", format!("{pair}, which differ in {count}"));
                release.pairs.push(Pair {
                    builds: [earlier.name.clone(), name.clone()],
                    differing_functions,
                });
            }
            release.builds.push(Build {
                name: name.clone(),
                file: release.file(name),
                features: executable.features.clone(),
                sha256: sha256(&executable.bytes),
                functions: program.functions(),
            });
            programs.push(program);
        }
        Ok(release)
    }

    /// Yields a problem for each pair of builds that are the same replica.
    pub fn copies(&self) -> impl Iterator<Item = Problem> {
        let same = self.pairs.iter().filter(|it| it.differing_functions == 0);
        same.map(|Pair { builds: [one, other], .. }| {
            Problem::new(format!("{one} and {other} of `{}` have the same instructions", self.binary))
                .note("the binary uses none of the items in which they differ, or those compile alike")
                .help("run `cargo diversify list` to see what each replaces")
        })
    }

    /// The manifest goes first and comes back last, so it never describes other files.
    pub fn write(&self, dir: &Utf8Path, executables: &[Executable]) -> Result<()> {
        fs_err::create_dir_all(dir)?;
        let variants = Variant::all().map(|variant| self.file(&variant.to_string()));
        for old in [MANIFEST.to_owned()].into_iter().chain(variants) {
            if dir.join(&old).exists() {
                fs_err::remove_file(dir.join(old))?;
            }
        }
        for (build, executable) in self.builds.iter().zip(executables) {
            replace(dir, &build.file, &executable.bytes, 0o755)?;
        }
        let manifest = serde_json::to_string_pretty(&Manifest {
            schema: 1,
            release: self,
        })?;
        replace(dir, MANIFEST, (manifest + "\n").as_bytes(), 0o644)?;
        let (count, path) = (self.builds.len(), dir.join(MANIFEST));
        ui::status("Finished", format!("{count} binaries and {path}"));
        Ok(())
    }

    /// Lists the files as `sha256sum` prints them.
    pub fn checksums(&self, dir: &Utf8Path) -> String {
        let line = |it: &Build| format!("{}  {}\n", it.sha256, dir.join(&it.file));
        self.builds.iter().map(line).collect()
    }

    fn file(&self, build: &str) -> String {
        format!("{}-{build}", self.binary)
    }
}

/// This goes by a rename, since a replica may be running from the old file.
fn replace(dir: &Utf8Path, name: &str, bytes: &[u8], mode: u32) -> Result<()> {
    let write = || -> std::io::Result<()> {
        let mut file = NamedTempFile::new_in(dir)?;
        file.write_all(bytes)?;
        file.as_file()
            .set_permissions(Permissions::from_mode(mode))?;
        file.persist(dir.join(name))?;
        Ok(())
    };
    write().with_context(|| format!("could not write `{}`", dir.join(name)))
}
