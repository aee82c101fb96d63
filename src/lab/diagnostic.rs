//! Compiler messages, reduced to what the gates blame candidates with.

use std::time::Duration;

use camino::{Utf8Path, Utf8PathBuf};
use cargo_metadata::diagnostic::{self as rustc, DiagnosticLevel};
use serde::{Deserialize, Serialize};

use crate::workspace::paths::normalize;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Diagnostic {
    /// Also true of a denied lint.
    pub is_error: bool,
    /// `E0308`, `dead_code`, `clippy::needless_return`.
    pub code: Option<String>,
    pub message: String,
    pub rendered: String,
    /// Within the workspace, primary ones first, with the call sites of macros.
    pub spans: Vec<Span>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Span {
    pub file: Utf8PathBuf,
    /// In the staged text.
    pub bytes: std::ops::Range<usize>,
    pub is_primary: bool,
}

impl Diagnostic {
    /// The name of the lint, whether it warns or is denied.
    pub fn lint(&self) -> Option<&str> {
        self.code.as_deref().filter(|code| !code.starts_with('E'))
    }

    pub(super) fn of_timeout(limit: Duration) -> Self {
        let limit = limit.as_secs();
        let message = format!("the build timed out after {limit} s (see `--build-timeout`)");
        Self {
            is_error: true,
            code: None,
            rendered: format!("error: {message}\n"),
            message,
            spans: Vec::new(),
        }
    }

    /// `None` for notes, and for the lines that only count other messages.
    pub(super) fn new(message: rustc::Diagnostic, root: &Utf8Path) -> Option<Self> {
        let is_error = match message.level {
            DiagnosticLevel::Error | DiagnosticLevel::Ice => true,
            DiagnosticLevel::Warning => false,
            _ => return None,
        };
        let text = &message.message;
        if message.spans.is_empty()
            && (text.starts_with("aborting due to") || text.ends_with(" emitted"))
        {
            return None;
        }
        let own = message.spans.iter().map(|span| (span, span.is_primary));
        let notes = message.children.iter().flat_map(|child| &child.spans);
        let mut spans = Vec::new();
        for (span, is_primary) in own.chain(notes.map(|span| (span, false))) {
            let calls =
                std::iter::successors(Some(span), |span| Some(&span.expansion.as_ref()?.span));
            for span in calls.filter_map(|span| Span::new(span, is_primary, root)) {
                if !spans.contains(&span) {
                    spans.push(span);
                }
            }
        }
        spans.sort_by_key(|span| !span.is_primary);
        Some(Self {
            is_error,
            code: message.code.map(|code| code.code),
            rendered: message.rendered.unwrap_or_else(|| text.clone()),
            message: message.message,
            spans,
        })
    }
}

impl Span {
    fn new(span: &rustc::DiagnosticSpan, is_primary: bool, root: &Utf8Path) -> Option<Self> {
        let file = normalize(&root.join(&span.file_name));
        Some(Self {
            file: file.strip_prefix(root).ok()?.to_owned(),
            bytes: span.byte_start as usize..span.byte_end as usize,
            is_primary,
        })
    }
}
