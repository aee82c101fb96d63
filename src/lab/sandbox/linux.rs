//! Landlock and namespaces. Both are entered between `fork` and `exec`, where nothing may allocate.

use std::collections::BTreeSet;
use std::ffi::{CStr, CString};
use std::io;
use std::io::ErrorKind::{NotFound, PermissionDenied};
use std::os::fd::{AsRawFd, FromRawFd, OwnedFd};
use std::os::unix::ffi::OsStringExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::ptr::null;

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

/// Covers each socket with `/dev/null`, in mounts of the command's own. Call it after
/// `isolate_network`, which gives the right to, and before `restrict_files`, which takes it away.
pub fn hide_sockets(command: &mut Command, sockets: BTreeSet<PathBuf>) -> Result<()> {
    let as_c = |path: PathBuf| CString::new(path.into_os_string().into_vec());
    let sockets: Vec<_> = sockets.into_iter().map(as_c).collect::<Result<_, _>>()?;
    let hide = move || {
        // SAFETY: it takes no pointer.
        check(unsafe { libc::unshare(libc::CLONE_NEWNS) })?;
        mount(c"none", c"/", libc::MS_REC | libc::MS_PRIVATE)?;
        for socket in &sockets {
            match mount(c"/dev/null", socket, libc::MS_BIND) {
                // What is gone or out of reach by now needs no cover.
                Err(error) if matches!(error.kind(), NotFound | PermissionDenied) => {}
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

fn mount(source: &CStr, target: &CStr, flags: libc::c_ulong) -> io::Result<()> {
    let (source, target) = (source.as_ptr(), target.as_ptr());
    // SAFETY: both paths are valid for the call, and these flags read no other pointer.
    check(unsafe { libc::mount(source, target, null(), flags, null()) }).map(drop)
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
