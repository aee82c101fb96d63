//! What builds and tests may touch. All of them are confined, the baseline too, so that a suite
//! which the sandbox breaks fails there and no candidate is blamed for it.

mod environment;
mod grants;
mod offer;
mod sockets;
#[cfg_attr(target_os = "linux", path = "linux.rs")]
#[cfg_attr(not(target_os = "linux"), path = "elsewhere.rs")]
mod system;

use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;
use std::sync::Once;
use std::time::Duration;

use anyhow::{Result, bail};
use camino::Utf8Path;
use rustix::process::{Resource, Rlimit, setrlimit};

pub use environment::{Environment, variables_without_keys};

use super::process::{self, Finished, Invocation, Stdout};
use super::{Lab, reaper, scratch};
use crate::domain::{Events, Problem};
use crate::workspace::config;
use environment::Variables;
use grants::Grants;
use offer::Offer;

const DEFAULT_MEMORY_LIMIT: u64 = 4096 << 20;
const SHARED_MEMORY: &str = "/dev/shm";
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
    /// There is none when the user has turned the sandbox off.
    offer: Option<Offer>,
    grants: Grants,
    events: Events,
}

/// The sockets that a process cannot make.
#[derive(Clone, Copy)]
enum Refused {
    All,
    Unix,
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
            events: lab.events().clone(),
            ..Self::default()
        };
        let mode = lab.options.sandbox.unwrap_or_default();
        if mode == SandboxMode::Off {
            return Ok(sandbox);
        }
        scratch::remove(lab.scratch.user_home.as_std_path())?;
        let grants = Grants::of(lab)?;
        let own = grants.writable.iter();
        (own.filter(|it| it.starts_with(&lab.scratch.home)))
            .try_for_each(fs_err::create_dir_all)?;
        let offer = Offer::find(&lab.scratch.base, &grants, &reaper::temporary_dir()?);
        if let (SandboxMode::Require, Some(lack)) = (mode, offer.lack()) {
            bail!(lack.note("`--sandbox require` was passed"));
        }
        sandbox.inherited = lab.environment.admitted.clone();
        sandbox.offer = Some(offer);
        sandbox.grants = grants;
        sandbox.force_variables(lab, offer);
        Ok(sandbox)
    }

    pub fn has_own_network(&self) -> bool {
        self.offer.is_some_and(|offer| offer.has_own_network)
    }

    pub fn is_closed(&self) -> bool {
        let is_offline = |offer: Offer| offer.has_own_network || offer.refused.is_some();
        self.offer
            .is_some_and(|offer| offer.hides_files && is_offline(offer))
    }

    pub fn admit_unread_code(&self) -> Result<(), Problem> {
        self.offer.iter().try_for_each(Offer::admit_unread_code)
    }

    pub fn advice(&self) -> Vec<String> {
        self.offer.iter().flat_map(Offer::advice).collect()
    }

    /// Runs `call` in the sandbox, with a temporary folder of its own.
    pub fn run(&self, call: &Invocation, work: Work, limit: Duration) -> Result<Finished> {
        let temporary = reaper::temporary_dir()?;
        let mut command = call.command(&self.inherited);
        command.envs(&self.forced).env("TMPDIR", &temporary);
        if let Some(offer) = self.offer {
            self.confine(&mut command, offer, &temporary)?;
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

    fn confine(&self, command: &mut Command, offer: Offer, temporary: &Path) -> Result<()> {
        static CAUTION: Once = Once::new();
        CAUTION.call_once(|| offer.lack().iter().for_each(|it| self.events.caution(it)));
        if offer.has_own_network {
            system::isolate_network(command)?;
        }
        if offer.has_own_mounts {
            system::hide_sockets(command, sockets::outside(&self.grants))?;
            let granted = self.grants.readable.iter().chain(&self.grants.writable);
            let mut needed = granted.map(|it| it.as_path()).chain([temporary]);
            if !needed.any(|path| path.starts_with(SHARED_MEMORY)) {
                system::replace_shared_memory(command, temporary)?;
            }
        }
        if offer.hides_files {
            system::restrict_files(command, &self.grants, temporary)?;
        }
        (offer.refused).map_or(Ok(()), |refused| system::refuse_sockets(command, refused))
    }

    fn force_variables(&mut self, lab: &Lab, offer: Offer) {
        let mut force = |name: &str, value: &str| _ = self.forced.insert(name.into(), value.into());
        if offer.hides_files {
            // Programs such as git fail on a home folder that they may not read.
            force("HOME", lab.scratch.user_home.as_str());
            config::cargo_home().inspect(|home| force("CARGO_HOME", home.as_str()));
            config::rustup_home().inspect(|home| force("RUSTUP_HOME", home.as_str()));
        }
        if offer.has_own_network || offer.hides_files || offer.refused.is_some() {
            force("CARGO_NET_OFFLINE", "true");
            force("CCACHE_DISABLE", "1");
            let wrapper = lab.cargo.toolchain.config.program("rustc-wrapper");
            if wrapper.is_some_and(|wrapper| is_compiler_cache(&wrapper)) {
                self.inherited.insert("RUSTC_WRAPPER".into(), "".into());
            }
        }
    }
}

pub fn is_compiler_cache(wrapper: &Utf8Path) -> bool {
    (wrapper.file_stem()).is_some_and(|name| COMPILER_CACHES.contains(&name))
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
