//! Counts how often replicas still fail together, on bugs that were planted in the PBFT example
//! before its authors were asked.

mod bugs;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use itertools::Itertools;
use serde_json::Value;

use self::bugs::Bug;
use crate::corpus::Checkout;
use crate::measure::Measured;

/// The reference and three variants make the cluster.
const REPLICAS: usize = 4;
const FAULTS: usize = 1;

#[derive(Clone, Copy, PartialEq)]
enum Fate {
    Disputed,
    Absent,
    Shared,
}

struct Row<'a> {
    bug: &'a Bug,
    /// How many authors wrote a function without the bug.
    sound_bodies: usize,
    disputes: usize,
    replicas_with_it: usize,
}

struct Bench<'a> {
    tool: &'a Path,
    folder: PathBuf,
    bugs: Vec<Bug>,
}

pub fn measure(tool: &Path) -> Result<()> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("examples/pbft/planted");
    let bench = Bench {
        tool: &fs_err::canonicalize(tool)?,
        bugs: bugs::read(&folder)?,
        folder,
    };
    for (set, title) in [("candidates", "today's"), ("candidates-0.1.0", "0.1.0's")] {
        println!("\n## bodies written to {title} prompts\n");
        print(&bench.count(&bench.folder.join(set))?);
    }
    Ok(())
}

impl Bench<'_> {
    fn count(&self, set: &Path) -> Result<Vec<Row<'_>>> {
        let authors = fs_err::read_dir(set)?.map_ok(|it| it.path());
        let mut authors: Vec<PathBuf> = authors.try_collect()?;
        authors.sort();
        let by_author: Vec<_> = authors.iter().map(|it| self.avoided_by(it)).try_collect()?;

        let checkout = self.copy(|bug, workspace| bug.plant(workspace))?;
        let document = self.diversify(&checkout, &authors)?;
        bugs::add_triggers(&self.folder, &checkout.dir)?;
        let missing = bugs::absent(&checkout, "")?;
        ensure!(missing.is_empty(), "nothing triggers {missing:?}");
        let listed = |name: &str| document[name].as_array().into_iter().flatten();
        let filled = listed("variants").filter(|it| it["items"] != 0);
        let names = filled.filter_map(|it| it["name"].as_str());
        let by_variant: Vec<_> = names.map(|it| bugs::absent(&checkout, it)).try_collect()?;

        let rows = self.bugs.iter().map(|bug| {
            let free =
                |sets: &[BTreeSet<String>]| sets.iter().filter(|it| it.contains(&bug.id)).count();
            let is_its = |it: &&Value| it["item"] == *bug.item && it["state"] == "open";
            Row {
                bug,
                sound_bodies: free(&by_author),
                disputes: listed("disputes").filter(is_its).count(),
                replicas_with_it: REPLICAS - free(&by_variant),
            }
        });
        Ok(rows.collect())
    }

    fn avoided_by(&self, author: &Path) -> Result<BTreeSet<String>> {
        let checkout = self.copy(|bug, workspace| bug.install(workspace, author))?;
        bugs::add_triggers(&self.folder, &checkout.dir)?;
        bugs::absent(&checkout, "")
    }

    /// A copy of the example without its variants, and with a `change` for each bug.
    fn copy(&self, change: impl Fn(&Bug, &Path) -> Result<()>) -> Result<Checkout> {
        let checkout = Checkout::fresh("pbft-example")?;
        Measured::of(
            checkout
                .command(self.tool)
                .args(["remove", "--force", "-p", "pbft"]),
        )?
        .succeeded()?;
        (self.bugs.iter()).try_for_each(|bug| change(bug, &checkout.dir))?;
        Ok(checkout)
    }

    fn diversify(&self, checkout: &Checkout, authors: &[PathBuf]) -> Result<Value> {
        let mut command = checkout.command(self.tool);
        command.args(["-p", "pbft", "--json"]);
        for author in authors {
            command.arg("--from").arg(author);
        }
        let run = Measured::of(&mut command)?;
        // An empty variant is a result too.
        let has_result = matches!(run.code, Some(0 | 100));
        ensure!(has_result, "the run failed:\n{}", run.stderr);
        println!("run: {run}\n");
        Ok(serde_json::from_str(&run.stdout)?)
    }
}

impl Row<'_> {
    /// A dispute counts only where some body is free of the bug: otherwise it is about another.
    fn fate(&self) -> Fate {
        if self.disputes > 0 && self.sound_bodies > 0 {
            Fate::Disputed
        } else if self.replicas_with_it <= FAULTS {
            Fate::Absent
        } else {
            Fate::Shared
        }
    }
}

fn print(rows: &[Row]) {
    println!(
        "{:<42} bodies without it  disputes  replicas with it",
        "bug"
    );
    for it in rows {
        println!(
            "{:<42} {:>17}  {:>8}  {:>16}",
            it.bug.id, it.sound_bodies, it.disputes, it.replicas_with_it
        );
    }
    println!();
    for (fate, words) in [
        (Fate::Disputed, "reported as a dispute"),
        (Fate::Absent, "silently absent from enough replicas"),
        (
            Fate::Shared,
            "shared by more than f replicas, with no dispute",
        ),
    ] {
        let count = rows.iter().filter(|it| it.fate() == fate).count();
        println!("{count:>3} of {} {words}", rows.len());
    }
}
