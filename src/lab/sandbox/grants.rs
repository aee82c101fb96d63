//! The files that the sandbox may read and write.

use std::collections::BTreeSet;
use std::env;
use std::path::{Path, PathBuf};

use anyhow::Result;
use camino::{Utf8Path, Utf8PathBuf};
use itertools::chain;

use crate::domain::{Exit, Problem};
use crate::lab::snapshot::Entry;
use crate::lab::{Lab, outside};
use crate::workspace::{cargo_program, config, paths};

const SYSTEM: &str = "/usr /bin /sbin /lib /lib32 /lib64 /libx32 /etc /opt /proc /sys /snap \
    /nix/store /gnu/store /home/linuxbrew/.linuxbrew";
const SYSTEM_SECRETS: &str = "/etc/shadow /etc/shadow- /etc/gshadow /etc/gshadow- /etc/ssh \
    /etc/ssl/private /etc/environment";
const DEVICES: &str = "/dev/null /dev/zero /dev/full /dev/random /dev/urandom";
const IN_CARGO_HOME: &str = "bin registry git .package-cache .package-cache-mutate .global-cache";
/// Rustup and clippy look for these in every folder above the workspace.
const ABOVE_WORKSPACE: &str =
    "rust-toolchain rust-toolchain.toml clippy.toml .clippy.toml Cargo.toml";
/// Where the programs in some `bin` folder keep the rest of themselves.
const BESIDE_BIN: &str = "lib lib64 libexec include";

/// What a linker looks for in a folder that `-L` names. Each may have a version after it.
const LIBRARIES: [&str; 7] = ["a", "so", "o", "rlib", "rmeta", "ld", "x"];

/// Real paths, with all that lies under them.
#[derive(Default)]
pub struct Grants {
    pub readable: BTreeSet<PathBuf>,
    pub writable: BTreeSet<PathBuf>,
}

impl Grants {
    pub fn of(lab: &Lab) -> Result<Self> {
        let (scratch, secrets) = (&lab.scratch, secrets());
        let mut readable = BTreeSet::new();
        let own = [&lab.cargo.workspace.root, &scratch.home].map(PathBuf::from);
        for path in chain!(own, tools(lab), named_by_workspace(lab)) {
            grant_without(&secrets, &path, &mut readable);
        }
        let own = [
            &scratch.base,
            &scratch.target,
            &scratch.exchange,
            &scratch.user_home,
        ];
        let mut writable: BTreeSet<_> = own.map(PathBuf::from).into();
        writable.extend(under("/", DEVICES));

        readable.extend(named_by_user("--allow-read", &lab.options.allow_read)?);
        writable.extend(named_by_user("--allow-write", &lab.options.allow_write)?);
        Ok(Self { readable, writable })
    }
}

/// What stays closed even when a folder around it is granted. A part of it can still be granted.
fn secrets() -> Vec<PathBuf> {
    let cargo = config::cargo_home().into_iter();
    let credentials = cargo.flat_map(|home| under(home, "credentials credentials.toml"));
    let secrets = chain!(env::home_dir(), credentials, under("/", SYSTEM_SECRETS));
    secrets.flat_map(|path| path.canonicalize()).collect()
}

/// Landlock can only allow, so a folder that holds a secret is granted child by child.
fn grant_without(secrets: &[PathBuf], path: &Path, granted: &mut BTreeSet<PathBuf>) {
    let Ok(path) = path.canonicalize() else {
        return;
    };
    if !secrets.iter().any(|secret| secret.starts_with(&path)) {
        granted.insert(path);
    } else if !secrets.contains(&path) {
        let children = path.read_dir().into_iter().flatten().flatten();
        for child in children.filter(|child| child.file_type().is_ok_and(|it| !it.is_symlink())) {
            grant_without(secrets, &child.path(), granted);
        }
    }
}

