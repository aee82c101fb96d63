//! Which parts of the sandbox the system offers, and what to tell the user of the others.

use std::path::Path;
use std::process::Command;

use anyhow::Result;
use camino::Utf8Path;

use super::grants::Grants;
use super::{Refused, sockets, system};
use crate::domain::Problem;

/// In a debug build, this lists the parts to do without: `landlock`, `namespaces`, `mounts` and
/// `seccomp`.
const PRETENCE: &str = "CARGO_DIVERSIFY_PRETEND_MISSING";

const GET_LANDLOCK: &str = "use Linux 5.19 or newer with Landlock enabled";
const GET_NAMESPACES: &str = "allow user namespaces, on Ubuntu with \
    `sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0`";

/// The parts that are in force.
#[derive(Clone, Copy, Default)]
pub struct Offer {
    pub hides_files: bool,
    pub has_own_network: bool,
    pub has_own_mounts: bool,
    /// Seccomp closes what the namespaces leave open.
    pub refused: Option<Refused>,
}

impl Offer {
    /// Tries each part: containers and security modules refuse them in many ways.
    pub fn find(root: &Utf8Path, grants: &Grants, temporary: &Path) -> Self {
        let pretence = std::env::var(PRETENCE).unwrap_or_default();
        let works = |part: &str, confine: &dyn Fn(&mut Command) -> Result<()>| {
            let mut trial = Command::new("/bin/sh");
            trial.args(["-c", r#"test -w "$0""#, root.as_str()]);
            !(cfg!(debug_assertions) && pretence.contains(part))
                && confine(&mut trial).is_ok()
                && trial.output().is_ok_and(|it| it.status.success())
        };
        let has_own_network = works("namespaces", &system::isolate_network);
        let has_own_mounts = has_own_network
            && works("mounts", &|command| {
                system::isolate_network(command)?;
                system::hide_sockets(command, sockets::outside(grants))
            });
        let open = match (has_own_network, has_own_mounts) {
            (true, true) => None,
            (true, false) => Some(Refused::Unix),
            (false, _) => Some(Refused::All),
        };
        let restrict = |it: &mut Command| system::restrict_files(it, grants, temporary);
        Self {
            hides_files: works("landlock", &restrict),
            has_own_network,
            has_own_mounts,
            refused: open.filter(|&open| works("seccomp", &|it| system::refuse_sockets(it, open))),
        }
    }

    /// Says what stays open to candidates, if anything does.
    pub fn lack(&self) -> Option<Problem> {
        let closes_sockets = self.has_own_mounts || self.refused.is_some();
        let sockets = if self.has_own_network {
            "your Unix sockets, such as Docker's and the SSH agent's"
        } else {
            "the network and your Unix sockets, such as Docker's and the SSH agent's"
        };
        let (part, open, help) = match (self.hides_files, closes_sockets) {
            (true, true) => return None,
            (true, false) => ("namespaces or seccomp", sockets.to_owned(), GET_NAMESPACES),
            (false, true) => ("Landlock", "your files".to_owned(), GET_LANDLOCK),
            (false, false) => ("sandbox", format!("your files, {sockets}"), GET_LANDLOCK),
        };
        let message = format!("this system offers no {part}, so candidates can use {open}");
        Some(Problem::new(message).help(help))
    }

    /// Says what to try when the reference fails in the sandbox.
    pub fn advice(&self) -> Vec<String> {
        let general = "if plain `cargo test` passes, the sandbox is in the way: \
            see `--allow-read`, `--allow-write`, `--pass-env` and `--memory-limit`, \
            or pass `--sandbox off`";
        let sockets = self.refused.map(|refused| {
            let closed = match refused {
                Refused::All => "no socket, not even on loopback",
                Refused::Unix => "no Unix socket",
            };
            format!("here tests can open {closed}: {GET_NAMESPACES}, or pass `--sandbox off`")
        });
        [general.to_owned()].into_iter().chain(sockets).collect()
    }

    pub fn admit_unread_code(&self) -> Result<(), Problem> {
        if self.hides_files {
            return Ok(());
        }
        let help = format!(
            "{GET_LANDLOCK}; or, in a container or a machine that holds nothing of value, \
            pass `--sandbox off`"
        );
        Err(
            Problem::new("a model's code would run here with all your files in reach")
                .note("this system offers no Landlock, so no model was asked")
                .help(help),
        )
    }
}
