//! Landlock and namespaces. Both are entered between `fork` and `exec`, where nothing may allocate.

use std::collections::BTreeSet;
use std::ffi::{CStr, CString};
use std::io;
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::ffi::OsStringExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};
use landlock::{
    ABI, Access, AccessFs, CompatLevel, Compatible, Ruleset, RulesetAttr, RulesetCreatedAttr,
    Scope, path_beneath_rules,
};
use rustix::fs::{Mode, OFlags};
use rustix::io::Errno;
use rustix::mount::{MountPropagationFlags as Propagation, mount_bind, mount_change};
use rustix::net::{AddressFamily, SocketType};
use rustix::process::{getegid, geteuid};
use rustix::thread::{UnshareFlags, set_no_new_privs, unshare_unsafe};

use super::grants::Grants;

/// The newest rights that we ask for. An older kernel enforces those that it knows.
const NEWEST: ABI = ABI::V9;
/// Before this one, rustc could not move a file from one folder to another.
const OLDEST: ABI = ABI::V2;

/// Gives the command a network with nothing but a loopback of its own. Call it before
/// `restrict_files`, which forbids writing the id maps.
pub fn isolate_network(command: &mut Command) -> Result<()> {
    let ids = [geteuid().as_raw(), getegid().as_raw()];
    let [user, group] = ids.map(|id| format!("{id} {id} 1"));
    let isolate = move || {
        // SAFETY: the table of descriptors is not among what is unshared.
        unsafe { unshare_unsafe(UnshareFlags::NEWUSER | UnshareFlags::NEWNET) }?;
        write(c"/proc/self/setgroups", "deny")?;
        write(c"/proc/self/uid_map", &user)?;
        write(c"/proc/self/gid_map", &group)?;
        raise_loopback()
    };
    // SAFETY: `isolate` makes system calls and nothing else.
    unsafe { command.pre_exec(isolate) };
    Ok(())
}

/// Covers each socket with `/dev/null`, in mounts of the command's own. Call it after
/// `isolate_network`, which gives the right to, and before `restrict_files`, which takes it away.
pub fn hide_sockets(command: &mut Command, sockets: BTreeSet<PathBuf>) -> Result<()> {
    let as_c = |path: PathBuf| CString::new(path.into_os_string().into_vec());
    let sockets: Vec<_> = sockets.into_iter().map(as_c).collect::<Result<_, _>>()?;
    let hide = move || {
        // SAFETY: the table of descriptors is not among what is unshared.
        unsafe { unshare_unsafe(UnshareFlags::NEWNS) }?;
        mount_change(c"/", Propagation::REC | Propagation::PRIVATE)?;
        for socket in &sockets {
            match mount_bind(c"/dev/null", socket.as_c_str()) {
                // What is gone or out of reach by now needs no cover.
                Err(Errno::NOENT | Errno::ACCESS | Errno::PERM) => {}
                result => result?,
            }
        }
        Ok(())
    };
    // SAFETY: `hide` makes system calls and nothing else.
    unsafe { command.pre_exec(hide) };
    Ok(())
}

/// Also keeps the command from signalling or tracing any process outside.
pub fn restrict_files(command: &mut Command, grants: &Grants, temporary: &Path) -> Result<()> {
    let devices = AccessFs::MakeBlock | AccessFs::MakeChar;
    let writable = grants.writable.iter().map(PathBuf::as_path);
    let write = AccessFs::from_all(NEWEST) & !devices;
    let read = AccessFs::from_read(NEWEST);
    let ruleset = Ruleset::default()
        .set_compatibility(CompatLevel::HardRequirement)
        .handle_access(AccessFs::from_all(OLDEST))?
        .set_compatibility(CompatLevel::BestEffort)
        .handle_access(AccessFs::from_all(NEWEST))?
        .scope(Scope::from_all(NEWEST))?
        .create()?
        .add_rules(path_beneath_rules(&grants.readable, read))?
        .add_rules(path_beneath_rules(writable.chain([temporary]), write))?;
    let ruleset = Option::<OwnedFd>::from(ruleset).context("the kernel has no Landlock")?;
    let restrict = move || {
        set_no_new_privs(true)?;
        // SAFETY: it takes no pointer.
        check(
            unsafe { libc::syscall(libc::SYS_landlock_restrict_self, ruleset.as_raw_fd(), 0) }
                as i32,
        )
    };
    // SAFETY: `restrict` makes system calls and nothing else.
    unsafe { command.pre_exec(restrict) };
    Ok(())
}

fn write(path: &CStr, text: &str) -> io::Result<()> {
    let file = rustix::fs::open(path, OFlags::WRONLY, Mode::empty())?;
    rustix::io::write(file, text.as_bytes())?;
    Ok(())
}

fn raise_loopback() -> io::Result<()> {
    let socket = rustix::net::socket(AddressFamily::INET, SocketType::DGRAM, None)?;
    // SAFETY: zeros are a valid `ifreq`.
    let mut request: libc::ifreq = unsafe { std::mem::zeroed() };
    request.ifr_name[..2].copy_from_slice(&[b'l' as _, b'o' as _]);
    request.ifr_ifru.ifru_flags = libc::IFF_UP as _;
    // SAFETY: this request reads an `ifreq`, which outlives the call.
    check(unsafe { libc::ioctl(socket.as_raw_fd(), libc::SIOCSIFFLAGS as _, &request) })
}

/// Reads the result of one of the calls that rustix lacks.
fn check(result: i32) -> io::Result<()> {
    match result {
        -1 => Err(io::Error::last_os_error()),
        _ => Ok(()),
    }
}
