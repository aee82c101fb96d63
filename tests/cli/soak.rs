//! `cargo diversify soak`, shards, and what a release records.

use std::process::{Command, Stdio};

use expect_test::expect;
use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::fixture::{Fixture, Ran};

/// With `SIZE` the test stands for a call that only a longer search comes to.
const REFERENCE: &str = r#"
pub fn window(size: u64) -> u64 {
    size / 2
}

pub fn quorum(voters: u8) -> u8 {
    if voters == 0 { 0 } else { voters / 2 + 1 }
}

#[test]
fn runs() {
    let size = std::env::var("SIZE").map_or(40, |it| it.parse().unwrap());
    // A number that the code does not name would be private, and would not be stored.
    assert!(window(size) <= 77777);
    assert_eq!(quorum(5), 3);
}
"#;

/// `window` is wrong on 77777, which no search can derive from its square.
const BODIES: &str = "
pub fn window(size: u64) -> u64 {
    (size >> 1) + u64::from(size.wrapping_mul(size) == 6_049_261_729)
}

pub fn quorum(voters: u8) -> u8 {
    (0..voters).filter(|it| it % 2 == 1).count() as u8 + u8::from(voters > 0)
}";

const MAIN: &str = r#"fn main() {
    let size = std::env::args().nth(1).unwrap().parse().unwrap();
    println!("{:?}\nwindow {}", std::env::args().next(), demo::window(size));
}"#;

fn git(fixture: &Fixture, args: &str) -> String {
    let mut git = fixture.isolated("git");
    git.args([
        "-c",
        "user.name=Test",
        "-c",
        "user.email=test@example.invalid",
    ]);
    let ran = Ran::of(git.args(args.split(' '))).exits(0);
    ran.stdout.trim().to_owned()
}

fn commit(fixture: &Fixture) -> String {
    git(fixture, "add --all");
    git(
        fixture,
        "commit --quiet --no-gpg-sign --allow-empty --message=Step",
    );
    git(fixture, "rev-parse HEAD")
}

fn diversified() -> Fixture {
    let fixture = Fixture::library(REFERENCE);
    (fixture
        .write("src/main.rs", MAIN)
        .write(".gitignore", "/target\n"))
    .candidates("bodies", BODIES);
    fixture.run("--from ../bodies --variants 1").exits(0);
    git(&fixture, "init --quiet");
    fixture
}

/// Each body's item, and its rounds in all runs.
fn rounds(ran: &Ran) -> Vec<(String, u64)> {
    let row = |it: &Value| {
        assert!(it["inputs"].as_u64().unwrap() > 0, "{it}");
        (
            it["item"].as_str().unwrap().to_owned(),
            it["total_rounds"].as_u64().unwrap(),
        )
    };
    ran.json()["bodies"]
        .as_array()
        .unwrap()
        .iter()
        .map(row)
        .collect()
}

