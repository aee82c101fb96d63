//! What the runtime tells the tool: one event a line, its fields apart by tabs.

use std::fmt::Display;
use std::fs::File;
use std::io::Write;

pub struct Journal(pub File);

impl Journal {
    /// One write in append mode, so that threads and processes can share the file, and a crash
    /// loses nothing.
    pub fn record(&self, event: &str, fields: &[&dyn Display]) {
        let mut line = event.to_owned();
        for field in fields {
            line.push('\t');
            line += &field.to_string().replace('\t', " ").replace('\n', "\u{1f}");
        }
        line.push('\n');
        // A lost line can only count against a candidate: as a body that never ran.
        let _ = (&self.0).write_all(line.as_bytes());
    }
}
