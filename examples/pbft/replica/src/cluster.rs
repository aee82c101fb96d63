//! The folder that describes a cluster: `members` holds ports and public keys, and `ID.key` each
//! node's secret.

use std::fs;
use std::io::Write;
use std::net::{Ipv4Addr, SocketAddr, TcpListener};
use std::path::{Path, PathBuf};

use pbft::{Config, Identity, NodeId, PublicKey};

use crate::Result;

pub const REPLICAS: u64 = 4;
/// The id of the cluster's one client.
pub const CLIENT: NodeId = REPLICAS;
pub const CHECKPOINT_INTERVAL: u64 = 8;

pub struct Cluster {
    pub config: Config,
    /// The address of each replica, by id.
    pub addresses: Vec<SocketAddr>,
    folder: PathBuf,
}

impl Cluster {
    /// Fills `folder` with fresh keys, and with ports that are free at this moment.
    pub fn create(folder: &Path) -> Result<()> {
        fs::create_dir_all(folder).map_err(|error| about(folder, error))?;
        // Holding every listener until the end keeps the ports distinct.
        let mut listeners = Vec::new();
        let mut members = String::new();
        for id in 0..=CLIENT {
            let mut seed = [0; 32];
            getrandom::fill(&mut seed).map_err(|error| format!("no random numbers: {error}"))?;
            write_new(&folder.join(format!("{id}.key")), &seed)?;
            let key = hex(&Identity::new(id, seed)?.public_key());
            if id == CLIENT {
                members += &format!("client {key}\n");
            } else {
                let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
                members += &format!("replica {key} {}\n", listener.local_addr()?.port());
                listeners.push(listener);
            }
        }
        write_new(&folder.join("members"), members.as_bytes())
    }

    pub fn load(folder: &Path) -> Result<Self> {
        let path = folder.join("members");
        let text = fs::read_to_string(&path).map_err(|error| about(&path, error))?;
        let (config, addresses) = parse_members(&text).ok_or_else(|| {
            about(
                &path,
                "expected four `replica KEY PORT` lines and a `client KEY` line",
            )
        })?;
        Ok(Self {
            config,
            addresses,
            folder: folder.to_owned(),
        })
    }

    pub fn address(&self, id: NodeId) -> Result<SocketAddr> {
        let address = self.addresses.get(id as usize);
        Ok(*address.ok_or_else(|| format!("there is no replica {id}"))?)
    }

    pub fn identity(&self, id: NodeId) -> Result<Identity> {
        let path = self.folder.join(format!("{id}.key"));
        let bytes = fs::read(&path).map_err(|error| about(&path, error))?;
        let identity = pbft::from_bytes(&bytes).and_then(|seed| Identity::new(id, seed));
        Ok(identity.map_err(|_| about(&path, "not a key"))?)
    }
}

pub fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

fn parse_members(text: &str) -> Option<(Config, Vec<SocketAddr>)> {
    let (mut keys, mut addresses) = (Vec::new(), Vec::new());
    for (id, line) in (0..).zip(text.lines()) {
        match line.split_whitespace().collect::<Vec<_>>()[..] {
            ["replica", key, port] if id < REPLICAS => {
                keys.push(parse_key(key)?);
                addresses.push((Ipv4Addr::LOCALHOST, port.parse::<u16>().ok()?).into());
            }
            ["client", key] if id == CLIENT => keys.push(parse_key(key)?),
            _ => return None,
        }
    }
    let config = Config::new(keys, REPLICAS, CHECKPOINT_INTERVAL).ok()?;
    Some((config, addresses))
}

fn parse_key(text: &str) -> Option<PublicKey> {
    let byte = |at| u8::from_str_radix(text.get(at..at + 2)?, 16).ok();
    let bytes: Option<Vec<u8>> = (0..text.len()).step_by(2).map(byte).collect();
    bytes?.try_into().ok()
}

/// Writes a file that only its owner can read, and never replaces one: it may be a key in use.
fn write_new(path: &Path, contents: &[u8]) -> Result<()> {
    let mut options = fs::OpenOptions::new();
    options.write(true).create_new(true);
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    let written = options
        .open(path)
        .and_then(|mut file| file.write_all(contents));
    Ok(written.map_err(|error| about(path, error))?)
}

fn about(path: &Path, problem: impl std::fmt::Display) -> String {
    format!("{}: {problem}", path.display())
}
