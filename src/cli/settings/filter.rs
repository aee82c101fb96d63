//! `--item`, `--skip` and `--file`.

use camino::Utf8Path;
use globset::{Glob, GlobMatcher};
use regex::Regex;

use super::FilterOptions;
use crate::domain::{Exit, Problem};
use crate::items::Item;
use crate::workspace::Package;

pub struct ItemFilter {
    wanted: Vec<Regex>,
    unwanted: Vec<Regex>,
    files: Vec<GlobMatcher>,
}

impl ItemFilter {
    pub fn new(options: &FilterOptions) -> Result<Self, Problem> {
        let regexes = |flag, patterns: &[String]| -> Result<Vec<Regex>, Problem> {
            let compile = |pattern: &String| {
                Regex::new(pattern).map_err(|error| invalid(flag, pattern, error))
            };
            patterns.iter().map(compile).collect()
        };
        let glob = |pattern: &String| match Glob::new(pattern.trim_start_matches("./")) {
            Ok(glob) => Ok(glob.compile_matcher()),
            Err(error) => Err(invalid("--file", pattern, error)),
        };
        Ok(Self {
            wanted: regexes("--item", &options.item)?,
            unwanted: regexes("--skip", &options.skip)?,
            files: options.file.iter().map(glob).collect::<Result<_, _>>()?,
        })
    }

    /// A glob may match the file's name, or its path from the package or from the workspace.
    pub fn admits(&self, package: &Package, item: &Item) -> bool {
        let names = |regex: &Regex| regex.is_match(&item.id.0);
        let file_name = Utf8Path::new(item.file.file_name().unwrap_or_default());
        let paths = [&item.file, package.relative(&item.file), file_name];
        let holds = |glob: &GlobMatcher| paths.iter().any(|path| glob.is_match(path));
        (self.wanted.is_empty() || self.wanted.iter().any(names))
            && !self.unwanted.iter().any(names)
            && (self.files.is_empty() || self.files.iter().any(holds))
    }
}

impl FilterOptions {
    pub fn is_empty(&self) -> bool {
        self.item.is_empty() && self.skip.is_empty() && self.file.is_empty()
    }
}

fn invalid(flag: &str, pattern: &str, error: impl ToString) -> Problem {
    Problem::new(format!("`{pattern}` is not a valid pattern for `{flag}`"))
        .note(error.to_string())
        .help("put a backslash before a character that is meant literally")
        .exit(Exit::Usage)
}
