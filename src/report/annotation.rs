//! Problems as GitHub Actions workflow commands.

use crate::domain::{Problem, wording};
use crate::workspace::Workspace;

/// One line, or `None` outside GitHub Actions. `level` is `error` or `warning`.
pub fn annotation(workspace: &Workspace, level: &str, problem: &Problem) -> Option<String> {
    std::env::var_os("GITHUB_ACTIONS").filter(|value| value == "true")?;
    let mut properties = Vec::new();
    if let Some(file) = &problem.file {
        // GitHub wants paths from the repository's root, which may lie above the workspace.
        let absolute = workspace.root.join(file);
        let checkout = std::env::var("GITHUB_WORKSPACE").ok();
        let path = checkout
            .and_then(|root| absolute.strip_prefix(root).ok())
            .unwrap_or(file);
        properties.push(format!("file={}", property(path.as_str())));
    }
    properties.extend(problem.line.map(|line| format!("line={line}")));
    properties.push("title=cargo diversify".to_owned());
    let lines = [&problem.message]
        .into_iter()
        .chain(&problem.notes)
        .chain(&problem.help);
    let message: Vec<_> = lines.map(String::as_str).collect();
    Some(format!(
        "::{level} {}::{}",
        properties.join(","),
        data(&message.join("\n"))
    ))
}

fn data(text: &str) -> String {
    wording::printable(text)
        .replace('%', "%25")
        .replace('\n', "%0A")
}

fn property(text: &str) -> String {
    data(text).replace(':', "%3A").replace(',', "%2C")
}
