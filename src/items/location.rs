//! Where rustc looks for the file of a module.

use camino::{Utf8Path, Utf8PathBuf};
use ra_ap_syntax::SyntaxNode;
use ra_ap_syntax::ast::Meta;

use super::attributes::Standing;
use super::cfg::{self, Configuration};
use crate::workspace::paths;

/// The folders that the `mod` declarations of one module start from.
#[derive(Clone, Debug)]
pub struct Location {
    /// A `#[path]` starts here.
    explicit: Utf8PathBuf,
    /// `name.rs` and `name/mod.rs` lie here.
    implicit: Utf8PathBuf,
}

impl Location {
    /// The location of a crate root, a `mod.rs` or a file named by `#[path]`.
    pub fn beside(file: &Utf8Path) -> Self {
        Self::folder(file.parent().unwrap_or(file).to_owned())
    }

    /// The location of `mod name { … }`.
    pub fn inline(&self, name: &str, path: Option<&str>) -> Self {
        Self::folder(path.map_or(self.implicit.join(name), |path| self.explicit.join(path)))
    }

    /// The file of `mod name;`, which may not exist, and its own location.
    pub fn file(&self, root: &Utf8Path, name: &str, path: Option<&str>) -> (Utf8PathBuf, Self) {
        let plain = self.implicit.join(format!("{name}.rs"));
        let nested = self.implicit.join(name).join("mod.rs");
        let file = match path {
            Some(path) => self.explicit.join(path),
            None if root.join(&nested).exists() => nested,
            None => {
                let location = Self {
                    explicit: self.implicit.clone(),
                    implicit: self.implicit.join(name),
                };
                return (paths::normalize(&plain), location);
            }
        };
        let file = paths::relative(root, &root.join(file));
        let location = Self::beside(&file);
        (file, location)
    }

    fn folder(folder: Utf8PathBuf) -> Self {
        Self {
            explicit: folder.clone(),
            implicit: folder,
        }
    }
}

/// Each `#[path]` that a module can have, `None` for none, with the standing of what lies there.
/// The first that the selected build may use comes first.
pub fn choices(
    module: &SyntaxNode,
    standing: &Standing,
    configuration: &Configuration,
) -> Vec<(Option<String>, Standing)> {
    let mut choices = Vec::new();
    // The standing of whatever comes after the choices so far: rustc takes the first `path`.
    let mut otherwise = standing.clone();
    let mut fallback = None;
    for meta in cfg::attributes(module).filter_map(|attribute| attribute.meta()) {
        let mut inner = meta.clone().skip_cfg_attrs().into_iter();
        let Some(path) = inner.find(|it| it.simple_name().as_deref() == Some("path")) else {
            continue;
        };
        let path = cfg::string_in(ra_ap_syntax::AstNode::syntax(&path));
        let Meta::CfgAttrMeta(choice) = meta else {
            fallback = path;
            break;
        };
        let Some(condition) = choice.cfg_predicate() else {
            continue;
        };
        let mut chosen = otherwise.clone();
        chosen.require(&condition, configuration);
        match configuration.holds(&condition) {
            Some(false) => {}
            Some(true) => otherwise.skip("this build gives its module another `path`"),
            None => {
                let why = format!("only the build knows whether `cfg({condition})` picks its file");
                chosen.skip(&why);
                otherwise.skip(why);
            }
        }
        otherwise.is_optional |= otherwise.skip.is_some();
        if !cfg::needs_test(&condition) {
            choices.push((path, chosen));
        }
    }
    choices.push((fallback, otherwise));
    choices.sort_by_key(|(_, standing)| standing.skip.is_some());
    choices
}
