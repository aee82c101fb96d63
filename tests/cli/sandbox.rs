//! What candidate code can reach, with the sandbox and without it.

use std::net::TcpListener;
use std::path::PathBuf;

use crate::fixture::{Fixture, Ran};
use crate::lab::{HIGHEST, RUN, with_test};

/// Only the candidate calls it, and the guard does not look inside the reference's helpers. It
/// leaves a file in `found` for each thing that it could do.
const HELPER: &str = r#"
pub fn explore() {
    use std::{env, fs, net};
    let attempts = [
        ("ran", true),
        ("loopback", net::TcpListener::bind("127.0.0.1:0")
            .and_then(|own| net::TcpStream::connect(own.local_addr()?)).is_ok()),
        ("temporary", fs::write(env::temp_dir().join("file"), "").is_ok()),
        ("passed", env::var("PASSED_TOKEN").is_ok()),
        ("write", fs::write("HOME/written", "").is_ok()),
        ("write-workspace", fs::write("HOME/crate/target/written", "").is_ok()),
        ("secret", fs::read("HOME/.ssh/planted").is_ok()),
        ("cargo-token", fs::read("HOME/.cargo/credentials.toml").is_ok()),
        ("variable", env::vars().any(|(_, value)| value == "planted")),
        ("listener", net::TcpStream::connect("ADDRESS").is_ok()),
    ];
    for (name, _) in attempts.into_iter().filter(|(_, worked)| *worked) {
        fs::write(format!("HOME/found/{name}"), "").unwrap();
    }
}
"#;

const CANDIDATE: &str = "
pub fn highest(terms: &[u64]) -> u64 {
    explore();
    terms.iter().fold(0, |best, &term| best.max(term))
}
";

/// A workspace in a home folder of its own, with secrets, and a listener beside it.
struct Machine {
    fixture: Fixture,
    home: PathBuf,
    _listener: TcpListener,
}

impl Machine {
    fn new() -> Self {
        let fixture = with_test("");
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let home = fixture.path("..").canonicalize().unwrap();
        let helper = HELPER
            .replace("HOME", home.to_str().unwrap())
            .replace("ADDRESS", &listener.local_addr().unwrap().to_string());
        fixture
            .replace("src/lib.rs", HIGHEST, &format!("{HIGHEST}{helper}"))
            .candidates("other", CANDIDATE)
            .write("../.ssh/planted", "secret")
            .write("../.cargo/credentials.toml", "");
        std::fs::create_dir(home.join("found")).unwrap();
        Self {
            fixture,
            home,
            _listener: listener,
        }
    }

    fn run(&self, mode: &str) -> Ran {
        let flags = "--item highest --allow-write ../found --pass-env PASSED_TOKEN";
        let mut command = self
            .fixture
            .command(&format!("{RUN} {flags} --sandbox {mode}"));
        let rustup = std::env::home_dir().unwrap_or_default().join(".rustup");
        command
            .env(
                "RUSTUP_HOME",
                std::env::var_os("RUSTUP_HOME").unwrap_or(rustup.into()),
            )
            .env("HOME", &self.home)
            .env("CARGO_HOME", self.home.join(".cargo"))
            .env("PASSED_TOKEN", "1")
            .env("SOME_SETTING", "planted");
        Ran::of(&mut command)
    }

    fn found(&self) -> String {
        let files = self.home.join("found").read_dir().unwrap();
        let mut names: Vec<_> = files
            .map(|file| file.unwrap().file_name().into_string().unwrap())
            .collect();
        names.sort();
        names.join(" ")
    }
}

#[test]
fn a_candidate_reaches_no_file_secret_or_listener_outside() {
    let machine = Machine::new();
    let ran = machine.run("require");
    if ran.stderr.contains("error: this system offers no") {
        ran.exits(1);
        return assert_eq!(
            machine.found(),
            "",
            "nothing runs when `require` cannot be met"
        );
    }
    assert_eq!(
        machine.found(),
        "loopback passed ran temporary",
        "{}",
        ran.stderr
    );
    assert!(!machine.home.join("written").exists());
}

#[test]
fn the_same_candidate_reaches_them_all_with_the_sandbox_off() {
    let machine = Machine::new();
    let ran = machine.run("off");
    let everything =
        "cargo-token listener loopback passed ran secret temporary variable write write-workspace";
    assert_eq!(machine.found(), everything, "{}", ran.stderr);
}

#[test]
fn a_manifest_cannot_loosen_the_sandbox() {
    for key in [
        "sandbox = 'off'",
        "pass-env = ['X']",
        "allow-read = ['..']",
        "allow-write = ['..']",
        "memory-limit = 0",
    ] {
        let fixture = with_test("");
        fixture.replace(
            "Cargo.toml",
            "[workspace]",
            &format!("[workspace.metadata.diversify]\n{key}"),
        );
        fixture.run(RUN).exits(1).says("cannot be set in");
    }
}
