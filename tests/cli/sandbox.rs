//! What candidate code can reach, with the sandbox and without it.

use std::net::TcpListener;
use std::os::unix::net::{UnixDatagram, UnixListener};
use std::path::PathBuf;
use std::process::Command;

use expect_test::expect;

use crate::fixture::{Fixture, PRETENCE, Ran, has_landlock};
use crate::lab::{HIGHEST, RUN, with_test};

/// Only the candidate calls it, and the guard does not look inside the reference's helpers. It
/// leaves a file in `found` for each thing that it could do.
const HELPER: &str = r#"
pub fn explore() {
    use std::{env, fs, net};
    let connect = std::os::unix::net::UnixStream::connect::<std::path::PathBuf>;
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
        ("own-socket", std::os::unix::net::UnixListener::bind(env::temp_dir().join("own"))
            .and_then(|_own| connect(env::temp_dir().join("own"))).is_ok()),
        ("granted-socket", connect("HOME/database".into()).is_ok()),
        ("socket", connect("HOME/agent".into()).is_ok()),
        ("pair", std::os::unix::net::UnixStream::pair().is_ok()),
        ("datagram", std::os::unix::net::UnixDatagram::pair().and_then(|(own, _)| {
            own.set_nonblocking(true)?;
            own.send_to(b"", "HOME/journal")
        }).is_ok()),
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

/// What the candidate can do under each form of the whole sandbox.
const WITH_NAMESPACES: &str = "granted-socket loopback own-socket pair passed ran temporary";
const WITHOUT_MOUNTS: &str = "loopback pair passed ran temporary";
const WITH_SECCOMP: &str = "pair passed ran temporary";

/// A workspace in a home folder of its own, with secrets, and listeners beside it.
struct Machine {
    fixture: Fixture,
    home: PathBuf,
    _listener: TcpListener,
    _sockets: [UnixListener; 2],
    _journal: UnixDatagram,
}

impl Machine {
    fn new() -> Self {
        let fixture = with_test("");
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let home = fixture.path("..").canonicalize().unwrap();
        let helper = HELPER
            .replace("HOME", home.to_str().unwrap())
            .replace("ADDRESS", &listener.local_addr().unwrap().to_string());
        // Beside a reference without a system call, `agreement` would stop the candidate first.
        let reference = HIGHEST.replacen('{', "{ std::thread::yield_now();", 1);
        fixture
            .replace("src/lib.rs", HIGHEST, &format!("{reference}{helper}"))
            .candidates("other", CANDIDATE)
            .write("../.ssh/planted", "secret")
            .write("../.cargo/credentials.toml", "");
        std::fs::create_dir(home.join("found")).unwrap();
        Self {
            _sockets: ["agent", "database"]
                .map(|name| UnixListener::bind(home.join(name)).unwrap()),
            _journal: UnixDatagram::bind(home.join("journal")).unwrap(),
            fixture,
            home,
            _listener: listener,
        }
    }

    fn run(&self, mode: &str) -> Ran {
        Ran::of(&mut self.command(mode))
    }

    fn command(&self, mode: &str) -> Command {
        let flags = "--item highest --allow-write ../found --allow-write ../database --pass-env PASSED_TOKEN";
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
        command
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
    let expected: &[&str] = if has_landlock() {
        &[WITH_NAMESPACES, WITHOUT_MOUNTS, WITH_SECCOMP]
    } else {
        // Nothing runs when `require` cannot be met.
        &[""]
    };
    let found = machine.found();
    assert!(expected.contains(&&*found), "{found}\n{}", ran.stderr);
    assert!(!machine.home.join("written").exists());
}

#[test]
fn the_same_candidate_reaches_them_all_with_the_sandbox_off() {
    let machine = Machine::new();
    let ran = machine.run("off");
    let everything = "cargo-token datagram granted-socket listener loopback own-socket pair passed ran secret socket temporary variable write write-workspace";
    assert_eq!(machine.found(), everything, "{}", ran.stderr);
}

#[cfg(all(target_os = "linux", debug_assertions))]
#[test]
fn without_namespaces_seccomp_closes_the_sockets() {
    let machine = Machine::new();
    let run = |missing| {
        let ran = Ran::of(machine.command("auto").env(PRETENCE, missing));
        let found = machine.found();
        for open in ["datagram", "listener", "socket"] {
            assert!(found.split(' ').all(|it| it != open), "{found}");
        }
        assert!(found.contains("pair passed ran"), "{found}\n{}", ran.stderr);
        ran
    };
    run("namespaces");
    assert!(!machine.found().contains("loopback"));

    let test = "fn only() { std::net::TcpListener::bind(\"127.0.0.1:0\").unwrap();";
    machine.fixture.replace("src/lib.rs", "fn only() {", test);
    let ran = run("namespaces").exits(101);
    let advice = ran.stderr.lines().find(|line| line.contains("sysctl"));
    expect!["  note: here tests can open no socket, not even on loopback: allow user namespaces, on Ubuntu with `sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0`, or pass `--sandbox off`"].assert_eq(advice.unwrap());
}

#[cfg(debug_assertions)]
#[test]
fn without_landlock_no_model_is_asked_and_the_other_sources_run_with_a_caution() {
    let fixture = with_test("");
    let model = fixture.program("../model", "#!/bin/sh\n: > \"$0.asked\"\n");
    let asks = format!("--variants 1 --attempts 1 --command {}", model.display());
    let run = |args: &str| {
        let mut command = fixture.command(args);
        command.env_remove("CARGO_DIVERSIFY_SANDBOX");
        Ran::of(command.env(PRETENCE, "landlock,namespaces,seccomp"))
    };
    let body =
        "let mut best = 0;\nfor term in terms {\nif *term > best {\nbest = *term;\n}\n}\nbest";
    fixture.replace(
        "src/lib.rs",
        "terms.iter().copied().max().unwrap_or(0)",
        body,
    );

    run(&asks).exits(1).errors(expect![[r#"
        error: a model's code would run here with all your files in reach
          note: this system offers no Landlock, so no model was asked
          help: use Linux 5.19 or newer with Landlock enabled; or, in a container or a machine that holds nothing of value, pass `--sandbox off`"#]]);
    assert!(!fixture.path("../model.asked").exists());
    run(&format!("{asks} --sandbox off"));
    assert!(fixture.path("../model.asked").exists());

    run(&format!("{RUN} --sandbox require"))
        .exits(1)
        .errors(expect![[r#"
            error: this system offers no sandbox, so candidates can use your files, the network and your Unix sockets, such as Docker's and the SSH agent's
              note: `--sandbox require` was passed
              help: use Linux 5.19 or newer with Landlock enabled"#]]);
    run(&format!("{RUN} -q"))
        .exits(0)
        .message("warning: this system", expect![[r#"
            warning: this system offers no sandbox, so candidates can use your files, the network and your Unix sockets, such as Docker's and the SSH agent's
              help: use Linux 5.19 or newer with Landlock enabled"#]]);
    run("check").exits(0);
}

/// It is private where there are mounts, and closed where there are none.
#[cfg(target_os = "linux")]
#[test]
fn shared_memory_is_usable_as_far_as_it_can_be_private() {
    let name = format!("/dev/shm/diversify-test-{}", std::process::id());
    let fixture = with_test(&format!(
        r#"let has_mounts = std::os::unix::net::UnixDatagram::unbound().is_ok();
        panic!("usable: {{}}", std::fs::write("{name}", "").is_ok() || !has_mounts);"#
    ));
    let ran = fixture.run(RUN).exits(101);
    let is_shared = std::fs::remove_file(name).is_ok();
    ran.stderr_quotes("usable: true");
    assert_eq!(is_shared, !has_landlock());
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
        let name = key.split(' ').next().unwrap();
        fixture
            .run(RUN)
            .exits(1)
            .masking(&format!("`(--)?{name}`"), "`${1}KEY`")
            .errors(expect![[r#"
                error: `KEY` cannot be set in `[workspace.metadata.diversify]`
                  --> Cargo.toml
                  note: a cloned repository must not decide where code and keys go
                  help: pass `--KEY` on the command line"#]]);
    }
}
