//! What a run writes into a crate, and `remove`.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::LazyLock;

use expect_test::{Expect, expect};

use crate::fixture::{Fixture, MANIFEST};

pub type Snapshot = BTreeMap<PathBuf, String>;

/// `ONES` stands for an expression that counts the bits of `x`.
const LIBRARY: &str = "\u{feff}//! Odd in every way that a file can be.\r
#![deny(warnings)]\r
\r
#[path = \"net/peer.rs\"]\r
pub mod peer;\r
\r
pub fn free(x: u32) -> u32 {\r
    self::inline::nested(x) + ONES\r
}\r
\r
mod inline {\r
    pub(super) fn nested(x: u32) -> u32 {\r
        super::peer::BASE + ONES\r
    }\r
}";

const PEER: &str = "\
pub const BASE: u32 = 1;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Peer(pub u32);

#[rustfmt::skip]
impl Peer { pub fn one_line(self, x: u32) -> u32 { self.0 + ONES } }

impl std::ops::Not for Peer {
    type Output = u32;
    fn not(self) -> u32 {
        let x = self.0;
        include_str!(\"word.txt\").len() as u32 + ONES
    }
}

pub trait Weighed {
    fn weight(&self, x: u32) -> u32 {
        2 * ONES
    }
}

impl Weighed for Peer {}
";

const TESTS: &str = "\
use demo::peer::{Peer, Weighed};

#[test]
fn counts() {
    assert_eq!(demo::free(7), 7);
    assert_eq!(Peer(1).one_line(7), 4);
    assert_eq!(!Peer(7), 7);
    assert_eq!(Peer(1).weight(7), 6);
}
";

const RUN: &str = "--from ../a --from ../b --min-distance 0";

static DIVERSIFIED: LazyLock<Snapshot> = LazyLock::new(|| {
    let fixture = odd();
    fixture.run(RUN).exits(0);
    fixture.snapshot()
});

pub fn odd() -> Fixture {
    let fixture = Fixture::empty();
    let manifest = format!("features = {{ extra = [] }} # Inline.\n{MANIFEST}");
    fixture.write(
        "Cargo.toml",
        manifest.replace("[lib]", "include = [\"src/**/*.rs\"]\n[lib]"),
    );
    fixture
        .write("src/net/word.txt", "word")
        .write("tests/all.rs", TESTS);
    for (dir, ones) in [
        (".", "x.count_ones()"),
        ("../a", "format!(\"{x:b}\").matches('1').count() as u32"),
        (
            "../b",
            "std::iter::successors(Some(x), |x| x.checked_sub(1).map(|y| x & y)).collect::<Vec<_>>().len().saturating_sub(1) as u32",
        ),
    ] {
        fixture.write(&format!("{dir}/src/lib.rs"), LIBRARY.replace("ONES", ones));
        fixture.write(
            &format!("{dir}/src/net/peer.rs"),
            PEER.replace("ONES", ones),
        );
    }
    fixture
}

/// The odd crate with two variants. Only the first call pays for a run.
pub fn diversified() -> Fixture {
    let fixture = Fixture::empty();
    for (file, text) in &*DIVERSIFIED {
        fixture.write(file.to_str().unwrap(), text);
    }
    fixture
}

#[test]
fn every_kind_of_item_is_replaced_and_removed_again() {
    let fixture = diversified();
    assert_eq!(
        fixture
            .read("diversify.lock")
            .matches(" = { file = ")
            .count(),
        10
    );
    assert!(
        fixture
            .read("src/variant_b/lib.inline.rs")
            .contains("super::super::peer::BASE")
    );
    fixture.run("check --quick").exits(0);
    fixture.run("remove --dry-run").exits(0).stdout_line(
        "delete src/variant_a/net",
        expect!["delete src/variant_a/net/peer.rs"],
    );
    assert_eq!(fixture.snapshot(), *DIVERSIFIED);

    let json = fixture.run("remove --json").exits(0).json();
    assert_eq!(json["bodies"], 10);
    assert_eq!(fixture.snapshot(), odd().snapshot());
    assert!(!fixture.path("src/variant_a").exists());
    fixture
        .run("remove")
        .exits(0)
        .message("note: ", expect!["note: there is nothing to remove"]);
}

#[test]
fn remove_takes_one_variant_or_some_items() {
    let fixture = diversified();
    fixture
        .run("remove --variant variant_c")
        .exits(1)
        .errors(expect![[r#"
            error: there is no variant_c to remove
              help: `cargo diversify list` shows the variants"#]]);
    fixture
        .run("remove --item absent")
        .exits(1)
        .errors(expect![[r#"
            error: the filter matches no item that has a variant
              help: `cargo diversify list` shows their names"#]]);
    fixture
        .run("remove --variant variant_b --item free")
        .exits(0)
        .status("Removed", expect!["Removed 1 body, touching 4 files"]);
    assert!(
        fixture.path("src/variant_a/lib.rs").exists()
            && !fixture.path("src/variant_b/lib.rs").exists()
    );
    fixture
        .run("remove --variant variant_a")
        .exits(0)
        .status("Removed", expect!["Removed 5 bodies, touching 13 files"]);
    let mut files = fixture.snapshot();
    files.retain(|_, text| text.contains("variant_a"));
    assert_eq!(files.len(), 5, "one record for each body: {files:#?}");
    assert!(files.keys().all(|it| it.starts_with(".diversify/dropped")));
    fixture.run("check --quick").exits(0);
    fixture.run("remove --keep-features").exits(0);
    assert!(fixture.read("Cargo.toml").contains("variant_b = []"));
}

#[test]
fn remove_keeps_later_edits_to_a_tree_that_does_not_parse() {
    let (fixture, expected) = (diversified(), odd());
    for tree in [&fixture, &expected] {
        tree.replace(
            "src/net/peer.rs",
            "pub const BASE: u32 = 1;",
            "pub fn broken( { \"",
        );
        tree.replace("Cargo.toml", "[lib]", "# Later.\n[lib]");
    }
    fixture.run("remove").exits(0);
    assert_eq!(fixture.snapshot(), expected.snapshot());
}

#[test]
fn remove_needs_no_force_after_rustfmt() {
    let (fixture, expected) = (diversified(), odd());
    for tree in [&fixture, &expected] {
        tree.write("rustfmt.toml", "max_width = 50\nhard_tabs = true\n");
        tree.cargo("fmt").exits(0);
    }
    assert!(fixture.read("src/variant_a/net/peer.rs").contains('\t'));
    fixture.run("remove").exits(0);
    assert_eq!(fixture.snapshot(), expected.snapshot());
}

#[test]
fn files_saved_on_windows_are_the_same_variants() {
    let on_windows = |fixture: Fixture| {
        for (file, text) in fixture.snapshot() {
            let text = text.trim_start_matches('\u{feff}').replace('\r', "");
            let text = format!("\u{feff}{}", text.replace('\n', "\r\n"));
            fixture.write(file.to_str().unwrap(), text);
        }
        fixture
    };
    let fixture = on_windows(diversified());
    fixture.run("check --quick").exits(0);
    let listed = |fixture: &Fixture| fixture.run("list --json").exits(0).json();
    assert_eq!(listed(&fixture), listed(&diversified()));
    fixture.run("remove --item one_line").exits(0);
    let has_bare_newline = |text: &String| text.replace("\r\n", "").contains('\n');
    let mut files = fixture.snapshot();
    // The store's new records are ours alone, and have LF on every system.
    files.retain(|file, _| !file.starts_with(".diversify"));
    assert!(!files.values().any(has_bare_newline));
    fixture.run("remove").exits(0);
    assert_eq!(fixture.snapshot(), on_windows(odd()).snapshot());
}

#[test]
fn the_advice_on_an_unreadable_lock_keeps_every_variant() {
    let fixture = diversified();
    let lock = fixture.read("diversify.lock");
    let utf16 = lock.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let newer = lock.replace("version = 2", "version = 3\nunheard = true");
    let refused = |saved: Vec<u8>, error: Expect, warning_of_remove: Expect| {
        let before = fixture.write("diversify.lock", saved).snapshot();
        fixture.run("check --quick").exits(1).errors(&error);
        fixture.run("sync").exits(1).errors(&error);
        fixture.run("remove").exits(1).warnings(warning_of_remove);
        assert_eq!(fixture.snapshot(), before);
    };
    refused(
        Vec::new(),
        expect![[r#"
            error: `diversify.lock` is damaged
              --> diversify.lock:1
              note: it has no valid `version`
              help: mend it, or restore it from version control; after a merge, leave git's conflict markers in it and run `cargo diversify sync`"#]],
        expect![[r#"
            warning: `diversify.lock` is damaged
              --> diversify.lock:1
              note: it has no valid `version`
              note: without it, any body may hold your edits
              help: mend it, or restore it from version control; after a merge, leave git's conflict markers in it and run `cargo diversify sync`"#]],
    );
    refused(
        utf16,
        expect![[r#"
            error: `diversify.lock` is damaged
              --> diversify.lock:1
              note: invalid comment character, expected printable characters
              help: mend it, or restore it from version control; after a merge, leave git's conflict markers in it and run `cargo diversify sync`"#]],
        expect![[r#"
            warning: `diversify.lock` is damaged
              --> diversify.lock:1
              note: invalid comment character, expected printable characters
              note: without it, any body may hold your edits
              help: mend it, or restore it from version control; after a merge, leave git's conflict markers in it and run `cargo diversify sync`"#]],
    );
    refused(
        newer.into_bytes(),
        expect![[r#"
            error: `diversify.lock` has format 3, from a newer version of cargo-diversify
              --> diversify.lock
              note: this version reads formats up to 2
              help: upgrade with `cargo install cargo-diversify`"#]],
        expect![[r#"
            warning: `diversify.lock` has format 3, from a newer version of cargo-diversify
              --> diversify.lock
              note: this version reads formats up to 2
              note: without it, any body may hold your edits
              help: upgrade with `cargo install cargo-diversify`"#]],
    );
    let merged = format!("<<<<<<< ours\n{lock}=======\n>>>>>>> theirs\n");
    fixture
        .write("diversify.lock", merged)
        .run("check --quick")
        .exits(100)
        .errors(expect![[r#"
            error: `diversify.lock` holds both sides of a merge
              --> diversify.lock:1
              help: run `cargo diversify sync`, which joins them"#]]);
    fixture.run("sync --min-distance 0").exits(0);
    assert_eq!(fixture.snapshot(), *DIVERSIFIED);

    std::fs::remove_file(fixture.path("diversify.lock")).unwrap();
    fixture.run("sync --keep . --min-distance 0").exits(0);
    let recovered = fixture.read("diversify.lock");
    assert_eq!(recovered.matches("origin = \"edited\"").count(), 10);
    assert_eq!(
        fixture.write("diversify.lock", lock).snapshot(),
        *DIVERSIFIED
    );
}

#[test]
fn inherited_keys_and_cargos_lock_stay_and_no_unbuilt_twin_is_filed() {
    let source = |ones: &str| {
        let twins = ["unix", "windows", "loom"].map(|condition| {
            format!("#[cfg({condition})]\npub fn ones(gen: u32) -> u32 {{ {ones} }}\n")
        });
        twins.concat() + "#[test]\nfn counts() { assert_eq!(ones(7), 3); }\n"
    };
    let fixture = Fixture::library(&source("gen.count_ones()"));
    fixture.candidates(
        "a",
        &source("format!(\"{gen:b}\").matches('1').count() as u32"),
    );
    fixture.write(
        "Cargo.toml",
        "features.extra = [] # Dotted.\n[package]\nname = \"demo\"\nedition.workspace = true\n\
         include = { workspace = true }\n[lib]\ndoctest = false\n[workspace.package]\n\
         edition = \"2018\"\ninclude = [\"src\", \"!src/var*\", \"*.lock\"]\n",
    );
    fixture.cargo("generate-lockfile --offline").exits(0);
    let untouched = fixture.snapshot();
    fixture
        .run("--variants 1 --from ../a")
        .exits(0)
        .warnings(expect![[r#"
            warning: `package.include` leaves out src/variant_a/diversify-guard.rs, src/variant_a/lib.rs
              --> Cargo.toml
              help: add "/src/variant_*" and "/diversify.lock" to it before you publish"#]]);
    let lock = fixture.read("diversify.lock");
    assert!(
        lock.contains("ones@unix\"]\nvariant_a") && lock.matches(" = { file = ").count() == 1,
        "{lock}"
    );
    fixture
        .cargo("check --locked --features variant_a")
        .exits(0);
    fixture.run("remove").exits(0);
    assert_eq!(fixture.snapshot(), untouched);
}

#[test]
fn remove_deletes_an_edit_only_when_forced() {
    let fixture = diversified();
    let edited = fixture
        .replace("src/variant_a/lib.rs", "'1'", "\"1\"")
        .snapshot();
    let refused = |args| {
        let ran = fixture.run(args).exits(1).errors(expect![[r#"
            error: nothing was removed, as that would delete what you wrote
              help: pass `--force` to delete it all the same"#]]);
        assert_eq!(fixture.snapshot(), edited);
        ran
    };
    let whole_variant = refused("remove").stderr;
    let of_one = refused("remove --variant variant_a");
    assert_eq!(of_one.stderr, whole_variant);
    of_one.warnings(expect![[r#"
        warning: variant_a holds your edits
          --> src/variant_a/lib.rs:14"#]]);
    refused("remove --item free").warnings(expect![[r#"
        warning: variant_a of `free` holds your edits
          --> src/variant_a/lib.rs:14"#]]);
    // Removing something else does not make the edit pass for judged.
    fixture.run("remove --item nested").exits(0);
    fixture.run("check --quick").exits(100).errors(expect![[r#"
        error: variant_a of `free` was edited after it was judged
          --> src/variant_a/lib.rs:14
          help: run `cargo diversify sync` to judge the edit"#]]);
    fixture
        .write("diversify.lock", "=======\n")
        .run("remove")
        .exits(1)
        .errors(expect![[r#"
            error: nothing was removed, as that would delete what you wrote
              help: pass `--force` to delete it all the same"#]])
        .warnings(expect![[r#"
            warning: `diversify.lock` is damaged
              --> diversify.lock:1
              note: it has no valid `version`
              note: without it, any body may hold your edits
              help: mend it, or restore it from version control; after a merge, leave git's conflict markers in it and run `cargo diversify sync`"#]]);
    fixture.run("remove --force").exits(0);
    assert_eq!(fixture.snapshot(), odd().snapshot());
}

#[test]
fn a_lock_that_the_package_would_leave_out_is_named_even_without_rustfmt() {
    let fixture = odd();
    let mut command = fixture.command("--variants 1 --from ../a --min-distance 0 --item weight");
    let ran = crate::fixture::Ran::of(command.env("RUSTFMT", "no-such-program"));
    ran.exits(0).warnings(expect![[r#"
        warning: `package.include` leaves out diversify.lock
          --> Cargo.toml
          help: add "/src/variant_*" and "/diversify.lock" to it before you publish"#]]);
    assert!(
        fixture
            .read("src/variant_a/net/peer.rs")
            .contains("\n        fn weight(")
    );
}

#[test]
fn a_stale_variant_does_not_build_even_from_a_package_until_sync_keeps_it() {
    let source = |ones: &str| {
        format!(
            "pub fn ones(word: u32) -> u32 {{\n    {ones}\n}}\n\n#[test]\nfn counts() {{\n    assert_eq!(ones(7), 3);\n}}\n"
        )
    };
    let fixture = Fixture::library(&source("word.count_ones()"));
    fixture.candidates(
        "a",
        &source("format!(\"{word:b}\").matches('1').count() as u32"),
    );
    fixture.run("--variants 1 --from ../a").exits(0);
    let package = "package --offline --allow-dirty --features variant_a";

    fixture.replace("src/lib.rs", "word.count_ones()", "32 - word.count_zeros()");
    fixture.cargo(package).exits(101).stderr_quotes(
        "variant_a of `ones` is stale: the reference has changed since it was accepted; run `cargo diversify sync`",
    );
    fixture.run("check").exits(100).errors(expect![[r#"
        error: variant_a of `ones` is stale
          --> src/lib.rs:2
          note: the reference changed after this variant was accepted
          note: the variant is at src/variant_a/lib.rs:14
          help: run `cargo diversify sync` to fall back to the reference, or `sync --port --model NAME` to port the change"#]]);
    fixture.run("sync --keep ones").exits(0);
    fixture.cargo(package).exits(0);

    fixture.replace("src/variant_a/lib.rs", "::expect(", "::expect(0 * ");
    fixture.run("check --quick").exits(100).errors(expect![[r#"
            error: the guard of variant_a of `ones` is lost, or is not that of the reference
              --> src/variant_a/lib.rs:14
              note: a guard stops plain cargo from building a body that is stale
              help: run `cargo diversify sync` to renew it
            error: variant_a has a guard that no body needs
              --> src/variant_a/lib.rs:17
              note: a guard stops plain cargo from building a body that is stale
              help: run `cargo diversify sync` to renew it"#]]);
}

#[test]
fn the_first_write_upgrades_a_workspace_of_the_first_release() {
    let fixture = crate::released::released();
    let bodies = || fixture.run("list -p ledger --json").exits(0).json()["items"].clone();
    let states = || {
        let items = bodies().as_array().unwrap().clone();
        Vec::from_iter(items.iter().map(|item| {
            let body = &item["variants"]["variant_a"];
            ["state", "origin", "source", "evidence"].map(|key| body[key].clone())
        }))
    };
    let mut before = states();
    // Taking out a whole variant rewrites no variant file, so the format stays.
    fixture.run("remove --force --variant variant_b").exits(0);
    assert!(
        fixture
            .read("ledger/diversify.lock")
            .contains("version = 1")
    );
    fixture.run("check --quick").exits(0);

    fixture.run("sync").exits(0);
    assert!(
        fixture
            .read("ledger/diversify.lock")
            .contains("version = 2")
    );
    // That release could only test this body.
    assert_eq!(
        std::mem::replace(&mut before[3][3], "compared".into()),
        "tested"
    );
    assert_eq!(states(), before);
    fixture.run("check --quick").exits(0);
    fixture.cargo("check -p node --features variant_a").exits(0);
    fixture.replace(
        "ledger/src/lib.rs",
        "set.count_ones()",
        "32 - set.count_zeros()",
    );
    fixture
        .cargo("check -p ledger --features variant_a")
        .exits(101)
        .stderr_quotes("variant_a of `voters` is stale");
}
