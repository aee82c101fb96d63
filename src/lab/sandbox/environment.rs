//! Which of our environment variables builds and tests get to see.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::path::PathBuf;

use crate::domain::Digest;
use crate::lab::LabOptions;
use crate::lab::snapshot::Snapshot;

/// These are withheld even without a sandbox: model keys, what makes a snapshot test pass anyway,
/// what belongs to our own caller, and backtraces, which slow every panic and bury its message.
const NEVER: &str = "OPENAI_* ANTHROPIC_* OLLAMA_* CARGO_DIVERSIFY_* INSTA_* UPDATE_EXPECT \
    UPDATE_GOLDENFILES SNAPSHOTS TRYBUILD TRYCMD GIT_DIR GIT_WORK_TREE GIT_INDEX_FILE \
    CARGO_MAKEFLAGS MAKEFLAGS MFLAGS RUST_BACKTRACE RUST_LIB_BACKTRACE";

/// What toolchains, build scripts and test frameworks read.
const FOR_TOOLS: &str = "CARGO CARGO_* RUST* CLIPPY_* NEXTEST_* PROPTEST_* QUICKCHECK_* LOOM_* \
    CI TZ LANG LC_* SOURCE_DATE_EPOCH CC CC_* CXX CXX_* AR AR_* LD LD_* DYLD_* RANLIB *FLAGS \
    CFLAGS_* CXXFLAGS_* HOST_* TARGET_* CPATH *_INCLUDE_PATH LIBRARY_PATH PKG_CONFIG* CMAKE* \
    OPENSSL_* PROTOC* LIBCLANG_* CLANG_* LLVM_* BINDGEN_* *_LIB_DIR *_INCLUDE_DIR *_STATIC \
    *_NO_PKG_CONFIG *_USE_PKG_CONFIG SQLX_OFFLINE PYO3_* JAVA_HOME NIX_* SDKROOT DEVELOPER_DIR \
    MACOSX_DEPLOYMENT_TARGET QEMU_*";

/// These are let in, but are no reason to judge anything again when they change.
const INCIDENTAL: &str = "PATH HOME USER LOGNAME SHELL TERM CARGO CARGO_TERM_* CARGO_BUILD_JOBS \
    CARGO_NET_* CARGO_HTTP_* RUST_RECURSION_COUNT RUSTUP_*";

const CREDENTIALS: &str = "*TOKEN* *SECRET* *PASSW* *PASSPHRASE* *_PASS *_PWD *CREDENTIAL* *KEY* \
    *AUTH* *COOKIE* *SESSION* *PRIVATE* *_PAT *_DSN *WEBHOOK* AWS_* AZURE_* GOOGLE_*";

pub type Variables = BTreeMap<OsString, OsString>;

pub struct Environment {
    pub unconfined: Variables,
    /// The sandbox lets these in.
    pub admitted: Variables,
}

impl Environment {
    pub fn capture(snapshot: &Snapshot, options: &LabOptions) -> Self {
        let unconfined = variables_without_keys();
        // A variable that the reference names, such as a seed, is meant for it.
        let quoted: BTreeSet<&str> = (snapshot.texts().flat_map(|(_, text)| text.split('"')))
            .filter(|word| word.starts_with(|first: char| first.is_ascii_uppercase()))
            .collect();
        let mut admitted = unconfined.clone();
        admitted.retain(|name, value| {
            let name = name.to_string_lossy();
            options.pass_env.iter().any(|passed| *passed == name)
                || is_admitted(&name, &value.to_string_lossy(), quoted.contains(&*name))
        });
        Self {
            unconfined,
            admitted,
        }
    }

    /// The files and folders that tools are pointed to, as by `OPENSSL_DIR`.
    pub fn tool_paths(&self) -> impl Iterator<Item = PathBuf> {
        let is_for_tools = |name: &str| matches(FOR_TOOLS, name) && !name.starts_with("CARGO_");
        (self.admitted.iter())
            .filter(move |(name, _)| is_for_tools(&name.to_string_lossy()))
            .flat_map(|(_, value)| std::env::split_paths(value))
    }

    pub fn digest(&self) -> Digest {
        let relevant = (self.admitted.iter())
            .filter(|(name, _)| !matches(INCIDENTAL, &name.to_string_lossy()));
        Digest::of(
            relevant.flat_map(|(name, value)| [name.as_encoded_bytes(), value.as_encoded_bytes()]),
        )
    }
}

pub fn variables_without_keys() -> Variables {
    std::env::vars_os()
        .filter(|(name, _)| !matches(NEVER, &name.to_string_lossy()))
        .collect()
}

fn is_admitted(name: &str, value: &str, is_quoted: bool) -> bool {
    let is_wanted = is_quoted || matches(FOR_TOOLS, name) || matches(INCIDENTAL, name);
    // A registry may well be called `private`.
    let is_index = name.starts_with("CARGO_REGISTRIES_") && name.ends_with("_INDEX");
    is_wanted && !holds_login(value) && (is_index || !matches(CREDENTIALS, &name.to_uppercase()))
}

/// The user's name in a URL may be a token, except for SSH, which takes none that way.
fn holds_login(value: &str) -> bool {
    let Some((scheme, rest)) = value.split_once("://") else {
        return false;
    };
    let login = rest.split('/').next().and_then(|it| it.rsplit_once('@'));
    login.is_some_and(|(login, _)| login.contains(':') || !scheme.ends_with("ssh"))
}

/// `patterns` are names with an optional `*` at either end.
fn matches(patterns: &str, name: &str) -> bool {
    patterns.split_whitespace().any(|pattern| {
        let word = pattern.trim_matches('*');
        match (pattern.starts_with('*'), pattern.ends_with('*')) {
            (true, true) => name.contains(word),
            (true, false) => name.ends_with(word),
            (false, true) => name.starts_with(word),
            (false, false) => name == word,
        }
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tools_get_their_settings_and_nobody_gets_a_credential() {
        let check = |name, value, is_quoted, expected| {
            assert_eq!(is_admitted(name, value, is_quoted), expected, "{name}");
        };
        check("PATH", "/bin", false, true);
        check("RUSTFLAGS", "--cfg x", false, true);
        check("ROCKSDB_LIB_DIR", "/opt", false, true);
        check("SIMULATION_SEED", "1", true, true);
        check("SIMULATION_SEED", "1", false, false);
        check("CARGO_REGISTRY_TOKEN", "x", false, false);
        let index = "CARGO_REGISTRIES_PRIVATE_INDEX";
        check(index, "ssh://git@example.org/index", false, true);
        check(index, "ssh://git:pw@example.org/index", false, false);
        check(index, "https://token@example.org/index", false, false);
        check("SIGNING_KEY", "x", true, false);
        check("SSH_AUTH_SOCK", "/tmp/agent", true, false);
        check("DATABASE_URL", "postgres://me:pw@localhost/db", true, false);
    }
}
