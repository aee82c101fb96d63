//! A copy of the workspace with one of the planted bugs, and `cargo diversify` at work in it.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use tempfile::TempDir;

use crate::builds::BUILDS;
use crate::{Result, cargo, output_of};

const BUG: &str = "null_proposal_unsigned";
const AUTHORS: [&str; 3] = ["first", "second", "third"];
/// The tool ends with this code while a variant is empty.
const EMPTY_VARIANT: i32 = 100;

pub struct Planted {
    pub description: String,
    copy: TempDir,
    tool: PathBuf,
    candidates: PathBuf,
    item: String,
    file: PathBuf,
    sound_source: String,
}

impl Planted {
    /// The copy has no variants, so nothing in it was written with the sound function in view.
    pub fn new(workspace: &Path) -> Result<Self> {
        let bugs: toml::Table = fs::read_to_string(workspace.join("planted/bugs.toml"))?.parse()?;
        let mut bugs = bugs
            .get("bug")
            .and_then(|it| it.as_array())
            .into_iter()
            .flatten();
        let bug = bugs.find(|it| it.get("id").and_then(|it| it.as_str()) == Some(BUG));
        let field = |name: &str| {
            let text = bug.and_then(|it| it.get(name)?.as_str());
            text.ok_or_else(|| format!("bugs.toml has no `{name}` for `{BUG}`"))
        };
        let copy = tempfile::tempdir()?;
        copy_sources(workspace, copy.path())?;
        let mut planted = Self {
            description: field("description")?.to_owned(),
            tool: build_tool(&workspace.join("../.."))?,
            candidates: workspace.join("planted/candidates"),
            item: field("item")?.to_owned(),
            file: copy.path().join(field("file")?),
            sound_source: String::new(),
            copy,
        };
        output_of(&mut planted.diversify(&["remove", "--force"]))?;
        planted.sound_source = fs::read_to_string(&planted.file)?;
        let with_bug = (planted.sound_source).replace(field("original")?, field("planted")?);
        if with_bug == planted.sound_source {
            return Err(format!("`{BUG}` no longer fits `{}`", planted.item).into());
        }
        fs::write(&planted.file, with_bug)?;
        Ok(planted)
    }

    pub fn path(&self) -> &Path {
        self.copy.path()
    }

    /// Judges what the three authors wrote for the function, and returns the ids of the disputes.
    pub fn judge_candidates(&self) -> Result<Vec<String>> {
        let mut command = self.diversify(&["--quiet", "--item", &self.item]);
        for author in AUTHORS {
            command.arg("--from").arg(self.candidates.join(author));
        }
        let output = command.output()?;
        if output.status.code() != Some(EMPTY_VARIANT) {
            let stderr = String::from_utf8_lossy(&output.stderr);
            return Err(format!("the candidates should all have been held\n{stderr}").into());
        }
        let listing = output_of(&mut self.diversify(&["disputes"]))?;
        let id = |line: &str| Some(line.strip_prefix("dispute ")?.split(' ').next()?.to_owned());
        let ids: Vec<_> = listing.lines().filter_map(id).collect();
        if ids.is_empty() {
            return Err("no dispute was opened".into());
        }
        show(listing.split("\n\n").next().unwrap_or_default());
        Ok(ids)
    }

    /// Fixes the function, as its maintainer would, and has the held candidates filed. Returns the
    /// variants that got one.
    pub fn settle(&self, disputes: &[String]) -> Result<Vec<&'static str>> {
        fs::write(&self.file, &self.sound_source)?;
        for id in disputes {
            println!("   cargo diversify resolve {id} --fixed");
            output_of(&mut self.diversify(&["resolve", id, "--fixed"]))?;
        }
        println!("   cargo diversify sync");
        show(&output_of(&mut self.diversify(&["sync"]))?);
        let is_filed = |name: &&str| self.path().join("protocol/src").join(name).is_dir();
        let variants: Vec<_> = BUILDS.into_iter().filter(is_filed).collect();
        if variants.is_empty() {
            return Err("no held candidate was filed".into());
        }
        Ok(variants)
    }

    fn diversify(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(&self.tool);
        command.current_dir(self.path()).args(arguments);
        command.args(["--package", "pbft"]);
        command
    }
}

fn show(output: &str) {
    output
        .trim()
        .lines()
        .for_each(|line| println!("   │ {line}"));
}

fn build_tool(repository: &Path) -> Result<PathBuf> {
    println!("   building cargo diversify");
    let target = repository.join("target");
    output_of(cargo(repository, &target).arg("--locked"))?;
    Ok(target.join("debug/cargo-diversify"))
}

fn copy_sources(from: &Path, to: &Path) -> Result<()> {
    fs::create_dir_all(to)?;
    for entry in fs::read_dir(from)? {
        let entry = entry?;
        let name = entry.file_name();
        if name == "target" || name == ".git" || name == "planted" {
            continue;
        }
        if entry.file_type()?.is_dir() {
            copy_sources(&entry.path(), &to.join(name))?;
        } else {
            fs::copy(entry.path(), to.join(name))?;
        }
    }
    Ok(())
}
