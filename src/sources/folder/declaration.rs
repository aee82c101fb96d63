//! `diversify-source.toml`, in which a folder of candidates says who wrote it and how.

use std::collections::BTreeSet;

use anyhow::{Result, bail};
use camino::Utf8Path;
use serde::Deserialize;

use crate::domain::{Author, ItemId, Origin, Problem};
use crate::items::Item;
use crate::workspace::Package;

pub const FILE: &str = "diversify-source.toml";
const MOST_NAME_CHARACTERS: usize = 100;

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Declaration {
    blind: bool,
    author: String,
    /// The items whose reference bodies the author saw all the same.
    shown: BTreeSet<ItemId>,
}

impl Declaration {
    /// `dir` mirrors `package`. In a copy of the whole workspace, the file may lie at its root.
    pub fn read(dir: &Utf8Path, package: &Package) -> Result<Self> {
        let levels = package.dir.components().count();
        let top = dir.ancestors().nth(levels);
        let top = top.filter(|_| dir.ends_with(&package.dir));
        let folders = [Some(dir), top].into_iter().flatten();
        let path = folders.map(|it| it.join(FILE)).find(|it| it.is_file());
        let mut declaration = path.map_or_else(|| Ok(Self::default()), |it| Self::parse(&it))?;
        if declaration.author.trim().is_empty() {
            let folder = top.filter(|it| !it.as_str().is_empty()).unwrap_or(dir);
            let real = folder.canonicalize_utf8()?;
            let name = folder.file_name().or(real.file_name());
            declaration.author = name.unwrap_or("folder").to_owned();
        }
        Ok(declaration)
    }

    pub fn author_of(&self, item: &Item) -> Author {
        let is_blind = self.blind && !self.shown.contains(&item.id);
        let origin = is_blind.then_some(Origin::Blind);
        Author {
            origin: origin.unwrap_or(Origin::Imported),
            source: self.author.trim().to_owned(),
        }
    }

    fn parse(path: &Utf8Path) -> Result<Self> {
        let invalid = |why: String| {
            Problem::new(format!("invalid {FILE}"))
                .in_file(path)
                .note(why)
                .help("it may hold `blind = true`, `author = \"NAME\"` and `shown = [\"ITEM\"]`")
        };
        let text = fs_err::read_to_string(path)?;
        let declaration: Self = toml_edit::de::from_str(text.trim_start_matches('\u{feff}'))
            .map_err(|error| invalid(error.to_string()))?;
        let author = &declaration.author;
        if author.chars().count() > MOST_NAME_CHARACTERS || author.contains(char::is_control) {
            let most = MOST_NAME_CHARACTERS;
            bail!(invalid(format!(
                "`author` must be one line of at most {most} characters"
            )));
        }
        Ok(declaration)
    }
}
