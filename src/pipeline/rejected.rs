//! Keeps each rejected candidate, with its reason and log, for the user to read.

use anyhow::Result;
use camino::Utf8PathBuf;

use super::Assessment;
use crate::domain::wording;
use crate::layout::InstalledPackage;

const LONGEST_NAME: usize = 100;

/// Replaces the last run's files. Returns their folder when anything was rejected.
pub fn archive(
    installed: &InstalledPackage,
    candidates: &[Assessment],
) -> Result<Option<Utf8PathBuf>> {
    let dir = installed
        .workspace
        .state_dir
        .join("rejected")
        .join(&installed.package.name);
    if dir.exists() {
        fs_err::remove_dir_all(&dir)?;
    }
    for (number, candidate) in candidates.iter().enumerate() {
        let Some(rejection) = candidate.objection() else {
            continue;
        };
        let item = candidate.item;
        installed.workspace.events.detail(
            "Rejected",
            format!(
                "`{}` from {} ({}): {}",
                item.id, candidate.source, rejection.gate, rejection.reason
            ),
        );
        let words: Vec<_> = item
            .id
            .0
            .split(|c: char| !c.is_ascii_alphanumeric() && c != '_')
            .filter(|word| !word.is_empty())
            .collect();
        let name: String = words.join("-").chars().take(LONGEST_NAME).collect();
        let text = format!(
            "item:   {} ({}:{})\nsource: {}\ngate:   {}\nreason: {}\n\n{}\n\n{}\n",
            item.id,
            item.file,
            item.line,
            candidate.source,
            rejection.gate,
            rejection.reason,
            candidate.code,
            rejection.detail,
        );
        fs_err::create_dir_all(&dir)?;
        fs_err::write(
            dir.join(format!("{name}.{number}.txt")),
            wording::printable(text),
        )?;
    }
    Ok(dir.exists().then_some(dir))
}
