use std::process::Command;

use camino::{Utf8Path, Utf8PathBuf};
use expect_test::expect;
use itertools::Itertools;
use tempfile::TempDir;

use super::{Files, Knowledge};
use crate::domain::story::tests::{early_reply, story};
use crate::domain::{Counterexample, Gate};
use crate::workspace::Workspace;

const LIBRARY: &str = r#"
    /// A horse is correct when its battery is full.
    struct Store { url: String, acked: Vec<u32>, peers: Vec<Peer> }
    const SEED: u64 = 0x1234_5678_9abc;
    fn sample() { ("alice", "a,b;c|d", [57, 183, 91, 44, 201, 73], format!("term {n} is stale")) }
"#;
const PRIVATE: [(&str, &str); 5] = [
    (".gitignore", ".env\nlocal/\nsrc/keys.rs\n"),
    (
        ".env",
        "URL=postgres://tally:swordfish@db.invalid\r\nPIN=48213\r\n",
    ),
    (
        "local/node.json",
        r#"{"phrase": "correct horse battery", "short": "k9x"}"#,
    ),
    (
        "src/keys.rs",
        "// The validator signs with marmalade.\nconst K: u8 = 1;",
    ),
    ("untracked.toml", "password = 'tangerine'"),
];

fn tree(files: &[(&str, &str)]) -> (TempDir, Utf8PathBuf) {
    let temp = TempDir::new().unwrap();
    let root = Utf8Path::from_path(temp.path()).unwrap().join("demo");
    let manifest = ("Cargo.toml", "[package]\nname = 'demo'\n[workspace]");
    for (file, text) in [manifest, ("src/lib.rs", LIBRARY)].iter().chain(files) {
        fs_err::create_dir_all(root.join(file).parent().unwrap()).unwrap();
        fs_err::write(root.join(file), text).unwrap();
    }
    (temp, root)
}

/// It has no repository, and one variable in its environment.
fn workspace() -> (TempDir, Workspace) {
    let (temp, root) = tree(&PRIVATE);
    let workspace = Workspace::load(Some(&root.join("Cargo.toml")), Default::default()).unwrap();
    let knowledge = Knowledge::read(workspace.files(), ["persimmon".to_owned()].into_iter());
    workspace.privacy.knowledge.set(knowledge).unwrap();
    (temp, workspace)
}

#[test]
fn no_spelling_of_a_private_value_is_shown() {
    let (_temp, workspace) = workspace();
    // The last four stand in no file that we can know of.
    let secrets = [
        "swordfish",
        "swordfisi",
        "swordf",
        "tangerine",
        "persimmon",
        "k9x7",
    ];
    let secrets = secrets
        .into_iter()
        .chain(["correct horse battery", "48213"]);
    let secrets = secrets.chain(["marzipan", "gh7Kq2Lm9Zx", "10.41.7.19", "p@z$w0!d#"]);
    let redactor = workspace.redactor(&[]);
    for secret in secrets {
        let (bytes, characters) = (secret.as_bytes(), Vec::from_iter(secret.chars()));
        let cut_short = format!("{secret:?}").trim_end_matches('"').to_owned() + "…";
        let spellings = [
            format!("{secret:?}"),
            format!("{:?}", format!("{:?}", Some(format!("alice\n{secret}")))),
            format!("{bytes:?}"),
            format!("{bytes:#?}"),
            format!("{bytes:02x?}"),
            format!("{characters:?}"),
            cut_short,
        ];
        for spelling in spellings {
            let shown = redactor.output(&format!("url = {spelling}"));
            let is_whole_value = shown.len() <= "url = [\n    <withheld 100>]".len();
            assert!(
                shown.contains("<withheld") && is_whole_value,
                "{spelling} gave {shown}"
            );
            assert_eq!(redactor.output(&shown), shown);
        }
    }
    let printed =
        "left: swordfish marzipan 48213 48214 8071923346 correct horse battery 10.41.7.19";
    expect!["left: <withheld 1> <withheld 2> <withheld 3> <withheld 4> <withheld 5> correct <withheld 6> battery <withheld 7>"].assert_eq(&workspace.redactor(&[]).output(printed));
    let key = "[203, 17, 94, 151, 77, 238, 5, 119] [40961, 733, 51234, 9127, 3341]";
    expect!["[<withheld 1>] [<withheld 2>]"].assert_eq(&workspace.redactor(&[]).output(key));
}

