//! Leaves no child process behind, however we end.

use std::collections::BTreeSet;
use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::sync::{Mutex, MutexGuard, PoisonError};

use anyhow::Result;
use rustix::process::{Pid, Signal, kill_process_group};
use signal_hook::consts::{SIGINT, SIGTERM};

/// Reads lists of process groups until its input closes, which even SIGKILL brings about, and then
/// ends those on the last list and removes our temporary folder.
const WATCHDOG: &str = r#"
while read -r line; do groups=$line; done
[ -z "$groups" ] || { kill -s TERM -- $groups; sleep 1; kill -s KILL -- $groups; }
rm -rf -- "$0"
"#;

static REGISTRY: Mutex<Registry> = Mutex::new(Registry {
    groups: BTreeSet::new(),
    watchdog: None,
});

/// A child and all that it starts. Dropping it kills them.
pub struct Group {
    pub leader: Child,
}

/// Makes Ctrl-C kill every child's process group before we exit.
pub fn handle_interrupts() -> Result<()> {
    let mut signals = signal_hook::iterator::Signals::new([SIGINT, SIGTERM])?;
    std::thread::spawn(move || {
        if let Some(signal) = signals.forever().next() {
            // Held to the end: no child starts, and none that dies here becomes a verdict.
            let registry = registry();
            for signal in [Signal::TERM, Signal::KILL] {
                for &group in &registry.groups {
                    send(group, signal);
                }
                std::thread::sleep(std::time::Duration::from_millis(50));
            }
            let _ = signal_hook::low_level::emulate_default_handler(signal);
            std::process::exit(128 + signal);
        }
    });
    Ok(())
}

/// A new private folder that is gone once we have ended. Its path is short, for sockets' sake.
pub fn temporary_dir() -> io::Result<PathBuf> {
    let parent = registry().watchdog()?.temporary.clone();
    let folder = tempfile::Builder::new().prefix("").tempdir_in(parent)?;
    Ok(folder.keep())
}

impl Group {
    pub fn spawn(command: &mut Command) -> io::Result<Self> {
        let mut registry = registry();
        registry.watchdog()?;
        let leader = command.process_group(0).spawn()?;
        registry.groups.insert(leader.id());
        registry.tell_watchdog();
        Ok(Self { leader })
    }

    /// Gives a test runner the chance to end the groups that it made for its tests.
    pub fn terminate(&self) {
        send(self.leader.id(), Signal::TERM);
    }

    pub fn kill(&self) {
        send(self.leader.id(), Signal::KILL);
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        self.kill();
        let _ = self.leader.wait();
        let mut registry = registry();
        registry.groups.remove(&self.leader.id());
        registry.tell_watchdog();
    }
}

struct Registry {
    groups: BTreeSet<u32>,
    watchdog: Option<Watchdog>,
}

struct Watchdog {
    shell: Child,
    temporary: PathBuf,
}

impl Registry {
    fn watchdog(&mut self) -> io::Result<&Watchdog> {
        let watchdog = self.watchdog.take().map_or_else(Watchdog::start, Ok)?;
        Ok(self.watchdog.insert(watchdog))
    }

    fn tell_watchdog(&mut self) {
        let groups: String = self.groups.iter().map(|it| format!("-{it} ")).collect();
        if let Some(watchdog) = &mut self.watchdog
            && let Some(input) = &mut watchdog.shell.stdin
        {
            // It is only a second line of defence, so we go on if it has ended.
            let _ = input.write_all(format!("{groups}\n").as_bytes());
        }
    }
}

impl Watchdog {
    fn start() -> io::Result<Self> {
        let temporary = tempfile::Builder::new()
            .prefix("diversify-")
            .permissions(PermissionsExt::from_mode(0o700))
            .tempdir()?
            .keep();
        let shell = Command::new("/bin/sh")
            .args(["-c", WATCHDOG])
            .arg(&temporary)
            .current_dir("/")
            .process_group(0)
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()?;
        Ok(Self { shell, temporary })
    }
}

fn registry() -> MutexGuard<'static, Registry> {
    REGISTRY.lock().unwrap_or_else(PoisonError::into_inner)
}

fn send(group: u32, signal: Signal) {
    // The group may have ended already.
    let _ = Pid::from_raw(group.cast_signed()).map(|it| kill_process_group(it, signal));
}
