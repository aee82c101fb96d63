//! This program in the place of rustc, rustdoc and the target's runner.
//!
//! As rustc's wrapper it adds arguments for the workspace's members alone. As the runner and as
//! rustdoc it writes down what `cargo test` was about to run, so that we can run just that, as
//! often as we like, without cargo.

use std::env;
use std::io::Write;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result};
use camino::{Utf8Path, Utf8PathBuf};
use itertools::chain;
use serde::{Deserialize, Serialize};

use super::process::Invocation;
use crate::domain::{Digest, is_our_feature};
use crate::workspace::config::searched;

pub const RUSTC: &str = "diversify-rustc";
/// Cargo runs this one for every crate, where `RUSTC` is only for the members.
pub const EVERY_RUSTC: &str = "diversify-every-rustc";
pub const RUSTDOC: &str = "diversify-rustdoc";
pub const RUNNER: &str = "diversify-runner";
/// Names the file to which the runner and rustdoc add a line of JSON, in place of running.
pub const RECORD_VARIABLE: &str = "DIVERSIFY_RECORD";
/// Holds the lab's digest, for as long as which rustc's answers to cargo's questions stay true.
pub const GENERATION_VARIABLE: &str = "DIVERSIFY_GENERATION";
const INSTRUCTIONS: &str = "instructions.json";
/// The options of rustc that rustdoc also has, and that matter to a doctest.
const RUSTDOC_OPTIONS: [&str; 6] = ["-L", "-C", "-A", "--extern", "--cfg", "--check-cfg"];

/// What the shims of one folder do.
#[derive(Default, Serialize, Deserialize)]
pub struct Shims {
    pub rustc_args: Vec<String>,
    pub marked: Option<Marked>,
    pub objects: Option<super::Objects>,
    /// The user's own `rustc-workspace-wrapper`.
    pub wrapper: Option<Utf8PathBuf>,
    /// The user's own `rustc-wrapper`.
    pub outer_wrapper: Option<Utf8PathBuf>,
    /// A package, and the clippy that compiles it.
    pub clippy: Option<(String, Utf8PathBuf)>,
    pub rustdoc: Utf8PathBuf,
    /// For a cargo call that is not ours: a package and the feature to turn on, in place of any
    /// variant or `reference` that the call itself turns on.
    pub forced_feature: Option<(String, String)>,
}

/// More arguments for the members whose root has this ending. They may be unstable ones.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Marked {
    pub ending: String,
    pub rustc_args: Vec<String>,
}

/// Runs rustc when cargo started us as its wrapper. `main` calls this first.
pub fn run_as_wrapper() -> Option<Result<()>> {
    let link = env::args_os().next()?;
    let link = Path::new(&link);
    let mut roles = [RUSTC, EVERY_RUSTC, RUSTDOC, RUNNER].into_iter();
    let role = roles.find(|role| link.ends_with(role))?;
    Some(act(role, link).context(role))
}

/// Changes when this program is built or installed again.
pub fn program_identity() -> Result<String> {
    let program = fs_err::metadata(env::current_exe()?)?;
    Ok(format!("{} {:?}", program.len(), program.modified()?))
}

impl Shims {
    /// Returns the folder of the links. Its name hashes the instructions, and cargo hashes the
    /// wrapper's path into the names of the members' artifacts.
    pub fn install(&self, home: &Utf8Path) -> Result<Utf8PathBuf> {
        let json = serde_json::to_string(self)?;
        let dir = home.join("shims").join(&Digest::of([&json]).as_str()[..16]);
        fs_err::create_dir_all(&dir)?;
        fs_err::write(dir.join(INSTRUCTIONS), json)?;
        let program = env::current_exe()?;
        let for_all = searched(&self.rustc_args).next().map(|_| EVERY_RUSTC);
        for link in chain([RUSTC, RUSTDOC, RUNNER], for_all).map(|role| dir.join(role)) {
            if !link.read_link().is_ok_and(|target| target == program) {
                super::scratch::remove(link.as_std_path())?;
                fs_err::os::unix::fs::symlink(&program, link)?;
            }
        }
        Ok(dir)
    }

    /// `words` start with the path of rustc.
    fn rustc(&self, mut words: Vec<String>) -> Vec<String> {
        let package = env::var("CARGO_PKG_NAME").unwrap_or_default();
        let is_query = (words.iter()).any(|it| it == "-vV" || it.starts_with("--print"));
        let mut wrapper = self.wrapper.as_ref();
        if !is_query {
            words = self.force_feature(words, &package);
            words.extend(self.rustc_args.iter().cloned());
            if let Some(marked) = self.marked.as_ref().filter(|it| it.applies_to(&words)) {
                words.extend(marked.rustc_args.iter().cloned());
            }
            if let Some(objects) = &self.objects {
                words.extend(objects.rustc_args(&words, &package));
            }
            if let Some((_, driver)) = self.clippy.as_ref().filter(|it| it.0 == package) {
                wrapper = Some(driver);
                // Clippy skips its first argument only if that has this name.
                "rustc".clone_into(&mut words[0]);
            }
        }
        chain(wrapper.map(Utf8PathBuf::to_string), words).collect()
    }

