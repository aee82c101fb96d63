//! Landlock and namespaces. Both are entered between `fork` and `exec`, where nothing may allocate.

use std::ffi::CStr;
use std::io;
use std::os::fd::{AsRawFd, FromRawFd, OwnedFd};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result};
use landlock::{
    ABI, Access, AccessFs, CompatLevel, Compatible, Ruleset, RulesetAttr, RulesetCreatedAttr,
    Scope, path_beneath_rules,
};

use super::grants::Grants;

/// The newest rights that we ask for. An older kernel enforces those that it knows.
const NEWEST: ABI = ABI::V9;
/// Before this one, rustc could not move a file from one folder to another.
const OLDEST: ABI = ABI::V2;

/// Gives the command a network with nothing but a loopback of its own. Call it before
/// `restrict_files`, which forbids writing the id maps.
pub fn isolate_network(command: &mut Command) -> Result<()> {
    // SAFETY: neither call takes a pointer.
    let ids = unsafe { [libc::geteuid(), libc::getegid()] };
    let [user, group] = ids.map(|id| format!("{id} {id} 1"));
    let isolate = move || {
        // SAFETY: it takes no pointer.
        check(unsafe { libc::unshare(libc::CLONE_NEWUSER | libc::CLONE_NEWNET) })?;
        write(c"/proc/self/setgroups", "deny")?;
        write(c"/proc/self/uid_map", &user)?;
        write(c"/proc/self/gid_map", &group)?;
        raise_loopback()
    };
    // SAFETY: `isolate` makes system calls and nothing else.
    unsafe { command.pre_exec(isolate) };
    Ok(())
}

/// Also keeps the command from signalling or tracing any process outside.
pub fn restrict_files(command: &mut Command, grants: &Grants, temporary: &Path) -> Result<()> {
    let devices = AccessFs::MakeBlock | AccessFs::MakeChar;
    let writable = grants
        .writable
        .iter()
        .map(|path| path.as_path())
        .chain([temporary]);
    let ruleset = Ruleset::default()
        .set_compatibility(CompatLevel::HardRequirement)
        .handle_access(AccessFs::from_all(OLDEST))?
        .set_compatibility(CompatLevel::BestEffort)
        .handle_access(AccessFs::from_all(NEWEST))?
        .scope(Scope::from_all(NEWEST))?
        .create()?
        .add_rules(path_beneath_rules(
            &grants.readable,
            AccessFs::from_read(NEWEST),
        ))?
        .add_rules(path_beneath_rules(
            writable,
            AccessFs::from_all(NEWEST) & !devices,
        ))?;
    let ruleset = Option::<OwnedFd>::from(ruleset).context("the kernel has no Landlock")?;
    let restrict = move || {
        // SAFETY: neither call takes a pointer.
        unsafe {
            let [on, unused]: [libc::c_ulong; 2] = [1, 0];
            check(libc::prctl(
                libc::PR_SET_NO_NEW_PRIVS,
                on,
                unused,
                unused,
                unused,
            ))?;
            check(libc::syscall(libc::SYS_landlock_restrict_self, ruleset.as_raw_fd(), 0) as i32)?;
        }
        Ok(())
    };
    // SAFETY: `restrict` makes system calls and nothing else.
    unsafe { command.pre_exec(restrict) };
    Ok(())
}

fn write(path: &CStr, text: &str) -> io::Result<()> {
    // SAFETY: the pointers are valid for the calls, and the descriptor is new.
    unsafe {
        let file = OwnedFd::from_raw_fd(check(libc::open(path.as_ptr(), libc::O_WRONLY))?);
        check(libc::write(file.as_raw_fd(), text.as_ptr().cast(), text.len()) as i32)?;
    }
    Ok(())
}

fn raise_loopback() -> io::Result<()> {
    // SAFETY: zeros are a valid `ifreq`, it outlives the call, and the descriptor is new.
    unsafe {
        let socket = OwnedFd::from_raw_fd(check(libc::socket(libc::AF_INET, libc::SOCK_DGRAM, 0))?);
        let mut request: libc::ifreq = std::mem::zeroed();
        request.ifr_name[..2].copy_from_slice(&[b'l' as _, b'o' as _]);
        request.ifr_ifru.ifru_flags = libc::IFF_UP as _;
        check(libc::ioctl(
            socket.as_raw_fd(),
            libc::SIOCSIFFLAGS as _,
            &request,
        ))?;
    }
    Ok(())
}

fn check(result: i32) -> io::Result<i32> {
    match result {
        -1 => Err(io::Error::last_os_error()),
        _ => Ok(result),
    }
}
