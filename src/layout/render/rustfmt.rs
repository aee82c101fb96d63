//! Formats what we write with the user's own rustfmt and its configuration.

use std::collections::HashMap;
use std::io::{Read, Write};
use std::process::{Command, Stdio};
use std::sync::{Mutex, mpsc};
use std::time::Duration;

use camino::Utf8PathBuf;

use crate::layout::format::mirror;
use crate::syntax::text;
use crate::workspace::{Edition, Package, Workspace};

/// rustfmt takes exponential time on some deeply nested code.
const TIMEOUT: Duration = Duration::from_secs(30);

#[derive(Debug)]
pub struct Rustfmt {
    /// Where `cargo fmt` starts to look for `rustfmt.toml`.
    dir: Utf8PathBuf,
    edition: Edition,
    formatted: Mutex<HashMap<String, Option<String>>>,
}

impl Rustfmt {
    pub fn new(workspace: &Workspace, package: &Package) -> Self {
        let root = package.roots.first().map(|root| mirror::parent(&root.file));
        Self {
            dir: workspace.root.join(root.unwrap_or(&package.dir)),
            edition: package.edition,
            formatted: Mutex::default(),
        }
    }

    /// The result has `\n` for line endings. It is `None` when rustfmt is not installed, or fails.
    pub fn format(&self, code: &str) -> Option<String> {
        let mut formatted = self.formatted.lock().ok()?;
        let entry = formatted.entry(code.to_owned());
        entry.or_insert_with(|| self.run(code)).clone()
    }

    fn run(&self, code: &str) -> Option<String> {
        let mut child = Command::new(std::env::var_os("RUSTFMT").unwrap_or("rustfmt".into()))
            .args(["--edition", &self.edition.to_string()])
            .current_dir(&self.dir)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()
            .ok()?;
        let (mut stdin, mut stdout) = (child.stdin.take()?, child.stdout.take()?);
        let (sender, receiver) = mpsc::channel();
        let code = code.to_owned();
        std::thread::spawn(move || {
            // rustfmt reads all its input before it writes.
            let written = stdin.write_all(code.as_bytes());
            drop(stdin);
            let mut output = String::new();
            let read = written.and_then(|()| stdout.read_to_string(&mut output));
            sender.send(read.map(|_| output))
        });
        let output = receiver.recv_timeout(TIMEOUT);
        if output.is_err() {
            let _ = child.kill();
        }
        let succeeded = child.wait().ok()?.success();
        let output = output.ok()?.ok()?;
        (succeeded && !output.trim().is_empty()).then(|| text::with_newline(&output, "\n"))
    }
}
