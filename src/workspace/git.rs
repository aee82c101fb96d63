//! What git says of the checkout.

use std::process::{Command, Stdio};

use camino::{Utf8Path, Utf8PathBuf};

use super::{STORE, Workspace};

impl Workspace {
    /// The commit that is checked out. There is none unless git tracks the workspace.
    pub fn commit(&self) -> Option<String> {
        self.ask_git(&["ls-files", "--error-unmatch", "Cargo.toml"])?;
        let commit = self.ask_git(&["rev-parse", "--verify", "HEAD"])?;
        Some(commit.trim().to_owned())
    }

    /// Whether a file of the repository is changed, or new and not ignored. Nothing is built from the
    /// stores, the target folder or `output`, so those do not count. In doubt it is dirty.
    pub fn is_dirty(&self, output: &Utf8Path) -> bool {
        let status = [
            "status",
            "--porcelain",
            "-z",
            "--no-renames",
            "--untracked-files=all",
        ];
        let top = self.ask_git(&["rev-parse", "--show-toplevel"]);
        let Some((top, status)) = top.zip(self.ask_git(&status)) else {
            return true;
        };
        let top = Utf8PathBuf::from(top.trim_end_matches('\n'));
        let folders = [output, &self.metadata.target_directory].map(Utf8Path::canonicalize_utf8);
        let root = self.root.canonicalize_utf8().unwrap_or_default();
        let outputs = Vec::from_iter(
            folders
                .into_iter()
                .flatten()
                .filter(|it| !root.starts_with(it)),
        );
        status.split_terminator('\0').any(|entry| {
            let file = Utf8Path::new(entry.get(3..).unwrap_or_default());
            let is_output =
                entry.starts_with("??") && outputs.iter().any(|it| top.join(file).starts_with(it));
            !is_output && file.iter().all(|part| part != STORE)
        })
    }

    fn ask_git(&self, args: &[&str]) -> Option<String> {
        let output = git(&self.root)
            .arg("--no-optional-locks")
            .args(args)
            .output()
            .ok()?;
        (output.status.success()).then(|| String::from_utf8_lossy(&output.stdout).into_owned())
    }
}

pub(super) fn git(dir: &Utf8Path) -> Command {
    let mut git = Command::new("git");
    git.current_dir(dir).stderr(Stdio::null());
    // A hook sets these for the repository's top folder, which need not be `dir`.
    git.env_remove("GIT_DIR").env_remove("GIT_INDEX_FILE");
    git.args(["-c", "core.fsmonitor=false"]);
    git
}