/// The system, the toolchain, the registry, and what the user's environment points tools to.
fn tools(lab: &Lab) -> Vec<PathBuf> {
    let toolchain = &lab.cargo.toolchain;
    let mut paths = under("/", SYSTEM);
    paths.extend([toolchain.sysroot.clone().into(), cargo_program().into()]);
    paths.extend(env::current_exe());
    paths.extend(config::rustup_home().map(PathBuf::from));
    if let Some(home) = config::cargo_home() {
        paths.extend(under(home, IN_CARGO_HOME));
    }
    paths.extend(lab.environment.tool_paths());
    for bin in env::split_paths(&env::var_os("PATH").unwrap_or_default()) {
        paths.extend(under(bin.join(".."), BESIDE_BIN));
        paths.push(bin);
    }
    let runner = toolchain.runner.first().map(PathBuf::from);
    paths.extend(runner.filter(|it| is_program(it)));
    for file in &toolchain.config.files {
        paths.push(file.path.clone().into());
        if !file.path.starts_with(&lab.cargo.workspace.root) {
            paths.extend(file.local_sources().map(PathBuf::from));
        }
    }
    paths.retain(|path| path.is_absolute());
    paths
}

/// What the workspace needs from outside itself. A cloned repository chooses these paths, so each
/// must look like what it is said to be, and none may lead into a hidden folder such as `.ssh`.
fn named_by_workspace(lab: &Lab) -> Vec<PathBuf> {
    let (snapshot, root) = (&lab.scratch.snapshot, &lab.cargo.workspace.root);
    let real_root = root.canonicalize_utf8().unwrap_or_else(|_| root.clone());
    let is_plain = |path: &Utf8PathBuf| {
        let way = paths::relative(&real_root, path);
        way.iter()
            .all(|part| part == ".." || !part.starts_with('.'))
    };
    let repository = outside::repository(&real_root);
    let named = snapshot.outside_files.iter();
    let named = named.flat_map(|path| path.canonicalize_utf8());
    let named =
        named.filter(|it| it.is_file() || repository.is_some_and(|top| it.starts_with(top)));
    let folders = lab.cargo.toolchain.config.library_folders(root);
    let libraries = (folders.iter().flat_map(|dir| dir.read_dir_utf8()).flatten())
        .flat_map(|entry| entry?.path().canonicalize_utf8())
        .filter(|path| is_library(path));
    let packages = snapshot.outside_packages.iter();
    let outside = chain!(
        packages.flat_map(|it| it.canonicalize_utf8()),
        named,
        libraries
    );
    let mut paths: Vec<_> = outside.filter(is_plain).map(PathBuf::from).collect();
    for dir in root.ancestors().skip(1) {
        paths.extend(under(dir, ABOVE_WORKSPACE));
    }

    let linked = (snapshot.entries.iter()).filter_map(|(path, entry)| match entry {
        Entry::Link(target) if path.ends_with(".git") => Some(target.clone()),
        _ => None,
    });
    let mut above = root.ancestors().map(|dir| dir.join(".git"));
    let is_repository = |dir: &Utf8PathBuf| dir.join("HEAD").is_file();
    let mut repositories: Vec<_> = linked.collect();
    if let Some(git) = above.find(|git| git.exists()) {
        repositories.push(crate::lab::walk::git_dir(&git));
        paths.extend(git.is_file().then(|| git.into()));
    }
    for git in repositories.into_iter().filter(is_repository) {
        paths.extend(common_dir(&git).filter(is_repository).map(PathBuf::from));
        paths.push(git.into());
    }
    paths
}

fn named_by_user(flag: &str, paths: &[PathBuf]) -> Result<Vec<PathBuf>, Problem> {
    let real = |path: &PathBuf| {
        path.canonicalize().map_err(|error| {
            Problem::new(format!("cannot use `{flag} {}`: {error}", path.display()))
                .help("name a file or a folder that exists")
                .exit(Exit::Usage)
        })
    };
    paths.iter().map(real).collect()
}

/// Where a git worktree's objects are.
fn common_dir(git: &Utf8Path) -> Option<Utf8PathBuf> {
    Some(git.join(std::fs::read_to_string(git.join("commondir")).ok()?.trim()))
}

fn is_library(path: &Utf8Path) -> bool {
    let mut endings = path.file_name().unwrap_or_default().split('.').skip(1);
    path.is_file() && endings.any(|ending| LIBRARIES.contains(&ending))
}

fn is_program(path: &Path) -> bool {
    use std::os::unix::fs::MetadataExt;
    path.metadata()
        .is_ok_and(|it| it.is_file() && it.mode() & 0o111 != 0)
}

fn under(dir: impl AsRef<Path>, names: &str) -> Vec<PathBuf> {
    let names = names.split_whitespace();
    names.map(|name| dir.as_ref().join(name)).collect()
}
