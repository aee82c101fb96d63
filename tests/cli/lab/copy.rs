//! The copy behaves as the user's own tree does, and leaves that tree alone.

use std::os::unix::fs::symlink;
use std::process::Command;

use expect_test::expect;

use super::{HIGHEST, OTHER_HIGHEST, RUN, manifest, with_test};
use crate::fixture::{Fixture, Ran};

const DEPENDENCIES: &str = r#"
[features]
own = []
[dependencies]
patched = "0.1"
[target.'cfg(unix)'.dev-dependencies]
beside = { path = "../beside" }
[patch.crates-io]
patched = { path = "../patched" }
[[test]]
name = "plain"
harness = false
"#;

const CONFIG: &str = r#"
build.rustflags = ["--cfg=inner"]
env.GREETING = "hello"
target.'cfg(unix)'.runner = "env RUNNER=used"
"#;

const BUILD_SCRIPT: &str = r#"
fn main() {
    println!("cargo:rerun-if-changed=build.rs");
    println!("cargo:rustc-env=FLAGS={}", std::env::var("CARGO_ENCODED_RUSTFLAGS").unwrap());
    let git = std::process::Command::new("git").args(["symbolic-ref", "HEAD"]).output().unwrap();
    assert_eq!(git.stdout, b"refs/heads/trunk\n");
    std::fs::write("tests/generated.in", "42").unwrap();
}
"#;

const TEST: &str = r#"
use std::{env, fs, path::Path};

fn main() {
    assert_eq!(demo::highest(&[2, 7, 4]), 7);
    assert_eq!(beside::N + patched::N + include!("generated.in"), 45);
    assert_eq!(include_str!("../../outside.txt"), "outside");
    assert_eq!(fs::read_to_string("ignored.dat").unwrap(), "needed");
    assert!(cfg!(feature = "own"));
    assert!(!Path::new("fuzz/target").exists());
    assert_eq!(env!("FLAGS"), "--cfg=outer\x1f--cfg=inner");
    assert_eq!(env::var("GREETING").unwrap(), "hello");
    assert_eq!(env::var("RUNNER").unwrap(), "used");
    assert_eq!(env::var("CARGO_PKG_NAME").unwrap(), "demo");
    assert_eq!(env::current_dir().unwrap(), Path::new(env!("CARGO_MANIFEST_DIR")));
    assert!(fs::read_to_string("linked.rs").unwrap().starts_with("// shared"));
    fs::write("linked.rs", "// shared, and written to").unwrap();
}
"#;

#[test]
fn an_awkward_workspace_works_in_the_copy_and_is_not_written_through() {
    let fixture = Fixture::empty();
    let root = fixture.path("größer Ort");
    let inside = |file: &str| format!("größer Ort/{file}");
    fixture
        .candidates("other", OTHER_HIGHEST)
        .write(".gitignore", "*\n")
        .write(
            ".cargo/config.toml",
            "build.rustflags = [\"--cfg=outer\"]\n",
        )
        .write(
            "Cargo.toml",
            "[workspace]\nexclude = [\"größer Ort\", \"beside\", \"patched\"]\n",
        )
        .write("outside.txt", "outside")
        .write("common.rs", "// shared")
        .write("beside/Cargo.toml", manifest("beside", ""))
        .write("beside/src/lib.rs", "pub const N: u8 = 1;")
        .write("patched/Cargo.toml", manifest("patched", ""))
        .write("patched/src/lib.rs", "pub const N: u8 = 2;")
        .write(&inside("Cargo.toml"), manifest("demo", DEPENDENCIES))
        .write(&inside(".cargo/config.toml"), CONFIG)
        .write(&inside("build.rs"), BUILD_SCRIPT)
        .write(&inside("src/lib.rs"), HIGHEST)
        .write(&inside("tests/plain.rs"), TEST)
        .write(&inside("ignored.dat"), "needed")
        .write(&inside("fuzz/target/CACHEDIR.TAG"), "");
    symlink("../common.rs", root.join("linked.rs")).unwrap();
    Ran::of(
        Command::new("git")
            .args(["init", "-qb", "trunk"])
            .arg(&root),
    )
    .exits(0);
    let run = || {
        let mut command =
            fixture.command("--from ../../other --variants 1 --all-features --offline -v");
        command
            .env_remove("RUSTFLAGS")
            .env_remove("CARGO_ENCODED_RUSTFLAGS");
        Ran::of(command.current_dir(&root)).exits(0)
    };

    run().status(
        "Ran demo tests/plain.rs",
        expect!["Ran demo tests/plain.rs: Passed in [TIME]"],
    );
    assert!(root.join("src/variant_a/lib.rs").exists());
    assert_eq!(fixture.read("common.rs"), "// shared");
    assert!(!root.join("Cargo.lock").exists());
    assert!(!root.join("tests/generated.in").exists());

    let again = run().stderr;
    assert!(
        !again.contains("Ran demo"),
        "our own files void nothing:\n{again}"
    );
}

#[test]
fn what_a_test_did_to_the_copy_is_undone() {
    let fixture = with_test(
        r#"
        use std::{fs, os::unix::fs::symlink};
        let found = (fs::read_to_string("data/log"), fs::exists("stray").unwrap());
        fs::write("stray", "").unwrap();
        fs::write("src/lib.rs", "broken").unwrap();
        fs::remove_dir_all("data").ok();
        symlink("src", "data").ok();
        panic!("found {found:?}");
        "#,
    );
    fixture.write("data/log", "intact");
    for _ in 0..2 {
        fixture
            .run(RUN)
            .exits(101)
            .stderr_quotes(r#"found (Ok("intact"), false)"#);
    }
}

#[test]
fn checkouts_that_share_a_target_folder_get_their_own_results() {
    let checkouts =
        ["first", "second"].map(|name| (name, with_test(&format!("panic!(\"in {name}\");"))));
    let target = checkouts[0].1.path("../common");
    let run = |(name, fixture): &(&str, Fixture)| {
        Ran::of(fixture.command(RUN).env("CARGO_TARGET_DIR", &target))
            .exits(101)
            .stderr_quotes(&format!("in {name}"));
    };
    // At first neither has a folder, and both may choose the same one.
    std::thread::scope(|scope| {
        for checkout in &checkouts {
            scope.spawn(|| run(checkout));
        }
    });
    checkouts.iter().for_each(run);
    let others = target.join("diversify/checkouts").read_dir().unwrap();
    let mut folders: Vec<_> = others.map(|it| it.unwrap().path()).collect();
    folders.push(target.join("diversify"));
    let sources = folders.iter().map(|folder| {
        std::fs::read_to_string(folder.join("lab/target/package/crate/src/lib.rs")).unwrap()
    });
    let mut is_first: Vec<_> = sources.map(|it| it.contains("in first")).collect();
    is_first.sort();
    assert_eq!(is_first, [false, true]);
}

#[test]
fn a_stale_lock_file_stays_as_it_is_and_locked_refuses_it() {
    let fixture = with_test("panic!(\"it was built\");");
    fixture.write("Cargo.lock", "version = 4\n");
    fixture
        .run(&format!("{RUN} --locked"))
        .exits(101)
        .stderr_quotes("--locked was passed");
    fixture.run(RUN).exits(101).stderr_quotes("it was built");
    assert_eq!(fixture.read("Cargo.lock"), "version = 4\n");
}