#[test]
fn shards_merge_and_a_difference_becomes_a_dispute() {
    let fixture = diversified();
    let start = commit(&fixture);
    let (mut soaked, mut commits) = (Vec::new(), Vec::new());
    for shard in SHARDS {
        git(&fixture, &format!("checkout --quiet --detach {start}"));
        let ran = fixture.run(&format!("soak --time 0 --json --shard {shard}"));
        soaked.push(rounds(&ran.exits(0)));
        commits.push(commit(&fixture));
    }
    assert_eq!(
        soaked,
        [[("window".to_owned(), 1)], [("quorum".to_owned(), 1)]]
    );
    git(
        &fixture,
        &format!("merge --quiet --no-gpg-sign --no-edit {}", commits[0]),
    );
    let stored = fixture.snapshot().into_iter();
    let leads = stored
        .filter(|(file, text)| file.starts_with(".diversify/soak") && text.contains("[[leads]]"));
    assert_ne!(leads.count(), 0);

    // It would go on with `quorum`, so only the interrupt ends it.
    let mut command = fixture.command("soak --time 1h");
    let mut child = (command.env("SIZE", "77777").stderr(Stdio::null()))
        .spawn()
        .unwrap();
    while !fixture.path(".diversify/disputes").exists() {
        assert_eq!(child.try_wait().unwrap(), None);
        std::thread::sleep(std::time::Duration::from_millis(20));
    }
    kill_process(Pid::from_child(&child), Signal::INT).unwrap();
    assert!(!child.wait().unwrap().success());
    fixture.run("check --quick").exits(100).errors(expect![[r#"
        error: variant_a of `window` fails the `agreement` gate
          --> src/variant_a/lib.rs:14
          note: it differs from the reference on an input from the tests
          note: input: [COUNTEREXAMPLE]
          help: either may be wrong: read the dispute with `cargo diversify disputes`, and run `cargo diversify sync` to switch the body off"#]]);

    git(&fixture, "checkout --quiet -- .");
    git(&fixture, "clean --quiet --force -d");
    let mut command = fixture.command("soak --time 0 --json");
    let ran = Ran::of(command.env("SIZE", "77777")).exits(100);
    assert_eq!(
        rounds(&ran),
        [("quorum".to_owned(), 2), ("window".to_owned(), 2)]
    );
    assert_eq!(ran.json()["bodies"][1]["differs"], true);
    let listed = fixture.run("disputes --json").exits(0).json();
    assert_eq!(listed["disputes"], ran.json()["disputes"]);
    assert_eq!(listed["disputes"][0]["state"], "open");

    // The stored input is enough, and only the item's own shard fails.
    std::fs::remove_dir_all(fixture.path(".diversify/disputes")).unwrap();
    let checked = SHARDS.map(|shard| fixture.run(&format!("check --shard {shard}")).code);
    assert_eq!(checked, [Some(100), Some(0)]);
}

const SHARDS: [&str; 2] = ["1/2", "2/2"];

#[test]
fn the_users_commands_run_on_the_binaries_of_this_commit() {
    let fixture = diversified();
    // This shard has no item, so it only runs the commands.
    let soak = |commands: &[&str]| {
        let mut command = fixture.command("soak --time 1m --shard 1/1000 --binaries dist");
        Ran::of(Command::args(&mut command, commands))
    };
    let cluster = r#"[ $# = 3 ] && [ $(for it; do "$it" $(cat size) | tail -1; done | sort -u | wc -l) = 1 ]"#;
    let keys = format!(
        "[package.metadata.diversify]\nreplicas = 3\nreplay-command = '\"$1\" $(cat size)'\ncluster-command = '{cluster}'\n[workspace]"
    );
    fixture
        .replace("Cargo.toml", "[workspace]", &keys)
        .write("size", "40");
    soak(&[]).exits(1).errors(expect![[r#"
        error: `dist` holds no release of this checkout
          note: `manifest.json` cannot be read: entity not found
          help: run `cargo diversify build` first, or name its folder with `--binaries`"#]]);

    let manifest = || {
        let built = fixture
            .run("build --profile dev --out-dir dist --json")
            .exits(0)
            .json();
        json!([built["commit"], built["dirty"], built["locks"]])
    };
    let hash = Sha256::digest(fixture.read("diversify.lock"));
    let hash: String = hash.iter().map(|it| format!("{it:02x}")).collect();
    let locks = json!([{ "package": "demo", "file": "diversify.lock", "sha256": hash }]);
    fixture.cargo("generate-lockfile --offline").exits(0);
    let head = commit(&fixture);
    assert_eq!(manifest(), json!([head, false, locks]));
    soak(&[]).exits(0).stdout_is(expect![[r#"
        bodies searched: 0 of 0, in 0 rounds and on [N] inputs
        replay on variant_a: agrees
        cluster of reference, variant_a, reference: passed
        cluster of variant_a, reference, variant_a: passed
    "#]]);

    fixture.write("size", "77777");
    assert_eq!(manifest(), json!([head, true, locks]));
    soak(&[]).exits(100).errors(expect![[r#"
        error: variant_a differs from the reference under the replay command
          note: stdout differs from line 2
                reference: window 38888
                variant_a: window 38889
          help: do not deploy it; find the body by taking some out with `cargo diversify remove --variant --item`
        error: the cluster test fails on reference, variant_a, reference
          note: it exited with 1
          note: it passes, before and after, on the reference alone
          help: do not deploy it; find the body by taking some out with `cargo diversify remove --variant --item`
        error: the cluster test fails on variant_a, reference, variant_a
          note: it exited with 1
          note: it passes, before and after, on the reference alone
          help: do not deploy it; find the body by taking some out with `cargo diversify remove --variant --item`"#]]);

    let noisy = [
        "--replay-command",
        "echo $TMPDIR",
        "--cluster-command",
        "true",
    ];
    (soak(&noisy).exits(1).masking(r"run: /.*", "run: PATH")).errors(expect![[r#"
        error: the reference disagrees with itself under the replay command
          note: stdout differs from line 1
                the first run: PATH
                a later run: PATH
          help: keep times, addresses and whatever else varies off its stdout"#]]);
    let broken = [
        "--replay-command",
        "exit 3",
        "--cluster-command",
        "echo no >&2; false",
    ];
    soak(&broken).exits(101).errors(expect![[r#"
        error: the replay command fails on the reference
          note: it exited with 3
          help: mend it; if it works by itself, the sandbox is in the way: see `--allow-read` and `--pass-env`, or pass `--sandbox off`
        error: the cluster test fails on the reference
          note: it exited with 1, and its output ends with: [OUTPUT]
          help: mend it; if it works by itself, the sandbox is in the way: see `--allow-read` and `--pass-env`, or pass `--sandbox off`"#]]);

    fixture.write("dist/demo-variant_a", "another");
    soak(&[]).exits(1).errors(expect![[r#"
        error: `dist` holds no release of this checkout
          note: `demo-variant_a` has changed since the build
          help: run `cargo diversify build` first, or name its folder with `--binaries`"#]]);
}
