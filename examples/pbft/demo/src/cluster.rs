//! Four replica processes on loopback, and what the demo expects of them.

use std::fs::{self, File};
use std::ops::RangeInclusive;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use tempfile::TempDir;

use crate::builds::Binary;
use crate::{Result, output_of};

const PATIENCE: Duration = Duration::from_secs(20);

pub struct Cluster {
    // Fields are dropped in order: the processes end before their folder goes.
    replicas: Vec<Process>,
    /// The binary that serves as the client.
    tool: PathBuf,
    folder: TempDir,
}

impl Cluster {
    /// Starts one replica per binary, and waits until each answers as the build it should be.
    pub fn start(binaries: &[Binary]) -> Result<Self> {
        let mut cluster = Self {
            replicas: Vec::new(),
            tool: binaries[0].path.clone(),
            folder: tempfile::tempdir()?,
        };
        cluster.run("init", &[])?;
        for (id, binary) in binaries.iter().enumerate() {
            let log = cluster.folder.path().join(format!("{id}.log"));
            // The pipe ends the replica even if the demo is killed before it can clean up.
            let child = Command::new(&binary.path)
                .arg("serve")
                .arg(cluster.folder.path())
                .args([&id.to_string(), "--until-stdin-closes"])
                .stdin(Stdio::piped())
                .stderr(File::create(&log)?)
                .spawn()?;
            let build = binary.build;
            cluster.replicas.push(Process { child, build, log });
        }
        for (id, replica) in cluster.replicas.iter().enumerate() {
            let report = eventually(|| cluster.report(id))
                .map_err(|error| format!("{error}\n{}", replica.log()))?;
            if report.variant != replica.build {
                return Err(format!("replica {id} runs {}", report.variant).into());
            }
        }
        let builds: Vec<_> = binaries.iter().map(|binary| binary.build).collect();
        println!("   started {}", builds.join(", "));
        Ok(cluster)
    }

    /// Increments a counter, which must take each of `values` in turn: a request that is lost or
    /// runs twice would show.
    pub fn count(&self, values: RangeInclusive<u64>) -> Result<()> {
        for expected in values.clone() {
            let value = self.run("client", &["add", "count", "1"])?;
            if value != expected.to_string() {
                return Err(format!("the counter is {value}, not {expected}").into());
            }
        }
        println!(
            "   committed increments {} to {}",
            values.start(),
            values.end()
        );
        Ok(())
    }

    /// Sends every replica an empty proposal in the primary's name, without any key.
    pub fn forge(&self, sequence: u64) -> Result<()> {
        println!("   sending an unsigned proposal for slot {sequence}");
        self.run("forge", &[&sequence.to_string()]).map(drop)
    }

    /// Waits until all replicas have executed so many slots, and have the same state.
    pub fn expect_executed(&self, slots: u64) -> Result<()> {
        let digest = eventually(|| {
            let reports = (0..self.replicas.len()).map(|id| self.report(id));
            let reports: Vec<_> = reports.collect::<Result<_>>()?;
            let is_due = |it: &Report| it.executed == slots && it.digest == reports[0].digest;
            match reports.iter().all(is_due) {
                true => Ok(reports[0].digest.clone()),
                false => Err(format!("all should be at slot {slots}: {reports:#?}").into()),
            }
        })?;
        println!("   every replica has executed {slots} slots, to the state {digest:.16}");
        Ok(())
    }

    fn report(&self, id: usize) -> Result<Report> {
        let line = self.run("status", &[&id.to_string()])?;
        let field = |name: &str| {
            let value = line.split(' ').find_map(|it| it.strip_prefix(name));
            value.ok_or_else(|| format!("no `{name}` in `{line}`"))
        };
        Ok(Report {
            variant: field("variant=")?.to_owned(),
            executed: field("executed=")?.parse()?,
            digest: field("digest=")?.to_owned(),
        })
    }

    fn run(&self, subcommand: &str, arguments: &[&str]) -> Result<String> {
        let mut command = Command::new(&self.tool);
        output_of(
            command
                .arg(subcommand)
                .arg(self.folder.path())
                .args(arguments),
        )
    }
}

#[derive(Debug)]
struct Report {
    variant: String,
    executed: u64,
    digest: String,
}

struct Process {
    child: Child,
    build: &'static str,
    log: PathBuf,
}

impl Process {
    fn log(&self) -> String {
        fs::read_to_string(&self.log).unwrap_or_default()
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

/// Repeats `attempt` until it succeeds, or returns its last error when patience runs out.
fn eventually<T>(mut attempt: impl FnMut() -> Result<T>) -> Result<T> {
    let start = Instant::now();
    loop {
        match attempt() {
            Err(_) if start.elapsed() < PATIENCE => std::thread::sleep(Duration::from_millis(50)),
            result => return result,
        }
    }
}
