//! The user's toolchain, target, lints and procedural macros hold in every build.

use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::Path;
use std::process::Command;

use expect_test::expect;

use super::{HIGHEST, OTHER_HIGHEST, RUN, manifest, with_test};
use crate::fixture::{Fixture, Ran};

#[test]
fn every_build_uses_the_toolchain_that_the_workspace_pins() {
    let fixture = with_test(r#"assert_eq!(option_env!("PINNED"), Some("yes"));"#);
    let real = Path::new(&rustc(&["--print=sysroot"])).join("bin");
    let script = format!(
        "#!/bin/sh\nPINNED=yes exec '{}/rustc' \"$@\"\n",
        real.display()
    );
    fixture.write("pinned/bin/rustc", script);
    let pinned = fixture.path("pinned");
    std::fs::set_permissions(pinned.join("bin/rustc"), PermissionsExt::from_mode(0o755)).unwrap();
    symlink(env!("CARGO"), pinned.join("bin/cargo")).unwrap();
    std::fs::create_dir(pinned.join("lib")).unwrap();
    // From outside, so that only a call that is made inside the workspace sees the file.
    let run = || {
        let mut command =
            fixture.command("--manifest-path crate/Cargo.toml --from other --variants 1");
        for inherited in ["RUSTUP_TOOLCHAIN", "CARGO", "RUSTC"] {
            command.env_remove(inherited);
        }
        Ran::of(command.current_dir(fixture.path("..")))
    };

    let unpinned = expect![[r#"
        error: the reference does not pass its tests: `only` in demo src/lib.rs failed
          note: the command was: cd [COMMAND]
          note: its output ends with: [OUTPUT]
          help: fix the tests, or leave some out with `-- --skip NAME` or `--test-package`"#]];
    run().exits(101).errors(&unpinned);
    fixture.write(
        "rust-toolchain.toml",
        format!("[toolchain]\npath = {pinned:?}\n"),
    );
    // The two compilers print one version, so cargo would find the first one's work fresh.
    std::fs::remove_dir_all(fixture.path("target")).unwrap();
    // Only rustup reads the file.
    if Command::new("rustup").arg("--version").output().is_ok() {
        run().exits(0);
    } else {
        run().exits(101).errors(unpinned);
    }
}

#[test]
fn the_target_decides_what_is_listed_and_what_is_built() {
    let host = rustc(&["--print=host-tuple"]);
    let fixture = with_test(&format!(
        r#"assert!(std::env::current_exe().unwrap().iter().any(|part| part == "{host}"));"#
    ));
    let windows = "#[cfg(windows)]\npub fn separator() -> char { ';' }\n#[test]";
    fixture.replace("src/lib.rs", "#[test]", windows);

    fixture.run("list").exits(0).stdout_line(
        "demo: ",
        expect![[r#"
            demo: 1 item can be replaced, with 3 of 5 code lines; 1 skipped"#]],
    );
    fixture
        .run("list --target x86_64-pc-windows-gnu")
        .exits(0)
        .stdout_line(
            "demo: ",
            expect![[r#"
            demo: 2 items can be replaced, with 5 of 5 code lines; 0 skipped"#]],
        );
    fixture.run(RUN).exits(101);
    let ran = fixture
        .run(&format!("{RUN} --target {host} --json"))
        .exits(0);
    assert_eq!(ran.candidate("highest")["evidence"], "compared");
    fixture
        .run(&format!("{RUN} --target no-such-triple"))
        .exits(101)
        .errors(expect![[r#"
            error: the reference does not build
              note: the command was: cd [COMMAND]
              note: its output ends with: [OUTPUT]
              note: `cargo fetch` failed too: [OUTPUT]
              help: make `cargo test` build, or choose other features or a `--test-package`"#]])
        .stderr_quotes("no-such-triple");
}

#[test]
fn forbidden_lints_cost_no_evidence_and_none_is_capped() {
    let fixture = with_test("");
    let lints = "[lints.rust]\nunsafe_code = \"forbid\"\nunused_mut = \"forbid\"\nunused_qualifications = \"deny\"\n[workspace]";
    let spy =
        "#!/bin/sh\ncase \"$*\" in *--cap-lints*) echo capped >&2; exit 1;; esac\nexec \"$@\"\n";
    fixture
        .replace("Cargo.toml", "[workspace]", lints)
        .replace(
            "src/lib.rs",
            HIGHEST,
            &format!("#![forbid(warnings)]\n#![deny(unused)]{HIGHEST}"),
        )
        .write(
            ".cargo/config.toml",
            "build.rustc-workspace-wrapper = \"./spy\"\n",
        )
        .write("spy", spy);
    std::fs::set_permissions(fixture.path("spy"), PermissionsExt::from_mode(0o755)).unwrap();
    let ran = fixture.run(&format!("{RUN} --json")).exits(0);
    assert_eq!(ran.candidate("highest")["evidence"], "compared");
    fixture.cargo("build --features variant_a").exits(0);
}

const INSTRUMENTED: &str = r#"
#[async_trait::async_trait]
pub trait Store {
    async fn total(&self, least: u64) -> u64;
}

pub struct Memory(pub Vec<u64>);

#[async_trait::async_trait]
impl Store for Memory {
    async fn total(&self, least: u64) -> u64 {
        self.0.iter().filter(|term| **term >= least).fold(0, |sum, term| sum ^ term)
    }
}

#[tracing::instrument(skip(terms), fields(count = terms.len()))]
HIGHEST

#[test]
fn both_run() {
    use std::task::{Context, Poll, Waker};
    let store: &dyn Store = &Memory(vec![1, 2, 4]);
    let total = store.total(2).as_mut().poll(&mut Context::from_waker(Waker::noop()));
    assert_eq!(total, Poll::Ready(6));
    assert_eq!(highest(&[2, 7, 4]), 7);
}
"#;

const OTHER_TOTAL: &str = "
impl Store for Memory {
    async fn total(&self, least: u64) -> u64 {
        let mut sorted = self.0.clone();
        sorted.sort_unstable();
        let low = sorted.partition_point(|term| *term < least);
        sorted.drain(low..).reduce(std::ops::BitXor::bitxor).unwrap_or(0)
    }
}
";

/// Both crates are in our own lock file, so they need no download.
#[test]
fn functions_under_async_trait_and_instrument_are_replaced() {
    let dependencies = "[dependencies]\nasync-trait = \"0.1\"\ntracing = { version = \"0.1\", default-features = false, features = [\"attributes\"] }\n[workspace]\n";
    let fixture = Fixture::empty();
    fixture
        .write("Cargo.toml", manifest("demo", dependencies))
        .write("Cargo.lock", include_str!("../../../Cargo.lock"))
        .write(
            "src/lib.rs",
            INSTRUMENTED.replace("HIGHEST", HIGHEST.trim()),
        )
        .candidates("other", &format!("{OTHER_HIGHEST}{OTHER_TOTAL}"));
    let ran = fixture
        .run(&format!("{RUN} --min-evidence tested --offline --json"))
        .exits(0);
    assert_eq!(ran.gate("highest"), "accepted");
    assert_eq!(ran.gate("<Memory as Store>::total"), "accepted");
    let variant = fixture.read("src/variant_a/lib.rs");
    assert!(variant.contains("#[tracing::instrument("), "{variant}");
}

fn rustc(args: &[&str]) -> String {
    let printed = Ran::of(Command::new("rustc").args(args)).exits(0).stdout;
    printed.trim_end().to_owned()
}

#[test]
fn cryptographic_dependencies_are_optimised_unless_a_profile_names_them() {
    let fixture = with_test(
        "assert_eq!([signer::LEVEL, hasher::LEVEL, plain::LEVEL], [\"3\", \"1\", \"0\"]);",
    );
    let mut dependencies =
        "[profile.dev.package.hasher]\nopt-level = 1\n[dependencies]\n".to_owned();
    for (name, category) in [
        ("signer", "cryptography"),
        ("hasher", "cryptography"),
        ("plain", "encoding"),
    ] {
        let package = format!("[package]\nname = '{name}'\ncategories = ['{category}']\n");
        let script = r#"fn main() {
            println!("cargo:rustc-env=LEVEL={}", std::env::var("OPT_LEVEL").unwrap());
        }"#;
        fixture
            .write(&format!("../{name}/Cargo.toml"), package)
            .write(&format!("../{name}/build.rs"), script)
            .write(
                &format!("../{name}/src/lib.rs"),
                r#"pub const LEVEL: &str = env!("LEVEL");"#,
            );
        dependencies += &format!("{name}.path = '../{name}'\n");
    }
    fixture.write("Cargo.toml", super::manifest("demo", &dependencies));
    fixture.run(&format!("{RUN} --dry-run")).exits(0);
}
