//! The files of a blank copy: the reference tree, without all that could hold a body or a secret.

use std::collections::BTreeMap;

use anyhow::Result;
use camino::{Utf8Path, Utf8PathBuf};
use ra_ap_syntax::{AstNode, SyntaxNode};
use walkdir::{DirEntry, WalkDir};

use crate::domain::Variant;
use crate::layout;
use crate::sources::folder::declaration;
use crate::syntax;
use crate::workspace::manifest::Manifest;
use crate::workspace::{Edition, Workspace, paths};

/// Other hidden files hold history, editors' backups or secrets.
const HIDDEN_BUT_NEEDED: [&str; 5] = [
    ".cargo",
    ".clippy.toml",
    ".config",
    ".gitignore",
    ".rustfmt.toml",
];
const BACKUP_ENDINGS: [&str; 7] = [".bak", ".bk", ".diff", ".orig", ".patch", ".rej", "~"];
/// These usually hold keys or settings, so they are copied only if git tracks them.
const KEY_ENDINGS: [&str; 6] = [".env", ".jks", ".key", ".p12", ".pem", ".pfx"];

pub struct WorkspaceCopy {
    files: BTreeMap<Utf8PathBuf, Content>,
    editions: BTreeMap<Utf8PathBuf, Edition>,
}

enum Content {
    Text(String),
    Original,
    /// The real path of its target.
    Link(Utf8PathBuf),
}

impl WorkspaceCopy {
    pub fn read(workspace: &Workspace) -> Result<Self> {
        let mut files = BTreeMap::new();
        let is_wanted = |entry: &DirEntry| entry.depth() == 0 || !is_left_out(workspace, entry);
        for entry in WalkDir::new(&workspace.root)
            .into_iter()
            .filter_entry(is_wanted)
        {
            let entry = entry?;
            let Some(path) = Utf8Path::from_path(entry.path()) else {
                continue;
            };
            let is_edited = path.extension() == Some("rs") || path.ends_with("Cargo.toml");
            let content = match entry.file_type() {
                kind if kind.is_symlink() => path.canonicalize_utf8().ok().map(Content::Link),
                kind if !kind.is_file() => None,
                _ if is_edited => {
                    Some(fs_err::read_to_string(path).map_or(Content::Original, Content::Text))
                }
                _ => Some(Content::Original),
            };
            files.extend(content.map(|it| (paths::relative(&workspace.root, path), it)));
        }
        for (file, text) in layout::reference_tree(workspace)? {
            match (text, files.get_mut(&file)) {
                (Some(text), Some(Content::Text(old))) => *old = text,
                (Some(_), _) => {}
                (None, _) => _ = files.remove(&file),
            }
        }
        let editions = workspace
            .members
            .iter()
            .map(|it| (it.dir.clone(), it.edition));
        Ok(Self {
            files,
            editions: editions.collect(),
        })
    }

    /// Returns its Rust files that parse, each with its text and its tree.
    pub fn sources(&self) -> impl Iterator<Item = (&Utf8Path, &str, SyntaxNode)> {
        self.files.iter().filter_map(|(file, content)| {
            let (Content::Text(text), Some("rs")) = (content, file.extension()) else {
                return None;
            };
            let edition = file.ancestors().find_map(|dir| self.editions.get(dir));
            let tree = syntax::parse(text, edition.copied().unwrap_or(Edition::CURRENT));
            Some((file.as_path(), text.as_str(), tree.ok()?.syntax().clone()))
        })
    }

    /// Whether `file` is a file of its own there, and no link.
    pub fn holds(&self, file: &Utf8Path) -> bool {
        matches!(
            self.files.get(file),
            Some(Content::Text(_) | Content::Original)
        )
    }

    pub fn text_mut(&mut self, file: &Utf8Path) -> Option<&mut String> {
        match self.files.get_mut(file)? {
            Content::Text(text) => Some(text),
            _ => None,
        }
    }

    pub fn add(&mut self, file: impl Into<Utf8PathBuf>, text: String) {
        self.files.insert(file.into(), Content::Text(text));
    }

    pub fn write(self, workspace: &Workspace, dir: &Utf8Path) -> Result<()> {
        fs_err::create_dir_all(dir)?;
        let (dir, real_root) = (
            dir.canonicalize_utf8()?,
            workspace.root.canonicalize_utf8()?,
        );
        for (file, content) in self.files {
            let (path, folder) = (dir.join(&file), file.parent().unwrap_or(&file));
            fs_err::create_dir_all(dir.join(folder))?;
            match content {
                Content::Text(text) => {
                    let manifest = file
                        .ends_with("Cargo.toml")
                        .then(|| Manifest::parse(&text))
                        .flatten();
                    let moved =
                        manifest.and_then(|it| it.reanchored(folder, &workspace.root, &dir));
                    fs_err::write(path, moved.unwrap_or(text))?;
                }
                Content::Original => _ = fs_err::copy(workspace.root.join(&file), path)?,
                // A link into the workspace must lead to the blank file, not to the original.
                Content::Link(target) => {
                    let inside = target
                        .strip_prefix(&real_root)
                        .map(|it| paths::relative(folder, it));
                    fs_err::os::unix::fs::symlink(inside.unwrap_or(target.clone()), path)?;
                }
            }
        }
        Ok(())
    }
}

fn is_left_out(workspace: &Workspace, entry: &DirEntry) -> bool {
    let name = &*entry.file_name().to_string_lossy();
    let holds = |file: &str| entry.file_type().is_dir() && entry.path().join(file).exists();
    let is_in_cargo_folder = entry
        .path()
        .parent()
        .is_some_and(|it| it.ends_with(".cargo"));
    let files = workspace.files();
    let Some(path) = Utf8Path::from_path(entry.path()) else {
        return true;
    };
    let path = paths::relative(&workspace.root, path);
    let is_key = KEY_ENDINGS.iter().any(|ending| name.ends_with(ending));
    let is_ignored = files.below(&path).next().is_none();
    is_ignored
        || (is_key && !files.is_tracked(&path))
        || (name.starts_with('.') && !HIDDEN_BUT_NEEDED.contains(&name))
        || (is_in_cargo_folder && !name.starts_with("config"))
        || BACKUP_ENDINGS.iter().any(|ending| name.ends_with(ending))
        || name.parse::<Variant>().is_ok()
        || name == "diversify.lock"
        || entry.path() == workspace.metadata.target_directory
        || holds("CACHEDIR.TAG")
        || holds(declaration::FILE)
        || is_report(entry)
}

/// Our own page shows every body.
fn is_report(entry: &DirEntry) -> bool {
    let is_page =
        entry.file_type().is_file() && entry.path().extension().is_some_and(|it| it == "html");
    is_page
        && fs_err::read_to_string(entry.path())
            .is_ok_and(|it| it.contains("Made by cargo-diversify"))
}
