//! However cargo links the package, the tests get the copy's.

use std::process::Command;

use expect_test::expect;

use super::{HIGHEST, OTHER_HIGHEST, RUN, manifest, with_test};
use crate::fixture::{Fixture, Ran};

const USES: &str = "pub fn top(terms: &[u64]) -> u64 { demo::highest(terms) }";

const NODE: &str = r#"
[dependencies]
inner.path = "../inner"
outer.path = "../../vendor/outer"
"#;

/// No member but `node` has a test, and it reaches the package only through the other two.
#[test]
fn dependents_count_through_patches_and_through_crates_that_are_no_members() {
    let fixture = Fixture::empty();
    let members = "members = [\"demo\", \"node\", \"patched\"]\nexclude = [\"inner\"]";
    let inherited = "[workspace.dependencies]\ndemo.path = \"../crate/demo\"\n";
    let test = "#[test]\nfn both() { assert_eq!(inner::top(&[2, 7]) + outer::top(&[1]), 8); }";
    let config = "patch.crates-io.demo.path = \"demo\"\n";
    fixture
        .write(
            "Cargo.toml",
            format!("[workspace]\nresolver = \"2\"\n{members}\n"),
        )
        .write(".cargo/config.toml", config)
        .write("demo/Cargo.toml", manifest("demo", ""))
        .write("demo/src/lib.rs", HIGHEST)
        .write("node/Cargo.toml", manifest("node", NODE))
        .write("node/src/lib.rs", test)
        .write("patched/src/main.rs", "fn main() {}")
        .write("../vendor/Cargo.toml", format!("[workspace]\n{inherited}"))
        .candidates("other", OTHER_HIGHEST);
    for (dir, name, dependency) in [
        ("patched", "patched", "demo = \"0.1\""),
        ("inner", "inner", "demo.path = \"../demo\""),
        ("../vendor/outer", "outer", "demo.workspace = true"),
    ] {
        let text = manifest(name, &format!("[dependencies]\n{dependency}\n"));
        fixture
            .write(&format!("{dir}/Cargo.toml"), text)
            .write(&format!("{dir}/src/lib.rs"), USES);
    }
    let ran = fixture
        .run(&format!("{RUN} -p demo --offline --json"))
        .exits(0);
    assert_eq!(ran.candidate("highest")["evidence"], "compared");
    ran.status(
        "Testing the reference",
        expect!["Testing the reference with the tests of demo, node, patched"],
    );
    assert!(
        fixture
            .read("patched/Cargo.toml")
            .contains("demo/variant_a")
    );
}

#[test]
fn a_package_may_depend_on_another_of_its_name() {
    let fixture = with_test("assert_eq!(demo::OLD, 1);");
    let previous = "[dev-dependencies]\ndemo.path = \"../previous\"\n[workspace]";
    fixture
        .replace("Cargo.toml", "[workspace]", previous)
        .write(
            "../previous/Cargo.toml",
            manifest("demo", "").replace("0.1.0", "0.0.1"),
        )
        .write("../previous/src/lib.rs", "pub const OLD: u8 = 1;");
    fixture.run(RUN).exits(0);
    assert!(fixture.path("src/variant_a/lib.rs").exists());
}

const READS: &str = r#"
    use std::{env, fs, path::Path};
    let own = Path::new(env!("CARGO_MANIFEST_DIR"));
    let read = |path: &Path| fs::read_to_string(path).unwrap();
    assert_eq!(read(format!("../cases/{}.txt", 1).as_ref()), "one");
    assert_eq!(read(&own.parent().unwrap().join("proto/msg")), "message");
    assert_eq!(read(env!("BESIDE").as_ref()), "variable");
    assert_eq!(env!("INSIDE"), format!("{}/", own.display()));
    assert_eq!(read(&own.with_file_name(["compu", "ted"].concat())), "far off");
    #[link(name = "near")]
    unsafe extern "C" {}
    #[link(name = "far")]
    unsafe extern "C" {}
"#;

#[test]
fn files_and_variables_may_point_beside_the_workspace() {
    let fixture = with_test(READS);
    let far = fixture.path("../far");
    let config = format!(
        "build.rustflags = ['-L', '../near', '-Lnative={}']\n\
         env.BESIDE = {{ value = '../named', relative = true }}\n\
         env.INSIDE = {{ value = '', relative = true }}\n",
        far.display()
    );
    fixture
        .write(".cargo/config.toml", config)
        .write("../cases/1.txt", "one")
        .write("../proto/msg", "message")
        .write("../named", "variable")
        .write("../computed", "far off")
        .write("../near/libnear.a", "!<arch>\n")
        .write("../far/libfar.a", "!<arch>\n");
    Ran::of(
        Command::new("git")
            .args(["init", "-q"])
            .arg(fixture.path("..")),
    )
    .exits(0);
    let run = |args: &str| {
        let mut command = fixture.command(&format!("{RUN} {args}"));
        Ran::of(
            command
                .env_remove("RUSTFLAGS")
                .env_remove("CARGO_ENCODED_RUSTFLAGS"),
        )
    };
    run("").exits(101).errors(expect![[r#"
        error: the reference does not pass its tests: `only` in demo src/lib.rs failed
          note: the command was: cd [COMMAND]
          note: its output ends with: [OUTPUT]
          note: if it needs a file outside the workspace, name that with `--allow-read`, which also links it into the copy
          help: fix the tests, or leave some out with `-- --skip NAME` or `--test-package`"#]]);
    run("--allow-read ../computed").exits(0);

    fixture.write("../cases/1.txt", "changed");
    fixture
        .run("check --allow-read ../computed")
        .exits(101)
        .stderr_quotes("changed");
}

#[test]
fn rustc_may_have_any_name() {
    let fixture = with_test("");
    let compiler = fixture.program("compiler", "#!/bin/sh\nexec rustc \"$@\"\n");
    Ran::of(fixture.command(RUN).env("RUSTC", compiler)).exits(0);
}