#[test]
fn an_ordinary_counterexample_stays_whole() {
    let (_temp, workspace) = workspace();
    let redactor = workspace.redactor(&["fn f() { let quorum_gap = \"behind!\"; }"]);
    for text in [
        r#"self = Store { url: "alice", acked: [1, 5, 9, 2, 300], peers: [] }"#,
        r#"("", "alicf", "alic", "aliceé", "alice7", "aaaaaaaaaaaa", "a,b;c|d", "behind!", '"')"#,
        r#"Err("term 17 is stale") Some(NotFound) TimerWheel { tick_rate: 2468 }"#,
        "18446744073709551614 4294967296 1000001 20015998343869 -9223372036854775808",
        "[57, 183, 91, 44, 202, 73] [44, 57, 73, 91, 183] [97, 108, 105, 99, 101] [0, 0, 255, 1]",
        "thread 'main' panicked at src/lib.rs:12:5: attempt to subtract with overflow in quorum_gap",
        "index out of bounds: the len is 3 but the index is 4",
    ] {
        assert_eq!(redactor.output(text), text);
    }
}

#[test]
fn a_story_keeps_its_words_and_loses_its_private_values() {
    let (_temp, workspace) = workspace();
    let redactor = workspace.redactor(&["self.disk.save(term); self.net.send(3)"]);
    assert_eq!(redactor.counterexample(&early_reply()), early_reply());
    let steps = ["send(\"swordfish\")"; 14];
    let leaky = Counterexample {
        story: Some(story(&steps[..1], &steps, &[])),
        ..early_reply()
    };
    let plain = leaky.sections();
    let rejection = Gate::Agreement.reject("it differs").with_detail(&plain);
    assert_eq!(
        redactor.rejection(&rejection).detail,
        plain.replace("swordfish", "<withheld 1>")
    );
    let stored = redactor.counterexample(&leaky);
    assert_eq!(
        stored,
        leaky.map(|it| it.replace("swordfish", "<withheld 1>"))
    );
}

#[test]
fn a_message_keeps_its_prose_and_a_rejection_its_ground() {
    let (_temp, workspace) = workspace();
    let redactor = workspace.redactor(&[]);
    let message =
        "error[E0599]: no method named `rposition` is applicable to swordfish or gh7Kq2Lm9Zx
 1 | // The validator signs with marmalade.
   = note: it evaluates to \"marzipan\"";
    let compile = Gate::Compile.reject("tangerine is unsuitable");
    let example = "url: \"marzipan\" marzipan\nground: Stale acknowledgements inflate swordfish.";
    let agreement = Gate::Agreement.reject("it disagrees");
    let shown = [compile.with_detail(message), agreement.with_detail(example)]
        .map(|rejection| redactor.rejection(&rejection))
        .map(|rejection| format!("{}\n{}\n", rejection.reason, rejection.detail));
    expect![[r#"
        <withheld 8> is unsuitable
        error[E0599]: no method named `rposition` is applicable to <withheld 1> or <withheld 2>
         1 | // The <withheld 3> <withheld 4> <withheld 5> <withheld 6>.
           = note: it evaluates to "<withheld 7>"
        it disagrees
        url: "<withheld 7>" <withheld 7>
        ground: Stale acknowledgements inflate <withheld 1>.
    "#]]
    .assert_eq(&shown.concat());
}

#[test]
fn git_decides_what_is_shareable() {
    let extra = [
        ("local/forced.rs", ""),
        ("out/copy.rs", ""),
        ("../beside.rs", ""),
        ("../hidden.rs", ""),
    ];
    let (_temp, root) = tree(&[&PRIVATE[..], &extra].concat());
    std::os::unix::fs::symlink("../.env", root.join("src/link.rs")).unwrap();
    let all = "src/lib.rs src/keys.rs src/link.rs .env local/forced.rs untracked.toml \
               out/copy.rs ../beside.rs ../hidden.rs";
    let shareable = || {
        let files = Files::read(&root, &root.join("out"));
        let mut shareable = all.split(' ').filter(|it| files.is_shareable(it.as_ref()));
        shareable.join(" ")
    };
    let git = |args: &str| {
        let mut git = Command::new("git");
        git.current_dir(&root).args(args.split(' '));
        git.env_remove("GIT_DIR").env_remove("GIT_INDEX_FILE");
        assert!(git.output().unwrap().status.success(), "git {args}");
    };
    assert_eq!(
        shareable(),
        "src/lib.rs untracked.toml ../beside.rs ../hidden.rs"
    );

    git("init -q ..");
    fs_err::write(root.join("../.gitignore"), "*").unwrap();
    assert_eq!(shareable(), "src/lib.rs untracked.toml");

    fs_err::write(root.join("../.gitignore"), "hidden.rs").unwrap();
    fs_err::write(root.join("../.git/info/exclude"), "untracked.toml").unwrap();
    git("add -f local/forced.rs");
    assert_eq!(shareable(), "src/lib.rs local/forced.rs ../beside.rs");
}
