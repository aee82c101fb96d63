//! Compiler messages, reduced to what the gates blame candidates with.

use camino::{Utf8Path, Utf8PathBuf};
use cargo_metadata::diagnostic::{self as rustc, DiagnosticLevel};
use itertools::Itertools;

use crate::workspace::paths::normalize;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic {
    /// A denied lint is an error too.
    pub is_error: bool,
    /// Examples are `E0308`, `dead_code` and `clippy::needless_return`.
    pub code: Option<String>,
    pub message: String,
    pub rendered: String,
    /// All lie in the workspace. Primary ones come first, and the call sites of macros count.
    pub spans: Vec<Span>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Span {
    pub file: Utf8PathBuf,
    /// These count in the staged text.
    pub bytes: std::ops::Range<usize>,
    pub is_primary: bool,
}

impl Diagnostic {
    /// The name of the lint, whether it warns or is denied.
    pub fn lint(&self) -> Option<&str> {
        self.code.as_deref().filter(|code| !code.starts_with('E'))
    }

    /// Notes give `None`, and so do the lines that only count other messages.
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
        let spans = own.chain(notes.map(|span| (span, false)));
        let spans = spans.flat_map(|(span, is_primary)| {
            let calls = std::iter::successors(Some(span), |it| Some(&it.expansion.as_ref()?.span));
            calls.filter_map(move |call| {
                let file = normalize(&root.join(&call.file_name));
                Some(Span {
                    file: file.strip_prefix(root).ok()?.to_owned(),
                    bytes: call.byte_start as usize..call.byte_end as usize,
                    is_primary,
                })
            })
        });
        let mut spans = spans.unique().collect_vec();
        // Where the compiler crashed is no fault of the code there.
        spans.retain(|_| message.level != DiagnosticLevel::Ice);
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
