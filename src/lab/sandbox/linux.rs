//! Landlock, namespaces and seccomp. All are entered between `fork` and `exec`, where nothing may allocate.

use std::collections::{BTreeMap, BTreeSet};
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

use seccompiler::{
    BpfProgram, SeccompAction, SeccompCmpArgLen, SeccompCmpOp, SeccompCondition, SeccompFilter,
    SeccompRule,
};

use super::grants::Grants;
use super::{Refused, SHARED_MEMORY};

/// The newest rights that we ask for. An older kernel enforces those that it knows.
const NEWEST: ABI = ABI::V9;
/// Before this one, rustc could not move a file from one folder to another.
const OLDEST: ABI = ABI::V2;
/// On x86-64 each call has a second number, with this bit set.
const X32_CALL: i64 = 0x4000_0000;
/// The rest of a socket's type holds flags.
const SOCKET_TYPE_BITS: u64 = 0xf;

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

/// Puts `folder` in the place of the system's shared memory. Call it after `hide_sockets`.
pub fn replace_shared_memory(command: &mut Command, folder: &Path) -> Result<()> {
    let [folder, place] = [
        folder.as_os_str().as_encoded_bytes(),
        SHARED_MEMORY.as_bytes(),
    ];
    let (folder, place) = (CString::new(folder)?, CString::new(place)?);
    let replace = move || {
        // Without it the system's own stays closed, as Landlock does not grant that.
        let _ = mount_bind(folder.as_c_str(), place.as_c_str());
        Ok(())
    };
    // SAFETY: `replace` makes a system call and nothing else.
    unsafe { command.pre_exec(replace) };
    Ok(())
}

/// Keeps the command from making sockets. A filter cannot read an address, so it cannot tell the
/// command's own listeners from the machine's. Connected pairs stay, as they can reach nothing else.
pub fn refuse_sockets(command: &mut Command, refused: Refused) -> Result<()> {
    let rule = |argument, test, value: i32| -> Result<SeccompRule> {
        let condition =
            SeccompCondition::new(argument, SeccompCmpArgLen::Dword, test, value as u64);
        Ok(SeccompRule::new(vec![condition?])?)
    };
    let of_type = |kind| rule(1, SeccompCmpOp::MaskedEq(SOCKET_TYPE_BITS), kind);
    let sockets = match refused {
        Refused::All => Vec::new(),
        Refused::Unix => vec![rule(0, SeccompCmpOp::Eq, libc::AF_UNIX)?],
    };
    // One of a pair of datagram sockets can still send to any path.
    let pairs = vec![
        rule(0, SeccompCmpOp::Ne, libc::AF_UNIX)?,
        of_type(libc::SOCK_DGRAM)?,
        of_type(libc::SOCK_RAW)?,
    ];
    let mut rules = BTreeMap::from([
        (libc::SYS_socket, sockets),
        (libc::SYS_socketpair, pairs),
        // A ring makes sockets without a call that the filter would see.
        (libc::SYS_io_uring_setup, Vec::new()),
    ]);
    if cfg!(target_arch = "x86_64") {
        let second = rules.clone().into_iter();
        rules.extend(second.map(|(call, rules)| (call | X32_CALL, rules)));
    }
    let (refusal, architecture) = (libc::EACCES as u32, std::env::consts::ARCH.try_into()?);
    let refuse = SeccompAction::Errno(refusal);
    let filter = SeccompFilter::new(rules, SeccompAction::Allow, refuse, architecture)?;
    let program = BpfProgram::try_from(filter)?;
    let install =
        move || seccompiler::apply_filter(&program).map_err(|_| io::Error::last_os_error());
    // SAFETY: `install` makes system calls and nothing else.
    unsafe { command.pre_exec(install) };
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
