//! What candidate code can reach, with the sandbox and without it.

use std::net::TcpListener;
use std::os::unix::net::UnixListener;
use std::path::PathBuf;
use std::process::Command;

use expect_test::expect;

use crate::fixture::{Fixture, Ran};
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

/// A workspace in a home folder of its own, with secrets, and listeners beside it.
struct Machine {
    fixture: Fixture,
    home: PathBuf,
    _listener: TcpListener,
    _sockets: [UnixListener; 2],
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
    let stderr = ran.stderr.clone();
    let reached = if stderr.contains("error: this system offers no") {
        // Nothing runs when `require` cannot be met.
        ran.exits(1)
            .masking("offers no .*", "offers no [PART]")
            .errors(expect![[r#"
                error: this system offers no [PART]
                  note: `--sandbox require` was passed
                  help: use Linux 5.19 or newer, with Landlock and user namespaces enabled"#]]);
        ""
    } else {
        "granted-socket loopback own-socket passed ran temporary"
    };
    assert_eq!(machine.found(), reached, "{stderr}");
    assert!(!machine.home.join("written").exists());
}

#[test]
fn the_same_candidate_reaches_them_all_with_the_sandbox_off() {
    let machine = Machine::new();
    let ran = machine.run("off");
    let everything = "cargo-token granted-socket listener loopback own-socket passed ran secret socket temporary variable write write-workspace";
    assert_eq!(machine.found(), everything, "{}", ran.stderr);
}

#[cfg(target_os = "linux")]
#[test]
fn a_system_without_a_sandbox_gets_one_warning_or_with_require_an_error() {
    let machine = Machine::new();
    let run = |mode| Ran::of(without_sandbox_calls(&mut machine.command(mode)));
    run("require").exits(1).errors(expect![[r#"
        error: this system offers no sandbox, so candidates can use your files and the network
          note: `--sandbox require` was passed
          help: use Linux 5.19 or newer, with Landlock and user namespaces enabled"#]]);
    assert_eq!(machine.found(), "");

    run("auto").message("warning: this system", expect![[r#"
        warning: this system offers no sandbox, so candidates can use your files and the network"#]]);
    let found = machine.found();
    assert!(
        found.contains("secret") && !found.contains("variable"),
        "{found}"
    );
}

/// Takes two system calls away from the command, as a container's profile does.
#[cfg(target_os = "linux")]
fn without_sandbox_calls(command: &mut Command) -> &mut Command {
    use std::os::unix::process::CommandExt;

    use libc::{BPF_ABS, BPF_JEQ, BPF_JMP, BPF_LD, BPF_RET, BPF_W, c_ulong};

    let step = |code: u32, jt, k| libc::sock_filter {
        code: code as u16,
        jt,
        jf: 0,
        k,
    };
    let mut steps = [
        step(BPF_LD | BPF_W | BPF_ABS, 0, 0),
        step(BPF_JMP | BPF_JEQ, 2, libc::SYS_unshare as u32),
        step(
            BPF_JMP | BPF_JEQ,
            1,
            libc::SYS_landlock_create_ruleset as u32,
        ),
        step(BPF_RET, 0, libc::SECCOMP_RET_ALLOW),
        step(BPF_RET, 0, libc::SECCOMP_RET_ERRNO | libc::ENOSYS as u32),
    ];
    let install = move || {
        let program = libc::sock_fprog {
            len: steps.len() as u16,
            filter: steps.as_mut_ptr(),
        };
        let [on, unused, filter]: [c_ulong; 3] = [1, 0, libc::SECCOMP_MODE_FILTER.into()];
        // SAFETY: `program` and its steps outlive the calls.
        let is_installed = unsafe {
            libc::prctl(libc::PR_SET_NO_NEW_PRIVS, on, unused, unused, unused) == 0
                && libc::prctl(libc::PR_SET_SECCOMP, filter, &program) == 0
        };
        is_installed
            .then_some(())
            .ok_or_else(std::io::Error::last_os_error)
    };
    // SAFETY: `install` makes system calls and nothing else.
    unsafe { command.pre_exec(install) }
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