    /// A crate that is no member but depends on one must find the crates that we link into that.
    fn every_rustc(&self, words: Vec<String>) -> Vec<String> {
        let wrapper = self.outer_wrapper.as_ref().map(Utf8PathBuf::to_string);
        let folders = searched(&self.rustc_args).map(|it| format!("-Ldependency={it}"));
        chain!(wrapper, words, folders).collect()
    }

    fn rustdoc(&self, args: Vec<String>) -> Vec<String> {
        let package = env::var("CARGO_PKG_NAME").unwrap_or_default();
        let mut words = vec![self.rustdoc.to_string()];
        words.extend(self.force_feature(args, &package));
        let mut extra = self.rustc_args.iter().cloned();
        while let Some(arg) = extra.next() {
            if RUSTDOC_OPTIONS.contains(&arg.as_str()) {
                words.extend([arg].into_iter().chain(extra.next()));
            } else if RUSTDOC_OPTIONS.iter().any(|option| arg.starts_with(option)) {
                words.push(arg);
            }
        }
        words
    }

    fn force_feature(&self, args: Vec<String>, package: &str) -> Vec<String> {
        let Some((_, forced)) = self.forced_feature.as_ref().filter(|it| it.0 == package) else {
            return args;
        };
        let mut kept: Vec<String> = Vec::new();
        for arg in args {
            let feature = arg.strip_prefix("feature=").map(|it| it.trim_matches('"'));
            if feature.is_some_and(is_our_feature)
                && kept.last().is_some_and(|last| last == "--cfg")
            {
                kept.pop();
            } else {
                kept.push(arg);
            }
        }
        kept.push(format!("--cfg=feature=\"{forced}\""));
        kept
    }
}

impl Marked {
    fn applies_to(&self, words: &[String]) -> bool {
        let roots = words.iter().filter(|it| it.ends_with(".rs"));
        (roots.filter_map(|it| std::fs::read(it).ok()))
            .any(|it| it.ends_with(self.ending.as_bytes()))
    }
}

fn act(role: &str, link: &Path) -> Result<()> {
    let args: Vec<String> = env::args().skip(1).collect();
    let shims = || -> Result<Shims> {
        let json = fs_err::read(link.with_file_name(INSTRUCTIONS))?;
        Ok(serde_json::from_slice(&json)?)
    };
    let is_test = role == RUNNER || (role == RUSTDOC && args.iter().any(|arg| arg == "--test"));
    let words = match role {
        RUSTC => shims()?.rustc(args),
        EVERY_RUSTC => shims()?.every_rustc(args),
        RUSTDOC => shims()?.rustdoc(args),
        _ => args,
    };
    if is_test && let Some(file) = env::var_os(RECORD_VARIABLE) {
        return record(words, Path::new(&file));
    }
    let (program, args) = words.split_first().context("no program to run")?;
    if role == RUSTC
        && let Some(answer) = remembered_answer(program, args)
    {
        return Ok(std::io::stdout().write_all(answer.as_bytes())?);
    }
    let mut command = Command::new(program);
    if role == RUSTC && shims()?.marked.is_some_and(|it| it.applies_to(args)) {
        command.env("RUSTC_BOOTSTRAP", "1");
    }
    Err(command.args(args).exec()).with_context(|| format!("could not run `{program}`"))
}

/// Cargo asks rustc about itself three times in each call, and forgets the answers whenever the
/// wrapper changes. For any other call, and one that fails, this gives nothing.
fn remembered_answer(program: &str, args: &[String]) -> Option<String> {
    let question = Vec::from_iter(args.iter().filter(|it| !it.starts_with("-Ldependency=")));
    let is_about_itself =
        question == ["-vV"] || args.starts_with(&["-", "--crate-name", "___"].map(String::from));
    let generation = env::var(GENERATION_VARIABLE)
        .ok()
        .filter(|_| is_about_itself)?;
    let name = Digest::of(chain([program], question.iter().map(|it| it.as_str())));
    let dir = Utf8PathBuf::from(env::var("CARGO_TARGET_DIR").ok()?);
    let file = dir.join(format!(".answer-{name}"));
    let stored = std::fs::read(&file).unwrap_or_default();
    if let Ok((of, answer)) = serde_json::from_slice::<(String, String)>(&stored)
        && of == generation
    {
        return Some(answer);
    }
    let output = Command::new(program).args(args).output().ok()?;
    // Cargo reads rustc's warnings too, and those are not kept.
    let is_plain = output.status.success() && output.stderr.is_empty();
    let answer = String::from_utf8(output.stdout).ok().filter(|_| is_plain)?;
    _ = std::fs::write(file, serde_json::to_vec(&(generation, &answer)).ok()?);
    Some(answer)
}

fn record(words: Vec<String>, file: &Path) -> Result<()> {
    let env = env::vars_os()
        .filter_map(|(name, value)| Some((name.into_string().ok()?, value.into_string().ok()?)))
        .collect();
    let dir = env::current_dir()?;
    let line = serde_json::to_string(&Invocation { words, dir, env })? + "\n";
    let mut file = fs_err::OpenOptions::new()
        .create(true)
        .append(true)
        .open(file)?;
    Ok(file.write_all(line.as_bytes())?)
}
