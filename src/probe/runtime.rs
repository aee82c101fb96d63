//! The crate that instrumented code calls, compiled by the user's own `rustc`.

use std::sync::Once;

use anyhow::Result;
use camino::{Utf8Path, Utf8PathBuf};
use include_dir::{Dir, include_dir};

use crate::domain::{Digest, Problem, Uncompared};
use crate::lab::Subject;

/// The runtime has this name in instrumented code.
pub const RUNTIME: &str = "__diversify";

static SOURCES: Dir = include_dir!("$CARGO_MANIFEST_DIR/runtime");

/// Names a folder in which several workspaces share the compiled runtime.
const CACHE_VARIABLE: &str = "CARGO_DIVERSIFY_RUNTIME_CACHE";
/// Below this size, optimising the runtime for one workspace takes longer than it saves.
const LINES_WORTH_OPTIMISING: usize = 1000;

/// A crate whose root ends with this links the runtime, and so can have `METER_ARGS`.
pub const METERED: &str = "\nextern crate __diversify as _;\n";
/// They make a crate call the runtime's meter. The generic code that it uses must be its own, since
/// another crate's copy would count nothing.
pub const METER_ARGS: [&str; 6] = [
    "-Cpasses=sancov-module",
    "-Cllvm-args=-sanitizer-coverage-level=2",
    "-Cllvm-args=-sanitizer-coverage-trace-pc-guard",
    "-Cllvm-args=-sanitizer-coverage-trace-compares",
    "-Cllvm-args=-sanitizer-coverage-gated-trace-callbacks",
    "-Zshare-generics=no",
];

pub struct Runtime {
    pub tier: Tier,
    /// They link it into the workspace's members, so that no manifest changes.
    pub rustc_args: Vec<String>,
}

/// How much of the runtime the toolchain and the platform can compile.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Tier {
    Stable,
    /// It can be called from a `const fn`.
    Unstable,
    /// It can also compare implementations.
    Comparing,
}

impl Runtime {
    pub fn compile(subject: Subject) -> Result<Self> {
        static WARNED: Once = Once::new();
        let events = &subject.workspace.events;
        let mut errors = String::new();
        let target = subject.lab.target();
        let can_confine = target.contains("-linux-gnu") || target.contains("-linux-musl");
        let can_confine =
            can_confine && (target.starts_with("x86_64-") || target.starts_with("aarch64-"));
        let tiers = [Tier::Comparing, Tier::Unstable, Tier::Stable];
        for tier in tiers
            .into_iter()
            .filter(|tier| can_confine || *tier < Tier::Comparing)
        {
            match Self::compile_tier(subject, tier, target)? {
                Ok(mut runtime) => {
                    // A build script or a proc-macro may use a member. Of two libraries with one
                    // name, rustc takes the one for the triple that it compiles for.
                    let host = subject.lab.host();
                    if host != target {
                        match Self::compile_tier(subject, tier, host)? {
                            Ok(for_host) => runtime.rustc_args.extend(for_host.rustc_args),
                            Err(stderr) => events.detail("Falling back", &stderr),
                        }
                    }
                    if tier < Tier::Comparing {
                        WARNED.call_once(|| {
                            events.warn(format!(
                                "{}, so candidates are only tested",
                                Uncompared::Platform
                            ))
                        });
                    }
                    return Ok(runtime);
                }
                Err(stderr) => errors = stderr,
            }
            events.detail("Falling back", &errors);
        }
        Err(
            Problem::new("the probe's runtime does not compile with this toolchain")
                .note(errors)
                .help("use Rust 1.70 or newer, and a target that has `std`")
                .into(),
        )
    }

    /// The inner error is what rustc printed.
    fn compile_tier(subject: Subject, tier: Tier, triple: &str) -> Result<Result<Self, String>> {
        let arguments = arguments(subject, tier, triple);
        let parts = SOURCES
            .find("**/*.rs")?
            .filter_map(|it| Some(it.as_file()?.contents()));
        let flags = arguments.iter().map(|argument| argument.as_bytes());
        let key = Digest::of(
            parts
                .chain(flags)
                .chain([subject.lab.rustc_version().as_bytes()]),
        );
        let name = format!("runtime-{key}");
        let shared = std::env::var(CACHE_VARIABLE).map(Utf8PathBuf::from);
        let cache = shared.unwrap_or_else(|_| subject.workspace.state_dir.join("probe"));
        let cache = camino::absolute_utf8(cache.join(&name))?;
        let file = format!("lib{RUNTIME}.rlib");
        fs_err::create_dir_all(&cache)?;
        let turn = std::fs::File::create(cache.join("lock"))?;
        turn.lock()?;
        if !cache.join(&file).exists()
            && let Err(errors) = run_rustc(subject, &arguments, &cache, &file)?
        {
            return Ok(Err(errors));
        }
        let folder = subject.lab.exchange_dir(&name)?;
        fs_err::copy(cache.join(&file), folder.join(&file))?;
        let rustc_args = vec![
            format!("--extern={RUNTIME}={folder}/{file}"),
            format!("-Ldependency={folder}"),
        ];
        Ok(Ok(Self { tier, rustc_args }))
    }
}

fn arguments(subject: Subject, tier: Tier, triple: &str) -> Vec<String> {
    let mut arguments = vec![
        format!("--crate-name={RUNTIME}"),
        "--crate-type=rlib".to_owned(),
        "--edition=2021".to_owned(),
        format!("--target={triple}"),
        "-Awarnings".to_owned(),
        "-Cdebug-assertions=off".to_owned(),
    ];
    let is_shared = std::env::var_os(CACHE_VARIABLE).is_some();
    if is_shared || subject.inventory.code_lines >= LINES_WORTH_OPTIMISING {
        arguments.extend(["-Copt-level=1", "-Clto=off"].map(str::to_owned));
    }
    if tier >= Tier::Unstable {
        arguments.push(r#"--cfg=feature="unstable""#.to_owned());
    }
    if tier >= Tier::Comparing {
        arguments.push(r#"--cfg=feature="compare""#.to_owned());
    }
    arguments
}

fn run_rustc(
    subject: Subject,
    arguments: &[String],
    folder: &Utf8Path,
    file: &str,
) -> Result<Result<(), String>> {
    SOURCES.extract(folder)?;
    let partial = folder.join("partial.rlib");
    let mut rustc = subject.lab.tool("rustc");
    rustc.env("RUSTC_BOOTSTRAP", RUNTIME).args(arguments);
    let output = rustc
        .arg(folder.join("lib.rs"))
        .arg("-o")
        .arg(&partial)
        .output()?;
    subject.lab.refuse_fault(&output)?;
    if !output.status.success() {
        return Ok(Err(String::from_utf8_lossy(&output.stderr).into_owned()));
    }
    Ok(Ok(fs_err::rename(partial, folder.join(file))?))
}
