//! What builds and tests may touch. All of them are confined, the baseline too, so that a suite
//! which the sandbox breaks fails there and no candidate is blamed for it.

mod environment;
mod grants;
mod sockets;
#[cfg_attr(target_os = "linux", path = "linux.rs")]
#[cfg_attr(not(target_os = "linux"), path = "elsewhere.rs")]
mod system;

use std::os::unix::process::CommandExt;
use std::process::Command;
use std::sync::Once;
use std::time::Duration;

use anyhow::{Result, bail};
use camino::Utf8Path;
use rustix::process::{Resource, Rlimit, setrlimit};

pub use environment::{Environment, variables_without_keys};

use super::process::{self, Finished, Invocation, Stdout};
use super::{Lab, config, reaper, scratch};
use crate::domain::Problem;
use environment::Variables;
use grants::Grants;

const DEFAULT_MEMORY_LIMIT: u64 = 4096 << 20;
/// These keep a server or a cache where the sandbox cannot reach.
const COMPILER_CACHES: [&str; 3] = ["sccache", "cachepot", "kache"];

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum SandboxMode {
    /// Use as much of it as the system offers
    #[default]
    Auto,
    /// Stop unless the system offers all of it
    Require,
    /// Run builds and tests with all your rights
    Off,
}

/// The parts of the sandbox that are in force.
#[derive(Default)]
pub struct Sandbox {
    inherited: Variables,
    /// These win over a command's own variables.
    forced: Variables,
    /// A test process may have this many bytes.
    memory_limit: Option<u64>,
    hides_files: bool,
    hides_sockets: bool,
    pub has_own_network: bool,
    grants: Grants,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Work {
    Build,
    Test,
}

impl Sandbox {
    pub fn prepare(lab: &Lab) -> Result<Self> {
        let mut sandbox = Self {
            inherited: lab.environment.unconfined.clone(),
            memory_limit: match lab.options.memory_limit {
                Some(0) => None,
                Some(mebibytes) => Some(mebibytes.saturating_mul(1 << 20)),
                None => Some(DEFAULT_MEMORY_LIMIT.min(physical_memory() / 2)),
            },
            ..Self::default()
        };
        let mode = lab.options.sandbox.unwrap_or_default();
        if mode == SandboxMode::Off {
            return Ok(sandbox);
        }
        scratch::remove(lab.scratch.user_home.as_std_path())?;
        fs_err::create_dir_all(&lab.scratch.user_home)?;
        let (grants, root) = (Grants::of(lab)?, &lab.scratch.root);
        let temporary = reaper::temporary_dir()?;
        sandbox.inherited = lab.environment.admitted.clone();
        sandbox.hides_files = works(root, |it| system::restrict_files(it, &grants, &temporary));
        sandbox.hides_sockets = works(root, |command| {
            system::isolate_network(command)?;
            system::hide_sockets(command, sockets::outside(&grants))
        });
        sandbox.has_own_network = works(root, system::isolate_network);
        sandbox.grants = grants;
        sandbox.force_variables(lab);
        if let Some(lack) = sandbox.lack() {
            let problem = Problem::new(format!("this system offers no {lack}"));
            if mode == SandboxMode::Require {
                let help = "use Linux 5.19 or newer, with Landlock and user namespaces enabled";
                bail!(problem.note("`--sandbox require` was passed").help(help));
            }
            static WARNING: Once = Once::new();
            WARNING.call_once(|| lab.events().warning(&problem));
        }
        Ok(sandbox)
    }

    /// Runs `call` in the sandbox, with a temporary folder of its own.
    pub fn run(&self, call: &Invocation, work: Work, limit: Duration) -> Result<Finished> {
        let temporary = reaper::temporary_dir()?;
        let mut command = call.command(&self.inherited);
        command.envs(&self.forced).env("TMPDIR", &temporary);
        if self.has_own_network {
            system::isolate_network(&mut command)?;
        }
        if self.hides_sockets {
            system::hide_sockets(&mut command, sockets::outside(&self.grants))?;
        }
        if self.hides_files {
            system::restrict_files(&mut command, &self.grants, &temporary)?;
        }
        let stdout = match work {
            Work::Build => Stdout::Apart,
            Work::Test => {
                cap_memory(&mut command, self.memory_limit);
                Stdout::WithStderr
            }
        };
        let finished = process::run(command, stdout, limit);
        // What cannot be removed now goes with the other temporary folders, when we exit.
        let _ = scratch::remove(&temporary);
        finished
    }

    fn lack(&self) -> Option<&'static str> {
        match (self.hides_files, self.has_own_network) {
            (true, true) if self.hides_sockets => None,
            (true, true) => Some("mount namespaces, so candidates can use your Unix sockets"),
            (true, false) => Some("user namespaces, so candidates can use the network"),
            (false, true) => Some("Landlock, so candidates can read and write your files"),
            (false, false) => Some("sandbox, so candidates can use your files and the network"),
        }
    }

    fn force_variables(&mut self, lab: &Lab) {
        let mut force = |name: &str, value: &str| _ = self.forced.insert(name.into(), value.into());
        if self.hides_files {
            // Programs such as git fail on a home folder that they may not read.
            force("HOME", lab.scratch.user_home.as_str());
            config::cargo_home().inspect(|home| force("CARGO_HOME", home.as_str()));
            config::rustup_home().inspect(|home| force("RUSTUP_HOME", home.as_str()));
        }
        if self.has_own_network || self.hides_files {
            force("CARGO_NET_OFFLINE", "true");
            force("CCACHE_DISABLE", "1");
            let wrapper = lab.cargo.toolchain.config.program("rustc-wrapper");
            let name = wrapper.as_ref().and_then(|path| path.file_stem());
            if name.is_some_and(|name| COMPILER_CACHES.contains(&name)) {
                force("RUSTC_WRAPPER", "");
            }
        }
    }
}

/// Tries one part of the sandbox: containers and security modules refuse them in many ways.
fn works(root: &Utf8Path, confine: impl FnOnce(&mut Command) -> Result<()>) -> bool {
    let mut trial = Command::new("/bin/sh");
    trial.args(["-c", r#"test -w "$0""#, root.as_str()]);
    confine(&mut trial).is_ok() && trial.output().is_ok_and(|it| it.status.success())
}

fn physical_memory() -> u64 {
    // SAFETY: `sysconf` takes no pointer.
    let [pages, size] =
        [libc::_SC_PHYS_PAGES, libc::_SC_PAGESIZE].map(|it| unsafe { libc::sysconf(it) });
    (pages as u64).saturating_mul(size as u64)
}

/// Caps writable memory and not address space, of which allocators reserve far more than they use.
/// A crash leaves no core file.
fn cap_memory(command: &mut Command, bytes: Option<u64>) {
    let cap = move || {
        for (resource, most) in [(Resource::Data, bytes), (Resource::Core, Some(0))] {
            let (current, maximum) = (most, most);
            // This fails only where a lower limit is already in force.
            let _ = setrlimit(resource, Rlimit { current, maximum });
        }
        Ok(())
    };
    // SAFETY: `cap` makes system calls and nothing else.
    unsafe { command.pre_exec(cap) };
}
