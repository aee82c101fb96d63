//! A crate in a temporary folder, and the binary run inside it.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;

pub const MANIFEST: &str = "[package]\nname = \"demo\"\nversion = \"0.1.0\"\nedition = \"2024\"\n\n[lib]\ndoctest = false\n\n[workspace]\n";

/// Lists the parts of the sandbox that a debug build does without. Set it to run the whole suite
/// as on a system that lacks them.
pub const PRETENCE: &str = "CARGO_DIVERSIFY_PRETEND_MISSING";

/// The crate is in `crate/`, and candidate folders lie beside it.
pub struct Fixture {
    temp: TempDir,
}

pub struct Ran {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Fixture {
    pub fn empty() -> Self {
        let fixture = Self {
            temp: TempDir::new().unwrap(),
        };
        fs::create_dir(fixture.path("")).unwrap();
        fixture
    }

    /// The package `demo`, without doctests, with this `src/lib.rs`.
    pub fn library(source: &str) -> Self {
        let fixture = Self::empty();
        fixture
            .write("Cargo.toml", MANIFEST)
            .write("src/lib.rs", source);
        fixture
    }

    pub fn path(&self, file: &str) -> PathBuf {
        self.temp.path().join("crate").join(file)
    }

    pub fn write(&self, file: &str, contents: impl AsRef<[u8]>) -> &Self {
        let path = self.path(file);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, contents).unwrap();
        self
    }

    /// Writes a script that can be run, and returns its path.
    pub fn program(&self, file: &str, script: &str) -> PathBuf {
        let path = self.write(file, script).path(file);
        fs::set_permissions(&path, fs::Permissions::from_mode(0o755)).unwrap();
        path
    }

    /// Candidates for `src/lib.rs`, for `--from ../NAME`.
    pub fn candidates(&self, name: &str, source: &str) -> &Self {
        self.write(&format!("../{name}/src/lib.rs"), source)
    }

    pub fn read(&self, file: &str) -> String {
        fs::read_to_string(self.path(file)).unwrap()
    }

    #[track_caller]
    pub fn replace(&self, file: &str, old: &str, new: &str) -> &Self {
        let text = self.read(file);
        assert!(text.contains(old), "{file} lacks {old:?}:\n{text}");
        self.write(file, text.replace(old, new))
    }

    /// Every file outside `target` and `.git`.
    pub fn snapshot(&self) -> BTreeMap<PathBuf, String> {
        let root = self.path("");
        walkdir::WalkDir::new(&root)
            .into_iter()
            .filter_entry(|entry| entry.file_name() != "target" && entry.file_name() != ".git")
            .map(Result::unwrap)
            .filter(|entry| entry.file_type().is_file())
            .map(|entry| {
                let text = String::from_utf8_lossy(&fs::read(entry.path()).unwrap()).into_owned();
                (entry.path().strip_prefix(&root).unwrap().to_owned(), text)
            })
            .collect()
    }

    /// `cargo diversify`, with `args` split at spaces.
    pub fn command(&self, args: &str) -> Command {
        let mut command = self.isolated(env!("CARGO_BIN_EXE_cargo-diversify"));
        command.arg("diversify").args(args.split_whitespace());
        command
    }

    pub fn run(&self, args: &str) -> Ran {
        Ran::of(&mut self.command(args))
    }

    pub fn cargo(&self, args: &str) -> Ran {
        Ran::of(self.isolated(env!("CARGO")).args(args.split_whitespace()))
    }

    /// Keeps the developer's keys, services and CI out of the test.
    pub fn isolated(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command.current_dir(self.path(""));
        let foreign = [
            "OPENAI_",
            "ANTHROPIC_",
            "OLLAMA_",
            "GITHUB_",
            "CARGO_DIVERSIFY_",
            "CARGO_TARGET_DIR",
            "CARGO_TERM_",
            "CARGO_INCREMENTAL",
        ];
        for (name, _) in std::env::vars_os() {
            if foreign
                .iter()
                .any(|prefix| name.to_string_lossy().starts_with(prefix))
            {
                command.env_remove(name);
            }
        }
        command.env("CARGO_DIVERSIFY_RUNTIME_CACHE", env!("CARGO_TARGET_TMPDIR"));
        command.envs(std::env::var_os(PRETENCE).map(|parts| (PRETENCE, parts)));
        if !has_landlock() {
            // No model would be asked otherwise. Ours are scripted, so their code has been read.
            command.env("CARGO_DIVERSIFY_SANDBOX", "off");
        }
        command
    }
}

/// Whether the binary will find that it can confine files.
pub fn has_landlock() -> bool {
    // SAFETY: with this flag the call reads no pointer, and only returns the version.
    #[cfg(target_os = "linux")]
    let version = unsafe { libc::syscall(libc::SYS_landlock_create_ruleset, 0_usize, 0_usize, 1) };
    #[cfg(not(target_os = "linux"))]
    let version = 0;
    version >= 2 && !std::env::var(PRETENCE).is_ok_and(|parts| parts.contains("landlock"))
}

impl Ran {
    pub fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap();
        Self {
            code: output.status.code(),
            stdout: String::from_utf8_lossy(&output.stdout).into_owned(),
            stderr: String::from_utf8_lossy(&output.stderr).into_owned(),
        }
    }

    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "{}\n{}", self.stdout, self.stderr);
        self
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout)
            .unwrap_or_else(|error| panic!("{error}:\n{}\n{}", self.stdout, self.stderr))
    }

    /// The first entry of the JSON's `candidates` for `item`.
    #[track_caller]
    pub fn candidate(&self, item: &str) -> Value {
        let json = self.json();
        let found = json["candidates"]
            .as_array()
            .unwrap()
            .iter()
            .find(|entry| entry["item"] == item);
        found
            .unwrap_or_else(|| panic!("no candidate for {item}:\n{}\n{}", self.stdout, self.stderr))
            .clone()
    }

    /// The entry for `item` from one source.
    #[track_caller]
    pub fn candidate_from(&self, source: &str, item: &str) -> Value {
        let json = self.json();
        let mut entries = json["candidates"].as_array().unwrap().iter();
        let found = entries.find(|entry| entry["item"] == item && entry["source"] == source);
        found
            .unwrap_or_else(|| panic!("no {item} from {source}:\n{}\n{}", self.stdout, self.stderr))
            .clone()
    }

    /// The gate that rejected the first candidate for `item`, or `accepted`.
    #[track_caller]
    pub fn gate(&self, item: &str) -> String {
        self.candidate(item)["gate"]
            .as_str()
            .unwrap_or("accepted")
            .to_owned()
    }
}
