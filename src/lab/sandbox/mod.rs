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

use anyhow::Result;

pub use environment::{Environment, variables_without_keys};

use super::process::{self, Finished, Invocation, Stdout};
use super::{Lab, config, reaper, scratch};
use crate::domain::Problem;
use crate::ui;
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
    hides_environment: bool,
    hides_files: bool,
    hides_sockets: bool,
    pub has_own_network: bool,
    grants: Grants,
}

impl Sandbox {
    fn lack(&self) -> Option<&'static str> {
        match (self.hides_files, self.has_own_network) {
            (true, true) if self.hides_sockets => None,
            (true, true) => Some("mount namespaces, so candidates can use your Unix sockets"),
            (true, false) => Some("user namespaces, so candidates can use the network"),
            (false, true) => Some("Landlock, so candidates can read and write your files"),
            (false, false) => Some("sandbox, so candidates can use your files and the network"),
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Work {
    Build,
    Test,
}

impl Lab<'_> {
    /// Runs `call` in the sandbox, with a temporary folder of its own.
    pub(super) fn run(&self, call: &Invocation, work: Work, limit: Duration) -> Result<Finished> {
        let sandbox = self.sandbox()?;
        let temporary = reaper::temporary_dir()?;
        let mut command = call.command(self.environment.variables(sandbox.hides_environment));
        command.env("TMPDIR", &temporary);
        if sandbox.has_own_network {
            system::isolate_network(&mut command)?;
        }
        if sandbox.hides_sockets {
            system::hide_sockets(&mut command, sockets::outside(&sandbox.grants))?;
        }
        if sandbox.hides_files {
            system::restrict_files(&mut command, &sandbox.grants, &temporary)?;
            self.move_home(&mut command);
        }
        if sandbox.has_own_network || sandbox.hides_files {
            self.work_offline(&mut command);
        }
        let stdout = match work {
            Work::Build => Stdout::Apart,
            Work::Test => {
                cap_memory(&mut command, self.memory_limit());
                Stdout::WithStderr
            }
        };
        let finished = process::run(command, stdout, limit);
        // What cannot be removed now goes with the other temporary folders, when we exit.
        let _ = scratch::remove(&temporary);
        finished
    }

    pub(super) fn sandbox(&self) -> Result<&Sandbox> {
        match self.sandbox.get() {
            Some(sandbox) => Ok(sandbox),
            None => {
                let sandbox = self.prepare_sandbox()?;
                Ok(self.sandbox.get_or_init(|| sandbox))
            }
        }
    }

    /// What to try when the reference fails, since the sandbox may be the cause.
    pub(super) fn sandbox_advice(&self) -> Option<String> {
        self.sandbox.get()?.hides_environment.then(|| {
            "if plain `cargo test` passes, the sandbox is in the way: \
             see `--allow-read`, `--allow-write`, `--pass-env` and `--memory-limit`, \
             or pass `--sandbox off`"
                .to_owned()
        })
    }

    fn prepare_sandbox(&self) -> Result<Sandbox> {
        let mode = self.options.sandbox.unwrap_or_default();
        if mode == SandboxMode::Off {
            return Ok(Sandbox::default());
        }
        scratch::remove(self.scratch.user_home.as_std_path())?;
        fs_err::create_dir_all(&self.scratch.user_home)?;
        let grants = Grants::of(self)?;
        let temporary = reaper::temporary_dir()?;
        let sandbox = Sandbox {
            hides_environment: true,
            hides_files: self.works(|command| system::restrict_files(command, &grants, &temporary)),
            hides_sockets: self.works(|command| {
                system::isolate_network(command)?;
                system::hide_sockets(command, sockets::outside(&grants))
            }),
            has_own_network: self.works(system::isolate_network),
            grants,
        };
        if let Some(lack) = sandbox
            .lack()
            .map(|lack| format!("this system offers no {lack}"))
        {
            if mode == SandboxMode::Require {
                return Err(Problem::new(lack)
                    .note("`--sandbox require` was passed")
                    .help("use Linux 5.19 or newer, with Landlock and user namespaces enabled")
                    .into());
            }
            static WARNING: Once = Once::new();
            WARNING.call_once(|| ui::warn(lack));
        }
        Ok(sandbox)
    }

    /// Tries one part of the sandbox: containers and security modules refuse them in many ways.
    fn works(&self, confine: impl FnOnce(&mut Command) -> Result<()>) -> bool {
        let mut trial = Command::new("/bin/sh");
        trial.args(["-c", r#"test -w "$0""#, self.root().as_str()]);
        confine(&mut trial).is_ok() && trial.output().is_ok_and(|it| it.status.success())
    }

    /// Programs such as git fail on a home folder that they may not read.
    fn move_home(&self, command: &mut Command) {
        command.env("HOME", &self.scratch.user_home);
        command.envs(config::cargo_home().map(|home| ("CARGO_HOME", home)));
        command.envs(config::rustup_home().map(|home| ("RUSTUP_HOME", home)));
    }

    fn work_offline(&self, command: &mut Command) {
        command
            .env("CARGO_NET_OFFLINE", "true")
            .env("CCACHE_DISABLE", "1");
        let wrapper = self
            .toolchain
            .config
            .program("rustc-wrapper")
            .unwrap_or_default();
        if wrapper
            .file_stem()
            .is_some_and(|name| COMPILER_CACHES.contains(&name))
        {
            command.env("RUSTC_WRAPPER", "");
        }
    }

    fn memory_limit(&self) -> libc::rlim_t {
        match self.options.memory_limit {
            Some(0) => libc::RLIM_INFINITY,
            Some(mebibytes) => mebibytes.saturating_mul(1 << 20) as libc::rlim_t,
            None => DEFAULT_MEMORY_LIMIT.min(physical_memory() / 2) as libc::rlim_t,
        }
    }
}

fn physical_memory() -> u64 {
    // SAFETY: `sysconf` takes no pointer.
    let [pages, size] =
        [libc::_SC_PHYS_PAGES, libc::_SC_PAGESIZE].map(|it| unsafe { libc::sysconf(it) });
    (pages as u64).saturating_mul(size as u64)
}

/// Caps writable memory and not address space, of which allocators reserve far more than they use.
/// A crash leaves no core file.
fn cap_memory(command: &mut Command, bytes: libc::rlim_t) {
    let cap = move || {
        for (resource, most) in [(libc::RLIMIT_DATA, bytes), (libc::RLIMIT_CORE, 0)] {
            let limit = libc::rlimit {
                rlim_cur: most,
                rlim_max: most,
            };
            // SAFETY: the pointer is valid. It fails only where a lower limit is already in force.
            unsafe { libc::setrlimit(resource, &limit) };
        }
        Ok(())
    };
    // SAFETY: `cap` makes system calls and nothing else.
    unsafe { command.pre_exec(cap) };
}
